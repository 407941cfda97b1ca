package replay

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/proxy"
)

// Intercept puts the server's stubs and faults in front of another server. The requests
// that they take never reach that one, and the stubs' tools are added to its list. So a
// test that is being recorded gets the same answers as its replay will.
func (s *Server) Intercept(dial proxy.Dialer) proxy.Dialer {
	return func(ctx context.Context, receive proxy.Receiver) (proxy.Conn, error) {
		c := &intercepted{stubbing: s.stubbing, receive: receive, asked: map[string]string{}}
		own, err := s.Dial(ctx, c.deliver)
		if err != nil {
			return nil, err
		}
		c.own = own.(*conn)
		if c.Conn, err = dial(ctx, c.amend); err != nil {
			c.own.Close()
			return nil, err
		}
		c.closeServer = sync.OnceValue(c.Conn.Close)
		go func() { // a fault may end the connection
			<-c.own.Done()
			c.closeServer()
		}()
		return c, nil
	}
}

// intercepted is a connection to a server, and one to the stubs and faults.
type intercepted struct {
	proxy.Conn
	closeServer func() error
	own         *conn
	stubbing    *stubbing

	delivering sync.Mutex
	receive    proxy.Receiver

	mu sync.Mutex
	// asked holds the methods of the open requests whose answers are amended, by id.
	asked map[string]string
}

func (c *intercepted) Send(frame []byte) (err error) {
	messages, _, _ := jsonrpc.Parse(bytes.Clone(frame)) // what is no message is for the server to refuse
	c.mu.Lock()
	for _, m := range messages {
		if revision.IsHandshake(m.Method) || m.Method == revision.ListTools {
			c.asked[jsonrpc.IDKey(m.ID)] = m.Method
		}
	}
	c.mu.Unlock()
	rest := slices.DeleteFunc(slices.Clone(messages), c.take)
	if len(rest) == len(messages) {
		return c.Conn.Send(frame)
	}
	for _, m := range rest { // a batch comes apart
		err = errors.Join(err, c.Conn.Send(m.Raw))
	}
	return err
}

// take reports whether a message is for the stubs or the faults, and gives it to them.
func (c *intercepted) take(m jsonrpc.Message) (taken bool) {
	if !m.IsRequest() {
		c.own.do(func() { taken = m.Method == revision.Cancelled && c.own.cancel(m.Params.Get("requestId")) })
		return taken
	}
	faults, stubbed := c.own.server.plan.Pick(m.Method, m.Params), c.stubbing.fitting(m.Method, m.Params) != nil
	if len(faults) == 0 && !stubbed {
		return false
	}
	serve := (*request).serve
	if !stubbed {
		serve = func(r *request) { // it was only delayed
			if err := c.Conn.Send(m.Raw); err != nil {
				r.fail(jsonrpc.CodeInternalError, "mcpreel: "+err.Error())
			} else {
				r.leave()
			}
		}
	}
	c.own.do(func() { c.own.request(m, nil, faults, serve) })
	return true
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

func (c *intercepted) Close() error { return errors.Join(c.own.Close(), c.closeServer()) }
