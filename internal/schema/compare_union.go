package schema

import (
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema/internal/solve"
)

// compareUnions deals with types and listed values, and then pairs off the
// alternatives of each type.
func (w *walk) compareUnions(p place, from, to *union) {
	fromKinds, toKinds := from.kinds(), to.kinds()
	before, after := ordered(w, from, to)
	if numbers, finite := to.values(solve.Number); finite && numbers != nil {
		toKinds |= solve.Number // a list of numbers is no type of its own
	}
	if lost := fromKinds &^ toKinds; lost != 0 {
		c := Change{Topic: Type, Old: spellKinds(before.kinds()), New: spellKinds(after.kinds())}
		if c.Old == c.New { // only a oneOf or a not takes the integers out of the numbers
			c = Change{Topic: Condition}
		}
		w.ask(p, c.at(after.holder("type")), w.Is(lost))
	}
	limited := fromKinds & toKinds &^ to.unlisted()
	if limited != 0 {
		w.compareValues(p, from, to, limited)
	}
	for _, group := range []solve.Kinds{solve.String, solve.Number, solve.Object, solve.Array, solve.Bool, solve.Null} {
		if kinds := fromKinds & toKinds & group &^ limited; kinds != 0 {
			w.pairViews(w.given(p, w.Is(kinds)), from.of(kinds), to.of(kinds), kinds)
		}
	}
}

func (u *union) kinds() (kinds solve.Kinds) {
	for _, v := range u.views {
		kinds |= v.kinds
	}
	return kinds
}

// unlisted returns the kinds of which the union takes more than listed values.
func (u *union) unlisted() (kinds solve.Kinds) {
	for _, v := range u.views {
		if v.lister() == nil {
			kinds |= v.kinds
		}
	}
	return kinds
}

// of returns the views that take a value of one of the kinds.
func (u *union) of(kinds solve.Kinds) []*view {
	return slices.DeleteFunc(slices.Clone(u.views), func(v *view) bool { return v.kinds&kinds == 0 })
}

// holder returns the first of the keywords that the union has and the subschema
// that has it, or else the union's first subschema.
func (u *union) holder(keywords ...string) (*node, string) {
	for _, keyword := range keywords {
		if _, n := u.annotation(keyword); n != nil && (len(u.views) == 1 || keyword == "enum") {
			return n, keyword
		}
	}
	if len(u.nodes) == 0 {
		return nil, ""
	}
	return u.nodes[0], ""
}

// values returns the values of the kinds that the union lists, and whether it
// takes no others.
func (u *union) values(kinds solve.Kinds) (values []ljson.Value, finite bool) {
	finite = true
	seen := map[string]bool{}
	for _, v := range u.of(kinds) {
		if v.lister() == nil {
			finite = false
			continue
		}
		for _, value := range v.lister().values() {
			if key := string(value.Canonical()); solve.KindOf(value)&kinds != 0 && !seen[key] {
				seen[key], values = true, append(values, value)
			}
		}
	}
	return values, finite
}

func spellKinds(kinds solve.Kinds) string {
	if kinds == solve.Any {
		return "any type"
	}
	if kinds&solve.Fraction != 0 {
		kinds |= solve.Number
	}
	var names []string
	for _, t := range typeNames {
		if kinds&t.kinds == t.kinds {
			names, kinds = append(names, t.name), kinds&^t.kinds
		}
	}
	return strings.Join(names, " or ")
}

// compareValues takes the kinds of which to accepts listed values only.
func (w *walk) compareValues(p place, from, to *union, kinds solve.Kinds) {
	if p.whole == nil {
		return
	}
	c := Change{Topic: Values}
	if values, finite := from.values(kinds); finite {
		c.Values = w.lostValues(values, from.formula, to.formula)
	} else {
		values, _ = to.values(kinds)
		c.Old, c.New = ordered(w, "", string(ljson.NewArray(values...).Compact()))
	}
	_, after := ordered(w, from, to)
	w.ask(p, c.at(after.holder("enum", "const")), w.Is(kinds))
}

func (w *walk) lostValues(values []ljson.Value, from, to formula) []ljson.Value {
	return slices.DeleteFunc(values, func(v ljson.Value) bool { return !w.Holds(from, v) || w.Holds(to, v) })
}

// pairViews compares each view of from with its counterparts in to.
func (w *walk) pairViews(p place, from, to []*view, kinds solve.Kinds) {
	p.alternatives, p.rivals = slices.Concat(from, to), nil
	if len(from) == 1 && len(to) == 1 {
		w.compareViews(p, from[0], to[0], kinds)
		return
	}
	if tag, ok := w.tag(from, to); ok && kinds == solve.Object {
		for _, a := range from {
			w.pairByTag(p, a, to, tag)
		}
		return
	}
	if len(from) == 1 {
		p.rivals = to
	}
	var formulas []formula
	for _, b := range to {
		formulas = append(formulas, b.formula)
	}
	accepted := w.Or(formulas...)
	for _, a := range from {
		if a.lister() != nil && slices.ContainsFunc(to, func(b *view) bool { return b.lister() != nil }) {
			w.ask(p, Change{Topic: Values, Values: w.lostValues(a.lister().values(), a.formula, accepted)}, a.formula)
		} else if b := w.counterpart(a, from, to); b != nil {
			w.compareViews(p, a, b, kinds)
		} else {
			w.ask(p, Change{Topic: Variant, Name: "with " + string(ljson.NewStrings(a.names))}, a.formula)
		}
	}
}

