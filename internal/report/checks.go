package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mcpreel/mcpreel/diff/finding"
)

// check is one line of a format that knows only tests: a test of a suite with
// its findings, or a finding by itself.
type check struct {
	suite, name string // both escaped
	status      Status
	reason      string
	seconds     float64
	findings    []finding.Finding
}

// checks lists every test, and then every finding that belongs to none. There is
// always one, since CI systems take an empty list for a broken job.
func (r Report) checks() []check {
	byFingerprint := map[testFinding][]int{}
	for i, f := range r.Findings {
		id := testFinding{f.Server, f.Fingerprint}
		byFingerprint[id] = append(byFingerprint[id], i)
	}
	var list []check
	taken := make([]bool, len(r.Findings))
	for _, t := range r.Tests {
		c := check{suite: safeLine(cmp.Or(t.File, "mcpreel")), name: safeLine(phrase(t.Name, ofServer(finding.Finding{Server: t.Server}))), status: t.Status, reason: safeLine(t.Reason), seconds: t.Seconds}
		for _, fingerprint := range t.Findings {
			id := testFinding{t.Server, fingerprint}
			if same := byFingerprint[id]; len(same) > 0 {
				c.findings, taken[same[0]] = append(c.findings, r.Findings[same[0]]), true
				byFingerprint[id] = same[1:]
			}
		}
		list = append(list, c)
	}
	for i, f := range r.Findings {
		if taken[i] {
			continue
		}
		c := check{suite: safeLine(cmp.Or(f.File, "mcpreel")), name: title(f), status: Passed, findings: r.Findings[i : i+1]}
		if f.Level == finding.Error || f.Level.AtLeast(r.FailOn) {
			c.status = Failed
		}
		list = append(list, c)
	}
	if len(list) == 0 {
		return []check{{suite: "mcpreel", name: "no findings", status: Passed}}
	}
	return withUniqueNames(list)
}

// withUniqueNames numbers the checks that repeat a name in their suite, since GitLab
// keeps only one test of each name.
func withUniqueNames(list []check) []check {
	uses := map[[2]string]int{}
	for i, c := range list {
		for uses[[2]string{c.suite, list[i].name}] > 0 {
			uses[[2]string{c.suite, c.name}]++
			list[i].name = fmt.Sprintf("%s (%d)", c.name, uses[[2]string{c.suite, c.name}])
		}
		uses[[2]string{c.suite, list[i].name}] = 1
	}
	return list
}

// summary is one escaped line that says why the check did not pass.
func (c check) summary() string {
	if len(c.findings) == 0 {
		return cmp.Or(c.reason, string(c.status))
	}
	return safeLine(message(c.findings[0]))
}

// text is all that the check's findings say, escaped.
func (c check) text() string {
	var parts []string
	for _, f := range c.findings {
		part := label(f) + ": " + body(f)
		if at := place(f); at != "" {
			part += "\nat: " + safeLine(at)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "\n\n")
}
