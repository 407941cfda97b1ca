// Package record relays between a server and its clients, and records their
// sessions.
package record

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"

	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/serve/reverse"
	"github.com/mcpreel/mcpreel/internal/transport/httpserver"
	"github.com/mcpreel/mcpreel/internal/transport/target"
	"github.com/mcpreel/mcpreel/internal/verb"
	"github.com/mcpreel/mcpreel/proxy"
)

// Options say what to record, and into which cassette.
type Options struct {
	*verb.Common
	Clients verb.Clients
	Path    string
	// Record needs its Normalizer.
	Record proxy.RecordOptions
	// Front, if set, puts something between the clients and the recorder.
	Front func(proxy.Dialer) proxy.Dialer
	// Calls is for Run alone.
	Calls verb.Calls
}

// Run records until the clients, the server or ctx end it. status is that of a
// server that is a command, and that one client has on stdio.
func Run(ctx context.Context, o Options) (status int, err error) {
	calls, called, err := o.OpenCalls(o.Calls, o.Path, o.Record.Session)
	if err != nil {
		return 0, err
	}
	o.Record.Called = called
	r, err := Open(o)
	if err == nil {
		status, err = r.Run(ctx)
	}
	lost := calls.Close(err == nil && r.Close() == nil)
	return status, cmp.Or(err, lost)
}

// Recording is a recorder in front of a server.
type Recording struct {
	*proxy.Recorder
	options Options
	target  *target.Target
}

// Open finds the server and prepares the cassette. It starts nothing.
func Open(o Options) (*Recording, error) {
	if o.Record.Learn && !o.Record.Replace {
		return nil, errors.New("--learn compares this run with the one that it replaces; add --replace")
	}
	o.Record.Run = cmp.Or(o.Record.Run, os.Getenv("MCPREEL_RUN"))
	t, err := o.Resolve(o.Record.Normalizer)
	if err == nil && o.Clients.Listen != nil {
		err = t.Check() // before the recorder makes its folders
	}
	if err != nil {
		return nil, err
	}
	o.Record.Warn = o.Notes
	recorder, err := proxy.NewRecorder(o.Path, o.Record)
	if err != nil {
		return nil, err
	}
	return &Recording{recorder, o, t}, nil
}

// Run serves the clients of the options, and closes the recording.
func (r *Recording) Run(ctx context.Context) (status int, err error) {
	o := r.options
	defer r.Close() // on stdio, a failure to record has been said, and is not the server's
	if o.Clients.Listen == nil {
		return r.Serve(ctx, o.Host(ctx, o.Clients))
	}
	path, handler, stop, err := r.Handler()
	if err != nil {
		return 0, err
	}
	err = o.ServeHTTP(ctx, o.Clients, path, handler)
	stop()
	return 0, cmp.Or(err, r.Close())
}

// Serve records one client on stdio, and returns the status of a command.
func (r *Recording) Serve(ctx context.Context, host proxy.Host) (status int, err error) {
	if r.options.Front != nil { // which takes whole messages, where a relay takes bytes
		return 0, link.Bridge(ctx, host, r.options.Front(r.Dialer()), func() { r.options.Warn("a message from the host is over the limit, and was not sent") })
	}
	if r.target.Command == nil {
		return 0, r.Bridge(ctx, host, r.target.Dial)
	}
	return r.Relay(host, *r.target.Command)
}

// Dialer returns the server, with each connection recorded.
func (r *Recording) Dialer() proxy.Dialer { return Tap(r.Recorder, r.target) }

// Tap returns a dialer of t whose connections go to recorder.
func Tap(recorder *proxy.Recorder, t *target.Target) proxy.Dialer {
	if t.Command != nil {
		return recorder.TapCommand(*t.Command)
	}
	return recorder.Tap(t.Dial)
}

// Handler returns what records HTTP clients, the path of its endpoint, and a
// function that ends its sessions.
func (r *Recording) Handler() (path string, _ http.Handler, stop func(), _ error) {
	t, n := r.target, r.options.Record.Normalizer
	if err := t.Check(); err != nil {
		return "", nil, nil, err
	}
	warn := func(message string) { r.options.Warn(n.ScrubText(message)) }
	if t.Command != nil || r.options.Front != nil {
		dial := r.Dialer()
		if r.options.Front != nil {
			dial = r.options.Front(dial)
		}
		bridge := verb.ServeProcesses(dial, warn)
		return httpserver.Path, bridge, func() { bridge.Close() }, nil
	}
	transport, _ := t.Transport() // Check has had its error
	relay := reverse.New(reverse.Options{
		URL: t.URL, Transport: transport, Plain: t.PlainTransport(),
		Recorder:   func(*url.URL) *proxy.Recorder { return r.Recorder },
		Normalizer: n, Warn: warn,
	})
	return t.URL.EscapedPath(), relay, func() { relay.Close() }, nil
}
