package model

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/recording/turn"
	"github.com/mcpreel/mcpreel/internal/transport/sse"
	"github.com/mcpreel/mcpreel/normalize"
)

// player answers from the recorded sessions. All its clients count as one connection.
type player struct {
	*Transport
	cassette *cassette.Cassette
	sessions []*cassette.Session
	turns    []*recorded
	// byNumber holds the turns by the numbers that the matcher gave their requests.
	byNumber map[int][]*recorded

	mu     sync.Mutex
	values *normalize.Connection
	// following is the position of the session that gave the last answer.
	following int
	lastAlike *alike
}

// recorded is a turn, and the position of its session.
type recorded struct {
	*cassette.Exchange
	run int
	// parts counts those of its prompt.
	parts func() int
	used  bool
}

func newPlayer(t *Transport, c *cassette.Cassette, sessions []*cassette.Session) *player {
	p := &player{Transport: t, cassette: c, sessions: sessions, byNumber: map[int][]*recorded{}, following: len(sessions) - 1}
	var runs []normalize.Run
	for _, s := range sessions {
		runs = append(runs, normalize.Run{Facts: s.Facts, Messages: s.Messages()})
	}
	matcher := t.options.Normalizer.NewMatcher(runs)
	for run, s := range sessions {
		for _, e := range s.Exchanges {
			r := &recorded{Exchange: e, run: run, parts: sync.OnceValue(func() int { return len(turn.Prompt(e.Params())) })}
			number, loose, _ := matcher.Add(run, e.Request)
			p.turns, p.byNumber[number] = append(p.turns, r), append(p.byNumber[number], r)
			if loose != number {
				p.byNumber[loose] = append(p.byNumber[loose], r)
			}
		}
	}
	p.values = matcher.Connect()
	return p
}

// take returns the turn that answers a request, if any, and its response for this client.
func (p *player) take(request ljson.Value) (*recorded, ljson.Value) {
	p.mu.Lock()
	defer p.mu.Unlock()
	t, response := p.find(request)
	if t == nil {
		t, response = p.findAlike(request)
	}
	if t == nil {
		t, response = p.findQuoting(request)
	}
	if t != nil {
		t.used, p.following = true, t.run
	}
	return t, response
}

// answer returns what take found as a response.
func (p *player) answer(r *http.Request, t *recorded, message ljson.Value) *http.Response {
	if !t.Response.Exists() {
		return failure(r, http.StatusBadRequest, p.outwait(r.Context(), t).Error())
	}
	facts, header := cmp.Or(t.HTTP, &cassette.HTTP{}), http.Header{"Content-Type": {"application/json"}}
	for name, value := range facts.Headers {
		header.Set(name, value)
	}
	answer := turn.Answer{Status: facts.Status, Stream: sse.IsStream(header)}
	if answer.Status < http.StatusOK || answer.Status > 599 { // written by hand
		answer.Status = http.StatusOK
	}
	answer.Restore(message, facts.Pieces)
	if answer.Cut == "" {
		return respond(r, answer.Status, header, bytes.NewReader(answer.Body))
	}
	response := respond(r, answer.Status, header, nil)
	ctx, hangUp := context.WithCancel(r.Context())
	response.Body = &brokenBody{rest: answer.Body, hangUp: hangUp, end: func() error {
		if answer.Cut == turn.ByProvider {
			return errors.New("mcpreel: the provider broke off here when this was recorded")
		}
		return p.outwait(ctx, t)
	}}
	return response
}

// find looks a request up as a replay of MCP does, and returns its turn and the response
// with this client's folders and secrets in it.
func (p *player) find(request ljson.Value) (*recorded, ljson.Value) {
	var fitting []*recorded
	found := p.values.Find(request)
	for _, hit := range found.Hits {
		for _, t := range p.byNumber[hit.Number] {
			if hit.Run < 0 || hit.Run == t.run {
				fitting = append(fitting, t)
			}
		}
	}
	t := p.choose(fitting)
	if t == nil {
		return nil, nil
	}
	echoes, guesses, _ := p.values.Bind(t.run, t.Request, request, false)
	for _, guess := range guesses {
		p.guess(t, guess+"; if they are not the same folder, give it a name with --var")
	}
	other := func(o *recorded) bool { return o.run == t.run && !o.used && !ljson.Equal(o.Request, t.Request) }
	if slices.ContainsFunc(fitting, other) || slices.ContainsFunc(found.Hits, func(h normalize.Hit) bool { return h.Run == t.run && h.Next >= 0 }) {
		p.guess(t, "took a request to the model for the recording"+p.where(t.Request)+" that was next in order; it also matches another")
	}
	return t, p.values.Expand(t.run, t.Response, echoes)
}

// choose picks from the turns that a request fits. It stays in its session if it can, and
// else takes the newest. There it takes the first that is not used, or else the last.
func (p *player) choose(fitting []*recorded) *recorded {
	fitting = prefer(fitting, (*recorded).Answered) // a wrong key or a timeout says nothing about the request
	// A session that was broken off lacks the turns that would follow.
	fitting = prefer(fitting, func(t *recorded) bool { return p.sessions[t.run].End == nil })
	if p.options.Renew {
		fitting = slices.DeleteFunc(slices.Clone(fitting), func(t *recorded) bool { return t.used })
	}
	if len(fitting) == 0 {
		return nil
	}
	run := slices.MaxFunc(fitting, func(a, b *recorded) int { return a.run - b.run }).run
	if slices.ContainsFunc(fitting, func(t *recorded) bool { return t.run == p.following }) {
		run = p.following
	}
	var last *recorded
	for _, t := range fitting {
		if t.run == run && !t.used {
			return t
		} else if t.run == run {
			last = t
		}
	}
	return last
}

