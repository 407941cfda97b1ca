// Package httpclient is the client's side of MCP's HTTP transports. It makes a URL
// look like a stdio server: frames go in, frames come out, and sessions,
// headers, streams and redirects are dealt with here. It speaks Streamable HTTP
// in both eras, and falls back to the HTTP+SSE of 2024-11-05.
package httpclient

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

const (
	// Grace is how long Close waits for the answers to calls in flight.
	Grace = 5 * time.Second
	// turnTimeout is how long a message may hold up the next one, so as to reach
	// the server before it.
	turnTimeout = time.Second
	// maxQueued is how many messages wait their turn before Send blocks.
	maxQueued = 1024
)

var errClosed = errors.New("the connection to the server is closed")

// Server is an MCP server at a URL.
type Server struct {
	URL *url.URL
	// Transport makes the requests, and adds any credentials. Redirects to other
	// origins go through it too.
	Transport http.RoundTripper
	// Warn, if set, is told of trouble that no request is answered with.
	Warn func(message string)
	// Denied, if set, is told whenever credentials are missing or turned down.
	Denied func(*AuthError)
	// Advise, if set, returns the next step after a 403 with these headers, or "".
	Advise func(http.Header) string
}

// Dial is a link.Dialer. It makes no request: the first message shows which
// era the client speaks, and the answer which transport the server has.
//
// A request that HTTP cannot carry is answered with the server's own JSON-RPC
// error, or else with one that names the cause, in a frame marked as refused. The
// connection lasts through that and through restarts of the server. A 401 ends it.
func (s *Server) Dial(_ context.Context, receive link.Receiver) (link.Conn, error) {
	c := &conn{
		server:    s,
		transport: WithCookies(s.Transport),
		receive:   receive,
		renewing:  make(chan struct{}, 1),
		queue:     make(chan *post, maxQueued),
		done:      make(chan struct{}),
		idle:      make(chan struct{}, 1),
		pending:   map[string][]*post{},
	}
	c.ctx, c.stop = context.WithCancel(context.Background())
	go c.run()
	return c, nil
}

type conn struct {
	server    *Server
	transport http.RoundTripper
	ctx       context.Context // ends every request and stream
	stop      context.CancelFunc
	queue     chan *post
	done      chan struct{}
	idle      chan struct{} // signalled when busy falls to 0
	work      sync.WaitGroup

	delivering sync.Mutex
	receive    link.Receiver

	renewing chan struct{} // full while a lost session is replaced
	ownPosts atomic.Int64
	tools    toolHeaders

	mu           sync.Mutex
	closing      bool
	busy         int                // posts that Close should wait for
	pending      map[string][]*post // by the id of each unanswered request, which a careless client repeats
	session      session
	sessions     int         // how many have been opened
	handshake    ljson.Value // the body of the client's initialize, to open a new session with
	reached      bool        // the server has accepted or answered something
	patienceEnds time.Time   // set while the server is away
	trouble      error       // the latest failure to reach it
	fatal        error       // what ended the connection early
}

// post is one frame of the client, on its way.
type post struct {
	data     []byte
	batch    bool
	first    jsonrpc.Message   // the zero Message if data is not JSON-RPC
	requests []jsonrpc.Message // those of its messages that expect an answer
	version  string            // the revision that the client had named when it sent this
	ctx      context.Context   // ends when no more is wanted of the response
	cancel   context.CancelFunc
	passed   chan struct{} // closed when the next post may go
	pass     func()
	own      chan jsonrpc.Message // takes the answer, if the post is not the client's but ours

	acknowledged atomic.Bool // it is a subscription, and the client knows that it stands

	// Guarded by conn.mu:
	unanswered int
	settled    bool
}

func (p *post) modern() bool { return revision.IsModern(revision.Of(p.first.Params)) }

// id returns the id of the client's request that all of the response belongs to.
func (p *post) id() ljson.Value {
	if p == nil || p.own != nil || len(p.requests) != 1 {
		return nil
	}
	return p.requests[0].ID
}

