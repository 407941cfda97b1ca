package proxy

import (
	"context"
	"io"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/transport/child"
)

// Frame is what a server sends at once.
type Frame struct {
	// Data is one message or batch with no line end, or a line of noise. The
	// receiver may keep it, and must not change it.
	Data []byte
	// For is the id of the client's request that Data answers or belongs to,
	// where the server's side knows. A child process never says.
	For cassette.JSON
	// Refused is set on a response that is not the server's own: the transport
	// turned the request down, or could not carry it.
	Refused bool
	// Status is the HTTP status that came with a response, unless it was 2xx.
	Status int
}

// Receiver takes a server's frames, in order and one at a time. It may be
// called before Send returns, so it must not call Send itself or wait for one.
type Receiver func(Frame)

// Conn is one connection to a server. Its methods are safe for concurrent use.
type Conn interface {
	// Send gives the server one message or batch, and does not wait for an
	// answer. It does not keep frame.
	Send(frame []byte) error
	// Close says that the client has no more to send, delivers what the server
	// still has to say, and ends the server's side, by force if need be.
	Close() error
	// Done is closed when the last frame has been delivered.
	Done() <-chan struct{}
	// Err, after Done, says why the server's side ended if that was abnormal.
	Err() error
}

// Dialer opens a connection to a server, or to what stands for one.
// The context bounds the opening only.
// [Command.Dial] and replay.Server.Dial are Dialers, and live.Dialer returns one
// for a URL.
type Dialer func(ctx context.Context, receive Receiver) (Conn, error)

// Command is a server to start as a child process.
type Command struct {
	// Args are the program and its arguments.
	Args []string
	// Env holds NAME=VALUE pairs that are added to our own environment.
	Env []string
	// Dir is its working folder; "" means ours.
	Dir string
	// Stderr gets the server's stderr; nil discards it.
	Stderr io.Writer
	// Grace is how long the server gets to end; 0 means three seconds.
	Grace time.Duration
}

// Dial is a Dialer that starts the server anew for each connection. If the server
// crashes, or ends before Close, the connection's Err says how.
func (c Command) Dial(_ context.Context, receive Receiver) (Conn, error) {
	conn, err := child.Dial(child.Command(c), func(line []byte) { receive(Frame{Data: line}) })
	if err != nil {
		return nil, err
	}
	return conn, nil
}
