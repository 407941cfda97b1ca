package record

import (
	"context"

	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/proxy"
)

// serveFront is Serve with Options.Front, which takes whole messages where a relay
// takes bytes.
func (r *Recording) serveFront(ctx context.Context, host proxy.Host) error {
	defer host.Out.Close()
	conn, err := r.options.Front(r.Dialer())(ctx, func(f proxy.Frame) {
		host.Out.Write(append(f.Data[:len(f.Data):len(f.Data)], '\n')) // a host that has gone also closes its side
	})
	if err != nil {
		return err
	}
	go func() {
		lines := jsonrpc.Lines{
			Line:    func(line []byte) { conn.Send(jsonrpc.Trim(line)) }, // a connection that fails says so by ending
			TooLong: func() { r.options.Warn("a message from the host is over the limit, and was not sent") },
		}
		lines.Drain(host.In)
		conn.Close()
	}()
	select {
	case <-conn.Done():
		return conn.Err()
	case <-host.Signals:
		conn.Close()
		return nil
	}
}
