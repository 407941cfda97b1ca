package httpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/transport/sse"
)

// This file is the HTTP+SSE transport: one GET stream carries all that the
// server says, and its first event names the address to post to. See
// https://modelcontextprotocol.io/specification/2024-11-05/basic/transports#http-with-sse

// endpointTimeout is how long a stream may take to send its endpoint event.
const endpointTimeout = 10 * time.Second

var errNoEndpoint = errors.New("the stream does not open with an endpoint event")

func (c *conn) legacyEndpoint() *url.URL {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.endpoint
}

// mayBeLegacy reports whether a refusal is the cue to try HTTP+SSE. See
// https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/streamable-http#backward-compatibility
func (c *conn) mayBeLegacy(p *post, r *refusal) bool {
	understood := r.answer.IsResponse() && jsonrpc.IDKey(r.answer.ID) == jsonrpc.IDKey(p.first.ID)
	return p.first.Method == revision.Initialize && r.wrongEra() && !understood
}

// openLegacy opens the stream, and returns the endpoint that it names.
func (c *conn) openLegacy() (*url.URL, error) {
	ctx, cancel := context.WithCancel(c.ctx)
	deadline := time.AfterFunc(endpointTimeout, cancel)
	defer deadline.Stop()
	resp, err := c.get(ctx, session{}, "")
	if err != nil {
		cancel()
		return nil, err
	}
	first := make(chan sse.Event, 1)
	ended := make(chan error, 1)
	c.work.Go(func() { ended <- c.followLegacy(resp, first) })
	event := <-first
	endpoint, err := resp.Request.URL.Parse(strings.TrimSpace(string(event.Data)))
	if event.Name != sse.Endpoint || err != nil {
		cancel()
		return nil, errNoEndpoint
	}
	c.mu.Lock()
	c.endpoint, c.reached = endpoint, true
	c.mu.Unlock()
	c.work.Go(func() {
		defer cancel()
		c.abort(fmt.Errorf("the stream from %s has ended, and its session with it: %w", Origin(c.server.URL), cmp.Or(<-ended, io.EOF)))
	})
	return endpoint, nil
}

// followLegacy hands over a stream's first event, and delivers the rest.
func (c *conn) followLegacy(resp *http.Response, first chan<- sse.Event) error {
	defer close(first)
	opened := false
	return readEvents(resp, &sse.Parser{
		Event: func(e sse.Event) {
			if !opened {
				opened = true
				first <- e
			} else if e.IsMessage() {
				c.deliver(nil, e.Data, 0)
			}
		},
		// There is no telling whose answer it was, so all must be told.
		TooLong: func() { c.abort(fmt.Errorf("%s sent a message %w", Origin(c.server.URL), ErrTooLarge)) },
	})
}

// postLegacy posts p, and waits until the stream has brought its answers.
func (c *conn) postLegacy(p *post, endpoint *url.URL) error {
	s := c.sessionFor(p)
	// The answer may overtake the response to the POST, which is then still read.
	resp, err := c.do(c.ctx, http.MethodPost, endpoint, c.headers(p.first, s), p.data, s)
	if err != nil {
		return err
	}
	if resp.StatusCode >= 300 {
		return c.refuse(p, readRefusal(resp))
	}
	io.Copy(io.Discard, io.LimitReader(resp.Body, maxErrorBody))
	resp.Body.Close()
	if len(p.requests) == 0 {
		return nil
	}
	if p.first.Method != revision.Initialize {
		p.pass()
	}
	<-p.ctx.Done()
	return errClosed // for what is unanswered, if anything is
}
