package matcher

import (
	"errors"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// This file has the predicates on the calls of an agent.

// wantedCall is "tool", "server/tool", or {tool, args} for a call with at least those arguments.
type wantedCall struct {
	ljson.Value
	tool string
	args predicate // nil for any
}

// Names reports whether name, as a check spells it, is that of a server's tool.
func Names(name, server, tool string) bool { return name == tool || name == server+"/"+tool }

func (w wantedCall) fits(call ljson.Value) bool {
	return Names(w.tool, call.Get("server").Str(), call.Get("tool").Str()) && (w.args == nil || w.args(call.Get("arguments")).problem == "")
}

func wantedCalls(want ljson.Value) (wanted []wantedCall, err error) {
	if want.Kind() != ljson.Array {
		want = ljson.NewArray(want)
	}
	for _, item := range want.Elements() {
		w := wantedCall{Value: item, tool: item.Str()}
		if item.Kind() == ljson.Object && item.Without("tool").Without("args").Len() == 0 {
			if w.tool = item.Get("tool").Str(); item.Get("args").Exists() {
				w.args, err = hasSubset(item.Get("args"))
			}
		}
		if w.tool == "" || err != nil {
			return nil, errors.New("it takes a list of tools, each a name or {tool: NAME, args: {...}}")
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
				names = append(names, call.Get("tool").Str())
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

func callsExactly(wanted []wantedCall, calls []ljson.Value) verdict {
	return unless(slices.EqualFunc(wanted, calls, wantedCall.fits), "does not have just these calls in this order")
}

func callsInOrder(wanted []wantedCall, calls []ljson.Value) verdict {
	after := ""
	for _, w := range wanted {
		at := slices.IndexFunc(calls, w.fits)
		if at < 0 {
			return unless(false, "has no call of %s%s", TextOf(w.Value), after)
		}
		calls, after = calls[at+1:], " after "+TextOf(w.Value)
	}
	return verdict{}
}

func callsSet(wanted []wantedCall, calls []ljson.Value) verdict {
	for _, w := range wanted {
		if !slices.ContainsFunc(calls, w.fits) {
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
