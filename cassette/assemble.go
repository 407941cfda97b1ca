package cassette

import (
	"encoding/json"
	"math"
	"slices"
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/journal"
	"github.com/mcpreel/mcpreel/normalize"
)

// recording is a session as its journal has it.
type recording struct {
	*Session
	id         string
	ended      bool
	mine       bool // this process recorded it, and so knows its secrets
	from, till time.Time
}

// never is the position of a message that did not come.
const never = math.MaxInt

// call is an exchange while its session is put together. Positions count the
// journal's entries.
type call struct {
	*Exchange
	method, id      string
	stream          int64
	asked, answered int // positions
	closed          int // position of its answer or its cancellation
	at              time.Duration
	batched         bool
	complaint       *complaint
	during, after   []*happening
}

// happening is an event before it has its place.
type happening struct {
	Event
	method         string
	stream         int64
	owner          *call // where the messages themselves say so
	position, done int   // done is the position of an ask's reply
	at             time.Duration
	redacted       []string // pointers into the event
}

// assembler pairs the messages of one journal.
type assembler struct {
	session    *Session
	position   int
	calls      []*call
	answers    []*call // in the order of their responses
	happenings []*happening
	omissions  []int

	open       map[string][]*call    // unanswered, by id
	streams    map[int64][]*call     // by the HTTP request that carried them
	tokens     map[string]*call      // by progress token
	asks       map[string]*happening // the server's unanswered requests, by id
	early      map[string]earlyReply // replies that came before their requests, by id
	redirected map[int64]bool        // the streams whose messages are sent again
	batch      int                   // requests still to come in a batch

	// The last notification for subscriptions, and those that have had it.
	notice      JSON
	subscribers []string
}

// earlyReply is what a client sends unasked when all its lines are piped in at once.
type earlyReply struct {
	body     JSON
	redacted []string
}

// maxEarlyReplies is how many of them wait for a request.
const maxEarlyReplies = 1000

// assemble turns a journal into a session. It reports false for data that is no
// journal of this version.
func assemble(id string, data []byte) (*recording, bool) {
	header, entries, ok := journal.Parse(data)
	if !ok {
		return nil, false
	}
	r := &recording{Session: &Session{Name: header.Name, Snapshot: header.Snapshot, Model: header.Model}, id: id, from: header.Started, till: header.Started}
	a := &assembler{session: r.Session, open: map[string][]*call{}, streams: map[int64][]*call{}, tokens: map[string]*call{}, asks: map[string]*happening{}, early: map[string]earlyReply{}, redirected: map[int64]bool{}}
	for e := range entries {
		a.position++
		a.take(&e)
		r.till, r.ended = r.from.Add(e.At), r.ended || e.Kind == journal.End
	}
	if header.Timing {
		r.Started = header.Started
	}
	a.dropRedirected()
	a.adoptComplaints()
	a.finish()
	r.Facts.Places = normalize.PlacesIn(header.Places, r.messages)
	if len(r.Exchanges) > 0 && r.Exchanges[0].At.Before(r.Started) { // over HTTP, the first answer opens the session
		r.Started = r.Exchanges[0].At
	}
	return r, true
}

func (a *assembler) take(e *journal.Entry) {
	switch e.Kind {
	case journal.Client, journal.Server:
		switch m := jsonrpc.Split(e.Value); {
		case m.Method == "" && !m.IsResponse():
		case e.Kind == journal.Client:
			a.fromClient(e, m)
		default:
			a.fromServer(e, m)
		}
	case journal.Noise:
		if noise := e.Value.Str(); noise != "" {
			a.happen(e, "noise", &happening{Event: Event{Noise: noise}})
		}
	case journal.Omitted:
		a.omit(e)
	case journal.Status, journal.Refused:
		a.status(e)
	case journal.Abort:
		for _, c := range a.streams[e.Stream] {
			// In the legacy era a broken stream cancels nothing: it may resume.
			if c.closed == never && revision.Of(c.Params()) != "" {
				c.Outcome, c.closed, c.Duration = Cancelled, a.position, e.At-c.at
			}
		}
	case journal.Stderr:
		a.session.Stderr = e.Value.Str()
	case journal.End:
		json.Unmarshal(e.Value, &a.session.End) // null leaves it nil
	}
}

