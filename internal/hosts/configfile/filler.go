package configfile

import "strings"

const (
	blanks     = " \t"
	whiteSpace = " \t\r\n"
)

// skipSpace returns the offset after the white space at i.
func skipSpace(text string, i int) int {
	return len(text) - len(strings.TrimLeft(text[i:], whiteSpace))
}

// skipComment returns the offset after the comment at i, or i. It knows both
// syntaxes' comments, since neither syntax gives the other's a meaning.
func skipComment(text string, i int) int {
	rest := text[i:]
	if strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "#") {
		return lineEnd(text, i)
	}
	if body, ok := strings.CutPrefix(rest, "/*"); ok {
		_, after, _ := strings.Cut(body, "*/")
		return len(text) - len(after)
	}
	return i
}

// skipFiller returns the offset of the first token at or after i.
func skipFiller(text string, i int) int {
	for {
		i = skipSpace(text, i)
		next := skipComment(text, i)
		if next == i {
			return i
		}
		i = next
	}
}

// lineEnd returns the offset of the LF or CRLF that ends i's line.
func lineEnd(text string, i int) int {
	line, _, ended := strings.Cut(text[i:], "\n")
	if ended {
		line = strings.TrimSuffix(line, "\r")
	}
	return i + len(line)
}

// lineBreak returns the line end and the indentation just before i, or "" if
// something else comes first on i's line.
func lineBreak(text string, i int) string {
	before, ok := strings.CutSuffix(strings.TrimRight(text[:i], blanks), "\n")
	if !ok {
		return ""
	}
	return text[len(strings.TrimSuffix(before, "\r")):i]
}
