package report

import (
	"regexp"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/diff/finding"
)

func drift(rule string, level finding.Level, name, message string) finding.Finding {
	return finding.Finding{Rule: rule, Level: level, Category: finding.Contract, Kind: finding.Tool, Name: name, Message: message, File: "a.json"}
}

func TestOneCauseIsOneEntry(t *testing.T) {
	const cause = `field "state" gained a value`
	var r Report
	for _, c := range [][2]string{{"get", "state"}, {"list", "issues.state"}, {"list", "pinned.state"}, {"close", "issue.state"}} {
		f := drift("output-enum-widened", finding.Error, c[0], `field "`+c[1]+`" gained a value`)
		f.Witness, f.Impact = []byte(`{"of":"`+c[0]+`"}`), &finding.Impact{Broken: 1, Calls: 2}
		if c[1] != "state" {
			f.Cause = cause
		}
		r.Findings = append(r.Findings, f)
	}
	elsewhere := drift("output-enum-widened", finding.Error, "other", cause)
	elsewhere.File = "b.json"
	r.Findings = append(r.Findings, elsewhere)
	for _, format := range []string{"text", "markdown", "html"} {
		got := strings.ReplaceAll(render(t, r, format), "`", "")
		for want, n := range map[string]int{"gained a value": 2, "3 tools": 1, "get, list, close": 1, "in get, ": 1, "breaks 4 of 8": 1} {
			if strings.Count(got, want) != n {
				t.Errorf("%s should have %q %d times:\n%s", format, want, n, got)
			}
		}
	}
	if got := render(t, r, "markdown"); !strings.HasPrefix(got, "## ❌ mcpreel: 2 breaking changes\n") {
		t.Error(got)
	}
}

func TestChangelogSaysTheBump(t *testing.T) {
	removed, added := drift("tool-removed", finding.Error, "a", "gone"), drift("tool-added", finding.Info, "b", "new")
	reworded := drift("description-changed", finding.Info, "c", "reworded")
	for _, c := range []struct {
		old, new string
		change   finding.Finding
		want     string
	}{
		{"1.2.3", "2.0.0", removed, "need a major version (2.0.0).\n"},
		{"v1.2.3", "v1.3.0", removed, "need a major version (2.0.0), and the server says v1.3.0.\n"},
		{"0.2.3", "0.3.0", removed, "need a minor version (0.3.0).\n"},
		{"1.2.3", "1.2.4", added, "need a minor version (1.3.0), and the server says 1.2.4.\n"},
		{"1.2.3", "1.10.0", added, "need a minor version (1.3.0).\n"},
		{"1.2.3", "1.2.4", reworded, "need a patch version (1.2.4).\n"},
		{"2026.8.31", "2026.9.1", removed, "need a major version.\n"},
		{"", "", removed, "need a major version.\n"},
		{"1.2.3", "1.2.3", removed, "need a major version (2.0.0), and the server says 1.2.3.\n"},
	} {
		r := Report{Findings: []finding.Finding{c.change}, Versions: []Version{{Name: "s", Old: c.old, New: c.new, Files: []string{"a.json"}}}}
		if got := render(t, r, "changelog"); !strings.Contains(got, c.want) {
			t.Errorf("%s to %s: want %q:\n%s", c.old, c.new, c.want, got)
		}
		if got := render(t, r, "markdown"); strings.Contains(got, "is still") != (c.old == "1.2.3" && c.new == c.old) {
			t.Errorf("%s to %s:\n%s", c.old, c.new, got)
		}
	}
}

func TestJUnitNamesAreUnique(t *testing.T) {
	f := drift("r", finding.Error, "a", "same place")
	r := Report{Findings: []finding.Finding{f, f, f}, Tests: []Test{{Name: "x"}, {Name: "x (2)"}, {Name: "x"}, {Name: "x (2)"}}}
	names := map[string]bool{}
	for _, name := range regexp.MustCompile(`<testcase name="[^"]*" classname="[^"]*"`).FindAllString(render(t, r, "junit"), -1) {
		names[name] = true
	}
	if len(names) != 7 {
		t.Errorf("%d names for 7 tests: %v", len(names), names)
	}
}

