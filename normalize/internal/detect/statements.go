package detect

import (
	"bytes"
	"strings"

	"github.com/mcpreel/mcpreel/normalize/internal/chars"
)

// This file reads the values that are given to a name with no separator: by a
// call, by a statement of SQL, or after a blank.

// called reads the literal that a call gives to a name: setPassword("x"),
// define('PASSWORD', 'x'), auth=("bob", "x").
func (r *Reader) called(n name) bool {
	text := r.Text
	if chars.HasAt(text, n.end, "(") && chars.IsAt(text, skipSpace(text, n.end+1), chars.Quote) {
		list := Words(n.word)
		i := skipSpace(text, n.end+1)
		if list[len(list)-1] == "auth" || strings.HasPrefix(list[len(list)-1], "credential") {
			return r.second(n, i)
		}
		if !oneOf(list[0], "set", "with") && !(chars.HasAt(text, n.start-1, ".") && oneOf(list[0], "password", "api", "client", "access")) {
			return true
		}
		return r.literal(n, i)
	}
	if !chars.IsAt(text, n.end, chars.Quote) || !chars.HasAt(text, n.end+1, ",") || !chars.HasAt(text, n.from-1, string(text[n.end])) {
		return false
	}
	i := skipSpace(text, n.end+2)
	v, ok := r.quoted(i)
	if !ok {
		return true
	}
	open := len(bytes.TrimRight(text[:n.from-1], " \t\r\n")) - 1
	callee := Words(text[max(chars.Backward(text, max(open, 0), chars.Alnum|chars.Underscore), open-maxName):max(open, 0)])
	setter := chars.HasAt(text, open, "(") && len(callee) > 0 && anyAt(text, skipSpace(text, v.after), ")") && (oneOf(callee[0], "set", "put", "add", "define", "insert", "append") ||
		oneOf(callee[len(callee)-1], "setenv", "putenv", "getenv", "get", "env", "property", "header", "setdefault", "fetch", "config"))
	if !setter && AfterScheme(text[v.start:v.end]) == 0 { // it may be the next item of a list of names
		n.grade = min(n.grade, either(n.from < n.start, Likely, Possible))
	}
	if n.grade > Faint {
		r.takeLiteral(n, v)
	}
	return true
}

// second reads the password of a pair such as ("bob", "x"), which starts at i.
func (r *Reader) second(n name, i int) bool {
	user, ok := r.quoted(i)
	if !ok || !chars.HasAt(r.Text, user.after, ",") {
		return false
	}
	v, ok := r.quoted(skipSpace(r.Text, user.after+1))
	if ok && (chars.HasAt(r.Text, skipSpace(r.Text, v.after), ")") || v.after == r.lineEnd(i)) {
		r.takeLiteral(name{word: []byte("password"), grade: max(n.grade, Likely)}, v)
	}
	return ok
}

// identified reads SQL's IDENTIFIED BY 'x'.
func (r *Reader) identified(n name) bool {
	if !bytes.EqualFold(n.word, []byte("identified")) {
		return false
	}
	i := chars.Forward(r.Text, n.end, chars.Blank)
	if lower(r.Text[i:chars.Forward(r.Text, i, chars.Letter)]) == "with" {
		i = chars.Forward(r.Text, chars.Forward(r.Text, chars.Forward(r.Text, i+len("with"), chars.Blank), chars.Word|chars.Quote), chars.Blank)
	}
	if by := chars.Forward(r.Text, i, chars.Letter); lower(r.Text[i:by]) == "by" {
		if string(n.word) != "IDENTIFIED" && !containsAny([]byte(lower(r.before(n.start))), "user ", "grant ") {
			return true
		}
		n.word, n.grade, i = []byte("password"), Certain, chars.Forward(r.Text, by, chars.Blank)
		if end := len(bytes.TrimRight(r.Text[:r.wordEnd(i)], ";")); !r.literal(n, i) && end > i && isUnwordy(r.Text[i:end]) {
			r.takeBare(n, span{i, end}, false)
		}
	}
	return true
}

