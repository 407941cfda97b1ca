package detect

import (
	"bytes"
	"strings"

	"github.com/mcpreel/mcpreel/normalize/internal/chars"
)

// This file reads what follows a credential's name, up to the start of its value.

// name is a word of a text that may be a credential's name.
type name struct {
	span
	// word is what a placeholder is named after.
	word  []byte
	grade Grade
	// from is where the whole name starts, with its dotted prefix and its dashes.
	from int
	// set: a shell or a .env file sets it, so that what follows is no prose.
	set bool
}

// name reads the word around the anchor at i, and tries each way in which a value
// is given to a name.
func (r *Reader) name(i int) {
	text := r.Text
	n := name{span: span{chars.Backward(text, i, chars.Word), chars.Forward(text, i, chars.Word)}}
	r.named, n.from = n.end, n.start
	n.start = chars.Forward(text[:n.end], n.start, chars.Hyphen)
	if chars.HasAt(text, n.from, "-D") && chars.IsAt(text, n.start+1, chars.Lower) { // a property for Java
		n.start++
	}
	if n.word = text[n.start:n.end]; len(n.word) > maxName || chars.EndsIn(text[:n.start], "<redacted:", "<var:") ||
		isTypeAt(text, n.start) && chars.IsAt(text, n.end, chars.Quote) {
		return
	}
	n.grade = GradeOf(n.word)
	label := n.grade == Innocent && containsAny(n.word, "ass", "pwd", "ecret", "oken", "ASS") && NamesPassword(n.word)
	r.Warned = r.Warned || n.grade != Innocent || label || oneOf(string(n.word), "httpOnly", "sameSite")
	if n.grade >= Likely && r.inserted(n) || n.grade == Certain && r.table(n) || !leadsOn(text, n.end) {
		return
	}
	if n.grade != Innocent && n.grade < Certain && anyAt(text, n.start-1, ". ") && chars.IsAt(text, n.start-2, chars.Letter) && chars.MadeOf(n.word, chars.Letter) { // api.key, API key
		kind := chars.Backward(text, n.start-1, chars.Letter)
		n.grade = max(n.grade, min(GradeOf(text[kind:n.end]), either(text[n.start-1] == '.', Certain, Likely)))
		if n.grade == Faint && isPublicKind(lower(text[kind:n.start-1])) {
			return
		}
	}
	if n.from == n.start && chars.HasAt(text, n.from-1, ".") {
		n.from = max(n.from-maxName, 0) + chars.Backward(text[max(n.from-maxName, 0):], min(n.from, maxName), chars.Word|chars.Dot)
	}
	found := len(r.Finds)
	switch {
	case n.grade == Innocent:
		if !r.parameter(n) && !r.identified(n) && label {
			r.field(n)
		}
	case IsCookieName(n.word) && r.cookies(n):
	case r.parameter(n), n.grade >= Likely && r.field(n), r.assigned(n), r.element(n), r.paired(n), r.called(n), r.declared(n):
	default:
		r.spaced(n)
	}
	if len(r.Finds) == found && (n.grade == Certain || oneOf(lower(n.word), "passwords", "passwort")) {
		r.noted(n)
	}
}

// leadsOn turns down, at little cost, a name that no value can follow.
func leadsOn(text []byte, end int) bool { return end < len(text) && !anyAt(text, end, ".,;)/}") }

// Named reads the value of a name that the caller knows to be a credential's. It
// lies at text[start:end].
func (r *Reader) Named(start, end int) {
	r.assigned(name{span: span{start, end}, word: r.Text[start:end], grade: Possible, from: start})
}

// knows reports whether a value under that name is a secret that is known already.
func (r *Reader) knows(n name, value []byte) bool { return n.grade > Faint && r.Memory.Knows(value) }

// sign is the separator between a name and its value.
type sign struct {
	span
	// tight: it is a "=" with no blank on either side, as in a shell.
	tight bool
	// quoted: the name stands in quotes.
	quoted bool
}

