package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/link"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/revision"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy"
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
	// Normalizer scrubs what is recorded, and errors; nil means the default rules.
	Normalizer *normalize.Normalizer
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

// Snapshot returns a live server's catalog as a cassette that is in no file.
func Snapshot(ctx context.Context, dial link.Dialer, options SnapshotOptions) (*cassette.Cassette, error) {
	return proxy.Capture(options.Normalizer, func(recorder *proxy.Recorder) error {
		return RecordSnapshot(ctx, dial, options, recorder)
	})
}

// RecordSnapshot asks a server for all of its catalog in each era that it
// speaks, each on a connection of its own, and calls no tool. The recorder gets
// nothing until every era is whole, and nothing of a probe that failed.
func RecordSnapshot(ctx context.Context, dial link.Dialer, options SnapshotOptions, recorder *proxy.Recorder) error {
	s, err := takeSurvey(ctx, dial, options)
	if err != nil {
		return Scrubbed(options.Normalizer, err)
	}
	for _, era := range s.eras {
		era.record(recorder)
	}
	return nil
}

// Scrubbed returns an error, which may quote a server, less the secrets that n
// finds in it. Either may be nil.
func Scrubbed(n *normalize.Normalizer, err error) error {
	if err == nil || n == nil {
		return err
	}
	return &reworded{n.ScrubText(err.Error()), err}
}

// survey is what a server said when it was asked for its catalog.
type survey struct {
	eras []*transcript
}

func takeSurvey(ctx context.Context, dial link.Dialer, options SnapshotOptions) (*survey, error) {
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	s := &survey{}
	began := time.Now()
	// The legacy era goes first: every server answers initialize, if only with
	// an error, and its time shows how long a silent probe must be waited for.
	legacyErr := s.ask(ctx, dial, options, Options{Protocol: revision.LatestLegacy})
	var refusal *handshakeError
	if legacyErr != nil && (!errors.As(legacyErr, &refusal) || !lacksEra(legacyErr) || errors.Is(legacyErr, ErrTimeout)) {
		return nil, legacyErr
	}
	modern := Options{Protocol: revision.Latest, probeWait: min(options.Timeout, ProbeWait+2*time.Since(began))}
	switch err := s.ask(ctx, dial, options, modern); {
	case err == nil:
	case !errors.As(err, &refusal) || !lacksEra(err):
		return nil, err
	case legacyErr != nil:
		return nil, legacyErr
	}
	return s, nil
}

// handshakeError is a failure of Connect, and not of a later request.
type handshakeError struct{ error }

func (e *handshakeError) Unwrap() error { return e.error }

// lacksEra reports whether a handshake failed as it does on a server of the other
// era, which may refuse it, ignore it or die of it.
func lacksEra(err error) bool {
	return errors.Is(err, ErrRefused) || errors.Is(err, ErrTimeout) || errors.Is(err, ErrEnded)
}

func (s *survey) ask(ctx context.Context, dial link.Dialer, options SnapshotOptions, era Options) error {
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
