package httpserver

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/mcpreel/mcpreel/internal/transport/sse"
)

// keepAlive is how long a stream stays silent before it gets a comment.
const keepAlive = 15 * time.Second

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", mediaJSON)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	w.Write(body)
}

// events writes a response as server-sent events. A failed write shows as the
// end of the request's context, so no method returns an error.
type events struct {
	w       http.ResponseWriter
	started bool
}

func (e *events) start() {
	if e.started {
		return
	}
	e.started = true
	header := e.w.Header()
	header.Set("Content-Type", mediaEvents)
	header.Set("Cache-Control", "no-cache, no-transform")
	header.Set("X-Accel-Buffering", "no")
	e.w.WriteHeader(http.StatusOK)
}

func (e *events) write(event sse.Event) {
	e.start()
	e.w.Write(sse.Append(nil, event))
}

func messageEvent(data []byte) sse.Event { return sse.Event{Name: "message", Data: data} }

func (e *events) message(data []byte) { e.write(messageEvent(data)) }

func (e *events) comment() {
	e.start()
	io.WriteString(e.w, ": keep-alive\n\n")
}

func (e *events) flush() {
	if e.started {
		http.NewResponseController(e.w).Flush()
	}
}

// breakOff writes half of a message and breaks the connection.
func (e *events) breakOff(data []byte) {
	e.start()
	e.w.Write(bytes.TrimRight(sse.Append(nil, messageEvent(data[:len(data)/2])), "\n"))
	e.flush()
	panic(http.ErrAbortHandler)
}

// follow hands a stream's items to write, and flushes whenever it has to wait.
// It returns why the stream ended, or stillOpen if the client left. With early,
// the headers go out before the first wait.
func (e *events) follow(ctx context.Context, s *stream, early bool, write func(item)) ending {
	var quiet *time.Ticker
	for {
		items, why := s.take()
		for _, it := range items {
			write(it)
		}
		if why != stillOpen {
			return why
		}
		if early {
			e.start()
		}
		e.flush()
		if quiet == nil {
			quiet = time.NewTicker(keepAlive)
			defer quiet.Stop()
		}
		select {
		case <-s.wake:
		case <-quiet.C:
			if s.events {
				e.comment()
			}
		case <-ctx.Done():
			return stillOpen
		}
	}
}

// pump writes all of a stream that is not tied to a request.
func (e *events) pump(ctx context.Context, s *stream) {
	why := e.follow(ctx, s, true, func(it item) {
		if it.cut {
			e.breakOff(it.data)
		}
		e.message(it.data)
	})
	if why == overflowed {
		panic(http.ErrAbortHandler)
	}
}
