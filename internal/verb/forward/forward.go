// Package forward is the verb proxy: it records or replays as a forward proxy.
package forward

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/serve/forward"
	"github.com/mcpreel/mcpreel/internal/serve/misslog"
	"github.com/mcpreel/mcpreel/internal/verb"
	"github.com/mcpreel/mcpreel/proxy"
	"github.com/mcpreel/mcpreel/proxy/replay"
)

// Options say which hosts are intercepted, and where their cassettes lie.
type Options struct {
	*verb.Common
	// Clients need their Listen.
	Clients verb.Clients
	Dir     string
	Hosts   forward.Hosts
	// Replay answers from the cassettes. Its misses are appended to Report, if set.
	Replay bool
	Report string
	// Record needs its Normalizer. That and its Session also hold for Replay.
	Record proxy.RecordOptions
	// Variables gets the NAME=VALUE pairs that a client needs, before Listening.
	Variables func(pairs []string)
}

// Run serves until ctx ends.
func Run(ctx context.Context, o Options) (err error) {
	options := forward.Options{Hosts: o.Hosts, Warn: o.Warn}
	if options.CA, err = forward.UserCA(); err != nil {
		return err
	}
	listener, ctx, err := o.Listen(ctx, o.Clients)
	if err != nil {
		return err
	}
	defer listener.Close()
	serve := func() error {
		o.Variables(forward.Variables(listener.URL(), options.CA, o.Hosts))
		o.Clients.Listening(listener.URL())
		return forward.Serve(ctx, listener, options)
	}
	if o.Replay {
		log, err := misslog.Open(o.Report, o.Dir, o.Warn)
		if err != nil {
			return err
		}
		replaying, err := forward.Replay(o.Dir, o.Hosts, replay.Options{Session: o.Record.Session, Normalizer: o.Record.Normalizer, Report: log.Add})
		if err == nil {
			options.Servers = replaying
			err = serve()
			replaying.Close()
		}
		return errors.Join(err, log.Close())
	}
	if options.Transport, err = forward.NewTransport(o.Server.CAFile, listener.URL()); err != nil {
		return err
	}
	if err := cassette.CheckWritable(filepath.Join(o.Dir, "cassette.json")); err != nil {
		return err
	}
	recording := forward.Record(o.Dir, options.Transport, o.Record)
	options.Servers = recording
	if err = serve(); recording.Close() != nil && err == nil {
		return proxy.ErrIncomplete // the recording has said why
	}
	return err
}
