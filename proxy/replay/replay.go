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
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
	"github.com/mcpreel/mcpreel/internal/transport/httpserver"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy"
	"github.com/mcpreel/mcpreel/proxy/replay/internal/fault"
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
	// Nearest gives a tool call with no recording the answer to one that differs only
	// in the words of a text. Each time, Report gets a finding of RuleNearest.
	Nearest bool
	// Stubs answer the calls that they fit, in the place of any recording.
	Stubs []Stubs
	// StrictOrder reports a call that came before one that it was recorded after, and
	// StrictCount one that was made more often than it was recorded. Report gets them
	// when the client has left.
	StrictOrder, StrictCount bool
	// AsRecorded hangs or disconnects where the server did, and repeats the
	// noise that it wrote.
	AsRecorded bool
	// Pace multiplies the recorded durations. 0 means no waiting.
	Pace float64
	// Faults are spelled as for the --fault flag. Those that belong to HTTP strike
	// only behind Handler.
	Faults []string
	// Seed decides where the faults that have a rate strike.
	Seed uint64
	// AllSessions makes Unused judge every session that is served, followed or not.
	AllSessions bool
	// AnyPath lets Handler serve both transports at whatever path is asked for.
	AnyPath bool
	// Missing, if set, is dialled at the first miss, and answers in the
	// cassette's place.
	Missing proxy.Dialer
	// RecordHint, if set, is how a miss tells the user to record the request, such as
	// "record it with MCPREEL_MODE=record".
	RecordHint string
	// Report gets each miss before the client does, one at a time. It must not
	// wait for the client.
	Report func(finding.Finding)
	// Called gets each tool call when it ends, under the same terms as Report.
	Called func(proxy.Call)
}

// ErrNoSession is wrapped by New's error if Options.Session names no session.
var ErrNoSession = errors.New("no session")

// Server replays one cassette to any number of clients. Its methods are safe
// for concurrent use.
type Server struct {
	options  Options
	cassette *cassette.Cassette
	sessions []*session
	matcher  *normalize.Matcher
	offered  []string
	faults   []fault.Fault
	plan     *fault.Plan // of the faults that strike messages
	stubbing *stubbing   // nil with no stubs
	// These are built when first needed, so that a handshake waits for neither.
	index func() *index
	offer func() *offer

	reporting sync.Mutex

	mu        sync.Mutex
	closed    bool
	handler   *httpserver.Handler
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
	for _, spec := range options.Faults {
		f, err := fault.Parse(spec)
		if err != nil {
			return nil, err
		}
		s.faults = append(s.faults, f)
	}
	s.plan = fault.NewPlan(s.faults, options.Seed, fault.Message)
	s.options.Normalizer = cmp.Or(options.Normalizer, &normalize.Normalizer{})
	var runs []normalize.Run
	for _, session := range c.Sessions {
		if options.Session == "" || session.Name == options.Session {
			runs = append(runs, normalize.Run{Facts: session.Facts, Messages: session.Messages()})
			s.sessions = append(s.sessions, newSession(session, len(s.sessions)))
		}
	}
	if options.Session != "" && len(s.sessions) == 0 {
		return nil, s.noSession()
	}
	s.matcher = s.options.Normalizer.NewMatcher(runs)
	s.offered = s.recordedRevisions()
	s.index = sync.OnceValue(s.buildIndex)
	s.offer = sync.OnceValue(s.buildOffer)
	var err error
	if s.stubbing, err = s.newStubbing(); err != nil {
		return nil, err
	}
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
	open, handler := slices.Collect(maps.Keys(s.positions)), s.handler
	s.mu.Unlock()
	for _, p := range open {
		p.close()
	}
	if handler != nil { // last, since it waits for answers that are being delayed
		handler.Close()
	}
}

// Tool returns the definition of a tool in the cassette's catalog, or nothing.
func (s *Server) Tool(name string) cassette.JSON { return s.offer().tools[name] }

// FaultKinds returns the words that a fault in Options.Faults may start with.
func FaultKinds() []string { return fault.Kinds() }

// IsHTTPFault reports whether a fault, as in Options.Faults, strikes only over HTTP.
func IsHTTPFault(spec string) bool {
	f, err := fault.Parse(spec)
	return err == nil && f.Layer == fault.HTTP
}

// Check looks for options that can have no effect. It returns an error for a fault
// of HTTP unless the clients come overHTTP, and a warning for each other one.
func (s *Server) Check(overHTTP bool) (warnings []string, err error) {
	for i, f := range s.faults {
		if f.Layer == fault.HTTP && !overHTTP {
			return nil, fmt.Errorf("--fault %s is a fault of HTTP; add --listen ADDR", f.Kind)
		}
		if tool := f.Tool(); tool != "" && !s.Tool(tool).Exists() && !s.stubbing.has(tool) && s.offer().catalog.Tools.Known {
			warnings = append(warnings, fmt.Sprintf("--fault %s: the catalog has no tool %q%s", s.options.Faults[i], tool, suggest.Hint(tool, s.offer().catalog.Tools.Names())))
		}
	}
	if s.stubbing != nil {
		warnings = append(warnings, s.stubbing.warnings(s.offer().catalog.Tools)...)
	}
	timed := func(s *cassette.Session) bool {
		return slices.ContainsFunc(s.Exchanges, func(e *cassette.Exchange) bool { return e.Duration > 0 })
	}
	if s.options.Pace > 0 && !slices.ContainsFunc(s.cassette.Sessions, timed) {
		warnings = append(warnings, fmt.Sprintf("--pace needs durations, and %s was recorded without --timing", s.name()))
	}
	return warnings, nil
}
