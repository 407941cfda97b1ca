package hostlimit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

const (
	maxName     = 64
	maxPrefixed = 59
	maxDepth    = 64
)

// Count returns the refusal of a server with that many tools, if there is one.
// Its Message names the highest limit that is passed.
func Count(tools int) []Refusal {
	for _, limit := range []int{128, 100, 40} {
		if tools > limit {
			return []Refusal{Refuse(ToolCount, "", fmt.Sprintf("the server has more than %d tools", limit))}
		}
	}
	return nil
}

// Tool returns the first place at which a tool's definition trips each rule.
// server is the server's name, or "".
func Tool(server string, definition ljson.Value) []Refusal {
	var c checker
	c.name(server, definition.Get("name").Str())
	c.input(definition.Get("inputSchema"))
	if output := definition.Get("outputSchema"); output.Kind() > ljson.Null {
		if !output.Get("type").Is("object") {
			c.refuse(OutputRootType, "/outputSchema/type", `the root of outputSchema is not "type": "object"`)
		}
		if strings.Contains(output.Get("$schema").Str(), "draft-07") {
			c.refuse(OutputDialect, "/outputSchema/$schema", "outputSchema names draft-07")
		}
		for name, property := range output.Get("properties").Members() {
			c.boolean(under(ljson.Path{key("outputSchema")}, "properties", name), property)
		}
	}
	return c.found
}

// Dialects returns a refusal for each schema that two versions of a tool both
// have, and that names a dialect in after which it did not name in before.
func Dialects(before, after ljson.Value) []Refusal {
	dialect := func(schema ljson.Value) string {
		_, name, _ := strings.Cut(strings.TrimSuffix(schema.Get("$schema").Str(), "#"), "//")
		return name
	}
	for _, field := range []string{"inputSchema", "outputSchema"} {
		was, is := before.Get(field), after.Get(field)
		if was.Exists() && dialect(is) != "" && dialect(is) != dialect(was) {
			return []Refusal{Refuse(Dialect, "/"+field+"/$schema", fmt.Sprintf("%s now names the dialect %s", field, is.Get("$schema")))}
		}
	}
	return nil
}

type checker struct{ found []Refusal }

func (c *checker) refuse(id, path, what string) {
	if !slices.ContainsFunc(c.found, func(r Refusal) bool { return r.ID == id }) {
		c.found = append(c.found, Refuse(id, path, what))
	}
}

// plain reports whether text has only ASCII letters, digits and the given others.
func plain(text, others string) bool {
	return text != "" && !strings.ContainsFunc(text, term.Outside(others))
}

func (c *checker) name(server, name string) {
	if !plain(name, "_-") {
		c.refuse(NameCharacters, "/name", "the name has a character other than letters, digits, _ and -")
	}
	// A host prefixes the name that its user chose, most often the last part of the server's.
	server = server[strings.LastIndexByte(server, '/')+1:]
	switch {
	case len(name) > maxName:
		c.refuse(NameLength, "/name", fmt.Sprintf("the name has %d characters", len(name)))
	case len(server)+len(name) > maxPrefixed:
		c.refuse(PrefixedName, "/name", fmt.Sprintf("the name has %d characters together with the server's", len(server)+len(name)))
	}
}

func (c *checker) input(schema ljson.Value) {
	if !schema.Get("type").Is("object") {
		c.refuse(RootType, "/inputSchema/type", `the root of inputSchema is not "type": "object"`)
	}
	for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
		if schema.Get(keyword).Exists() {
			c.refuse(RootUnion, "/inputSchema/"+keyword, "the root of inputSchema has "+keyword)
		}
	}
	for _, part := range schema.Get("allOf").Elements() {
		if part.Get("if").Exists() {
			c.refuse(RootCondition, "/inputSchema/allOf", "the root of inputSchema has allOf with if")
		}
	}
	root := append(make(ljson.Path, 0, 16), key("inputSchema"))
	for name, property := range schema.Get("properties").Members() {
		if !plain(name, "_.-") || len(name) > maxName {
			c.refuse(PropertyKey, under(root, "properties", name).Pointer(), fmt.Sprintf("the parameter name %q is too long or has a special character", name))
		}
		if property.Get("$ref").Exists() {
			c.refuse(RefParameter, under(root, "properties", name, "$ref").Pointer(), fmt.Sprintf("parameter %q is given by $ref", name))
		}
	}
	c.subschema(root, schema)
}

func key(name string) ljson.Step { return ljson.Step{Key: name, Index: -1} }

// under may reuse the spare room of path.
func under(path ljson.Path, keys ...string) ljson.Path {
	for _, name := range keys {
		path = append(path, key(name))
	}
	return path
}

func (c *checker) boolean(path ljson.Path, property ljson.Value) {
	if property.Kind() == ljson.Bool {
		c.refuse(BooleanSchema, path.Pointer(), fmt.Sprintf("the schema of %q is just %s", path.Key(), property))
	}
}

func (c *checker) subschema(path ljson.Path, own ljson.Value) {
	if len(path) > 2*maxDepth {
		return
	}
	var types ljson.Value
	var hasProperties, hasItems bool
	for keyword, v := range own.Members() {
		switch keyword {
		case "type":
			types = v
		case "properties":
			hasProperties = true
		case "items":
			hasItems = true
		}
		c.keyword(under(path, keyword), keyword, v)
		for steps, sub := range schema.Subschemas(keyword, v) {
			place := append(under(path, keyword), steps...)
			if keyword == "properties" {
				c.boolean(place, sub)
			}
			c.subschema(place, sub)
		}
	}
	is := func(name string) bool {
		return types.Is(name) || slices.ContainsFunc(types.List(), func(v ljson.Value) bool { return v.Is(name) })
	}
	if !hasProperties && is("object") && !ljson.HasAny(own, "$ref", "anyOf", "oneOf", "allOf") {
		c.refuse(NoProperties, path.Pointer(), "an object has no properties"+at(path))
	}
	if !hasItems && is("array") {
		c.refuse(NoItems, path.Pointer(), "an array has no items"+at(path))
	}
}

func at(path ljson.Path) string { return " at " + path.Pointer() }

func (c *checker) keyword(path ljson.Path, keyword string, v ljson.Value) {
	parent := path[:len(path)-1]
	switch {
	case keyword == "$ref" || keyword == "$defs":
		c.refuse(Reference, path.Pointer(), "there is a "+keyword+at(parent))
	case keyword == "type" && v.Kind() == ljson.Array:
		c.refuse(TypeList, path.Pointer(), "type is a list"+at(parent))
	case keyword == "const" || keyword == "exclusiveMinimum":
		c.refuse(Keyword, path.Pointer(), keyword+" is used"+at(parent))
	case keyword == "enum" && slices.ContainsFunc(v.List(), func(v ljson.Value) bool { return v.Kind() != ljson.String }):
		c.refuse(Keyword, path.Pointer(), "an enum has a value that is no string"+at(parent))
	}
}
