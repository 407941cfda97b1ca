package detect

import (
	"bytes"

	"github.com/mcpreel/mcpreel/normalize/internal/chars"
)

// This file reads the passwords in people's notes, which follow no grammar.

// noted reads the last word of a line that speaks of a password, or else a word that
// has the next line to itself. Only its spelling can say that it is the password.
//
//	Password for the NAS: x
//	## Password
//	x
func (r *Reader) noted(n name) {
	const mostWords, mostLines = 5, 3
	text := r.Text
	from, end := n.end, r.lineEnd(n.end)
	if end-from > reach/2 {
		return
	}
	heads := len(bytes.Trim(text[from:end], " \t:*_")) == 0
	for i := 0; i < mostLines && heads && len(bytes.Trim(text[from:end], " \t:*_`")) == 0; i++ {
		from = r.nextLine(end)
		end = r.lineEnd(from)
	}
	v := lastWord(text, from, end)
	lead := text[from:v.start]
	if !isNotedPassword(text[v.start:v.end]) || heads && len(bytes.Trim(lead, " \t-*`")) > 0 || bytes.Count(lead, []byte(" ")) > mostWords && !heads ||
		containsAny(lead, ". ", ", ", ";", "=", `"`, "'") || isPublicLabel(lead) || holdsMark(lead) || r.isCode(n.start) {
		return
	}
	if _, shaped := shapeAt(text, v.start); shaped == 0 {
		r.take(Find{Start: v.start, End: v.end, Name: string(n.word)})
	}
}

// lastWord returns the last word of text[from:end], less the markup around it.
func lastWord(text []byte, from, end int) span {
	line := bytes.TrimRight(text[from:end], " \t")
	if tag := bytes.LastIndexByte(line, '<'); tag > 0 && oneOf(lower(bytes.Trim(line[tag:], "</> ")), "br", "p", "td", "li", "div", "span", "code") {
		line = line[:tag]
	}
	start := bytes.LastIndexAny(line, " \t") + 1
	if wide := bytes.LastIndex(line, []byte("：")); wide >= start {
		start = wide + len("：")
	}
	v := span{from + start, from + len(line)}
	if word := line[start:]; len(word) > 2 && word[0] == '`' && word[len(word)-1] == '`' {
		v = span{v.start + 1, v.end - 1}
	} else if chars.EndsIn(word, "]") && bytes.IndexByte(word, '[') < 0 && anyAt(text, chars.Backward(text, from, chars.Word)-1, "[") {
		v.end-- // [password:: x]
	}
	return v
}

// isNotedPassword is true of Rw8kLtzQ92 and of Harbor1874!, and not of a name, a hash, a
// version, an address or a piece of code.
func isNotedPassword(word []byte) bool {
	const least, longest = 8, 64
	if len(word) < least || len(word) > longest {
		return false
	}
	found, _ := chars.In(word)
	if label := chars.Forward(word, 0, chars.Letter|chars.Underscore|chars.Hyphen); found&chars.Lower == 0 || found&chars.Upper == 0 || found&chars.Quote != 0 ||
		label > 2 && anyAt(word, label, "=:") && oddness(word[:label]) < 0 || containsAny(word, "://", "](", "</") || hasExtension(word) {
		return false
	}
	return (Generated(word) && oddness(word) >= len(word) && (found&chars.Digit != 0 || len(word) >= 2*least) || found&chars.Digit != 0 && isNoCode(word)) &&
		!isExpression(word) && IsSecret(Certain, nil, word)
}
