package proxy

import (
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/transport/child"
)

type (
	// Dialer is a func(context.Context, Receiver) (Conn, error) that opens a
	// connection to a server, or to whatever stands for one. Command.Dial and
	// replay.Server.Dial are Dialers.
	Dialer = link.Dialer

	// Conn is one connection. Send gives the server a message or batch, and Close
	// ends its input. Done is closed after the last Frame, and Err then says if
	// the end was abnormal.
	Conn = link.Conn

	// Receiver is a func(Frame) that takes what a server sends, in order. It must
	// not call Send, or wait for one.
	Receiver = link.Receiver

	// Frame is one message or batch of a server, in Data. For is the id of the
	// request that it belongs to, if known. Refused and Status describe a response
	// that the transport made.
	Frame = link.Frame

	// Command is a server to start as a child process: its Args, the Env to add
	// to ours, its Dir and Stderr, and the Grace that it gets to end.
	Command = child.Command
)
