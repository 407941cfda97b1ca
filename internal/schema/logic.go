package schema

import (
	"math/big"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema/internal/solve"
)

type formula = solve.Formula

// logic turns subschemas into the formulas of one solver. These leave formats
// out, as a validator does by default.
type logic struct {
	*solve.Solver
	formulas map[*node]formula
	clauses  map[*node][]clause
	unions   map[string]*union
	ids      map[*node]int
}

func newLogic(budget int) *logic {
	return &logic{Solver: solve.New(budget), formulas: map[*node]formula{}, clauses: map[*node][]clause{},
		unions: map[string]*union{}, ids: map[*node]int{}}
}

// clause is one demand that a subschema makes of the value itself, as opposed to
// its type, its properties and its items.
type clause struct {
	topic   Topic
	keyword string
	owner   *node
	kinds   solve.Kinds
	formula formula
	// detail tells apart the clauses of one keyword.
	detail string
}

// of returns the formula that holds for the values that n accepts.
func (l *logic) of(n *node) formula {
	const inProgress = formula(-1)
	switch f, known := l.formulas[n]; {
	case n == nil || n.Bool != nil && *n.Bool:
		return solve.True
	case n.Bool != nil:
		return solve.False
	case f == inProgress:
		l.formulas[n] = l.Lazy(func() formula { return l.formulas[n] })
		return l.formulas[n]
	case known:
		return f
	}
	l.formulas[n] = inProgress
	parts := []formula{l.Is(kindsOf(n)), l.enum(n), l.all(n.all), l.members(n)}
	for _, name := range n.Required {
		parts = append(parts, l.Has(name))
	}
	for _, c := range l.clausesOf(n) {
		parts = append(parts, c.formula)
	}
	l.formulas[n] = l.And(parts...)
	return l.formulas[n]
}

func (l *logic) each(nodes []*node) []formula {
	formulas := make([]formula, len(nodes))
	for i, n := range nodes {
		formulas[i] = l.of(n)
	}
	return formulas
}

func (l *logic) all(nodes []*node) formula { return l.And(l.each(nodes)...) }

// typeNames has the wider of two overlapping types first.
var typeNames = [...]struct {
	name  string
	kinds solve.Kinds
}{
	{"string", solve.String}, {"number", solve.Number}, {"integer", solve.Integer}, {"boolean", solve.Bool},
	{"object", solve.Object}, {"array", solve.Array}, {"null", solve.Null},
}

func kindsOf(n *node) (kinds solve.Kinds) {
	if n.Types == nil {
		return solve.Any
	}
	names := n.Types.ToStrings()
	for _, t := range typeNames {
		if slices.Contains(names, t.name) {
			kinds |= t.kinds
		}
	}
	return kinds
}

// values returns what const or enum lists.
func (n *node) values() []ljson.Value {
	switch {
	case n.Const != nil:
		return []ljson.Value{n.raw.Get("const")}
	case n.Enum != nil:
		return n.raw.Get("enum").List()
	}
	return nil
}

func (l *logic) enum(n *node) formula {
	switch {
	case n.Const != nil && n.Enum != nil:
		return l.And(l.Enum(n.values()...), l.Enum(n.raw.Get("enum").List()...))
	case n.Const != nil || n.Enum != nil:
		return l.Enum(n.values()...)
	}
	return solve.True
}

// members returns what n asks of properties and items.
func (l *logic) members(n *node) formula {
	var parts []formula
	for _, p := range n.properties {
		parts = append(parts, l.Property(p.name, l.of(p.schema)))
	}
	for _, p := range n.patterns {
		parts = append(parts, l.Each(l.Matches(p.pattern), l.of(p.schema)))
	}
	if n.additional != nil {
		parts = append(parts, l.Each(l.named(n).Not(), l.of(n.additional)))
	}
	for i, item := range n.prefix {
		parts = append(parts, l.Item(i, l.of(item)))
	}
	return l.And(append(parts, l.Items(len(n.prefix), l.of(n.rest)))...)
}

// named holds for the names that properties and patternProperties cover.
func (l *logic) named(n *node) formula {
	names := make([]string, len(n.properties))
	for i, p := range n.properties {
		names[i] = p.name
	}
	parts := []formula{l.names(names)}
	for _, p := range n.patterns {
		parts = append(parts, l.Matches(p.pattern))
	}
	return l.Or(parts...)
}

func (l *logic) names(names []string) formula { return l.Enum(ljson.NewStrings(names).List()...) }

func (l *logic) clausesOf(n *node) []clause {
	clauses, known := l.clauses[n]
	if !known {
		c := clauseList{logic: l, n: n}
		c.scalars()
		c.collections()
		c.conditions()
		clauses, l.clauses[n] = c.list, c.list
	}
	return clauses
}

// clauseList gathers the clauses of one subschema.
type clauseList struct {
	*logic
	n    *node
	list []clause
}

