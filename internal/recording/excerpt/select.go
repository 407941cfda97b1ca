// Package excerpt picks exchanges out of a cassette, for show to print and for
// cut to keep.
package excerpt

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// Filter says which exchanges to pick. An exchange must pass every field that
// is set, and a list by one of its elements.
type Filter struct {
	Tools, Methods []string
	// Sessions are names, or numbers from 1.
	Sessions []string
	Errors   bool
	Since    time.Time
	Range    Range
}

// Session is a session with the exchanges that were picked from it.
type Session struct {
	*cassette.Session
	// Number counts sessions from 1.
	Number int
	Picked []Exchange
}

// Exchange is an exchange with its place in the cassette.
type Exchange struct {
	*cassette.Exchange
	// Number counts exchanges from 1, through all sessions, whatever the filter.
	Number int
	// Index is its position in its session.
	Index  int
	Status Status
	// Probe marks a server/discover whose failure is no error, since it only told
	// the client to shake hands another way.
	Probe bool
}

// String spells the filter as the flags that give it, and is empty for none.
func (f Filter) String() string {
	var args []string
	add := func(flag string, values ...string) {
		for _, value := range values {
			args = append(args, flag, value)
		}
	}
	if f.Errors {
		args = append(args, "--errors")
	}
	add("--tool", f.Tools...)
	add("--method", f.Methods...)
	add("--session", f.Sessions...)
	if !f.Since.IsZero() {
		add("--since", f.Since.Format(time.RFC3339))
	}
	if f.Range != (Range{}) {
		add("--range", f.Range.String())
	}
	return term.Command(args...)
}

// Narrows reports whether the filter can leave out part of a session.
func (f Filter) Narrows() bool {
	return len(f.Tools)+len(f.Methods) > 0 || f.Errors || !f.Since.IsZero() || f.Range != Range{}
}

// Select returns the sessions that the filter leaves something of.
func (f Filter) Select(c *cassette.Cassette) []Session {
	var sessions []Session
	before := 0
	for i, s := range c.Sessions {
		if picked, ok := f.Pick(s, i+1, before); ok {
			sessions = append(sessions, picked)
		}
		before += len(s.Exchanges)
	}
	return sessions
}

// Whole returns a cassette of the sessions, with all of their exchanges.
func Whole(sessions []Session) *cassette.Cassette {
	c := &cassette.Cassette{}
	for _, s := range sessions {
		c.Sessions = append(c.Sessions, s.Session)
	}
	return c
}

// Pick applies the filter to the session with that number, which follows
// `before` exchanges of other sessions. It reports whether anything is left.
func (f Filter) Pick(s *cassette.Session, number, before int) (Session, bool) {
	out := Session{Session: s, Number: number}
	if len(f.Sessions) > 0 && !slices.ContainsFunc(f.Sessions, out.is) {
		return out, false
	}
	ofTools := map[*cassette.Exchange]bool{}
	if len(f.Tools) > 0 {
		for _, call := range s.Calls() {
			for _, e := range slices.Concat(call.Rounds, call.Task) {
				ofTools[e] = slices.Contains(f.Tools, call.Rounds[0].Tool())
			}
		}
	}
	for i, e := range s.Exchanges {
		if len(f.Tools) > 0 && !ofTools[e] {
			continue
		}
		judged := judge(s, e)
		judged.Number, judged.Index = before+i+1, i
		if f.passes(judged) {
			out.Picked = append(out.Picked, judged)
		}
	}
	return out, len(out.Picked) > 0 || !f.Narrows() || f.passesEnd(s)
}

// Calls returns the exchanges of each call that has a picked one. They have no
// Number and no Index.
func (s Session) Calls() (calls [][]Exchange) {
	picked := map[*cassette.Exchange]bool{}
	for _, e := range s.Picked {
		picked[e.Exchange] = true
	}
	for _, call := range s.Session.Calls() {
		var steps []Exchange
		for _, e := range slices.Concat(call.Rounds, call.Task) {
			steps = append(steps, judge(s.Session, e))
		}
		if slices.ContainsFunc(steps, func(e Exchange) bool { return picked[e.Exchange] }) {
			calls = append(calls, steps)
		}
	}
	return calls
}

func (s Session) is(name string) bool {
	return name == s.Name && name != "" || name == strconv.Itoa(s.Number)
}

func (f Filter) passes(e Exchange) bool {
	return f.Range.holds(e.Number) &&
		(!f.Errors || e.IsError()) &&
		(f.Since.IsZero() || !e.At.Before(f.Since)) &&
		(len(f.Methods) == 0 || slices.Contains(f.Methods, e.Method()))
}

// passesEnd lets --errors find a server that died with no call in flight.
func (f Filter) passesEnd(s *cassette.Session) bool {
	return f.Errors && s.End != nil && len(f.Tools)+len(f.Methods) == 0 && f.Range == Range{} && !s.Started.Before(f.Since)
}

// Check returns an error if the filter asks for a session or for clock times
// that the cassette does not have.
func (f Filter) Check(c *cassette.Cassette) error {
	var names []string
	timed := false
	for _, s := range c.Sessions {
		if s.Name != "" {
			names = append(names, s.Name)
		}
		timed = timed || len(s.Exchanges) > 0 && !s.Exchanges[0].At.IsZero()
	}
	for _, name := range f.Sessions {
		if n, err := strconv.Atoi(name); slices.Contains(names, name) || err == nil && n >= 1 && n <= len(c.Sessions) {
			continue
		}
		return fmt.Errorf("there is no session %q among its %s%s", name, term.Count(len(c.Sessions), "session"), suggest.Hint(name, names))
	}
	if !f.Since.IsZero() && !timed {
		return errors.New("--since needs clock times, and this cassette has none; record with --timing, or use --range")
	}
	return nil
}

// WhyNone says why the filter picked nothing.
func (f Filter) WhyNone(c *cassette.Cassette) string {
	tools, methods := map[string]bool{}, map[string]bool{}
	for _, s := range c.Sessions {
		for _, e := range s.Exchanges {
			tools[e.Tool()], methods[e.Method()] = true, true
		}
	}
	delete(tools, "")
	for _, name := range f.Tools {
		if !tools[name] {
			return fmt.Sprintf("no call of tool %q was recorded%s", name, hint(name, tools))
		}
	}
	for _, name := range f.Methods {
		if !methods[name] {
			return fmt.Sprintf("no request with method %q was recorded%s", name, hint(name, methods))
		}
	}
	if Size(c) == 0 {
		return "nothing was recorded"
	}
	return fmt.Sprintf("no exchange passes the filters, of %d recorded", Size(c))
}

// Size counts a cassette's exchanges.
func Size(c *cassette.Cassette) int {
	size := 0
	for _, s := range c.Sessions {
		size += len(s.Exchanges)
	}
	return size
}

func hint(name string, set map[string]bool) string {
	return suggest.Hint(name, slices.Sorted(maps.Keys(set)))
}
