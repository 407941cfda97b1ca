package proxy

import (
	"context"
	"errors"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/recording/journal"
	"github.com/mcpreel/mcpreel/internal/transport/child"
)

// Tap returns a dialer whose every connection is recorded as a session.
func (r *Recorder) Tap(dial Dialer) Dialer {
	return func(ctx context.Context, receive Receiver) (Conn, error) {
		return r.NewSession().tap(ctx, dial, receive)
	}
}

// TapCommand is Tap for a child process, whose stderr it can also store.
func (r *Recorder) TapCommand(command Command) Dialer {
	return func(ctx context.Context, receive Receiver) (Conn, error) {
		s, command := r.NewSession(), command
		command.Stderr = s.Stderr(command.Stderr)
		return s.tap(ctx, command.Dial, receive)
	}
}

func (s *Session) tap(ctx context.Context, dial Dialer, receive Receiver) (Conn, error) {
	conn, err := dial(ctx, func(f Frame) {
		s.locked(func() { s.received(f) })
		receive(f)
	})
	if err != nil {
		s.End(nil)
		return nil, err
	}
	t := &tapped{Conn: conn, session: s, done: make(chan struct{})}
	go func() {
		<-conn.Done()
		s.End(endOf(conn.Err()))
		close(t.done)
	}()
	return t, nil
}

func (s *Session) received(f Frame) {
	if f.Refused || f.Status != 0 {
		messages, _, _ := jsonrpc.Parse(f.Data)
		for _, m := range messages {
			if id := m.ID; m.IsResponse() {
				if f.For.Exists() && len(messages) == 1 {
					id = f.For
				}
				s.status(cassette.HTTP{Status: f.Status}, f.Refused, id)
			}
		}
	}
	s.frame(journal.Server, f.Data, f.For)
}

func endOf(err error) *cassette.End {
	var exit child.Exit
	switch {
	case err == nil:
		return nil
	case !errors.As(err, &exit):
		return &cassette.End{Error: err.Error()}
	}
	return &cassette.End{Exit: exit.Status, Signal: exit.Signal}
}

type tapped struct {
	Conn
	session *Session
	done    chan struct{}
}

func (t *tapped) Send(frame []byte) error {
	t.session.FromClient(frame)
	return t.Conn.Send(frame)
}

func (t *tapped) Close() error {
	err := t.Conn.Close()
	<-t.done
	return err
}

func (t *tapped) Done() <-chan struct{} { return t.done }
