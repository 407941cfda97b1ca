package detect

import (
	"bytes"

	"github.com/mcpreel/mcpreel/normalize/internal/chars"
)

// This file reads the passwords that only their position in a list gives away: among
// the arguments of a well-known function, or in a row that SQL inserts.

// logins gives, for each function, how many arguments come before the password.
var logins = map[string]int{
	"login": 1, "Login": 1, "authenticate": 1, "Authenticate": 1, "simple_bind_s": 1,
	"getConnection": 2, "mysqli_connect": 2, "mysql_connect": 2, "mysqli": 2, "PDO": 2, "DBI->connect": 2, "PlainAuth": 2,
}

// login reads the call of one of the logins, whose name starts at i.
func (r *Reader) login(i int) {
	text := r.Text
	open := chars.Forward(text, i+prefixAt(text, i, "DBI->"), chars.Alnum|chars.Underscore)
	if !chars.HasAt(text, open, "(") || chars.IsAt(text, i-1, chars.Alnum|chars.Underscore) {
		return
	}
	if position, ok := logins[string(text[i:open])]; ok {
		items, _ := r.items(open)
		// Other functions have these names too, so a short word is no password.
		if v, ok := r.item(items, position); ok && !IsPlain(string(text[v.start:v.end])) {
			r.takeAhead(name{word: []byte("password"), grade: Certain}, v)
		}
	}
}

// inserted reads INSERT INTO t (a, password) VALUES ('a', 'x'), with any number of
// rows. It reports whether the name is one of such a statement's columns.
func (r *Reader) inserted(n name) bool {
	const longest = 1 << 10
	text := r.Text
	if next := n.end + prefixAt(text, n.end, "`", `"`, "]"); !anyAt(text, skipSpace(text, next), ",)") {
		return false
	}
	from := max(0, n.start-longest)
	open := from + bytes.LastIndexByte(text[from:n.start], '(')
	if open < from || !containsAny(text[max(0, open-maxName):open], "INTO ", "into ") {
		return false
	}
	columns, end := r.items(open)
	keyword := skipSpace(text, end)
	if end = chars.Forward(text, keyword, chars.Letter); lower(text[keyword:end]) != "values" {
		return false
	}
	column := len(columns) - 1
	for column > 0 && columns[column] > n.start {
		column--
	}
	for open = skipSpace(text, end); chars.HasAt(text, open, "("); open = skipSpace(text, end+prefixAt(text, end, ",")) {
		var row []int
		if row, end = r.items(open); len(row) != len(columns) {
			break
		}
		if v, ok := r.item(row, column); ok {
			r.takeAhead(n, v)
		}
	}
	return true
}

// items returns where each item starts in the list whose bracket is at open, and
// where the list ends. A list that is not closed soon has none.
func (r *Reader) items(open int) (starts []int, end int) {
	const longest, deepest = 4 << 10, 4
	text, depth := r.Text, 0
	for i := open; i < min(len(text), open+longest) && depth <= deepest; i++ {
		switch c := text[i]; {
		case chars.Is(c, chars.Quote):
			if v, ok := r.quoted(i); ok {
				i = v.after - 1
			}
		case c == '(' || c == '[' || c == '{':
			if depth++; depth == 1 {
				starts = append(starts, skipSpace(text, i+1))
			}
		case c == ')' || c == ']' || c == '}':
			if depth--; depth == 0 {
				return starts, i + 1
			}
		case c == ',' && depth == 1:
			starts = append(starts, skipSpace(text, i+1))
		}
	}
	return nil, open
}

// item returns the item at a position of a list, if it is a literal and no more.
func (r *Reader) item(starts []int, position int) (literal, bool) {
	if position >= len(starts) {
		return literal{}, false
	}
	v, ok := r.quoted(starts[position])
	return v, ok && anyAt(r.Text, skipSpace(r.Text, v.after), ",)")
}

// takeAhead is takeLiteral for a value with text before it that is still to be read.
func (r *Reader) takeAhead(n name, v literal) {
	taken := r.taken
	r.takeLiteral(n, v)
	r.taken = taken
}
