package replay

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/normalize"
)

// index holds every recorded request but the handshakes. It never changes once
// it is built.
type index struct {
	offer   *offer
	matcher *normalize.Matcher
	// entries are in the order of the matcher's numbers.
	entries []*entry
	// verbatim holds entries by their method and params as recorded. A client
	// mostly spells a request as it did then, which saves working out its key.
	verbatim map[string]spelled
	aliases  aliases
	// byMethod and bySubject hold the entries that a miss is compared with.
	byMethod  map[string][]*entry
	bySubject map[topic][]*entry
	// subscriptions are the recordings that subscribed to something, in either era.
	subscriptions []*recording
}

// entry holds the recordings of one request. Where rules make several requests match the
// same live ones, there is also a loose entry, which holds the recordings of them all.
type entry struct {
	// request is the first of the recorded requests that share the key.
	request ljson.Value
	method  string
	// holes is set if the request has placeholders, folders or ports.
	holes bool
	// queues are in the order of their sessions.
	queues []*queue
}

// spelled is an entry, and which of its defaults a request spells out.
type spelled struct {
	entry    *entry
	spelling string
}

// queue holds the recordings of one request in one session under one client profile,
// in recorded order.
type queue struct {
	entry      *entry
	recordings []*recording
	groups     []group
	// bySpelling divides the recordings of a tool with defaults by which of those they spell out.
	bySpelling map[string]*queue
}

// topic is a method, with the name of its tool or prompt if it has one.
type topic struct{ method, name string }

func subjectOf(method string, params ljson.Value) topic {
	if method == revision.CallTool || method == revision.GetPrompt {
		return topic{method, params.Get("name").Str()}
	}
	return topic{method: method}
}

func (s *Server) buildIndex() *index {
	x := &index{offer: s.offer(), matcher: s.matcher, verbatim: map[string]spelled{}, byMethod: map[string][]*entry{}, bySubject: map[topic][]*entry{}}
	effects := map[effect]*effect{}
	for _, session := range s.sessions {
		x.addSession(session)
		session.findWrites(s.offer(), effects, s.options.Pace > 0)
		session.groupRecordings()
	}
	return x
}

func (x *index) addSession(s *session) {
	var legacy profile
	handshakes, turn := s.handshakes, 0
	recordings := make([]recording, len(s.Exchanges))
	for i, e := range s.Exchanges {
		if len(handshakes) > 0 && handshakes[0].at == i {
			if h := handshakes[0]; h.Method() == revision.Initialize && h.Result().Exists() {
				legacy = h.client
			}
			handshakes = handshakes[1:]
		}
		m := jsonrpc.Split(e.Request)
		if revision.IsHandshake(m.Method) || saysNothing(e) {
			continue
		}
		t := &recordings[i]
		*t = recording{Exchange: e, session: s, at: i, turn: turn, client: declared(m.Params.Get("_meta"))}
		if t.client.revision == "" {
			t.client = legacy
		}
		turn += oneIf(!isHousekeeping(m.Method))
		x.add(t, m)
	}
}

// saysNothing reports whether the server turned a request down without looking
// at its method and params.
func saysNothing(e *cassette.Exchange) bool {
	if e.Outcome == cassette.Refused {
		return true
	}
	if ljson.HasAny(e.Response, "result") {
		return false
	}
	code, _ := e.Response.Get("error", "code").Int()
	return code == jsonrpc.CodeUnsupportedVersion || code == jsonrpc.CodeHeaderMismatch || code == jsonrpc.CodeUnreachable
}

// isHousekeeping reports whether an SDK sends a request on its own account.
func isHousekeeping(method string) bool {
	return method == revision.Ping || method == revision.SetLevel || method == revision.Listen
}

func (x *index) add(t *recording, m jsonrpc.Message) {
	request, spelling := x.matchable(m)
	number, loose, holes := x.matcher.Add(t.session.age, request)
	for len(x.entries) <= max(number, loose) {
		x.entries = append(x.entries, &entry{request: t.Request, method: m.Method})
	}
	e := x.entries[number]
	e.holes, t.family = e.holes || holes, x.entries[loose]
	if bytes.Contains(m.Params, requestStateKey) || bytes.Contains(t.Response, requestStateKey) {
		x.aliases.learn(t, strconv.Itoa(loose))
	}
	if !isRound(m) {
		x.verbatim[string(ljson.AppendCompact(append([]byte(m.Method), ' '), m.Params))] = spelled{e, spelling}
	}
	if len(e.queues) == 0 {
		x.byMethod[m.Method] = append(x.byMethod[m.Method], e)
		about := subjectOf(m.Method, m.Params)
		x.bySubject[about] = append(x.bySubject[about], e)
	}
	t.queue = e.queueFor(t).add(t)
	if t.family != e {
		t.loose = t.family.queueFor(t).add(t)
	}
	if x.offer.hasDefaults[t.Tool()] {
		t.spelled = cmp.Or(t.queue.bySpelling[spelling], &queue{entry: e}).add(t)
		put(&t.queue.bySpelling, spelling, t.spelled)
	}
	t.session.recordings = append(t.session.recordings, t)
	if m.Method == revision.Listen || m.Method == revision.Subscribe {
		x.subscriptions = append(x.subscriptions, t)
	}
}

func (e *entry) queueFor(t *recording) *queue {
	for _, queue := range slices.Backward(e.queues) {
		first := queue.recordings[0]
		if first.session != t.session {
			break
		}
		if first.client.equal(t.client) {
			return queue
		}
	}
	e.queues = append(e.queues, &queue{entry: e})
	return e.queues[len(e.queues)-1]
}

func (k *queue) add(t *recording) *queue {
	k.recordings = append(k.recordings, t)
	return k
}