func (c *clauseList) add(topic Topic, keyword string, kinds solve.Kinds, f formula) {
	c.list = append(c.list, clause{topic: topic, keyword: keyword, owner: c.n, kinds: kinds, formula: f})
}

func (c *clauseList) bound(topic Topic, keyword string, bound *big.Rat, exclusive bool) {
	const safeIntegerLimit = 1<<53 - 1
	if bound == nil {
		return
	}
	f := c.Minimum
	if topic == Maximum {
		f = c.Maximum
	}
	c.add(topic, keyword, solve.Number, f(bound, exclusive))
	if size, _ := bound.Float64(); topic == Maximum && size >= safeIntegerLimit || topic == Minimum && size <= -safeIntegerLimit {
		c.list[len(c.list)-1].detail = safeInteger
	}
}

// safeInteger is the detail of a bound that only excludes numbers that a double
// cannot hold exactly.
const safeInteger = "safe integer"

func (c *clauseList) size(kind solve.Kinds, noun string, least, most *int, lower, upper Topic) {
	if least != nil {
		c.add(lower, "min"+noun, kind, c.MinSize(kind, c.count("min"+noun)))
	}
	if most != nil {
		c.add(upper, "max"+noun, kind, c.MaxSize(kind, c.count("max"+noun)))
	}
}

// count reads a size from the text, since the library lets a huge one overflow.
func (c *clauseList) count(keyword string) int {
	n, _ := c.n.raw.Get(keyword).Float()
	return int(min(n, 1<<30))
}

func (c *clauseList) scalars() {
	n := c.n
	c.bound(Minimum, "minimum", n.Minimum, false)
	c.bound(Minimum, "exclusiveMinimum", n.ExclusiveMinimum, true)
	c.bound(Maximum, "maximum", n.Maximum, false)
	c.bound(Maximum, "exclusiveMaximum", n.ExclusiveMaximum, true)
	if n.MultipleOf != nil {
		c.add(MultipleOf, "multipleOf", solve.Number, c.MultipleOf(n.MultipleOf))
	}
	c.size(solve.String, "Length", n.MinLength, n.MaxLength, MinLength, MaxLength)
	if n.Pattern != nil {
		c.add(Pattern, "pattern", solve.String, c.Matches(n.Pattern.(pattern).Pattern))
	}
}

func (c *clauseList) collections() {
	n := c.n
	c.size(solve.Array, "Items", n.MinItems, n.MaxItems, MinItems, MaxItems)
	if n.UniqueItems {
		c.add(Unique, "uniqueItems", solve.Array, c.Unique())
	}
	if n.contains != nil {
		if n.MinContains == nil {
			c.add(Contains, "contains", solve.Array, c.Contains(1, c.of(n.contains)))
		} else {
			c.add(Contains, "minContains", solve.Array, c.Contains(c.count("minContains"), c.of(n.contains)))
		}
		if n.MaxContains != nil {
			c.add(Contains, "maxContains", solve.Array,
				c.Or(c.Is(solve.Array).Not(), c.Contains(c.count("maxContains")+1, c.of(n.contains)).Not()))
		}
	}
	c.size(solve.Object, "Properties", n.MinProperties, n.MaxProperties, MinProperties, MaxProperties)
	if n.names != nil {
		c.add(Names, "propertyNames", solve.Object, c.Each(c.of(n.names).Not(), solve.False))
	}
	for _, d := range n.dependents {
		then := []formula{c.of(d.schema)}
		for _, name := range d.requires {
			then = append(then, c.Has(name))
		}
		c.add(Dependency, d.keyword, solve.Object, c.Or(c.present(d.name).Not(), c.And(then...)))
		c.list[len(c.list)-1].detail = d.name
	}
}

// present holds only for an object that has the property.
func (l *logic) present(name string) formula { return l.And(l.Is(solve.Object), l.Has(name)) }

func (c *clauseList) conditions() {
	n := c.n
	if n.not != nil {
		c.add(Condition, "not", solve.Any, c.of(n.not).Not())
	}
	if when := c.of(n.when); n.when != nil {
		c.add(Condition, "if", solve.Any, c.And(c.Or(when.Not(), c.of(n.then)), c.Or(when, c.of(n.orElse))))
	}
	if n.otherKeys != nil {
		c.add(Condition, "unevaluatedProperties", solve.Object, c.unevaluatedProperties(n))
	}
	if n.otherRest != nil {
		c.add(Condition, "unevaluatedItems", solve.Array, c.unevaluatedItems(n))
	}
	if n.anyOf != nil {
		c.add(Condition, "anyOf", solve.Any, c.anyOf(n.anyOf))
	}
	if n.oneOf != nil {
		c.add(Condition, "oneOf", solve.Any, c.oneOf(n.oneOf))
	}
}
