package term

import (
	"fmt"
	"io"
	"strings"
)

// ProgressLine keeps one line of a terminal up to date. It returns a function that
// rewrites the line, which starts with doing, and one that clears it.
func ProgressLine(w io.Writer, doing string) (progress func(done, total int, subject string), erase func()) {
	const width = 60
	erase = func() { fmt.Fprint(w, "\r"+strings.Repeat(" ", width)+"\r") }
	return func(done, total int, subject string) {
		line := fmt.Sprintf("%s %d/%d %s", doing, done+1, total, SafeLine(subject))
		fmt.Fprintf(w, "\r%-*s", width, Clip(line, width))
	}, erase
}
