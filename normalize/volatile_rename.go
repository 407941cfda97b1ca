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

// add renames a value wherever it stands or, if it is short, where it stands alone.
func (r *renaming) add(from, to string) {
	if len(from) < shortestHandle {
		put(&r.to, from, to)
	} else {
		r.addWord(from, to)
	}
}

func (r *renaming) addWord(from, to string) {
	put(&r.to, from, to)
	if at, known := slices.BinarySearchFunc(r.lengths, len(from), func(a, b int) int { return b - a }); !known {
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
	if edits := r.edits(text); edits != nil {
		return string(applyEdits([]byte(text), edits))
	}
	return text
}

// edits returns those that rename the words of text, in order.
func (r *renaming) edits(text string) (edits []edit) {
	for i := 0; len(r.lengths) > 0 && i+r.lengths[len(r.lengths)-1] <= len(text); i++ {
		if !startsWord(text, i) {
			continue
		}
		for _, length := range r.lengths {
			end := i + length
			if end > len(text) || end < len(text) && isWordByte(text[end]) && isWordByte(text[end-1]) {
				continue
			}
			if to, ok := r.to[text[i:end]]; ok {
				edits, i = append(edits, edit{start: i, end: end, text: to}), end-1
				break
			}
		}
	}
	return edits
}

// number returns the number that a number is renamed to, or nothing.
func (r *renaming) number(v ljson.Value) ljson.Value {
	if to, known := r.to[string(v)]; known {
		if number, err := ljson.Parse([]byte(to)); err == nil && number.Kind() == ljson.Number {
			return number
		}
	}
	return nil
}

// renameIn returns v with its strings, numbers and keys as rename has them.
func renameIn(v ljson.Value, rename func(text string) string) ljson.Value {
	return ljson.Rewrite(v, func(_ ljson.Path, v ljson.Value) ljson.Value {
		if v.Kind() == ljson.Object {
			return renameKeys(v, rename)
		}
		if text := scalarText(v); text != "" {
			return withText(v, text, rename(text))
		}
		return nil
	})
}

// withText returns the string or number v, whose text is was, with another. A number
// stays as it is rather than become none.
func withText(v ljson.Value, was, text string) ljson.Value {
	if text != was && v.Kind() == ljson.String {
		return ljson.NewString(text)
	} else if text != was {
		if number, err := ljson.Parse([]byte(text)); err == nil && number.Kind() == ljson.Number {
			return number
		}
	}
	return v
}

// renameKeys returns nil unless the object is keyed by a renamed value.
func renameKeys(object ljson.Value, rename func(text string) string) ljson.Value {
	var members []ljson.Member
	renamed := false
	for key, v := range object.Members() {
		to := rename(key)
		members, renamed = append(members, ljson.M(to, v)), renamed || to != key
	}
	if !renamed {
		return nil
	}
	for i := range members {
		members[i].Value = renameIn(members[i].Value, rename)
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
