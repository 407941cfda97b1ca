package report

import (
	"strings"

	"github.com/mcpreel/mcpreel/internal/text/term"
)

// safe makes text inert in a terminal and in the log of a CI job.
func safe(text string) string { return defuse(term.Safe(text)) }

// safeLine is safe for text that must stay on one line.
func safeLine(text string) string { return defuse(term.SafeLine(text)) }

// defuse breaks up the commands that CI runners look for in a job's output:
// "::" at the start of a line, however indented, and the bracketed forms
// anywhere. The replacement is the character's JSON escape, so JSON keeps its
// meaning.
func defuse(text string) string {
	for _, command := range []string{"##", "##vso", "##teamcity"} {
		text = strings.ReplaceAll(text, command+"[", command+`\u005b`)
	}
	if !strings.Contains(text, "::") {
		return text
	}
	var b strings.Builder
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			line = strings.Replace(line, ":", `\u003a`, 1)
		}
		b.WriteString(line)
	}
	return b.String()
}

// indent starts every line of text but the first with prefix.
func indent(text, prefix string) string { return strings.ReplaceAll(text, "\n", "\n"+prefix) }
