package reference

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// Stale returns a unified diff that turns the stored page at path into the fresh
// one, and "" if they differ in no more than their line ends.
func Stale(path, stored, fresh string) string {
	if stored = strings.TrimRight(strings.ReplaceAll(stored, "\r\n", "\n"), "\n"); stored != "" {
		stored += "\n"
	}
	if stored == fresh {
		return ""
	}
	const context = 2
	lines := diffLines(stored, fresh)
	changed := func(l line) bool { return l.sign != ' ' }
	var out strings.Builder
	fmt.Fprintf(&out, "--- %s\n+++ %[1]s\n", path)
	for {
		first := slices.IndexFunc(lines, changed)
		if first < 0 {
			return out.String()
		}
		last := first
		for i := first; i < len(lines) && i <= last+2*context+1; i++ {
			if changed(lines[i]) {
				last = i
			}
		}
		end := min(len(lines), last+context+1)
		writeHunk(&out, lines[max(0, first-context):end])
		lines = lines[end:]
	}
}

// line is one line of a diff, and how many lines of each side come before it.
type line struct {
	sign     byte
	text     string
	old, new int
}

func diffLines(stored, fresh string) []line {
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0 // for the same output on every machine
	a, b, texts := differ.DiffLinesToRunes(stored, fresh)
	var lines []line
	var next line
	for _, d := range differ.DiffCharsToLines(differ.DiffMainRunes(a, b, false), texts) {
		next.sign = "- +"[d.Type-diffmatchpatch.DiffDelete]
		for next.text = range strings.Lines(d.Text) {
			lines = append(lines, next)
			next = next.after()
		}
	}
	return lines
}

// after returns l with the counts of the line that follows it.
func (l line) after() line {
	if l.sign != '+' {
		l.old++
	}
	if l.sign != '-' {
		l.new++
	}
	return l
}

func writeHunk(out *strings.Builder, hunk []line) {
	start, end := hunk[0], hunk[len(hunk)-1].after()
	fmt.Fprintf(out, "@@ -%d,%d +%d,%d @@\n", min(start.old+1, end.old), end.old-start.old, min(start.new+1, end.new), end.new-start.new)
	for _, l := range hunk {
		out.WriteString(string(l.sign) + l.text)
	}
}
