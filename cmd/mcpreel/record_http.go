package main

import (
	"net/url"
	"time"

	"github.com/mcpreel/mcpreel/internal/serve/reverse"
	"github.com/mcpreel/mcpreel/internal/transport/httpserver"
	"github.com/mcpreel/mcpreel/internal/transport/target"
	"github.com/mcpreel/mcpreel/proxy"
)

// Limits of the bridge to a command, where each session is a process.
const (
	maxProcesses = 256
	processIdle  = 30 * time.Minute
)

// recordHTTP records between the clients of a listener and a server, until
// SIGINT or SIGTERM.
func recordHTTP(listening *listenFlags, path string, options proxy.RecordOptions, t *target.Target) error {
	t.Teach(options.Normalizer)
	if err := t.Check(); err != nil {
		return err
	}
	recorder, err := proxy.NewRecorder(path, options)
	if err != nil {
		return err
	}
	warn := func(message string) { warn(options.Normalizer.ScrubText(message)) }
	if t.Command != nil {
		bridge := httpserver.New(recorder.TapCommand(*t.Command), httpserver.Options{Warn: warn, MaxSessions: maxProcesses, Idle: processIdle})
		err = listening.serve(httpserver.Path, bridge)
		bridge.Close()
	} else {
		transport, _ := t.Transport() // Check has had its error
		relay := reverse.New(reverse.Options{
			URL: t.URL, Transport: transport, Plain: t.PlainTransport(),
			Recorder:   func(*url.URL) *proxy.Recorder { return recorder },
			Normalizer: options.Normalizer, Warn: warn,
		})
		err = listening.serve(t.URL.EscapedPath(), relay)
		relay.Close()
	}
	if recorder.Close() != nil && err == nil {
		return exitCouldNotRun // the recorder has said why
	}
	return err
}
