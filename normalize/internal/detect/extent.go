package detect

import (
	"bytes"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/normalize/internal/chars"
)

// This file finds where a value ends: one in quotes at its quote, and a bare one
// where its format says.

// literal is a value in quotes. Its span lies inside them.
type literal struct {
	span
	after   int  // the end of its closing quote
	escaped bool // a backslash starts an escape in it
	lines   bool // it has several
	filled  bool // it is one of Python's f-strings, or the like
}

// quoted reads the literal that starts at i, with any prefix that it has.
func (r *Reader) quoted(i int) (v literal, ok bool) {
	text := r.Text
	open := i + prefixAt(text, i, "rb", "br", "u8", "r#", "r", "b", "u", "f", "L", "N", "E", "@", "$")
	if !chars.IsAt(text, open, chars.Quote) {
		return v, false
	}
	mark := text[open]
	v.filled, v.escaped = anyAt(text, i, "f$"), mark == '"' && !anyAt(text, i, "r@")
	if three := text[open:min(len(text), open+3)]; len(three) == 3 && three[1] == mark && three[2] == mark && mark != '`' {
		if size := bytes.Index(text[open+3:], three); size >= 0 {
			v.start, v.after = skipSpace(text, open+3), open+size+6
			v.end = max(v.start, len(bytes.TrimRight(text[:open+3+size], " \t\r\n")))
			v.lines = v.end > r.lineEnd(v.start)
			return v, true
		}
	}
	// A backslash escapes a quote in most languages, and not in XML, SQL, YAML's
	// single quotes or a shell's.
	v.start, v.end = open+1, r.closingQuote(open, true)
	if v.end == 0 || mark == '\'' && bytes.IndexByte(text[open:v.end], '\\') >= 0 {
		if plain := r.closingQuote(open, false); plain > v.end {
			v.end, v.escaped = plain, false
		}
	}
	if v.end == 0 {
		return literal{}, false
	}
	v.after = v.end + 1
	return v, open == i || !chars.IsAt(text, i-1, chars.Alnum)
}

// closingQuote returns the offset of the quote that closes the one at open, or 0.
func (r *Reader) closingQuote(open int, escapes bool) int {
	text, mark := r.Text, r.Text[open]
	for i, line := open+1, r.lineEnd(open); i < line; i++ {
		switch {
		case escapes && text[i] == '\\':
			i++
		case text[i] != mark:
		case i+2 < line && text[i+1] == mark: // 'it''s'
			i++
		case chars.HasAt(text, i, `'\''`): // a shell's way to say the same
			i += 3
		default:
			return either(chars.IsAt(text, i+1, chars.Alnum), 0, i)
		}
	}
	return 0
}

// openQuote returns the quote of the string that offset i is in, or 0.
func (r *Reader) openQuote(i int) (open byte) {
	line := r.before(i)
	if len(line) == reach { // its start is out of sight, so only the nearest quote can tell
		line = line[max(0, bytes.LastIndexAny(line, "\"'`")-1):]
		if len(line) < 2 || !anyAt(line, 0, " ([{,:=+") {
			return 0
		}
	}
	for j := 0; j < len(line); j++ {
		switch c := line[j]; {
		case c == '\\':
			j++
		case c == open:
			open = 0
		case open == 0 && chars.Is(c, chars.Quote) && !(c == '\'' && chars.IsAt(line, j-1, chars.Alnum) && chars.IsAt(line, j-2, chars.Alnum)):
			open = c
		case open != 0 && chars.Is(c, chars.Quote) && j+1+chars.Forward(line[j+1:], 0, chars.Word|chars.Dot) == len(line) && chars.HasAt(r.Text, i, string(c)):
			return c // a name in quotes of its own, inside another string
		}
	}
	return open
}

// wordEnd returns the offset of the first blank or line end from i on. A word that
// is longer than any password ends with the characters that a token may have.
func (r *Reader) wordEnd(i int) int {
	text := r.Text
	for end := i; end < i+reach; end++ {
		if end == len(text) || text[end] <= ' ' {
			return end
		}
	}
	if end := chars.Forward(text, i, chars.Token); end >= i+reach/2 {
		r.named = max(r.named, end)
		return end
	}
	return i
}

// opensLine reports whether a name is the first thing on its line that counts, so
// that its value may reach to the line's end.
func (r *Reader) opensLine(n name) bool {
	lead := r.before(n.from)
	if len(lead) == reach {
		return false
	}
	lead = bytes.TrimLeft(lead[marginOf(lead):], " \t#;-*>")
	return len(lead) == 0 || chars.EndsIn(lead, "/:", "$env:") || oneOf(string(lead), "export ", "ENV ", "ARG ", "set ", "SET ", "Environment=", "declare -x ", "readonly ", "local ") ||
		chars.MadeOf(lead, chars.Letter|chars.Blank) && len(lead) <= len("Administrator ") && chars.IsAt(lead, 0, chars.Upper) && chars.HasAt(r.Text, n.end, ":") // API key: x
}

