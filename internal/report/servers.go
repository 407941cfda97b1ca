package report

import (
	"bufio"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// Server is one row of a report on several servers. Its findings and tests carry
// its name.
type Server struct {
	Name  string `json:"name"`
	Steps []Step `json:"steps"`
}

// Step is one thing that was done to a server, such as "verify".
type Step struct {
	Name string `json:"name"`
	// Summary says how much was looked at, as in "12 answers".
	Summary string `json:"summary,omitempty"`
	// Failed says that it could not run.
	Failed bool `json:"failed,omitempty"`
}

// Incomplete reports whether a step could not run.
func (s Server) Incomplete() bool {
	return slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Failed })
}

// Incomplete returns the names of the servers that were not checked in full.
func (r Report) Incomplete() (names []string) {
	for _, s := range r.Servers {
		if s.Incomplete() {
			names = append(names, s.Name)
		}
	}
	return names
}

// steps spells what was done, not yet escaped.
func (s Server) steps() string {
	var parts, failed []string
	for _, step := range s.Steps {
		switch {
		case step.Failed:
			failed = append(failed, step.Name)
		case step.Summary != "":
			parts = append(parts, step.Name+" ("+step.Summary+")")
		default:
			parts = append(parts, step.Name)
		}
	}
	if failed != nil {
		parts = append(parts, "could not run "+strings.Join(failed, ", "))
	}
	return term.Clip(strings.Join(parts, ", "), 2*maxNameLength)
}

// about returns the open findings of one server.
func (r Report) about(s Server) Report {
	return Report{Findings: slices.DeleteFunc(slices.Clone(r.Findings), func(f finding.Finding) bool { return f.Server != s.Name })}
}

func textServers(w *bufio.Writer, r Report, style term.Style) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, s := range r.Servers {
		own, mark := r.about(s), style.Green("ok  ")
		if own.Fails(finding.Error) || own.Fails(r.FailOn) {
			mark = style.Red("FAIL")
		} else if own.Fails(finding.Warning) {
			mark = style.Yellow("warn")
		}
		fmt.Fprintf(table, "%s %s\t%s\t%s\n", mark, safeLine(s.Name), own.tally(), safeLine(s.steps()))
	}
	if table.Flush(); len(r.Servers) > 0 {
		fmt.Fprintln(w)
	}
}

// markdownServers takes a report that has one finding for each cause.
func markdownServers(r Report) string {
	if len(r.Servers) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString("\n| | Server | Findings | Checked |\n|---|---|---|---|\n")
	for i, s := range r.Servers {
		if b.Len() > MaxMarkdownSize/4 {
			fmt.Fprintf(&b, "| | %d more | | |\n", len(r.Servers)-i)
			break
		}
		own := r.about(s)
		fmt.Fprintf(&b, "| %s | %s | %s | %s |\n", own.mark(), code(term.Clip(s.Name, maxNameLength)), own.tally(), prose(s.steps()))
	}
	return b.String()
}

func (p page) servers(r Report) {
	if len(r.Servers) == 0 {
		return
	}
	p.put("<table>\n<tr><th>Server</th><th>Findings</th><th>Checked</th></tr>\n")
	for _, s := range r.Servers {
		p.put("<tr><td>%s</td><td>%s</td><td>%s</td></tr>\n", s.Name, r.about(s).tally(), s.steps())
	}
	p.put("</table>\n")
}
