//go:build interop

package report

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

func TestSARIFIsValidUnderItsSchema(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	published, err := compiler.Compile(filepath.Join(testkit.InteropDir(t), "node_modules", "@microsoft", "jest-sarif", "lib", "schemas", "sarif-2.1.0-rtm.5.json"))
	if err != nil {
		t.Fatal(err)
	}
	validate := func(log string) error {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(log))
		if err != nil {
			t.Fatal(err)
		}
		return published.Validate(value)
	}
	elsewhere := sample()
	elsewhere.Findings[0].File = filepath.Join(t.TempDir(), "100% é.json")
	for _, r := range []Report{{}, sample(), elsewhere, hostile(hostileText), many(8, "same")} {
		if err := validate(render(t, r, "sarif")); err != nil {
			t.Error(err)
		}
	}
	if validate(strings.Replace(render(t, sample(), "sarif"), `"note"`, `"info"`, 1)) == nil {
		t.Error("the schema accepts a level that SARIF does not have")
	}
}
