package httpclient

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// ownTimeout is how long the server has for a request of our own.
const ownTimeout = 30 * time.Second

// isLost reports whether a post was refused because the server has forgotten its
// session. The specification has 404 say so, but servers also use 400, 401 and
// others, which they give to requests that they have acted on as well. So there a
// ping decides: if it is refused in the same words, the session is at fault.
func (c *conn) isLost(p *post, s session, r *refusal) bool {
	switch {
	case s.id == "" && s.feed == nil, r.status >= 500, r.status == http.StatusTooManyRequests, r.header.Get("Www-Authenticate") != "":
		return false
	case r.answers(p) && !strings.Contains(strings.ToLower(r.message()), "session"):
		return false
	case r.status == http.StatusNotFound && !r.answers(p):
		return true
	}
	ping := c.ownPost(p.ctx, jsonrpc.Call(revision.Ping, nil))
	defer c.forget(ping)
	again, _ := c.post(ping, s)
	return again != nil && again.status == r.status && again.code() == r.code() && again.message() == r.message()
}

// renew opens a session in place of one that is over. A stdio client knows of no
// sessions, so its handshake is made again on its behalf.
func (c *conn) renew(lost session) error {
	if !c.holdRequests(c.ctx) {
		return errClosed
	}
	defer c.resumeRequests()
	c.mu.Lock()
	renewed, handshake := c.session.number != lost.number, c.handshake
	c.mu.Unlock()
	if renewed {
		return nil
	}
	lost.end()
	_, err := c.ask(c.ctx, handshake)
	if err == nil {
		_, err = c.ask(c.ctx, jsonrpc.Call(revision.Initialized, nil))
	}
	if err == nil {
		c.warn(Origin(c.server.URL) + " has ended the session; opened a new one, which has none of its state or subscriptions")
		return nil
	}
	c.mu.Lock()
	c.session.end()
	c.session = lost // so that the next request tries again
	c.mu.Unlock()
	err = fmt.Errorf("the session has expired, and a new one could not be opened: %w", err)
	if _, away := errors.AsType[*outage](err); away {
		return &outage{error: err, unsent: true}
	}
	return err
}

// holdRequests keeps the client's requests from starting until resumeRequests.
// It reports false if ctx ends while another holds them.
func (c *conn) holdRequests(ctx context.Context) bool {
	select {
	case c.renewing <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (c *conn) resumeRequests() { <-c.renewing }

// ask sends a message of our own, and returns its result if one is due.
func (c *conn) ask(ctx context.Context, body ljson.Value) (ljson.Value, error) {
	p := c.ownPost(ctx, body)
	defer c.forget(p)
	err := c.exchange(p)
	select {
	case answer := <-p.own:
		if answer.Error.Exists() {
			return nil, fmt.Errorf("%s refused %s: %s", Origin(c.server.URL), p.first.Method, answer.Error.Get("message").Str())
		}
		return answer.Result, nil
	default:
		return nil, err
	}
}

// ownPost makes a post whose answer the client does not see. forget must follow.
// Its id is a number, which every server takes, and far from those of a client.
func (c *conn) ownPost(ctx context.Context, body ljson.Value) *post {
	var id ljson.Value
	if !body.Get("method").Is(revision.Initialized) {
		id = ljson.NewInt(math.MaxInt32 - c.ownPosts.Add(1))
	}
	p := c.newPost(jsonrpc.Encode(id, body))
	p.ctx, p.cancel = context.WithTimeout(ctx, ownTimeout)
	p.own = make(chan jsonrpc.Message, 1)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expect(p)
	return p
}

func (c *conn) forget(own *post) {
	own.cancel()
	c.claim(own.first.ID, own)
}