// omit takes a message whose id is unknown. If only one request is waiting, it
// was that one's answer; else it was the answer to one that never gets another.
func (a *assembler) omit(e *journal.Entry) {
	var waiting []*call
	for _, c := range a.calls[max(0, len(a.calls)-lookAround):] {
		if c.closed == never && c.method != revision.Listen && (len(a.streams[e.Stream]) == 0 || c.stream == e.Stream) {
			waiting = append(waiting, c)
		}
	}
	if len(waiting) == 1 {
		waiting[0].Outcome, waiting[0].closed = Omitted, a.position
	} else {
		a.omissions = append(a.omissions, a.position)
	}
}

func (a *assembler) status(e *journal.Entry) {
	var status HTTP
	if json.Unmarshal(e.Value, &status) != nil {
		return
	}
	if e.Stream != 0 && revision.SendsAgain(status.Status) {
		a.redirect(e.Stream)
		return
	}
	calls := a.streams[e.Stream]
	if c := a.carrier(e); len(calls) == 0 && c != nil {
		calls = []*call{c}
	}
	for _, c := range calls {
		if status.Status != 0 {
			c.HTTP = &status
		}
		if e.Kind == journal.Refused {
			c.Outcome, c.closed = Refused, min(c.closed, a.position)
		}
	}
}

func (a *assembler) happen(e *journal.Entry, field string, h *happening) {
	h.stream, h.position, h.done, h.at, h.redacted = e.Stream, a.position, a.position, e.At, under("/"+field, e.Redacted)
	a.happenings = append(a.happenings, h)
}

func under(prefix string, pointers []string) []string {
	var all []string
	for _, pointer := range pointers {
		all = append(all, prefix+pointer)
	}
	return all
}

// zeroed returns body with 0 for the id at the end of keys, if it has one.
func zeroed(body JSON, keys ...string) JSON {
	if !body.Get(keys...).Exists() {
		return body
	}
	return body.WithAt(keys, JSON("0"))
}

func (a *assembler) fromClient(e *journal.Entry, m jsonrpc.Message) {
	switch body := m.Body(); {
	case m.IsRequest():
		c := &call{Exchange: &Exchange{Request: body, Batch: e.Batch, Redacted: under("/request", e.Redacted)},
			method: m.Method, stream: e.Stream, asked: a.position, answered: never, closed: never, at: e.At}
		if a.batch = max(a.batch, e.Batch); a.batch > 0 {
			c.batched, a.batch = true, a.batch-1
		}
		if token := m.Params.Get("_meta", revision.MetaProgressToken); token.Exists() {
			a.tokens[jsonrpc.IDKey(token)] = c
			c.Request = zeroed(body, "params", "_meta", revision.MetaProgressToken)
		}
		c.id = jsonrpc.IDKey(m.ID)
		a.calls, a.open[c.id] = append(a.calls, c), append(a.open[c.id], c)
		if e.Stream != 0 {
			a.streams[e.Stream] = append(a.streams[e.Stream], c)
		}
	case m.IsResponse():
		if key := jsonrpc.IDKey(m.ID); a.asks[key] != nil {
			a.reply(key, body, e.Redacted)
		} else if len(a.early) < maxEarlyReplies {
			a.early[key] = earlyReply{body, e.Redacted}
		}
	default:
		h := &happening{method: m.Method}
		if m.Method == revision.Cancelled {
			if h.owner = a.waiting(e.Stream, m.Params.Get("requestId")); h.owner != nil && h.owner.closed == never {
				h.owner.Outcome, h.owner.closed = Cancelled, a.position
			}
			body = zeroed(body, "params", "requestId")
		}
		h.Client = zeroed(body, "params", "progressToken")
		a.happen(e, "client", h)
	}
}

func (a *assembler) reply(key string, body JSON, redacted []string) {
	h := a.asks[key]
	h.Reply, h.done, h.redacted = body, a.position, append(h.redacted, under("/reply", redacted)...)
	delete(a.asks, key)
}