// directive reads a line in which the value follows its name after a blank, as in
// a Dockerfile, a .netrc file and the settings of some servers. It reports whether
// the line is one.
func (r *Reader) directive(n name) bool {
	text, lead := r.Text, r.before(n.from)
	start := chars.Forward(text, n.end, chars.Blank)
	lead = bytes.TrimLeft(lead[marginOf(lead):], " \t")
	end := r.wordEnd(start)
	last := len(lead) == 0 && end == chars.Backward(text, r.lineEnd(start), chars.Blank)
	switch {
	case oneOf(string(lead), "ENV ", "ARG ", "setenv ", "setx ", "set -x ", "set -gx "):
		n.grade, end = GradeOfSetting(string(n.word)), chars.Backward(text, r.lineEnd(start), chars.Blank)
	case last && oneOf(string(n.word), "requirepass", "masterauth", "rootpw", "bindpw"):
	case string(n.word) != "password":
		return false
	case prefixAt(lead, 0, "machine ", "default ", "login ") > 0 && len(bytes.Fields(lead)) <= 4 && len(bytes.Fields(lead))%2 == either(chars.HasAt(lead, 0, "default"), 1, 0):
	case !last || !containsAny(text[max(0, n.start-reach):n.start], "machine ", "\nuser ") || r.isCode(n.start):
		return false
	}
	if v, ok := r.quoted(start); ok && v.after >= end {
		r.takeLiteral(n, v)
	} else {
		r.takeBare(n, span{start, max(start, end)}, true)
	}
	return true
}

// spaced reads a value that only a blank parts from its name: --password x,
// PASSWORD 'x', Bearer x. Such text is often prose, so a plain word is no secret.
func (r *Reader) spaced(n name) {
	text := r.Text
	start := chars.Forward(text, n.end, chars.Blank)
	if start == n.end || n.grade == Faint || start >= r.lineEnd(n.end) || r.directive(n) {
		return
	}
	if oneOf(string(n.word), "htpasswd", "smbpasswd", "mkpasswd", "ppassword") { // programs, and -p with its example
		return
	}
	told := chars.HasAt(text, start, "is ") // "Your password is x."
	if told {
		start += len("is ")
	}
	end, flag := r.wordEnd(start), n.from < n.start && text[n.from] == '-'
	switch {
	case chars.IsAt(text, start+prefixAt(text, start, "N", "E"), chars.Quote):
		lead := r.before(n.from)
		if string(n.word) != "PASSWORD" && !flag && !chars.MadeOf(lead, chars.Blank) && !chars.EndsIn(lead, "with ", "encrypted ", "login ", "#define ", " :", "{:") {
			n.grade = min(n.grade, Possible)
		}
		r.literal(n, start)
	case bytes.EqualFold(n.word, []byte("bearer")):
		end = runEnd(text, start, chars.Token)
		if _, shaped := shapeAt(text, start); end-start >= LeastToken && shaped != end && Generated(text[start:end]) {
			r.take(Find{Start: start, End: end, Name: "bearer"})
		}
	case !isUnwordy(text[start:end]):
	case flag && start == n.end+1 && (!chars.HasAt(text, start, "-") || Generated(text[start:end]) && !chars.MadeOf(text[start:end], chars.Word)):
		v := span{start, r.inlineEnd(n, start)}
		if n.grade = min(GradeOfSetting(string(n.word)), Likely); !isVariable(text[v.start:v.end]) || Generated(text[v.start:v.end]) {
			r.takeBare(n, v, false)
		}
	case n.grade == Certain && (told || r.opensLine(n) && end == r.lineEnd(start)):
		if v := (span{start, r.inlineEnd(n, start)}); !r.isCode(n.start) && (!told || !isPassphrase(text[v.start:v.end]) || v.end-v.start >= LeastToken) {
			n.grade = Likely
			r.takeBare(n, v, false)
		}
	}
}
