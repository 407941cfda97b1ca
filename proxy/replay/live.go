package replay

import (
	"fmt"
	"strings"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/calllog"
)

// liveCall is a request that the real server is answering.
type liveCall struct {
	upstream  *upstream
	id        int64
	recording *recording
	// follower is the request that has played all of the recording so far.
	follower *request
	// asks maps the place of each unanswered request of the server to its id.
	asks map[int]ljson.Value
	// lost says why no response will come.
	lost error
}

// forward hands a missed request to the real server.
func (r *request) forward() {
	p, s := r.conn.position, r.conn.server
	r.source = calllog.Live
	started := p.upstream == nil
	if started {
		p.upstream = newUpstream(r)
	}
	if tool := r.Params.Get("name").Str(); r.Method == revision.CallTool && !s.offer().readOnly[tool] {
		p.wentLive = true
	}
	u := p.upstream
	u.lastID++
	call := &liveCall{upstream: u, id: u.lastID, asks: map[int]ljson.Value{}}
	params := r.Params
	if state := params.Get("requestState"); state.Exists() && !u.issued[state.Str()] {
		// A recorded state means nothing to this process, so the dialogue starts over.
		params = params.Without("requestState", "inputResponses")
	}
	if r.token.Exists() {
		params = params.WithAt([]string{"_meta", revision.MetaProgressToken}, ljson.NewInt(call.id))
	}
	body := jsonrpc.Call(r.Method, u.params(params, r))
	call.recording = &recording{Exchange: &cassette.Exchange{Request: body}, session: u.session, live: call}
	u.calls[jsonrpc.IDKey(ljson.NewInt(call.id))] = call
	u.send(ljson.NewInt(call.id), body)

	f := s.finding(ruleForwarded, r.Raw, nil, "asking the server for "+s.spell(r.Raw), "")
	if started && len(p.made) > 0 {
		f.Message += "; it has not had the earlier writes, which were replayed, so if they matter record the whole session again"
	}
	f.Level = finding.Info
	s.report(f)
	r.start(call.recording)
	u.latest = r.playback
}

// params describes the client in a request, or stops doing so, as the server's
// era requires.
func (u *upstream) params(params ljson.Value, r *request) ljson.Value {
	meta := params.Get("_meta")
	if !u.client.modern() {
		if meta = meta.Without(revision.MetaProtocolVersion, revision.MetaClientCapabilities, revision.MetaClientInfo, revision.MetaLogLevel); meta.Len() == 0 {
			return params.Without("_meta")
		}
		return params.With("_meta", meta)
	}
	if r.conn.level != "" && r.level == "" {
		meta = meta.With(revision.MetaLogLevel, ljson.NewString(r.conn.level))
	}
	if !meta.Get(revision.MetaProtocolVersion).Exists() {
		meta = meta.With(revision.MetaProtocolVersion, ljson.NewString(u.client.revision)).
			With(revision.MetaClientCapabilities, u.client.capabilities).
			With(revision.MetaClientInfo, u.hello.Get("clientInfo"))
	}
	return params.With("_meta", meta)
}

// route adds a message of the real server to the call that it belongs to.
func (u *upstream) route(m jsonrpc.Message, owner ljson.Value) {
	switch {
	case m.IsResponse():
		owner = m.ID
	case m.Method == revision.Progress:
		owner = m.Params.Get(revision.MetaProgressToken)
	}
	call := u.calls[jsonrpc.IDKey(owner)]
	if !owner.Exists() {
		for _, open := range u.calls {
			if call == nil || open.id > call.id {
				call = open
			}
		}
	}
	switch {
	case call == nil && (m.IsResponse() || m.Method == revision.Progress):
		return
	case call == nil:
		u.passOn(m)
		return
	case m.IsResponse():
		delete(u.calls, jsonrpc.IDKey(m.ID))
		call.recording.Response = m.Body()
		if state := m.Result.Get("requestState"); state.Exists() {
			u.issued[state.Str()] = true
		}
	case m.IsRequest():
		call.asks[len(call.recording.During)] = m.ID
		call.recording.During = append(call.recording.During, cassette.Event{Ask: m.Body()})
	default:
		call.recording.During = append(call.recording.During, cassette.Event{Notify: m.Body()})
	}
	call.wake()
}

// passOn gives the latest client a message that belongs to no call.
func (u *upstream) passOn(m jsonrpc.Message) {
	switch s := &u.latest; {
	case !m.IsRequest():
		s.emit(&cassette.Event{Notify: m.Body()}, nil)
	case s.client.modern() || s.conn.ended:
		u.send(m.ID, declined(m.Method))
	default:
		s.conn.ask(m.Body(), nil, func(reply ljson.Value) { u.send(m.ID, reply) })
	}
}

// declined is the reply to a request that cannot be put to the client.
func declined(method string) ljson.Value {
	if method == revision.Ping {
		return jsonrpc.Success(ljson.Value(`{}`))
	}
	return jsonrpc.Failure(jsonrpc.CodeMethodNotFound, "Method not found", nil)
}

// follow reports whether r, having played all that there is, must stop there.
func (c *liveCall) follow(r *request) bool {
	code, _ := c.recording.Response.Get("error", "code").Int()
	switch {
	case code == jsonrpc.CodeUnreachable:
		r.giveUp(r.unreachable(strings.TrimPrefix(c.recording.Response.Get("error", "message").Str(), "mcpreel: ")))
	case c.recording.Response.Exists():
		return false
	case c.lost != nil:
		r.giveUp(r.unreachable(c.lost.Error()))
	default:
		c.follower = r
	}
	return true
}

func (r *request) unreachable(cause string) problem {
	s := r.conn.server
	message := fmt.Sprintf("no recording of %s, and the server did not answer it: %s", s.spell(r.Raw), s.options.Normalizer.ScrubText(cause))
	return problem{Finding: s.finding(ruleMiss, r.Raw, nil, message, "check that the server runs by itself"), code: jsonrpc.CodeUnreachable}
}

func (c *liveCall) wake() {
	if r := c.follower; r != nil && !r.done {
		c.follower = nil
		r.play()
	}
}

// reply answers the request of the server at a place of the recording, once.
func (c *liveCall) reply(at int, body ljson.Value) {
	if id := c.asks[at]; id.Exists() {
		delete(c.asks, at)
		c.upstream.send(id, body)
	}
}

func (c *liveCall) decline(at int) {
	c.reply(at, declined(c.recording.During[at].Ask.Get("method").Str()))
}

func (c *liveCall) cancel() {
	id := ljson.NewInt(c.id)
	if c.upstream.calls[jsonrpc.IDKey(id)] == c {
		delete(c.upstream.calls, jsonrpc.IDKey(id))
		c.upstream.send(nil, jsonrpc.Call(revision.Cancelled, ljson.NewObject(ljson.M("requestId", id))))
	}
}
