package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/link"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/revision"
)

// SnapshotOptions say how to ask for a catalog.
type SnapshotOptions struct {
	// Timeout is the longest wait for one answer; 0 means DefaultTimeout.
	Timeout time.Duration
	// Like, if set, is a cassette whose catalog the snapshot is to be compared
	// with, so that each era is asked under that catalog's client capabilities.
	Like *cassette.Cassette
	// Lenient keeps a listing that fails or is malformed, where the snapshot
	// would fail. That list is then unknown in the catalog.
	Lenient bool
}

// capabilities returns those to declare in the era of a revision. If Like has
// only the other era, that one's are the nearest.
func (o SnapshotOptions) capabilities(protocol string) ljson.Value {
	if o.Like == nil {
		return nil
	}
	var nearest ljson.Value
	for _, c := range catalog.All(o.Like) {
		if c.ClientCapabilities.Exists() && (nearest == nil || c.Modern() == revision.IsModern(protocol)) {
			nearest = c.ClientCapabilities
		}
	}
	return nearest
}

// Survey is what a server said when it was asked for its catalog. It is held
// back from any recorder until every era is whole, so a failure stores nothing.
type Survey struct {
	eras []*transcript
}

// TakeSurvey asks a server for all of its catalog in each era that it speaks,
// each on a connection of its own, and calls no tool.
func TakeSurvey(ctx context.Context, dial link.Dialer, options SnapshotOptions) (*Survey, error) {
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	survey := &Survey{}
	began := time.Now()
	// The legacy era goes first: every server answers initialize, if only with
	// an error, and its time shows how long a silent probe must be waited for.
	legacyErr := survey.ask(ctx, dial, options, Options{Protocol: revision.LatestLegacy})
	var refusal *handshakeError
	if legacyErr != nil && (!errors.As(legacyErr, &refusal) || !errors.Is(legacyErr, ErrRefused)) {
		return nil, legacyErr
	}
	modern := Options{Protocol: revision.Latest, probeWait: min(options.Timeout, ProbeWait+2*time.Since(began))}
	switch err := survey.ask(ctx, dial, options, modern); {
	case err == nil:
	case !errors.As(err, &refusal) || !lacksEra(err):
		return nil, err
	case legacyErr != nil:
		return nil, legacyErr
	}
	return survey, nil
}

// handshakeError is a failure of Connect, and not of a later request.
type handshakeError struct{ error }

func (e *handshakeError) Unwrap() error { return e.error }

// lacksEra reports whether a probe failed as it does on a legacy server, which
// may refuse it, ignore it or die of it.
func lacksEra(err error) bool {
	return errors.Is(err, ErrRefused) || errors.Is(err, ErrTimeout) || errors.Is(err, ErrEnded)
}

func (s *Survey) ask(ctx context.Context, dial link.Dialer, options SnapshotOptions, era Options) error {
	era.Timeout, era.Capabilities = options.Timeout, options.capabilities(era.Protocol)
	t := &transcript{}
	c, err := Connect(ctx, t.tap(dial), era)
	if err != nil {
		return &handshakeError{err}
	}
	defer c.Close()
	defer t.stop()
	for i, l := range revision.Listings {
		// A server that announces no list at all may only have forgotten to.
		guess := i == 0 && !c.Offers("tools") && !c.Offers("prompts") && !c.Offers("resources")
		if !guess && !c.Offers(l.Capability) {
			continue
		}
		response, err := c.List(ctx, l)
		if err == nil && response.Error.Exists() && Code(response) != jsonrpc.CodeMethodNotFound {
			err = fmt.Errorf("%w: %s got %s", ErrBadListing, l.Method, DescribeError(response))
		}
		if err != nil && !(errors.Is(err, ErrBadListing) && (guess || options.Lenient)) {
			return err
		}
	}
	s.eras = append(s.eras, t)
	return nil
}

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
}

func (t *transcript) tap(dial link.Dialer) link.Dialer {
	return func(ctx context.Context, receive link.Receiver) (link.Conn, error) {
		conn, err := dial(ctx, func(frame link.Frame) {
			t.add(frame.Data, true)
			receive(frame)
		})
		return &tappedConn{conn, t}, err
	}
}

func (t *transcript) add(data []byte, fromServer bool) {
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
		t.frames = append(t.frames, sentFrame{data, fromServer})
	}
}

// stop leaves out what the server says as it shuts down.
func (t *transcript) stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stopped = true
}

type tappedConn struct {
	link.Conn
	transcript *transcript
}

func (c *tappedConn) Send(frame []byte) error {
	c.transcript.add(frame, false) // the wire never reuses a frame
	return c.Conn.Send(frame)
}
