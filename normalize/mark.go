package normalize

import (
	"bytes"
	"iter"
	"slices"
	"strings"
)

// A mark is what a cassette holds in place of a value: <redacted:NAME> for a
// secret, and <var:NAME> for a variable. A variable that was URL-encoded is
// <var:NAME:path> if its slashes stayed, and else <var:NAME:query>.
type mark struct {
	start, end int
	// id is "redacted:NAME" or "var:NAME".
	id       string
	encoding string
}

const (
	secretPrefix = "redacted:"
	varPrefix    = "var:"
	maxNameSize  = 64
)

func placeholder(name string) string { return "<" + secretPrefix + name + ">" }

// markName turns a key or a variable's name into one that a mark can hold.
func markName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r < 0x80 && is(byte(r), wordChar) {
			return r
		}
		return '_'
	}, name)
	if name == "" {
		return "secret"
	}
	return name[:min(len(name), maxNameSize)]
}

// envName spells a secret's name as an environment variable would.
func envName(name string) string {
	return strings.ToUpper(strings.ReplaceAll(markName(name), "-", "_"))
}

// marks yields the marks in text.
func marks(text []byte) iter.Seq[mark] {
	return func(yield func(mark) bool) {
		for i := range positions(text, '<') {
			if m, ok := markAt(text, i); ok && !yield(m) {
				return
			}
		}
	}
}

func markAt(text []byte, i int) (mark, bool) {
	prefix := secretPrefix
	if !hasAt(text, i+1, prefix) {
		if prefix = varPrefix; !hasAt(text, i+1, prefix) {
			return mark{}, false
		}
	}
	name := i + 1 + len(prefix)
	end := forward(text, name, wordChar|dot)
	m := mark{start: i, id: string(text[i+1 : end])}
	for _, encoding := range [...]string{"path", "query"} {
		if prefix == varPrefix && hasAt(text, end, ":"+encoding+">") {
			m.encoding, end = encoding, end+1+len(encoding)
		}
	}
	m.end = end + 1
	return m, end > name && hasAt(text, end, ">")
}

// soleMark returns the mark that text consists of, if it does.
func soleMark(text []byte) (mark, bool) {
	m, ok := markAt(text, 0)
	return m, ok && text[0] == '<' && m.end == len(text)
}

func hasMark(text []byte) bool {
	for range marks(text) {
		return true
	}
	return false
}

// markSigns are text of which one is in any JSON that holds a mark, in plain or
// under one layer of base64. They leave out the "<", which other tools may escape.
var markSigns = [...]string{secretPrefix, varPrefix, "cmVkYWN0ZWQ6", "JlZGFjdGVkO", "yZWRhY3RlZD", "PHZhcj", "x2YXI6", "8dmFyO"}

// mayHoldMark is a quick test that never misses a mark.
func mayHoldMark(text []byte) bool {
	if hasMarkSign(text) {
		return true
	}
	for run := range blobs(text, leastBlob) {
		if run.mayHoldText(text) {
			return true
		}
	}
	return false
}

func hasMarkSign(text []byte) bool {
	return slices.ContainsFunc(markSigns[:], func(sign string) bool { return bytes.Contains(text, []byte(sign)) })
}

// markedBlobs yields the base64 in text that holds a mark, and its bytes.
func markedBlobs(text []byte) iter.Seq2[blob, []byte] {
	return func(yield func(blob, []byte) bool) {
		for run := range blobs(text, len("<var:X>")) {
			if !hasMarkSign(text[run.start:run.end]) && !run.mayHoldText(text) {
				continue
			}
			if b, data := run.marked(text); data != nil && !yield(b, data) {
				return
			}
		}
	}
}

// marked returns the part of a run that decodes to bytes with a mark, at whatever
// depth, and those bytes. The run may start with other text.
func (run blob) marked(text []byte) (blob, []byte) {
	for skip := range 4 {
		data, b := blob{run.start + skip, run.end}.decode(text)
		if hasMark(data) {
			return b, data
		}
		for range markedBlobs(data) {
			return b, data
		}
	}
	return blob{}, nil
}