// assigned reads NAME = VALUE, with any language's separator.
func (r *Reader) assigned(n name) bool {
	text, i := r.Text, n.end
	var s sign
	if s.quoted = chars.IsAt(text, i, chars.Quote); s.quoted {
		i++
	}
	if i += prefixAt(text, i, "]", "**", "?", "[]"); chars.HasAt(text, i, "[") && chars.IsAt(text, i+1, chars.Digit) { // char password[32]
		i = chars.Forward(text, i+1, chars.Digit) + 1
	}
	s.start = chars.Forward(text, min(i, len(text)), chars.Blank)
	s.end = s.start + prefixAt(text, s.start, "=== ", "!== ", `==="`, "==='", "== ", "!= ", `=="`, "=='", ":= ", `:="`, "=> ", "=>'", `=>"`, "?= ", "||= ", "<- ", "::", "://", ":** ", ":* ", ":_ ", ":", "=")
	separator := strings.TrimRight(string(text[s.start:s.end]), ` "'`)
	s.end = s.start + len(separator)
	s.tight = separator == "=" && s.start == n.end && !chars.IsAt(text, s.end, chars.Blank)
	switch {
	case s.quoted && (separator == ":" && chars.EndsIn(r.before(n.from), `? "`, "? '", `?"`, "?'", `case "`, "case '") || r.openQuote(n.end) != text[n.end]):
		return false
	case separator == "::", separator == "://", string(n.word) == "PASS" && separator == ":" && chars.EndsIn(r.before(n.from), "--- "), // of go test
		separator == ":" && chars.HasAt(text, n.from-1, ":secret:"): // as in an ARN
		return true
	case s.start > n.end && !chars.IsAt(text, s.end, chars.Blank) && separator != "" && r.directive(n): // the sign starts its value
		return true
	case separator == "":
		return s.start > n.end && !s.quoted && r.typed(n, s.start)
	case separator == ":" && chars.HasAt(text, n.from-2, "${"):
		if !anyAt(text, s.end, "?+") {
			r.fallback(n, s.end+prefixAt(text, s.end, "-", "="))
		}
		return true
	case strings.Contains(separator, "==") || separator == "!=":
		n.grade = min(n.grade, Likely)
		return r.literal(n, chars.Forward(text, s.end, chars.Blank))
	}
	start := chars.Forward(text, s.end, chars.Blank)
	switch {
	case chars.HasAt(text, start, "(") && bytes.EqualFold(n.word, []byte("auth")) && r.second(n, start+1):
	case chars.EndsIn(r.before(n.from), "user, ", "username, ") && !s.tight && r.second(n, start): // user, password = "bob", "x"
	case r.literal(n, start), separator == ":" && r.typed(n, start):
	case s.tight && start > s.end:
	case start >= r.lineEnd(s.start):
		r.below(n, s)
	case separator == ":" && r.block(n, start):
	default:
		r.bare(n, s, start)
	}
	return true
}

// typed reads the type between a name and its "=": password: &str = "x".
func (r *Reader) typed(n name, i int) bool {
	const longest = 48
	for end := min(len(r.Text), i+longest); i < end && (chars.Is(r.Text[i], chars.Alnum|chars.Underscore|chars.Dot|chars.Blank) || anyAt(r.Text, i, "&[]<>?|*") || chars.HasAt(r.Text, i, "'static")); {
		i++
	}
	return chars.HasAt(r.Text, i-1, " = ") && bytes.Count(r.Text[n.end:i], []byte(" ")) <= 2+2*bytes.Count(r.Text[n.end:i], []byte("|"))+bytes.Count(r.Text[n.end:i], []byte("'")) &&
		r.literal(n, chars.Forward(r.Text, i+1, chars.Blank))
}

// literal reads a value in quotes at i, or a list of them. It reports whether
// there is one, secret or not.
func (r *Reader) literal(n name, i int) bool {
	text := r.Text
	i = r.unwrap(i)
	list := chars.HasAt(text, i, "[")
	if list {
		i = skipSpace(text, i+1)
	}
	v, ok := r.quoted(i)
	if !ok || r.openQuote(n.end) == text[i] && !chars.IsAt(text, n.end, chars.Quote) { // it closes the string that the name is in
		return false
	}
	for secret := false; ok; {
		next := skipSpace(text, v.after)
		if joined := prefixAt(text, next, "+", "\\\n", ". "); joined > 0 || list && chars.HasAt(text, next, ",") {
			next = skipSpace(text, next+max(joined, 1))
		} else if next > r.lineEnd(v.after) && !chars.EndsIn(bytes.TrimRight(text[:i], " \t\r\n"), "(", `"`) {
			next = len(text)
		}
		more, continued := r.quoted(next)
		continued = continued && !anyAt(text, chars.Forward(text, more.after, chars.Blank), ":=")
		if !continued && prefixAt(text, chars.Forward(text, v.after, chars.Blank), "+ ", "% ", ".format(", ".join(", ". $") > 0 { // a part of an expression
			n.grade = min(n.grade, Possible)
		}
		if secret && !list {
			r.take(Find{Start: v.start, End: v.end, Name: string(n.word)})
		} else {
			secret = r.takeLiteral(n, v)
		}
		v, ok, i = more, continued, next
	}
	return true
}

