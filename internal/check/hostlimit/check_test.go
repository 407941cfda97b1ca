package hostlimit

import (
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

func TestTool(t *testing.T) {
	const fine = `{"name":"t","inputSchema":{"type":"object","properties":{"const":{"type":"string","enum":["a"],"default":{"$ref":1}}}}}`
	with := func(path, value string) ljson.Value {
		return ljson.Value(fine).WithAt(strings.Fields(path), ljson.Value(value))
	}
	const x = "inputSchema properties x"
	for _, c := range []struct {
		tool ljson.Value
		want string
	}{
		{ljson.Value(fine), ""},
		{with("inputSchema type", ""), "host-root-type /inputSchema/type"},
		{with("inputSchema oneOf", `[{}]`), "host-root-union /inputSchema/oneOf"},
		{with("inputSchema allOf", `[{"if":{}}]`), "host-root-union /inputSchema/allOf host-root-condition /inputSchema/allOf"},
		{with(x, `{"anyOf":[{"type":"string"},{"type":"null"}]}`), ""},
		{with("outputSchema", `{"type":"array"}`), "host-output-root-type /outputSchema/type"},
		{with("outputSchema", `{"type":"object","$schema":"http://json-schema.org/draft-07/schema#"}`), "host-output-dialect /outputSchema/$schema"},
		{with(x, `true`), "host-boolean-schema /inputSchema/properties/x"},
		{with(x, `{"type":"object"}`), "host-no-properties /inputSchema/properties/x"},
		{with(x, `{"anyOf":[{},{"type":"array"}]}`), "host-no-items /inputSchema/properties/x/anyOf/1"},
		{with("inputSchema unevaluatedProperties", `{"type":"array"}`), "host-no-items /inputSchema/unevaluatedProperties"},
		{with("inputSchema dependencies", `{"a":["b"],"b":{"properties":{"c":true}}}`), "host-boolean-schema /inputSchema/dependencies/b/properties/c"},
		{with("inputSchema propertyNames", `{"$ref":"#/properties/const"}`), "host-reference /inputSchema/propertyNames/$ref"},
		{with("name", `"a.b"`), "host-name-characters /name"},
		{with("name", `"`+strings.Repeat("a", 65)+`"`), "host-name-length /name"},
		{with("name", `"`+strings.Repeat("a", 54)+`"`), "host-prefixed-name /name"},
		{with("name", `"`+strings.Repeat("a", 53)+`"`), ""},
		{with("inputSchema properties a[]", `{}`), "host-property-key /inputSchema/properties/a[]"},
		{with(x, `{"$ref":"#"}`), "host-ref-parameter /inputSchema/properties/x/$ref host-reference /inputSchema/properties/x/$ref"},
		{with(x, `{"type":["string","null"]}`), "host-type-list /inputSchema/properties/x/type"},
		{with(x, `{"const":"a"}`), "host-keyword /inputSchema/properties/x/const"},
		{with(x, `{"exclusiveMinimum":0}`), "host-keyword /inputSchema/properties/x/exclusiveMinimum"},
		{with(x, `{"enum":[1]}`), "host-keyword /inputSchema/properties/x/enum"},
	} {
		var got []string
		for _, r := range Tool("scope/server", c.tool) {
			got = append(got, r.ID, r.Path)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: %v, want %s", c.tool, got, c.want)
		}
	}
}
