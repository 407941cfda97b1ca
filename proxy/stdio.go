package proxy

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/file/pipe"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/recording/journal"
	"github.com/mcpreel/mcpreel/internal/transport/bridge"
	"github.com/mcpreel/mcpreel/internal/transport/child"
)

// Host is the stdio side of a relay.
type Host struct {
	In  io.Reader
	Out io.WriteCloser
	// Signals are passed on to a command, and end a bridge.
	Signals <-chan os.Signal
}

const chunkSize = 64 << 10

// Relay starts a server, copies bytes between it and the host until it ends, and
// records them as one session. It closes host.Out as soon as the server's stdout
// ends, and returns the server's exit status.
func (r *Recorder) Relay(host Host, command Command) (int, error) {
	r.hosted.Store(true)
	s := r.NewSession()
	command.Stderr = s.Stderr(command.Stderr)
	server, err := child.Start(child.Command(command))
	if err != nil {
		s.End(nil)
		return 0, err
	}
	p := &pipes{session: s, host: host, server: server, hostDone: make(chan struct{}), serverDone: make(chan struct{})}
	go p.toServer()
	go p.toHost()
	server.Supervise(child.Relay{Signals: host.Signals, HostDone: p.hostDone, ServerDone: p.serverDone, Relayed: p.relayed.Load,
		Owes: func() bool { return s.owed.Load() > 0 }})
	exit := server.Wait()
	var end *cassette.End
	if exit.Crashed() || !exit.Asked && !p.hostEndedFirst.Load() && s.owed.Load() > 0 {
		end = endOf(exit)
	}
	s.End(end)
	return exit.Status, nil
}

// pipes is a relay at work.
type pipes struct {
	session              *Session
	host                 Host
	server               *child.Process
	hostDone, serverDone chan struct{} // closed when each has no more to say
	hostEndedFirst       atomic.Bool
	relayed              atomic.Int64 // chunks from the server
}

// toServer sends first and records second, while the server works.
func (p *pipes) toServer() {
	s := p.session
	lines := jsonrpc.Lines{Line: s.hold, TooLong: func() {
		s.locked(func() { s.omit(journal.Client, fmt.Sprintf("over %d MiB", jsonrpc.MaxMessage>>20)) })
	}}
	in := pipe.Reader(p.host.In)
	for buffer := make([]byte, chunkSize); ; {
		n, err := in.Read(buffer)
		lines.Write(buffer[:n])
		if err != nil {
			lines.Flush()
		}
		// A server that has stopped reading may still have something to say.
		p.server.Write(buffer[:n])
		s.locked(func() {}) // records the frames that hold kept
		if err != nil {
			break
		}
	}
	select {
	case <-p.serverDone:
	default:
		p.hostEndedFirst.Store(true)
	}
	p.server.CloseStdin()
	close(p.hostDone)
}

// toHost records first and sends second, so that the journal has every answer
// that the host has.
func (p *pipes) toHost() {
	defer close(p.serverDone)
	defer p.host.Out.Close()
	lines := jsonrpc.Lines{Line: p.session.FromServer, TooLong: p.session.Omit}
	out := pipe.Writer(p.host.Out)
	for buffer := make([]byte, chunkSize); ; {
		n, err := p.server.Read(buffer)
		lines.Write(buffer[:n])
		if err != nil {
			lines.Flush()
			return
		}
		if _, err := out.Write(buffer[:n]); err != nil {
			p.server.CloseStdout()
			return
		}
		p.relayed.Add(1)
	}
}

// Bridge connects the host to a server that is no child process, and records the
// connection as one session. It returns when either side has ended, with the
// connection's error.
func (r *Recorder) Bridge(ctx context.Context, host Host, dial Dialer) error {
	r.hosted.Store(true)
	defer host.Out.Close()
	conn, err := r.Tap(dial)(ctx, func(f Frame) { bridge.Deliver(host.Out, f.Data) })
	if err != nil {
		return err
	}
	return bridge.Carry(host.In, host.Signals, conn, func() {
		r.once("omitted", fmt.Sprintf("a message from the host is over the limit of %d MiB, and was not sent", jsonrpc.MaxMessage>>20))
	})
}
