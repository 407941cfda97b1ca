package hostlimit

import (
	"regexp"
	"strings"
	"sync"
)

// patternTokens has the pieces of a regular expression that JavaScript reads under the
// u flag, outside a character class and inside one. It knows less of Unicode's
// property names than JavaScript does, and lets them all pass.
var patternTokens = sync.OnceValues(func() (outside, inside *regexp.Regexp) {
	const escape = `\\(?:[dDsSwWfnrtvb0^$\\.*+?()\[\]{}|/]|[pP]\{[\w=]+\}|c[A-Za-z]|x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|u\{[[:xdigit:]]+\})`
	return regexp.MustCompile(`^(?:` + escape + `|\\[B1-9]|\\k<[^>]+>|\(\?(?:[=!]|<[=!]|<[^>]+>|[ims]*-?[ims]*:)|(?:[*+?]|\{\d+(?:,\d*)?\})\??|[^\\{}\]])`),
		regexp.MustCompile(`^(?:` + escape + `|\\-|[^\\])`)
})

// notJavaScript returns the piece of a pattern that JavaScript refuses, or "". Python,
// Go and Java take many such, as \- and (?i) and \Z.
func notJavaScript(source string) string {
	outside, _ := patternTokens()
	depth, repeatable := 0, false
	for rest := source; rest != ""; {
		token := outside.FindString(rest)
		quantifier := token != "" && strings.ContainsRune("*+?{", rune(token[0]))
		switch {
		case token == "", quantifier && !repeatable, token == ")" && depth == 0:
			return quoteStart(rest)
		case token == "[":
			if token = classAt(rest); token == "" {
				return quoteStart(rest)
			}
		case token == ")":
			depth--
		case token[0] == '(':
			depth++
		}
		rest, repeatable = rest[len(token):], !quantifier && !strings.ContainsRune("(|^$", rune(token[0]))
	}
	if depth > 0 {
		return "a ( that is not closed"
	}
	return ""
}

// classAt returns the character class that text starts with, or "" if it is none.
func classAt(text string) string {
	_, inside := patternTokens()
	isSet := func(token string) bool {
		return len(token) > 1 && token[0] == '\\' && strings.ContainsRune("dDsSwWpP", rune(token[1]))
	}
	rest := strings.TrimPrefix(text[1:], "^")
	for !strings.HasPrefix(rest, "]") {
		from := inside.FindString(rest)
		if rest = rest[len(from):]; from == "" {
			return ""
		}
		if strings.HasPrefix(rest, "-") && !strings.HasPrefix(rest, "-]") {
			to := inside.FindString(rest[1:])
			if rest = rest[1+len(to):]; to == "" || isSet(from) || isSet(to) || from[0] != '\\' && to[0] != '\\' && from > to {
				return ""
			}
		}
	}
	return text[:len(text)-len(rest)+1]
}

func quoteStart(text string) string {
	runes := []rune(text)
	return "what starts at " + string(runes[:min(len(runes), 12)])
}
