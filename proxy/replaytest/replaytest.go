// Package replaytest gives a Go test an MCP server that replays a cassette, and
// fails the test on a miss. It needs no mcpreel binary, server or network, and
// works with any client that reads and writes a stream or calls a URL.
package replaytest

import (
	"context"
	"io"
	"os"
	"sync"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/config"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy/replay"
)

// TB is the part of testing.TB that this package uses.
type TB interface {
	Helper()
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Server replays a cassette until its test ends.
type Server struct {
	t        TB
	cassette *cassette.Cassette
	replay   *replay.Server
	options  replay.Options
	rules    normalize.Rules
	strict   bool
	serving  sync.WaitGroup
	origin   func() string // opens the HTTP listener, once
	stopHTTP func()
}

// New opens the cassette at path, or fails the test at once. The rules of
// matching in the nearest mcpreel.yaml apply, besides the options.
func New(t TB, path string, options ...Option) *Server {
	t.Helper()
	s := &Server{t: t, options: replay.Options{Path: path, Seed: 1}}
	s.options.Report = s.fail
	s.origin, s.stopHTTP = sync.OnceValue(s.listen), func() {}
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
	file, err := config.For("", path)
	if err != nil {
		return err
	}
	rules, err := file.Rules(s.rules)
	if err != nil {
		return err
	}
	if s.options.Normalizer, err = normalize.New(rules); err != nil {
		return err
	}
	s.options.Normalizer.LearnEnv(os.Environ())
	if s.cassette, err = cassette.Open(path); err != nil {
		return err
	}
	s.replay, err = replay.New(s.cassette, s.options)
	return err
}

func (s *Server) fail(f finding.Finding) {
	s.t.Errorf("replaytest: %s", term.Safe(f.Message+"; "+f.Hint))
}

func (s *Server) close() {
	s.replay.Close()
	s.stopHTTP()
	s.serving.Wait()
	if s.strict {
		for _, f := range s.replay.Unused() {
			s.fail(f)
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
		// The client sees any error as the end of its stream.
		s.replay.Serve(ctx, fromClient, toClient)
		toClient.Close()
	})
	s.t.Cleanup(func() {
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
