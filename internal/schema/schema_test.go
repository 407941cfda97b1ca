package schema

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

func compile(t testing.TB, text string, options Options) *Schema {
	t.Helper()
	v, err := ljson.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	s, err := Compile(v, options)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return s
}

const draft7 = `"$schema":"http://json-schema.org/draft-07/schema#",`

func TestValidate(t *testing.T) {
	for _, c := range []struct{ schema, value, want string }{
		{`{"required":["a"]}`, `{}`, "missing property 'a'"},
		{`{"properties":{"a/b":{"type":"string"}}}`, `{"a/b":1}`, "at /a~1b: got number, want string"},
		{`{"maximum":9007199254740992}`, `9007199254740993`, "maximum"},
		{`{"anyOf":[{"type":"null"},{"type":"string","minLength":2}]}`, `"a"`, "minLength"},
		{`{"type":"string","nullable":true}`, `null`, ""},
		{`{"minimum":1,"exclusiveMinimum":true}`, `1`, "exclusiveMinimum"},
		{`{"items":[{"type":"string"}]}`, `[1]`, "at /0"},
		{`{"prefixItems":[{"type":"string"}]}`, `[1]`, "at /0"},
		{`{` + draft7 + `"prefixItems":[false],"dependentRequired":{"a":["b"]}}`, `{"a":1}`, ""},
		{`{` + draft7 + `"$ref":"#/definitions/a","minimum":2,"definitions":{"a":{}}}`, `1`, "minimum"},
		{`{` + draft7 + `"$ref":"#a","definitions":{"x":{"$id":"#a","type":"null"}}}`, `1`, "want null"},
		{`{` + draft7 + `"format":"uuid"}`, `"x"`, ""},
		{`{"$ref":"#/$defs/a%20b","$defs":{"a b":{"type":"null"},"unused":{"type":7}}}`, `1`, "want null"},
		{`{"description":null,"pattern":"^(?!a)\\p{L}+$"}`, `"é"`, ""},
		{`{"pattern":"^\\d$"}`, `"1\n"`, "does not match"},
		{`{"pattern":"^(?P<n>a)$"}`, `"a"`, ""},
	} {
		err := compile(t, c.schema, Options{}).Validate(ljson.Value(c.value))
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s on %s: %v, want %q", c.schema, c.value, err, c.want)
		}
	}
}

func TestAssertFormats(t *testing.T) {
	for format, values := range map[string][2]string{
		"date-time": {`"2026-01-15 09:30:00+0200"`, `"2026-02-30T09:30:00Z"`},
		"date":      {`"2026-01-15"`, `"15.1.2026"`},
		"email":     {`"a@example.com"`, `"a@example"`},
		"uri":       {`"urn:a"`, `"https://example.com/a b"`},
		"int32":     {`7`, `2147483648`},
	} {
		s := compile(t, `{"format":"`+format+`"}`, Options{AssertFormats: true})
		if s.Validate(ljson.Value(values[0])) != nil || !s.Rejects(ljson.Value(values[1])) {
			t.Errorf("%s must take %s and not %s", format, values[0], values[1])
		}
	}
}

func TestCompileErrors(t *testing.T) {
	for text, want := range map[string]string{
		`[]`:                               "this is array",
		`{"type":"text"}`:                  "at /type",
		`{"pattern":"("}`:                  "at /pattern",
		`{"$ref":"#/$defs/gone"}`:          `$ref "#/$defs/gone" leads nowhere`,
		`{"$ref":"other.json"}`:            `"other.json" is outside the schema`,
		`{"anyOf":[{"$ref":"#"}]}`:         "leads back to itself",
		`{"maximum":1e999999999999999999}`: "past a limit",
		strings.Repeat(`{"not":`, 100) + "{}" + strings.Repeat("}", 100): "past a limit",
	} {
		if _, err := Compile(ljson.Value(text), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: %v, want %q", text, err, want)
		}
	}
}

func TestValidationIsBounded(t *testing.T) {
	defs := `"d40":{"type":"string"}`
	for i := range 40 {
		defs += fmt.Sprintf(`,"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i, i+1)
	}
	for _, text := range []string{`{"$ref":"#/$defs/d0","$defs":{` + defs + `}}`, `{"pattern":"^(a|aa|a?)+\\1$"}`} {
		err := compile(t, text, Options{}).Validate(ljson.NewString(strings.Repeat("a", 60) + "!"))
		if !errors.Is(err, ErrLimit) {
			t.Errorf("%.40s: %v", text, err)
		}
	}
}
