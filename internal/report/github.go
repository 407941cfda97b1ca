package report

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// writeGitHub prints the workflow commands that GitHub Actions turns into
// annotations.
func writeGitHub(w *bufio.Writer, r Report, _ term.Style) error {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", "::", ": :")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	for _, f := range r.Findings {
		fmt.Fprintf(w, "::%s ", byLevel(f, "error", "warning", "notice"))
		if f.File != "" {
			fmt.Fprintf(w, "file=%s,", property.Replace(safeLine(portablePath(f.File))))
			if f.Line > 0 {
				fmt.Fprintf(w, "line=%d,", f.Line)
			}
		}
		fmt.Fprintf(w, "title=%s::%s\n", property.Replace(safeLine(label(f)+" "+f.Rule)), data.Replace(safeLine(subject(f))+": "+body(f)))
	}
	fmt.Fprintf(w, "mcpreel: %s.\n", r.verdict())
	return nil
}

// byLevel picks a format's own word or colour for f's level.
func byLevel[T any](f finding.Finding, forError, forWarning, forInfo T) T {
	switch f.Level {
	case finding.Error:
		return forError
	case finding.Warning:
		return forWarning
	}
	return forInfo
}
