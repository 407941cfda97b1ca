package schema

import (
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema/internal/solve"
	"github.com/mcpreel/mcpreel/internal/text/rename"
)

func (x *pair) compareObjects() {
	x.Spend(4 * (len(x.a.names) + len(x.b.names)))
	renamed := x.renames()
	x.compareUnlisted(renamed)
	x.withoutForeignNames(x.b)
	for _, name := range x.a.names {
		if other, ok := renamed.fromA[name]; ok {
			x.compareRenamed(name, other)
		} else {
			x.compareProperty(name)
		}
	}
	for _, name := range x.b.names {
		if !x.a.mentioned[name] && x.declaresName(x.a, name) {
			x.descendTo(name)
		}
		if _, ok := renamed.fromB[name]; !ok && x.b.requirer(name) != nil {
			x.compareRequired(name)
		}
	}
	x.compareExtras()
}

// compareUnlisted finds the optional fields that an open output no longer declares.
// A reader of the old schema counts on their types, and they may now hold anything.
func (x *pair) compareUnlisted(renamed renames) {
	if x.input || !x.harmful || x.whole == nil {
		return
	}
	for _, name := range x.b.properties {
		elsewhere := func(v *view) bool { return v != x.b && v.mentioned[name] }
		if x.b.requirer(name) != nil || x.declaresName(x.a, name) || slices.ContainsFunc(x.alternatives, elsewhere) {
			continue
		}
		c := x.atProperty(Change{Topic: Property, Subject: x.child(name)}, name)
		if other, ok := renamed.fromB[name]; ok {
			c = x.atProperty(Change{Topic: Renamed, Subject: x.child(name), Name: other}, other)
		}
		strict := x.declares
		x.declares = x.declared(x.union([]*node{x.from.root}), anyProperties)
		c, _ = x.prove(x.place, c, x.Property(name, x.all(x.property(x.b, name))).Not())
		x.declares = strict
		if c.Proof == Witnessed {
			c.Narrowed, c.Case = true, x.variant // as the walk the other way has it
			x.found.add(c)
		}
	}
}

// withoutForeignNames leaves out the values with a property that only the views
// know. Nobody who follows a sends one, so giving it a type is no gap.
func (x *pair) withoutForeignNames(views ...*view) {
	var absent []formula
	for _, v := range views {
		for _, name := range v.names {
			if x.whole != nil && !x.declaresName(x.a, name) {
				absent = append(absent, x.Has(name).Not())
			}
		}
	}
	x.place = x.given(x.place, x.And(absent...))
}

// declaresName reports whether the view lists the name, or covers it by a
// pattern or as a map.
func (x *pair) declaresName(v *view, name string) bool {
	return v.mentioned[name] || x.Holds(x.declaredNames(v), ljson.NewString(name))
}

func (x *pair) child(name string) string {
	return place{subject: x.subject}.inside("."+name, nil).subject
}

func (x *pair) descendTo(name string) {
	x.descend("."+name, x.property(x.a, name), x.property(x.b, name), func(f formula) formula { return x.Property(name, f) })
}

// atProperty points a change at a property's declaration, or where it would be.
func (x *pair) atProperty(c Change, name string) Change {
	n := x.anchored(func(n *node) bool { return n.byName[name] != nil })
	if n.byName[name] != nil {
		return c.at(n.byName[name], "")
	}
	c = c.at(n, "properties")
	c.Pointer = ljson.Below(c.Pointer, name)
	return c
}

func (x *pair) compareProperty(name string) {
	if x.a.declarer(name) == nil || x.b.declarer(name) != nil || x.declaresName(x.b, name) && x.b.requirer(name) == nil {
		x.descendTo(name)
		return
	}
	allowed := x.Property(name, x.all(x.property(x.b, name)))
	x.met = append(x.met, allowed)
	if x.all(x.property(x.a, name)) == solve.False {
		return
	}
	c := x.atProperty(Change{Topic: Property, Subject: x.child(name)}, name)
	// An old property that an open object no longer declares is valid still, but
	// may be ignored in an input, and be anything in an output.
	dropped := x.forward && (x.input || allowed == solve.True)
	if c, proven := x.prove(x.place, c, allowed.Not()); proven && x.harmful {
		x.record(x.place, c)
	} else if !x.Spent() {
		if dropped {
			c.Proof = Unchecked
		}
		x.record(x.place, c)
	}
}

func (x *pair) compareRequired(name string) {
	x.met = append(x.met, x.Has(name))
	if x.a.requirer(name) != nil {
		return
	}
	c := Change{Topic: Required, Subject: x.child(name), Name: name, Defaulted: x.defaulted(name)}
	c.Avoidable = x.forward && slices.ContainsFunc(x.rivals, func(v *view) bool { return v.requirer(name) == nil })
	if x.a.declarer(name) == nil {
		c.Old, c.New = ordered(x.walk, "", name)
	}
	x.ask(x.place, c.at(x.anchored(func(n *node) bool { return slices.Contains(n.Required, name) }), "required"), x.Has(name).Not())
}

