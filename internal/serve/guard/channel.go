package guard

import (
	"sync"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// channel is a way between a client and a server, on which an id names one request.
type channel struct {
	*view

	mu   sync.Mutex
	open map[string]*request
}

// request is one that the server has not answered.
type request struct {
	id               ljson.Value
	method, protocol string
	uri              string // of a read

	// The rest is for a listing.
	cursor  ljson.Value
	notices int64
	done    chan struct{}
	// own is set if the guard asked. The client never gets the answer, which is put here.
	own    bool
	answer jsonrpc.Message
}

func (v *view) newChannel() *channel { return &channel{view: v, open: map[string]*request{}} }

// describes reports whether the server says what it is or offers in its answer.
func (r *request) describes() bool {
	return revision.IsHandshake(r.method) || revision.IsListing(r.method) || r.method == revision.GetSkill
}

// sending takes note of a frame that goes to the server next.
func (c *channel) sending(f frame) {
	for _, m := range f.messages {
		if m.IsRequest() {
			c.expect(m, false)
		} else if m.Method == revision.Cancelled {
			c.settle(c.find(m.Params.Get("requestId")))
		}
	}
}

func (c *channel) expect(m jsonrpc.Message, own bool) *request {
	r := &request{id: m.ID.Compact(), method: m.Method, own: own}
	if r.describes() {
		r.protocol, r.cursor, r.done = c.protocolOf(m.Params), m.Params.Get("cursor").Compact(), make(chan struct{})
	} else if m.Method == revision.ReadResource {
		r.uri = m.Params.Get("uri").Str()
	}
	for i, l := range revision.Listings {
		if l.Method == m.Method {
			r.notices = c.notices[i].Load()
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// Of two requests with one id, the one counts whose answer is judged more strictly.
	if key := jsonrpc.IDKey(m.ID); c.open[key] == nil || !c.open[key].describes() {
		c.open[key] = r
	}
	return r
}

func (c *channel) find(id ljson.Value) *request {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.open[jsonrpc.IDKey(id)]
}

// settle forgets a request, which may be nil.
func (c *channel) settle(r *request) {
	if r == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if key := jsonrpc.IDKey(r.id); c.open[key] == r {
		if delete(c.open, key); r.done != nil {
			close(r.done)
		}
	}
}

// unanswered returns the client's open requests of a method, or with "" of any.
func (c *channel) unanswered(method string) (requests []*request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range c.open {
		if !r.own && (method == "" || r.method == method) {
			requests = append(requests, r)
		}
	}
	return requests
}
