package schema

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// demands are the keywords, other than those with a $, that have a say in what is valid.
var demands = []string{"type", "nullable", "enum", "const", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
	"minLength", "maxLength", "pattern", "format", "items", "prefixItems", "additionalItems", "unevaluatedItems", "minItems",
	"maxItems", "uniqueItems", "contains", "minContains", "maxContains", "properties", "patternProperties",
	"additionalProperties", "unevaluatedProperties", "required", "propertyNames", "minProperties", "maxProperties",
	"dependencies", "dependentRequired", "dependentSchemas", "allOf", "anyOf", "oneOf", "not", "if", "then", "else",
	"definitions", "discriminator"}

// isAnnotation reports whether a keyword says nothing about what is valid.
func isAnnotation(keyword string, value ljson.Value) bool {
	if keyword == "format" {
		return formatCheckers()[value.Str()] == nil
	}
	return !slices.Contains(demands, keyword) && !strings.HasPrefix(keyword, "$")
}

// note is one value of an annotation.
type note struct {
	value ljson.Value
	owner *node
}

// notes returns the distinct values of each annotation, wherever in the union they
// stand, so that moving one into a definition or a branch changes nothing.
func (u *union) notes() map[string][]note {
	notes, seen, spelled := map[string][]note{}, map[*node]bool{}, map[[2]string]bool{}
	for _, v := range u.views {
		for _, n := range v.nodes {
			if seen[n] {
				continue
			}
			seen[n] = true
			for keyword, value := range n.raw.Members() {
				if !isAnnotation(keyword, value) {
					continue
				}
				if key := [2]string{keyword, string(value.Canonical())}; !spelled[key] {
					spelled[key], notes[keyword] = true, append(notes[keyword], note{value, n})
				}
			}
		}
	}
	return notes
}

func (w *walk) compareAnnotations(p place, from, to *union) {
	if from.kinds() == 0 || to.kinds() == 0 {
		return
	}
	before, after := from.notes(), to.notes()
	keywords := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(keywords)
	for _, keyword := range slices.Compact(keywords) {
		gone, added := missingFrom(after[keyword], before[keyword]), missingFrom(before[keyword], after[keyword])
		if len(gone)+len(added) == 0 {
			continue
		}
		c := Change{Topic: Annotation, Name: keyword, Old: spellNotes(keyword, gone), New: spellNotes(keyword, added)}.at(p.anchor, keyword)
		if len(added) > 0 {
			c = c.at(added[0].owner, keyword)
		}
		switch keyword {
		case "description":
			c.Topic = Description
		case "default":
			c.Topic = Default
		}
		w.record(p, c)
	}
}

func missingFrom(others, notes []note) []note {
	has := map[string]bool{}
	for _, other := range others {
		has[string(other.value.Canonical())] = true
	}
	return slices.DeleteFunc(slices.Clone(notes), func(n note) bool { return has[string(n.value.Canonical())] })
}

func spellNotes(keyword string, notes []note) string {
	var texts []string
	for _, n := range notes {
		if keyword == "description" && n.value.Kind() == ljson.String {
			texts = append(texts, n.value.Str())
		} else {
			texts = append(texts, n.value.String())
		}
	}
	return strings.Join(texts, "\n")
}
