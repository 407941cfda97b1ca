package detect

import (
	"bytes"
	"slices"

	"github.com/mcpreel/mcpreel/normalize/internal/chars"
)

// This file reads tables: CSV, and those that Markdown and databases' shells draw.
// Many only describe a password, so a plain word in a cell is no secret.

// table reads the column that a name heads, or the second cell of a row of two that
// it starts. It reports whether the name fills a cell.
func (r *Reader) table(n name) bool {
	text, lead := r.Text, r.before(n.from)
	start, separator := n.from-len(lead), byte(0)
	if after := bytes.TrimLeft(r.after(n.end), " \"*`"); anyAt(after, 0, "|") || anyAt(after, 0, ",;\t") && !(chars.HasAt(text, n.end, " ") && chars.MadeOf(lead, chars.Blank)) {
		separator = after[0]
	} else if lead = bytes.TrimRight(lead, ` "`); len(after) == 0 && anyAt(lead, len(lead)-1, "|,;\t") {
		separator = lead[len(lead)-1]
	}
	if separator == 0 || n.grade < Certain || r.lineEnd(n.end)-start > reach {
		return false
	}
	head, column := r.cells(start, separator), -1
	for i, cell := range head {
		if cell.start <= n.start && n.end == cell.end && chars.MadeOf(text[cell.start:cell.end], chars.Word|chars.Blank) {
			column = i
		}
	}
	filled := slices.DeleteFunc(slices.Clone(head), func(cell span) bool { return cell.start == cell.end })
	// Names with commas between them are as often a list in code.
	if column < 0 || len(filled) < 2 || n.start < r.tabled || separator != '|' && r.isInCall(start) {
		return false
	}
	n.grade = Likely
	if len(head) == 2 && column == 0 && isUnwordy(text[head[1].start:head[1].end]) {
		r.takeCell(n, head[1])
		return true
	}
	for _, cell := range head {
		if !chars.MadeOf(text[cell.start:cell.end], chars.Word|chars.Blank) {
			return false
		}
	}
	r.tabled = n.end
	const mostOdd = 2 // lines in a row that are empty, or parts of a cell with a line break
	for line, odd := r.nextLine(n.end), 0; line < len(text) && odd <= mostOdd; line = r.nextLine(line) {
		if ruler := text[line:r.lineEnd(line)]; len(ruler) > 0 && len(bytes.Trim(ruler, "-+=|: ")) == 0 {
			continue
		}
		row := r.cells(line, separator)
		if odd++; len(row) == len(head) {
			r.takeCell(n, row[column])
			r.tabled, odd = line, 0
		} else if separator == '|' {
			break
		}
	}
	return true
}

// isInCall reports whether the line at start goes on from an open bracket or a comma.
func (r *Reader) isInCall(start int) bool {
	return chars.EndsIn(bytes.TrimSpace(r.Text[max(0, start-reach):start]), "(", "{", "[", ",")
}

func (r *Reader) takeCell(n name, cell span) {
	if value := r.Text[cell.start:cell.end]; !isExpression(value) && IsSecret(n.grade, n.word, value) {
		r.take(Find{Start: cell.start, End: cell.end, Name: string(n.word)})
	}
}

// cells returns the contents of the cells of the line at start, less their quotes.
func (r *Reader) cells(start int, separator byte) (cells []span) {
	text, end := r.Text, r.lineEnd(start)
	if separator == '|' { // its border
		start += prefixAt(text, chars.Forward(text, start, chars.Blank), "|") * (chars.Forward(text, start, chars.Blank) - start + 1)
		if end = chars.Backward(text, end, chars.Blank); end > start && text[end-1] == '|' {
			end--
		}
	}
	for i := start; i <= end; {
		for i < end && text[i] == ' ' {
			i++
		}
		v, quoted := r.quoted(i)
		from := i
		if quoted = quoted && v.after <= end && text[i] != '\''; quoted {
			from = v.after
		}
		next := end
		if size := bytes.IndexByte(text[from:end], separator); size >= 0 {
			next = from + size
		}
		if !quoted {
			v.span = span{i, i + len(bytes.TrimRight(text[i:next], " "))}
		}
		if chars.HasAt(text, v.start, "**") && v.end-v.start > 4 && chars.HasAt(text, v.end-2, "**") {
			v.span = span{v.start + 2, v.end - 2}
		}
		cells, i = append(cells, v.span), next+1
	}
	return cells
}
