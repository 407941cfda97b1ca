// Package link is the seam between whoever talks to an MCP server and whatever
// stands for that server. A child process, a remote URL and a replayed cassette
// are each a Dialer, and the recorder wraps one Dialer to make another, so the
// bridges and the active client are written once for all of them.
package link

import (
	"context"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// Frame is what a server sends at once.
type Frame struct {
	// Data is one message or batch with no line end, or a line of noise. The
	// receiver may keep it, and must not change it.
	Data []byte
	// For is the id of the client's request that Data answers or belongs to,
	// where the server's side knows. A child process never says.
	For ljson.Value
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

// Dialer opens a connection. The context bounds the opening only.
type Dialer func(ctx context.Context, receive Receiver) (Conn, error)
