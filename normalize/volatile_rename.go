package normalize

import (
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// renaming replaces known values wherever they stand as words. Its cost does not
// grow with their number.
type renaming struct {
	to      map[string]string
	lengths []int // of the values in to, longest first
}

func (r *renaming) add(from, to string) {
	if r.to == nil {
		r.to = map[string]string{}
	}
	r.to[from] = to
	if at, known := slices.BinarySearchFunc(r.lengths, len(from), func(a, b int) int { return b - a }); !known && len(from) >= shortestHandle {
		r.lengths = slices.Insert(r.lengths, at, len(from))
	}
}

func isWordByte(c byte) bool { return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' }

// startsWord reports whether a value can start at offset i of text, which may
// hold the escapes of JSON or of a URL.
func startsWord(text string, i int) bool {
	return i == 0 || !isWordByte(text[i-1]) || !isWordByte(text[i]) || i > 1 && text[i-2] == '\\' || i > 2 && text[i-3] == '%'
}

func (r *renaming) text(text string) string {
	if to, ok := r.to[text]; ok || len(r.lengths) == 0 {
		if ok {
			return to
		}
		return text
	}
	if inner, ok := innerText(text); ok {
		return encodeText(r.text(inner))
	}
	var b strings.Builder
	copied := 0
	for i := 0; i+r.lengths[len(r.lengths)-1] <= len(text); i++ {
		if !startsWord(text, i) {
			continue
		}
		for _, length := range r.lengths {
			end := i + length
			if end > len(text) || end < len(text) && isWordByte(text[end]) && isWordByte(text[end-1]) {
				continue
			}
			if to, ok := r.to[text[i:end]]; ok {
				b.WriteString(text[copied:i])
				b.WriteString(to)
				copied, i = end, end-1
				break
			}
		}
	}
	if copied == 0 {
		return text
	}
	return b.String() + text[copied:]
}

// value renames in the strings, numbers and keys of v.
func (r *renaming) value(v ljson.Value) ljson.Value {
	if len(r.to) == 0 {
		return v
	}
	return ljson.Rewrite(v, func(_ ljson.Path, v ljson.Value) ljson.Value {
		switch v.Kind() {
		case ljson.String:
			text := v.Str()
			if renamed := r.text(text); renamed != text {
				return ljson.NewString(renamed)
			}
		case ljson.Number:
			if to, err := ljson.Parse([]byte(r.to[string(v)])); err == nil && to.Kind() == ljson.Number {
				return to
			}
		case ljson.Object:
			return r.keys(v)
		}
		return nil
	})
}

// keys returns nil unless the object is keyed by a renamed value.
func (r *renaming) keys(object ljson.Value) ljson.Value {
	var members []ljson.Member
	renamed := false
	for key, v := range object.Members() {
		to := r.text(key)
		members, renamed = append(members, ljson.M(to, v)), renamed || to != key
	}
	if !renamed {
		return nil
	}
	for i := range members {
		members[i].Value = r.value(members[i].Value)
	}
	return ljson.NewObject(members...)
}

// vocabulary is the words and UUIDs of some messages that could be handles.
type vocabulary map[string]struct{}

func (words vocabulary) add(message ljson.Value) {
	ljson.Walk(message, func(_ ljson.Path, v ljson.Value) bool {
		text := v.Str()
		for _, m := range slices.Concat(findUUIDs(text), findHandles(text), findPlaceholders(text)) {
			words[text[m[0]:m[1]]] = struct{}{}
		}
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`",;()[]{}`, r) }) {
			if len(word) >= shortestHandle && len(word) <= 256 {
				words[word] = struct{}{}
			}
		}
		return true
	})
}

func (words vocabulary) has(word string) bool {
	_, ok := words[word]
	return ok
}

// serials counts the placeholders of one name, which unnumbered gives.
func (words vocabulary) serials(name string) int {
	count := 0
	for word := range words {
		if m := findPlaceholders(word); len(m) == 1 && m[0][1]-m[0][0] == len(word) && unnumbered(word) == name {
			count++
		}
	}
	return count
}
