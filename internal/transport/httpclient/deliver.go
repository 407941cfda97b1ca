package httpclient

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// linger is how long a response may go on after its last answer. One that ends
// by itself leaves its TCP connection fit for reuse.
const linger = time.Second

// deliver gives the client a message or batch of the server. from is the post
// whose response held it, or nil. status is 0 unless it was an HTTP error.
func (c *conn) deliver(from *post, data []byte, status int) {
	messages, batch, err := jsonrpc.Parse(data)
	if _, bad := errors.AsType[*ljson.SyntaxError](err); bad {
		c.warn(fmt.Sprintf("left out a message from %s that is not JSON: %v", Origin(c.server.URL), err))
		return
	}
	if data = bytes.TrimSpace(data); bytes.ContainsAny(data, "\r\n") {
		data = ljson.Value(data).Compact()
	}
	frame := link.Frame{Data: data, For: from.id(), Status: status}
	var finished []*post
	for _, m := range messages {
		if m.Method == revision.Acknowledged && from != nil && from.acknowledged.Swap(true) {
			return // of a subscription that was made again
		}
		if !m.IsResponse() {
			continue
		}
		p, last := c.claimFor(m, from)
		if p == nil && !batch && m.Error.Exists() && from != nil && len(from.requests) == 1 {
			// Only HTTP says whose error this is, and a stdio client has no HTTP.
			if p, last = c.claim(from.requests[0].ID, from); p != nil {
				frame.Data = m.Raw.With("id", from.requests[0].ID).Compact()
			}
		}
		if p == nil {
			continue
		}
		if c.learn(p, m); p.own != nil {
			p.own <- m
			p.cancel()
			return
		}
		frame.For, frame.Refused = p.id(), Refused(status, p.version, p.first, m)
		if last {
			finished = append(finished, p)
		}
	}
	c.emit(frame)
	for _, p := range finished {
		p.pass()
		c.settle(p)
		if p == from {
			time.AfterFunc(linger, p.cancel)
		} else {
			p.cancel()
		}
	}
	if from != nil && from.first.Method == revision.Listen {
		c.settle(from) // acknowledged; it has no answer to wait for
	}
}

// claimFor claims the request that a response answers. A server may give 1 back
// as "1", or answer on the stream of another request.
func (c *conn) claimFor(response jsonrpc.Message, from *post) (p *post, last bool) {
	for _, of := range []*post{from, nil} {
		if p, last = c.claim(response.ID, of); p == nil {
			p, last = c.claim(jsonrpc.Retyped(response.ID), of)
		}
		if p != nil {
			break
		}
	}
	return p, last
}

func (c *conn) emit(frame link.Frame) {
	c.delivering.Lock()
	defer c.delivering.Unlock()
	c.receive(frame)
}

// claim strikes a request off the unanswered ones: that of the post of, or for
// nil the oldest with its id. It returns the request's post, or nil if there is
// none, and whether it was the last of that post.
func (c *conn) claim(id ljson.Value, of *post) (p *post, last bool) {
	key := jsonrpc.IDKey(id)
	c.mu.Lock()
	defer c.mu.Unlock()
	posts := c.pending[key]
	i := slices.IndexFunc(posts, func(p *post) bool { return of == nil || p == of })
	if i < 0 {
		return nil, false
	}
	if p, c.pending[key] = posts[i], slices.Concat(posts[:i], posts[i+1:]); len(posts) == 1 {
		delete(c.pending, key)
	}
	p.unanswered--
	return p, p.unanswered == 0
}

func (c *conn) answered(p *post) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return p.unanswered == 0
}

// learn takes from an answer what later requests must say in their headers.
func (c *conn) learn(p *post, answer jsonrpc.Message) {
	switch {
	case p.first.Method == revision.Initialize && answer.Result.Exists():
		c.mu.Lock()
		c.session.version, c.handshake = answer.Result.Get("protocolVersion").Str(), p.first.Body()
		c.mu.Unlock()
	case p.first.Method == revision.ListTools && p.modern():
		c.tools.learn(answer.Result)
	}
}

// statusError is an HTTP error that holds no answer to its request.
type statusError struct {
	status int
	body   ljson.Value // of the JSON-RPC error to answer with, if that is not -31003
	text   string
	// choosesEra is set on an error that tells the client which era to speak.
	choosesEra bool
}

func (e *statusError) Error() string { return e.text }

// fail answers the unanswered requests of a post with the cause.
func (c *conn) fail(p *post, cause error) {
	if c.ctx.Err() != nil {
		// A request that Close cut short stays unanswered, as on stdio.
		if cause = c.fatalCause(); cause == nil {
			return
		}
	}
	frame := link.Frame{For: p.id(), Refused: true}
	body := jsonrpc.Failure(jsonrpc.CodeUnreachable, "mcpreel: "+cause.Error(), nil)
	if refusal, ok := errors.AsType[*statusError](cause); ok {
		if frame.Status = refusal.status; refusal.body.Exists() {
			body = refusal.body
		}
	}
	var answers []ljson.Value
	for _, request := range p.requests {
		if owner, _ := c.claim(request.ID, p); owner != nil {
			answers = append(answers, jsonrpc.Encode(request.ID, body))
		}
	}
	switch {
	case len(answers) > 0 && p.batch:
		frame.Data = ljson.NewArray(answers...)
	case len(answers) > 0:
		frame.Data = answers[0]
	case len(p.requests) == 0 && c.ctx.Err() == nil:
		c.warn(fmt.Sprintf("%s was not delivered: %v", describe(p.first), cause))
	}
	if frame.Data != nil {
		c.note(cause)
		c.emit(frame)
	}
	if frame.Status == http.StatusUnauthorized || frame.Status == 0 && isAuthError(cause) {
		c.abort(cause)
	}
}

// isAuthError reports whether err is a failure of credentials that will last.
func isAuthError(err error) bool {
	denied, ok := errors.AsType[*AuthError](err)
	return ok && !denied.Passing
}

// note remembers a failure for Err, and reports one that credentials caused.
func (c *conn) note(cause error) {
	if denied, ok := errors.AsType[*AuthError](cause); ok && c.server.Denied != nil {
		c.server.Denied(denied)
	}
	if refusal, ok := errors.AsType[*statusError](cause); !ok || !refusal.choosesEra {
		c.mu.Lock()
		c.trouble = cause
		c.mu.Unlock()
	}
}

func (c *conn) fatalCause() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.fatal
}

func describe(m jsonrpc.Message) string {
	switch {
	case m.Method != "":
		return m.Method
	case m.IsResponse():
		return "a reply"
	}
	return "a line that is not JSON-RPC"
}
