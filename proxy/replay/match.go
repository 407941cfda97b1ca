package replay

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/subject"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/calllog"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy/replay/internal/translate"
)

// match is what a live request has found in the index.
type match struct {
	// queues are the recordings to choose from, a session at a time. A miss has none.
	queues []*queue
	// spelling says which defaults the request spells out; see index.matchable.
	spelling string
	// step is the step of matching that found them. With calllog.Exact they have the
	// very same key, which leaves defaults out.
	step string
	hits []normalize.Hit
}

// find looks a live request up, from strict to loose.
func (p *position) find(m jsonrpc.Message) match {
	x := p.server.index()
	var buffer [256]byte
	if known, ok := x.verbatim[string(append(append(append(buffer[:0], m.Method...), ' '), m.Params...))]; ok {
		return match{queues: known.entry.queues, spelling: known.spelling, step: calllog.Exact}
	}
	request, spelling := x.matchable(m)
	found := p.values.Find(request)
	result := match{spelling: spelling, step: found.Step, hits: found.Hits}
	for _, hit := range found.Hits {
		if e := x.entries[hit.Number]; hit.Run < 0 {
			result.queues = e.queues
		} else {
			result.queues = append(result.queues, e.queuesIn(hit.Run)...)
		}
	}
	return result
}

// queuesIn returns those of an entry's queues that are in the session of that age.
func (e *entry) queuesIn(age int) []*queue {
	from := func(age int) int {
		i, _ := slices.BinarySearchFunc(e.queues, age, func(t *queue, age int) int { return cmp.Compare(t.recordings[0].session.age, age) })
		return i
	}
	return e.queues[from(age):from(age+1)]
}

var requestStateKey, inputResponsesKey = []byte(`"requestState"`), []byte(`"inputResponses"`)

// isRound reports whether a request may continue an input_required result.
func isRound(m jsonrpc.Message) bool {
	return bytes.Contains(m.Params, inputResponsesKey) || bytes.Contains(m.Params, requestStateKey)
}

// matchable returns a request as it is matched: less the arguments that equal their
// defaults, with the alias of its requestState, and with its inputResponses in the one
// spelling that all SDKs share. spelling lists the arguments that it took out.
func (x *index) matchable(m jsonrpc.Message) (request ljson.Value, spelling string) {
	params := m.Params
	if m.Method == revision.CallTool {
		var arguments ljson.Value
		if arguments, spelling = x.offer.lessDefaults(params.Get("name").Str(), params.Get("arguments")); spelling != "" {
			params = params.With("arguments", arguments)
		}
	}
	if !isRound(m) && spelling == "" {
		return m.Raw, ""
	}
	if alias := x.aliases.ofState[params.Get("requestState").Str()]; alias.Exists() && params.Get("requestState").Exists() {
		params = params.With("requestState", alias)
	}
	if given := params.Get("inputResponses"); given.Kind() == ljson.Object || given.Kind() == ljson.Null {
		var responses []ljson.Member
		for key, response := range given.Members() {
			responses = append(responses, ljson.M(key, translate.Reply(response)))
		}
		params = params.Without("inputResponses")
		if len(responses) > 0 {
			params = params.With("inputResponses", ljson.NewObject(responses...))
		}
	}
	return jsonrpc.Call(m.Method, params), spelling
}

// matchableOf is matchable for a whole request, with no spelling.
func (x *index) matchableOf(request ljson.Value) ljson.Value {
	request, _ = x.matchable(jsonrpc.Split(request))
	return request
}

// matchableReply is matchable for a legacy client's reply. Of an error, only the
// fact counts, since SDKs word them differently.
func matchableReply(body ljson.Value) ljson.Value {
	if result := body.Get("result"); result.Exists() {
		return jsonrpc.Success(translate.Reply(result))
	}
	return jsonrpc.Success(ljson.Value(`{"error":true}`))
}

// sameReply reports whether a live reply is the one recorded with e, an event of t.
func (p *position) sameReply(t *recording, e *cassette.Event, live ljson.Value) bool {
	return e.Reply.Exists() && p.values.Matches(t.session.age, matchableReply(e.Reply), matchableReply(live))
}

// bindReply notes what a live reply has in the holes of the one recorded with e.
func (s *playback) bindReply(t *recording, e *cassette.Event, live ljson.Value) {
	echoes, _, _ := s.conn.values.Bind(t.session.age, matchableReply(e.Reply), matchableReply(live), true)
	s.echoes.Merge(echoes)
}

