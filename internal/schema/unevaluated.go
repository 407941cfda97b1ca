package schema

import (
	"bytes"
	"errors"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/solve"
)

// The unevaluated keywords apply to what no other subschema of the same value
// looked at, which depends on the branches that the value took.

// evaluation names the property, or the item, whose evaluation is in question.
type evaluation struct {
	n     *node
	name  string
	index int // negative for a property
}

// inPlace returns the nodes and all the subschemas that may apply to the same
// value; or, without conditional, those that always do.
func inPlace(nodes []*node, conditional bool) []*node {
	var found []*node
	seen := map[*node]bool{}
	var visit func(nodes []*node)
	visit = func(nodes []*node) {
		for _, n := range nodes {
			if !seen[n] {
				seen[n], found = true, append(found, n)
				if visit(n.all); conditional {
					visit(n.conditional())
				}
			}
		}
	}
	visit(nodes)
	return found
}

// evaluates holds if a subschema of n that the value meets looks at the member.
func (l *logic) evaluates(e evaluation, self bool) formula {
	n := e.n
	if e.index < 0 && (n.byName[e.name] != nil || !self && n.otherKeys != nil) ||
		e.index >= 0 && (e.index < len(n.prefix) || n.rest != nil || !self && n.otherRest != nil) {
		return solve.True
	}
	if f, known := l.evaluated[e]; known && !self {
		return f
	}
	var ways []formula
	through := func(sub *node, taken formula) {
		if sub != nil {
			ways = append(ways, l.And(taken, l.evaluates(evaluation{sub, e.name, e.index}, false)))
		}
	}
	for _, sub := range n.all {
		through(sub, solve.True)
	}
	for _, sub := range slices.Concat(n.anyOf, n.oneOf, []*node{n.when}) {
		through(sub, l.of(sub))
	}
	through(n.then, l.of(n.when))
	through(n.orElse, l.of(n.when).Not())
	for _, d := range n.dependents {
		through(d.schema, l.present(d.name))
	}
	f := l.Or(ways...)
	if !self {
		l.evaluated[e] = f
	}
	return f
}

func (l *logic) unevaluatedProperties(n *node) formula {
	always, rule := inPlace([]*node{n}, false), l.of(n.otherKeys)
	var covered []formula
	for _, sub := range always {
		if sub.additional != nil || sub != n && sub.otherKeys != nil {
			return solve.True
		}
		covered = append(covered, l.named(sub))
	}
	var parts []formula
	sure := l.Or(covered...)
	for _, sub := range inPlace([]*node{n}, true) {
		if slices.Contains(always, sub) {
			continue
		}
		if sub.additional != nil || sub.otherKeys != nil || sub.patterns != nil {
			return l.opaque(n, solve.Object)
		}
		covered = append(covered, l.named(sub))
		for _, p := range sub.properties {
			parts = append(parts, l.Or(l.evaluates(evaluation{n, p.name, -1}, true),
				l.Each(l.And(l.names([]string{p.name}), sure.Not()), rule)))
		}
	}
	return l.And(append(parts, l.Each(l.Or(covered...).Not(), rule))...)
}

func (l *logic) unevaluatedItems(n *node) formula {
	longest, rule := 0, l.of(n.otherRest)
	for _, sub := range inPlace([]*node{n}, true) {
		if longest = max(longest, len(sub.prefix)); sub.contains != nil {
			return l.opaque(n, solve.Array)
		}
	}
	parts := []formula{l.Or(l.evaluates(evaluation{n: n, index: longest}, true), l.Items(longest, rule))}
	for i := range longest {
		parts = append(parts, l.Or(l.evaluates(evaluation{n: n, index: i}, true), l.Item(i, rule)))
	}
	return l.And(parts...)
}

// opaque leaves a subschema to the validator. Two are alike only if they are
// spelled alike and refer to nothing.
func (l *logic) opaque(n *node, kinds solve.Kinds) formula {
	name := string(n.raw.Canonical())
	if hasReference(n.raw) {
		name += l.key([]*node{n})
	}
	return l.Test(kinds, name, func(v ljson.Value) bool {
		err := n.owner.validate(n, v)
		if errors.Is(err, ErrLimit) {
			l.Allow(-1)
		}
		return err == nil
	})
}

func hasReference(text ljson.Value) bool {
	return bytes.Contains(text, []byte(`$ref"`)) || bytes.Contains(text, []byte(`Ref"`))
}
