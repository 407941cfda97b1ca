package guard

import (
	"errors"
	"io"
	"maps"
	"net/url"
	"strings"

	"github.com/mcpreel/mcpreel/internal/transport/sse"
)

// legacyStream is a GET stream that may be one of HTTP+SSE, on which the answers to all
// of a client's requests come, and so the guard's refusals too.
type legacyStream struct {
	channel *channel
	out     *io.PipeWriter
}

func postKey(u *url.URL) string { return strings.TrimSuffix(u.Path, "/") + "?" + u.Query().Encode() }

func (t *transport) streamFor(u *url.URL) *legacyStream {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.streams) == 0 {
		return nil
	}
	return t.streams[postKey(u)]
}

func (x *exchange) newLegacyStream(from *events) io.ReadCloser {
	in, out := io.Pipe()
	s := &legacyStream{channel: x.newView("").newChannel(), out: out}
	from.channel, from.endpoint = s.channel, func(given string) string {
		to, forClient := x.follow(given)
		if to == nil && x.options.WarnOnly {
			return given
		} else if to == nil {
			x.unreadable("server", errors.New("it sends its clients to another origin"))
			return ""
		}
		x.mu.Lock()
		defer x.mu.Unlock()
		x.streams[postKey(to)] = s
		return forClient
	}
	go func() {
		defer from.Close()
		out.CloseWithError(from.each(s.write))
		x.mu.Lock()
		defer x.mu.Unlock()
		maps.DeleteFunc(x.streams, func(_ string, other *legacyStream) bool { return other == s })
	}()
	return in
}

func (s *legacyStream) write(events []byte) error {
	_, err := s.out.Write(events) // a pipe does not mix its writes
	return err
}

// add sends the client a message of the guard's own, unless that is nil.
func (s *legacyStream) add(message []byte) {
	if message != nil {
		s.write(sse.Append(nil, sse.Event{Name: "message", Data: message})) // fails only if the client has gone
	}
}
