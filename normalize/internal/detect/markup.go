package detect

import (
	"bytes"

	"github.com/mcpreel/mcpreel/normalize/internal/chars"
)

// This file finds the values that XML, a pair of a name and a value, or the field
// of a form gives to a credential's name.

// element reads <password>x</password>.
func (r *Reader) element(n name) bool {
	text, open := r.Text, n.from
	if chars.HasAt(text, open-1, ":") { // a namespace
		open = chars.Backward(text, open-1, chars.Alnum)
	}
	if !chars.HasAt(text, open-1, "<") || !anyAt(text, n.end, "> ") {
		return false
	}
	if tag := bytes.IndexByte(r.after(n.end), '>'); tag >= 0 && !chars.HasAt(text, n.end+tag-1, "/") {
		r.content(n, n.end+tag+1, "</"+string(text[open:n.end])+">")
	} else {
		r.attribute(n, n.end)
	}
	return true
}

// content reads what stands from i up to a closing tag.
func (r *Reader) content(n name, i int, closing string) {
	const longest = 8 << 10
	text, start := r.Text, skipSpace(r.Text, i)
	if size := prefixAt(text, start, "<value>", "<Value>", "<string>"); size > 0 {
		start, closing = skipSpace(text, start+size), "</"+string(text[start+1:start+size])
	}
	if chars.HasAt(text, start, "<![CDATA[") {
		start, closing = start+len("<![CDATA["), "]]>"
	}
	// The value is on one line, and its closing tag on that or the next.
	rest := text[start:min(len(text), start+longest, skipSpace(text, r.lineEnd(start))+len(closing))]
	if size := bytes.Index(rest, []byte(closing)); size > 0 && (closing == "]]>" || !containsAny(rest[:size], "</", "/>")) {
		r.takeLiteral(n, literal{span: span{start, start + len(bytes.TrimSpace(rest[:size]))}})
	}
}

// attribute reads the value="x" of the tag that offset i is in, on either side.
func (r *Reader) attribute(n name, i int) bool {
	lead := r.before(i)
	start := i - len(lead) + bytes.LastIndexByte(lead, '<') + 1
	for j, end := start, min(len(r.Text), i+reach); j < end && (j < i || r.Text[j] != '>'); j++ {
		if size := prefixAt(r.Text, j, "value=", "Value="); size > 0 && r.Text[j-min(j, 1)] <= ' ' {
			v, ok := r.quoted(j + size)
			v.escaped = false
			return ok && r.takeLiteral(n, v)
		}
	}
	return false
}

// paired reads the value of a pair whose name is a credential's, in JSON, YAML or
// XML: {"name": "PASSWORD", "value": "x"}, <add key="Password" value="x"/>.
func (r *Reader) paired(n name) bool {
	text, start := r.Text, n.from
	if chars.HasAt(text, start-1, ":") { // Smtp:Password
		start = chars.Backward(text, start-1, chars.Word|chars.Dot)
	}
	if n.grade == Faint || !anyAt(text, n.end, "\"'<\r\n") {
		return false
	}
	if chars.HasAt(text, n.end, "</") && chars.HasAt(text, start-1, ">") { // <key>Password</key><string>x</string>
		next := skipSpace(text, chars.Forward(text, n.end+2, chars.Word)+1)
		if size := prefixAt(text, next, "<value>", "<Value>", "<string>", "<param-value>"); size > 0 {
			r.content(n, next+size, "</"+string(text[next+1:next+size]))
		}
		return true
	}
	label := lower(chars.LastWord(text, start))
	if !oneOf(label, "name", "key", "type", "id", "parameterkey") {
		return false
	}
	if lead := r.before(start); bytes.LastIndexByte(lead, '<') > bytes.LastIndexByte(lead, '>') && chars.EndsIn(lead, `="`, "='") {
		tag := lead[bytes.LastIndexByte(lead, '<')+1:]
		tag = tag[:chars.Forward(tag, 0, chars.Word)]
		switch end := bytes.IndexByte(r.after(n.end), '>'); {
		case string(tag) == "input" && containsAny(r.after(n.end), `"submit"`, `"checkbox"`), r.attribute(n, n.end):
		case end > 0 && oneOf(string(tag), "property", "entry", "prop", "param", "string", "item", "setting"):
			r.content(n, n.end+end+1, "</"+string(tag)+">")
		}
		return true
	}
	next := skipSpace(text, n.end+prefixAt(text, n.end, `",`, "',", `"`, "'"))
	next += prefixAt(text, next, `"`, "'")
	if end := chars.Forward(text, next, chars.Letter); label != "type" && label != "id" && oneOf(lower(text[next:end]), "value", "parametervalue") {
		if isVariable(n.word) {
			n.grade = max(n.grade, GradeOfSetting(string(n.word)))
		}
		return r.assigned(name{span: span{next, end}, word: n.word, grade: n.grade, from: next})
	}
	return false
}

