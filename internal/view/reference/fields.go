package reference

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// Limits on the table of one schema.
const (
	maxRows  = 500
	maxDepth = 8      // levels of nested fields
	maxSteps = 20_000 // subschemas looked at
)

// fieldsOf returns a row for each field of a schema, in written order. A nested
// field is named by its path, such as edits[].text. whole is false if a limit cut
// the rows short.
func fieldsOf(schema ljson.Value) (rows [][]string, whole bool) {
	t := tabulator{root: schema, open: []string{"#"}}
	t.inside("", t.gather(schema), 0)
	return t.rows, !t.cut
}

type tabulator struct {
	root  ljson.Value
	rows  [][]string
	open  []string // the references that the walk is inside
	steps int
	cut   bool
}

// parts are the schemas that all apply to one value, its own first.
type parts struct {
	schemas []ljson.Value
	refs    []string // that were followed
	// unfollowed names a reference that leads back up, or out of the schema.
	unfollowed string
}

func (p parts) get(keyword string) ljson.Value {
	for _, schema := range p.schemas {
		if v := schema.Get(keyword); v.Exists() {
			return v
		}
	}
	return nil
}

func (p parts) options() []ljson.Value {
	return append(p.get("anyOf").List(), p.get("oneOf").List()...)
}

// gather follows $ref and allOf.
func (t *tabulator) gather(sub ljson.Value) (p parts) {
	for ref, part := range schema.Parts(t.root, sub, t.open, "allOf") {
		if ref != "" && !part.Exists() {
			p.unfollowed = ref
			continue
		}
		if t.steps++; t.steps > maxSteps {
			t.cut = true
			break
		}
		p.schemas = append(p.schemas, part)
		if ref != "" {
			p.refs = append(p.refs, ref)
		}
	}
	return p
}

// enter marks p's references as open until the result is called.
func (t *tabulator) enter(p parts) (leave func()) {
	size := len(t.open)
	t.open = append(t.open, p.refs...)
	return func() { t.open = t.open[:size] }
}

// inside adds the rows of the fields within the value at path.
func (t *tabulator) inside(path string, p parts, depth int) {
	defer t.enter(p)()
	t.properties(path, p, depth, "yes")
	options := p.options()
	objects := 0
	for _, option := range options {
		if !option.Get("type").Is("null") {
			objects++
		}
	}
	for i, option := range options {
		if objects == 1 {
			t.inside(path, t.gather(option), depth)
			continue
		}
		alternative := t.gather(option)
		leave := t.enter(alternative)
		t.properties(path, alternative, depth, "in form "+strconv.Itoa(i+1))
		leave()
	}
}

// properties is inside without the alternatives. required is what the row of a
// required field says.
func (t *tabulator) properties(path string, p parts, depth int, required string) {
	var needed []string
	for _, schema := range p.schemas {
		for _, name := range schema.Get("required").Elements() {
			needed = append(needed, name.Str())
		}
	}
	for _, schema := range p.schemas {
		for name, property := range schema.Get("properties").Members() {
			if depth >= maxDepth || len(t.rows) >= maxRows {
				t.cut = true
				return
			}
			field, need := t.gather(property), "no"
			if slices.Contains(needed, name) {
				need = required
			}
			name = strings.TrimPrefix(path+".", ".") + name
			t.rows = append(t.rows, []string{code(name), t.typeOf(field), need, t.describe(field)})
			t.inside(name, field, depth+1)
		}
	}
	if items := p.get("items"); items.Kind() == ljson.Object {
		t.inside(path+"[]", t.gather(items), depth)
	}
	if values := p.get("additionalProperties"); values.Kind() == ljson.Object {
		t.inside(strings.TrimPrefix(path+".*", "."), t.gather(values), depth)
	}
}

