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
	for _, it := range r.items(r.Findings) {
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
	switch {
	case t.Status == Passed:
		return style.Green("ok  ") + " " + name
	case t.Status == Failed:
		return style.Red("FAIL") + " " + name + " " + style.Dim(safeLine(location(t.File, t.Line)))
	case t.Reason != "":
		name += style.Dim(" (" + safeLine(t.Reason) + ")")
	}
	return style.Yellow("skip") + " " + name
}

func deductionLine(d finding.Deduction) string {
	return safeLine(fmt.Sprintf("%s (%s, %s)", d.Rule, d.Category, term.Count(d.Count, "finding")))
}
