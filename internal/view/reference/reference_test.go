package reference

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/ljson"
)

func open(t *testing.T, path string) *cassette.Cassette {
	t.Helper()
	c, err := cassette.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// To renew the page: go run ./cmd/mcpreel docs FOLDER/shop.json -o FOLDER/shop.md
func TestThePage(t *testing.T) {
	want, err := os.ReadFile("testdata/shop.md")
	if err != nil {
		t.Fatal(err)
	}
	if difference := Stale("shop.md", string(want), Markdown(open(t, "testdata/shop.json"))); difference != "" {
		t.Error(difference)
	}
}

func TestRealCatalogsShowEveryParameter(t *testing.T) {
	files, _ := filepath.Glob(testkit.Shared(t, "drift", "*", "*.json"))
	for _, file := range files {
		c := open(t, file)
		rest := Markdown(c)
		for _, tool := range catalog.Of(c).Tools.Entries {
			wanted := []string{"### " + tool.Name + "\n"}
			for name := range tool.Definition.Get("inputSchema", "properties").Members() {
				wanted = append(wanted, "\n| `"+name+"` | ")
			}
			for _, want := range wanted {
				var found bool
				if _, rest, found = strings.Cut(rest, want); !found {
					t.Fatalf("%s: %q of %s is missing or out of order", file, want, tool.Name)
				}
			}
		}
	}
}

func TestAnExplosiveSchemaIsCutShort(t *testing.T) {
	for _, form := range []string{`{"properties":{"a":%s,"b":%[1]s,"c":%[1]s}}`, `{"anyOf":[%s,%[1]s,%[1]s]}`} {
		definitions := ljson.Value("{}")
		for i := range 40 {
			definitions = definitions.With(fmt.Sprint(i), fmt.Appendf(nil, form, fmt.Sprintf(`{"$ref":"#/$defs/%d"}`, i+1)))
		}
		rows, whole := fieldsOf(ljson.Value(`{"properties":{"x":{"$ref":"#/$defs/0"}}}`).With("$defs", definitions))
		if whole || len(rows) > maxRows {
			t.Errorf("%s: %d rows, whole is %v", form, len(rows), whole)
		}
	}
}

func TestStale(t *testing.T) {
	const page = "1\n2\n3\n4\n5\n6\n7\n8\n9\n"
	if got := Stale("p", strings.ReplaceAll(page, "\n", "\r\n"), page); got != "" {
		t.Errorf("line ends count:\n%s", got)
	}
	want := "--- p\n+++ p\n@@ -1,3 +1,3 @@\n-0\n+1\n 2\n 3\n@@ -7,2 +7,3 @@\n 7\n 8\n+9\n"
	if got := Stale("p", "0\n2\n3\n4\n5\n6\n7\n8\n", page); got != want {
		t.Errorf("got\n%s", got)
	}
}
