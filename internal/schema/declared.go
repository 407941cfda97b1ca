package schema

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema/internal/solve"
)

// MaxSteps is the budget of solver steps for one example, and for each direction
// of one comparison.
const MaxSteps = 1_000_000

// Example returns a small value that the schema accepts, formats included. It has
// only the properties that it must have, takes defaults and examples where they
// fit, and is the same on every run.
func (s *Schema) Example() (ljson.Value, error) {
	l := newLogic(MaxSteps)
	root := l.union([]*node{s.root})
	r := l.Solve(l.Is(solve.Object), l.declared(root, anyEntries))
	for _, looser := range []formula{l.declared(root, anyEntries), root.formula} {
		if r.Verdict != solve.Found {
			r = l.Solve(looser)
		}
	}
	switch r.Verdict {
	case solve.None:
		return nil, errors.New("the schema accepts no value")
	case solve.Unknown:
		return nil, fmt.Errorf("no valid value was found: %s", r.Why)
	}
	if err := s.Validate(r.Value); err != nil {
		return nil, fmt.Errorf("no valid value was found: %w", err)
	}
	return r.Value, nil
}

// reading says which properties an object may have besides those that it declares.
type reading int

const (
	anyEntries reading = iota // one that says nothing of its properties is a map of anything
	noEntries
	anyProperties // all that it accepts
)

// declared holds for the values that someone who follows the schema would write:
// valid ones that have only declared properties and keep to their formats.
func (l *logic) declared(u *union, r reading) formula {
	if u.declared[r] == 0 {
		u.declared[r] = l.Lazy(func() formula {
			alternatives := make([]formula, len(u.views))
			for i, v := range u.views {
				alternatives[i] = l.And(v.formula, l.hints(v), l.formats(v), l.declaredProperties(v, r), l.declaredItems(v, r))
			}
			return l.Or(alternatives...)
		})
	}
	return u.declared[r]
}

// declaredAt puts off the work on a member until the solver comes to it.
func (l *logic) declaredAt(r reading, nodes func() []*node) formula {
	return l.Lazy(func() formula {
		if nodes := nodes(); nodes != nil {
			return l.declared(l.union(nodes), r)
		}
		return solve.True
	})
}

func (l *logic) hints(v *view) formula {
	var values []ljson.Value
	for _, n := range v.nodes {
		values = append(append(values, n.raw.Get("default")), n.raw.Get("examples").List()...)
	}
	return l.Prefer(slices.DeleteFunc(values, func(v ljson.Value) bool {
		return v.Kind() <= ljson.Null || v.Kind() >= ljson.Array || v.Is("") || v.Kind() == ljson.Number && checkNumber(v) != nil
	})...)
}

// formats holds for the values that are in the view's formats.
func (l *logic) formats(v *view) formula {
	var parts []formula
	for _, n := range v.nodes {
		parts = append(parts, l.format(n.raw.Get("format").Str()))
	}
	return l.And(parts...)
}

// format is True for a format that the TypeScript SDK does not check.
func (l *logic) format(name string) formula {
	if name == "" || formatCheckers()[name] == nil {
		return solve.True
	}
	checker := formatCheckers()[name]()
	kinds := solve.String
	if name == "int32" {
		kinds = solve.Number
	}
	return l.Test(kinds, name, func(v ljson.Value) bool { return checker.Validate(v) == nil })
}

// isMap reports whether the view declares values for names that it does not list.
func (l *logic) isMap(v *view) bool {
	f := l.all(v.extras())
	return f != solve.True && f != solve.False
}

// isFreeForm reports whether the view says nothing of any property.
func (v *view) isFreeForm() bool {
	return len(v.names) == 0 && v.find(func(n *node) bool { return n.patterns != nil || n.raw.Get("properties").Exists() }) == nil
}

// declaredNames holds for the names of the properties that the view declares.
func (l *logic) declaredNames(v *view) formula {
	if v.declaredNames != nil {
		return *v.declaredNames
	}
	if l.isMap(v) {
		return solve.True
	}
	parts := []formula{l.names(v.names)}
	for _, n := range slices.Concat(v.nodes, v.maybe) {
		for _, p := range n.patterns {
			parts = append(parts, l.Matches(p.pattern))
		}
	}
	v.declaredNames = new(l.Or(parts...))
	return *v.declaredNames
}

func (l *logic) declaredProperties(v *view, r reading) formula {
	if v.kinds&solve.Object == 0 || r == anyEntries && v.isFreeForm() && !l.isMap(v) {
		return solve.True
	}
	var parts []formula
	if r != anyProperties {
		parts = append(parts, l.Each(l.declaredNames(v).Not(), solve.False))
	}
	for _, name := range v.properties {
		parts = append(parts, l.Property(name, l.declaredAt(r, func() []*node { return l.property(v, name) })))
	}
	if l.isMap(v) && v.patterns() == nil {
		parts = append(parts, l.Each(l.names(v.names).Not(), l.declaredAt(r, v.extras)))
	}
	return l.And(parts...)
}

func (l *logic) declaredItems(v *view, r reading) formula {
	length := v.tuple()
	if v.kinds&solve.Array == 0 || length == 0 && v.item(0) == nil {
		return solve.True
	}
	parts := []formula{l.Items(length, l.declaredAt(r, func() []*node { return v.item(length) }))}
	for i := range length {
		parts = append(parts, l.Item(i, l.declaredAt(r, func() []*node { return v.item(i) })))
	}
	return l.And(parts...)
}
