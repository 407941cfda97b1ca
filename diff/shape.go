package diff

import (
	"fmt"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// maxShapeDepth is how deep into an answer fields are compared. Below it a change
// counts as one of value.
const maxShapeDepth = 64

// shape sums up the values at one place in an answer, where the items of an array
// share a place.
type shape struct {
	count  int
	kinds  [ljson.Object + 1]int
	names  []string
	fields map[string]*shape
	items  *shape
	// blocks says that the fields stand for the types of content blocks.
	blocks bool
	// parsed says that a value was JSON inside a text.
	parsed bool
}

func (s *shape) field(name string) *shape {
	if s.fields[name] == nil {
		if s.fields == nil {
			s.fields = map[string]*shape{}
		}
		s.fields[name], s.names = &shape{}, append(s.names, name)
	}
	return s.fields[name]
}

// embedded returns the JSON object or array that a string holds, if it does.
func embedded(v ljson.Value) ljson.Value { return ljson.Embedded(strings.TrimSpace(v.Str())) }

func (a *answers) shapeOf(result ljson.Value) *shape {
	root := &shape{}
	a.observe(root, result.Without("content"), 0)
	if content := result.Get("content"); content.Exists() {
		blocks := root.field("content")
		blocks.count, blocks.kinds[ljson.Object], blocks.blocks = 1, 1, true
		for _, block := range content.Elements() {
			a.observe(blocks.field(block.Get("type").Str()), block.Without("_meta"), 1)
		}
	}
	return root
}

func (a *answers) observe(s *shape, v ljson.Value, depth int) {
	s.count++
	s.kinds[v.Kind()]++
	if depth > maxShapeDepth {
		return
	}
	for name, member := range v.Members() {
		if name == "text" {
			if inner := embedded(member); inner.Exists() {
				member, s.field(name).parsed = inner, true
			}
		}
		if a.isData(name) {
			a.observe(s.item(), member, depth+1)
		} else {
			a.observe(s.field(name), member, depth+1)
		}
	}
	for _, element := range v.Elements() {
		a.observe(s.item(), element, depth+1)
	}
}

func (s *shape) item() *shape {
	if s.items == nil {
		s.items = &shape{}
	}
	return s.items
}

// isData reports whether a key is a number, an id or a time, and so names an entry
// of a map and not a field.
func (a *answers) isData(name string) bool {
	if !strings.ContainsAny(name, "0123456789<") {
		return false
	}
	key := ljson.NewString(name)
	return strings.Trim(name, "0123456789-") == "" || name[0] == '<' || !same(a.n.Mask(key), key)
}

// compareShapes reports lost and retyped fields. label spells the place for a reader.
func (a *answers) compareShapes(path, label string, before, after *shape) {
	// Plain text that comes to hold JSON is text still.
	if was, is, ok := retyped(before, after); ok && !(after.parsed && was == "string") {
		if before.parsed && is == "string" {
			was, is = "a JSON "+was, "plain text"
		}
		a.report("answer-field-retyped", path, fmt.Sprintf("now returns %q as %s, not %s", label, is, was)).Cause =
			fmt.Sprintf("answers now have %q as %s, not %s", lastName(label), is, was)
		return
	}
	for _, name := range before.names {
		inner, innerLabel := ljson.Below(path, name), strings.TrimPrefix(label+"."+name, ".")
		if before.blocks {
			inner, innerLabel = path+"/*", label+"[]"
		}
		switch objects := before.kinds[ljson.Object]; {
		case after.fields[name] != nil:
			a.compareShapes(inner, innerLabel, before.fields[name], after.fields[name])
		case before.blocks:
			a.report("answer-field-lost", ljson.Below(path, name), fmt.Sprintf("no longer returns content of type %q", name))
		// A field that only some items had may have gone with those items.
		case after.kinds[ljson.Object] > 0 && (before.fields[name].count >= objects || after.kinds[ljson.Object] == objects):
			a.report("answer-field-lost", inner, fmt.Sprintf("no longer returns %q", innerLabel)).Cause = fmt.Sprintf("answers no longer have %q", name)
		}
	}
	if before.items != nil && after.items != nil {
		a.compareShapes(path+"/*", label+"[]", before.items, after.items)
	}
}

// retyped reports whether the values at a place have a type that none had. An old
// null tells nothing about a field's type.
func retyped(before, after *shape) (was, is string, ok bool) {
	var olds, gained []string
	kept := false
	for kind := ljson.Bool; kind <= ljson.Object; kind++ {
		if before.kinds[kind] > 0 {
			olds, kept = append(olds, kind.String()), kept || after.kinds[kind] > 0
		} else if after.kinds[kind] > 0 {
			gained = append(gained, kind.String())
		}
	}
	if after.kinds[ljson.Null] == after.count && before.kinds[ljson.Null] == 0 {
		gained = append(gained, "null")
	}
	return strings.Join(olds, " or "), strings.Join(gained, " or "), olds != nil && gained != nil && (!kept || before.count == after.count)
}
