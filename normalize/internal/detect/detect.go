// Package detect finds credentials in text, by their shape or by their place. It
// remembers nothing and changes nothing: normalize does both.
//
// A shape is a spelling that only a secret has, such as ghp_ and 36 letters
// (shapes.go, keys.go). A place is most often an assignment, which is read as a
// whole, the same way in every format:
//
//	DB_PASSWORD   =   'Rw8kLt&zQ92p'
//	name          separator   value
//
// Four questions are asked of it, each in a file of its own:
//
//   - How surely is the name a credential's? (names.go)
//   - Is a value given to it, and where does that start? (assignment.go)
//   - Where does the value end? (extent.go)
//   - Is it a secret, or a type, a call, a path or a sentence? (values.go, and
//     random.go for "looks generated")
//
// The format is never known, since a tool's answer has no file name and is often
// an excerpt. The one thing that a value's own line cannot tell is whether a bare
// word is a password, as in YAML, or a variable, as in Python. The lines around
// it decide that (code.go).
//
// The other places are markup and the fields of forms (markup.go), calls and
// statements (statements.go), addresses and cookies (web.go), command lines
// (commands.go), tables (tables.go), positions in a list (positions.go), and
// people's notes (notes.go).
//
// Nothing here passes over the whole text. The caller looks for the four bytes
// that each rule starts from, the Anchors, in the one pass in which it also looks
// for the secrets that it knows, and calls Reader.At where it meets some.
package detect

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/normalize/internal/chars"
)

// Find is a secret in a text.
type Find struct {
	// Start and End are its offsets.
	Start, End int
	// Name is the name that it stands under, or that of its shape.
	Name string
	// Value is what the text spells there, with its escapes undone.
	Value []byte
	// Shaped: its spelling gave it away, and not its place.
	Shaped bool
	// Sent: its place shows it in use, as one typed into a form is, so it is a
	// secret wherever else it occurs.
	Sent bool
	// User is the name of its account, in an address.
	User []byte
}

// Memory is what the caller knows already.
type Memory interface {
	// Knows reports whether a value is a secret wherever it is given to a name.
	Knows(value []byte) bool
	// Unescape undoes the escapes that start with the byte lead: \ or %.
	Unescape(lead byte, text []byte) []byte
}

// Reader finds the secrets in one text.
type Reader struct {
	Text   []byte
	Memory Memory
	// ShapesOnly is for text that is full of examples. It leaves all places alone
	// but a generated password in an address.
	ShapesOnly bool
	// Setting is for the value of a variable or a flag, where the parameters "key"
	// and "sig" of an address are credentials.
	Setting bool
	// Finds grows with each call of At.
	Finds []Find
	// Warned: the text has a word that may make a value of JSON a secret.
	Warned bool

	// How far names, values, shapes, commands and tables have been read.
	named, taken, shaped, commanded, tabled int
	line                                    span // the last that lineEnd looked for
	style                                   style
}

type span struct{ start, end int }

// AnchorSize is the number of bytes in an anchor.
const AnchorSize = 4

// AnchorOf returns the anchor that text starts with.
func AnchorOf(text []byte) uint32 { return binary.LittleEndian.Uint32(text) }

// rule is what to try where a text has some start.
type rule struct {
	start  string // three bytes or more
	shape  *shape
	reader reader
	login  bool // the name of a function that logs in may start there
}

// lastBytes returns the range of the last byte of the rule's anchors. After a start
// of three bytes, that is any character of ASCII text.
func (r rule) lastBytes() (least, most byte) {
	if len(r.start) < AnchorSize {
		return '\t', '~'
	}
	return r.start[AnchorSize-1], r.start[AnchorSize-1]
}

// stem is the first three bytes of an anchor.
type stem [AnchorSize - 1]byte

// reader says how the text around an anchor is read.
type reader int

const (
	noReader reader = iota
	inName
	inAddress
	inDriverAddress
	inPasswordFile
	inCookieFile
	inCommand
	inJSONKey
)

// rules is built at each start of a recorder or a replay. So it has one entry for a
// start, and not one for each of its anchors, which are twenty times as many.
var rules = sync.OnceValue(func() map[stem][]rule {
	table := make(map[stem][]rule, 200)
	put := func(r rule) {
		key := stem([]byte(r.start))
		table[key] = append(table[key], r)
	}
	all := shapes()
	for i := range all {
		for _, prefix := range all[i].prefixes {
			put(rule{start: prefix, shape: &all[i]})
		}
	}
	add := func(p reader, starts ...string) {
		for _, start := range starts {
			put(rule{start: start, reader: p})
		}
	}
	for _, part := range nameParts {
		add(inName, part, strings.ToUpper(part), strings.ToUpper(part[:1])+part[1:])
	}
	add(inAddress, "://")
	add(inDriverAddress, "@tcp", "@uni")
	add(inPasswordFile, ":543")
	add(inCookieFile, "\tTRU", "\tFAL")
	add(inJSONKey, `"kty`)
	for _, c := range commands {
		add(inCommand, c.program)
	}
	for function := range logins {
		put(rule{start: function + "(", login: true})
	}
	return table
})

