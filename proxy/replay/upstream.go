package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/proxy"
)

// upstream is the real server behind Options.Missing. What it says in answer to
// a request grows into a recording, which is played like a recorded one, so it is
// translated and filtered in the same way. The position's lock guards it.
type upstream struct {
	position *position
	// client is how replay presents itself to the server.
	client  profile
	hello   ljson.Value
	session *session

	calls  map[string]*liveCall
	lastID int64
	// latest is the newest request, whose client gets what belongs to no call.
	latest playback
	// issued holds the requestStates that this server gave out.
	issued map[string]bool

	queue   [][]byte
	wake    *sync.Cond
	closing bool
	// greeted gets the answer to the handshake.
	greeted chan ljson.Value
	stop    context.CancelFunc
	done    chan struct{}
}

// handshakeID is the id of the first request to the real server.
const handshakeID = "0"

// newUpstream starts the real server for a request. It speaks the client's era
// to it, unless the cassette shows the server only in the other.
func newUpstream(r *request) *upstream {
	p, s := r.conn.position, r.conn.server
	u := &upstream{
		position: p, client: r.client, hello: r.conn.hello, session: newSession(&cassette.Session{}, 0),
		calls: map[string]*liveCall{}, issued: map[string]bool{},
		wake: sync.NewCond(&p.mu), greeted: make(chan ljson.Value, 1), done: make(chan struct{}),
	}
	u.client.revision = cmp.Or(s.onlyOtherEra(r.client), r.client.revision, revision.LatestLegacy)
	u.session.Protocol = u.client.revision
	if !u.client.capabilities.Exists() {
		u.client.capabilities = ljson.Value(`{}`)
	}
	info := ownIdentity()
	for _, given := range []ljson.Value{u.hello.Get("clientInfo"), r.Params.Get("_meta", revision.MetaClientInfo)} {
		if given.Exists() {
			info = given
		}
	}
	u.hello = u.hello.With("protocolVersion", ljson.NewString(u.client.revision)).With("capabilities", u.client.capabilities).With("clientInfo", info)
	if r.conn.level != "" && !u.client.modern() {
		u.lastID++
		u.send(ljson.NewInt(u.lastID), jsonrpc.Call(revision.SetLevel, ljson.NewObject(ljson.M("level", ljson.NewString(r.conn.level)))))
	}
	var ctx context.Context
	ctx, u.stop = context.WithCancel(context.Background())
	handshake := jsonrpc.Call(revision.Initialize, u.hello)
	if u.client.modern() {
		handshake = jsonrpc.Call(revision.Discover, u.params(nil, r))
	}
	go u.run(ctx, handshake)
	return u
}

// onlyOtherEra returns the newest recorded revision if none is of the client's
// era, and else "".
func (s *Server) onlyOtherEra(client profile) (other string) {
	for _, session := range s.sessions {
		if session.Protocol != "" && revision.IsModern(session.Protocol) == client.modern() {
			return ""
		}
		other = max(other, session.Protocol)
	}
	return other
}

func (u *upstream) send(id, body ljson.Value) {
	u.queue = append(u.queue, jsonrpc.Encode(id, body))
	u.wake.Signal()
}

// notify passes on a notification of the client.
func (u *upstream) notify(m jsonrpc.Message) {
	if !u.client.modern() {
		u.send(nil, m.Body())
	}
}

// run owns the connection, so that no lock is held while it starts or is
// written to.
func (u *upstream) run(ctx context.Context, handshake ljson.Value) {
	defer close(u.done)
	conn, err := u.position.server.options.Missing(ctx, u.receive)
	if err != nil {
		u.lost(err)
		return
	}
	if err = u.greet(ctx, conn, handshake); err == nil {
		go func() {
			<-conn.Done()
			u.hangUp()
		}()
		for frames := u.next(); frames != nil && err == nil; frames = u.next() {
			for _, frame := range frames {
				err = cmp.Or(err, conn.Send(frame))
			}
		}
	}
	conn.Close()
	u.lost(cmp.Or(conn.Err(), err, errors.New("it closed the connection")))
}

func (u *upstream) greet(ctx context.Context, conn proxy.Conn, handshake ljson.Value) error {
	if err := conn.Send(jsonrpc.Encode(ljson.Value(handshakeID), handshake)); err != nil {
		return err
	}
	select {
	case answer := <-u.greeted:
		if !answer.Get("result").Exists() {
			return fmt.Errorf("it refused the handshake: %s", answer.Get("error", "message").Str())
		}
	case <-conn.Done():
		return errors.New("it ended before the handshake")
	case <-ctx.Done():
		return errors.New("it did not answer the handshake")
	}
	if handshake.Get("method").Is(revision.Discover) {
		return nil
	}
	return conn.Send(jsonrpc.Encode(nil, jsonrpc.Call(revision.Initialized, nil)))
}

// next waits for frames to send, and returns none at the end.
func (u *upstream) next() [][]byte {
	u.position.mu.Lock()
	defer u.position.mu.Unlock()
	for len(u.queue) == 0 && !u.closing {
		u.wake.Wait()
	}
	frames := u.queue
	u.queue = nil
	return frames
}

func (u *upstream) hangUp() {
	u.position.mu.Lock()
	defer u.position.mu.Unlock()
	u.closing = true
	u.wake.Signal()
}

// close ends the real server, and waits until it has gone.
func (u *upstream) close() {
	u.hangUp()
	u.stop()
	<-u.done
}

// do runs f under the position's lock, and then delivers to every client.
func (u *upstream) do(f func()) {
	u.position.mu.Lock()
	f()
	conns := slices.Collect(maps.Keys(u.position.conns))
	u.position.mu.Unlock()
	for _, c := range conns {
		c.do(func() {})
	}
}

// lost fails the calls that the server left open. The next miss starts it again.
func (u *upstream) lost(cause error) {
	u.stop()
	u.do(func() {
		u.position.upstream = nil
		for _, call := range u.calls {
			call.lost = cause
			call.wake()
		}
		clear(u.calls)
	})
}

func (u *upstream) receive(f proxy.Frame) {
	messages, _, _ := jsonrpc.Parse(f.Data) // noise is for the recorder to report
	u.do(func() {
		for _, m := range messages {
			if m = u.understood(f, m); m.IsResponse() && string(m.ID) == handshakeID {
				u.welcomed(m)
			} else {
				u.route(m, f.For)
			}
		}
	})
}

// understood returns a response under the id of its call, though the server made
// a string of it, and as -31003 if it says only that the call was not served.
func (u *upstream) understood(f proxy.Frame, m jsonrpc.Message) jsonrpc.Message {
	if !m.IsResponse() {
		return m
	}
	if number := jsonrpc.Retyped(m.ID); number.Kind() == ljson.Number {
		m.ID, m.Raw = number, jsonrpc.WithQuirk(m.Raw, jsonrpc.RetypedID)
	}
	if call := u.calls[jsonrpc.IDKey(m.ID)]; call != nil {
		if cause := link.Unserved(call.recording.Method(), f, m); cause != "" {
			return jsonrpc.Split(jsonrpc.Encode(m.ID, jsonrpc.Failure(jsonrpc.CodeUnreachable, cause, nil)))
		}
	}
	return m
}

// welcomed takes the answer to the handshake.
func (u *upstream) welcomed(m jsonrpc.Message) {
	if agreed := m.Result.Get("protocolVersion").Str(); agreed != "" {
		u.session.Protocol = agreed
	}
	select {
	case u.greeted <- m.Body():
	default:
	}
}
