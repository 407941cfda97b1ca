package client

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// Errors that a request may wrap. After any, the connection is best closed.
var (
	ErrTimeout = errors.New("the server did not answer")
	ErrEnded   = errors.New("the server ended")
	// ErrUnreachable is a transport's report that no server got the request.
	ErrUnreachable = errors.New("the server cannot be reached")
)

const (
	// outboxSize is how many messages may wait for a server that does not read.
	outboxSize = 4096
	// flushWait is how long Close waits for such a server to take them.
	flushWait = time.Second
)

// wire pairs requests with responses on one connection. One goroutine does all
// the writing, so a server that stops reading cannot hold a caller past its
// timeout, and the receiver can answer the server without calling Send.
type wire struct {
	conn    link.Conn
	options Options

	outbox  chan ljson.Value // a missing value ends the writer
	flushed chan struct{}
	broken  chan struct{} // closed when a write has failed
	failure error         // why; set before broken is closed

	mu      sync.Mutex
	lastID  int64
	pending map[string]chan response
	noise   int
}

// response is a message, and the frame that it came in.
type response struct {
	jsonrpc.Message
	frame link.Frame
}

// unwrap returns the message, and an error if it says that the request was not served.
func (r response) unwrap(method string) (jsonrpc.Message, error) {
	if cause := link.Unserved(method, r.frame, r.Message); cause != "" {
		return r.Message, &reworded{cause, ErrUnreachable}
	}
	return r.Message, nil
}

func openWire(ctx context.Context, dial link.Dialer, options Options) (*wire, error) {
	w := &wire{
		options: options,
		outbox:  make(chan ljson.Value, outboxSize),
		flushed: make(chan struct{}),
		broken:  make(chan struct{}),
		pending: map[string]chan response{},
	}
	ctx, cancel := context.WithTimeout(ctx, options.Timeout)
	defer cancel()
	var err error
	if w.conn, err = dial(ctx, w.receive); err != nil {
		return nil, err
	}
	go w.write()
	return w, nil
}

func (w *wire) write() {
	defer close(w.flushed)
	for {
		select {
		case message := <-w.outbox:
			if !message.Exists() {
				return
			}
			if w.failure = w.conn.Send(message); w.failure != nil {
				close(w.broken)
				return
			}
		case <-w.conn.Done():
			return
		}
	}
}

// post queues a message. A full outbox means that the server has long stopped
// reading, so the message is dropped and the open request times out.
func (w *wire) post(message ljson.Value) {
	select {
	case w.outbox <- message:
	default:
	}
}

func (w *wire) notify(method string, params ljson.Value) {
	w.post(jsonrpc.Encode(nil, jsonrpc.Call(method, params)))
}

func (w *wire) close() error {
	w.post(nil)
	select {
	case <-w.flushed:
	case <-time.After(flushWait):
	}
	return w.conn.Close()
}

func (w *wire) receive(frame link.Frame) {
	messages, _, err := jsonrpc.Parse(frame.Data)
	if err != nil {
		w.mu.Lock()
		w.noise++
		w.mu.Unlock()
	}
	for _, m := range messages {
		switch {
		case m.IsResponse():
			w.deliver(m, frame)
		case m.IsRequest():
			w.post(jsonrpc.Encode(m.ID, w.options.reply(m.Body())))
		case m.Method == revision.Acknowledged:
			w.deliver(acknowledgement(m), link.Frame{})
		}
		if m.IsNotification() && w.options.Notify != nil {
			w.options.Notify(m.Body())
		}
	}
}

// deliver hands a response to its request. An error with no id, which is how a
// server refuses what it could not parse, goes to the one open request.
func (w *wire) deliver(m jsonrpc.Message, frame link.Frame) {
	w.mu.Lock()
	defer w.mu.Unlock()
	key := jsonrpc.IDKey(m.ID)
	switch {
	case m.ID.Kind() == ljson.String: // ours are all numbers
		key = jsonrpc.IDKey(jsonrpc.Retyped(m.ID))
	case m.ID.Kind() > ljson.Null:
	case frame.For.Exists():
		key = jsonrpc.IDKey(frame.For)
	case m.Error.Exists() && len(w.pending) == 1:
		for key = range w.pending {
		}
	}
	if answer, ok := w.pending[key]; ok {
		delete(w.pending, key)
		answer <- response{m, frame}
	}
}

// start sends a request, and returns its id and where its response will be.
func (w *wire) start(method string, params ljson.Value) (ljson.Value, <-chan response) {
	answer := make(chan response, 1)
	w.mu.Lock()
	w.lastID++
	id := ljson.NewInt(w.lastID)
	w.pending[jsonrpc.IDKey(id)] = answer
	w.mu.Unlock()
	w.post(jsonrpc.Encode(id, jsonrpc.Call(method, params)))
	return id, answer
}

// request sends one request and waits for its response, for at most timeout.
func (w *wire) request(ctx context.Context, method string, params ljson.Value, timeout time.Duration) (jsonrpc.Message, error) {
	id, answer := w.start(method, params)
	m, err := w.await(ctx, answer, method, timeout)
	if m.IsResponse() {
		return m, err
	}
	w.mu.Lock()
	delete(w.pending, jsonrpc.IDKey(id))
	w.mu.Unlock()
	// Neither a handshake nor the creation of a task may be cancelled this way.
	if !errors.Is(err, ErrEnded) && !revision.IsHandshake(method) && !params.Get("task").Exists() {
		w.notify(revision.Cancelled, ljson.NewObject(ljson.M("requestId", id)))
	}
	return m, err
}

func (w *wire) await(ctx context.Context, answer <-chan response, method string, timeout time.Duration) (jsonrpc.Message, error) {
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	select {
	case r := <-answer:
		return r.unwrap(method)
	case <-timer.C:
		return jsonrpc.Message{}, fmt.Errorf("%w %s within %s%s; check that it speaks MCP, or raise --timeout", ErrTimeout, method, timeout, w.noiseNote())
	case <-ctx.Done():
		return jsonrpc.Message{}, context.Cause(ctx)
	case <-w.broken:
		w.conn.Close() // for the exit status, which says more than a broken pipe
	case <-w.conn.Done():
	}
	select {
	case r := <-answer:
		return r.unwrap(method)
	default:
		return jsonrpc.Message{}, fmt.Errorf("%w before it answered %s%s%s; run it by itself to see why", ErrEnded, method, w.cause(), w.noiseNote())
	}
}

// ended reports whether the server's side is gone.
func (w *wire) ended() bool {
	select {
	case <-w.conn.Done():
	case <-w.broken:
	default:
		return false
	}
	return true
}

func (w *wire) cause() string {
	select {
	case <-w.conn.Done():
		if err := w.conn.Err(); err != nil {
			return " (" + strings.Replace(err.Error(), "the server", "it", 1) + ")"
		}
		return ""
	case <-time.After(flushWait):
		<-w.broken
		return " (" + w.failure.Error() + ")"
	}
}

func (w *wire) noiseNote() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.noise == 0 {
		return ""
	}
	return ", and wrote " + term.Count(w.noise, "line") + " of something other than JSON-RPC"
}

// reworded is an error with other words than its cause's.
type reworded struct {
	text  string
	cause error
}

func (e *reworded) Error() string { return e.text }
func (e *reworded) Unwrap() error { return e.cause }
