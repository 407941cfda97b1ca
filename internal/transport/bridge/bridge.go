// Package bridge joins a host on stdio to a server that is no child process.
package bridge

import (
	"io"
	"os"
	"time"

	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/transport/child"
)

// Conn is a proxy.Conn.
type Conn interface {
	Send(frame []byte) error
	Close() error
	Done() <-chan struct{}
	Err() error
}

// Deliver gives the host a frame as a line. Like an HTTP client, it drops a byte order mark.
func Deliver(out io.Writer, frame []byte) {
	line := jsonrpc.Trim(frame)
	out.Write(append(line[:len(line):len(line)], '\n')) // a host that has gone also closes its side
}

// Carry sends each line of the host to conn. It returns when either side has ended, with
// the connection's error. tooLong is called for a line that is over the limit, and so not sent.
func Carry(in io.Reader, signals <-chan os.Signal, conn Conn, tooLong func()) error {
	go func() {
		lines := jsonrpc.Lines{TooLong: tooLong, Line: func(line []byte) {
			if line = jsonrpc.Trim(line); len(line) > 0 {
				conn.Send(line) // a connection that fails says so by ending
			}
		}}
		lines.Drain(in)
		conn.Close()
	}()
	select {
	case <-conn.Done():
		return conn.Err()
	case <-signals:
	}
	go conn.Close()
	select {
	case <-conn.Done():
	case <-time.After(child.DefaultGrace / 3):
	}
	return nil
}