// field reads what a form's field shows or is filled with, if its label says that
// it takes a password. Browsers' servers give it so:
//
//	textbox "Password" [ref=e12]: x
//	textbox "Password" value="x"
//	page.getByLabel('Password').fill('x')
func (r *Reader) field(n name) bool {
	text := r.Text
	if !containsAny(r.after(n.end), ".fill(", ".type(", "Sequentially(", "eys(", "', '", `", "`) && !containsAny(r.before(n.from), "textbox ") {
		return false
	}
	quote, lead, rest := r.openQuote(n.from), r.before(n.from), r.after(n.end)
	size := bytes.IndexByte(rest, quote)
	open := bytes.LastIndexByte(lead, quote)
	if quote == 0 || size < 0 || open < 0 || !NamesPassword(text[n.from-len(lead)+open+1:n.end+size]) {
		return false
	}
	i, found := n.end+size+1, len(r.Finds)
	n.word, n.grade = []byte("password"), Certain
	rest = r.after(i)
	switch {
	case chars.EndsIn(lead[:open], "textbox "):
		for chars.HasAt(text, i, " [") && bytes.IndexByte(r.after(i), ']') > 0 {
			i += bytes.IndexByte(r.after(i), ']') + 1
		}
		if chars.HasAt(text, i, ":") && i+1 == r.lineEnd(i) { // its placeholder and its text are listed below it
			for line := r.nextLine(i); chars.HasAt(text, chars.Forward(text, line, chars.Blank), "- /") || chars.HasAt(text, chars.Forward(text, line, chars.Blank), "- text: "); line = r.nextLine(line) {
				if start := chars.Forward(text, line, chars.Blank); chars.HasAt(text, start, "- text") && start-line > chars.Forward(lead, 0, chars.Blank) {
					i = start + len("- text")
					break
				}
			}
		}
		if start := i + len(": "); !chars.HasAt(text, i, ": ") {
			r.attribute(n, i)
		} else if v, ok := r.quoted(start); ok && v.after == r.lineEnd(start) {
			r.takeLiteral(n, v)
		} else if start < r.lineEnd(i) {
			r.takeLiteral(n, literal{span: span{start, r.lineEnd(i)}})
		}
	case chars.EndsIn(lead[:open], ".fill(", ".type(") && chars.HasAt(rest, 0, ", "):
		r.literal(name{span: span{i, i}, word: n.word, grade: Certain}, i+len(", "))
	default:
		i += len(rest) - len(bytes.TrimLeft(rest, " })"))
		call := prefixAt(text, i, ".fill(", ".type(", ".pressSequentially(", ".sendKeys(", ".send_keys(")
		if call == 0 {
			return false
		}
		if v, ok := r.quoted(i + call); ok {
			v.escaped = true
			r.takeLiteral(n, v)
		}
	}
	for j := found; j < len(r.Finds); j++ {
		r.Finds[j].Sent = !chars.MadeOf(r.Finds[j].Value, chars.Letter)
	}
	return true
}
