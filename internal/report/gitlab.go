package report

import (
	"bufio"
	"fmt"

	"github.com/mcpreel/mcpreel/internal/text/term"
)

// codeQualityIssue is one entry of GitLab's Code Quality report.
type codeQualityIssue struct {
	Description string `json:"description"`
	CheckName   string `json:"check_name"`
	Fingerprint string `json:"fingerprint"`
	Severity    string `json:"severity"`
	Location    struct {
		Path  string `json:"path"`
		Lines struct {
			Begin int `json:"begin"`
		} `json:"lines"`
	} `json:"location"`
}

func writeGitLab(w *bufio.Writer, r Report, _ term.Style) error {
	issues := make([]codeQualityIssue, len(r.Findings))
	for i, fingerprint := range uniqueFingerprints(r.Findings) {
		f := r.Findings[i]
		issues[i] = codeQualityIssue{
			Description: safeLine(fmt.Sprintf("%s: %s: %s", label(f), subject(f), message(f))),
			CheckName:   f.Rule,
			Fingerprint: fingerprint,
			Severity:    byLevel(f, "critical", "minor", "info"),
		}
		// GitLab requires a place; for a live server this is "." and line 1.
		issues[i].Location.Path = portablePath(f.File)
		issues[i].Location.Lines.Begin = max(f.Line, 1)
	}
	return encode(w, issues, "  ")
}
