package normalize

import (
	"bytes"
	"iter"
)

// charset is a set of bytes, made of these parts.
type charset uint16

const (
	lowerCase charset = 1 << iota
	upperCase
	digit
	underscore
	hyphen
	dot
	plusOrSlash
	equalsSign
	blank     // space and tab
	quoteMark // " ' and `
	symbol    // whatever else an unquoted password may hold

	letter     = lowerCase | upperCase
	alnum      = letter | digit
	wordChar   = alnum | underscore | hyphen
	base64Char = wordChar | plusOrSlash
	tokenChar  = base64Char | dot | equalsSign
	valueChar  = tokenChar | symbol
)

var charsets = func() (table [256]charset) {
	for c := range byte(26) {
		table['a'+c], table['A'+c], table['0'+c%10] = lowerCase, upperCase, digit
	}
	for c := 0x80; c < len(table); c++ {
		table[c] = symbol
	}
	for _, c := range "!#$%*:?@^~|" {
		table[c] = symbol
	}
	table['_'], table['-'], table['.'], table['='] = underscore, hyphen, dot, equalsSign
	table['+'], table['/'], table[' '], table['\t'] = plusOrSlash, plusOrSlash, blank, blank
	table['"'], table['\''], table['`'] = quoteMark, quoteMark, quoteMark
	return table
}()

func is(c byte, set charset) bool { return charsets[c]&set != 0 }

// isAt is false outside text.
func isAt(text []byte, i int, set charset) bool { return i >= 0 && i < len(text) && is(text[i], set) }

func hasAt(text []byte, i int, s string) bool {
	return i >= 0 && i+len(s) <= len(text) && string(text[i:i+len(s)]) == s
}

func endsIn(text []byte, endings ...string) bool {
	for _, ending := range endings {
		if hasAt(text, len(text)-len(ending), ending) {
			return true
		}
	}
	return false
}

// forward returns the end of the run of set that starts at i.
func forward(text []byte, i int, set charset) int {
	for i < len(text) && is(text[i], set) {
		i++
	}
	return i
}

// backward returns the start of the run of set that ends at i.
func backward(text []byte, i int, set charset) int {
	for i > 0 && is(text[i-1], set) {
		i--
	}
	return i
}

// charsIn returns the parts that text has bytes of, and whether it has no others.
func charsIn(text []byte) (found charset, only bool) {
	only = true
	for _, c := range text {
		found |= charsets[c]
		only = only && charsets[c] != 0
	}
	return found, only
}

func madeOf(text []byte, set charset) bool { return forward(text, 0, set) == len(text) }

// standsAlone reports whether text[start:end] is no part of a longer word.
func standsAlone(text []byte, start, end int) bool {
	return !(isAt(text, start, alnum) && isAt(text, start-1, alnum|underscore)) &&
		!(isAt(text, end-1, alnum) && isAt(text, end, alnum|underscore))
}

// positions yields the offsets of c in text.
func positions(text []byte, c byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; ; i++ {
			next := bytes.IndexByte(text[i:], c)
			if i += next; next < 0 || !yield(i) {
				return
			}
		}
	}
}

// occurrences yields the offsets of s in text, where they do not overlap.
func occurrences(text []byte, s string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; ; i += len(s) {
			next := bytes.Index(text[i:], []byte(s))
			if i += next; next < 0 || !yield(i) {
				return
			}
		}
	}
}
