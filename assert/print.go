package assert

import (
	"io"
	"slices"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/verb/lint"
)

// Print writes findings, also those of diff.Compare, in a format that --format
// takes, such as "text", "json", "junit" or "sarif".
func Print(w io.Writer, format string, findings []finding.Finding) error {
	parsed, err := report.ParseFormat(format)
	if err != nil {
		return err
	}
	findings = slices.Clone(findings)
	finding.Sort(findings)
	return report.Report{Findings: findings, FailOn: finding.Error, Summaries: lint.Summaries}.Write(w, parsed)
}