// bare reads a value with no quotes, which starts at start.
func (r *Reader) bare(n name, s sign, start int) {
	text := r.Text
	if s.tight && chars.HasAt(text, start, "=") && !Generated(text[start:r.wordEnd(start)]) { // password==other
		return
	}
	if s.tight && (isVariable(n.word) || n.from < n.start && text[n.from] == '-') {
		n.grade = max(n.grade, GradeOfSetting(string(n.word)))
	}
	if tag := r.wordEnd(start); !s.tight && chars.IsAt(text, tag, chars.Blank) && (chars.HasAt(text, start, "!!str") || chars.HasAt(text, start, "&") && chars.MadeOf(text[start+1:tag], chars.Word)) {
		if start = chars.Forward(text, tag, chars.Blank); r.literal(n, start) { // past YAML's anchor or tag
			return
		}
	}
	if n.grade == Certain && prefixAt(text, start, "Digest ", "AWS4-HMAC-SHA256 ", "OAuth ", "Signature ") > 0 { // a scheme with parameters
		start = r.wordEnd(start) + 1
		if end := r.stringEnd(n, start); bytes.IndexByte(text[start:end], '=') > 0 {
			r.take(Find{Start: start, End: end, Name: string(n.word)})
			r.taken = end
		}
		return
	}
	scheme := AfterScheme(r.after(start))
	start += scheme
	if n.grade < Likely && !Generated(bytes.TrimRight(text[start:r.wordEnd(start)], `,;"')`)) && !r.knows(n, text[start:chars.Forward(text, start, chars.Value)]) {
		return
	}
	if end, ok := r.connectionEnd(n, s, start); ok {
		if value := text[start:end]; chars.HasAt(value, 0, "{") && chars.EndsIn(value, "}") && !chars.MadeOf(value[1:len(value)-1], chars.Letter|chars.Underscore|chars.Dot) && len(value) > len("{0}") {
			start, end = start+1, end-1
		}
		r.takeLiteral(name{word: n.word, grade: either(n.grade >= Likely, Certain, n.grade)}, literal{span: span{start, end}})
		return
	}
	v, whole := span{start, start}, r.opensLine(n) && text[n.from] != '-' || s.quoted && len(bytes.TrimSpace(r.before(n.from))) == 1
	if whole {
		v.end = r.restOfLine(s, start)
	} else {
		v.end = r.inlineEnd(n, start)
	}
	value := text[v.start:v.end]
	if rest := tailOfMark(value); whole && len(rest) > 1 && n.grade == Certain {
		r.take(Find{Start: v.end - len(rest), End: v.end, Name: string(n.word)})
		return
	}
	// In a shell's NAME=x, the value is no variable, whatever the lines around are.
	n.set = s.tight && (isVariable(n.word) || text[n.from] == '-') && !(chars.EndsIn(value, ",", ")") && r.isCode(n.start))
	switch {
	case r.knows(n, value), n.set:
	case scheme > 0:
		n.grade = min(n.grade, Likely)
	case s.quoted && chars.MadeOf(bytes.TrimRight(value, ",}"), chars.Digit|chars.Dot|chars.Hyphen): // a number of JSON
		return
	case !s.tight && isNumber(value) && (chars.HasAt(value, 1, "x") || !strings.Contains(lower(n.word), "pass")):
		return
	case r.isCode(n.start), prefixAt(text, n.from, "this.", "self.") > 0:
		// Only what no program would spell is a value here.
		if code := bytes.TrimRight(value, ",;"); !isPassphrase(code) && (!LooksLikeKey(code) || n.grade == Faint || hasWord(code, isCredentialWord)) && !(whole && isNoCode(code)) {
			return
		} else if len(code) < len(value) {
			v.end = v.start + len(code)
		}
	case chars.IsAt(text, n.from-1, chars.Quote) && chars.HasAt(text, v.end, string(text[n.from-1])) && bytes.IndexByte(n.word, '-') > 0: // -H 'X-Api-Key: x'
	case !whole && !s.tight, chars.IsAt(text, n.start, chars.Upper) && chars.IsAt(text, n.start+1, chars.Lower) && text[s.start] == ':': // it may be prose
		if n.grade = min(n.grade, Likely); isDeclaration(value) {
			return
		}
	case !s.tight && isDeclaration(value):
		return
	}
	r.takeBare(n, v, whole)
}