// pick chooses the recording that answers r. In every session that has one, it notes what r
// has in the holes, so that any of them can be followed later.
func (r *request) pick(m match) *recording {
	p := r.conn.position
	t, others := p.choose(m, r.client)
	r.queues, r.source = m.queues, stepOf(m, t)
	p.noteCall(t, others)
	if r.reworded.Exists() && !isRound(r.Message) {
		r.tellOfRewording(t)
	}
	exact := m.step == calllog.Exact
	if exact && (!t.queue.entry.holes || p.settled[t.queue.entry]) {
		return t
	}
	if exact {
		put(&p.settled, t.queue.entry, true)
	}
	for _, other := range others {
		if other != t {
			r.bind(other)
		}
	}
	r.bindTo(t)
	r.tellOfOrder(t, m)
	return t
}

func (r *request) bind(t *recording) (echoes normalize.Bindings, guesses []string) {
	x := r.conn.server.index()
	wrote := t.Tool() != "" && !x.offer.readOnly[t.Tool()] && !subject.SeemsToRead(t.Tool(), x.offer.tools[t.Tool()])
	echoes, guesses, _ = r.conn.values.Bind(t.session.age, x.matchableOf(t.Request), x.matchableOf(r.asMatched()), wrote)
	return echoes, guesses
}

// bindTo notes what r has in the holes and loose values of the recording that answers it.
func (r *request) bindTo(t *recording) {
	echoes, guesses := r.bind(t)
	r.echoes.Merge(echoes)
	for _, guess := range guesses {
		r.tellOfGuess(t, guess+", in "+r.conn.server.spell(r.Raw)+"; if they are not the same folder, give it a name with --var")
	}
}

// tellOfOrder says so if nothing but their order chose t from recordings with other answers.
func (r *request) tellOfOrder(t *recording, m match) {
	s, x := r.conn.server, r.conn.server.index()
	var other *recording
	for _, hit := range m.hits {
		e := x.entries[hit.Number]
		if hit.Run == t.session.age && hit.Next >= 0 {
			other = x.entries[hit.Next].queuesIn(hit.Run)[0].recordings[0]
		} else if e == t.family && e != t.queue.entry && !r.conn.settled[e] {
			put(&r.conn.settled, e, true)
			group := t.loose.members(r.conn.cursors[t.loose].group) // state has not chosen among these
			if i := slices.IndexFunc(group, func(o *recording) bool { return o.queue.entry != t.queue.entry && s.answersDiffer(t, o) }); i >= 0 {
				other = group[i]
			}
		}
	}
	if other != nil && s.answersDiffer(t, other) {
		r.tellOfGuess(t, "took "+s.spell(r.Raw)+" for the recording"+s.where(t.Request)+" that was next in order; it also matches "+
			s.spell(other.Request)+s.where(other.Request)+", which has another answer")
	}
}

func (r *request) tellOfGuess(t *recording, message string) {
	f := r.conn.server.finding(ruleGuess, r.Raw, t.Request, message, "")
	f.Level = finding.Info
	r.conn.server.report(f)
}

// answersDiffer reports whether two recordings' answers differ in more than ids, times, and
// the echoes of what their requests differ in.
func (s *Server) answersDiffer(a, b *recording) bool {
	if ljson.Equal(a.Response, b.Response) {
		return false
	}
	n := s.options.Normalizer
	var paths []string
	for _, d := range new(normalize.Normalizer).Differences(a.Request, b.Request) {
		paths = append(paths, d.Path)
	}
	answer := a.Response
	if loose, err := normalize.New(normalize.Rules{Ignore: paths}); err == nil {
		echoes, _ := loose.Match(a.Request, b.Request)
		answer = loose.Expand(answer, echoes)
	}
	return !ljson.Equal(n.Mask(answer), n.Mask(b.Response)) && !ljson.Equal(n.Mask(a.Response), n.Mask(b.Response))
}

// fill puts the live client's values into a message of the recording that is being played.
func (s *playback) fill(body ljson.Value) ljson.Value { return s.fillFrom(s.recording, body) }

// fillFrom is fill for a message of t, or with nil for one of replay's own making.
func (s *playback) fillFrom(t *recording, body ljson.Value) ljson.Value {
	switch {
	case t == nil:
		return s.conn.server.options.Normalizer.Expand(body, s.echoes)
	case t.live != nil:
		return body
	}
	return s.conn.values.Expand(t.session.age, body, s.echoes)
}
