package client

import (
	"context"
	"sync"
	"time"

	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/proxy"
)

// transcript is the frames of one connection, less the server's notifications
// and questions: whether those fall within a snapshot is a matter of timing.
type transcript struct {
	mu      sync.Mutex
	frames  []sentFrame
	noise   int // bytes
	stopped bool
}

// maxNoise is how many bytes of stray output a snapshot keeps.
const maxNoise = 64 << 10

type sentFrame struct {
	data       []byte
	fromServer bool
	overHTTP   bool
}

func (t *transcript) tap(dial link.Dialer) link.Dialer {
	return func(ctx context.Context, receive link.Receiver) (link.Conn, error) {
		conn, err := dial(ctx, func(frame link.Frame) {
			t.add(sentFrame{data: frame.Data, fromServer: true, overHTTP: frame.For.Exists()})
			receive(frame)
		})
		return &tappedConn{conn, t}, err
	}
}

func (t *transcript) add(frame sentFrame) {
	data, fromServer := frame.data, frame.fromServer
	messages, _, err := jsonrpc.Parse(data)
	if err == nil && messages[0].IsResponse() != fromServer {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if err != nil {
		t.noise += len(data) + 1
	}
	if !(t.stopped && fromServer) && (err == nil || t.noise <= maxNoise) {
		t.frames = append(t.frames, frame)
	}
}

// stop leaves out what the server says as it shuts down.
func (t *transcript) stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stopped = true
}

// record gives the frames to a recorder, as one session.
func (t *transcript) record(recorder *proxy.Recorder) {
	session := recorder.NewSession()
	for _, frame := range t.frames {
		switch {
		case frame.overHTTP:
			session.NewStream(time.Time{}).FromServer(frame.data)
		case frame.fromServer:
			session.FromServer(frame.data)
		default:
			session.FromClient(frame.data)
		}
	}
	session.End(nil)
}

type tappedConn struct {
	link.Conn
	transcript *transcript
}

func (c *tappedConn) Send(frame []byte) error {
	c.transcript.add(sentFrame{data: frame}) // the wire never reuses a frame
	return c.Conn.Send(frame)
}
