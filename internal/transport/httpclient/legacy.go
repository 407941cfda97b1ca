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

var (
	errNoEndpoint  = errors.New("the stream does not open with an endpoint event")
	errSessionOver = errors.New("the stream of its session has ended")
)

// feed is the stream of an HTTP+SSE session, which ends with it.
type feed struct {
	endpoint *url.URL        // where to post
	ctx      context.Context // ends with the stream, for a cause
	end      context.CancelCauseFunc
}

// mayBeLegacy reports whether a refusal is the cue to try HTTP+SSE. See
// https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/streamable-http#backward-compatibility
func (c *conn) mayBeLegacy(p *post, r *refusal) bool {
	understood := r.answer.IsResponse() && jsonrpc.IDKey(r.answer.ID) == jsonrpc.IDKey(p.first.ID)
	return p.first.Method == revision.Initialize && revision.WrongEra(r.status) && !understood
}

// openFeed opens the stream, and waits for the endpoint that it names.
func (c *conn) openFeed() (*feed, error) {
	f := &feed{}
	f.ctx, f.end = context.WithCancelCause(c.ctx)
	deadline := time.AfterFunc(endpointTimeout, func() { f.end(errNoEndpoint) })
	defer deadline.Stop()
	resp, err := c.get(f.ctx, session{}, "")
	if err != nil {
		f.end(err)
		return nil, err
	}
	first := make(chan sse.Event, 1)
	c.work.Go(func() { f.end(cmp.Or(c.followFeed(f, resp, first), io.EOF)) })
	event := <-first
	f.endpoint, err = resp.Request.URL.Parse(strings.TrimSpace(string(event.Data)))
	if event.Name != sse.Endpoint || err != nil {
		f.end(errNoEndpoint)
		return nil, errNoEndpoint
	}
	return f, nil
}

// followFeed hands over a stream's first event, and delivers the rest.
func (c *conn) followFeed(f *feed, resp *http.Response, first chan<- sse.Event) error {
	defer close(first)
	opened := false
	return readEvents(resp, &sse.Parser{
		Event: func(e sse.Event) {
			if !opened {
				opened = true
				first <- e
			} else if e.IsMessage() && f.ctx.Err() == nil {
				c.deliver(nil, e.Data, 0)
			}
		},
		// There is no telling whose answer it was, so all must be told.
		TooLong: func() { f.end(fmt.Errorf("a message was %w", ErrTooLarge)) },
	})
}

// postLegacy posts p, and waits until the stream has brought its answers.
func (c *conn) postLegacy(p *post, s session) (*refusal, error) {
	f := s.feed
	if f.ctx.Err() != nil {
		return nil, errSessionOver
	}
	// The answer may overtake the response to the POST, which is then still read.
	resp, err := c.do(f.ctx, http.MethodPost, f.endpoint, c.headers(p.first, s), p.data, s)
	switch {
	case err != nil && f.ctx.Err() == nil:
		return nil, err
	case err == nil && resp.StatusCode >= 300:
		return readRefusal(resp), nil
	case err == nil:
		io.Copy(io.Discard, io.LimitReader(resp.Body, maxErrorBody))
		resp.Body.Close()
		c.accepted()
	}
	if len(p.requests) == 0 {
		return nil, err
	}
	if p.first.Method != revision.Initialize {
		p.pass()
	}
	// An error counts only for what is unanswered, if anything is.
	select {
	case <-p.ctx.Done():
		return nil, c.brokeOff(p, context.Cause(p.ctx))
	case <-f.ctx.Done():
		return nil, c.brokeOff(p, context.Cause(f.ctx))
	}
}
