package diff_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/diff"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

var update = flag.Bool("update", false, "write docs/rules.md")

// mirrors gives each input rule the output rule for the opposite change.
var mirrors = map[string]string{
	"input-type-narrowed":       "output-type-widened",
	"input-enum-narrowed":       "output-enum-widened",
	"input-variant-removed":     "output-variant-added",
	"input-required-added":      "output-required-removed",
	"input-property-removed":    "output-property-unexpected",
	"input-property-dropped":    "output-property-dropped",
	"input-property-renamed":    "output-property-renamed",
	"input-property-added":      "output-property-added",
	"input-closed":              "output-opened",
	"input-entries-removed":     "output-entries-added",
	"input-range-narrowed":      "output-range-widened",
	"input-safe-integer-added":  "output-safe-integer-removed",
	"input-multiple-narrowed":   "output-multiple-widened",
	"input-length-narrowed":     "output-length-widened",
	"input-pattern-narrowed":    "output-pattern-widened",
	"input-format-narrowed":     "output-format-widened",
	"input-array-narrowed":      "output-array-widened",
	"input-object-narrowed":     "output-object-widened",
	"input-dependency-added":    "output-dependency-removed",
	"input-condition-narrowed":  "output-condition-widened",
	"input-undeclared-narrowed": "output-undeclared-widened",
	"input-undecided":           "output-undecided",
	"input-widened":             "output-narrowed",
	"input-default-changed":     "output-default-changed",
	"input-schema-changed":      "output-schema-changed",
	"input-schema-collapsed":    "output-schema-collapsed",
	"input-schema-invalid":      "output-schema-invalid",
}

// unmirrored says why a rule has no mirror.
var unmirrored = map[string]string{
	"input-required-defaulted":   "a reader fills in no default",
	"input-recorded-call-broken": "recorded results are compared as behaviour",
	"output-property-removed":    "the opposite change adds an optional parameter, which no old caller sends",
	"output-schema-added":        "every tool has an inputSchema",
	"output-schema-removed":      "every tool has an inputSchema",
}

func TestEachRuleHasItsMirror(t *testing.T) {
	var directed []string
	for _, r := range diff.Rules() {
		if r.Direction != "" {
			directed = append(directed, r.ID)
		}
	}
	accounted := slices.Concat(slices.Collect(maps.Keys(mirrors)), slices.Collect(maps.Values(mirrors)), slices.Collect(maps.Keys(unmirrored)))
	slices.Sort(directed)
	if slices.Sort(accounted); !slices.Equal(directed, accounted) {
		t.Errorf("rules with a direction:\n%v\nmirrors and waivers:\n%v", directed, accounted)
	}
}

func TestRuleIDsAreDistinct(t *testing.T) {
	seen := map[string]bool{}
	for _, r := range diff.Rules() {
		if seen[r.ID] {
			t.Errorf("%s is there twice", r.ID)
		}
		seen[r.ID] = true
	}
}

func TestRulesPageIsCurrent(t *testing.T) {
	head, err := os.ReadFile(filepath.Join("testdata", "rules-head.md"))
	if err != nil {
		t.Fatal(err)
	}
	page, section := string(head), ""
	for _, r := range diff.Rules() {
		heading := map[finding.Category]string{finding.Contract: "The catalog", finding.Model: "Text for the model",
			finding.Behaviour: "Answers", finding.Client: "The client's calls", finding.Host: "Hosts", finding.Security: "New text"}[r.Category]
		if r.Direction != "" {
			heading = "`" + string(r.Direction) + "Schema`"
		}
		if strings.HasPrefix(r.ID, "unapproved-") {
			heading = "Approval"
		}
		if strings.HasPrefix(r.ID, "app-") || strings.HasPrefix(r.ID, "skill-") {
			heading = map[finding.Category]string{finding.Contract: "Apps and skills", finding.Model: "The text of skills", finding.Security: "The sandbox of apps"}[r.Category]
		}
		if heading != section {
			section = heading
			page += fmt.Sprintf("\n## %s\n\nCategory `%s`.\n\n| Rule | Level | When |\n|---|---|---|\n", heading, r.Category)
		}
		page += fmt.Sprintf("| `%s` | %s | %s |\n", r.ID, r.Level, r.Summary)
	}
	path := testkit.Root("docs", "rules.md")
	if *update {
		if err := os.WriteFile(path, []byte(page), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if stored, _ := os.ReadFile(path); strings.ReplaceAll(string(stored), "\r\n", "\n") != page {
		t.Error("docs/rules.md is stale; run go test ./diff -run RulesPage -update")
	}
}