// unwrap passes over what only turns a literal into another type, or gives it as
// a default: []byte("x"), SecretStr("x"), process.env.X || "x".
func (r *Reader) unwrap(i int) int {
	text := r.Text
	for range 3 {
		end := chars.Forward(text, i+prefixAt(text, i, "new ", "[]", "&"), chars.Alnum|chars.Underscore|chars.Dot)
		if chars.HasAt(text, end, "::") {
			end = chars.Forward(text, end+2, chars.Alnum|chars.Underscore)
		}
		callee := text[chars.Backward(text, end, chars.Alnum):end]
		if !chars.HasAt(text, end, "(") || len(callee) > maxName || !oneOf(lower(callee), "", "byte", "string", "from", "some", "ptr", "secretstr", "secret", "str", "of", "text", "new") ||
			string(callee) == "new" && !chars.EndsIn(text[:end], "Secret::new", "String::new") || string(callee) == "secret" {
			break
		}
		i = skipSpace(text, end+1)
	}
	if prefixAt(text, i, "process.env", "os.getenv", "os.environ", "ENV[", "getenv(", "System.getenv") > 0 {
		for _, or := range [...]string{" || ", " ?? ", " or ", " ?: "} {
			if at := bytes.Index(r.after(i), []byte(or)); at >= 0 {
				return i + at + len(or)
			}
		}
	}
	return i
}

// takeLiteral judges a value in quotes, and reports whether it is a secret.
func (r *Reader) takeLiteral(n name, v literal) bool {
	if scheme := AfterScheme(r.Text[v.start:v.end]); scheme > 0 {
		if v.start += scheme; lower(r.Text[v.start:v.end]) == "token" {
			return false
		}
	}
	value := r.Text[v.start:v.end]
	if v.escaped {
		value = r.Memory.Unescape('\\', value)
	}
	if v.lines && !LooksLikeKey(bytes.Join(bytes.Fields(value), nil)) || v.filled && bytes.IndexByte(value, '{') >= 0 || !IsSecret(n.grade, n.word, value) && !r.knows(n, value) {
		return false
	}
	r.take(Find{Start: v.start, End: v.end, Name: string(n.word), Value: value})
	r.taken = v.end
	return true
}

// fallback reads the default in ${PASSWORD:-x}.
func (r *Reader) fallback(n name, start int) {
	if end := bytes.LastIndexByte(r.Text[start:r.wordEnd(start)], '}'); end > 0 {
		r.takeLiteral(n, literal{span: span{start, start + end}})
	}
}

// below reads a value that stands on the line below its name.
func (r *Reader) below(n name, s sign) {
	start := chars.Forward(r.Text, r.nextLine(s.start), chars.Blank)
	indent := len(r.before(start))
	if end := r.lineEnd(start); indent <= len(r.before(n.from)) && r.Text[s.start] == ':' || indent == 0 || end == start {
		return
	} else if v, ok := r.quoted(start); ok {
		if !anyAt(r.Text, chars.Forward(r.Text, v.after, chars.Blank), ":=") && (r.Text[s.start] == '=' || !r.isCode(n.start)) {
			r.literal(n, start)
		}
	} else if value := r.Text[start:end]; r.wordEnd(start) == end && !chars.EndsIn(value, ":") && isUnwordy(value) && !r.isCode(n.start) {
		r.takeBare(n, span{start, end}, true)
	} else if r.Text[s.start] == ':' {
		r.member(n)
	}
}

// declared reads a block that declares a name, as Terraform's variable "password" {.
func (r *Reader) declared(n name) bool {
	return chars.HasAt(r.Text, n.end, `" {`) && r.member(n)
}

// member reads the "value" or the "default" among the lines that are indented below
// a name.
func (r *Reader) member(n name) bool {
	const mostLines = 8
	text, outer := r.Text, chars.Forward(r.before(n.from), 0, chars.Blank)
	line := r.nextLine(n.end)
	for range mostLines {
		start := chars.Forward(text, line, chars.Blank)
		end := chars.Forward(text, start, chars.Letter)
		if start-line <= outer {
			break
		} else if oneOf(string(text[start:end]), "default", "Default", "value", "Value") && r.lineEnd(end) > chars.Forward(text, end+1, chars.Blank) {
			return r.assigned(name{span: span{start, end}, word: n.word, grade: min(n.grade, Likely), from: start})
		}
		line = r.nextLine(line)
	}
	return false
}

// block reads a YAML block scalar, whose header is at i.
func (r *Reader) block(n name, i int) bool {
	text := r.Text
	if header := bytes.TrimSpace(r.after(i)); !anyAt(text, i, "|>") || !chars.MadeOf(header[1:], chars.Digit|chars.Hyphen|chars.PlusOrSlash) || len(header) > 3 {
		return false
	}
	var v span
	for line, outer := r.nextLine(i), len(r.before(n.from)); line < len(text); line = r.nextLine(line) {
		start, end := chars.Forward(text, line, chars.Blank), r.lineEnd(line)
		if start < end && start-line <= outer {
			break
		} else if start < end && v.end == 0 {
			v = span{start, end}
		} else if start < end {
			v.end = end
		}
	}
	// A key is left to be named after its shape, and a sentence to explain the name.
	if _, shaped := shapeAt(text, v.start); v.end > 0 && shaped != v.end && (n.grade == Certain || isUnwordy(text[v.start:min(v.end, r.lineEnd(v.start))])) {
		n.grade = Certain
		r.takeLiteral(n, literal{span: v})
	}
	r.named = max(r.named, min(v.end, r.taken))
	return true
}