// tagValues returns the values to which a view limits a property, or nil.
func (w *walk) tagValues(v *view, name string) []ljson.Value {
	w.Spend(4)
	if v.declarer(name) == nil {
		return nil
	}
	if values, finite := w.union(w.property(v, name)).values(solve.Any); finite {
		return values
	}
	return nil
}

// tag returns the property that tells the alternatives apart: each view of to
// lists values for it, and no two views of a side share one.
func (w *walk) tag(from, to []*view) (string, bool) {
	views := to
	if len(to) == 1 {
		views = from
	}
	for _, name := range views[0].properties {
		var all []ljson.Value
		lists := func(v *view) bool {
			values := w.tagValues(v, name)
			all = append(all, values...)
			return values != nil
		}
		if w.tagValues(to[0], name) != nil && !slices.ContainsFunc(views, func(v *view) bool { return !lists(v) }) && solve.Distinct(all) {
			return name, true
		}
	}
	return "", false
}

func (w *walk) pairByTag(p place, a *view, to []*view, tag string) {
	takes := w.all(w.property(a, tag))
	var paired []formula
	for _, b := range to {
		values := w.tagValues(b, tag)
		i := slices.IndexFunc(values, func(v ljson.Value) bool { return w.Holds(takes, v) })
		if i < 0 {
			continue
		}
		guard := w.Property(tag, w.Enum(values...))
		within := w.given(p, guard)
		within.variant = tag + " is " + values[i].String()
		w.compareViews(within, a, b, solve.Object)
		paired = append(paired, guard)
	}
	c := Change{Topic: Variant, Name: "with any other " + tag}
	if values := w.tagValues(a, tag); values != nil {
		var lost []string
		for _, v := range values {
			if !w.Holds(w.Or(paired...), ljson.NewObject(ljson.M(tag, v))) {
				lost = append(lost, v.String())
			}
		}
		c.Name = "where " + tag + " is " + strings.Join(lost, " or ")
	}
	w.ask(p, c, w.And(a.formula, w.Or(paired...).Not()))
}

// counterpart returns the view of to that a most likely became, or nil if each
// has more in common with another view of from.
func (w *walk) counterpart(a *view, from, to []*view) *view {
	if twins := slices.DeleteFunc(slices.Clone(to), func(b *view) bool { return !w.equivalent(a, b) }); len(twins) > 0 {
		best, _ := w.closest(a, twins)
		return best
	}
	best, score := w.closest(a, to)
	if _, rival := w.closest(best, from); len(a.names) > 0 && len(from) > 1 && (score == 0 || score < rival) &&
		w.Solve(a.formula, best.formula.Not()).Verdict != solve.None {
		return nil
	}
	return best
}

// equivalent reports whether two views have the same names and accept the same values.
func (w *walk) equivalent(a, b *view) bool {
	if len(a.names) != len(b.names) || slices.ContainsFunc(a.names, func(name string) bool { return !b.mentioned[name] }) {
		return false
	}
	return w.Solve(a.formula, b.formula.Not()).Verdict == solve.None && w.Solve(b.formula, a.formula.Not()).Verdict == solve.None
}

// closest returns the view that has most in common with a, and a score for that.
func (w *walk) closest(a *view, views []*view) (best *view, score float64) {
	for _, b := range views {
		w.Spend(2 + len(a.names))
		if likeness := w.likeness(a, b); best == nil || likeness > score {
			best, score = b, likeness
		}
	}
	return best, score
}

// likeness is the share of their properties and clauses that two views have in common.
func (w *walk) likeness(a, b *view) float64 {
	shared, all := 0.0, float64(len(a.names)+len(b.names))
	for _, name := range a.names {
		if b.mentioned[name] {
			shared++
			if w.all(w.property(a, name)) == w.all(w.property(b, name)) && (a.requirer(name) == nil) == (b.requirer(name) == nil) {
				shared++
			}
		}
	}
	if a.kinds == solve.Array && b.kinds == solve.Array {
		all++
		if x, y := w.all(a.item(0)), w.all(b.item(0)); x == y {
			shared++
		} else if w.Kinds(x)&w.Kinds(y) != 0 {
			shared += 0.5
		}
	}
	if len(a.nodes) > 0 && len(b.nodes) > 0 && w.of(a.nodes[len(a.nodes)-1]) == w.of(b.nodes[len(b.nodes)-1]) {
		shared++
	}
	if (a.lister() == nil) == (b.lister() == nil) && len(a.names) == 0 {
		shared += 0.25
	}
	return shared / (1 + all)
}
