package httpclient

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/transport/sse"
)

// deleteTimeout bounds the DELETE that ends a session.
const deleteTimeout = 2 * time.Second

// session is what each request must say of the handshake. See
// https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#session-management
type session struct {
	id      string // "" if the server keeps no sessions
	origin  string // who issued the id
	version string // as agreed, or as the latest modern request named it
}

func sessionOf(resp *http.Response) session {
	return session{id: resp.Header.Get(revision.HeaderSession), origin: Origin(resp.Request.URL)}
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
	case p.first.Method == revision.Initialize:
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

// accepted notes the successful response to a post.
func (c *conn) accepted(p *post, resp *http.Response) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.reached = true; p.first.Method == revision.Initialize {
		c.session = sessionOf(resp)
	}
}

// renew opens a session in place of one that the server has forgotten. A stdio
// client knows of no sessions, so its handshake is made again on its behalf.
func (c *conn) renew(lost session) error {
	c.renewing.Lock()
	defer c.renewing.Unlock()
	c.mu.Lock()
	renewed, handshake := c.session.id != lost.id, c.handshake
	c.mu.Unlock()
	if renewed {
		return nil
	}
	answer, fresh, err := c.ask(c.ctx, handshake, session{})
	if fresh.version = answer.Result.Get("protocolVersion").Str(); err == nil {
		_, _, err = c.ask(c.ctx, jsonrpc.Encode(nil, jsonrpc.Call(revision.Initialized, nil)), fresh)
	}
	if err != nil {
		return fmt.Errorf("the session has expired, and a new one could not be opened: %w", err)
	}
	c.mu.Lock()
	c.session = fresh
	c.mu.Unlock()
	c.warn(Origin(c.server.URL) + " has ended the session; opened a new one, which has none of its state or subscriptions")
	c.openStream()
	return nil
}

// ask posts a message of our own, which the client does not see. It returns the
// result, if one is due, and the session that the response names.
func (c *conn) ask(ctx context.Context, message ljson.Value, s session) (answer jsonrpc.Message, named session, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	request := jsonrpc.Split(message)
	resp, err := c.do(ctx, http.MethodPost, c.server.URL, c.headers(request, s), message, s)
	if err != nil {
		return answer, named, err
	}
	if resp.StatusCode >= 300 {
		return answer, named, readRefusal(resp).err()
	}
	defer resp.Body.Close()
	take := func(data []byte) {
		if messages, _, err := jsonrpc.Parse(data); err == nil && messages[0].IsResponse() {
			answer = messages[0]
			cancel()
		}
	}
	if !request.IsRequest() {
		return answer, named, nil
	} else if sse.IsStream(resp.Header) {
		readEvents(resp, &sse.Parser{Event: func(e sse.Event) { take(e.Data) }})
	} else if data, err := ReadAll(resp.Body, Coding(resp.Header)); err == nil {
		take(data)
	}
	if !answer.Result.Exists() {
		return answer, named, fmt.Errorf("%s gave no result for %s", Origin(c.server.URL), request.Method)
	}
	return answer, sessionOf(resp), nil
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