func (c *conn) newPost(frame []byte) *post {
	p := &post{data: frame, version: c.current().version, passed: make(chan struct{})}
	p.pass = sync.OnceFunc(func() { close(p.passed) })
	messages, batch, _ := jsonrpc.Parse(frame) // what is not JSON-RPC is for the server to refuse
	p.batch = batch
	for i, m := range messages {
		if i == 0 {
			p.first = m
		}
		if m.IsRequest() {
			p.requests = append(p.requests, m)
		}
	}
	return p
}

// Send implements link.Conn.
func (c *conn) Send(frame []byte) error {
	frame = jsonrpc.Trim(frame)
	if len(frame) == 0 {
		return nil
	}
	p := c.newPost(bytes.Clone(frame))
	p.ctx, p.cancel = context.WithCancel(c.ctx)
	if !c.admit(p) {
		p.cancel()
		return errClosed
	}
	if p.first.IsResponse() { // the server may be holding up the queue for it
		go c.carry(p)
		return nil
	}
	select {
	case c.queue <- p:
	case <-c.ctx.Done():
		c.release(p, errClosed)
	}
	return nil
}

// admit books a post, which release must then follow.
func (c *conn) admit(p *post) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closing {
		return false
	}
	c.work.Add(1)
	c.busy++
	c.expect(p)
	return true
}

// expect notes that a post's requests are unanswered. It needs c.mu.
func (c *conn) expect(p *post) {
	for _, request := range p.requests {
		key := jsonrpc.IDKey(request.ID)
		c.pending[key] = append(c.pending[key], p)
		p.unanswered++
	}
}

// release fails what is still unanswered of a post, and is done with it.
func (c *conn) release(p *post, cause error) {
	if cause != nil {
		c.fail(p, cause)
	}
	p.cancel()
	p.pass()
	c.settle(p)
	c.work.Done()
}

// settle says that Close need not wait for a post any longer.
func (c *conn) settle(p *post) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if p.settled || p.own != nil {
		return
	}
	p.settled = true
	if c.busy--; c.busy == 0 {
		select {
		case c.idle <- struct{}{}:
		default:
		}
	}
}

// run starts the posts in order, and winds the connection up when it stops.
func (c *conn) run() {
	for c.ctx.Err() == nil {
		select {
		case p := <-c.queue:
			go c.carry(p)
			c.awaitTurn(p)
		case <-c.ctx.Done():
		}
	}
	c.mu.Lock()
	c.closing = true
	c.mu.Unlock()
	go func() { c.work.Wait(); close(c.queue) }()
	for p := range c.queue {
		c.release(p, errClosed)
	}
	c.endSession()
	close(c.done)
}

// awaitTurn waits until the post after p may go. Nothing can follow initialize
// before its answer has named the session.
func (c *conn) awaitTurn(p *post) {
	var timeout <-chan time.Time
	if p.first.Method != revision.Initialize {
		timeout = time.After(turnTimeout)
	}
	select {
	case <-p.passed:
	case <-timeout:
	}
}

// Close implements link.Conn.
func (c *conn) Close() error {
	for grace := time.After(Grace); !c.drained(); {
		select {
		case <-c.idle:
		case <-c.ctx.Done():
		case <-grace:
			c.stop()
		}
	}
	c.stop()
	<-c.done
	return nil
}

// drained turns away further messages, and reports whether nothing is left to
// wait for.
func (c *conn) drained() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closing = true
	return c.busy == 0 || c.ctx.Err() != nil
}

func (c *conn) isClosing() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.closing
}

// Done implements link.Conn.
func (c *conn) Done() <-chan struct{} { return c.done }

// Err implements link.Conn. Besides what ended the connection, it is an error
// that the server was tried and never reached.
func (c *conn) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.fatal == nil && !c.reached {
		return c.trouble
	}
	return c.fatal
}

// abort ends the connection for a cause, unless it is over already.
func (c *conn) abort(cause error) {
	c.mu.Lock()
	if c.ctx.Err() == nil {
		c.fatal = cause
	}
	c.stop()
	c.mu.Unlock()
}

func (c *conn) warn(message string) {
	if c.server.Warn != nil {
		c.server.Warn(message)
	}
}