// prefer returns the turns that are good, or all if none is.
func prefer(turns []*recorded, good func(*recorded) bool) []*recorded {
	if !slices.ContainsFunc(turns, good) {
		return turns
	}
	return slices.DeleteFunc(slices.Clone(turns), func(t *recorded) bool { return !good(t) })
}

// findAlike is find for a request whose tool results have other ids and times than were
// recorded, as those of a live server do. The response then has the new ones too.
func (p *player) findAlike(request ljson.Value) (*recorded, ljson.Value) {
	n, prompt := p.options.Normalizer, turn.Prompt(request.Get("params"))
	if len(turn.Only(turn.Result, prompt)) == 0 {
		return nil, nil
	}
	var fitting []*recorded
	responses, likenesses := map[*recorded]ljson.Value{}, map[*recorded]*alike{}
	for _, t := range p.turns {
		if !request.Get("method").Is(t.Method()) || t.parts() != len(prompt) {
			continue
		}
		a, stored, response := p.aligner(t)
		echoes, ok := n.Match(stored, turn.AlignResults(a, stored, request))
		if carried := a.Carry(response); ok && carriesCalls(a, response, carried) {
			fitting, responses[t] = append(fitting, t), n.Expand(carried, echoes)
			likenesses[t] = &alike{a, slices.Concat(turn.Prompt(stored.Get("params")), turn.Reply(response)), slices.Concat(prompt, turn.Reply(responses[t]))}
		}
	}
	t := p.choose(fitting)
	if t == nil {
		return nil, nil
	}
	if p.lastAlike == nil { // each later turn has the same results again
		p.guess(t, "took a request to the model for the recording"+p.where(t.Request)+", whose tool results have other ids or times, and will take later ones so too; --exact makes that a miss")
	}
	p.lastAlike = likenesses[t]
	return t, responses[t]
}

// aligner returns one for a turn, and the turn's two messages with this client's folders and secrets.
func (p *player) aligner(t *recorded) (a *normalize.Aligner, request, response ljson.Value) {
	request, response = p.values.Expand(t.run, t.Request, normalize.Bindings{}), p.values.Expand(t.run, t.Response, normalize.Bindings{})
	return p.options.Normalizer.NewAligner(normalize.Recordings{Stored: slices.Values(turn.ToolMessages(slices.Values([]ljson.Value{request, response})))}), request, response
}

// carriesCalls reports whether each tool call of a carried response is sure to name the
// things that it named when it was recorded. A live server may act on it.
func carriesCalls(a *normalize.Aligner, stored, carried ljson.Value) bool {
	return slices.EqualFunc(turn.Only(turn.Call, turn.Reply(stored)), turn.Only(turn.Call, turn.Reply(carried)), func(was, is turn.Part) bool {
		call := was.AsMessage()
		unsure := slices.ContainsFunc(a.Handles(call), func(h normalize.Handle) bool { return !h.Sure && h.Fresh != h.Value })
		return !unsure && ljson.Equal(a.Carry(call), is.AsMessage())
	})
}

// patience is how long a client gets to hang up where the recorded one did.
const patience = 5 * time.Second

// outwait waits for that. A client that stays is told why it gets no more.
func (p *player) outwait(ctx context.Context, t *recorded) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(patience):
	}
	f := p.finding(ruleUnanswered, t.Request, t.Request, "the model's answer to "+spell(t.Request)+p.where(t.Request)+" was not recorded to its end, and this client waits for more", p.options.RecordHint)
	p.report(f)
	return errors.New(f.Message + "; " + f.Hint)
}

// brokenBody gives its bytes, and then the error of end.
type brokenBody struct {
	rest   []byte
	end    func() error
	hangUp func()
}

func (b *brokenBody) Read(p []byte) (int, error) {
	if len(b.rest) == 0 {
		return 0, b.end()
	}
	n := copy(p, b.rest)
	b.rest = b.rest[n:]
	return n, nil
}

func (b *brokenBody) Close() error {
	b.hangUp()
	return nil
}

// unused returns the turns that were not asked for, of the sessions that gave an answer or,
// if none did, of the newest. Errors are left out, since retries are up to an SDK.
func (p *player) unused() (findings []finding.Finding) {
	p.mu.Lock()
	defer p.mu.Unlock()
	followed := map[int]bool{p.following: true}
	for _, t := range p.turns {
		followed[t.run] = followed[t.run] || t.used
	}
	for _, t := range p.turns {
		if followed[t.run] && !t.used && t.Result().Exists() {
			findings = append(findings, p.finding(ruleUnused, t.Request, t.Request, "the recorded request to the model was never made: "+spell(t.Request), "make the request, or "+p.options.RecordHint))
		}
	}
	return findings
}
