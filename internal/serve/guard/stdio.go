package guard

import (
	"context"
	"io"
	"sync"
	"sync/atomic"

	"github.com/mcpreel/mcpreel/internal/file/pipe"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/transport/child"
	"github.com/mcpreel/mcpreel/proxy"
)

// Relay starts a server and guards the lines between it and the host until it ends. It
// returns the server's exit status.
func (g *Guard) Relay(host proxy.Host, command proxy.Command) (int, error) {
	server, err := child.Start(child.Command(command))
	if err != nil {
		return 0, err
	}
	life, end := context.WithCancelCause(context.Background())
	toServer, toHost := &lineWriter{w: server}, &lineWriter{w: pipe.Writer(host.Out)}
	gate := &gate{channel: g.newView("").newChannel(), ctx: life, toServer: toServer.write,
		toClient: func(data []byte) { toHost.write(data, true) }}
	hostDone, serverDone := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(hostDone)
		// A server that has stopped reading may still have something to say.
		g.eachLine("client", pipe.Reader(host.In), func(line []byte, ended bool) { gate.send(line, ended) })
		gate.draining.Wait()
		server.CloseStdin()
	}()
	var relayed atomic.Int64
	go func() {
		defer close(serverDone)
		defer host.Out.Close()
		defer end(errEnded)
		g.eachLine("server", server, func(line []byte, ended bool) {
			if out, changed := gate.fromServer(line); (!changed || out != nil) && toHost.write(out, ended) != nil {
				server.CloseStdout()
			}
			relayed.Add(1)
		})
	}()
	server.Supervise(child.Relay{Signals: host.Signals, HostDone: hostDone, ServerDone: serverDone, Relayed: relayed.Load,
		Owes: func() bool { return len(gate.unanswered("")) > 0 }})
	return server.Wait().Status, nil
}

// eachLine gives each all lines of r, less their LF. ended is false for a last one that had none.
func (g *Guard) eachLine(from string, r io.Reader, each func(line []byte, ended bool)) {
	ended := true
	lines := jsonrpc.Lines{Line: func(line []byte) { each(line, ended) }, TooLong: func() { g.unreadable(from, errTooLong) }}
	io.CopyBuffer(&lines, struct{ io.Reader }{r}, make([]byte, 64<<10)) // an error ends r like any other end
	ended = false
	lines.Flush()
}

// lineWriter keeps the lines of several goroutines apart.
type lineWriter struct {
	mu     sync.Mutex
	w      io.Writer
	buffer []byte
}

func (l *lineWriter) write(line []byte, ended bool) error {
	const maxCopied = 64 << 10
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(line) > maxCopied {
		if _, err := l.w.Write(line); err != nil {
			return err
		}
		line = nil
	}
	if l.buffer = append(l.buffer[:0], line...); ended {
		l.buffer = append(l.buffer, '\n')
	}
	_, err := l.w.Write(l.buffer)
	return err
}

// Bridge is Relay for a server that is no child process. It returns when either side
// has ended, with the connection's error.
func (g *Guard) Bridge(ctx context.Context, host proxy.Host, dial proxy.Dialer) error {
	return link.Bridge(ctx, host, g.Dialer(dial), func() { g.unreadable("client", errTooLong) })
}
