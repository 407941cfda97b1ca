package httpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/mcpreel/mcpreel/internal/transport/sse"
)

const (
	// MaxResumes is how often in a row an answer's stream is resumed in vain.
	MaxResumes = 5
	// retryDelay is the wait before a stream is opened again, unless the server
	// names one. For the GET stream it doubles, up to maxRetryDelay.
	retryDelay    = 500 * time.Millisecond
	maxRetryDelay = 30 * time.Second
	// streamWait is how long the GET stream may hold up the next message. Some
	// servers send no headers until they have an event.
	streamWait = 250 * time.Millisecond
)

// readEvents gives a response's events to the parser, and closes it.
func readEvents(resp *http.Response, parser *sse.Parser) error {
	defer resp.Body.Close()
	decoded, err := Decode(resp.Body, Coding(resp.Header))
	if err != nil {
		return err
	}
	defer decoded.Close()
	_, err = io.CopyBuffer(parser, decoded, make([]byte, 4<<10))
	return err
}

// position is where a stream got to.
type position struct {
	lastID string
	retry  time.Duration
}

// follow delivers the messages of a stream until it ends.
func (c *conn) follow(from *post, resp *http.Response, at *position) error {
	var tooLong error
	parser := &sse.Parser{LastID: at.lastID, Retry: at.retry}
	parser.Event = func(e sse.Event) {
		if e.IsMessage() {
			c.deliver(from, e.Data, 0)
		}
	}
	parser.TooLong = func() {
		tooLong = ErrTooLarge
		c.warn(fmt.Sprintf("left out a message from %s that is %v", Origin(c.server.URL), tooLong))
	}
	err := readEvents(resp, parser)
	*at = position{parser.LastID, parser.Retry}
	return cmp.Or(tooLong, err)
}

// followAnswers delivers the stream that answers a post. In the legacy era a
// server may end it early, for the client to resume. See
// https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#resumability-and-redelivery
func (c *conn) followAnswers(p *post, resp *http.Response) error {
	var at position
	err := c.follow(p, resp, &at)
	for vain := 0; !c.answered(p); vain++ {
		if at.lastID == "" || p.modern() || vain == MaxResumes || errors.Is(err, ErrTooLarge) || isAuthError(err) || !sleep(p.ctx, cmp.Or(at.retry, retryDelay)) {
			return fmt.Errorf("the stream from %s ended before the answer to %s: %w", Origin(c.server.URL), p.first.Method, cmp.Or(err, io.ErrUnexpectedEOF))
		}
		before := at.lastID
		if resp, err = c.get(p.ctx, c.current(), before); err == nil {
			err = c.follow(p, resp, &at)
		}
		if at.lastID != before {
			vain = -1
		}
	}
	return nil
}

// errNoStream is the error for a successful GET that is no event stream.
var errNoStream = errors.New("the answer to GET is no event stream")

// get opens an event stream, after the event lastID if that is set.
func (c *conn) get(ctx context.Context, s session, lastID string) (*http.Response, error) {
	h := s.header()
	h.Set("Accept", sse.ContentType)
	if lastID != "" {
		h.Set("Last-Event-ID", lastID)
	}
	resp, err := c.do(ctx, http.MethodGet, c.server.URL, h, nil, s)
	switch {
	case err != nil:
		return nil, err
	case resp.StatusCode >= 300:
		return nil, readRefusal(resp).err()
	case !sse.IsStream(resp.Header):
		resp.Body.Close()
		return nil, errNoStream
	}
	return resp, nil
}

// openStream starts listening for what the server sends unasked. It returns
// once the stream is open, since a server drops what it has no stream for.
func (c *conn) openStream() {
	tried := make(chan struct{})
	s := c.current()
	c.work.Go(func() { c.keepStream(s, sync.OnceFunc(func() { close(tried) })) })
	select {
	case <-tried:
	case <-time.After(streamWait):
	}
}

// keepStream holds the GET stream open for as long as the session lasts, unless
// the server has none.
func (c *conn) keepStream(s session, tried func()) {
	var at position
	for delay := retryDelay; c.current() == s; delay = min(2*delay, maxRetryDelay) {
		resp, err := c.get(c.ctx, s, at.lastID)
		tried()
		refused, _ := errors.AsType[*statusError](err)
		switch {
		case err == nil:
			c.follow(nil, resp, &at) // however it ends, it is opened again
			delay = cmp.Or(at.retry, retryDelay)
		case refused != nil && refused.status == http.StatusBadRequest && at.lastID != "":
			at.lastID = "" // too old to resume from
		case refused != nil && !passing(refused.status), errors.Is(err, errNoStream), isAuthError(err):
			return
		}
		if !sleep(c.ctx, delay) {
			return
		}
	}
}

// passing reports whether a status may be gone at the next try.
func passing(status int) bool {
	return status == http.StatusConflict || status == http.StatusTooManyRequests || status >= 500 && status != http.StatusNotImplemented
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return ctx.Err() == nil
	}
}
