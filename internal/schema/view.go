package schema

import (
	"encoding/binary"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema/internal/ecma"
	"github.com/mcpreel/mcpreel/internal/schema/internal/solve"
)

// maxViews bounds the product of several unions at one place. Past it a union is
// compared as a whole, which loses only detail in the messages.
const maxViews = 256

// union is the subschemas that apply at one place in a value, with each choice
// among their anyOf and oneOf as a view.
type union struct {
	key     string
	nodes   []*node
	formula formula
	views   []*view
	// declared is filled in on demand, for each reading.
	declared [anyProperties + 1]formula
}

// view is one alternative: subschemas that all apply, with references followed.
type view struct {
	nodes []*node
	// maybe are the subschemas that apply under a condition.
	maybe   []*node
	formula formula
	kinds   solve.Kinds
	// properties are the names under "properties", and names all that are mentioned.
	properties, names []string
	mentioned         map[string]bool
	// declaredNames is filled in on demand.
	declaredNames *formula
}

func (l *logic) key(nodes []*node) string {
	var key []byte
	for _, n := range nodes {
		if l.ids[n] == 0 {
			l.ids[n] = len(l.ids) + 1
		}
		key = binary.AppendUvarint(key, uint64(l.ids[n]))
	}
	return string(key)
}

func (l *logic) union(nodes []*node) *union {
	key := l.key(nodes)
	if l.unions[key] == nil {
		u := &union{key: key, nodes: nodes, formula: l.all(nodes)}
		for _, v := range l.expand([]*view{{}}, nodes) {
			l.Spend(len(v.nodes) + len(v.maybe))
			v.formula = l.all(v.nodes)
			if v.kinds = l.Kinds(v.formula); v.kinds != 0 {
				v.gatherNames()
				u.views = append(u.views, v)
			}
		}
		l.unions[key] = u
	}
	return l.unions[key]
}

// expand adds the nodes to each of the views, which it splits at every union.
func (l *logic) expand(views []*view, nodes []*node) []*view {
	for _, n := range inPlace(nodes, false) {
		conditional := n.conditional()[len(n.anyOf)+len(n.oneOf):]
		for _, v := range views {
			v.nodes, v.maybe = append(v.nodes, n), append(v.maybe, conditional...)
		}
		l.Spend(len(views))
		views = l.split(l.split(views, n.anyOf), n.oneOf)
	}
	return views
}

func (l *logic) split(views []*view, branches []*node) []*view {
	if len(branches) == 0 {
		return views
	}
	var split []*view
	for _, v := range views {
		for _, branch := range branches {
			l.Spend(4 + len(v.nodes))
			split = append(split, l.expand([]*view{{nodes: slices.Clip(v.nodes), maybe: slices.Clip(v.maybe)}}, []*node{branch})...)
			if len(split) > max(maxViews, 2*len(branches)) || l.Spent() {
				for _, v := range views {
					v.maybe = append(v.maybe, branches...)
				}
				return views
			}
		}
	}
	return split
}

func (v *view) gatherNames() {
	if v.kinds&solve.Object == 0 {
		return
	}
	v.maybe, v.mentioned = inPlace(v.maybe, true), map[string]bool{}
	mention := func(names ...string) {
		for _, name := range names {
			if !v.mentioned[name] {
				v.mentioned[name], v.names = true, append(v.names, name)
			}
		}
	}
	for i, n := range slices.Concat(v.nodes, v.maybe) {
		for _, p := range n.properties {
			mention(p.name)
		}
		if i < len(v.nodes) {
			v.properties = slices.Clip(v.names)
		}
	}
	for _, n := range slices.Concat(v.nodes, v.maybe) {
		mention(n.Required...)
		for _, d := range n.dependents {
			mention(append(slices.Clip(d.requires), d.name)...)
		}
	}
}

// find returns the first of the view's subschemas that passes the test, or nil.
func (v *view) find(test func(*node) bool) *node {
	if i := slices.IndexFunc(v.nodes, test); i >= 0 {
		return v.nodes[i]
	}
	return nil
}

func (v *view) requirer(name string) *node {
	return v.find(func(n *node) bool { return slices.Contains(n.Required, name) })
}

// declarer returns the subschema that has the name under "properties", or nil.
func (v *view) declarer(name string) *node {
	return v.find(func(n *node) bool { return n.byName[name] != nil })
}

func (v *view) lister() *node {
	return v.find(func(n *node) bool { return n.Const != nil || n.Enum != nil })
}

// property returns the subschemas that apply to a property, its declarations first.
func (l *logic) property(v *view, name string) []*node {
	var declared, others, unevaluated []*node
	for _, n := range v.nodes {
		before := len(declared) + len(others)
		declared = appendNode(declared, n.byName[name])
		for _, p := range n.patterns {
			if l.Holds(l.Matches(p.pattern), ljson.NewString(name)) {
				others = append(others, p.schema)
			}
		}
		if len(declared)+len(others) == before {
			others = appendNode(others, n.additional)
		}
		unevaluated = appendNode(unevaluated, n.otherKeys)
	}
	if len(declared)+len(others) == 0 && !slices.ContainsFunc(v.maybe, func(n *node) bool {
		return n.byName[name] != nil || n.patterns != nil || n.additional != nil
	}) {
		return unevaluated
	}
	return append(declared, others...)
}

// item returns the subschemas that apply to the item at i.
func (v *view) item(i int) (nodes []*node) {
	for _, n := range v.nodes {
		if i < len(n.prefix) {
			nodes = append(nodes, n.prefix[i])
		} else {
			nodes = appendNode(nodes, n.rest)
		}
	}
	return nodes
}

// tuple returns the number of items that have subschemas of their own.
func (v *view) tuple() (length int) {
	for _, n := range v.nodes {
		length = max(length, len(n.prefix))
	}
	return length
}

// extras returns the subschemas that apply to a property that nothing names.
func (v *view) extras() []*node {
	var additional, unevaluated []*node
	for _, n := range v.nodes {
		additional, unevaluated = appendNode(additional, n.additional), appendNode(unevaluated, n.otherKeys)
	}
	if additional == nil {
		return unevaluated
	}
	return additional
}

func (v *view) patterns() (patterns []patternProperty) {
	for _, n := range v.nodes {
		patterns = append(patterns, n.patterns...)
	}
	return patterns
}

// underPattern returns the subschemas that patternProperties gives for a pattern.
func (v *view) underPattern(pattern *ecma.Pattern) (nodes []*node) {
	for _, p := range v.patterns() {
		if p.pattern.String() == pattern.String() {
			nodes = append(nodes, p.schema)
		}
	}
	return nodes
}

func appendNode(nodes []*node, n *node) []*node {
	if n == nil {
		return nodes
	}
	return append(nodes, n)
}

// annotation returns the first value that a keyword has in the union, and the
// subschema that holds it.
func (u *union) annotation(keyword string) (ljson.Value, *node) {
	for _, v := range u.views {
		for _, n := range v.nodes {
			if value := n.raw.Get(keyword); value.Exists() {
				return value, n
			}
		}
	}
	return nil, nil
}