// Anchors yields the four bytes that each rule starts from.
func Anchors() iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for key, list := range rules() {
			for _, r := range list {
				for last, most := r.lastBytes(); last <= most; last++ {
					if !yield(AnchorOf([]byte{key[0], key[1], key[2], last})) {
						return
					}
				}
			}
		}
	}
}

// ruleAt joins the rules that have the anchor at the start of text. Of several
// shapes or places, it has the last.
func ruleAt(text []byte) (joined rule) {
	last := text[AnchorSize-1]
	for _, r := range rules()[stem(text)] {
		if least, most := r.lastBytes(); least <= last && last <= most {
			joined = rule{shape: cmp.Or(r.shape, joined.shape), reader: cmp.Or(r.reader, joined.reader), login: r.login || joined.login}
		}
	}
	return joined
}

// At tries the rules that start at offset i. Offsets must be given in order.
func (r *Reader) At(i int) {
	rule := ruleAt(r.Text[i:])
	if rule.shape != nil && i >= r.shaped {
		if name, end := shapeAt(r.Text, i); end > 0 && !IsCursorName(chars.LastWord(r.Text, i)) {
			r.Finds, r.shaped = append(r.Finds, Find{Start: i, End: end, Name: name, Value: r.Text[i:end], Shaped: true}), end
		}
	}
	if i < max(r.taken, r.shaped) || r.ShapesOnly && rule.reader != inAddress {
		return
	}
	if rule.login {
		r.login(i)
	}
	switch rule.reader {
	case inName:
		if i >= r.named {
			r.name(i)
		}
	case inAddress:
		r.address(i + len("://"))
	case inDriverAddress:
		r.driverAddress(i)
	case inPasswordFile:
		r.passwordFile(i)
	case inCookieFile:
		r.cookieFile(i)
	case inCommand:
		r.command(i)
	case inJSONKey:
		r.Warned = true
		r.webKey(i)
	}
}

// take adds a find by place, unless that holds a placeholder already.
func (r *Reader) take(f Find) {
	if f.Value == nil {
		f.Value = r.Text[f.Start:f.End]
	}
	if f.End > f.Start && !holdsMark(f.Value) {
		r.Finds = append(r.Finds, f)
	}
}

// holdsMark reports whether text holds what normalize puts in a value's place.
func holdsMark(text []byte) bool {
	return bytes.Contains(text, []byte("<redacted:")) || bytes.Contains(text, []byte("<var:"))
}

// reach is how far a rule looks along a line for what surrounds a name. A line of
// minified code would otherwise take quadratic time.
const reach = 256

// lineEnd returns the end of the line that offset i is on, less its CR and LF.
func (r *Reader) lineEnd(i int) int {
	if i < r.line.start || i >= r.line.end {
		r.line = span{i, len(r.Text)}
		if n := bytes.IndexAny(r.Text[i:], "\r\n"); n >= 0 {
			r.line.end = i + n
		}
	}
	return r.line.end
}

// nextLine returns the start of the line after the one that offset i is on.
func (r *Reader) nextLine(i int) int {
	end := r.lineEnd(i)
	return end + prefixAt(r.Text, end, "\r\n", "\n", "\r")
}

// before returns what stands before offset i on its line, within reach.
func (r *Reader) before(i int) []byte {
	text := r.Text[max(0, i-reach):i]
	return bytes.TrimPrefix(text[bytes.LastIndexAny(text, "\r\n")+1:], []byte("\uFEFF"))
}

// after returns what stands from offset i on its line, within reach.
func (r *Reader) after(i int) []byte { return r.Text[i:min(i+reach, r.lineEnd(i))] }

// skipSpace returns the end of the blanks and line ends at i.
func skipSpace(text []byte, i int) int {
	for i < len(text) && text[i] <= ' ' {
		i++
	}
	return i
}

func oneOf(word string, list ...string) bool { return slices.Contains(list, word) }

// anyAt reports whether the byte at offset i is one of those.
func anyAt(text []byte, i int, those string) bool {
	return i >= 0 && i < len(text) && strings.IndexByte(those, text[i]) >= 0
}

// prefixAt returns the length of the first of the prefixes that stands at i, or 0.
func prefixAt(text []byte, i int, prefixes ...string) int {
	for _, prefix := range prefixes {
		if chars.HasAt(text, i, prefix) {
			return len(prefix)
		}
	}
	return 0
}

func containsAny(text []byte, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return bytes.Contains(text, []byte(part)) })
}

func lower(text []byte) string { return strings.ToLower(string(text)) }
