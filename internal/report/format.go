package report

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/text/suggest"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// Format names a way to print a report.
type Format string

// The formats that other packages ask for by name.
const (
	Text   Format = "text"
	NDJSON Format = "ndjson"
)

// printer is one format. Its write may ignore the errors of w, which Flush
// returns.
type printer struct {
	format Format
	write  func(w *bufio.Writer, r Report, style term.Style) error
}

var printers = []printer{
	{Text, writeText},
	{"json", writeJSON},
	{NDJSON, writeNDJSON},
	{"markdown", writeMarkdown},
	{"github", writeGitHub},
	{"sarif", writeSARIF},
	{"junit", writeJUnit},
	{"gitlab", writeGitLab},
	{"tap", writeTAP},
	{"html", writeHTML},
	{"agent", writeAgent},
	{"changelog", writeChangelog},
	{"matrix", writeMatrix},
	{"minimal", writeMinimal},
	{"quiet", writeQuiet},
}

// Formats returns the names of all formats.
func Formats() []string {
	names := make([]string, len(printers))
	for i, p := range printers {
		names[i] = string(p.format)
	}
	return names
}

// ParseFormat checks the name of a format.
func ParseFormat(name string) (Format, error) {
	if names := Formats(); !slices.Contains(names, name) {
		return "", fmt.Errorf("unknown format %q (there are %s)%s", name, strings.Join(names, ", "), suggest.Hint(name, names))
	}
	return Format(name), nil
}

// Write prints r to w. Text is coloured if w is a terminal.
func (r Report) Write(w io.Writer, format Format) error {
	i := slices.IndexFunc(printers, func(p printer) bool { return p.format == format })
	if i < 0 {
		return fmt.Errorf("unknown format %q", format)
	}
	buffer := bufio.NewWriter(w)
	if err := printers[i].write(buffer, r, term.StyleFor(w)); err != nil {
		return err
	}
	return buffer.Flush()
}