// isNoCode reports whether a word has what passwords have and expressions lack:
// letters, digits, and a sign that is no operator where it stands.
func isNoCode(value []byte) bool {
	found, _ := chars.In(value)
	return found&chars.Blank == 0 && found&chars.Letter != 0 && len(value) >= 8 && bytes.ContainsAny(value[1:], "!@#$%^~") && (found&chars.Digit != 0 || Generated(value)) && !isExpression(value) &&
		!(chars.HasAt(value, chars.Forward(value, 0, chars.Lower), "(") && chars.EndsIn(value, ")"))
}

// isNumber is true of a constant such as 447 or -0x3f.
func isNumber(value []byte) bool {
	const longest = len("0x0123456789abcdef")
	value = bytes.TrimRight(bytes.TrimPrefix(value, []byte("-")), ",;")
	return len(value) <= longest && (chars.MadeOf(value, chars.Digit) || chars.HasAt(value, 0, "0x") && isHex(value))
}

// isDeclaration reports whether a bare value ends as a line of code does, or is
// named as types are: Uint8Array, SecretKey.
func isDeclaration(value []byte) bool {
	word := bytes.TrimRight(value, ",;")
	if !chars.MadeOf(word, chars.Alnum|chars.Underscore|chars.Dot) || Generated(word) {
		return false
	}
	return len(word) < len(value) && chars.IsAt(word, len(word)-1, chars.Letter) ||
		chars.EndsIn(word, "Array", "String", "Str", "Buffer", "Bytes", "Key", "Type", "Like", "Object", "Ref", "Options", "Config")
}

// tailOfMark returns what follows the placeholder that a value starts with, if it
// is the rest of a password that was redacted only up to a sign.
func tailOfMark(value []byte) []byte {
	if end := bytes.IndexByte(value, '>'); chars.HasAt(value, 0, "<redacted:") && anyAt(value, end+1, `&;,()[]{}\>`) && !bytes.ContainsAny(value, " \t") {
		return value[end+1:]
	}
	return nil
}

// takeBare judges a value with no quotes. Only one that has its line to itself may
// have several words.
func (r *Reader) takeBare(n name, v span, whole bool) {
	value := r.Text[v.start:v.end]
	if !r.knows(n, value) {
		prose := !n.set && bytes.ContainsAny(value, " \t") && (!whole || !chars.MadeOf(value, chars.Value|chars.Blank) || hasWord(value, isProseWord) || hasWord(value, isCredentialWord) || chars.EndsIn(value, "."))
		off := len(value) < AnchorSize && !chars.IsAt(value, 0, chars.Alnum) || len(value) <= 3 && oneOf(lower(value), "yes", "no", "on", "off", "0", "1")
		sources := string(n.word) == "passwd" && oneOf(string(value[:chars.Forward(value, 0, chars.Value)]), "files", "compat") // of nsswitch.conf
		if prose || off || sources || isExpression(value) || bytes.Equal(value, n.word) || anyAt(value, 0, "{[(`") && !Generated(value) || !IsSecret(n.grade, n.word, value) {
			return
		}
	}
	r.take(Find{Start: v.start, End: v.end, Name: string(n.word)})
	r.taken = v.end
}

// restOfLine returns the end of a value that has its line to itself, as in a .env,
// INI, properties or YAML file. A comment is no part of it, and neither is the
// command that a shell's variable is set for.
func (r *Reader) restOfLine(s sign, start int) int {
	text := r.Text
	end, first := chars.Backward(text, r.lineEnd(start), chars.Blank), r.wordEnd(start)
	if end-start > 2*reach || first >= end {
		return first
	}
	for i := first; i < end; i++ {
		if chars.Is(text[i], chars.Blank) && prefixAt(text, i+1, "#", ";", "//", "\\") > 0 {
			end = chars.Backward(text, i, chars.Blank)
		}
	}
	word, rest := text[start:first], bytes.Fields(text[first:max(first, end)])
	if len(rest) == 0 || IsStandIn(text[start:end]) || isExpression(text[start:end]) || containsAny(word, "{{", "${", "$(", "<%") && !Generated(word) {
		return max(first, end)
	}
	command := s.tight && (isProgram(string(rest[0])) || slices.ContainsFunc(rest, func(w []byte) bool { return anyAt(w, 0, "-./$|&>") || bytes.IndexByte(w, '=') > 0 }))
	if command || Generated(word) && (hasWord(text[first:end], isProseWord) || anyAt(rest[0], 0, "(")) || holdsMark(word) {
		return first
	}
	return end
}

func isProgram(word string) bool {
	return oneOf(word, "psql", "pg_dump", "mysql", "npm", "npx", "node", "python", "python3", "go", "cargo", "java", "docker", "make", "sh", "bash", "curl", "git", "exec")
}

