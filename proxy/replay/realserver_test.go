package replay

import (
	"bytes"
	"context"
	"sync"

	"github.com/mcpreel/mcpreel/internal/mcp/link"
)

// realServer stands behind Options.Missing, and says what a transcript tells it to.
type realServer struct {
	got     inbox[[]byte]
	receive link.Receiver
	done    chan struct{}
	end     func()
}

func (s *realServer) dial(_ context.Context, receive link.Receiver) (link.Conn, error) {
	done := make(chan struct{})
	s.receive, s.done, s.end = receive, done, sync.OnceFunc(func() { close(done) })
	return s, nil
}

func (s *realServer) Send(frame []byte) error {
	s.got.add(bytes.Clone(frame))
	return nil
}

func (s *realServer) Close() error {
	s.end()
	return nil
}

func (s *realServer) Done() <-chan struct{} { return s.done }
func (s *realServer) Err() error            { return nil }
