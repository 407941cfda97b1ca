package report

import (
	"cmp"
	"slices"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// Excused is a finding that a baseline accepts.
type Excused struct {
	finding.Finding
	Reason string `json:"reason"`
}

// acceptedFindings returns the excused findings, each with its reason as its hint.
func (r Report) acceptedFindings() []finding.Finding {
	list := make([]finding.Finding, len(r.Excused))
	for i, e := range r.Excused {
		list[i] = e.Finding
		list[i].Hint = e.Reason
	}
	return list
}

// acceptedItems are the excused findings as people read them: what and why, without
// the proof.
func (r Report) acceptedItems() []item { return r.items(r.acceptedFindings()) }

func (it item) reasonDetails() (list []detail) {
	if it.names != nil {
		list = append(list, detail{Label: "in", Names: it.names})
	}
	return append(list, detail{Label: "reason", Text: cmp.Or(term.Clip(it.Hint, MaxFieldLength), "none is given")})
}

// testFinding is how a test names one of its findings.
type testFinding struct{ server, fingerprint string }

// SkipExcusedTests turns each failed test that has no error left into a skipped one.
func (r *Report) SkipExcusedTests(reason string) {
	left := map[testFinding]bool{}
	for _, f := range r.Findings {
		if f.Level == finding.Error {
			left[testFinding{f.Server, f.Fingerprint}] = true
		}
	}
	r.Tests = slices.Clone(r.Tests)
	for i, t := range r.Tests {
		if t.Status == Failed && len(t.Findings) > 0 && !slices.ContainsFunc(t.Findings, func(id string) bool { return left[testFinding{t.Server, id}] }) {
			r.Tests[i].Status, r.Tests[i].Reason, r.Tests[i].Findings, r.Tests[i].Inconclusive = Skipped, reason, nil, false
		}
	}
}
