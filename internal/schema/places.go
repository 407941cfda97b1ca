package schema

import (
	"math/big"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema/internal/solve"
)

// The limits on the places of one schema, which may be recursive.
const (
	maxPlaces     = 500
	maxPlaceDepth = 6
	maxEdgeSize   = 1 << 16 // of a text or a list that is built to reach a bound
)

// Place is a property or an item that a schema declares, in one of its alternatives.
// The whole value is a place too.
type Place struct {
	// Path leads to it. The first item of a list stands for all.
	Path ljson.Path
	// Listed are the values of its enum or const.
	Listed              []ljson.Value
	Default             ljson.Value
	Format, Description string

	logic *logic
	view  *view
	// within turns a statement about the place into one about the whole value.
	within func(formula) formula
}

// Places returns those of the schema, the outer ones first. They share a solver, and
// so are not safe for concurrent use. all is false if a limit cut them short.
func (s *Schema) Places() (places []Place, all bool) {
	l := newLogic(MaxSteps)
	add := func(path ljson.Path, nodes []*node, within func(formula) formula) {
		u := l.union(nodes)
		description, _ := u.annotation("description")
		preset, _ := u.annotation("default")
		for _, v := range u.views {
			p := Place{Path: path, Default: preset, Description: description.Str(), logic: l, view: v, within: within}
			if n := v.lister(); n != nil {
				p.Listed = n.values()
			}
			if n := v.find(func(n *node) bool { return n.raw.Get("format").Exists() }); n != nil {
				p.Format = n.raw.Get("format").Str()
			}
			places = append(places, p)
		}
	}
	whole := l.declared(l.union([]*node{s.root}), anyEntries)
	add(nil, []*node{s.root}, func(f formula) formula { return l.And(whole, f) })
	for i := 0; i < len(places); i++ {
		p, v := places[i], places[i].view
		if (len(places) >= maxPlaces || len(p.Path) >= maxPlaceDepth) && (len(v.names) > 0 || v.item(0) != nil) {
			return places, false
		}
		for _, name := range v.names {
			add(append(slices.Clip(p.Path), ljson.Step{Key: name, Index: -1}), l.property(v, name), func(f formula) formula {
				return p.within(l.And(v.formula, l.present(name), l.Property(name, f)))
			})
		}
		for at := 0; v.kinds&solve.Array != 0 && at <= v.tuple() && v.item(at) != nil; at++ {
			add(append(slices.Clip(p.Path), ljson.Step{Index: at}), v.item(at), func(f formula) formula {
				return p.within(l.And(v.formula, l.Is(solve.Array), l.MinSize(solve.Array, at+1), l.Item(at, f)))
			})
		}
	}
	return places, true
}

// Parameter names the place at a path whatever its positions, as in edits[].oldText.
func Parameter(path ljson.Path) string {
	var b strings.Builder
	for _, step := range path {
		if step.Index >= 0 {
			b.WriteString("[]")
		} else {
			b.WriteString("." + step.Key)
		}
	}
	return strings.TrimPrefix(b.String(), ".")
}

// Takes reports whether the place's type allows values of a kind.
func (p Place) Takes(kind ljson.Kind) bool {
	kinds := [...]solve.Kinds{ljson.Null: solve.Null, ljson.Bool: solve.Bool, ljson.Number: solve.Number, ljson.String: solve.String, ljson.Array: solve.Array, ljson.Object: solve.Object}
	return p.view != nil && p.view.kinds&kinds[kind] != 0
}

func (p Place) solve(all ...formula) ljson.Value {
	p.logic.Allow(MaxSteps / 10)
	return p.logic.Solve(all...).Value
}

// Example returns a small whole value that the schema accepts and that has this place,
// or nothing if none is found.
func (p Place) Example() ljson.Value { return p.solve(p.within(p.view.formula)) }

// Edges returns values for the place that lie on each side of each of its demands:
// every listed value, one of each kind, those at each bound, and for each demand one
// that meets all the others. Validate tells which are which.
func (p Place) Edges() []ljson.Value {
	l, v := p.logic, p.view
	edges := slices.Clone(p.Listed)
	var clauses []clause
	shape := []formula{l.formats(v)}
	for _, n := range v.nodes {
		clauses, shape = append(clauses, l.clausesOf(n)...), append(shape, l.members(n))
		for _, name := range n.Required {
			shape = append(shape, l.Has(name))
		}
		edges = append(append(edges, n.raw.Get("default")), n.raw.Get("examples").List()...)
		for _, bound := range []*big.Rat{n.Minimum, n.ExclusiveMinimum, n.Maximum, n.ExclusiveMaximum} {
			for step := int64(-1); bound != nil && step <= 1; step++ {
				edges = append(edges, spellNumber(new(big.Rat).Add(bound, big.NewRat(step, 1))))
			}
		}
		edges = append(edges, p.sized(solve.String, n.MinLength, n.MaxLength)...)
		edges = append(edges, p.sized(solve.Array, n.MinItems, n.MaxItems, new(2))...)
	}
	for kind := solve.String; kind <= solve.Null; kind <<= 1 {
		if v.kinds&kind != 0 {
			edges = append(edges, p.solve(v.formula, l.formats(v), l.Is(kind)))
		} else {
			edges = append(edges, p.solve(l.Is(kind)))
		}
	}
	if p.Listed != nil {
		edges = append(edges, p.solve(l.Is(v.kinds), l.Enum(p.Listed...).Not()))
	}
	for broken := range clauses {
		all := append(slices.Clone(shape), l.Is(v.kinds))
		for i, c := range clauses {
			if all = append(all, c.formula); i == broken {
				all[len(all)-1] = c.formula.Not()
			}
		}
		edges = append(edges, p.solve(all...))
	}
	return slices.DeleteFunc(edges, func(v ljson.Value) bool { return !v.Exists() })
}

// sized returns a valid text or list of each of the sizes.
func (p Place) sized(kind solve.Kinds, sizes ...*int) (values []ljson.Value) {
	l := p.logic
	for _, size := range sizes {
		if size != nil && *size <= maxEdgeSize && p.view.kinds&kind != 0 {
			values = append(values, p.solve(p.view.formula, l.formats(p.view), l.declaredItems(p.view, anyEntries), l.Is(kind), l.MinSize(kind, *size), l.MaxSize(kind, *size)))
		}
	}
	return values
}

func spellNumber(n *big.Rat) ljson.Value {
	digits, _ := n.FloatPrec() // exact, since n was read from decimals
	return ljson.Value(n.FloatString(digits))
}
