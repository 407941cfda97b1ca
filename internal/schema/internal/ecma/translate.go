package ecma

import (
	"regexp/syntax"
	"strings"
)

// What \s and \S match in ECMAScript, as the inside of a class.
const (
	spaces    = `\t-\r \xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}`
	nonSpaces = `\x00-\x08\x0e-\x1f!-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}` +
		`\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}`
)

const maxInstructions = 20_000

// automaton returns a program that matches all that the pattern does, and
// whether it matches nothing more. It is nil for a pattern that has none.
func (p *Pattern) automaton() (prog *syntax.Prog, exact bool) {
	p.once.Do(func() {
		source, exact := translate(p.source)
		re, err := syntax.Parse(source, syntax.Perl)
		if err != nil {
			return
		}
		if prog, err := syntax.Compile(re.Simplify()); err == nil && len(prog.Inst) <= maxInstructions {
			p.prog, p.exact = prog, exact
		}
	})
	return p.prog, p.exact
}

// translate respells a pattern for Go's parser. Lookarounds and back references
// are not regular: it lets them match anything, and the result is not exact.
func translate(source string) (translated string, exact bool) {
	var out strings.Builder
	exact = true
	inClass := false
	for rest := source; rest != ""; {
		text, size := rest[:1], 1
		switch {
		case rest[0] == '\\' && len(rest) > 1:
			text, size = translateEscape(rest, inClass)
			if !inClass && (rest[1] == 'k' || '1' <= rest[1] && rest[1] <= '9') {
				text, size, exact = `(?s:.*)`, referenceEnd(rest), false
			}
		case inClass:
			inClass = rest[0] != ']'
			if rest[0] == '[' {
				text = `\[`
			}
		case strings.HasPrefix(rest, "[^]"):
			text, size = `(?s:.)`, 3
		case strings.HasPrefix(rest, "[]"):
			text, size = `[^\x00-\x{10ffff}]`, 2
		case rest[0] == '[':
			inClass = true
		case rest[0] == '.':
			text = `[^\n\r\x{2028}\x{2029}]`
		case isLookaround(rest):
			text, size, exact = `(?:)`, groupEnd(rest), false
		}
		out.WriteString(text)
		rest = rest[size:]
	}
	return out.String(), exact
}

func translateEscape(rest string, inClass bool) (text string, size int) {
	class := func(inside string) string {
		if inClass {
			return inside
		}
		return "[" + inside + "]"
	}
	switch {
	case rest[1] == 's':
		return class(spaces), 2
	case rest[1] == 'S':
		return class(nonSpaces), 2
	case rest[1] == 'b' && inClass:
		return `\x08`, 2
	case strings.HasPrefix(rest, `\u{`):
		return `\x`, 2
	case rest[1] == 'u' && len(rest) >= 6:
		return `\x{` + rest[2:6] + `}`, 6
	}
	return rest[:2], 2
}

func referenceEnd(rest string) int {
	if rest[1] == 'k' {
		return max(2, strings.IndexByte(rest, '>')+1)
	}
	return len(rest) - len(strings.TrimLeft(rest[1:], "0123456789"))
}

func isLookaround(rest string) bool {
	return isLookahead(rest) || strings.HasPrefix(rest, "(?<=") || strings.HasPrefix(rest, "(?<!")
}

func isLookahead(rest string) bool {
	return strings.HasPrefix(rest, "(?=") || strings.HasPrefix(rest, "(?!")
}

// groupEnd returns the length of the group that text starts with.
func groupEnd(text string) int {
	return min(len(text), 2+find(text[1:], ')'))
}

// find returns the offset of the first c outside escapes, classes and groups, or
// the length of text.
func find(text string, c byte) int {
	depth, inClass := 0, false
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case inClass:
			inClass = text[i] != ']'
		case text[i] == c && depth == 0:
			return i
		case text[i] == '[':
			inClass = true
		case text[i] == '(':
			depth++
		case text[i] == ')':
			depth--
		}
	}
	return len(text)
}

// Split takes the lookaheads off the start of a pattern, the place where most
// are. A string matches p just if it matches all of want and none of avoid.
func (p *Pattern) Split() (want, avoid []*Pattern) {
	whole := []*Pattern{p}
	rest, anchored := strings.CutPrefix(p.source, "^")
	if !anchored || !isLookahead(rest) || find(rest, '|') < len(rest) || hasReference(rest) {
		return whole, nil
	}
	for isLookahead(rest) {
		end := groupEnd(rest)
		part, err := Compile("^(?:" + rest[len("(?="):end])
		if err != nil {
			return whole, nil
		}
		if rest[2] == '=' {
			want = append(want, part)
		} else {
			avoid = append(avoid, part)
		}
		rest = rest[end:]
	}
	last, err := Compile("^" + rest)
	if err != nil || strings.IndexAny(rest, "*+?{") == 0 {
		return whole, nil
	}
	return append(want, last), avoid
}

func hasReference(source string) bool {
	for i := 0; i+1 < len(source); i++ {
		if source[i] == '\\' {
			if i++; strings.IndexByte("123456789k", source[i]) >= 0 {
				return true
			}
		}
	}
	return false
}
