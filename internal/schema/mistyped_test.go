package schema

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

func TestOnlyANearKeywordIsAMistake(t *testing.T) {
	for text, meant := range map[string]string{
		`{"typ":"string"}`: "type",
		`{"properties":{"a":{"items":{"minlength":1}}}}`:                    "minLength",
		`{"anyOf":[true,{"requried":["a"]}]}`:                               "required",
		`{"properties":{"typ":{}},"const":{"typ":1},"default":{"enums":1}}`: "",
		`{"id":"a","$id":"a","title":"","description":"","example":1,"examples":[],"x-type":1,"enumNames":[],"$defs":{},"readOnly":true,"deprecated":true,"contentSchema":{},"$comment":"","unit":"m"}`: "",
	} {
		if err := CheckKeywords(ljson.Value(text)); (err == nil) != (meant == "") || err != nil && !strings.HasSuffix(err.Error(), fmt.Sprintf("%q?", meant)) {
			t.Errorf("%s: got %v, want %q", text, err, meant)
		}
	}
}

func TestUnknownKeys(t *testing.T) {
	const filter = `{"properties":{"f":{"anyOf":[{"$ref":"#/$defs/f"},{"type":"null"}]}},"$defs":{"f":{"properties":{"lang":{}}}}}`
	for _, c := range []struct{ schema, value, want string }{
		{`{"properties":{"a":{}},"additionalProperties":false}`, `{"a":{"x":1},"b":1}`, "b"},
		{`{"properties":{"a":{}},"allOf":[{"properties":{"b":{}}}]}`, `{"a":1,"b":1}`, ""},
		{`{"properties":{"a":{}},"additionalProperties":{"type":"string"}}`, `{"b":""}`, ""},
		{`{"properties":{"a":{}},"$ref":"other.json"}`, `{"b":1}`, ""},
		{`{"type":"object"}`, `{"b":1}`, ""},
		{filter, `{"f":{"lang":"en"}}`, ""},
		{filter, `{"f":{"lnag":"en"}}`, "lnag"},
	} {
		if key, declared := UnknownKey(ljson.Value(c.schema), ljson.Value(c.value)); (declared != nil) != (c.want != "") || declared != nil && key != c.want {
			t.Errorf("%s in %s: got %q, %q", c.value, c.schema, key, declared)
		}
	}
}
