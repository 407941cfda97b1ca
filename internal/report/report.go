// Package report prints findings, test outcomes and a score in every format
// that mcpreel offers, and reads a saved report again.
//
// Any text of a finding may be a server's own. Each format escapes it, so that
// no markup, mention, workflow command or terminal escape gets through.
package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// Report is what one run of a verb found.
type Report struct {
	// Sides are what was compared or checked, the older one first.
	Sides []Side
	// Servers has a row for each server of mcpreel.yaml that was checked.
	Servers []Server
	// Versions has an item for each comparison.
	Versions []Version
	// Findings are printed in this order; see finding.Sort.
	Findings []finding.Finding
	// Tests holds the outcome of every test. It is nil unless suites ran.
	Tests []Test
	// Score is nil unless a server was scored.
	Score *Score
	// Accepted counts the findings that a baseline took out, and Excused lists them.
	// An older saved report has only the count.
	Accepted int
	Excused  []Excused
	// FailOn is the mildest level that JUnit and TAP mark as a failure. Errors
	// always are.
	FailOn finding.Level
	// ByOWASP has text, Markdown and HTML group the findings by their OWASP class.
	ByOWASP bool
	// Summaries, if set, returns what rules mean, by id. SARIF lists those in use.
	Summaries func() map[string]string
}

// Side names a file or a server that a report is about.
type Side struct {
	// Role is its part, such as "old" or "new".
	Role string `json:"role"`
	// Source is its file, or says that it was a live server. It never holds a
	// command's arguments or a whole URL, since those can hold secrets.
	Source string `json:"source"`
	// Server is the name and version that the server gave, if known.
	Server string `json:"server,omitempty"`
}

// Test is the outcome of one test of a suite.
type Test struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Server is that of its findings.
	Server string `json:"server,omitempty"`
	// File and Line are where the suite defines the test.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Reason says why the test was skipped.
	Reason string `json:"reason,omitempty"`
	// Findings are the fingerprints of the findings that failed the test.
	Findings []string `json:"findings,omitempty"`
	// Inconclusive is set on a failed test that has only checks which could not be decided.
	Inconclusive bool `json:"inconclusive,omitempty"`
	// Retries counts the requests that were made again because a try had failed.
	Retries int `json:"retries,omitempty"`
	// Seconds is how long the test took, with any start of a server.
	Seconds float64 `json:"seconds,omitempty"`
	// Model is the one that the test's agent steps ran on, and Tokens what they took.
	Model  string `json:"model,omitempty"`
	Tokens int64  `json:"tokens,omitempty"`
	// Runs is set if the test ran more than once, and Passes then counts those that passed.
	Runs   int `json:"runs,omitempty"`
	Passes int `json:"passes,omitempty"`
	// JudgedBy names the models that its checks asked.
	JudgedBy []string `json:"judgedBy,omitempty"`
	// Conversation is that of a failed test's agent steps, in the run that its findings are of.
	Conversation []Said `json:"conversation,omitempty"`
}

// note is what is said in brackets after the test's name, or "".
func (t Test) note() string {
	notes := []string{t.Reason}
	if t.Inconclusive {
		notes = append(notes, "inconclusive")
	}
	if t.Status == Passed && t.Retries > 0 {
		notes = append(notes, "retried "+term.Count(t.Retries, "time"))
	}
	if t.Runs > 1 {
		notes = append(notes, fmt.Sprintf("%d of %d runs passed", t.Passes, t.Runs))
	}
	if t.JudgedBy != nil {
		notes = append(notes, "judged by "+strings.Join(t.JudgedBy, ", "))
	}
	return strings.TrimPrefix(strings.Join(notes, "; "), "; ")
}

// took spells the test's duration, or is "" if that is not known.
func (t Test) took() string {
	if t.Seconds <= 0 {
		return ""
	}
	return time.Duration(t.Seconds * float64(time.Second)).Round(time.Millisecond).String()
}

// Status is how a test ended.
type Status string

// The statuses.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Score is a server's points out of 100, and where it lost the rest.
type Score struct {
	Points     int
	Deductions []finding.Deduction
}

// Fails reports whether a finding is as grave as threshold, or graver.
func (r Report) Fails(threshold finding.Level) bool {
	return slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Level.AtLeast(threshold) })
}

func (r Report) count(level finding.Level) int {
	n := 0
	for _, f := range r.Findings {
		if f.Level == level {
			n++
		}
	}
	return n
}

func (r Report) countTests(status Status) int {
	n := 0
	for _, t := range r.Tests {
		if t.Status == status {
			n++
		}
	}
	return n
}

// verdict sums the report up in one line, none of which is a server's text.
func (r Report) verdict() string {
	var sentences []string
	if n := len(r.Incomplete()); n > 0 {
		sentences = append(sentences, term.Count(n, "server")+" not checked in full")
	}
	countsTests := r.Tests != nil && r.Servers == nil // a server's row counts its own
	if countsTests {
		tests := fmt.Sprintf("%s: %d passed, %d failed", term.Count(len(r.Tests), "test"), r.countTests(Passed), r.countTests(Failed))
		if open := slices.DeleteFunc(slices.Clone(r.Tests), func(t Test) bool { return !t.Inconclusive }); len(open) > 0 {
			tests += fmt.Sprintf(" (%d inconclusive)", len(open))
		}
		if n := r.countTests(Skipped); n > 0 {
			tests += fmt.Sprintf(", %d skipped", n)
		}
		sentences = append(sentences, tests)
	}
	if !countsTests || len(r.Findings) > 0 {
		sentences = append(sentences, r.tally())
	}
	if r.Accepted > 0 {
		sentences = append(sentences, fmt.Sprintf("%d accepted by the baseline", r.Accepted))
	}
	if r.Score != nil {
		sentences = append(sentences, fmt.Sprintf("Score %d/100", r.Score.Points))
	}
	return strings.Join(sentences, ". ")
}

func (r Report) tally() string {
	if len(r.Findings) == 0 {
		return "No findings"
	}
	breaks := 0
	for _, f := range r.Findings {
		if breaking(f) {
			breaks++
		}
	}
	var parts []string
	add := func(n int, text string) {
		if n > 0 {
			parts = append(parts, text)
		}
	}
	errors, warnings, infos := r.count(finding.Error)-breaks, r.count(finding.Warning), r.count(finding.Info)
	add(breaks, term.Count(breaks, "breaking change"))
	add(errors, term.Count(errors, "error"))
	add(warnings, term.Count(warnings, "warning"))
	add(infos, fmt.Sprintf("%d info", infos))
	return strings.Join(parts, ", ")
}
