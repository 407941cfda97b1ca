// Package replay is an MCP server that answers from a cassette. It plays whole
// conversations, in the revision that they were recorded in or in another, and
// explains each request that it cannot answer. docs/replay.md gives the rules.
//
// Tests that only need a server to talk to should use package replaytest.
package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/fault"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy"
)

// Options say how a cassette is replayed. The zero value plays every session,
// in the revisions that were recorded, with no waiting and no faults.
type Options struct {
	// Path names the cassette in messages and findings.
	Path string
	// Session, if set, serves only the sessions of that name.
	Session string
	// Protocol, if set, is the only revision that is offered.
	Protocol string
	// Normalizer holds the rules of matching. Nil means the default rules.
	Normalizer *normalize.Normalizer
	// Synthesize makes up an answer, from the catalog, to a call that has no
	// recording.
	Synthesize bool
	// AsRecorded hangs or disconnects where the server did, and repeats the
	// noise that it wrote.
	AsRecorded bool
	// Pace multiplies the recorded durations. 0 means no waiting.
	Pace float64
	// Faults are spelled as for the --fault flag. Those that belong to HTTP are
	// checked, and left to the HTTP front.
	Faults []string
	// Seed decides where the faults that have a rate strike.
	Seed uint64
	// Missing, if set, is dialled at the first miss, and answers in the
	// cassette's place.
	Missing proxy.Dialer
	// Report gets each miss before the client does, one at a time. It must not
	// wait for the client.
	Report func(finding.Finding)
}

// ErrNoSession is wrapped by New's error if Options.Session names no session.
var ErrNoSession = errors.New("no session")

// Server replays one cassette to any number of clients. Its methods are safe
// for concurrent use.
type Server struct {
	options  Options
	cassette *cassette.Cassette
	scripts  []*script
	offered  []string
	faults   *fault.Plan
	// These are built when first needed, so that a handshake waits for neither.
	index func() *index
	offer func() *offer

	reporting sync.Mutex

	mu        sync.Mutex
	closed    bool
	shared    *position
	positions map[*position]bool
	coverage  coverage
	states    states
}

// New returns a server for c, which must not change afterwards.
func New(c *cassette.Cassette, options Options) (*Server, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	s := &Server{options: options, cassette: c, positions: map[*position]bool{}}
	var err error
	if s.faults, err = fault.NewPlan(options.Faults, options.Seed, fault.Message); err != nil {
		return nil, err
	}
	s.options.Normalizer = cmp.Or(options.Normalizer, &normalize.Normalizer{})
	for _, session := range c.Sessions {
		if options.Session == "" || session.Name == options.Session {
			s.scripts = append(s.scripts, newScript(session, len(s.scripts)))
		}
	}
	if options.Session != "" && len(s.scripts) == 0 {
		return nil, s.noSession()
	}
	s.offered = s.recordedRevisions()
	s.index = sync.OnceValue(s.buildIndex)
	s.offer = sync.OnceValue(s.buildOffer)
	return s, nil
}

func (o Options) check() error {
	switch {
	case o.Protocol != "" && !slices.Contains(revision.All, o.Protocol):
		return fmt.Errorf("--protocol %s is no MCP revision; use one of %s", o.Protocol, strings.Join(revision.All, ", "))
	case o.Pace < 0 || math.IsNaN(o.Pace) || math.IsInf(o.Pace, 0):
		return fmt.Errorf("--pace %v is no factor; use 1 for the recorded durations, 0.5 for half of them, or 0 for no waiting", o.Pace)
	case o.Synthesize && o.Missing != nil:
		return errors.New("--synthesize and --record-missing both answer a miss; choose one")
	}
	return nil
}

func (s *Server) noSession() error {
	var names []string
	for _, session := range s.cassette.Sessions {
		if session.Name != "" {
			names = append(names, session.Name)
		}
	}
	next := cmp.Or(suggest.Hint(s.options.Session, names), "; none of its sessions has a name, so leave out --session, or record with it")
	return fmt.Errorf("%s has %w named %q%s", s.name(), ErrNoSession, s.options.Session, next)
}

// Dial opens a connection with a position of its own in the cassette: what its
// client has called so far affects no other client.
func (s *Server) Dial(_ context.Context, receive proxy.Receiver) (proxy.Conn, error) {
	return s.dial(receive, false)
}

// DialShared opens a connection that shares its position with all others from
// DialShared, as the requests of sessionless HTTP do.
func (s *Server) DialShared(_ context.Context, receive proxy.Receiver) (proxy.Conn, error) {
	return s.dial(receive, true)
}

func (s *Server) dial(receive proxy.Receiver, shared bool) (proxy.Conn, error) {
	s.mu.Lock()
	if s.closed {
		s.mu.Unlock()
		return nil, errors.New("the replay server is closed")
	}
	p := s.shared
	if !shared || p == nil {
		p = newPosition(s, shared)
		s.positions[p] = true
	}
	if shared {
		s.shared = p
	}
	s.mu.Unlock()
	return p.connect(receive), nil
}

// Close ends every connection at once, with no further answer, and closes the
// server that Options.Missing opened.
func (s *Server) Close() {
	s.mu.Lock()
	s.closed = true
	var open []*position
	for p := range s.positions {
		open = append(open, p)
	}
	s.mu.Unlock()
	for _, p := range open {
		p.close()
	}
}

// Tool returns the definition of a tool in the cassette's catalog, or nothing.
func (s *Server) Tool(name string) cassette.JSON { return s.offer().tools[name] }
