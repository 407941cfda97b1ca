package httpserver

import (
	"sync"

	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
)

// MaxBacklog is how many bytes may wait for one stream's client. A client that
// falls further behind loses its stream, so that it holds up no other.
const MaxBacklog = 64 << 20

// item is something to write to a stream.
type item struct {
	data    []byte
	message jsonrpc.Message // zero unless data is one message
	answer  bool            // data settles one of the stream's requests
	cut     bool            // a fault breaks the stream in the middle of data
}

// ending says whether and why a stream has nothing more to come.
type ending int

const (
	stillOpen  ending = iota
	settled           // every request is answered or withdrawn
	serverGone        // the connection to the server ended
	overflowed        // the client fell MaxBacklog behind
)

// stream is the queue between the server's side, which must never wait, and the
// goroutine that writes one HTTP response.
type stream struct {
	events bool // it can carry more than answers
	open   int  // its unsettled requests; the router's lock guards this
	wake   chan struct{}

	mu      sync.Mutex
	items   []item
	backlog int
	ending  ending
}

func newStream(events bool) *stream { return &stream{events: events, wake: make(chan struct{}, 1)} }

func (s *stream) push(it item) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.ending != stillOpen:
		return
	case s.backlog > MaxBacklog:
		s.items, s.ending = nil, overflowed
	default:
		s.items, s.backlog = append(s.items, it), s.backlog+len(it.data)
	}
	s.signal()
}

func (s *stream) end(why ending) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ending == stillOpen {
		s.ending = why
		s.signal()
	}
}

func (s *stream) signal() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// take empties the queue.
func (s *stream) take() ([]item, ending) {
	s.mu.Lock()
	defer s.mu.Unlock()
	items := s.items
	s.items, s.backlog = nil, 0
	return items, s.ending
}
