package lint

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

var update = flag.Bool("update", false, "rewrite the tables in docs")

// TestDocsListTheRules holds the manual's tables to the rules. Each follows a line
// such as "<!-- protocol -->", and ends at a blank line.
func TestDocsListTheRules(t *testing.T) {
	tables := map[string]string{"groups": "| Group | Each | Cap |\n|---|--:|--:|\n"}
	seen := map[*group]bool{}
	for _, r := range Rules() {
		key := string(r.Category)
		if family, _, _ := strings.Cut(r.ID, "-"); slices.Contains([]string{"task", "app", "skill"}, family) {
			key = family
		}
		head, row := "| Rule | Level | Trips when |\n|---|---|---|\n", fmt.Sprintf("| `%s` | %s | %s |\n", r.ID, r.Level, r.Summary)
		if r.Category == finding.Quality {
			head, row = "| Rule | Level | Group | Trips when |\n|---|---|---|---|\n", fmt.Sprintf("| `%s` | %s | %s | %s |\n", r.ID, r.Level, r.group.name, r.Summary)
			if !seen[r.group] {
				seen[r.group] = true
				tables["groups"] += fmt.Sprintf("| %s | %d | %d |\n", r.group.name, r.group.each, r.group.cap)
			}
		}
		if tables[key] == "" {
			tables[key] = head
		}
		tables[key] += row
	}
	for _, name := range []string{"lint.md", "extensions.md"} {
		path := testkit.Root("docs", name)
		stored, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		page := string(stored)
		for key, table := range tables {
			mark := "<!-- " + key + " -->\n"
			before, rest, found := strings.Cut(page, mark)
			if _, after, ended := strings.Cut("\n"+rest, "\n\n"); found && ended {
				page = before + mark + table + "\n" + after
				delete(tables, key)
			}
		}
		if *update {
			os.WriteFile(path, []byte(page), 0o666)
		} else if page != string(stored) {
			t.Errorf("docs/%s is stale; run `go test ./internal/assert/lint -run Docs -update`", name)
		}
	}
	for key := range tables {
		t.Errorf("no place for the table of %s", key)
	}
}
