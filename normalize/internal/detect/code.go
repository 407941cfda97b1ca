package detect

import (
	"bytes"

	"github.com/mcpreel/mcpreel/normalize/internal/chars"
)

// style remembers what isCode found, for the names that follow closely.
type style struct {
	until int
	code  bool
}

// isCode reports whether the lines around offset i are a program's, in which a
// bare word is a variable. In a file of settings it is a value.
func (r *Reader) isCode(i int) bool {
	const around = 400
	if i < r.style.until {
		return r.style.code
	}
	start, end := max(0, i-around), min(len(r.Text), i+around)
	// A fenced block in a document has a language of its own.
	if fence := bytes.LastIndex(r.Text[start:i], []byte("```")); fence >= 0 {
		start += fence
	}
	if fence := bytes.Index(r.Text[i:end], []byte("```")); fence >= 0 {
		end = i + fence
	}
	lines, signs := 0, 0
	for line := range bytes.Lines(r.Text[start:end]) {
		own := start <= i && i < start+len(line)
		start += len(line)
		if line = bytes.TrimSpace(line[marginOf(line):]); len(line) > 0 && line[0] != '#' {
			if lines++; isStatement(line, own) {
				signs++
			}
		}
	}
	r.style = style{r.lineEnd(i), signs >= 3 || signs > 0 && signs*4 >= lines}
	return r.style.code
}

// isStatement reports whether a line shows a sign of code. The line that holds the
// value in question may end in anything, as a password may.
func isStatement(line []byte, own bool) bool {
	word := chars.Forward(line, 0, chars.Letter)
	if anyAt(line, word, " .(") && !anyAt(line, word+1, "=:") && oneOf(string(line[:word]), "def", "class", "func", "function", "fn", "return", "if", "elif", "else",
		"for", "import", "const", "let", "var", "val", "pub", "public", "private", "static", "interface", "type", "self", "this", "raise", "await", "readonly") {
		return true
	}
	if prefixAt(line, 0, "//", "/*", "*/", "* @", `"""`, ":param", ">>>", "}", ")", "try:", "else:", "Args:") > 0 || containsAny(line, "){", ");", "=>{", " := ", " == ", "].", `("`) && !own ||
		len(line) > reach && containsAny(line, "){", "this.", "function", ");", "(),", "})") { // minified
		return true
	}
	if own {
		return false
	}
	last := line[bytes.LastIndexAny(line, " \t=:")+1:]
	return chars.EndsIn(line, "{", "(", "):") || chars.EndsIn(line, ";", ",") && !Generated(last[:len(last)-1]) || chars.EndsIn(line, ")") && bytes.Contains(line, []byte("(")) && !Generated(last)
}

// marginOf returns the length of what a tool puts before a file's line: its
// number, as cat -n and grep -n print it, and the sign of a diff.
func marginOf(line []byte) int {
	i := chars.Forward(line, 0, chars.Blank)
	if file := chars.Forward(line, i, chars.Base64|chars.Dot); chars.HasAt(line, file, ":") && bytes.ContainsAny(line[i:file], "./") && !chars.IsAt(line, file+1, chars.Blank) {
		i = file + 1
	}
	if number := chars.Forward(line, i, chars.Digit); number > i {
		if n := prefixAt(line, number, "\t", "→", ":", "|", " |", "-"); n > 0 {
			return number + n
		}
	}
	if anyAt(line, i, "+-><") && !anyAt(line, i+1, "->/") && !(line[i] == '<' && chars.IsAt(line, i+1, chars.Letter)) {
		return i + 1
	}
	return i
}