// typeOf names the type of a value, such as "array of string or null".
func (t *tabulator) typeOf(p parts) string {
	defer t.enter(p)()
	var names []string
	declared := p.get("type")
	for _, name := range append(declared.List(), declared) {
		if name.Kind() == ljson.String {
			names = append(names, t.refine(name.Str(), p))
		}
	}
	if names == nil {
		for _, option := range p.options() {
			names = append(names, t.typeOf(t.gather(option)))
		}
		for _, value := range allowed(p) {
			names = append(names, value.Kind().String())
		}
	}
	switch {
	case names != nil:
		var distinct []string
		for _, name := range names {
			if !slices.Contains(distinct, name) {
				distinct = append(distinct, name)
			}
		}
		return strings.Join(distinct, " or ")
	case p.unfollowed != "":
		return "see " + code(p.unfollowed)
	case p.get("properties").Exists():
		return "object"
	case len(p.schemas) > 0 && string(p.schemas[0]) == "false":
		return "not allowed"
	}
	return "any"
}

// refine says what an array or a map holds.
func (t *tabulator) refine(name string, p parts) string {
	items, values := p.get("items"), p.get("additionalProperties")
	tuple := append(p.get("prefixItems").List(), items.List()...)
	of := func(schema ljson.Value) string {
		inner := t.typeOf(t.gather(schema))
		if strings.Contains(inner, " or ") {
			return "(" + inner + ")"
		}
		return inner
	}
	switch {
	case name == "array" && tuple != nil:
		names := make([]string, len(tuple))
		for i, item := range tuple {
			names[i] = of(item)
		}
		return "tuple of " + strings.Join(names, ", ")
	case name == "array" && items.Len() > 0:
		return "array of " + of(items)
	case name == "object" && values.Len() > 0 && p.get("properties").Len() == 0:
		return "map of " + of(values)
	}
	return plain(name)
}

func allowed(p parts) []ljson.Value {
	if only := p.get("const"); only.Exists() {
		return []ljson.Value{only}
	}
	return p.get("enum").List()
}

// describe joins a field's description and what its schema demands.
func (t *tabulator) describe(p parts) string {
	defer t.enter(p)()
	// Where there is one type besides null, its demands are the field's own.
	if options := slices.DeleteFunc(p.options(), func(o ljson.Value) bool { return o.Get("type").Is("null") }); len(options) == 1 {
		p.schemas = slices.Concat(p.schemas, t.gather(options[0]).schemas)
	}
	var notes []string
	if p.get("deprecated").True() {
		notes = append(notes, "Deprecated.")
	}
	notes = append(notes, valuesNote("One of", t.choices(p)), valuesNote("Each is one of", t.choices(t.gather(p.get("items")))))
	for _, demand := range [...][2]string{
		{"format", "Format"}, {"pattern", "Pattern"}, {"minimum", "Minimum"}, {"exclusiveMinimum", "Above"}, {"maximum", "Maximum"},
		{"exclusiveMaximum", "Below"}, {"multipleOf", "Multiple of"}, {"minLength", "Minimum length"}, {"maxLength", "Maximum length"},
		{"minItems", "Fewest items"}, {"maxItems", "Most items"},
	} {
		if v := p.get(demand[0]); v.Exists() {
			notes = append(notes, demand[1]+": "+code(cmp.Or(v.Str(), v.String()))+".")
		}
	}
	if p.get("uniqueItems").True() {
		notes = append(notes, "No item twice.")
	}
	notes = append(notes, valuesNote("Default", ljson.NewArray(p.get("default")).List()), valuesNote("For example", p.get("examples").List()))
	lines := []string{cell(cmp.Or(p.get("description").Str(), p.get("title").Str())), strings.Join(slices.DeleteFunc(notes, isEmpty), " ")}
	return strings.Join(slices.DeleteFunc(lines, isEmpty), "<br>")
}

func isEmpty(s string) bool { return s == "" }

// choices returns all the values that p allows, if it lists them.
func (t *tabulator) choices(p parts) []ljson.Value {
	values := allowed(p)
	if values != nil {
		return values
	}
	for _, option := range p.options() {
		listed := allowed(t.gather(option))
		if listed == nil && !option.Get("type").Is("null") {
			return nil
		}
		values = append(values, listed...)
	}
	return values
}

func valuesNote(label string, values []ljson.Value) string {
	const longest = 200
	if len(values) == 0 {
		return ""
	}
	spans := make([]string, len(values))
	for i, v := range values {
		spans[i] = code(term.Clip(v.String(), longest))
	}
	return label + ": " + strings.Join(spans, ", ") + "."
}
