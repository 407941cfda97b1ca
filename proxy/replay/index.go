package replay

import (
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// index holds every recorded request but the handshakes. It never changes once
// it is built.
type index struct {
	requests *requests
	// byMethod and bySubject hold the entries that a miss is compared with.
	byMethod  map[string][]*entry
	bySubject map[topic][]*entry
	// subscriptions are the takes that subscribed to something, in either era.
	subscriptions []*take
}

// entry holds the takes of one request.
type entry struct {
	// request is the first of the recorded requests that share the key.
	request ljson.Value
	method  string
	// loose is set if the request has placeholders or volatile places.
	loose bool
	// tracks are in the order of their scripts.
	tracks []*track
}

// track holds the takes of one request in one session under one client profile,
// in recorded order.
type track struct {
	entry  *entry
	takes  []*take
	groups []group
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
	x := &index{requests: newRequests(s.options.Normalizer), byMethod: map[string][]*entry{}, bySubject: map[topic][]*entry{}}
	effects := map[effect]*effect{}
	for _, script := range s.scripts {
		x.addScript(script)
		script.findWrites(s.offer(), effects, s.options.Pace > 0)
		script.groupTakes()
	}
	return x
}

func (x *index) addScript(s *script) {
	var legacy profile
	handshakes, turn := s.handshakes, 0
	takes := make([]take, len(s.Exchanges))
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
		t := &takes[i]
		*t = take{Exchange: e, script: s, at: i, turn: turn, client: declared(m.Params.Get("_meta"))}
		if t.client.revision == "" {
			t.client = legacy
		}
		turn += count(!isHousekeeping(m.Method))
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

func (x *index) add(t *take, m jsonrpc.Message) {
	e := x.requests.add(t, m)
	if len(e.tracks) == 0 {
		x.byMethod[m.Method] = append(x.byMethod[m.Method], e)
		e.method = m.Method
		about := subjectOf(m.Method, m.Params)
		x.bySubject[about] = append(x.bySubject[about], e)
	}
	t.track = e.trackFor(t)
	t.track.takes = append(t.track.takes, t)
	t.script.takes = append(t.script.takes, t)
	if m.Method == revision.Listen || m.Method == revision.Subscribe {
		x.subscriptions = append(x.subscriptions, t)
	}
}

func (e *entry) trackFor(t *take) *track {
	for _, track := range slices.Backward(e.tracks) {
		first := track.takes[0]
		if first.script != t.script {
			break
		}
		if first.client.equal(t.client) {
			return track
		}
	}
	e.tracks = append(e.tracks, &track{entry: e})
	return e.tracks[len(e.tracks)-1]
}
