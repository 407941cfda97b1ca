// Package scan works on the text of JSON that has already been validated, which is
// several times faster than decoding it again. On invalid text it stops early and
// never reads out of bounds.
package scan

import (
	"bytes"
	"encoding/binary"
)

// Cursor steps through the members of an object or the elements of an array.
type Cursor struct {
	text       []byte
	Pos        int // just past Value
	Key, Value []byte
}

// Over returns a cursor before the first member or element of text.
func Over(text []byte) Cursor { return Cursor{text: text, Pos: 1} }

// Next takes a step, and reports false at the end.
func (c *Cursor) Next() bool {
	text := c.text
	i := SkipFiller(text, c.Pos)
	if i >= len(text) || text[i] == '}' || text[i] == ']' {
		return false
	}
	if text[0] == '{' {
		end := SkipString(text, i)
		c.Key = text[i:end:end]
		i = SkipFiller(text, end)
	}
	c.Pos = SkipValue(text, i)
	c.Value = text[i:c.Pos:c.Pos]
	return c.Pos > i
}

var filler = [256]bool{' ': true, '\n': true, '\r': true, '\t': true, ',': true, ':': true}

// SkipFiller passes white space and separators.
func SkipFiller(text []byte, i int) int {
	for i < len(text) && filler[text[i]] {
		i++
	}
	return i
}

// SkipString returns the offset just past the string that opens at i.
func SkipString(text []byte, i int) int {
	// Most strings are keys, which end before a call of IndexByte would pay.
	const short = 16
	for j, end := i+1, min(i+short, len(text)); j < end && text[j] != '\\'; j++ {
		if text[j] == '"' {
			return j + 1
		}
	}
	for open := i; ; {
		quote := bytes.IndexByte(text[i+1:], '"')
		if quote < 0 {
			return len(text)
		}
		i += 1 + quote
		slashes := 0
		for i-slashes-1 > open && text[i-slashes-1] == '\\' {
			slashes++
		}
		if slashes%2 == 0 {
			return i + 1
		}
		if quote < 2*short {
			i = skipEscapedQuotes(text, i)
		}
	}
}

// skipEscapedQuotes passes the quotes that follow the one at i closely and have one
// backslash before them, as in JSON inside a string. It returns an offset from i on,
// before the next other quote.
func skipEscapedQuotes(text []byte, i int) int {
	const ones, lows = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	const patience = 8 // words with no quote
	// where sets the high bit of each byte at an offset that is c.
	where := func(offset int, c uint64) uint64 {
		w := binary.LittleEndian.Uint64(text[offset:]) ^ ones*c
		return ^(w&lows + lows | w | lows)
	}
	for idle := 0; idle < patience && i+9 <= len(text); i += 8 {
		quotes := where(i+1, '"')
		if quotes&(^where(i, '\\')|where(i-1, '\\')) != 0 {
			break
		}
		if idle++; quotes != 0 {
			idle = 0
		}
	}
	return i
}

var structural = [256]bool{'"': true, '{': true, '}': true, '[': true, ']': true}

// SkipValue returns the offset just past the value that opens at i.
func SkipValue(text []byte, i int) int {
	if i >= len(text) {
		return i
	}
	switch text[i] {
	case '"':
		return SkipString(text, i)
	case '{', '[':
		end, _ := SkipNested(text, i)
		return end
	}
	for i < len(text) && !filler[text[i]] && !structural[text[i]] {
		i++
	}
	return i
}

// SkipNested passes the object or array that opens at i, and also returns how
// deep it nests.
func SkipNested(text []byte, i int) (end, deepest int) {
	for depth := 0; i < len(text); i++ {
		if !structural[text[i]] {
			continue
		}
		switch text[i] {
		case '"':
			i = SkipString(text, i) - 1
		case '{', '[':
			depth++
			deepest = max(deepest, depth)
		default:
			if depth--; depth == 0 {
				return i + 1, deepest
			}
		}
	}
	return len(text), deepest
}
