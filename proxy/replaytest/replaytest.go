// Package replaytest gives a Go test an MCP server that replays a cassette. Call
// [New], and connect your client to [Server.Pipes] or [Server.URL]. A miss fails
// the test. A replay needs no mcpreel binary, server or network.
//
// With the option [Live], the same test also records, as MCPREEL_MODE says.
package replaytest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/verb"
	stand "github.com/mcpreel/mcpreel/internal/verb/replay"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy"
	"github.com/mcpreel/mcpreel/proxy/replay"
)

// TB is the part of testing.TB that this package uses.
type TB interface {
	Helper()
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Server stands in for a server until its test ends.
type Server struct {
	t        TB
	source   stand.Source
	options  replay.Options
	rules    normalize.Rules
	live     *proxy.Server
	strict   bool
	serving  sync.WaitGroup
	urls     func() (streamable, sse string) // opens the HTTP listener, once
	stopHTTP func()
	stubs    []func(vars map[string]string) (replay.Stubs, error)

	mu    sync.Mutex
	calls []proxy.Call
}

// New opens the cassette at path, or fails the test at once. The rules in the
// nearest mcpreel.yaml apply, besides the options.
func New(t TB, path string, options ...Option) *Server {
	t.Helper()
	s := &Server{t: t, options: replay.Options{Path: path, Seed: 1}}
	s.options.Report, s.options.Called = s.report, s.called
	s.urls, s.stopHTTP = sync.OnceValues(s.listen), func() {}
	for _, option := range options {
		option(s)
	}
	if err := s.open(path); err != nil {
		t.Fatalf("replaytest: %v", err)
	}
	t.Cleanup(s.close)
	return s
}

func (s *Server) open(path string) error {
	mode, err := proxy.ModeFromEnv()
	if s.live != nil && path == "" {
		return errors.New("the option Live needs a cassette to record into; give its path")
	} else if s.live == nil && mode != proxy.ModeReplay {
		s.note("MCPREEL_MODE has no effect on " + path + ", since the option Live names no server to record")
		mode = proxy.ModeReplay
	} else if err != nil {
		return err
	}
	common := verb.For(*cmp.Or(s.live, &proxy.Server{}), verb.Extras{Rules: s.rules, Warn: s.note})
	settings, err := common.Settings.Load(path)
	if err != nil {
		return err
	}
	s.options.Normalizer = settings.Normalizer
	for _, read := range s.stubs {
		stubs, err := read(settings.Vars)
		if err != nil {
			return err
		}
		s.options.Stubs = append(s.options.Stubs, stubs)
	}
	if s.live != nil {
		s.options.RecordHint = "record it by running the test with MCPREEL_MODE=record"
	}
	s.source, err = stand.Open(stand.Options{Common: common, Mode: mode, Replay: s.options})
	if s.live != nil && mode == proxy.ModeReplay {
		err = stand.WithRecordHint(err, path, s.options.RecordHint)
	}
	return err
}

// Calls returns the tool calls that have ended so far, in that order. A call is among
// them by the time that its client has the answer.
func (s *Server) Calls() []proxy.Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

func (s *Server) called(call proxy.Call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, call)
}

// note logs a message, if the test has a log.
func (s *Server) note(message string) {
	if t, ok := s.t.(interface{ Logf(string, ...any) }); ok {
		t.Logf("replaytest: %s", term.Safe(message))
	}
}

func (s *Server) report(f finding.Finding) {
	if f.Level != finding.Error {
		s.note(f.Message)
		return
	}
	s.t.Errorf("replaytest: %s", term.Safe(f.Message+"; "+f.Hint))
}

func (s *Server) check(err error) {
	if err != nil {
		s.t.Errorf("replaytest: %s", term.Safe(err.Error()))
	}
}

func (s *Server) close() {
	replaying := s.source.Replay
	if replaying != nil {
		replaying.Close()
	}
	s.stopHTTP()
	s.serving.Wait()
	s.check(s.source.Close())
	if s.strict && replaying != nil {
		for _, f := range replaying.Unused() {
			s.report(f)
		}
	}
}

// Pipes opens a connection, and returns the client's ends of what would be a
// server's stdout and stdin. Each connection has its own position in the cassette.
func (s *Server) Pipes() (io.ReadCloser, io.WriteCloser) {
	s.t.Helper()
	// Unlike io.Pipe, these have the buffer that clients count on in stdio.
	fromClient, toServer := s.pipe()
	fromServer, toClient := s.pipe()
	ctx, stop := context.WithCancel(context.Background())
	s.serving.Go(func() {
		if s.source.Replay != nil {
			s.source.Replay.Serve(ctx, fromClient, toClient) // the client sees any error as the end of its stream
		} else {
			_, err := s.source.Recording.Serve(ctx, proxy.Host{In: fromClient, Out: toClient})
			s.check(err)
		}
		toClient.Close()
	})
	s.t.Cleanup(func() {
		if s.source.Replay == nil { // a live server gets to end as it would under a host
			toServer.Close()
			io.Copy(io.Discard, fromServer)
		}
		stop()
		for _, end := range []*os.File{toServer, fromServer, toClient, fromClient} {
			end.Close()
		}
	})
	return fromServer, toServer
}

func (s *Server) pipe() (r, w *os.File) {
	s.t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		s.t.Fatalf("replaytest: %v", err)
	}
	return r, w
}
