package child

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
)

// Dial is a link.Dialer that starts the server anew for each connection. If the
// server crashes, or ends before Close, the connection's Err is an Exit.
func (c Command) Dial(_ context.Context, receive link.Receiver) (link.Conn, error) {
	process, err := Start(c)
	if err != nil {
		return nil, err
	}
	conn := &conn{process: process, done: make(chan struct{})}
	go conn.read(receive)
	return conn, nil
}

type conn struct {
	process *Process
	sending sync.Mutex
	closed  atomic.Bool
	done    chan struct{}
	err     error
}

func (c *conn) read(receive link.Receiver) {
	defer close(c.done)
	lines := jsonrpc.Lines{
		Line: func(line []byte) {
			if line = bytes.TrimSpace(line); len(line) > 0 {
				receive(link.Frame{Data: bytes.Clone(line)})
			}
		},
		TooLong: func() {
			c.err = fmt.Errorf("the server sent a message over the limit of %d MiB", jsonrpc.MaxMessage>>20)
			c.process.CloseStdout()
		},
	}
	lines.Drain(c.process) // a Process ends every read with io.EOF
	early := !c.closed.Load()
	if exit := c.process.Stop(); c.err == nil && (exit.Crashed() || early) {
		c.err = exit
	}
}

func (c *conn) Send(frame []byte) error {
	line := make([]byte, 0, len(frame)+1)
	if bytes.IndexByte(frame, '\n') < 0 {
		line = append(line, frame...)
	} else {
		line = ljson.AppendCompact(line, frame) // an HTTP body may be indented
	}
	c.sending.Lock()
	defer c.sending.Unlock()
	if _, err := c.process.Write(append(line, '\n')); err != nil {
		return errors.New("the server no longer reads its stdin")
	}
	return nil
}

func (c *conn) Close() error {
	c.closed.Store(true)
	c.process.Stop()
	<-c.done
	return nil
}

func (c *conn) Done() <-chan struct{} { return c.done }

func (c *conn) Err() error {
	select {
	case <-c.done:
		return c.err
	default:
		return nil
	}
}
