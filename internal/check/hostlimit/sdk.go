package hostlimit

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// This file has what makes an official SDK's client throw when it lists tools, so
// that all of them are lost. assert/testdata/unlistable.txt has the trials.

// Unlistable returns the first fault of a tool for which an SDK throws, if it has one.
// The refusal is Fatal, whatever its rule. Clients of the modern era take more.
func Unlistable(definition ljson.Value, modern bool) (Refusal, bool) {
	var p parser
	tool := place{value: definition}
	p.must(tool, ljson.Object)
	p.must(tool.get("name"), ljson.String)
	p.may(tool, ljson.String, "title", "description")
	p.may(tool, ljson.Object, "annotations", "execution", "_meta", "outputSchema")
	p.must(tool.get("inputSchema"), ljson.Object)
	p.may(tool.get("annotations"), ljson.String, "title")
	p.may(tool.get("annotations"), ljson.Bool, "readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")
	p.oneOf(tool.get("execution").get("taskSupport"), "forbidden", "optional", "required")
	p.may(tool, ljson.Array, "icons")
	for _, icon := range tool.get("icons").elements() {
		p.must(icon, ljson.Object)
		p.must(icon.get("src"), ljson.String)
		p.may(icon, ljson.String, "mimeType")
		p.strings(icon.get("sizes"))
		p.oneOf(icon.get("theme"), "light", "dark")
	}
	p.schema(tool.get("inputSchema"), RootType, modern)
	if output := tool.get("outputSchema"); output.value.Exists() && modern {
		p.may(output, ljson.String, "$schema")
	} else if output.value.Exists() {
		p.schema(output, OutputRootType, modern)
		p.compile(output.value, output, map[string]bool{"#": true})
	}
	return p.first, p.first.Fatal
}

// UnlistablePage is Unlistable for the result that holds the tools.
func UnlistablePage(result ljson.Value, modern bool) (Refusal, bool) {
	var p parser
	page := place{value: result}
	p.must(page.get("tools"), ljson.Array)
	p.may(page, ljson.String, "nextCursor")
	p.may(page, ljson.Object, "_meta")
	if modern {
		p.must(page.get("ttlMs"), ljson.Number)
		p.must(page.get("resultType"), ljson.String)
		p.must(page.get("cacheScope"), ljson.String)
		p.oneOf(page.get("cacheScope"), "public", "private")
	}
	return p.first, p.first.Fatal
}

// place is a value, and the JSON Pointer to it.
type place struct {
	value ljson.Value
	path  string
}

func (at place) get(key string) place { return place{at.value.Get(key), ljson.Below(at.path, key)} }

func (at place) elements() (list []place) {
	for i, v := range at.value.Elements() {
		list = append(list, place{v, fmt.Sprintf("%s/%d", at.path, i)})
	}
	return list
}

// parser keeps the first fault.
type parser struct{ first Refusal }

func (p *parser) refuse(rule string, at place, what string) {
	if !p.first.Fatal {
		p.first = Refuse(Unlisted, at.path, strings.TrimSpace(strings.TrimPrefix(at.path, "/")+" "+what))
		p.first.ID, p.first.Fatal = rule, true
	}
}

func is(v ljson.Value) string {
	if !v.Exists() {
		return "is missing"
	}
	return "is " + term.Clip(v.String(), 60)
}

func (p *parser) must(at place, kinds ...ljson.Kind) {
	if !slices.Contains(kinds, at.value.Kind()) {
		p.refuse(Unlisted, at, fmt.Sprintf("%s, and must be of type %s", is(at.value), kinds[0]))
	}
}

// may checks those of the keys that an object has. A null is not a missing key.
func (p *parser) may(object place, kind ljson.Kind, keys ...string) {
	for _, key := range keys {
		if object.value.Get(key).Exists() {
			p.must(object.get(key), kind)
		}
	}
}

func (p *parser) oneOf(at place, allowed ...string) {
	if at.value.Exists() && !slices.ContainsFunc(allowed, at.value.Is) {
		p.refuse(Unlisted, at, is(at.value)+", and must be one of "+strings.Join(allowed, ", "))
	}
}

func (p *parser) strings(at place) {
	if at.value.Exists() {
		p.must(at, ljson.Array)
	}
	for _, element := range at.elements() {
		p.must(element, ljson.String)
	}
}

