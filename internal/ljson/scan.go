package ljson

import "bytes"

// This file steps over text that Parse has already validated, which is several
// times faster than decoding it again. On invalid text it stops early and never
// reads out of bounds.

// cursor steps through the members of an object or the elements of an array.
type cursor struct {
	text       Value
	pos        int // just past value
	key, value Value
}

func (v Value) cursor() cursor { return cursor{text: v, pos: 1} }

func (c *cursor) next() bool {
	text := c.text
	i := skipFiller(text, c.pos)
	if i >= len(text) || text[i] == '}' || text[i] == ']' {
		return false
	}
	if text[0] == '{' {
		end := skipString(text, i)
		c.key = text[i:end:end]
		i = skipFiller(text, end)
	}
	c.pos = skipValue(text, i)
	c.value = text[i:c.pos:c.pos]
	return c.pos > i
}

var filler = [256]bool{' ': true, '\n': true, '\r': true, '\t': true, ',': true, ':': true}

// skipFiller passes white space and separators.
func skipFiller(text []byte, i int) int {
	for i < len(text) && filler[text[i]] {
		i++
	}
	return i
}

// skipString returns the offset just past the string that opens at i.
func skipString(text []byte, i int) int {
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
	}
}

var structural = [256]bool{'"': true, '{': true, '}': true, '[': true, ']': true}

// skipValue returns the offset just past the value that opens at i.
func skipValue(text []byte, i int) int {
	if i >= len(text) {
		return i
	}
	switch text[i] {
	case '"':
		return skipString(text, i)
	case '{', '[':
		end, _ := skipNested(text, i)
		return end
	}
	for i < len(text) && !filler[text[i]] && !structural[text[i]] {
		i++
	}
	return i
}

// skipNested passes the object or array that opens at i, and also returns how
// deep it nests.
func skipNested(text []byte, i int) (end, deepest int) {
	for depth := 0; i < len(text); i++ {
		if !structural[text[i]] {
			continue
		}
		switch text[i] {
		case '"':
			i = skipString(text, i) - 1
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
