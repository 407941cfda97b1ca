// Package baseline is a file of findings that were accepted, each with a reason,
// so that a gate fails only on new ones.
package baseline

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
	"github.com/mcpreel/mcpreel/internal/report"
)

// StaleRule is the id of the finding for an entry that accepts nothing.
const StaleRule = "baseline-stale"

// Baseline is the content of one file.
type Baseline struct {
	Path    string
	Entries []Entry
}

// Entry accepts the findings that have its fingerprint and, if it names one, its
// file. Rule, Kind, Name and Message are for the file's reader.
type Entry struct {
	Fingerprint string `json:"fingerprint"`
	Reason      string `json:"reason"`
	// Command is the verb that found it.
	Command string `json:"command,omitempty"`
	// File is relative to the baseline's folder, with slashes.
	File    string `json:"file,omitempty"`
	Rule    string `json:"rule,omitempty"`
	Kind    string `json:"kind,omitempty"`
	Name    string `json:"name,omitempty"`
	Message string `json:"message,omitempty"`

	line int
}

// Run says what a run looked at. An entry about anything else is never stale.
type Run struct {
	// Command is the verb.
	Command string
	// Files is set if the run compared files one by one. Entries are then tied to
	// their file, since two servers can have the same finding.
	Files []string
	// Partial is set if the run left some of its checks out.
	Partial bool
	// Merged is the baseline as it was at the git ref that the run compared with.
	Merged *Baseline
}

// key is what ties an entry to a finding.
type key struct{ fingerprint, file string }

func (b *Baseline) keyOf(f finding.Finding, run Run) key {
	if run.Files == nil {
		return key{fingerprint: f.Fingerprint}
	}
	// An entry is tied to a folder cassette as a whole, since its files come and go.
	file := f.File
	if folder := filepath.Dir(filepath.Dir(file)); slices.Contains(run.Files, folder) {
		file = folder
	}
	return key{f.Fingerprint, atomicfile.RelativeTo(b.Path, file)}
}

// match returns the findings that no entry accepts, and marks the entries that
// the run looked for in vain.
func (b *Baseline) match(findings []finding.Finding, run Run) (open []finding.Finding, stale []bool) {
	index := map[key][]int{}
	for i, e := range b.Entries {
		k := key{fingerprint: e.Fingerprint}
		if run.Files != nil {
			k.file = e.File
		}
		index[k] = append(index[k], i)
	}
	stale = b.covered(run)
	for _, f := range findings {
		accepting := slices.Concat(index[b.keyOf(f, run)], index[key{fingerprint: f.Fingerprint}])
		if len(accepting) == 0 {
			open = append(open, f)
		}
		for _, i := range accepting {
			stale[i] = false
		}
	}
	return open, stale
}

// covered marks the entries whose findings the run would have found.
func (b *Baseline) covered(run Run) []bool {
	compared := map[string]bool{}
	for _, file := range run.Files {
		compared[atomicfile.RelativeTo(b.Path, file)] = true
	}
	covered := make([]bool, len(b.Entries))
	for i, e := range b.Entries {
		covered[i] = !run.Partial && (e.Command == "" || e.Command == run.Command)
		if covered[i] && e.File != "" && !compared[e.File] {
			_, err := os.Stat(filepath.Join(filepath.Dir(b.Path), filepath.FromSlash(e.File)))
			covered[i] = os.IsNotExist(err)
		}
	}
	return covered
}

// Apply takes the accepted findings out of a report, and adds an error for each
// stale entry. An entry that was merged is spent, not stale: the change that it
// accepted is now on both sides.
func (b *Baseline) Apply(r report.Report, run Run) report.Report {
	open, stale := b.match(r.Findings, run)
	r.Accepted += len(r.Findings) - len(open)
	r.Findings, r.Tests = open, excuse(r.Tests, open)
	merged := map[key]bool{}
	for _, e := range cmp.Or(run.Merged, &Baseline{}).Entries {
		merged[key{e.Fingerprint, e.File}] = true
	}
	for i, e := range b.Entries {
		if stale[i] && !merged[key{e.Fingerprint, e.File}] {
			r.Findings = append(r.Findings, b.staleFinding(e))
		}
	}
	return r
}

func (b *Baseline) staleFinding(e Entry) finding.Finding {
	f := finding.Finding{Rule: StaleRule, Level: finding.Error, Category: finding.Quality,
		Kind: cmp.Or(finding.Kind(e.Kind), finding.Server), Name: e.Name, File: b.Path, Line: e.line,
		Message: fmt.Sprintf("the baseline accepts a finding that no longer occurs (%s)", cmp.Or(e.Rule, e.Fingerprint)),
		Hint:    "delete the entry, or run again with --update-baseline"}
	f.Identify(e.Fingerprint, e.File)
	return f
}

// excuse turns a failed test whose findings are all accepted into a skipped one.
func excuse(tests []report.Test, open []finding.Finding) []report.Test {
	left := map[string]bool{}
	for _, f := range open {
		left[f.Fingerprint] = true
	}
	tests = slices.Clone(tests)
	for i, t := range tests {
		if t.Status == report.Failed && len(t.Findings) > 0 && !slices.ContainsFunc(t.Findings, func(id string) bool { return left[id] }) {
			tests[i].Status, tests[i].Reason, tests[i].Findings = report.Skipped, "its failure is accepted by the baseline", nil
		}
	}
	return tests
}

// Update drops the entries that accept nothing, and adds one for each open
// finding as grave as threshold. The reason also goes to entries that accept a
// finding and have none. It returns how many entries came and went.
func (b *Baseline) Update(findings []finding.Finding, run Run, threshold finding.Level, reason string) (added, dropped int) {
	open, stale := b.match(findings, run)
	covered := b.covered(run)
	var kept []Entry
	for i, e := range b.Entries {
		if covered[i] {
			e.Reason = cmp.Or(e.Reason, reason)
		}
		if !stale[i] {
			kept = append(kept, e)
		}
	}
	dropped = len(b.Entries) - len(kept)
	seen := map[key]bool{}
	for _, f := range open {
		if k := b.keyOf(f, run); f.Level.AtLeast(threshold) && !seen[k] {
			seen[k] = true
			kept = append(kept, Entry{Fingerprint: k.fingerprint, Reason: reason, Command: run.Command, File: k.file,
				Rule: f.Rule, Kind: string(f.Kind), Name: readable(f.Name), Message: readable(f.Message)})
		}
	}
	b.Entries = kept
	return len(seen), dropped
}

// Unexplained counts the entries that have no reason.
func (b *Baseline) Unexplained() int {
	n := 0
	for _, e := range b.Entries {
		if e.Reason == "" {
			n++
		}
	}
	return n
}
