package httpserver

import (
	"bytes"
	"container/list"
	"slices"
	"sync"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// maxHeld is how many messages wait for a session's client to open a GET stream.
// Past it, the oldest is dropped.
const maxHeld = 256

// call is a request that the server has not answered yet.
type call struct {
	request jsonrpc.Message // as the client sent it
	stream  *stream
	id      ljson.Value // as the server knows it
	token   ljson.Value // the progress token as the server knows it
	place   *list.Element
}

// router decides which HTTP response carries each message of one connection.
type router struct {
	// shared is set if the connection serves many clients, whose ids may
	// collide and whose messages must not reach each other.
	shared bool

	mu        sync.Mutex
	byID      map[string]*call
	byToken   map[string]*call
	calls     list.List // of *call, oldest first
	listeners []*stream // the GET streams, oldest first
	held      []item
	aliases   aliases
	ended     bool
}

func newRouter(shared bool) *router {
	return &router{shared: shared, byID: map[string]*call{}, byToken: map[string]*call{}}
}

// admit ties the requests of a POST to a stream, and returns the POST to send.
// It returns nil for a request whose id is in use.
func (r *router) admit(p *post, s *stream) (out *post, calls []*call) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, request := range p.requests {
		c := &call{request: request, stream: s, id: request.ID, token: progressToken(request.Params)}
		if r.shared {
			r.aliases.assign(c, r.byToken)
		}
		if r.byID[jsonrpc.IDKey(c.id)] != nil {
			for _, c := range calls {
				r.settle(c)
			}
			return nil, nil
		}
		r.byID[jsonrpc.IDKey(c.id)] = c
		if c.token.Exists() {
			r.byToken[jsonrpc.IDKey(c.token)] = c
		}
		c.place = r.calls.PushBack(c)
		s.open++
		calls = append(calls, c)
	}
	if r.ended {
		s.end(serverGone)
	}
	if r.shared {
		return aliased(p, calls), calls
	}
	return p, calls
}

func progressToken(params ljson.Value) ljson.Value {
	return params.Get("_meta", revision.MetaProgressToken)
}

// settle forgets a call, and ends its stream if it was the last.
func (r *router) settle(c *call) {
	delete(r.byID, jsonrpc.IDKey(c.id))
	if key := jsonrpc.IDKey(c.token); r.byToken[key] == c {
		delete(r.byToken, key)
	}
	r.calls.Remove(c.place)
	c.place = nil
	if c.stream.open--; c.stream.open == 0 {
		c.stream.end(settled)
	}
}

// abandon forgets those of calls that are still open, and returns them.
func (r *router) abandon(calls []*call) (open []*call) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range calls {
		if c.place != nil {
			r.settle(c)
			r.aliases.retire(c.token)
			open = append(open, c)
		}
	}
	return open
}

// withdraw forgets a call that its client cancelled, since no answer may come.
func (r *router) withdraw(id ljson.Value) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := r.byID[jsonrpc.IDKey(id)]; c != nil {
		r.settle(c)
	}
}

// listen adds a GET stream, which first gets what was held for it.
func (r *router) listen(s *stream) (stop func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, it := range r.held {
		s.push(it)
	}
	r.held, r.listeners = nil, append(r.listeners, s)
	if r.ended {
		s.end(serverGone)
	}
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.listeners = slices.DeleteFunc(r.listeners, func(other *stream) bool { return other == s })
	}
}

// end tells every stream that the server's side is over.
func (r *router) end() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended = true
	for _, c := range r.byID {
		c.stream.end(serverGone)
	}
	for _, s := range r.listeners {
		s.end(serverGone)
	}
}

// receive is the connection's link.Receiver.
func (r *router) receive(frame link.Frame) {
	messages, _, err := jsonrpc.Parse(frame.Data)
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := r.find(frame.For); err != nil && c != nil {
		// A broken answer is passed on. Noise belongs to no request, and HTTP
		// has no place for it.
		c.stream.push(item{data: bytes.TrimSpace(frame.Data), answer: true})
		r.settle(c)
	}
	for _, m := range messages {
		if m.IsResponse() {
			r.answer(m, frame.For)
		} else {
			r.forward(m, r.owner(m, frame.For))
		}
	}
}

func (r *router) find(id ljson.Value) *call {
	if !id.Exists() {
		return nil
	}
	return r.byID[jsonrpc.IDKey(id)]
}

// answer gives a response to its call, also if the server has got the id wrong
// and there is no doubt. hint is the frame's For.
func (r *router) answer(m jsonrpc.Message, hint ljson.Value) {
	c := r.find(m.ID)
	if c == nil {
		c = r.find(jsonrpc.Retyped(m.ID))
	}
	if c == nil && m.ID.Kind() <= ljson.Null {
		if c = r.find(hint); !hint.Exists() && m.Error.Exists() && !r.shared && r.calls.Len() == 1 {
			c = r.calls.Front().Value.(*call)
		}
	}
	if c != nil {
		c.stream.push(r.itemFor(c, m))
		r.settle(c)
	}
}

func (r *router) itemFor(c *call, m jsonrpc.Message) item {
	data := m.Raw
	if r.shared {
		data = restore(c, m)
	}
	return item{data: oneLine(data), message: m, answer: m.IsResponse()}
}

// owner returns the open call that a server's request or notification belongs
// to, or nil. hint is the frame's For.
func (r *router) owner(m jsonrpc.Message, hint ljson.Value) *call {
	if id := m.Params.Get("_meta", revision.MetaSubscriptionID); id.Exists() {
		return r.find(id)
	}
	switch {
	case hint.Exists():
		return r.find(hint)
	case m.Method == revision.Progress:
		return r.byToken[jsonrpc.IDKey(m.Params.Get(revision.MetaProgressToken))]
	case r.shared:
		return r.onlyCandidate(m)
	case len(r.listeners) > 0 && !m.IsRequest() && m.Method != revision.LogMessage:
		return nil
	}
	// A process does not say which call a question or a log line is for. Any
	// stream of the session reaches the same client.
	for e := r.calls.Back(); e != nil; e = e.Prev() {
		if c := e.Value.(*call); c.stream.events {
			return c
		}
	}
	return nil
}

// onlyCandidate returns the one call on a shared connection that m can belong
// to. If there are several it returns nil, for a guess could show one client
// what was meant for another.
func (r *router) onlyCandidate(m jsonrpc.Message) *call {
	var only *call
	for e := r.calls.Front(); e != nil; e = e.Next() {
		c := e.Value.(*call)
		modern := revision.Of(c.request.Params) != ""
		wantsLogs := c.request.Params.Get("_meta", revision.MetaLogLevel).Exists()
		if c.request.Method == revision.Listen || modern && m.Method == revision.LogMessage && !wantsLogs {
			continue
		}
		if only != nil {
			return nil
		}
		only = c
	}
	return only
}

// forward puts a server's request or notification on its call's stream, else on
// the newest GET stream, else holds it for one.
func (r *router) forward(m jsonrpc.Message, c *call) {
	switch {
	case c != nil && c.stream.events:
		c.stream.push(r.itemFor(c, m))
	case r.shared:
	case len(r.listeners) > 0:
		r.listeners[len(r.listeners)-1].push(r.itemFor(nil, m))
	default:
		r.held = append(r.held, r.itemFor(nil, m))
		r.held = r.held[max(0, len(r.held)-maxHeld):]
	}
}
