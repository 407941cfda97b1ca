package call

import (
	"regexp"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema"
)

// Bounds on the work that a recursive or explosive schema can cause.
const (
	maxParts = 256
	maxDepth = 8 // of arrays within arrays
)

// shape is every schema that may describe one value: its own, and those that
// $ref, anyOf, oneOf and allOf lead to. It only guides the typing of text, so it
// need not tell a choice from a conjunction; the server validates.
type shape struct {
	root  ljson.Value
	parts []ljson.Value
	depth int
}

func shapeOf(root ljson.Value, schemas ...ljson.Value) shape {
	s := shape{root: root}
	for _, sub := range schemas {
		for _, part := range schema.Parts(root, sub, nil, "anyOf", "oneOf", "allOf") {
			if len(s.parts) == maxParts {
				return s
			} else if part.Kind() == ljson.Object {
				s.parts = append(s.parts, part)
			}
		}
	}
	return s
}

func (s shape) inner(pick func(part ljson.Value) ljson.Value) shape {
	var schemas []ljson.Value
	for _, part := range s.parts {
		schemas = append(schemas, pick(part))
	}
	return shapeOf(s.root, schemas...)
}

func (s shape) property(name string) shape {
	return s.inner(func(part ljson.Value) ljson.Value {
		if declared := part.Get("properties", name); declared.Exists() {
			return declared
		}
		for pattern, schema := range part.Get("patternProperties").Members() {
			if matches, _ := regexp.MatchString(pattern, name); matches {
				return schema
			}
		}
		return part.Get("additionalProperties")
	})
}

// item returns the shape of an array's element i. Older drafts spell a tuple as
// a list under items.
func (s shape) item(i int) shape {
	items := s.inner(func(part ljson.Value) ljson.Value {
		tuple, rest := part.Get("prefixItems").List(), part.Get("items")
		if rest.Kind() == ljson.Array {
			tuple, rest = rest.List(), part.Get("additionalItems")
		}
		if i < len(tuple) {
			return tuple[i]
		}
		return rest
	})
	items.depth = s.depth + 1
	return items
}

func (s shape) properties() []string {
	var names []string
	for _, part := range s.parts {
		for name := range part.Get("properties").Members() {
			names = append(names, name)
		}
	}
	return names
}

// constants returns the values of enum and const.
func (s shape) constants() []ljson.Value {
	var values []ljson.Value
	for _, part := range s.parts {
		values = append(values, part.Get("enum").List()...)
		if v := part.Get("const"); v.Exists() {
			values = append(values, v)
		}
	}
	return values
}

func (s shape) lists(v ljson.Value) bool {
	return slices.ContainsFunc(s.constants(), func(c ljson.Value) bool { return ljson.Equal(c, v) })
}

func (s shape) allows(name string) bool { return slices.Contains(s.types(), name) }

// types returns the names of the types that are allowed, or nil for any.
func (s shape) types() []string {
	var types []string
	for _, part := range s.parts {
		for _, name := range append(part.Get("type").List(), part.Get("type")) {
			if name.Kind() == ljson.String {
				types = append(types, name.Str())
			}
		}
	}
	for _, v := range s.constants() {
		types = append(types, v.Kind().String())
	}
	slices.Sort(types)
	return slices.Compact(types)
}
