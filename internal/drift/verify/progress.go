package verify

import (
	"fmt"
	"io"
	"strings"

	"github.com/mcpreel/mcpreel/internal/text/term"
)

// ProgressLine keeps one line of a terminal up to date. It returns a function for
// Options.Progress, and one that clears the line.
func ProgressLine(w io.Writer) (progress func(done, total int, subject string), erase func()) {
	const width = 60
	erase = func() { fmt.Fprint(w, "\r"+strings.Repeat(" ", width)+"\r") }
	return func(done, total int, subject string) {
		line := fmt.Sprintf("verifying %d/%d %s", done+1, total, term.SafeLine(subject))
		fmt.Fprintf(w, "\r%-*s", width, term.Clip(line, width))
	}, erase
}
