package verb

import (
	"context"
	"io"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/mcpreel/mcpreel/internal/transport/httpserver"
	"github.com/mcpreel/mcpreel/internal/transport/listen"
	"github.com/mcpreel/mcpreel/proxy"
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

// Host returns the client on stdio, with the signals by which a host ends a server.
// The end of ctx is one.
func (c *Common) Host(ctx context.Context, clients Clients) proxy.Host {
	c.OutliveClient()
	signals := make(chan os.Signal, 4)
	context.AfterFunc(ctx, func() { signals <- syscall.SIGTERM })
	for _, sig := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		if c.Signals && !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	return proxy.Host{In: clients.In, Out: clients.Out, Signals: signals}
}

// Limits of the bridge to a command, where each session is a process.
const (
	maxProcesses = 256
	processIdle  = 30 * time.Minute
)

// ServeProcesses returns the handler that puts a command before HTTP clients.
func ServeProcesses(dial proxy.Dialer, warn func(message string)) *httpserver.Handler {
	return httpserver.New(dial, httpserver.Options{Warn: warn, MaxSessions: maxProcesses, Idle: processIdle})
}