// waiting returns the unanswered request with that id. Clients without a
// session share their ids, so one on the same stream comes first. Then comes
// the oldest that is still wanted, since an id that was given up may be in use
// again, and last the newest.
func (a *assembler) waiting(stream int64, id JSON) *call {
	candidates := a.open[jsonrpc.IDKey(id)]
	for _, wanted := range []func(*call) bool{
		func(c *call) bool { return stream != 0 && c.stream == stream },
		func(c *call) bool { return c.closed == never },
		func(c *call) bool { return c == candidates[len(candidates)-1] },
	} {
		if i := slices.IndexFunc(candidates, wanted); i >= 0 {
			return candidates[i]
		}
	}
	return nil
}

// carrier returns the one request that a server's message travelled with.
func (a *assembler) carrier(e *journal.Entry) *call {
	if calls := a.streams[e.Stream]; len(calls) == 1 {
		return calls[0]
	}
	if e.For.Exists() {
		return a.waiting(e.Stream, e.For)
	}
	return nil
}

func (a *assembler) fromServer(e *journal.Entry, m jsonrpc.Message) {
	if m.IsResponse() {
		a.respond(e, m)
		return
	}
	h, body := &happening{method: m.Method, owner: a.carrier(e)}, m.Body()
	if m.IsRequest() {
		h.Ask = zeroed(body, "params", "_meta", revision.MetaProgressToken)
		key := jsonrpc.IDKey(m.ID)
		a.asks[key] = h
		a.happen(e, "ask", h)
		if early, ok := a.early[key]; ok {
			a.reply(key, early.body, early.redacted)
			delete(a.early, key)
		}
		return
	}
	subscription := m.Params.Get("_meta", revision.MetaSubscriptionID)
	body = zeroed(body, "params", "_meta", revision.MetaSubscriptionID)
	switch {
	case m.Method == revision.Progress:
		if h.owner == nil {
			h.owner = a.tokens[jsonrpc.IDKey(m.Params.Get("progressToken"))]
		}
		body = zeroed(body, "params", "progressToken")
	case m.Method == revision.Cancelled:
		body = zeroed(body, "params", "requestId")
	case m.Method == revision.Acknowledged:
		if h.owner == nil {
			h.owner = a.waiting(e.Stream, subscription)
		}
	case subscription.Exists():
		if h.owner = nil; a.isCopy(body, e.Stream, subscription) {
			return
		}
	}
	h.Notify = body
	a.happen(e, "notify", h)
}

// isCopy reports whether a notification is the one just stored, on its way to
// another subscription.
func (a *assembler) isCopy(body JSON, stream int64, subscription JSON) bool {
	subscriber := jsonrpc.IDKey(ljson.NewArray(ljson.NewInt(stream), subscription))
	if ljson.Equal(body, a.notice) && !slices.Contains(a.subscribers, subscriber) {
		a.subscribers = append(a.subscribers, subscriber)
		return true
	}
	a.notice, a.subscribers = body, []string{subscriber}
	return false
}

func (a *assembler) respond(e *journal.Entry, m jsonrpc.Message) {
	// An HTTP error often has a null id, or a made-up one.
	c := a.carrier(e)
	if c == nil || c.answered != never {
		c = a.waiting(e.Stream, m.ID)
	}
	if c == nil {
		c = a.waiting(e.Stream, jsonrpc.Retyped(m.ID))
	}
	if c == nil || c.answered != never {
		a.stray(e, m)
		return
	}
	a.stopWaiting(c)
	c.Response, c.answered, c.closed = c.bodyOf(m), a.position, min(c.closed, a.position)
	if c.Outcome == Omitted {
		c.Outcome = "" // it was some other message
	}
	if c.method == revision.Listen {
		c.Response = zeroed(c.Response, "result", "_meta", revision.MetaSubscriptionID)
	}
	c.Redacted = append(c.Redacted, under("/response", e.Redacted)...)
	c.Duration = e.At - c.at
	a.answers = append(a.answers, c)
}