// schema checks the top of a schema, which is all that the SDKs' own types describe.
func (p *parser) schema(root place, typeRule string, modern bool) {
	if kind := root.get("type"); !kind.value.Is("object") {
		p.refuse(typeRule, kind, is(kind.value)+`, and must be "object"`)
	}
	if root.value.Get("$schema").Kind() != ljson.Null || modern {
		p.may(root, ljson.String, "$schema")
	}
	if modern {
		return
	}
	p.may(root, ljson.Object, "properties")
	p.strings(root.get("required"))
	for name, v := range root.value.Get("properties").Members() {
		switch property := (place{v, ljson.Below(root.path+"/properties", name)}); v.Kind() {
		case ljson.Object:
		case ljson.Bool:
			p.refuse(BooleanSchema, property, "is just "+v.String())
		default:
			p.must(property, ljson.Object)
		}
	}
}

// keywordKinds are the types that ajv demands of the keywords of draft-07.
var keywordKinds = sync.OnceValue(func() map[string][]ljson.Kind {
	all := map[string][]ljson.Kind{"items": {ljson.Object, ljson.Array, ljson.Bool}, "$id": {ljson.String, ljson.Null}}
	for keywords, kinds := range map[string][]ljson.Kind{
		"minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems minProperties maxProperties": {ljson.Number},
		"pattern format $ref":                       {ljson.String},
		"uniqueItems nullable":                      {ljson.Bool},
		"required enum allOf anyOf oneOf":           {ljson.Array},
		"properties patternProperties dependencies": {ljson.Object},
		"additionalProperties additionalItems propertyNames contains not if then else": {ljson.Object, ljson.Bool},
	} {
		for keyword := range strings.FieldsSeq(keywords) {
			all[keyword] = kinds
		}
	}
	return all
})

// compile finds what keeps ajv from compiling a subschema of root. Version 1 of the
// TypeScript SDK compiles every outputSchema as it lists the tools.
func (p *parser) compile(root ljson.Value, at place, followed map[string]bool) {
	if at.value.Kind() == ljson.Null {
		p.must(at, ljson.Object)
	}
	for keyword, v := range at.value.Members() {
		member, kinds := place{v, ljson.Below(at.path, keyword)}, keywordKinds()[keyword]
		if kinds != nil {
			p.must(member, kinds...)
		}
		p.keyword(at.value, keyword, member)
		if ref := v.Str(); keyword == "$ref" && !followed[ref] {
			followed[ref] = true
			if target := ljson.AtReference(root, ref); target.Exists() {
				p.compile(root, place{target, "/outputSchema" + ref[1:]}, followed)
			} else if strings.HasPrefix(ref, "#/") || !hasName(root, ref) {
				p.refuse(Unlisted, member, is(v)+", which leads nowhere")
			}
		}
		for steps, sub := range schema.Subschemas(keyword, v) {
			if kinds != nil && strings.Count(at.path, "/") < 2*maxDepth {
				p.compile(root, place{sub, member.path + steps.Pointer()}, followed)
			}
		}
	}
}

// hasName reports whether a reference that is no pointer may lead somewhere.
func hasName(root ljson.Value, ref string) bool {
	text := string(root)
	return strings.Contains(text, `"$id"`) || strings.Contains(text, `"$anchor"`) || strings.Contains(ref, "json-schema.org/draft-07/schema")
}

func (p *parser) keyword(own ljson.Value, keyword string, at place) {
	switch v := at.value; keyword {
	case "id":
		p.refuse(Unlisted, at, "must be spelled $id")
	case "enum":
		if v.Len() == 0 {
			p.refuse(Unlisted, at, "is empty")
		}
	case "nullable":
		if kind := own.Get("type"); !kind.Exists() || !v.True() && strings.Contains(string(kind), `"null"`) {
			p.refuse(Unlisted, at, "needs a type that it agrees with")
		}
	case "type":
		names := at.elements()
		if v.Kind() != ljson.Array {
			names = []place{at}
		}
		for _, name := range names {
			p.oneOf(name, "null", "boolean", "number", "integer", "string", "array", "object")
		}
	case "pattern":
		p.pattern(at, v.Str())
	case "patternProperties":
		for source := range v.Members() {
			p.pattern(at, source)
		}
	}
}

func (p *parser) pattern(at place, source string) {
	if fault := notJavaScript(source); fault != "" {
		p.refuse(Unlisted, at, "is no regular expression to JavaScript, because of "+fault)
	}
}
