package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/schema/internal/solve"
)

// pair is the comparison of one alternative with its counterpart, for values of
// one type.
type pair struct {
	*walk
	place
	a, b *view
	// met are the demands of b that have been asked about.
	met []formula
}

func (w *walk) compareViews(p place, a, b *view, kinds solve.Kinds) {
	if w.Spend(8); w.Spent() {
		return
	}
	x := pair{walk: w, place: w.given(p, a.formula), a: a, b: b}
	if x.whole != nil && w.Solve(a.formula, w.Is(kinds), b.formula.Not()).Verdict == solve.None {
		x.whole = nil
	} else if x.whole != nil && w.Solve(x.whole(solve.True)).Verdict == solve.None {
		x.whole, w.masked = nil, true
	}
	switch kinds {
	case solve.Object:
		x.compareObjects()
	case solve.Array:
		x.compareItems()
	default:
		x.compareFormats(kinds)
	}
	clauses := slices.DeleteFunc(w.viewClauses(b), func(c clause) bool { return c.kinds&kinds == 0 })
	for _, c := range clauses {
		if c.topic != Condition {
			x.compareClause(c)
		}
	}
	if kinds == solve.Object && len(x.alternatives) > 2 {
		x.withoutForeignNames(x.alternatives...)
	}
	x.compareConditions(clauses)
}

func (l *logic) viewClauses(v *view) (clauses []clause) {
	for _, n := range v.nodes {
		clauses = append(clauses, l.clausesOf(n)...)
	}
	return clauses
}

// anchored returns a subschema of the new side to point a change at: the one that
// passes the test, else the one that does most of the describing.
func (x *pair) anchored(test func(*node) bool) *node {
	_, after := ordered(x.walk, x.a, x.b)
	return cmp.Or(after.find(test), after.find(func(n *node) bool { return n.properties != nil }),
		after.find(func(n *node) bool { return n.Types != nil }), x.anchor)
}

// having tests a subschema for a keyword.
func having(keyword string) func(*node) bool {
	return func(n *node) bool { return n.raw.Get(keyword).Exists() }
}

func (x *pair) compareClause(c clause) {
	x.met = append(x.met, c.formula)
	if x.whole == nil || x.Solve(x.a.formula, x.Is(c.kinds), c.formula.Not()).Verdict == solve.None {
		return
	}
	change := Change{Topic: c.topic, Name: c.detail}
	before, after := ordered(x.walk, x.a, x.b)
	related := func(v *view) []clause {
		return slices.DeleteFunc(x.viewClauses(v), func(other clause) bool {
			if c.isSafeInteger() {
				return !other.isSafeInteger()
			}
			return other.topic != c.topic || c.topic == Dependency && other.detail != c.detail
		})
	}
	change.Old, change.New = spellClauses(related(before)), spellClauses(related(after))
	keyword := c.keyword
	if c.isSafeInteger() { // the two bounds come together, and make one change
		change.Topic, change.Name, keyword = SafeInteger, "", ""
	}
	if now := related(after); len(now) > 0 {
		keyword = now[0].keyword
	}
	x.ask(x.place, change.at(x.anchored(having(keyword)), keyword), c.formula.Not())
}

func (c clause) isSafeInteger() bool { return c.detail == safeInteger && c.topic != Dependency }

func spellClauses(clauses []clause) string {
	var parts []string
	for _, c := range clauses {
		switch value := c.owner.raw.Get(c.keyword); {
		case c.topic == Unique:
			parts = append(parts, c.keyword)
		case c.topic == Pattern:
			parts = append(parts, "pattern /"+value.Str()+"/")
		case c.topic == Dependency:
			parts = append(parts, value.Get(c.detail).String())
		case c.topic == Contains && c.keyword != "contains":
			parts = append(parts, fmt.Sprintf("%s %s of %s", c.keyword, value, c.owner.contains.raw))
		case strings.HasPrefix(c.keyword, "exclusive") && value.True():
			parts = append(parts, c.keyword+" "+c.owner.raw.Get("m"+c.keyword[len("exclusiveM"):]).String())
		default:
			parts = append(parts, c.keyword+" "+value.String())
		}
	}
	return strings.Join(parts, " and ")
}

// compareConditions takes what is left of b once its other demands are met: its
// conditions from the innermost out, and last b as a whole.
func (x *pair) compareConditions(clauses []clause) {
	if x.whole == nil {
		return
	}
	if n := x.b.lister(); n != nil {
		x.ask(x.place, Change{Topic: Condition, Name: "enum"}.at(x.anchored(having("enum")), ""), x.enum(n).Not())
		x.met = append(x.met, x.enum(n))
	}
	for _, c := range slices.Backward(clauses) {
		if c.topic == Condition && c.keyword != "anyOf" && c.keyword != "oneOf" {
			x.compareCondition(c)
		}
	}
	for _, c := range slices.Backward(clauses) {
		if c.keyword == "anyOf" || c.keyword == "oneOf" {
			x.compareCondition(c)
		}
	}
	x.compareCondition(clause{formula: x.b.formula})
}

func (x *pair) compareCondition(c clause) {
	change := Change{Topic: Condition, Name: c.keyword}.at(x.anchored(having(c.keyword)), c.keyword)
	x.ask(x.place, change, x.And(x.And(x.met...), c.formula.Not()))
	x.met = append(x.met, c.formula)
}

// compareFormats reports a format that b has and a does not imply. Validators
// differ on formats, so there is no witness; Values may hold a sample.
func (x *pair) compareFormats(kinds solve.Kinds) {
	spell := func(v *view) string {
		if n := v.find(having("format")); n != nil {
			return n.raw.Get("format").Str()
		}
		return ""
	}
	had, has := spell(x.a), spell(x.b)
	if had == has || has == had+"-reference" || has == "iso-"+had || had == "url" && strings.HasPrefix(has, "uri") {
		return
	}
	r := x.Solve(x.a.formula, x.Is(kinds), x.formats(x.a), x.formats(x.b).Not())
	if r.Verdict == solve.None {
		return
	}
	c := Change{Topic: Format}.at(x.anchored(having("format")), "format")
	if had != "" {
		had = "format " + had
	}
	c.Old, c.New = ordered(x.walk, had, "format "+has)
	if x.harmful {
		c.Proof = Unchecked
	}
	if r.Verdict == solve.Found {
		c.Values = append(c.Values, r.Value)
	}
	x.record(x.place, c)
}

func (x *pair) compareItems() {
	length := max(x.a.tuple(), x.b.tuple())
	for i := range length {
		x.descend(fmt.Sprintf("[%d]", i), x.a.item(i), x.b.item(i), func(f formula) formula { return x.Item(i, f) })
	}
	x.descend("[]", x.a.item(length), x.b.item(length), func(f formula) formula { return x.Items(length, f) })
}

// descend compares a member. all says that every such member meets a formula.
func (x *pair) descend(name string, from, to []*node, all func(formula) formula) {
	x.met = append(x.met, all(x.all(to)))
	x.pending = append(x.pending, step{x.inside(name, all), from, to})
}
