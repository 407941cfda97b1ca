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
	lastID   string
	retry    time.Duration
	messages int // how many it has brought
}

// follow delivers the messages of a stream until it ends.
func (c *conn) follow(from *post, resp *http.Response, at *position) error {
	var tooLong error
	parser := &sse.Parser{LastID: at.lastID, Retry: at.retry}
	parser.Event = func(e sse.Event) {
		if e.IsMessage() {
			at.messages++
			c.deliver(from, e.Data, 0)
		}
	}
	parser.TooLong = func() {
		tooLong = ErrTooLarge
		c.warn(fmt.Sprintf("left out a message from %s that is %v", Origin(c.server.URL), tooLong))
	}
	err := readEvents(resp, parser)
	at.lastID, at.retry = parser.LastID, parser.Retry
	return cmp.Or(tooLong, err)
}

// followAnswers delivers the stream that answers a post. In the legacy era a
// server may end it early, for the client to resume. See
// https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#resumability-and-redelivery
func (c *conn) followAnswers(p *post, s session, resp *http.Response) error {
	var at position
	var pause backoff
	err := c.follow(p, resp, &at)
	for vain := 0; !c.answered(p); vain++ {
		// In a later session, the event's id would name some other stream.
		if at.lastID == "" || p.modern() || vain == MaxResumes || !mayPass(err) ||
			!sleep(p.ctx, at.wait(&pause, vain == 0)) || c.current().number != s.number {
			return c.brokeOff(p, cmp.Or(err, io.ErrUnexpectedEOF))
		}
		before := at.lastID
		if resp, err = c.get(p.ctx, s, before); err == nil {
			err = c.follow(p, resp, &at)
		}
		if at.lastID != before {
			vain = -1
		}
	}
	return nil
}

// wait returns the pause before a stream is opened again. After a try that went
// well it is the one that the server asks for; after each other, it grows.
func (at *position) wait(pause *backoff, wentWell bool) time.Duration {
	if wentWell {
		*pause = backoff{}
		return cmp.Or(at.retry, pause.next())
	}
	return max(at.retry, pause.next())
}

// errBrokeOff is wrapped by the error of a request whose stream ended first.
var errBrokeOff = errors.New("ended before the answer")

func (c *conn) brokeOff(p *post, cause error) error {
	const text = "the stream from %s %w to %s: "
	if isAuthError(cause) {
		return fmt.Errorf(text+"%w", Origin(c.server.URL), errBrokeOff, p.first.Method, cause)
	}
	// The cause is not wrapped: it is that of a GET, and says nothing of whether p arrived.
	return fmt.Errorf(text+"%v", Origin(c.server.URL), errBrokeOff, p.first.Method, cause)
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
		return nil, readRefusal(resp).err(c.server)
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
	var pause backoff
	for c.current() == s {
		resp, err := c.get(c.ctx, s, at.lastID)
		tried()
		wentWell := false
		refused, _ := errors.AsType[*statusError](err)
		switch {
		case err == nil:
			opened, before := time.Now(), at.messages
			c.follow(nil, resp, &at) // however it ends, it is opened again
			// A server that wants to be polled says how often.
			wentWell = time.Since(opened) >= steadyStream || at.retry > 0 && at.messages > before
		case refused != nil && refused.status == http.StatusBadRequest && at.lastID != "":
			at.lastID = "" // too old to resume from
		case !mayPass(err):
			return
		}
		if !sleep(c.ctx, at.wait(&pause, wentWell)) {
			return
		}
	}
}

// mayPass reports whether what ended a stream, or kept it from opening, may be
// gone at the next try.
func mayPass(err error) bool {
	if refused, ok := errors.AsType[*statusError](err); ok {
		status := refused.status
		return status == http.StatusConflict || status == http.StatusTooManyRequests || status >= 500 && status != http.StatusNotImplemented
	}
	return !errors.Is(err, errNoStream) && !errors.Is(err, ErrTooLarge) && !isAuthError(err)
}
