package matcher

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// This file has the predicates on the calls of an agent.

// wantedCall is "tool", "server/tool", or {tool, args, error} for a call with at least those
// arguments, which failed or did not.
type wantedCall struct {
	ljson.Value
	tool string
	args predicate // nil for any
}

// Mention is a tool that a check names, with the names of any arguments.
type Mention struct {
	Matcher, Tool string
	Arguments     []string
}

func (l *Loader) calls(e yamlfile.Entry) *matcher {
	m := l.predicate(e.Key, e.Value)
	wanted, _ := wantedCalls(m.operand.JSON) // the predicate has any error
	for _, w := range wanted {
		mention := Mention{Matcher: e.Key, Tool: w.tool}
		for name := range w.Get("args").Members() {
			mention.Arguments = append(mention.Arguments, name)
		}
		l.Mentions = append(l.Mentions, mention)
	}
	return m
}

// Names reports whether name, as a check spells it, is that of a server's tool.
func Names(name, server, tool string) bool { return name == tool || name == server+"/"+tool }

func failed(call ljson.Value) bool { return call.Get("result", "isError").True() }

// fits is true of an attempt at the call, whatever came of it, unless "error" says what must.
func (w wantedCall) fits(call ljson.Value) bool {
	return Names(w.tool, call.Get("server").Str(), call.Get("tool").Str()) && (w.args == nil || w.args(call.Get("arguments")).problem == "") &&
		(!w.Get("error").Exists() || w.Get("error").True() == failed(call))
}

// isMet is fits for a call that must be made. One that the server refused did not do its work.
func (w wantedCall) isMet(call ljson.Value) bool {
	return w.fits(call) && w.Get("error").True() == failed(call)
}

func wantedCalls(want ljson.Value) (wanted []wantedCall, err error) {
	if want.Kind() != ljson.Array {
		want = ljson.NewArray(want)
	}
	for _, item := range want.Elements() {
		w := wantedCall{Value: item, tool: item.Str()}
		if item.Kind() == ljson.Object && item.Without("tool").Without("args").Without("error").Len() == 0 {
			if w.tool = item.Get("tool").Str(); item.Get("args").Exists() {
				w.args, err = hasSubset(item.Get("args"))
			}
		}
		if w.tool == "" || err != nil || item.Get("error").Exists() && item.Get("error").Kind() != ljson.Bool {
			return nil, errors.New("it takes a list of tools, each a name or {tool: NAME, args: {...}, error: true or false}")
		}
		wanted = append(wanted, w)
	}
	return wanted, nil
}

// onCalls makes a predicate that applies to an agent step's $, or to a list of its calls.
func onCalls(test func(calls []ljson.Value) verdict) predicate {
	return func(got ljson.Value) verdict {
		if got.Get("calls").Exists() {
			got = got.Get("calls")
		}
		calls := got.List()
		if got.Kind() != ljson.Array || slices.ContainsFunc(calls, func(call ljson.Value) bool { return !call.Get("tool").Exists() }) {
			return verdict{problem: "holds no calls of an agent", inapplicable: true}
		}
		v := test(calls)
		if v.problem != "" {
			var names []string
			for _, call := range calls {
				name := call.Get("tool").Str()
				if failed(call) {
					name += fmt.Sprintf(" (failed: %q)", term.Clip(call.Get("result", "content").Index(0).Get("text").Str(), maxReason))
				}
				names = append(names, name)
			}
			v.problem += "; the calls were [" + strings.Join(names, ", ") + "]"
		}
		return v
	}
}

// ofCalls makes a matcher that takes a list of calls. Only an exact one may be empty.
func ofCalls(exact bool, test func(wanted []wantedCall, calls []ljson.Value) verdict) builder {
	return func(want ljson.Value) (predicate, error) {
		wanted, err := wantedCalls(want)
		if err == nil && wanted == nil && !exact {
			err = errors.New("it needs at least one tool")
		}
		return onCalls(func(calls []ljson.Value) verdict { return test(wanted, calls) }), err
	}
}

// fitting says whether a call counts as the one that is wanted.
type fitting func(wantedCall, ljson.Value) bool

func (counts fitting) index(w wantedCall, calls []ljson.Value) int {
	return slices.IndexFunc(calls, func(call ljson.Value) bool { return counts(w, call) })
}

// made makes a test of calls that must have done their work. If only their errors stand in its
// way, it fails under not as well, since the model did make them.
func made(test func([]wantedCall, []ljson.Value, fitting) verdict) func([]wantedCall, []ljson.Value) verdict {
	return func(wanted []wantedCall, calls []ljson.Value) verdict {
		v := test(wanted, calls, wantedCall.isMet)
		if v.inapplicable = v.problem != "" && test(wanted, calls, wantedCall.fits).problem == ""; v.inapplicable {
			v.problem = `has these calls, but one failed, which counts only with "error: true"`
		}
		return v
	}
}

func callsExactly(wanted []wantedCall, calls []ljson.Value, counts fitting) verdict {
	return unless(slices.EqualFunc(wanted, calls, counts), "does not have just these calls in this order")
}

func callsInOrder(wanted []wantedCall, calls []ljson.Value, counts fitting) verdict {
	after := ""
	for _, w := range wanted {
		at := counts.index(w, calls)
		if at < 0 {
			return unless(false, "has no call of %s%s", TextOf(w.Value), after)
		}
		calls, after = calls[at+1:], " after "+TextOf(w.Value)
	}
	return verdict{}
}

func callsSet(wanted []wantedCall, calls []ljson.Value, counts fitting) verdict {
	for _, w := range wanted {
		if counts.index(w, calls) < 0 {
			return unless(false, "has no call of %s", TextOf(w.Value))
		}
	}
	for _, call := range calls {
		if !slices.ContainsFunc(wanted, func(w wantedCall) bool { return w.fits(call) }) {
			return unless(false, "also has a call of %s", call.Get("tool").Str())
		}
	}
	return verdict{}
}

func neverCalls(wanted []wantedCall, calls []ljson.Value) verdict {
	for _, w := range wanted {
		if slices.ContainsFunc(calls, w.fits) {
			return unless(false, "has a call of %s", TextOf(w.Value))
		}
	}
	return verdict{}
}

func noRepeats(want ljson.Value) (predicate, error) {
	if !want.True() {
		return nil, errors.New("it takes true")
	}
	return onCalls(func(calls []ljson.Value) verdict {
		for i, call := range calls {
			if slices.ContainsFunc(calls[:i], func(earlier ljson.Value) bool { return ljson.Equal(earlier.Without("result"), call.Without("result")) }) {
				return unless(false, "has the same call of %s twice", call.Get("tool").Str())
			}
		}
		return verdict{}
	}), nil
}
