package diff_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema"
)

// maker draws schemas and values from so small a world that they often meet.
type maker struct{ *rand.Rand }

func newMaker(t *rapid.T) maker {
	return maker{rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))}
}

func (m maker) one(choices ...string) string { return choices[m.IntN(len(choices))] }
func (m maker) name() string                 { return m.one("a", "b", "c") }

func (m maker) scalar() string {
	return m.one(`null`, `true`, `false`, `-1`, `0`, `1`, `2`, `3`, `6`, `0.5`, `1.5`, `""`, `"a"`, `"b"`, `"ab"`, `"A1"`, `"abc"`, `"12"`)
}

func (m maker) list(least, most int, item func() string) string {
	items := make([]string, least+m.IntN(most-least+1))
	for i := range items {
		items[i] = item()
	}
	return "[" + strings.Join(items, ",") + "]"
}

func (m maker) distinct(item func() string) string {
	items := []string{item(), item(), item()}[:1+m.IntN(3)]
	slices.Sort(items)
	return "[" + strings.Join(slices.Compact(items), ",") + "]"
}

func (m maker) object(item func() string) string {
	var members []string
	for _, name := range []string{"a", "b", "c"} {
		if m.IntN(2) == 0 {
			members = append(members, fmt.Sprintf("%q:%s", name, item()))
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (m maker) value(depth int) string {
	inner := func() string { return m.value(depth - 1) }
	switch n := m.IntN(6); {
	case depth == 0 || n > 2:
		return m.scalar()
	case n == 0:
		return m.list(0, 3, inner)
	}
	return m.object(inner)
}

var keywordsOf = map[string][]string{
	"string":  {"minLength", "maxLength", "pattern", "enum"},
	"number":  {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"},
	"integer": {"minimum", "maximum", "multipleOf", "enum"},
	"array":   {"items", "items", "prefixItems", "minItems", "maxItems", "uniqueItems", "contains", "minContains", "maxContains", "unevaluatedItems"},
	"object": {"required", "required", "additionalProperties", "patternProperties", "minProperties", "maxProperties",
		"propertyNames", "dependentRequired", "dependentSchemas", "unevaluatedProperties"},
	"": {"type", "enum", "const", "anyOf", "anyOf", "oneOf", "allOf", "not", "if", "then", "else", "properties", "required"},
}

func (m maker) keyword(name string, depth int) ljson.Value {
	sub := func() string { return string(m.schema(depth-1, "")) }
	member := func() string {
		if m.IntN(8) == 0 {
			return m.one(`{"$ref":"#"}`, `{"$ref":"#/$defs/d"}`)
		}
		return sub()
	}
	names := func() string { return m.distinct(func() string { return `"` + m.name() + `"` }) }
	text := ""
	switch name {
	case "type":
		text = m.distinct(func() string {
			return `"` + m.one("string", "number", "integer", "null", "boolean", "array", "object") + `"`
		})
	case "enum":
		text = m.distinct(m.scalar)
	case "const":
		text = m.value(1)
	case "pattern":
		text = m.one(`"^a"`, `"^[a-z]+$"`, `"^\\w{2}$"`, `"\\d"`, `"b$"`, `"^(?!a).*"`, `"^(a|ab|abc)$"`)
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
		text = m.one("0", "1", "1.5", "3")
	case "multipleOf":
		text = m.one("0.5", "1", "2", "3")
	case "uniqueItems":
		text = "true"
	case "required":
		text = names()
	case "properties":
		text = m.object(member)
	case "dependentRequired":
		text = m.object(names)
	case "dependentSchemas":
		text = m.object(sub)
	case "patternProperties":
		text = `{"^[ax]":` + sub() + `}`
	case "propertyNames":
		text = m.one(`{"pattern":"^[ab]"}`, `{"maxLength":1}`, `{"enum":["a","c"]}`)
	case "anyOf", "oneOf", "allOf", "prefixItems":
		text = m.list(1, 3, sub)
	case "additionalProperties", "unevaluatedProperties", "unevaluatedItems":
		text = m.one("false", member())
	case "items", "contains":
		text = member()
	case "not", "if", "then", "else":
		text = sub()
	default:
		text = m.one("0", "1", "2", "3")
	}
	return ljson.Value(text)
}

func (m maker) schema(depth int, kind string) ljson.Value {
	if kind == "" {
		kind = m.one("string", "number", "integer", "array", "object", "object", "", "")
	}
	if depth <= 0 && (kind == "" || kind == "array" || kind == "object") {
		return ljson.Value(m.one("true", "false", "{}", `{"type":"null"}`, `{"const":"a"}`, `{"required":["a"]}`))
	}
	s := ljson.Value("{}")
	if kind != "" {
		s = s.With("type", ljson.NewString(kind))
	}
	if kind == "object" {
		s = s.With("properties", m.keyword("properties", depth))
	}
	for range m.IntN(3) {
		name := m.one(keywordsOf[m.one(kind, kind, kind, pickIf(depth > 0, "", kind))]...)
		s = s.With(name, m.keyword(name, depth))
	}
	return s
}

func pickIf(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func (m maker) root() ljson.Value {
	return m.schema(3, "object").With("$defs", ljson.NewObject(ljson.M("d", m.schema(2, ""))))
}

// rewrite applies edit to every subschema, from the inside out.
func rewrite(s ljson.Value, edit func(ljson.Value) ljson.Value) ljson.Value {
	for key, v := range s.Members() {
		switch key {
		case "properties", "patternProperties", "dependentSchemas", "$defs":
			for name, sub := range v.Members() {
				v = v.With(name, rewrite(sub, edit))
			}
		case "anyOf", "oneOf", "allOf", "prefixItems":
			subs := v.List()
			for i := range subs {
				subs[i] = rewrite(subs[i], edit)
			}
			v = ljson.NewArray(subs...)
		case "items", "contains", "not", "if", "then", "else", "additionalProperties":
			v = rewrite(v, edit)
		}
		s = s.With(key, v)
	}
	if s.Kind() != ljson.Object {
		return s
	}
	return edit(s)
}

// mutate drops, adds or changes a keyword in one subschema.
func (m maker) mutate(root ljson.Value) ljson.Value {
	count := 0
	rewrite(root, func(s ljson.Value) ljson.Value { count++; return s })
	target := m.IntN(count)
	return rewrite(root, func(s ljson.Value) ljson.Value {
		if target--; target != -1 {
			return s
		}
		own := keywordsOf[s.Get("type").Str()]
		name := m.one(slices.Concat(keywordsOf[""], own, own, own)...)
		for key := range s.Without("$defs", "$ref").Members() {
			if m.IntN(4) == 0 {
				return s.With(key, ljson.Value(m.one("", string(m.keyword(key, 1)))))
			}
		}
		return s.With(name, m.keyword(name, 1))
	})
}

// sample draws a value that has only the properties that s, or a part of its
// allOf, lists.
func (m maker) sample(root, s ljson.Value, depth int) ljson.Value {
	if ref := s.Get("$ref"); ref.Is("#") {
		s = root
	} else if ref.Exists() {
		s = root.Get("$defs", "d")
	}
	if listed := s.Get("enum").List(); listed != nil {
		return listed[m.IntN(len(listed))]
	}
	switch {
	case depth > 0 && s.Get("properties").Exists():
		v := ljson.Value("{}")
		for name, sub := range s.Get("properties").Members() {
			if m.IntN(3) > 0 {
				v = v.With(name, m.sample(root, sub, depth-1))
			}
		}
		return v
	case depth > 0 && s.Get("type").Is("array"):
		i := -1
		return ljson.Value(m.list(0, 3, func() string {
			if i++; s.Get("prefixItems").Index(i).Exists() {
				return string(m.sample(root, s.Get("prefixItems").Index(i), depth-1))
			}
			return string(m.sample(root, s.Get("items"), depth-1))
		}))
	}
	for _, union := range []string{"anyOf", "oneOf"} {
		if branches := s.Get(union).List(); branches != nil {
			branch := branches[m.IntN(len(branches))]
			if v := m.sample(root, branch, depth); v.Kind() < ljson.Array || len(branches) == 1 {
				return v
			}
		}
	}
	v := m.scalar()
	for try := 0; try < 5 && s.Get("type").Kind() == ljson.String && !s.Get("type").Is(strings.Replace(ljson.Value(v).Kind().String(), "number", m.one("number", "integer"), 1)); try++ {
		v = m.scalar()
	}
	return ljson.Value(v)
}

const pairsPerCheck = 8

func TestMutatedSchemas(t *testing.T) {
	testkit.Slow(t)
	var pairs, sampled, witnessed int
	testkit.Property(t, 100, func(t *rapid.T) {
		m := newMaker(t)
		for range pairsPerCheck {
			wide := m.root()
			narrow := m.mutate(wide)
			if m.IntN(2) == 0 {
				wide, narrow = narrow, wide
			}
			accepts, rejects := mustCompile(t, string(wide)), mustCompile(t, string(narrow))
			direction, before, after := finding.Input, wide, narrow
			if m.IntN(3) == 0 {
				direction, before, after = finding.Output, narrow, wide
			}
			findings := grave(contractFindings(t, direction, string(before), string(after)))
			checkWitnesses(t, findings, accepts, rejects)
			pairs++
			for range 60 {
				if v := m.sample(wide, wide, 4); v.Kind() == ljson.Object && accepts.Validate(v) == nil && rejects.Rejects(v) {
					if sampled++; len(findings) == 0 {
						t.Fatalf("%s breaks, and nothing was reported\n%s\n%s", v, wide, narrow)
					} else if findings[0].Level == finding.Error {
						witnessed++
					}
					break
				}
			}
		}
	})
	t.Logf("%d pairs; sampling found a break in %d, of which %d got an error", pairs, sampled, witnessed)
	if sampled < pairs/25 || witnessed < sampled*9/10 {
		t.Error("too few breaks were sampled or witnessed for the test to mean much")
	}
}

// respell returns a subschema that accepts the same values.
func (m maker) respell(s ljson.Value) ljson.Value {
	each := func(keyword string) ljson.Value {
		var branches []ljson.Value
		for _, v := range slices.Backward(s.Get(keyword).List()) {
			branches = append(branches, ljson.NewObject(ljson.M(strings.Replace(keyword, "enum", "const", 1), v)))
		}
		return s.Without(keyword).With("anyOf", ljson.NewArray(branches...))
	}
	unevaluated := ljson.HasAny(s, "unevaluatedProperties", "unevaluatedItems")
	switch n := m.IntN(8); {
	case n == 0 && s.Get("enum").Exists() && !s.Get("anyOf").Exists():
		return each("enum")
	case n == 1 && s.Get("type").Kind() == ljson.Array && !s.Get("anyOf").Exists():
		return each("type")
	case n == 2 && s.Get("const").Exists() && !s.Get("enum").Exists():
		return s.Without("const").With("enum", ljson.NewArray(s.Get("const")))
	case n == 3 && !s.Get("$defs").Exists():
		return ljson.NewObject(ljson.M(m.one("allOf", "anyOf", "oneOf"), ljson.NewArray(s)))
	case n == 4 && s.Get("required").Exists() && !s.Get("allOf").Exists() && !unevaluated:
		return s.Without("required").With("allOf", ljson.NewArray(ljson.NewObject(ljson.M("required", s.Get("required")))))
	case n == 5 && s.Get("type").Is("integer") && !s.Get("multipleOf").Exists():
		return s.With("type", ljson.NewString("number")).With("multipleOf", ljson.NewInt(1))
	}
	return s.Canonical()
}

func TestRespelledSchemas(t *testing.T) {
	testkit.Slow(t)
	testkit.Property(t, 100, func(t *rapid.T) {
		m := newMaker(t)
		for range pairsPerCheck {
			before := m.root()
			after := rewrite(before, m.respell)
			if m.IntN(2) == 0 && !strings.Contains(string(before.Get("$defs")), "$ref") {
				after = ljson.Value(strings.ReplaceAll(string(after), `{"$ref":"#/$defs/d"}`, string(before.Get("$defs", "d"))))
			}
			direction := finding.Direction(m.one("input", "output"))
			if findings := grave(contractFindings(t, direction, string(before), string(after))); len(findings) > 0 {
				t.Fatalf("%s\n%s\n%s", spell(findings), before, after)
			}
		}
	})
}

// TestProofsOfEmptiness puts the solver's proofs to values of any shape, declared
// or not. A schema's example comes from the same search as a witness.
func TestProofsOfEmptiness(t *testing.T) {
	testkit.Slow(t)
	testkit.Property(t, 100, func(t *rapid.T) {
		m := newMaker(t)
		for range pairsPerCheck {
			a := m.schema(3, "")
			for a.Kind() != ljson.Object {
				a = m.schema(3, "")
			}
			text := fmt.Sprintf(`{"allOf":[%s],"not":%s,"$defs":{"d":%s}}`, a, m.mutate(a), m.schema(1, ""))
			s := mustCompile(t, text)
			_, err := s.Example()
			if errors.As(err, new(schema.Invalid)) {
				t.Fatalf("%v\n%s", err, text)
			}
			for i := 0; i < 60 && err != nil && strings.Contains(err.Error(), "accepts no value"); i++ {
				if v := ljson.Value(m.value(2)); s.Validate(v) == nil {
					t.Fatalf("%s is valid under a schema that was proven empty\n%s", v, text)
				}
			}
		}
	})
}
