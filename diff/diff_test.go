package diff_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema"
)

// side parses a file in which ' stands for ".
func side(t interface{ Fatalf(string, ...any) }, name, text string) diff.Side {
	c, err := cassette.Parse(name, []byte(quoted(text)))
	if err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return diff.Side{Cassette: c, File: name}
}

func quoted(text string) string { return strings.ReplaceAll(text, "'", `"`) }

func compare(t interface{ Fatalf(string, ...any) }, before, after string) []finding.Finding {
	return diff.Compare(side(t, "old.json", before), side(t, "new.json", after), diff.Options{})
}

// toolWith returns a catalog of one tool that has the schema.
func toolWith(direction finding.Direction, text string) string {
	if direction == finding.Output {
		return `{"tools":[{"name":"t","inputSchema":{"type":"object"},"outputSchema":` + text + `}]}`
	}
	return `{"tools":[{"name":"t","inputSchema":` + text + `}]}`
}

// contractFindings compares two schemas.
func contractFindings(t interface{ Fatalf(string, ...any) }, direction finding.Direction, before, after string) []finding.Finding {
	return slices.DeleteFunc(compare(t, toolWith(direction, before), toolWith(direction, after)),
		func(f finding.Finding) bool { return f.Category != finding.Contract })
}

func grave(findings []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool { return f.Level == finding.Info })
}

func spell(findings []finding.Finding) string {
	var lines []string
	for _, f := range findings {
		line := fmt.Sprintf("%s %s: %s %s", f.Level, f.Rule, f.Message, f.Witness)
		if f.Impact != nil {
			line += fmt.Sprintf(" [%d of %d]", f.Impact.Broken, f.Impact.Calls)
		}
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return strings.Join(lines, "\n")
}

// expect checks that the findings, in order, are spelled with these beginnings.
func expect(t *testing.T, findings []finding.Finding, want ...string) {
	t.Helper()
	ok := len(findings) == len(want)
	for i := 0; ok && i < len(want); i++ {
		ok = strings.HasPrefix(spell(findings[i:i+1]), quoted(want[i]))
	}
	if !ok {
		t.Errorf("got\n%s\nwant\n%s", spell(findings), quoted(strings.Join(want, "\n")))
	}
}

func mustCompile(t interface{ Fatalf(string, ...any) }, text string) *schema.Schema {
	s, err := schema.Compile(ljson.Value(quoted(text)), schema.Options{})
	if err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return s
}

// checkWitnesses fails unless each error has a witness, and accepts takes each
// witness while rejects does not.
func checkWitnesses(t interface{ Fatalf(string, ...any) }, findings []finding.Finding, accepts, rejects *schema.Schema) {
	for _, f := range findings {
		if w := ljson.Value(f.Witness); (w.Exists() || f.Level == finding.Error) && (accepts.Validate(w) != nil || !rejects.Rejects(w)) {
			t.Fatalf("false witness: %s", spell([]finding.Finding{f}))
		}
	}
}
