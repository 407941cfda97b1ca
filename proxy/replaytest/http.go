package replaytest

import (
	"context"
	"net/http"

	"github.com/mcpreel/mcpreel/internal/transport/httpserver"
	"github.com/mcpreel/mcpreel/internal/transport/listen"
)

// URL returns the address of the server's Streamable HTTP endpoint, on a loopback
// port that the first call opens. Each legacy session has its own position in the
// cassette; clients of the modern era have no session, and share one.
func (s *Server) URL() string {
	s.t.Helper()
	url, _ := s.urls()
	return url
}

// SSEURL is URL for a client of the legacy HTTP+SSE transport.
func (s *Server) SSEURL() string {
	s.t.Helper()
	_, url := s.urls()
	return url
}

// listen serves HTTP until the test ends, and returns the URLs of its endpoints.
func (s *Server) listen() (streamable, sse string) {
	s.t.Helper()
	handler, streamable, sse, end := s.handler()
	listener, err := listen.Open(listen.Options{Addr: "0"})
	if err != nil {
		s.t.Fatalf("replaytest: %v", err)
	}
	ctx, stop := context.WithCancel(context.Background())
	s.stopHTTP = stop
	s.serving.Go(func() {
		s.check(listener.Serve(ctx, handler))
		end()
	})
	return listener.URL() + streamable, listener.URL() + sse
}

// handler returns what answers, its paths, and a function that ends its sessions.
func (s *Server) handler() (_ http.Handler, streamable, sse string, end func()) {
	s.t.Helper()
	if s.source.Replay != nil {
		return s.source.Replay.Handler(), httpserver.Path, httpserver.LegacyPath, func() {}
	}
	path, handler, end, err := s.source.Recording.Handler()
	if err != nil {
		s.t.Fatalf("replaytest: %v", err)
	}
	if s.live.URL != "" && s.stubs == nil { // relayed as it is, so in the server's own transport
		return handler, path, path, end
	}
	return handler, path, httpserver.LegacyPath, end
}
