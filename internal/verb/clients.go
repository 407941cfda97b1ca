package verb

import (
	"context"
	"io"
	"net/http"
	"os"
	"os/signal"
	"syscall"

	"github.com/mcpreel/mcpreel/internal/transport/listen"
)

// Clients says where a verb that stands in for a server meets its clients.
type Clients struct {
	// In and Out carry one client's stdio, unless Listen is set.
	In  io.Reader
	Out io.WriteCloser
	// Listen, if set, opens an HTTP listener, and Listening is told its URL.
	Listen    *listen.Options
	Listening func(url string)
}

// Listen binds the clients' address, and returns the context to serve it in.
// Signals are caught from before anyone can know the address until the program
// ends, so that a second one cannot cut short the writing of a cassette.
func (c *Common) Listen(ctx context.Context, clients Clients) (*listen.Listener, context.Context, error) {
	listener, err := listen.Open(*clients.Listen)
	if err == nil {
		ctx, _ = c.Interruptible(ctx)
	}
	return listener, ctx, err
}

// ServeHTTP answers the clients at path until ctx ends, and returns when every
// request has.
func (c *Common) ServeHTTP(ctx context.Context, clients Clients, path string, handler http.Handler) error {
	listener, ctx, err := c.Listen(ctx, clients)
	if err != nil {
		return err
	}
	clients.Listening(listener.URL() + path)
	return listener.Serve(ctx, handler)
}

// OutliveClient makes a write to a stdio client that has gone fail, where it would
// have ended the program before the cassette or the report is written.
func (c *Common) OutliveClient() {
	if c.Signals {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	}
}
