//go:build interop

package diff_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/diff"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// claim is a witness with the schemas that are to accept and to reject it.
type claim struct {
	Message string      `json:"message"`
	Witness ljson.Value `json:"witness"`
	Accepts ljson.Value `json:"accepts"`
	Rejects ljson.Value `json:"rejects"`
}

func claimsOf(before, after diff.Side) (claims []claim) {
	for _, f := range diff.Compare(before, after, diff.Options{}) {
		if len(f.Witness) > 0 {
			accepts, rejects := schemasOf(f, before, after)
			claims = append(claims, claim{f.Name + ": " + f.Message, ljson.Value(f.Witness), accepts, rejects})
		}
	}
	return claims
}

func claimsOfSchemas(t *testing.T, wide, narrow string) []claim {
	return claimsOf(side(t, "a", toolWith(finding.Input, wide)), side(t, "b", toolWith(finding.Input, narrow)))
}

// confirm has ajv check the claims. dialect is that of a schema that names none.
func confirm(t *testing.T, dialect string, atLeast int, claims []claim) {
	input, _ := json.Marshal(claims)
	cmd := exec.CommandContext(t.Context(), "node", filepath.Join("testdata", "confirm.cjs"), dialect)
	cmd.Env = append(os.Environ(), "NODE_PATH="+filepath.Join(testkit.InteropDir(t), "node_modules"))
	cmd.Stdin = bytes.NewReader(input)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
	if t.Logf("%d witnesses", len(claims)); len(claims) < atLeast {
		t.Errorf("want at least %d", atLeast)
	}
}

func TestAjvConfirmsPublishedServers(t *testing.T) {
	var claims []claim
	for _, r := range releases(t) {
		claims = append(append(claims, claimsOf(r.before, r.after)...), claimsOf(r.after, r.before)...)
	}
	confirm(t, "draft-07", 39, claims)
}

func TestAjvConfirmsMadeUpSchemas(t *testing.T) {
	var claims []claim
	for _, c := range narrowings {
		claims = append(claims, claimsOfSchemas(t, c.wide, c.narrow)...)
	}
	m := maker{rand.New(rand.NewPCG(1, 1))}
	for range 1500 {
		wide := m.root()
		claims = append(claims, claimsOfSchemas(t, string(wide), string(m.mutate(wide)))...)
	}
	confirm(t, "2020-12", 150, claims)
}

// The types of the MCP specification are large, shared and recursive, and change
// from one revision to the next.
func TestAjvConfirmsTheSpecification(t *testing.T) {
	types := func(revision string) map[string]diff.Side {
		text, err := os.ReadFile(testkit.Shared(t, "spec", revision+".schema.json"))
		if err != nil {
			t.Fatal(err)
		}
		sides, root := map[string]diff.Side{}, ljson.Value(bytes.ReplaceAll(bytes.TrimSpace(text), []byte("'"), nil)).Compact()
		for _, section := range []string{"definitions", "$defs"} {
			for name := range root.Get(section).Members() {
				if strings.HasSuffix(name, "Result") || strings.HasPrefix(name, "Client") {
					sides[name] = side(t, revision, toolWith(finding.Input, string(root.With("$ref", ljson.NewString("#/"+section+"/"+name)))))
				}
			}
		}
		return sides
	}
	var claims []claim
	for i := range revision.All[1:] {
		olds, news := types(revision.All[i]), types(revision.All[i+1])
		for name, before := range olds {
			if after, ok := news[name]; ok {
				claims = append(append(claims, claimsOf(before, after)...), claimsOf(after, before)...)
			}
		}
	}
	confirm(t, "2020-12", 50, claims)
}

// schemasOf returns the schema that is to accept a finding's witness, and the one
// that is to reject it.
func schemasOf(f finding.Finding, before, after diff.Side) (accepts, rejects ljson.Value) {
	of := func(s diff.Side) ljson.Value {
		tool, _ := catalog.Of(s.Cassette).Tools.Find(f.Name)
		return tool.Definition.Get(string(f.Direction) + "Schema")
	}
	if f.Direction == finding.Output {
		return of(after), of(before)
	}
	return of(before), of(after)
}
