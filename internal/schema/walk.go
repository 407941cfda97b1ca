package schema

import (
	"iter"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// This file finds its way in a schema's text, which need not be a valid schema.

// The keywords of all dialects that hold subschemas.
var (
	holdsNamed = []string{"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
	holdsList  = []string{"items", "prefixItems", "allOf", "anyOf", "oneOf"} // or one, as "items" may
	holdsOne   = []string{"additionalProperties", "additionalItems", "unevaluatedProperties", "unevaluatedItems",
		"propertyNames", "contains", "not", "if", "then", "else"}
)

// Subschemas yields those that a keyword holds in its value v, each with its path
// from v.
func Subschemas(keyword string, v ljson.Value) iter.Seq2[ljson.Path, ljson.Value] {
	return func(yield func(ljson.Path, ljson.Value) bool) {
		switch {
		case slices.Contains(holdsNamed, keyword):
			for name, sub := range v.Members() {
				if !yield(ljson.Path{{Key: name, Index: -1}}, sub) {
					return
				}
			}
		case slices.Contains(holdsList, keyword) && v.Kind() == ljson.Array:
			for i, sub := range v.Elements() {
				if !yield(ljson.Path{{Index: i}}, sub) {
					return
				}
			}
		case slices.Contains(holdsList, keyword), slices.Contains(holdsOne, keyword):
			yield(nil, v)
		}
	}
}

// Parts yields sub and the schemas that describe the same value: those that $ref
// and the given keywords, such as allOf, lead to, the nearest first. Each comes
// with the reference that led to it, if any. A reference is followed once. One
// that leads out of root, or is among skip, comes with no schema.
func Parts(root, sub ljson.Value, skip []string, keywords ...string) iter.Seq2[string, ljson.Value] {
	type part struct {
		ref    string
		schema ljson.Value
	}
	return func(yield func(string, ljson.Value) bool) {
		followed := map[string]bool{"": true}
		for queue := []part{{"", sub}}; len(queue) > 0 && yield(queue[0].ref, queue[0].schema); queue = queue[1:] {
			for _, keyword := range keywords {
				for _, listed := range queue[0].schema.Get(keyword).Elements() {
					queue = append(queue, part{"", listed})
				}
			}
			if ref := queue[0].schema.Get("$ref").Str(); slices.Contains(skip, ref) {
				queue = append(queue, part{ref, nil})
			} else if !followed[ref] {
				followed[ref], queue = true, append(queue, part{ref, ljson.AtReference(root, ref)})
			}
		}
	}
}
