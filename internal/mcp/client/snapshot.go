package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/extension"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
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
	// would fail. That list is then unknown in the catalog. So it is with a read.
	Lenient bool
	// Protocol, if set, is the one revision to ask in.
	Protocol string
	// Then, if set, may ask more on the connection of each era, which is recorded too.
	Then func(context.Context, *Client, Listed) error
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
// speaks, each on a connection of its own, and reads its apps and skills. It calls
// no tool. The recorder gets nothing until every era is whole, and nothing of a probe
// that failed.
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
	dial    link.Dialer
	options SnapshotOptions

	eras         []*transcript
	offersLegacy bool // server/discover named a legacy revision
}

func takeSurvey(ctx context.Context, dial link.Dialer, options SnapshotOptions) (*survey, error) {
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	s := &survey{dial: dial, options: options}
	if options.Protocol != "" {
		return s, s.ask(ctx, Options{Protocol: options.Protocol})
	}
	// The legacy era goes first: nearly every server answers initialize, and its
	// time shows how long a silent probe must be waited for.
	began := time.Now()
	legacyErr := s.ask(ctx, Options{Protocol: revision.LatestLegacy})
	if legacyErr != nil && !lacksEra(legacyErr) {
		return nil, legacyErr
	}
	probe := Options{Protocol: revision.Latest, probeWait: min(options.Timeout, ProbeWait+2*time.Since(began))}
	if errors.Is(legacyErr, ErrTimeout) {
		probe.probeWait = min(options.Timeout, ProbeWait)
	}
	err := s.ask(ctx, probe)
	if legacyErr == nil && lacksEra(err) && errors.Is(err, ErrUnreachable) {
		// An HTTP 5xx is a legacy server that chokes on the probe, or an outage.
		// It is the first only if initialize still works and the probe fails again.
		if !s.shakesHands(ctx) {
			return nil, err
		}
		err = s.ask(ctx, probe)
	}
	switch {
	case lacksEra(err):
		return s, legacyErr
	case err == nil && s.offersLegacy && (errors.Is(legacyErr, ErrTimeout) || errors.Is(legacyErr, ErrUnreachable)):
		// It says that it has that era, so it was only slow to start, or down.
		err = s.ask(ctx, Options{Protocol: revision.LatestLegacy})
		slices.Reverse(s.eras)
	}
	return s, err
}

// shakesHands reports whether the server answers initialize just now.
func (s *survey) shakesHands(ctx context.Context) bool {
	c, err := Connect(ctx, s.dial, Options{Protocol: revision.LatestLegacy, Timeout: s.options.Timeout})
	if err == nil {
		c.Close()
	}
	return err == nil
}

// handshakeError is a failure of Connect, and not of a later request.
type handshakeError struct{ error }

func (e *handshakeError) Unwrap() error { return e.error }

// lacksEra reports whether a handshake failed as it does on a server of the other
// era, which may refuse it, ignore it, die of it or answer with an HTTP error.
func lacksEra(err error) bool {
	_, inHandshake := errors.AsType[*handshakeError](err)
	return inHandshake && (errors.Is(err, ErrRefused) || errors.Is(err, ErrTimeout) || errors.Is(err, ErrEnded) || errors.Is(err, ErrUnreachable))
}

func (s *survey) ask(ctx context.Context, era Options) error {
	era.Timeout, era.Capabilities = s.options.Timeout, s.options.capabilities(era.Protocol)
	t := &transcript{}
	c, err := Connect(ctx, t.tap(s.dial), era)
	if err != nil {
		return &handshakeError{err}
	}
	defer c.Close()
	defer t.stop()
	for _, offered := range c.Handshake().Get("supportedVersions").Elements() {
		s.offersLegacy = s.offersLegacy || !revision.IsModern(offered.Str())
	}
	if asked := s.options.Protocol; asked != "" && c.Protocol() != asked {
		return fmt.Errorf("the server was asked for revision %s, and answers with %s; ask for that one", asked, c.Protocol())
	}
	listed, err := s.list(ctx, c)
	if err != nil {
		return err
	}
	if _, err := c.ReadAll(ctx, listed.Contents()); err != nil && (!s.options.Lenient || ctx.Err() != nil) {
		return err
	}
	if s.options.Then != nil {
		if err := s.options.Then(ctx, c, listed); err != nil {
			return err
		}
	}
	s.eras = append(s.eras, t)
	return nil
}

// list asks for every list that the server announces.
func (s *survey) list(ctx context.Context, c *Client) (Listed, error) {
	listed := Listed{}
	for i, l := range append(revision.Listings[:], extension.SkillListing) {
		offered := c.Offers(l.Capability)
		if l == extension.SkillListing {
			offered = c.Declares(extension.Skills)
		}
		// A server that announces no list at all may only have forgotten to.
		guess := i == 0 && !c.Offers("tools") && !c.Offers("prompts") && !c.Offers("resources")
		if !guess && !offered {
			continue
		}
		response, err := c.List(ctx, l)
		if err == nil && response.Error.Exists() && Code(response) != jsonrpc.CodeMethodNotFound {
			err = fmt.Errorf("%w: %s got %s", ErrBadListing, l.Method, DescribeError(response))
		}
		if err != nil && !(errors.Is(err, ErrBadListing) && (guess || s.options.Lenient)) {
			return nil, err
		}
		listed[l.Method] = response.Result.Get(l.Field).List()
	}
	return listed, nil
}
