// Package term decides on colour, and makes a server's text safe to print.
package term

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"unicode"
	"unicode/utf16"

	xterm "golang.org/x/term"
)

// IsTerminal reports whether w is a terminal.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && xterm.IsTerminal(int(file.Fd()))
}

// Style colours text, or leaves it alone if false.
type Style bool

// StyleFor colours only on a terminal, and never under NO_COLOR.
func StyleFor(w io.Writer) Style {
	return Style(os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && IsTerminal(w) && enableEscapes(w.(*os.File)))
}

// ReaderGone reports whether a write failed because the pipe's reader has closed it.
func ReaderGone(err error) bool {
	number, ok := errors.AsType[syscall.Errno](err)
	return ok && slices.Contains(readerGone, number)
}

func (s Style) paint(code, text string) string {
	if !s || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Bold marks a heading or a name.
func (s Style) Bold(text string) string { return s.paint("1", text) }

// Dim marks a detail.
func (s Style) Dim(text string) string { return s.paint("2", text) }

// Red marks an error or a removal.
func (s Style) Red(text string) string { return s.paint("31", text) }

// Green marks a success or an addition.
func (s Style) Green(text string) string { return s.paint("32", text) }

// Yellow marks a warning.
func (s Style) Yellow(text string) string { return s.paint("33", text) }

// Cyan marks information.
func (s Style) Cyan(text string) string { return s.paint("36", text) }

// Safe spells out control, invisible and bidirectional characters, so that text
// cannot drive a terminal or hide from its reader. Line feeds and tabs stay.
func Safe(text string) string { return escape(text, "\n\t") }

// SafeLine is Safe for text that must stay on one line.
func SafeLine(text string) string { return escape(text, "") }

func escape(text, keep string) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case r >= ' ' && r < 0x7f, strings.ContainsRune(keep, r), !unseen(r):
			b.WriteRune(r)
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\t':
			b.WriteString(`\t`)
		case r > 0xffff:
			fmt.Fprintf(&b, `\U%08x`, r)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return b.String()
}

// unseen reports whether r is a control, invisible or bidirectional character.
func unseen(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) }

// SafeJSON is Safe for JSON text. It writes JSON's own escapes, which keeps the value.
func SafeJSON(text []byte) string {
	var b strings.Builder
	b.Grow(len(text))
	for _, r := range string(text) {
		if r < 0x7f || !unseen(r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}

// CodeSpan sets one line of text as code in Markdown. Backticks serve unless the
// text could end a span, a table cell or a comment around it, or has a character
// of alsoUnsafe. Then it goes in a code element, as escape spells it.
func CodeSpan(line, alsoUnsafe string, escape func(string) string) string {
	switch {
	case strings.TrimSpace(line) == "":
		return ""
	case strings.ContainsAny(line, "`|<"+alsoUnsafe) || strings.Contains(line, "]("):
		return "<code>" + escape(line) + "</code>"
	}
	return "`" + line + "`"
}

// WarnOnce returns a function that gives warn the first message on each topic,
// and drops the rest. It is safe for concurrent use.
func WarnOnce(warn func(message string)) func(topic, message string) {
	var said sync.Map
	return func(topic, message string) {
		if _, again := said.LoadOrStore(topic, true); !again {
			warn(message)
		}
	}
}

// Clip shortens text to at most limit characters, ending a cut with "…".
func Clip(text string, limit int) string {
	count, cut := 0, 0
	for i := range text {
		if count++; count == limit {
			cut = i
		} else if count > limit {
			return text[:cut] + "…"
		}
	}
	return text
}

// Outside returns a test for the characters that are no ASCII letter or digit, and
// not among others.
func Outside(others string) func(rune) bool {
	return func(r rune) bool {
		return (r|0x20 < 'a' || r|0x20 > 'z') && (r < '0' || r > '9') && !strings.ContainsRune(others, r)
	}
}

// Count spells a number with its noun: "1 tool", "2 tools".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Command spells a command line as a user would type it in a POSIX shell.
func Command(args ...string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = arg
		if arg == "" || strings.ContainsFunc(arg, needsQuotes) {
			words[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

func needsQuotes(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:=@%+,", r)
}