func TestJoinKeepsAllAndTheLowestScore(t *testing.T) {
	all := Join(Report{Score: &Score{Points: 99}}, sample(), sample())
	if len(all.Findings) != 8 || len(all.Tests) != 6 || all.Accepted != 2 || len(all.Excused) != 2 || all.Score.Points != 45 {
		t.Errorf("%+v", all)
	}
}

func TestCodeStaysInOnePiece(t *testing.T) {
	for text, want := range map[string]string{
		`with {"a":"b c","d":{}} fails`: "with `{\"a\":\"b c\",\"d\":{}}` fails",
		"run `mcpreel check a`, now":    "run `mcpreel check a`, now",
		"{open and @name":               "`{open` and <code>&#64;<!---->name</code>",
	} {
		if got := prose(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEachHeadingStandsOnce(t *testing.T) {
	stale := drift("snapshot-stale", finding.Error, "b", "stale")
	stale.Category = finding.Quality
	r := Report{Findings: []finding.Finding{drift("r", finding.Error, "a", "one"), stale, drift("r", finding.Error, "c", "two")}}
	if got := render(t, r, "markdown"); strings.Count(got, "### ") != 2 {
		t.Error(got)
	}
}

func TestOneServerInSeveralFilesIsOneRelease(t *testing.T) {
	inCalls := drift("answer-field-removed", finding.Error, "b", "lost")
	inCalls.File = "calls.json"
	r := Report{Findings: []finding.Finding{drift("tool-removed", finding.Error, "a", "gone"), inCalls}, Versions: []Version{
		{Name: "s", Old: "0.9.0", New: "0.9.0", Files: []string{"older.json"}},
		{Name: "s", Old: "1.0.0", New: "1.0.0", Files: []string{"calls.json"}},
		{Name: "s", Old: "1.0.0", New: "1.0.0", Files: []string{"a.json"}},
		{Name: "quiet", Files: []string{"quiet.json"}},
	}}
	const want = "## s\n\nThese changes need a major version (2.0.0), and the server says 1.0.0.\n\n### Breaking\n\n" +
		"- tool `a`: gone\n- tool `b`: lost\n\n## quiet\n\nNo change was found.\n"
	if got := render(t, r, "changelog"); got != want {
		t.Error(got)
	}
	if got := render(t, r, "markdown"); strings.Count(got, "is still") != 1 {
		t.Error(got)
	}
}

func TestJoinGivesAServerOneRow(t *testing.T) {
	row := func(name string, steps ...Step) Report { return Report{Servers: []Server{{Name: name, Steps: steps}}} }
	lint := Step{Name: "lint"}
	all := Join(row("a", lint), row("b", lint), row("a", lint, Step{Name: "diff", Failed: true}))
	if len(all.Servers) != 2 || all.Servers[0].steps() != "lint, could not run diff" {
		t.Errorf("%+v", all.Servers)
	}
}

func TestABreakStandsForTheCallsThatItFails(t *testing.T) {
	var r Report
	for name, broken := range map[string]int{"all": 2, "some": 1} {
		failed, renamed := drift("answer-became-error", finding.Error, name, name+" now fails"), drift("input-property-renamed", finding.Error, name, name+" renamed")
		failed.Category, renamed.Impact = finding.Behaviour, &finding.Impact{Broken: broken, Calls: 2}
		r.Findings = append(r.Findings, failed, failed, renamed)
	}
	for _, format := range []string{"text", "markdown", "html"} {
		got := render(t, r, format)
		for want, n := range map[string]int{"all now fails": 0, "some now fails": 2, "2 calls that used to work failed": 1, "did not fit": 0} {
			if strings.Count(got, want) != n {
				t.Errorf("%s should have %q %d times:\n%s", format, want, n, got)
			}
		}
	}
}
