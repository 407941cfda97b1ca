package schema

import (
	"slices"

	"github.com/mcpreel/mcpreel/internal/schema/internal/solve"
)

// The unevaluated keywords apply to what no other subschema of the same value
// looked at, which depends on the branches that the value took.

// reaches holds if the value meets a subschema of n, or n itself, that passes the
// test, and all the subschemas on the way to it.
func (l *logic) reaches(n *node, test func(*node) bool) formula {
	known := map[*node]formula{nil: solve.False}
	var from func(n *node) formula
	from = func(n *node) formula {
		if f, ok := known[n]; ok {
			return f
		}
		if l.Spend(1); l.Spent() || test(n) {
			return solve.True
		}
		ways := []formula{l.And(l.of(n.when), from(n.then)), l.And(l.of(n.when).Not(), from(n.orElse))}
		for _, sub := range n.all {
			ways = append(ways, from(sub))
		}
		for _, sub := range slices.Concat(n.anyOf, n.oneOf, []*node{n.when}) {
			ways = append(ways, l.And(l.of(sub), from(sub)))
		}
		for _, d := range n.dependents {
			ways = append(ways, l.And(l.present(d.name), from(d.schema)))
		}
		known[n] = l.Or(ways...)
		return known[n]
	}
	return from(n)
}

// cover is a formula on names or items, for those that a subschema evaluates
// whenever it is reached.
type cover struct{ reached, members formula }

func (l *logic) cover(n, sub *node, members formula) cover {
	return cover{l.reaches(n, func(other *node) bool { return other == sub }), members}
}

// underCovers splits into cases by the covers that are reached. rest gets the
// members that are evaluated in a case.
func (l *logic) underCovers(covers []cover, evaluated formula, rest func(evaluated formula) formula) formula {
	if l.Spend(1); len(covers) == 0 || l.Spent() {
		return rest(evaluated)
	}
	with := l.And(covers[0].reached, l.underCovers(covers[1:], l.Or(evaluated, covers[0].members), rest))
	if covers[0].reached == solve.True {
		return with
	}
	return l.Or(with, l.underCovers(covers[1:], evaluated, rest))
}

func (l *logic) unevaluatedProperties(n *node) formula {
	var covers []cover
	var names []string
	for _, sub := range inPlace([]*node{n}, true) {
		for _, p := range sub.properties {
			names = append(names, p.name)
		}
		for _, p := range sub.patterns {
			covers = append(covers, l.cover(n, sub, l.Matches(p.pattern)))
		}
	}
	rule := l.of(n.otherKeys)
	everything := l.reaches(n, func(sub *node) bool { return sub.additional != nil || sub != n && sub.otherKeys != nil })
	return l.Or(everything, l.underCovers(covers, solve.False, func(evaluated formula) formula {
		parts := []formula{l.Each(l.Or(l.names(names), evaluated).Not(), rule)}
		for _, name := range names {
			declared := l.reaches(n, func(sub *node) bool { return sub.byName[name] != nil })
			parts = append(parts, l.Or(declared, l.Each(l.And(l.names([]string{name}), evaluated.Not()), rule)))
		}
		return l.And(parts...)
	}))
}

func (l *logic) unevaluatedItems(n *node) formula {
	var covers []cover
	longest := 0
	for _, sub := range inPlace([]*node{n}, true) {
		longest = max(longest, len(sub.prefix))
		if sub.contains != nil && sub.DraftVersion >= 2020 {
			covers = append(covers, l.cover(n, sub, l.of(sub.contains)))
		}
	}
	everything := l.reaches(n, func(sub *node) bool { return sub.rest != nil || sub != n && sub.otherRest != nil })
	return l.Or(everything, l.underCovers(covers, solve.False, func(evaluated formula) formula {
		rule := l.Or(evaluated, l.of(n.otherRest))
		parts := []formula{l.Items(longest, rule)}
		for i := range longest {
			parts = append(parts, l.Or(l.reaches(n, func(sub *node) bool { return i < len(sub.prefix) }), l.Item(i, rule)))
		}
		return l.And(parts...)
	}))
}
