// Package chars has the classes of bytes, and the small steps through a text,
// that normalize and its packages read text with.
package chars

import (
	"bytes"
	"iter"
	"strings"
)

// Set is a set of bytes, made of these parts.
type Set uint16

// The parts, and their usual sums.
const (
	Lower Set = 1 << iota
	Upper
	Digit
	Underscore
	Hyphen
	Dot
	PlusOrSlash
	Equals
	Blank  // space and tab
	Quote  // " ' and `
	Symbol // whatever else an unquoted password may hold

	Letter = Lower | Upper
	Alnum  = Letter | Digit
	Word   = Alnum | Underscore | Hyphen
	Base64 = Word | PlusOrSlash
	Token  = Base64 | Dot | Equals
	Value  = Token | Symbol
)

var sets = func() (table [256]Set) {
	for c := range byte(26) {
		table['a'+c], table['A'+c], table['0'+c%10] = Lower, Upper, Digit
	}
	for c := 0x80; c < len(table); c++ {
		table[c] = Symbol
	}
	for _, c := range "!#$%*:?@^~|" {
		table[c] = Symbol
	}
	table['_'], table['-'], table['.'], table['='] = Underscore, Hyphen, Dot, Equals
	table['+'], table['/'], table[' '], table['\t'] = PlusOrSlash, PlusOrSlash, Blank, Blank
	table['"'], table['\''], table['`'] = Quote, Quote, Quote
	return table
}()

// Is reports whether c is in set.
func Is(c byte, set Set) bool { return sets[c]&set != 0 }

// IsAt is false outside text.
func IsAt(text []byte, i int, set Set) bool { return i >= 0 && i < len(text) && Is(text[i], set) }

// HasAt reports whether s stands at offset i, which may lie outside text.
func HasAt(text []byte, i int, s string) bool {
	return i >= 0 && i+len(s) <= len(text) && string(text[i:i+len(s)]) == s
}

// EndsIn reports whether text has one of the endings.
func EndsIn(text []byte, endings ...string) bool {
	for _, ending := range endings {
		if HasAt(text, len(text)-len(ending), ending) {
			return true
		}
	}
	return false
}

// Forward returns the end of the run of set that starts at i.
func Forward(text []byte, i int, set Set) int {
	for i < len(text) && Is(text[i], set) {
		i++
	}
	return i
}

// Backward returns the start of the run of set that ends at i.
func Backward(text []byte, i int, set Set) int {
	for i > 0 && Is(text[i-1], set) {
		i--
	}
	return i
}

// In returns the parts that text has bytes of, and whether it has no others.
func In(text []byte) (found Set, only bool) {
	only = true
	for _, c := range text {
		found |= sets[c]
		only = only && sets[c] != 0
	}
	return found, only
}

// MadeOf reports whether text has no byte outside set.
func MadeOf(text []byte, set Set) bool { return Forward(text, 0, set) == len(text) }

// StandsAlone reports whether text[start:end] is no part of a longer word.
func StandsAlone(text []byte, start, end int) bool {
	return !(IsAt(text, start, Alnum) && IsAt(text, start-1, Alnum|Underscore)) &&
		!(IsAt(text, end-1, Alnum) && IsAt(text, end, Alnum|Underscore))
}

// Positions yields the offsets of c in text.
func Positions(text []byte, c byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; ; i++ {
			next := bytes.IndexByte(text[i:], c)
			if i += next; next < 0 || !yield(i) {
				return
			}
		}
	}
}

// Occurrences yields the offsets of s in text, where they do not overlap.
func Occurrences(text []byte, s string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; ; i += len(s) {
			next := bytes.Index(text[i:], []byte(s))
			if i += next; next < 0 || !yield(i) {
				return
			}
		}
	}
}

// LastWord returns the word before offset i, past any punctuation that may lie
// between a name and its value, and past "is" and "was".
func LastWord(text []byte, i int) []byte {
	const reach = 128
	text = text[max(0, i-reach):i]
	for end := len(text); ; {
		for end > 0 && (Is(text[end-1], Blank|Quote|Equals) || strings.IndexByte(":,\\(\n", text[end-1]) >= 0) {
			end--
		}
		from := Backward(text, end, Word)
		if word := string(text[from:end]); word != "is" && word != "was" {
			return bytes.TrimLeft(text[from:end], "-")
		}
		end = from
	}
}
