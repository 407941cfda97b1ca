package schema

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// decoder turns a schema into the document that the library compiles. Every
// subschema keeps its place, so references hold. The older dialects become
// 2019-09, which has their tuples but, unlike them in the library, neither
// asserts formats nor ignores what stands beside a $ref.
type decoder struct {
	old    bool // draft-07 or before
	tuples bool // "items" is an array somewhere
	count  int
	refs   []string
	err    error
}

func decodeSchema(text ljson.Value) (any, *jsonschema.Draft, error) {
	if text.Kind() != ljson.Object && text.Kind() != ljson.Bool {
		return nil, nil, fmt.Errorf("a schema is an object, and this is %s", text.Kind())
	}
	dialect := text.Get("$schema").Str()
	d := decoder{old: strings.Contains(dialect, "/draft-0")}
	doc := d.schema(text, 0)
	if root, ok := doc.(map[string]any); ok {
		d.addDefinitions(root, text)
	}
	if d.old || strings.Contains(dialect, "2019-09") || d.tuples && !strings.Contains(dialect, "2020-12") {
		return doc, jsonschema.Draft2019, d.err
	}
	return doc, jsonschema.Draft2020, d.err
}

func (d *decoder) schema(v ljson.Value, depth int) any {
	switch d.count++; {
	case depth > MaxDepth:
		d.err = fmt.Errorf("%w: it nests more than %d subschemas deep", ErrLimit, MaxDepth)
	case d.count > MaxSubschemas:
		d.err = fmt.Errorf("%w: it has more than %d subschemas", ErrLimit, MaxSubschemas)
	}
	if d.err != nil {
		return true
	}
	if v.Kind() != ljson.Object {
		return d.value(v)
	}
	doc := map[string]any{}
	for key, value := range v.Members() {
		if !d.ignores(key, depth) {
			doc[key] = d.keyword(key, value, depth+1)
		}
	}
	respell(doc)
	return doc
}

// ignores reports whether a keyword is left out: one that validates nothing, so
// that a slip in it does no harm, or one that the dialect does not have.
func (d *decoder) ignores(key string, depth int) bool {
	switch key {
	case "$schema", "$comment", "title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly":
		return true
	case "$defs", "definitions":
		return depth == 0
	case "dependentRequired", "dependentSchemas", "minContains", "maxContains", "unevaluatedItems", "unevaluatedProperties":
		return d.old
	}
	return false
}

func (d *decoder) keyword(key string, v ljson.Value, depth int) any {
	if key == "$ref" || key == "$dynamicRef" || key == "$recursiveRef" {
		d.refs = append(d.refs, v.Str())
	}
	byName, list := map[string]any{}, []any{}
	for path, sub := range Subschemas(key, v) {
		switch {
		case path == nil:
			return d.schema(sub, depth)
		case path[0].Index < 0:
			byName[path[0].Key] = d.schema(sub, depth)
		default:
			list = append(list, d.schema(sub, depth))
		}
	}
	d.tuples = d.tuples || key == "items"
	if len(byName) > 0 {
		return byName
	} else if len(list) > 0 {
		return list
	}
	return d.value(v)
}

func (d *decoder) value(v ljson.Value) any {
	doc, err := decodeValue(v)
	if err != nil {
		d.err = err
	}
	return doc
}

// respell rewrites the spellings of OpenAPI and the oldest dialects.
func respell(doc map[string]any) {
	if doc["nullable"] == true {
		switch types := doc["type"].(type) {
		case string:
			if types != "null" {
				doc["type"] = []any{types, "null"}
			}
		case []any:
			if !slices.Contains(types, any("null")) {
				doc["type"] = append(types, "null")
			}
		}
	}
	for _, pair := range [][2]string{{"exclusiveMinimum", "minimum"}, {"exclusiveMaximum", "maximum"}} {
		if exclusive, ok := doc[pair[0]].(bool); ok {
			delete(doc, pair[0])
			if bound := doc[pair[1]]; exclusive && bound != nil {
				doc[pair[0]] = bound
			}
		}
	}
	if id, _ := doc["$id"].(string); strings.HasPrefix(id, "#") {
		delete(doc, "$id")
		if len(id) > 1 && id[1] != '/' {
			doc["$anchor"] = id[1:]
		}
	}
}

// addDefinitions adds the root's definitions that a reference reaches, so that a
// fault in an unused one does not count.
func (d *decoder) addDefinitions(root map[string]any, text ljson.Value) {
	if len(d.refs) == 0 {
		return
	}
	unused := map[[2]string]ljson.Value{}
	for _, section := range []string{"$defs", "definitions"} {
		root[section] = map[string]any{}
		for name, v := range text.Get(section).Members() {
			unused[[2]string{section, name}] = v
		}
	}
	add := func(place [2]string) {
		if v, ok := unused[place]; ok {
			delete(unused, place)
			root[place[0]].(map[string]any)[place[1]] = d.schema(v, 1)
		}
	}
	for i := 0; i < len(d.refs); i++ {
		keys := pointerKeys(strings.TrimPrefix(d.refs[i], "#"))
		switch {
		case d.refs[i] == "#", len(keys) > 0 && keys[0] == "properties":
		case len(keys) > 1 && (keys[0] == "$defs" || keys[0] == "definitions"):
			add([2]string(keys))
		default: // an anchor or an address may name any of them
			for place := range unused {
				add(place)
			}
		}
	}
}

// pointerKeys splits a JSON Pointer that is a URL's fragment.
func pointerKeys(fragment string) []string {
	pointer, err := url.PathUnescape(fragment)
	if err != nil || !strings.HasPrefix(pointer, "/") {
		return nil
	}
	keys := strings.Split(pointer[1:], "/")
	for i, key := range keys {
		keys[i] = strings.ReplaceAll(strings.ReplaceAll(key, "~1", "/"), "~0", "~")
	}
	return keys
}

// decodeValue gives the library its own copy of a value, with exact numbers.
func decodeValue(v ljson.Value) (_ any, err error) {
	if !v.Exists() {
		return nil, errors.New("there is no value")
	}
	ljson.Walk(v, func(_ ljson.Path, part ljson.Value) bool {
		if err == nil && part.Kind() == ljson.Number {
			err = checkNumber(part)
		}
		return err == nil
	})
	if err != nil {
		return nil, err
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(v))
}

// checkNumber refuses a number that exact arithmetic would take too long over.
func checkNumber(v ljson.Value) error {
	exponent := 0
	if e := bytes.IndexAny(v, "eE"); e >= 0 {
		exponent, _ = strconv.Atoi(string(v[e+1:])) // out of range gives the nearest int
	}
	if len(v) > maxDigits || exponent > maxDigits || exponent < -maxDigits {
		return fmt.Errorf("%w: a number has more than %d digits", ErrLimit, maxDigits)
	}
	return nil
}
