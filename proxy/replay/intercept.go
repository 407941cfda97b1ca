package replay

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/proxy"
)

// Intercept puts the server's stubs in front of another server. The calls that they fit
// never reach that one, and their tools are added to its list. So a test that is being
// recorded gets the same answers as its replay will.
func (s *Server) Intercept(dial proxy.Dialer) proxy.Dialer {
	return func(ctx context.Context, receive proxy.Receiver) (_ proxy.Conn, err error) {
		c := &intercepted{stubbing: s.stubbing, receive: receive, asked: map[string]string{}}
		if c.own, err = s.Dial(ctx, c.deliver); err != nil {
			return nil, err
		}
		if c.Conn, err = dial(ctx, c.amend); err != nil {
			c.own.Close()
			return nil, err
		}
		return c, nil
	}
}

// intercepted is a connection to a server, and one to the stubs.
type intercepted struct {
	proxy.Conn
	own      proxy.Conn
	stubbing *stubbing

	delivering sync.Mutex
	receive    proxy.Receiver

	mu sync.Mutex
	// asked holds the methods of the open requests whose answers are amended, by id.
	asked map[string]string
}

func (c *intercepted) Send(frame []byte) (err error) {
	messages, _, _ := jsonrpc.Parse(frame) // what is no message is for the server to refuse
	isStubbed := func(m jsonrpc.Message) bool { return c.stubbing.fitting(m.Method, m.Params) != nil }
	c.mu.Lock()
	for _, m := range messages {
		if revision.IsHandshake(m.Method) || m.Method == revision.ListTools {
			c.asked[jsonrpc.IDKey(m.ID)] = m.Method
		}
	}
	c.mu.Unlock()
	if !slices.ContainsFunc(messages, isStubbed) {
		return c.Conn.Send(frame)
	}
	for _, m := range messages { // a batch comes apart
		if isStubbed(m) {
			err = errors.Join(err, c.own.Send(m.Raw))
		} else {
			err = errors.Join(err, c.Conn.Send(m.Raw))
		}
	}
	return err
}

func (c *intercepted) amend(f proxy.Frame) {
	if messages, batch, _ := jsonrpc.Parse(f.Data); len(messages) == 1 && !batch && messages[0].IsResponse() {
		id := jsonrpc.IDKey(messages[0].ID)
		c.mu.Lock()
		method := c.asked[id]
		delete(c.asked, id)
		c.mu.Unlock()
		if method != "" {
			f.Data = c.stubbing.amend(method, messages[0].Raw)
		}
	}
	c.deliver(f)
}

func (c *intercepted) deliver(f proxy.Frame) {
	c.delivering.Lock()
	defer c.delivering.Unlock()
	c.receive(f)
}

func (c *intercepted) Close() error { return errors.Join(c.own.Close(), c.Conn.Close()) }