// stringEnd returns the end of the string that a name is in, or else of its line.
func (r *Reader) stringEnd(n name, start int) int {
	end := r.lineEnd(start)
	if quote := r.openQuote(n.from); quote != 0 {
		if size := bytes.IndexAny(r.Text[start:end], string(quote)+`\`); size >= 0 {
			return start + size
		}
	}
	return end
}

// inlineEnd returns the end of a value that shares its line: it ends with the
// string that it is in, or else with its word, less the punctuation after that.
func (r *Reader) inlineEnd(n name, start int) int {
	text, end := r.Text, r.wordEnd(start)
	if quote := r.openQuote(n.from); quote != 0 {
		limit := end
		if chars.HasAt(text, n.from-1, string(quote)) && chars.HasAt(text, start-1, "=") { // "PASSWORD=two words"
			limit = max(end, start+len(r.after(start)))
		}
		for i := start; i < limit; i++ {
			if text[i] == quote || text[i] == '\\' && anyAt(text, i+1, `nr"`) {
				return i
			}
		}
	}
	word := text[start:end]
	if i := nextParameter(word, ','); i > 0 {
		word = word[:i]
	}
	if i := bytes.Index(word, []byte("</")); i > 0 && chars.EndsIn(word, ">") {
		word = word[:i]
	}
	setting := chars.HasAt(text, start-1, "=") && chars.HasAt(text, end, " ") && chars.HasAt(text, chars.Forward(text, end+1, chars.Word), "=")
	flag := chars.HasAt(text, end, " -") && chars.IsAt(text, end+2, chars.Word)
	if (setting || flag) && chars.EndsIn(word, ".") {
		return start + len(word) // among other settings, a dot ends no sentence
	}
	for len(word) > 0 {
		last := word[len(word)-1:]
		opener := bytes.IndexByte([]byte(")]}"), last[0])
		if last[0] == '.' && anyAt(text, start+len(word), ",;") || !anyAt(last, 0, ",;.\"'`") && (opener < 0 || bytes.IndexByte(word, "([{"[opener]) >= 0 || bytes.IndexByte(r.before(n.from), "([{"[opener]) < 0) {
			break
		}
		word = word[:len(word)-1]
	}
	return start + len(word)
}

// nextParameter returns the offset of the first separator in text that a name and
// a "=" follow, or -1. The name must be words, which the rest of a password is not.
func nextParameter(text []byte, separator byte) int {
	for i := range chars.Positions(text, separator) {
		start := chars.Forward(text, i+1, chars.Blank)
		end := chars.Forward(text, start, chars.Letter|chars.Underscore|chars.Blank)
		if key := text[start:end]; chars.HasAt(text, end, "=") && (len(key) >= 4 && oddness(key) < len(key)/2 && (len(key) > 6 || oddness(key) < 0) || oneOf(lower(key), "id", "uid", "db", "ssl", "dsn")) {
			return i
		}
	}
	return -1
}

// connectionEnd returns the end of a value in a connection string, such as
// Server=db;Password=x;Encrypt=true, or in the body of a form.
func (r *Reader) connectionEnd(n name, s sign, start int) (int, bool) {
	if r.Text[s.start] != '=' {
		return 0, false
	}
	lead, rest := bytes.TrimRight(r.before(n.from), " "), r.after(start)
	if quote := r.openQuote(n.from); quote != 0 && bytes.IndexByte(rest, quote) >= 0 {
		rest = rest[:bytes.IndexByte(rest, quote)]
	}
	if i := bytes.Index(rest, []byte("</")); i >= 0 {
		rest = rest[:i]
	}
	next := nextParameter(rest, ';')
	if !chars.EndsIn(lead, ";") && next < 0 || !containsAny([]byte(lower(lead)+lower(rest)), "server=", "host=", "source=", "user id=", "uid=", "user=", "username=",
		"database=", "databasename=", "accountname=", "endpoint=", "driver=", "dsn=", "keyname=") {
		next = nextParameter(rest, '&')
		return start + next, s.tight && next > 0 && !isVariable(n.word) && !bytes.ContainsAny(rest[:next], " ")
	}
	if end := bytes.LastIndexByte(rest, '}'); chars.HasAt(rest, 0, "{") && end > 0 { // ODBC's quotes
		if closed := bytes.Index(rest, []byte("};")); closed > 0 {
			end = closed
		}
		return start + end + 1, true
	}
	if next < 0 {
		if next = len(bytes.TrimRight(rest, "; ")); bytes.Contains(rest, []byte("; ")) {
			next = bytes.Index(rest, []byte("; "))
		}
	}
	return start + next, true
}
