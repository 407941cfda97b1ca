package link

import (
	"context"
	"time"

	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/transport/child"
	"github.com/mcpreel/mcpreel/proxy"
)

// Bridge connects a host on stdio to a dialer, frame by frame. It returns when either
// side has ended, with the connection's error. tooLong is called for each line of the
// host that is over the limit, and so not sent.
func Bridge(ctx context.Context, host proxy.Host, dial Dialer, tooLong func()) error {
	defer host.Out.Close()
	conn, err := dial(ctx, func(f Frame) {
		line := jsonrpc.Trim(f.Data)
		host.Out.Write(append(line[:len(line):len(line)], '\n')) // a host that has gone also closes its side
	})
	if err != nil {
		return err
	}
	go func() {
		lines := jsonrpc.Lines{TooLong: tooLong, Line: func(line []byte) {
			if line = jsonrpc.Trim(line); len(line) > 0 {
				conn.Send(line) // a connection that fails says so by ending
			}
		}}
		lines.Drain(host.In)
		conn.Close()
	}()
	select {
	case <-conn.Done():
		return conn.Err()
	case <-host.Signals:
	}
	go conn.Close()
	select {
	case <-conn.Done():
	case <-time.After(child.DefaultGrace / 3):
	}
	return nil
}
