package schema

import (
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema/internal/solve"
)

// Generators write long unions of two sorts: a const for each value, with a title,
// and objects that a tag tells apart. Their formulas are kept flat, since the
// search through a general union takes time by the square of its length.

func (l *logic) anyOf(branches []*node) formula {
	var values []ljson.Value
	for _, branch := range branches {
		if branch.values() == nil || hasReference(branch.raw) {
			return l.Or(l.each(branches)...)
		}
		values = append(values, slices.DeleteFunc(branch.values(), func(v ljson.Value) bool { return !l.Holds(l.of(branch), v) })...)
	}
	return l.Enum(values...)
}

func (l *logic) oneOf(branches []*node) formula {
	if disjoint(branches, listed) || tagged(branches) {
		return l.anyOf(branches)
	}
	one, _ := l.exactlyOne(l.each(branches))
	return one
}

// exactlyOne halves the list, which keeps the formula's size linear.
func (l *logic) exactlyOne(parts []formula) (one, none formula) {
	if len(parts) == 1 {
		return parts[0], parts[0].Not()
	}
	leftOne, leftNone := l.exactlyOne(parts[:len(parts)/2])
	rightOne, rightNone := l.exactlyOne(parts[len(parts)/2:])
	return l.Or(l.And(leftOne, rightNone), l.And(leftNone, rightOne)), l.And(leftNone, rightNone)
}

func always(n *node) *view { return &view{nodes: inPlace([]*node{n}, false)} }

// listed returns the values to which a subschema is limited, or nil.
func listed(n *node) []ljson.Value {
	if lister := always(n).lister(); lister != nil {
		return lister.values()
	}
	return nil
}

// disjoint reports whether each subschema has a list of values, and no two share one.
func disjoint(nodes []*node, values func(*node) []ljson.Value) bool {
	lists := make([][]ljson.Value, len(nodes))
	for i, n := range nodes {
		if lists[i] = values(n); lists[i] == nil {
			return false
		}
	}
	return solve.Distinct(slices.Concat(lists...))
}

// tagged reports whether the branches are objects that require one property, and
// differ in its value.
func tagged(branches []*node) bool {
	for _, n := range always(branches[0]).nodes {
		for _, name := range n.Required {
			if disjoint(branches, func(branch *node) []ljson.Value {
				v := always(branch)
				if v.requirer(name) == nil || v.declarer(name) == nil || v.find(func(n *node) bool { return kindsOf(n) == solve.Object }) == nil {
					return nil
				}
				return listed(v.declarer(name).byName[name])
			}) {
				return true
			}
		}
	}
	return false
}
