package replay

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/proxy"
)

const (
	// maxOpen is how many requests may wait on one connection.
	maxOpen = 10_000
	// closeGrace is how long Close waits for answers that are on their way.
	closeGrace = 30 * time.Second
)

// ErrDisconnected is wrapped by the error of a connection that replay cut on
// purpose: for a fault, or where the recorded server went away.
var ErrDisconnected = errors.New("disconnected")

// conn is one client's connection. A request is answered on the goroutine that
// sends it; one that must wait leaves a continuation, and holds no goroutine.
type conn struct {
	*position
	receive proxy.Receiver
	done    chan struct{}
	// catchUp, if set, waits until the client has read what it was sent. It is
	// called in the place of each empty frame of the outbox.
	catchUp func()

	// What a legacy client has said about itself.
	hello         ljson.Value
	legacy        profile
	level         string
	subscriptions []string

	open []*request
	// awaited holds what to do with the reply to each of our requests, by its id.
	awaited map[string]func(reply ljson.Value)
	asks    int64
	// parked holds recorded events that follow a notification of the client, and
	// heard the notifications that came with none parked.
	parked  map[string]*followUp
	heard   map[string]bool
	timers  map[*time.Timer]bool
	outbox  []proxy.Frame
	closing bool
	ended   bool
	err     error

	delivering sync.Mutex
	spare      []proxy.Frame
	finished   bool
}

// do runs f under the position's lock, unless the connection has ended, and
// then delivers what f sent. It reports whether f ran.
func (c *conn) do(f func()) bool {
	c.mu.Lock()
	alive := !c.ended
	if alive {
		f()
		if c.closing && !slices.ContainsFunc(c.open, (*request).underWay) {
			c.end(nil)
		}
	}
	c.mu.Unlock()
	c.flush()
	return alive
}

// flush calls the receiver outside the position's lock, so that a client that
// does not read holds up no other.
func (c *conn) flush() {
	c.delivering.Lock()
	defer c.delivering.Unlock()
	c.mu.Lock()
	frames, ended := c.outbox, c.ended
	c.outbox = c.spare
	c.mu.Unlock()
	for _, frame := range frames {
		if frame.Data == nil {
			c.catchUp()
		} else {
			c.receive(frame)
		}
	}
	clear(frames)
	c.spare = frames[:0]
	if ended && !c.finished {
		c.finished = true
		close(c.done)
	}
}

// send queues a message. It belongs to the request with the id owner, if any.
func (c *conn) send(data []byte, owner ljson.Value) {
	if !c.ended {
		c.outbox = append(c.outbox, proxy.Frame{Data: data, For: owner})
	}
}

// after runs f later, unless the connection has ended by then.
func (c *conn) after(wait time.Duration, f func()) *time.Timer {
	var timer *time.Timer
	timer = time.AfterFunc(wait, func() {
		c.do(func() {
			if c.timers[timer] {
				delete(c.timers, timer)
				f()
			}
		})
	})
	put(&c.timers, timer, true)
	return timer
}

func (c *conn) stop(timer *time.Timer) {
	if timer != nil {
		timer.Stop()
		delete(c.timers, timer)
	}
}

// put sets a key of a map that is made when first needed.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// Send answers a message or a batch.
func (c *conn) Send(frame []byte) error {
	if len(bytes.TrimSpace(frame)) == 0 {
		return nil
	}
	frame = bytes.Clone(frame)
	messages, isBatch, err := jsonrpc.Parse(frame)
	if err != nil && c.do(func() { c.refuse(frame, err) }) {
		return nil
	}
	return c.SendMessages(messages, isBatch)
}

// SendMessages is Send for a frame that the HTTP side has parsed. It keeps them.
func (c *conn) SendMessages(messages []jsonrpc.Message, isBatch bool) error {
	alive := c.do(func() {
		var b *batch
		if isBatch {
			b = newBatch(messages)
		}
		for _, m := range messages {
			c.handle(m, b)
		}
	})
	if !alive {
		return io.ErrClosedPipe
	}
	return nil
}

func (c *conn) handle(m jsonrpc.Message, b *batch) {
	switch {
	case c.ended:
	case m.IsRequest():
		c.request(m, b, c.server.plan.Pick(m.Method, m.Params), (*request).serve)
	case m.IsResponse():
		if then := c.awaited[jsonrpc.IDKey(m.ID)]; then != nil {
			delete(c.awaited, jsonrpc.IDKey(m.ID))
			then(m.Body())
		}
	case m.Method == revision.Cancelled:
		c.cancel(m.Params.Get("requestId"))
	default:
		c.hear(m)
	}
}

// cancel cancels the open request that has an id, and reports whether there is one.
func (c *conn) cancel(id ljson.Value) bool {
	i := slices.IndexFunc(c.open, func(r *request) bool { return ljson.Equal(r.ID, id) })
	if i >= 0 {
		c.open[i].cancel()
	}
	return i >= 0
}

// refuse answers a frame that is no JSON-RPC message.
func (c *conn) refuse(frame []byte, cause error) {
	code, id := int64(jsonrpc.CodeParseError), ljson.Value("null")
	if v, err := ljson.Parse(frame); err == nil {
		code = jsonrpc.CodeInvalidRequest
		if v.Get("id").Exists() {
			id = v.Get("id")
		}
	}
	c.send(jsonrpc.Encode(id, jsonrpc.Failure(code, "mcpreel: "+cause.Error(), nil)), id)
}

// ask sends a request to a legacy client, and returns the key of its id.
func (c *conn) ask(body, owner ljson.Value, then func(reply ljson.Value)) string {
	id := ljson.NewInt(c.asks)
	c.asks++
	if then != nil {
		put(&c.awaited, string(id), then)
	}
	c.send(jsonrpc.Encode(id, body), owner)
	return string(id)
}

// disconnect ends the connection as a server that dies would.
func (c *conn) disconnect(why string) { c.end(fmt.Errorf("%w %s", ErrDisconnected, why)) }

// end drops all that waits. What is in the outbox is still delivered.
func (c *conn) end(err error) {
	if c.ended {
		return
	}
	c.ended, c.err = true, err
	for _, r := range slices.Clone(c.open) {
		r.abandon()
	}
	for timer := range c.timers {
		c.stop(timer)
	}
	delete(c.conns, c)
}

// Close delivers the answers that are on their way, and ends the connection.
func (c *conn) Close() error {
	c.do(func() {
		c.closing = true
		for _, r := range slices.Clone(c.open) {
			if r.onClose != nil {
				r.onClose()
			}
		}
		c.after(closeGrace, func() { c.end(nil) })
	})
	<-c.done
	if !c.shared {
		c.position.close()
	}
	return nil
}

// Done is closed when the last frame has been delivered.
func (c *conn) Done() <-chan struct{} { return c.done }

// Err wraps ErrDisconnected if replay cut the connection.
func (c *conn) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// batch gathers the answers to the requests of one batch.
type batch struct {
	first   ljson.Value
	waiting int
	answers []ljson.Value
}

func newBatch(messages []jsonrpc.Message) *batch {
	b := &batch{}
	for _, m := range messages {
		if m.IsRequest() {
			if b.waiting++; b.first == nil {
				b.first = m.ID
			}
		}
	}
	return b
}

// add takes an answer, or nothing for a request that gets none.
func (b *batch) add(c *conn, answer ljson.Value) {
	if answer.Exists() {
		b.answers = append(b.answers, jsonrpc.Trim(answer))
	}
	if b.waiting--; b.waiting == 0 && len(b.answers) > 0 {
		c.send(ljson.NewArray(b.answers...), b.first)
	}
}
