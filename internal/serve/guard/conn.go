package guard

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
)

var errEnded = errors.New("the server has ended")

// gate is the client's side of a channel that keeps its messages in order. While a
// request waits for a listing, those behind it wait too.
type gate struct {
	*channel
	// ctx ends with the server.
	ctx context.Context
	// toServer and toClient take one frame. ended says whether its line had an end.
	toServer func(data []byte, ended bool) error
	toClient func(data []byte)

	mu       sync.Mutex
	held     []func() // the first is being judged
	draining sync.WaitGroup
}

// send gives the server a frame, now or later, or refuses it. It does not keep data.
func (g *gate) send(data []byte, ended bool) error {
	f, uses, refused := g.fromClient(data)
	if refused != nil {
		g.refuse(f, refused)
		return nil
	}
	// The server may need a reply, say about roots, before it can list anything.
	replies := len(f.messages) > 0 && !slices.ContainsFunc(f.messages, func(m jsonrpc.Message) bool { return m.Method != "" })
	g.mu.Lock()
	if replies || len(g.held) == 0 && !slices.ContainsFunc(uses, func(u use) bool { return g.lacks(u) != nil }) {
		g.mu.Unlock()
		return g.pass(data, ended, f, g.objectionTo(uses))
	}
	defer g.mu.Unlock()
	data = bytes.Clone(data)
	g.held = append(g.held, func() {
		f, uses, _ := g.fromClient(data)
		g.pass(data, ended, f, g.admit(g.ctx, uses, g.ask)) // a server that has gone says so by ending
	})
	if len(g.held) == 1 {
		g.draining.Go(g.drain)
	}
	return nil
}

func (g *gate) drain() {
	for more := true; more; {
		g.mu.Lock()
		next := g.held[0]
		g.mu.Unlock()
		next()
		g.mu.Lock()
		g.held = g.held[1:]
		more = len(g.held) > 0
		g.mu.Unlock()
	}
}

func (g *gate) pass(data []byte, ended bool, f frame, refused *refusal) error {
	if refused != nil {
		g.refuse(f, refused)
		return nil
	}
	g.sending(f)
	return g.toServer(data, ended)
}

func (g *gate) refuse(f frame, refused *refusal) {
	if answer := refused.toAll(f); answer != nil && g.ctx.Err() == nil {
		g.toClient(answer)
	}
}

func (g *gate) ask(_ context.Context, _ *request, data []byte) error { return g.toServer(data, true) }

// Dialer returns a dialer whose every connection is guarded.
func (g *Guard) Dialer(dial link.Dialer) link.Dialer {
	return func(ctx context.Context, receive link.Receiver) (link.Conn, error) {
		var receiving sync.Mutex
		deliver := func(f link.Frame) {
			receiving.Lock()
			defer receiving.Unlock()
			receive(f)
		}
		c := g.newView("").newChannel()
		server, err := dial(ctx, func(f link.Frame) {
			if f.Data, _ = c.fromServer(f.Data); f.Data != nil {
				deliver(f)
			}
		})
		if err != nil {
			return nil, err
		}
		life, end := context.WithCancelCause(context.Background())
		go func() {
			<-server.Done()
			end(errEnded)
		}()
		return &conn{server, &gate{channel: c, ctx: life,
			toServer: func(data []byte, _ bool) error { return server.Send(data) },
			toClient: func(data []byte) { deliver(link.Frame{Data: data}) }}}, nil
	}
}

type conn struct {
	link.Conn
	gate *gate
}

func (c *conn) Send(frame []byte) error { return c.gate.send(frame, true) }

func (c *conn) Close() error {
	c.gate.draining.Wait()
	return c.Conn.Close()
}
