package replaytest

import (
	"github.com/mcpreel/mcpreel/proxy"
	"github.com/mcpreel/mcpreel/proxy/replay"
)

// Option is a setting of a Server. Each but Live stands for the flag of mcpreel
// replay that has its name.
type Option func(*Server)

// Live names the server that the cassette stands for, so that the test obeys
// MCPREEL_MODE as "mcpreel run" does; see [proxy.Mode]. In a replay the server is
// not looked at, so its URL and credentials may be empty.
func Live(server proxy.Server) Option { return func(s *Server) { s.live = &server } }

// Session serves, or records, only the session of that name.
func Session(name string) Option { return func(s *Server) { s.options.Session = name } }

// Protocol offers exactly one revision of MCP.
func Protocol(revision string) Option { return func(s *Server) { s.options.Protocol = revision } }

// Strict also fails the test, when it ends, for each recorded call that was
// never made.
func Strict() Option { return func(s *Server) { s.strict = true } }

// StrictOrder is Strict, and also fails the test for a call that comes out of the
// recorded order.
func StrictOrder() Option { return func(s *Server) { s.strict, s.options.StrictOrder = true, true } }

// StrictCount is Strict, and also fails the test for a call that is made more often
// than it was recorded.
func StrictCount() Option { return func(s *Server) { s.strict, s.options.StrictCount = true, true } }

// MatchNearest answers a call from a recording that differs only in the words of a text.
func MatchNearest() Option { return func(s *Server) { s.options.Nearest = true } }

// Stubs answers the calls that the stubs in a file fit, before any recording. With
// stubs, the cassette's path may be "".
func Stubs(path string) Option {
	return func(s *Server) {
		s.stubs = append(s.stubs, func(vars map[string]string) (replay.Stubs, error) { return replay.ReadStubs(path, vars) })
	}
}

// StubsText is Stubs for the YAML or JSON of such a file.
func StubsText(text string) Option {
	return func(s *Server) {
		s.stubs = append(s.stubs, func(vars map[string]string) (replay.Stubs, error) {
			return replay.ParseStubs("StubsText", []byte(text), vars)
		})
	}
}

// Synthesize makes up an answer, from the catalog, to a call with no recording.
func Synthesize() Option { return func(s *Server) { s.options.Synthesize = true } }

// AsRecorded hangs or disconnects where the server did.
func AsRecorded() Option { return func(s *Server) { s.options.AsRecorded = true } }

// Pace waits for the recorded durations, times factor.
func Pace(factor float64) Option { return func(s *Server) { s.options.Pace = factor } }

// Fault injects a fault, such as "error,tool=search,nth=2". It does not fail
// the test.
func Fault(spec string) Option {
	return func(s *Server) { s.options.Faults = append(s.options.Faults, spec) }
}

// Seed decides where the faults that have a rate strike.
func Seed(seed uint64) Option { return func(s *Server) { s.options.Seed = seed } }

// Ignore leaves a place, a JSONPath relative to params, out of matching.
func Ignore(path string) Option {
	return func(s *Server) { s.rules.Ignore = append(s.rules.Ignore, path) }
}

// Volatile takes the value at a place, which the client makes up, from the live
// request, and puts it into the answers.
func Volatile(path string) Option {
	return func(s *Server) { s.rules.Volatile = append(s.rules.Volatile, path) }
}

// Var gives a variable of the cassette its value.
func Var(name, value string) Option {
	return func(s *Server) {
		if s.rules.Vars == nil {
			s.rules.Vars = map[string]string{}
		}
		s.rules.Vars[name] = value
	}
}
