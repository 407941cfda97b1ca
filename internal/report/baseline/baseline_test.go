package baseline

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/report"
)

func found(name, file string, level finding.Level) finding.Finding {
	f := finding.Finding{Rule: "tool-removed", Level: level, Kind: finding.Tool, Name: name, File: file}
	f.Identify()
	return f
}

func left(b *Baseline, run Run, findings ...finding.Finding) string {
	var names []string
	for _, f := range b.Apply(report.Report{Findings: findings}, run).Findings {
		names = append(names, f.Rule+" "+f.Name)
	}
	return strings.Join(names, ", ")
}

func TestFormat1Opens(t *testing.T) {
	path := testkit.Root("testdata", "format1", "baseline.yaml")
	b, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	want := Entry{"1234567890123e45", "", "The upstream server is not ours.", "lint", "", "", "description-missing", "prompt", "plan_day", "the prompt has no description", 12}
	if len(b.Entries) != 2 || b.Entries[0].File != "cassettes/weather.json" || b.Entries[1] != want {
		t.Errorf("got %+v", b.Entries)
	}
	stored, _ := os.ReadFile(path)
	if written, err := b.Encode(); err != nil || string(written) != string(stored) {
		t.Errorf("written differently (%v):\n%s", err, written)
	}
}

func TestAcceptsOneByOne(t *testing.T) {
	a, b, note := found("a", "", finding.Error), found("b", "", finding.Warning), found("note", "", finding.Info)
	file, run := &Baseline{Path: "baseline.yaml"}, Run{Command: "diff"}
	if added, _ := file.Update([]finding.Finding{a, a, note}, run, finding.Warning, "first"); added != 1 {
		t.Errorf("added %d", added)
	}
	if got := left(file, run, a, b, note); got != "tool-removed b, tool-removed note" {
		t.Error(got)
	}
	file.Update([]finding.Finding{a, b}, run, finding.Warning, "second")
	if file.Entries[0].Reason != "first" || file.Entries[1].Reason != "second" {
		t.Errorf("reasons: %+v", file.Entries)
	}
	for want, run := range map[string]Run{
		"baseline-stale a": run,
		"":                 {Command: "diff", Merged: &Baseline{Entries: file.Entries[:1]}},
	} {
		if got := left(file, run, b); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for _, run := range []Run{{Command: "lint"}, {Command: "diff", Partial: true}} {
		if _, dropped := file.Update(nil, run, finding.Warning, ""); dropped > 0 || left(file, run) != "" {
			t.Errorf("%+v judged entries that it did not look for", run)
		}
	}
	if _, dropped := file.Update([]finding.Finding{b}, run, finding.Warning, ""); dropped != 1 || len(file.Entries) != 1 {
		t.Errorf("after an update: %+v", file.Entries)
	}
}

func TestEntriesAreTiedToTheirFile(t *testing.T) {
	dir := t.TempDir()
	one, two := filepath.Join(dir, "one.json"), filepath.Join(dir, "two.json")
	os.WriteFile(one, nil, 0o666)
	file, both := &Baseline{Path: filepath.Join(dir, "baseline.yaml")}, Run{Files: []string{one, two}}
	file.Update([]finding.Finding{found("a", one, finding.Error)}, both, finding.Error, "")
	if got := left(file, both, found("a", one, finding.Error), found("a", two, finding.Error)); got != "tool-removed a" || file.Entries[0].File != "one.json" {
		t.Errorf("got %q from %+v", got, file.Entries)
	}
	if got := left(file, Run{Files: []string{two}}); got != "" {
		t.Errorf("a file that was not compared: %s", got)
	}
	os.Remove(one)
	if got := left(file, Run{Files: []string{two}}); got != "baseline-stale a" {
		t.Errorf("a file that is gone: %q", got)
	}
}

func TestAcceptsOnlyAsItWas(t *testing.T) {
	reads, runs := found("a", "", finding.Error), found("a", "", finding.Error)
	reads.Digest, runs.Digest = "reads", "runs"
	file, run := &Baseline{Entries: []Entry{{Fingerprint: reads.Fingerprint, Reason: "harmless"}}}, Run{}
	if got := left(file, run, runs); got != "" || file.Loose([]finding.Finding{runs}, run) != 1 {
		t.Errorf("an entry with no digest must accept, and be counted: %q", got)
	}
	file.Update([]finding.Finding{reads}, run, finding.Error, "")
	if r := file.Apply(report.Report{Findings: []finding.Finding{reads}}, run); len(r.Findings) > 0 || r.Excused[0].Reason != "harmless" {
		t.Errorf("as it was: %+v", r)
	}
	if got := left(file, run, runs); got != "tool-removed a" {
		t.Errorf("changed: %q", got)
	}
	file.Update([]finding.Finding{runs}, run, finding.Error, "")
	if len(file.Entries) != 1 || file.Entries[0].Digest != "runs" || file.Entries[0].Reason != "" {
		t.Errorf("the old reason is not the new content's: %+v", file.Entries)
	}
}

func TestEntriesAreTiedToTheirServer(t *testing.T) {
	mail, chat := found("a", "", finding.Error), found("a", "", finding.Error)
	mail.Server, chat.Server = "mail", "chat"
	file := &Baseline{}
	file.Update([]finding.Finding{mail}, Run{}, finding.Error, "")
	for _, c := range []struct {
		run  Run
		want string
	}{
		{Run{}, "tool-removed a, baseline-stale a"},
		{Run{Unchecked: []string{"mail"}}, "tool-removed a"},
		{Run{Unreported: []finding.Finding{mail}}, "tool-removed a"},
	} {
		if got := left(file, c.run, chat); got != c.want {
			t.Errorf("%+v: got %q", c.run, got)
		}
	}
}

func TestAcceptedFailureIsSkipped(t *testing.T) {
	a, b := found("a", "", finding.Error), found("b", "", finding.Error)
	r := (&Baseline{Entries: []Entry{{Fingerprint: a.Fingerprint}}}).Apply(report.Report{Findings: []finding.Finding{a, b}, Tests: []report.Test{
		{Status: report.Failed, Findings: []string{a.Fingerprint}},
		{Status: report.Failed, Findings: []string{a.Fingerprint, b.Fingerprint}}}}, Run{})
	if r.Tests[0].Status != report.Skipped || r.Tests[1].Status != report.Failed || r.Accepted != 1 {
		t.Errorf("got %+v", r)
	}
}

func TestBadFiles(t *testing.T) {
	for text, want := range map[string]string{
		`{"mcpreel": 1, "sessions": []}`:                              "b:1: this is no baseline",
		"baseline: 2\nother: 1":                                       "upgrade mcpreel",
		"baseline: 1\naccepted:\n  - fingerprint: a\n    reasn: x\n":  `b:4: `,
		"baseline: 1\naccepted:\n  - reason: x\n":                     "b:3: an entry has no fingerprint",
		"baseline: 1\naccepted:\n  -\n":                               "an entry has no fingerprint",
		"baseline: 1\n<<<<<<< HEAD\naccepted: []\n=======\n>>>>>>> x": "b:2: git conflict markers",
	} {
		if _, err := Parse("b", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzWriteThenRead(f *testing.F) {
	for _, seed := range []string{"plain", "a: b # c\n- d", `"\`, "0123", "\u2028<&>\x1b😀\u0085\x7f", "'"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, path := range []string{"b.yaml", "b.json"} {
			b := &Baseline{Path: path}
			reason := strings.TrimSpace(strings.ToValidUTF8(text, ""))
			b.Update([]finding.Finding{found(text, "", finding.Error)}, Run{}, finding.Error, reason)
			written, err := b.Encode()
			if err != nil {
				t.Fatal(err)
			}
			read, err := Parse(path, written)
			if err != nil || !slices.EqualFunc(read.Entries, b.Entries, func(x, y Entry) bool { x.line = 0; return x == y }) {
				t.Fatalf("%v: read %+v from\n%s", err, read, written)
			}
		}
	})
}
