package httpclient

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// deleteTimeout bounds the DELETE that ends a session.
const deleteTimeout = 2 * time.Second

// session is what each request must say of the handshake. See
// https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#session-management
type session struct {
	number  int    // counts a connection's sessions, since a restarted server may repeat an id
	id      string // "" if the server keeps no sessions
	origin  string // who issued the id
	version string // as agreed, or as the latest modern request named it
	feed    *feed  // set if the transport is HTTP+SSE
}

// end closes the stream of an HTTP+SSE session.
func (s session) end() {
	if s.feed != nil {
		s.feed.end(io.ErrClosedPipe)
	}
}

func (c *conn) current() session {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.session
}

// sessionFor returns the session that a post belongs to.
func (c *conn) sessionFor(p *post) session {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case p.first.Method == revision.Initialize && (c.session.feed == nil || c.session.feed.ctx.Err() != nil):
		return session{}
	case p.modern():
		own := session{version: revision.Of(p.first.Params)}
		if c.handshake == nil {
			c.session = own
		}
		return own
	}
	return c.session
}

// shookHands reports whether there is a handshake to make again.
func (c *conn) shookHands() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.handshake != nil
}

// begin makes s the session, and returns it with its number.
func (c *conn) begin(s session) session {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sessions++
	s.number = c.sessions
	c.session = s
	return s
}

// accepted notes that the server has taken a post.
func (c *conn) accepted() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reached, c.patienceEnds = true, time.Time{}
}

// endSession tells the server that the session is over, as a courtesy that may
// fail.
func (c *conn) endSession() {
	s := c.current()
	if s.id == "" || c.fatalCause() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), deleteTimeout)
	defer cancel()
	if resp, err := c.do(ctx, http.MethodDelete, c.server.URL, s.header(), nil, s); err == nil {
		resp.Body.Close()
	}
}

// header returns the headers that every request of the session has.
func (s session) header() http.Header {
	h := http.Header{}
	if s.version != "" {
		h.Set(revision.HeaderVersion, s.version)
	}
	return h
}
