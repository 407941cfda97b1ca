package replaytest

import (
	"context"

	"github.com/mcpreel/mcpreel/internal/transport/httpserver"
	"github.com/mcpreel/mcpreel/internal/transport/listen"
)

// URL returns the address of the server's Streamable HTTP endpoint, on a loopback
// port that the first call opens. Each legacy session has its own position in the
// cassette; clients of the modern era have no session, and share one.
func (s *Server) URL() string {
	s.t.Helper()
	return s.origin() + httpserver.Path
}

// SSEURL is URL for a client of the legacy HTTP+SSE transport.
func (s *Server) SSEURL() string {
	s.t.Helper()
	return s.origin() + httpserver.LegacyPath
}

// listen serves HTTP until the test ends, and returns the listener's origin.
func (s *Server) listen() string {
	s.t.Helper()
	listener, err := listen.Open(listen.Options{Addr: "0"})
	if err != nil {
		s.t.Fatalf("replaytest: %v", err)
	}
	ctx, stop := context.WithCancel(context.Background())
	s.stopHTTP = stop
	s.serving.Go(func() {
		if err := listener.Serve(ctx, s.replay.Handler()); err != nil {
			s.t.Errorf("replaytest: %v", err)
		}
	})
	return listener.URL()
}
