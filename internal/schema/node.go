package schema

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema/internal/ecma"
)

// node is one subschema. It joins the library's compiled form to the text, keeps
// the written order, and spells all dialects alike.
type node struct {
	*jsonschema.Schema
	raw     ljson.Value
	pointer string

	all                  []*node // the target of $ref, and allOf
	anyOf, oneOf         []*node
	not                  *node
	when, then, orElse   *node
	dependents           []dependent
	properties           []property
	byName               map[string]*node
	patterns             []patternProperty
	additional, names    *node
	prefix               []*node
	rest, contains       *node
	otherKeys, otherRest *node // unevaluatedProperties, unevaluatedItems
}

type property struct {
	name   string
	schema *node
}

type patternProperty struct {
	pattern *ecma.Pattern
	schema  *node
}

// dependent is what the presence of a property asks for: others, or a schema.
type dependent struct {
	keyword, name string
	requires      []string
	schema        *node
}

// conditional returns the subschemas that apply to the value itself in some
// cases only.
func (n *node) conditional() []*node {
	list := slices.Concat(n.anyOf, n.oneOf, []*node{n.when, n.then, n.orElse})
	for _, d := range n.dependents {
		list = append(list, d.schema)
	}
	return slices.DeleteFunc(list, func(n *node) bool { return n == nil })
}

type graph struct {
	nodes map[*jsonschema.Schema]*node
	order []*node
	texts map[string]ljson.Value // by pointer
	open  map[string]bool        // the pointers whose members are in texts
}

// buildGraph makes the nodes of a compiled schema, and puts the meter on each.
func (s *Schema) buildGraph(text ljson.Value, root *jsonschema.Schema) (*node, error) {
	g := graph{nodes: map[*jsonschema.Schema]*node{}, texts: map[string]ljson.Value{"": text}, open: map[string]bool{}}
	top := g.node(root)
	for i := 0; i < len(g.order); i++ {
		g.link(g.order[i])
		s.meter(g.order[i].Schema)
	}
	done := map[*node]bool{}
	for _, n := range g.order {
		if looped := findLoop(n, done); looped != nil {
			return nil, fmt.Errorf("the $ref to %q leads back to itself without a step into the value", "#"+looped.pointer)
		}
	}
	return top, nil
}

// findLoop returns a subschema that applies itself to the same value.
func findLoop(n *node, done map[*node]bool) *node {
	if finished, seen := done[n]; n == nil || finished {
		return nil
	} else if seen {
		return n
	}
	done[n] = false
	for _, next := range slices.Concat(n.all, n.conditional(), []*node{n.not}) {
		if looped := findLoop(next, done); looped != nil {
			return looped
		}
	}
	done[n] = true
	return nil
}

func (g *graph) node(s *jsonschema.Schema) *node {
	if s == nil || g.nodes[s] != nil {
		return g.nodes[s]
	}
	n := &node{Schema: s}
	if fragment, ours := strings.CutPrefix(s.Location, base+"#"); ours {
		for _, key := range pointerKeys(fragment) {
			n.pointer = g.step(n.pointer, key)
		}
		n.raw = g.texts[n.pointer]
	} else {
		// A metaschema, which the library has built in. It stands for any schema.
		n.Schema = &jsonschema.Schema{}
	}
	g.nodes[s], g.order = n, append(g.order, n)
	return n
}

// step returns the pointer of a member, and sees to it that texts has it.
func (g *graph) step(pointer, key string) string {
	if !g.open[pointer] {
		g.open[pointer] = true
		for name, v := range g.texts[pointer].Members() {
			g.texts[ljson.Below(pointer, name)] = v
		}
		for i, v := range g.texts[pointer].Elements() {
			g.texts[ljson.Below(pointer, strconv.Itoa(i))] = v
		}
	}
	return ljson.Below(pointer, key)
}

func (g *graph) list(schemas ...*jsonschema.Schema) []*node {
	var nodes []*node
	for _, s := range schemas {
		if s != nil {
			nodes = append(nodes, g.node(s))
		}
	}
	return nodes
}

// either makes the node of a keyword that the library keeps as a bool or a schema.
func (g *graph) either(parent *node, keyword string, v any) *node {
	switch v := v.(type) {
	case *jsonschema.Schema:
		return g.node(v)
	case bool:
		return g.node(&jsonschema.Schema{Bool: &v, Location: parent.Location + "/" + keyword})
	}
	return nil
}

func (g *graph) link(n *node) {
	n.all = append(g.list(n.Ref, n.RecursiveRef), g.list(n.AllOf...)...)
	if n.DynamicRef != nil {
		n.all = append(n.all, g.node(n.DynamicRef.Ref))
	}
	n.anyOf, n.oneOf, n.not = g.list(n.AnyOf...), g.list(n.OneOf...), g.node(n.Not)
	n.when, n.then, n.orElse = g.node(n.If), g.node(n.Then), g.node(n.Else)
	n.contains, n.otherRest = g.node(n.Contains), g.node(n.UnevaluatedItems)
	if tuple, ok := n.Items.([]*jsonschema.Schema); ok {
		n.prefix, n.rest = g.list(tuple...), g.either(n, "additionalItems", n.AdditionalItems)
	} else if n.rest = g.either(n, "items", n.Items); n.rest == nil {
		n.prefix, n.rest = g.list(n.PrefixItems...), g.node(n.Items2020)
	}
	g.linkProperties(n)
	g.linkDependents(n)
}

func (g *graph) linkProperties(n *node) {
	n.additional = g.either(n, "additionalProperties", n.AdditionalProperties)
	n.names, n.otherKeys = g.node(n.PropertyNames), g.node(n.UnevaluatedProperties)
	for re, s := range n.PatternProperties {
		n.patterns = append(n.patterns, patternProperty{re.(pattern).Pattern, g.node(s)})
	}
	slices.SortFunc(n.patterns, func(a, b patternProperty) int { return strings.Compare(a.pattern.String(), b.pattern.String()) })
	if len(n.Properties) == 0 {
		return
	}
	n.byName = make(map[string]*node, len(n.Properties))
	for name := range n.raw.Get("properties").Members() {
		if s := n.Properties[name]; s != nil && n.byName[name] == nil {
			n.byName[name] = g.node(s)
			n.properties = append(n.properties, property{name, n.byName[name]})
		}
	}
}

func (g *graph) linkDependents(n *node) {
	if len(n.Dependencies)+len(n.DependentRequired)+len(n.DependentSchemas) == 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(n.Dependencies)) {
		requires, _ := n.Dependencies[name].([]string)
		s, _ := n.Dependencies[name].(*jsonschema.Schema)
		n.dependents = append(n.dependents, dependent{"dependencies", name, requires, g.node(s)})
	}
	for _, name := range slices.Sorted(maps.Keys(n.DependentRequired)) {
		n.dependents = append(n.dependents, dependent{"dependentRequired", name, n.DependentRequired[name], nil})
	}
	for _, name := range slices.Sorted(maps.Keys(n.DependentSchemas)) {
		n.dependents = append(n.dependents, dependent{"dependentSchemas", name, nil, g.node(n.DependentSchemas[name])})
	}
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
				visit(n.all)
				if conditional {
					visit(n.conditional())
				}
			}
		}
	}
	visit(nodes)
	return found
}
