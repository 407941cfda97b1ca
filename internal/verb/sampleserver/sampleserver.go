// Package sampleserver serves the built-in sample server.
package sampleserver

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"

	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/sample"
	"github.com/mcpreel/mcpreel/internal/transport/httpserver"
	"github.com/mcpreel/mcpreel/internal/transport/testlogin"
	"github.com/mcpreel/mcpreel/internal/verb"
)

// The fixed bearer tokens of the test login's two users. Whoever logs in with
// OAuth is the first.
const (
	FirstToken  = "sample-token-1"
	SecondToken = "sample-token-2"
)

// Options say which sample to serve, and where.
type Options struct {
	verb.Common
	Clients verb.Clients
	// Version is 1 or 2.
	Version int
	// Extensions adds a task, an app and a skill.
	Extensions bool
	// Login puts the listener behind a login that anyone passes.
	Login bool
}

// Run serves until the client on stdio has gone, or ctx ends.
func Run(ctx context.Context, o Options) error {
	switch {
	case o.Clients.Listen != nil:
		return o.serveHTTP(ctx)
	case o.Login:
		return errors.New("--login is for an HTTP listener; add --listen ADDR")
	case o.Extensions:
		return link.Bridge(ctx, o.Host(ctx, o.Clients), o.newUser(), nil)
	}
	return sample.Serve(ctx, o.Version, o.Clients.In, o.Clients.Out)
}

func (o *Options) serveHTTP(ctx context.Context) error {
	first := httpserver.New(o.newUser(), httpserver.Options{})
	defer first.Close()
	if !o.Login {
		return o.ServeHTTP(ctx, o.Clients, httpserver.Path, first)
	}
	// Each user has a whole server, so neither can reach a session or task of the other.
	second := httpserver.New(o.newUser(), httpserver.Options{})
	defer second.Close()
	protected := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch token := testlogin.Token(r); {
		case token == FirstToken, testlogin.Granted(token):
			first.ServeHTTP(w, r)
		case token == SecondToken:
			second.ServeHTTP(w, r)
		default:
			w.Header().Set("WWW-Authenticate", testlogin.Unauthorized(r))
			http.Error(w, "This server needs a token. Run mcpreel login, or send the bearer token "+FirstToken+".", http.StatusUnauthorized)
		}
	})
	return o.ServeHTTP(ctx, o.Clients, httpserver.Path, testlogin.Issuer{NamesItself: true}.Around(protected))
}

// newUser returns a dialer whose connections share one account.
func (o *Options) newUser() link.Dialer {
	account := sample.NewAccount(o.Version, o.Extensions)
	return func(_ context.Context, receive link.Receiver) (link.Conn, error) {
		return &conn{account: account, receive: receive, done: make(chan struct{})}, nil
	}
}

// conn answers each frame before Send returns.
type conn struct {
	account *sample.Account
	receive link.Receiver
	done    chan struct{}

	mu     sync.Mutex
	closed bool
}

func (c *conn) Send(frame []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return net.ErrClosed
	}
	c.account.Answer(context.Background(), frame, func(data []byte) { c.receive(link.Frame{Data: data}) })
	return nil
}

func (c *conn) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closed {
		c.closed = true
		close(c.done)
	}
	return nil
}

func (c *conn) Done() <-chan struct{} { return c.done }
func (c *conn) Err() error            { return nil }
