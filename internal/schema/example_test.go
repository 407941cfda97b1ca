package schema

import (
	"strings"
	"testing"
)

func TestExample(t *testing.T) {
	for text, want := range map[string]string{
		`{}`: `{}`,
		`{"type":"object","properties":{"path":{"type":"string"},"n":{"type":"integer","default":5},"x":{}},"required":["n","path"]}`: `{"path":"/data/example.txt","n":5}`,
		`{"type":"string","format":"date"}`:                                                                    `"2026-01-15"`,
		`{"type":"string","pattern":"^[A-Z]{2}-\\d{3}$"}`:                                                      `"AA-111"`,
		`{"type":"string","pattern":"^(?=.*[A-Z])(?=.*\\d)\\w{4}$"}`:                                           `"aa1A"`,
		`{"type":"number","exclusiveMinimum":0,"exclusiveMaximum":0.2}`:                                        `0.1`,
		`{"type":"integer","minimum":10,"multipleOf":7}`:                                                       `14`,
		`{"type":"array","items":{"enum":["a","b"]},"minItems":2,"uniqueItems":true}`:                          `["a","b"]`,
		`{"type":"object","additionalProperties":{"type":"null"},"minProperties":2}`:                           `{"extra":null,"example":null}`,
		`{"oneOf":[{"type":"integer"},{"type":"number"}]}`:                                                     `1.5`,
		`{"type":"object","required":["next"],"properties":{"next":{"anyOf":[{"$ref":"#"},{"type":"null"}]}}}`: `{"next":{"next":null}}`,
		`{"type":"object","required":["next"],"properties":{"next":{"$ref":"#"}}}`:                             "accepts no value",
		`{"type":"string","minLength":3,"pattern":"^a?$"}`:                                                     "accepts no value",
		`{"type":"array","minItems":1000000000}`:                                                               "no valid value was found",
	} {
		got, err := compile(t, text, Options{AssertFormats: true}).Example()
		if string(got) != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: %s, %v; want %s", text, got, err, want)
		}
	}
}
