package normalize

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// escaping is a way to spell characters, known by the byte that starts an escape.
// Edits to decoded text are carried back to the text as it was spelled, so that
// every other byte of it stays.
type escaping byte

const (
	backslashes escaping = '\\'
	percents    escaping = '%'
)

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', '\'': '\'', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// at decodes the escape that starts text into char[:n], and returns its size. A
// byte that starts no valid escape stands for itself.
func (e escaping) at(text []byte) (char [utf8.UTFMax]byte, n, size int) {
	char[0] = text[0]
	if e == percents {
		if c, ok := hexAt(text, 1, 2); ok {
			char[0] = byte(c)
			return char, 1, 3
		}
		return char, 1, 1
	}
	if len(text) < 2 {
		return char, 1, 1
	}
	if c := shortEscapes[text[1]]; c != 0 {
		char[0] = c
		return char, 1, 2
	}
	r, ok := hexAt(text, 2, 4)
	if !ok || text[1] != 'u' {
		return char, 1, 1
	}
	size = 6
	if low, ok := hexAt(text, 8, 4); ok && hasAt(text, 6, `\u`) && utf16.DecodeRune(r, low) != utf8.RuneError {
		r, size = utf16.DecodeRune(r, low), 12
	}
	return char, utf8.EncodeRune(char[:], r), size
}

func hexAt(text []byte, i, digits int) (r rune, ok bool) {
	if i+digits > len(text) {
		return 0, false
	}
	for _, c := range text[i : i+digits] {
		switch {
		case is(c, digit):
			r = r<<4 | rune(c-'0')
		case c|0x20 >= 'a' && c|0x20 <= 'f':
			r = r<<4 | rune(c|0x20-'a'+10)
		default:
			return 0, false
		}
	}
	return r, true
}

// decode returns text with its escapes undone. It is shorter than text if there
// were any.
func (e escaping) decode(text []byte) []byte {
	next := bytes.IndexByte(text, byte(e))
	if next < 0 {
		return text
	}
	out := make([]byte, 0, len(text))
	for ; next >= 0; next = bytes.IndexByte(text, byte(e)) {
		out, text = append(out, text[:next]...), text[next:]
		char, n, size := e.at(text)
		if out, text = append(out, char[:n]...), text[size:]; e == backslashes {
			out, text = decodeDense(out, text)
		}
	}
	return append(out, text...)
}

// nextPart returns the next lines of text, from an offset on, that hold escapes,
// with that much text around them. Most code has a few escapes, and decoding all of
// it for those would take many passes.
func (e escaping) nextPart(text []byte, from, margin int) (part span, ok bool) {
	for i := from; i < len(text); {
		next := bytes.IndexByte(text[i:], byte(e))
		if i += next; next < 0 || ok && i > part.end+margin {
			break
		}
		if _, _, size := e.at(text[i:]); size == 1 {
			i++
			continue
		}
		if !ok {
			start := max(from, bytes.LastIndexByte(text[:i], '\n')-margin)
			part.start, ok = from+bytes.LastIndexByte(text[from:start], '\n')+1, true
		}
		i = endOfLine(text, i)
		if i+margin > part.end {
			part.end = endOfLine(text, min(len(text), i+margin))
		}
	}
	return part, ok
}

func endOfLine(text []byte, i int) int {
	if n := bytes.IndexByte(text[i:], '\n'); n >= 0 {
		return i + n
	}
	return len(text)
}

// isOnLines reports whether the lines of a span may hold an escape.
func (e escaping) isOnLines(text []byte, s span) bool {
	const reach = 4 << 10
	before, after := text[max(0, s.start-reach):s.start], text[s.end:min(len(text), s.end+reach)]
	start, end := s.start-len(before)+bytes.LastIndexByte(before, '\n')+1, s.end+endOfLine(after, 0)
	return bytes.IndexByte(text[start:end], byte(e)) >= 0
}

// decodeDense goes on decoding into out's spare capacity for as long as short
// escapes follow closely, as in JSON inside a string. A search and a copy for each
// would cost twice as much.
func decodeDense(out, text []byte) (_, rest []byte) {
	const word, ones, highs = 8, 0x0101010101010101, 0x8080808080808080
	const patience = 4 // words with no escape
	i, n := 0, len(out)
	out = out[:cap(out)]
	for idle := 0; idle < patience && i+word < len(text); {
		w := binary.LittleEndian.Uint64(text[i:])
		binary.LittleEndian.PutUint64(out[n:], w)
		w ^= ones * '\\'
		before := bits.TrailingZeros64((w-ones)&^w&highs) / 8 // the first backslash
		if i, n = i+before, n+before; before == word {
			idle++
		} else if c := shortEscapes[text[i+1]]; c != 0 {
			out[n] = c
			i, n, idle = i+2, n+1, 0
		} else {
			break
		}
	}
	return out[:n], text[i:]
}

// carry turns settled edits to the decoded text into edits to text.
func (e escaping) carry(text []byte, edits []edit) []edit {
	spelled, decoded := 0, 0
	seek := func(offset int) int {
		for decoded < offset {
			n, size := 1, 1
			if text[spelled] == byte(e) {
				_, n, size = e.at(text[spelled:])
			}
			spelled, decoded = spelled+size, decoded+n
		}
		return spelled
	}
	for i := range edits {
		d := &edits[i]
		d.start, d.end = seek(d.start), seek(d.end)
		d.text = e.respell(d.text, text[d.start:d.end])
	}
	return edits
}

// respell returns replacement as it is written in the place of old.
func (e escaping) respell(replacement string, old []byte) string {
	if e == backslashes {
		quoted := ljson.NewString(replacement)
		return string(quoted[1 : len(quoted)-1])
	}
	m, ok := soleMark([]byte(replacement))
	switch {
	case !ok || !strings.HasPrefix(m.id, varPrefix) || bytes.IndexByte(old, '%') < 0:
		return replacement
	case bytes.IndexByte(old, '/') >= 0:
		return "<" + m.id + ":path>"
	}
	return "<" + m.id + ":query>"
}

// decodeString returns the text of a JSON string.
func decodeString(v JSON) []byte { return backslashes.decode(v[1 : len(v)-1]) }

// editString returns the JSON string v with settled edits to its text.
func editString(v JSON, edits []edit) JSON {
	edits = backslashes.carry(v[1:len(v)-1], edits)
	for i := range edits {
		edits[i].start++
		edits[i].end++
	}
	return applyEdits(v, edits)
}

// leafText returns the text of a string or a number, and else nothing.
func leafText(v JSON) []byte {
	switch v.Kind() {
	case ljson.String:
		return decodeString(v)
	case ljson.Number:
		return v
	}
	return nil
}
