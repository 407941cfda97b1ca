package report

import (
	"bufio"
	"fmt"
	"slices"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// writeText prints for a person at a terminal, with the verdict last.
func writeText(w *bufio.Writer, r Report, style term.Style) error {
	tests := slices.DeleteFunc(slices.Clone(r.Tests), func(t Test) bool { return t.Server != "" && t.Status == Passed })
	for _, t := range tests {
		fmt.Fprintln(w, testLine(t, style))
	}
	if len(tests) > 0 {
		fmt.Fprintln(w)
	}
	items := r.items(r.Findings)
	for i, it := range items {
		if group := r.startsGroup(items, i); group != "" {
			fmt.Fprintf(w, "%s\n\n", style.Bold("# "+group))
		}
		f, heading := it.Finding, it.heading()
		fmt.Fprintf(w, "%s %s %s\n", byLevel(f, style.Red, style.Yellow, style.Cyan)(label(f)), style.Bold(safeLine(phrase(heading[:]...))),
			style.Dim(safeLine(fmt.Sprintf("(%s, %s)", f.Rule, f.Category))))
		fmt.Fprintf(w, "  %s\n", indent(safe(message(f)), "  "))
		for _, d := range it.details() {
			fmt.Fprintf(w, "  %s %s\n", style.Dim(fmt.Sprintf("%-9s", d.Label+":")), indent(d.styled(style), "            "))
		}
		if at := place(f); at != "" {
			fmt.Fprintf(w, "  %s %s\n", style.Dim("at:      "), safeLine(at))
		}
		fmt.Fprintln(w)
	}
	if r.Score != nil && len(r.Score.Deductions) > 0 {
		fmt.Fprintln(w, style.Bold("Deductions"))
		for _, d := range r.Score.Deductions {
			fmt.Fprintf(w, "  %4d  %s\n", -d.Points, deductionLine(d))
		}
		fmt.Fprintln(w)
	}
	for _, remark := range r.remarks() {
		fmt.Fprintf(w, "%s\n\n", safeLine(remark))
	}
	textServers(w, r, style)
	fmt.Fprintln(w, style.Bold(r.verdict()+"."))
	return nil
}

func testLine(t Test, style term.Style) string {
	name := safeLine(t.Name)
	if note := t.note(); note != "" {
		name += style.Dim(" (" + safeLine(note) + ")")
	}
	if style && t.took() != "" { // what is piped stays the same from run to run
		name += " " + style.Dim(t.took())
	}
	switch t.Status {
	case Passed:
		return style.Green("ok  ") + " " + name
	case Failed:
		return style.Red("FAIL") + " " + name + " " + style.Dim(safeLine(location(t.File, t.Line)))
	}
	return style.Yellow("skip") + " " + name
}

// writeMinimal prints one line for each finding, and the verdict.
func writeMinimal(w *bufio.Writer, r Report, style term.Style) error {
	const maxMessage = 200
	for _, f := range r.Findings {
		line := phrase(location(f.File, f.Line), f.Rule, subject(f)) + ": " + term.Clip(f.Message, maxMessage)
		fmt.Fprintln(w, byLevel(f, style.Red, style.Yellow, style.Cyan)(label(f)), safeLine(line))
	}
	fmt.Fprintln(w, style.Bold(r.verdict()+"."))
	return nil
}

// writeQuiet leaves it to the exit status.
func writeQuiet(*bufio.Writer, Report, term.Style) error { return nil }

func deductionLine(d finding.Deduction) string {
	return safeLine(fmt.Sprintf("%s (%s, %s)", d.Rule, d.Category, term.Count(d.Count, "finding")))
}
