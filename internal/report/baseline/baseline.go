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

// Entry accepts the findings that have its fingerprint and, where it names them, its
// digest, file and server. Rule, Kind, Name and Message are for the file's reader.
type Entry struct {
	Fingerprint string `json:"fingerprint"`
	Digest      string `json:"digest,omitempty"`
	Reason      string `json:"reason"`
	// Command is the verb that found it.
	Command string `json:"command,omitempty"`
	// File is relative to the baseline's folder, with slashes.
	File    string `json:"file,omitempty"`
	Server  string `json:"server,omitempty"`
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
	// Unchecked names the servers of mcpreel.yaml that it did not check in full.
	Unchecked []string
	// Unreported are findings that the run made, and leaves out of its report.
	Unreported []finding.Finding
	// Merged is the baseline as it was at the git ref that the run compared with.
	Merged *Baseline
}

// key tells entries apart.
type key struct{ fingerprint, digest, file, server string }

func (e Entry) key() key { return key{e.Fingerprint, e.Digest, e.File, e.Server} }

// fileOf returns the File of an entry for f.
func (b *Baseline) fileOf(f finding.Finding, run Run) string {
	if run.Files == nil || f.File == "" {
		return ""
	}
	// An entry is tied to a folder cassette as a whole, since its files come and go.
	file := f.File
	if folder := filepath.Dir(filepath.Dir(file)); slices.Contains(run.Files, folder) {
		file = folder
	}
	return atomicfile.RelativeTo(b.Path, file)
}

// matching is how the entries and a run's findings fit together.
type matching struct {
	open    []finding.Finding
	excused []report.Excused
	// By the index of an entry: stale if the run looked for it in vain, outdated if
	// its finding came with other content, and the digest that it accepted.
	stale, outdated []bool
	digests         []string
}

func (b *Baseline) match(findings []finding.Finding, run Run) matching {
	index := map[string][]int{}
	for i, e := range b.Entries {
		index[e.Fingerprint] = append(index[e.Fingerprint], i)
	}
	m := matching{stale: b.covered(run), outdated: make([]bool, len(b.Entries)), digests: make([]string, len(b.Entries))}
	for n, f := range slices.Concat(findings, run.Unreported) {
		accepted, changed, reason := false, false, ""
		for _, i := range index[f.Fingerprint] {
			switch e := b.Entries[i]; {
			case e.File != "" && run.Files != nil && e.File != b.fileOf(f, run):
			case e.Server != "" && f.Server != "" && e.Server != f.Server:
			case e.Digest != "" && e.Digest != f.Digest:
				m.outdated[i], changed = true, true
			default:
				m.stale[i], m.digests[i] = false, f.Digest
				accepted, reason = true, cmp.Or(reason, e.Reason)
			}
		}
		switch {
		case n >= len(findings):
		case accepted:
			m.excused = append(m.excused, report.Excused{Finding: f, Reason: reason})
		case changed:
			f.Hint = "the baseline accepts this only as it was, and it has changed since; look at it again, and then run with --update-baseline"
			fallthrough
		default:
			m.open = append(m.open, f)
		}
	}
	return m
}

// covered marks the entries whose findings the run would have found.
func (b *Baseline) covered(run Run) []bool {
	compared := map[string]bool{}
	for _, file := range run.Files {
		compared[atomicfile.RelativeTo(b.Path, file)] = true
	}
	covered := make([]bool, len(b.Entries))
	for i, e := range b.Entries {
		covered[i] = !run.Partial && (e.Command == "" || e.Command == run.Command) && !slices.Contains(run.Unchecked, e.Server)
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
	m := b.match(r.Findings, run)
	r.Findings, r.Excused, r.Accepted = m.open, slices.Concat(r.Excused, m.excused), r.Accepted+len(m.excused)
	r.SkipExcusedTests("its failure is accepted by the baseline")
	merged := map[key]bool{}
	for _, e := range cmp.Or(run.Merged, &Baseline{}).Entries {
		merged[e.key()] = true
	}
	for i, e := range b.Entries {
		if m.stale[i] && !m.outdated[i] && !merged[e.key()] {
			r.Findings = append(r.Findings, b.staleFinding(e))
		}
	}
	return r
}

// Loose counts the entries that accept a finding whatever its content, as those of
// earlier releases do. Update gives them a digest.
func (b *Baseline) Loose(findings []finding.Finding, run Run) (n int) {
	for i, digest := range b.match(findings, run).digests {
		if digest != "" && b.Entries[i].Digest == "" {
			n++
		}
	}
	return n
}

func (b *Baseline) staleFinding(e Entry) finding.Finding {
	f := finding.Finding{Rule: StaleRule, Level: finding.Error, Category: finding.Quality,
		Kind: cmp.Or(finding.Kind(e.Kind), finding.Server), Name: e.Name, Server: e.Server, File: b.Path, Line: e.line,
		Message: fmt.Sprintf("the baseline accepts a finding that no longer occurs (%s)", cmp.Or(e.Rule, e.Fingerprint)),
		Hint:    "delete the entry, or run again with --update-baseline"}
	f.Identify(e.Fingerprint, e.File)
	return f
}

// Update drops the entries that accept nothing, and adds one for each open
// finding as grave as threshold. The reason also goes to entries that accept a
// finding and have none. It returns how many entries came and went.
func (b *Baseline) Update(findings []finding.Finding, run Run, threshold finding.Level, reason string) (added, dropped int) {
	m, covered := b.match(findings, run), b.covered(run)
	var kept []Entry
	for i, e := range b.Entries {
		if covered[i] {
			e.Reason = cmp.Or(e.Reason, reason)
		}
		if !m.stale[i] {
			e.Digest = cmp.Or(e.Digest, m.digests[i])
			kept = append(kept, e)
		}
	}
	dropped = len(b.Entries) - len(kept)
	seen := map[key]bool{}
	for _, f := range m.open {
		e := Entry{Fingerprint: f.Fingerprint, Digest: f.Digest, Reason: reason, Command: run.Command, Server: f.Server,
			Rule: f.Rule, Kind: string(f.Kind), Name: readable(f.Name), Message: readable(f.Message)}
		if e.Server == "" {
			e.File = b.fileOf(f, run)
		}
		if f.Level.AtLeast(threshold) && !seen[e.key()] {
			seen[e.key()], kept = true, append(kept, e)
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
