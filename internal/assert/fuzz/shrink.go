package fuzz

import (
	"math"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// The limits on shrinking one suspect. Its cost is that of the connections that it opens.
const (
	maxTrials     = 500
	maxShrinkCost = 48
	// maxMisses is how often cut fails with pieces of one size before it takes smaller ones.
	maxMisses = 16
)

// shrink drops earlier calls, and then makes the arguments of each call smaller, the last
// call's first.
func (c *inquiry) shrink() {
	c.trials, c.cost, c.caveat = 0, 0, ""
	// The steps that a trial keeps have new handles, so changes are made to these.
	steps := c.steps
	still := func(candidate []*step) bool {
		if c.trials >= maxTrials || c.cost >= maxShrinkCost {
			c.caveat = "shrinking reached its limit, so a smaller call may do"
			return false
		}
		return c.shows(candidate)
	}
	last := steps[len(steps)-1]
	steps = append(cut(steps[:len(steps)-1], func(earlier []*step) bool {
		candidate := append(slices.Clip(earlier), last)
		return !orphans(candidate) && still(candidate)
	}), last)
	for _, st := range slices.Backward(steps) {
		t, failed := st.tool, map[string]bool{}
		allowed, kept := len(t.problems(st.args)), c.keptIn(st)
		shrinker{kept: kept, coarse: c.found.rule == ruleHang}.value(st.args, func(args ljson.Value) bool {
			if failed[string(args)] || len(t.problems(args)) > allowed || !c.harmless(t, args, kept) {
				return false
			}
			before := st.args
			if st.args = args; still(steps) {
				return true
			}
			st.args, failed[string(args)] = before, true
			return false
		})
	}
}

// orphans reports whether a write has lost the call that gave it a handle.
func orphans(steps []*step) bool {
	return slices.ContainsFunc(steps, func(st *step) bool {
		return !st.tool.ReadOnly() && slices.ContainsFunc(st.needs, func(need *step) bool { return !slices.Contains(steps, need) })
	})
}

// keptIn returns the values that stay whole: in a write the ids and the user's own, since
// a part of one may name something else, and secrets, since a part would not be scrubbed.
func (c *inquiry) keptIn(st *step) map[string]bool {
	kept := map[string]bool{}
	eachScalar(st.args, func(path ljson.Path, v ljson.Value) {
		issued := slices.ContainsFunc(st.needs, func(need *step) bool { return len(v) > len(`""`) && strings.Contains(string(need.answer), textOf(v)) })
		if (issued || c.fence.trusts(st.tool, path, v)) && (!st.tool.ReadOnly() || c.Normalizer.ScrubText(v.Str()) != v.Str()) {
			kept[string(v)] = true
		}
	})
	return kept
}

// harmless reports whether confine would change nothing but kept values.
func (c *inquiry) harmless(t *tool, args ljson.Value, kept map[string]bool) bool {
	same := true
	eachScalar(c.confine(t, args), func(path ljson.Path, v ljson.Value) {
		before := ljson.At(args, path)
		same = same && (ljson.Equal(before, v) || kept[string(before)])
	})
	return same
}

// cut drops as many items as it can, in ever smaller pieces, while holds stays true.
func cut[T any](items []T, holds func([]T) bool) []T {
	for size := len(items); size > 0; size = min(size/2, len(items)) {
		for end, misses := len(items), 0; end > 0 && misses < maxMisses; {
			start := max(0, end-size)
			if fewer := slices.Concat(items[:start], items[end:]); holds(fewer) {
				items = fewer
			} else {
				misses++
			}
			end = start
		}
	}
	return slices.Clip(items)
}

// shrinker makes a value smaller.
type shrinker struct {
	kept map[string]bool
	// coarse leaves a number alone unless 0 or 1 will do. The least number for which a
	// call outlasts its timeout says nothing, and is another in each run.
	coarse bool
}

// value returns the smallest value that it finds for which holds is true. The last
// value for which holds returned true is always that one.
func (s shrinker) value(v ljson.Value, holds func(ljson.Value) bool) ljson.Value {
	switch {
	case s.kept[string(v)]:
	case v.Kind() == ljson.Object:
		var members []ljson.Member
		for key, value := range v.Members() {
			members = append(members, ljson.M(key, value))
		}
		members = cut(members, func(fewer []ljson.Member) bool { return holds(ljson.NewObject(fewer...)) })
		v = ljson.NewObject(members...)
		for _, m := range members {
			v = v.With(m.Key, s.value(m.Value, func(smaller ljson.Value) bool { return holds(v.With(m.Key, smaller)) }))
		}
	case v.Kind() == ljson.Array:
		items := cut(v.List(), func(fewer []ljson.Value) bool { return holds(ljson.NewArray(fewer...)) })
		for i := range items {
			items[i] = s.value(items[i], func(smaller ljson.Value) bool {
				return holds(ljson.NewArray(slices.Concat(items[:i], []ljson.Value{smaller}, items[i+1:])...))
			})
		}
		v = ljson.NewArray(items...)
	case v.Kind() == ljson.String:
		v = ljson.NewString(string(cut([]rune(v.Str()), func(fewer []rune) bool { return holds(ljson.NewString(string(fewer))) })))
	case v.Kind() == ljson.Number:
		v = shrinkNumber(v, func(n ljson.Value) bool {
			return (!s.coarse || slices.Contains([]string{"0", "1", "-1"}, string(n))) && holds(n)
		})
	}
	return v
}

// shrinkNumber tries 0 and the powers of two below v, and then halves the gap.
func shrinkNumber(v ljson.Value, holds func(ljson.Value) bool) ljson.Value {
	f, _ := v.Float()
	sign, size := int64(math.Copysign(1, f)), math.Abs(f)
	try := func(n int64) bool { return holds(ljson.NewInt(sign * n)) }
	low, high := int64(-1), int64(0) // low is known to fail
	for ; float64(high) < size && high < 1<<62 && !try(high); high = max(1, 2*high) {
		low = high
	}
	if float64(high) < size && high < 1<<62 {
		v = ljson.NewInt(sign * high)
	} else if whole, ok := v.Int(); ok && size < 1<<62 {
		high = sign * whole
	} else {
		return v
	}
	for middle := high - 1; middle > low; middle = low + (high-low)/2 { // a limit is often just below
		if try(middle) {
			high, v = middle, ljson.NewInt(sign*middle)
		} else {
			low = middle
		}
	}
	return v
}
