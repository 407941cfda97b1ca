package replay

import (
	"context"
	"fmt"
	"io"

	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/proxy"
)

// Serve replays to one client that speaks MCP's stdio transport on in and out.
// It returns when in ends and the last answer is written, when ctx ends, when
// the server is closed, or when a write fails. If replay cuts the connection,
// the error wraps ErrDisconnected. A read that is under way is left to the
// caller to end, by closing in.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	failed := make(chan error, 1)
	stop := func(err error) {
		select {
		case failed <- err:
		default:
		}
	}
	var line []byte
	opened, err := s.Dial(ctx, func(f proxy.Frame) {
		const keep = 64 << 10 // a larger buffer is not held on to
		line = append(append(line[:0], f.Data...), '\n')
		if _, err := out.Write(line); err != nil {
			stop(fmt.Errorf("writing to the client: %w", err))
		}
		if cap(line) > keep {
			line = nil
		}
	})
	if err != nil {
		return err
	}
	c := opened.(*conn)
	c.catchUp = catchUpWith(out)
	defer c.position.close()
	go func() {
		lines := jsonrpc.Lines{
			// Send fails only once Done is on its way.
			Line: func(line []byte) { c.Send(line) },
			TooLong: func() {
				c.do(func() { c.refuse(nil, fmt.Errorf("the message is over the limit of %d MiB", jsonrpc.MaxMessage>>20)) })
			},
		}
		if err := lines.Drain(in); err != nil {
			stop(fmt.Errorf("reading from the client: %w", err))
		}
		c.Close()
	}()
	select {
	case <-c.Done():
		return c.Err()
	case <-ctx.Done():
		return nil
	case err := <-failed:
		return err
	}
}