// defaulted reports whether a caller may count on the server to fill in a property.
func (x *pair) defaulted(name string) bool {
	value, _ := x.union(x.property(x.b, name)).annotation("default")
	return x.input && x.forward && value.Exists()
}

// renames holds the same pairs of names, by the side that each is on.
type renames struct{ fromA, fromB map[string]string }

func (x *pair) renames() renames {
	before, after := ordered(x.walk, x.a, x.b)
	gone, goneUnions := x.onlyIn(before, after)
	added, addedUnions := x.onlyIn(after, before)
	x.Spend(len(gone) * len(added))
	r := renames{map[string]string{}, map[string]string{}}
	for i, j := range rename.Match(gone, added, func(i, j int) (bonus float64) {
		if goneUnions[i].kinds()&addedUnions[j].kinds()&^solve.Null == 0 {
			return -rename.Threshold
		}
		if goneUnions[i].formula == addedUnions[j].formula {
			bonus++
		}
		if before.requirer(gone[i].Name) != nil && after.requirer(added[j].Name) != nil {
			bonus++
		}
		return bonus
	}) {
		a, b := ordered(x.walk, gone[i].Name, added[j].Name)
		r.fromA[a], r.fromB[b] = b, a
	}
	return r
}

// onlyIn returns the properties of v that other does not mention.
func (x *pair) onlyIn(v, other *view) (items []rename.Item, unions []*union) {
	for _, name := range v.properties {
		if !other.mentioned[name] {
			u := x.union(x.property(v, name))
			description, _ := u.annotation("description")
			items, unions = append(items, rename.Item{Name: name, Description: description.Str()}), append(unions, u)
		}
	}
	return items, unions
}

// compareRenamed reports a property that a calls name and b calls other. It has a
// witness if b turns the old name away or insists on the new one.
func (x *pair) compareRenamed(name, other string) {
	allowed, required := x.Property(name, x.all(x.property(x.b, name))), solve.True
	if x.b.requirer(other) != nil {
		required = x.Has(other)
	}
	x.met = append(x.met, allowed, required)
	if !x.harmful {
		return
	}
	oldName, newName := ordered(x.walk, name, other)
	c := x.atProperty(Change{Topic: Renamed, Subject: x.child(oldName), Name: newName}, newName)
	// The gaps that are only warnings on their own don't make a rename an error.
	grave := []formula{allowed, required}
	if !x.input {
		grave[0] = solve.True
	}
	if x.defaulted(other) {
		grave[1] = solve.True
	}
	gap := x.And(grave...).Not()
	proven, ok := x.prove(x.place, c, x.And(x.Has(name), gap))
	if !ok {
		proven, ok = x.prove(x.place, c, gap)
	}
	if !ok {
		proven.Proof = Unchecked
	}
	if x.whole != nil {
		proven.shows, proven.logic = x.whole(x.And(allowed, required).Not()), x.logic
	}
	x.record(x.place, proven)
}

// compareExtras takes the properties that neither side lists by name.
func (x *pair) compareExtras() {
	unlisted := x.names(slices.Concat(x.a.names, x.b.names)).Not()
	rest := []formula{unlisted}
	for _, p := range x.b.patterns() {
		from := x.a.underPattern(p.pattern)
		if x.a.patterns() == nil {
			from = x.a.extras()
		}
		names := x.And(unlisted, x.Matches(p.pattern))
		x.descend("./"+p.pattern.String()+"/", from, x.b.underPattern(p.pattern), func(f formula) formula { return x.Each(names, f) })
		rest = append(rest, x.Matches(p.pattern).Not())
	}
	all := func(f formula) formula { return x.Each(x.And(rest...), f) }
	if x.all(x.b.extras()) != solve.False {
		if x.a.patterns() != nil {
			x.descend(".*", nil, x.b.extras(), all)
		} else if x.all(x.a.extras()) != solve.False {
			x.descend(".*", x.a.extras(), x.b.extras(), all)
		}
		return
	}
	x.met = append(x.met, all(solve.False))
	keyword := "additionalProperties"
	if x.b.find(having(keyword)) == nil {
		keyword = "unevaluatedProperties"
	}
	if c, ok := x.prove(x.place, Change{Topic: Closed}.at(x.anchored(having(keyword)), keyword), all(solve.False).Not()); ok {
		if c.Proof == Witnessed && (x.isMap(x.a) || !x.a.isFreeForm()) {
			c.Topic = Entries
		}
		x.record(x.place, c)
	}
}
