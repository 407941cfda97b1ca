package client

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// fake is a server that misbehaves to order. Each method's function returns the
// body of the response, or silent or die. Other methods are not found.
type fake struct {
	methods map[string]func(c *fakeConn, m jsonrpc.Message) string

	mu    sync.Mutex
	conns []*fakeConn
}

const (
	silent = ""
	die    = "die"
)

func always(body string) func(*fakeConn, jsonrpc.Message) string {
	return func(*fakeConn, jsonrpc.Message) string { return body }
}

// newFake returns a server of the given eras that has one tool.
func newFake(legacy, modern bool) *fake {
	f := &fake{methods: map[string]func(*fakeConn, jsonrpc.Message) string{
		revision.ListTools: always(`{"result":{"tools":[{"name":"a"}]}}`),
	}}
	if legacy {
		f.methods[revision.Initialize] = always(`{"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"fake","version":"1"}}}`)
	}
	if modern {
		f.methods[revision.Discover] = always(`{"result":{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}}`)
	}
	return f
}

func (f *fake) dial(_ context.Context, receive link.Receiver) (link.Conn, error) {
	c := &fakeConn{server: f, receive: receive, done: make(chan struct{})}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.conns = append(f.conns, c)
	return c, nil
}

// methodsSeen spells what each connection was sent, once all are closed.
func (f *fake) methodsSeen() string {
	var conns []string
	for _, c := range f.conns {
		var methods []string
		for _, m := range c.got {
			methods = append(methods, m.Method)
		}
		conns = append(conns, strings.Join(methods, " "))
	}
	return strings.Join(conns, " | ")
}

func (f *fake) connect(t *testing.T, options Options) *Client {
	t.Helper()
	c, err := Connect(t.Context(), f.dial, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

type fakeConn struct {
	server  *fake
	receive link.Receiver
	got     []jsonrpc.Message
	done    chan struct{}
	once    sync.Once
	err     error
}

func (c *fakeConn) say(frame string) { c.receive(link.Frame{Data: []byte(frame)}) }

func (c *fakeConn) Send(frame []byte) error {
	m := jsonrpc.Split(frame)
	c.got = append(c.got, m)
	body := silent
	if handle, ok := c.server.methods[m.Method]; ok {
		body = handle(c, m)
	} else if m.IsRequest() {
		body = `{"error":{"code":-32601,"message":"no such method"}}`
	}
	switch body {
	case die:
		c.err = errors.New("exit status 3")
		c.Close()
	case silent:
	default:
		c.say(string(jsonrpc.Encode(m.ID, ljson.Value(body))))
	}
	return nil
}

func (c *fakeConn) Close() error {
	c.once.Do(func() { close(c.done) })
	return nil
}

func (c *fakeConn) Done() <-chan struct{} { return c.done }
func (c *fakeConn) Err() error            { return c.err }

func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v; want %v with %q", err, kind, text)
	}
}
