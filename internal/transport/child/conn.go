package child

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
)

// Dial starts the server, and gives receive each line that it writes. If it crashes,
// or ends before Close, the connection's Err is an Exit.
func Dial(c Command, receive func(line []byte)) (*Conn, error) {
	process, err := Start(c)
	if err != nil {
		return nil, err
	}
	conn := &Conn{process: process, done: make(chan struct{})}
	go conn.read(receive)
	return conn, nil
}

// Conn has the methods of a proxy.Conn.
type Conn struct {
	process *Process
	sending sync.Mutex
	closed  atomic.Bool
	done    chan struct{}
	err     error
}

func (c *Conn) read(receive func(line []byte)) {
	defer close(c.done)
	lines := jsonrpc.Lines{
		Line: func(line []byte) {
			if line = bytes.TrimSpace(line); len(line) > 0 {
				receive(bytes.Clone(line))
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

func (c *Conn) Send(frame []byte) error {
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

func (c *Conn) Close() error {
	c.closed.Store(true)
	c.process.Stop()
	<-c.done
	return nil
}

func (c *Conn) Done() <-chan struct{} { return c.done }

func (c *Conn) Err() error {
	select {
	case <-c.done:
		return c.err
	default:
		return nil
	}
}
