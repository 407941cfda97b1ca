package diff

import (
	"bytes"
	"errors"
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/subject"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/schema"
)

func subjectOf(e *cassette.Exchange) target {
	kind, name := subject.Request(e.Method(), e.Params())
	return target{kind, name}
}

// indexCalls returns the first request of each recorded call, by entry.
func indexCalls(cassettes []*cassette.Cassette) map[target][]*cassette.Exchange {
	calls := map[target][]*cassette.Exchange{}
	for _, c := range cassettes {
		for _, s := range c.Sessions {
			for _, call := range s.Calls() {
				e := call.Rounds[0]
				if used := subjectOf(e); used.kind != finding.Server && e.Outcome != cassette.Refused {
					calls[used] = append(calls[used], e)
				}
			}
		}
	}
	return calls
}

func argumentsIn(call *cassette.Exchange) ljson.Value {
	if arguments := call.Params().Get("arguments"); arguments.Kind() > ljson.Null {
		return arguments
	}
	return ljson.Value("{}")
}

// succeeded reports whether the server took the request. A tool's own error shows
// that the tool was there.
func succeeded(call *cassette.Exchange) bool { return !jsonrpc.Split(call.Response).Error.Exists() }

// impactOf counts the calls that break, and is nil if none does.
func impactOf(calls []*cassette.Exchange, breaks func(*cassette.Exchange) bool) *finding.Impact {
	var impact *finding.Impact
	for _, call := range calls {
		if !breaks(call) {
			continue
		}
		if impact == nil {
			impact = &finding.Impact{Calls: len(calls), Example: []byte(argumentsIn(call).Compact())}
		}
		impact.Broken++
	}
	return impact
}

// brokenCalls are the recorded calls of a tool that were valid and no longer are.
type brokenCalls struct {
	calls  int
	broken []*brokenCall
}

// brokenCall stands for all the calls that have its arguments.
type brokenCall struct {
	arguments ljson.Value
	times     int
	explained bool
}

// maxAbandoned is how many validations may run into a limit before the rest of a
// tool's recorded traffic is left unchecked.
const maxAbandoned = 2

func findBrokenCalls(calls []*cassette.Exchange, before, after *schema.Schema) brokenCalls {
	found := brokenCalls{calls: len(calls)}
	known, abandoned := map[string]*brokenCall{}, 0
	for _, call := range calls {
		arguments := argumentsIn(call)
		b, ok := known[string(arguments)]
		if !ok {
			err := after.Validate(arguments)
			if isFault(err, arguments) {
				if err = before.Validate(arguments); err == nil {
					b = &brokenCall{arguments: arguments.Compact()}
					found.broken = append(found.broken, b)
				}
			}
			if errors.Is(err, schema.ErrLimit) {
				if abandoned++; abandoned == maxAbandoned {
					break
				}
			}
		}
		known[string(arguments)] = b
		if b != nil {
			b.times++
		}
	}
	return found
}

// isFault reports whether a validation rejected a recorded value for more than the
// spelling of a placeholder, which says nothing about the real text.
func isFault(err error, v ljson.Value) bool {
	invalid, _ := errors.AsType[schema.Invalid](err)
	return slices.ContainsFunc(invalid, func(p schema.Problem) bool {
		at := ljson.NearPointer(v, p.Path)
		return at.Kind() != ljson.String || p.Keyword == "type" ||
			!bytes.Contains(at, []byte("<redacted:")) && !bytes.Contains(at, []byte("<var:"))
	})
}

func (b *brokenCalls) explainedBy(change schema.Change) *finding.Impact {
	return b.count(func(call *brokenCall) bool {
		explains := change.Explains(call.arguments)
		call.explained = call.explained || explains
		return explains
	})
}

func (b *brokenCalls) unexplained() *finding.Impact {
	return b.count(func(call *brokenCall) bool { return !call.explained })
}

func (b *brokenCalls) count(counts func(*brokenCall) bool) (impact *finding.Impact) {
	for _, call := range b.broken {
		if counts(call) {
			if impact == nil {
				impact = &finding.Impact{Calls: b.calls, Example: []byte(call.arguments)}
			}
			impact.Broken += call.times
		}
	}
	return impact
}
