package handles

import (
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// mention is a value in a message: a whole string or number, or a word of a text.
type mention struct {
	value string
	// key is what it stands under or after, and parent the key above that.
	key, parent   string
	whole, inText bool
}

func (m mention) candidate() bool { return mayBeHandle(m.value, m.key, m.whole) }

// spellings returns the value, and the long parts of one such as job-k3x9q2.
func (m mention) spellings() []string {
	all := []string{m.value}
	if strings.ContainsAny(m.value, "-_") {
		for part := range strings.FieldsFuncSeq(m.value, isJoiner) {
			if len(part) >= shortest {
				all = append(all, part)
			}
		}
	}
	return all
}

func isJoiner(r rune) bool { return r == '-' || r == '_' }

func scalarText(v ljson.Value) string {
	if v.Kind() == ljson.Number {
		return string(v)
	}
	return v.Str()
}

// scalars visits the strings and numbers of v, also in the JSON that a string holds.
func scalars(v ljson.Value, above ljson.Path, visit func(path ljson.Path, text string)) {
	ljson.Walk(v, func(path ljson.Path, v ljson.Value) bool {
		const blob = 4 << 10 // a longer string with no space or comma is an image or the like
		key := path.Key()
		if key == "_meta" || strings.HasSuffix(key, "Schema") || v.Kind() == ljson.String && len(v) > blob && !slices.Contains(v[:blob], ' ') && !slices.Contains(v[:blob], ',') {
			return false
		}
		if text := scalarText(v); text != "" {
			if len(above) > 0 {
				path = slices.Concat(above, path)
			}
			if inner := ljson.Embedded(text); inner.Exists() {
				scalars(inner, slices.Clone(path), visit)
			} else {
				visit(path, text)
			}
		}
		return true
	})
}

// isProse reports whether a key holds text, and says nothing about what is in it.
func isProse(key string) bool {
	return slices.Contains([]string{"", "text", "content", "result", "message"}, key)
}

func (r *Run) mentions(v ljson.Value, visit func(mention)) {
	scalars(v, nil, func(path ljson.Path, text string) {
		key, parent := path.Key(), ""
		for _, step := range path {
			if step.Index < 0 && step.Key != key && !isProse(step.Key) {
				parent = step.Key
			}
		}
		words := r.plainWords(text, key)
		if len(words) != 1 || words[0].text != text {
			if r.blank(text) == text {
				visit(mention{value: text, key: key, parent: parent, whole: true})
			}
		}
		for i, w := range words {
			m := mention{value: w.text, key: w.key, parent: key, whole: w.text == text, inText: w.text != text || isProse(key)}
			if m.whole {
				m.parent = parent
			}
			if key == "uri" && i == len(words)-1 && i > 0 && w.end == len(text) && text[w.start-1] != '.' {
				m.key, m.whole = w.key+" id", true // a resource's own name
			}
			visit(m)
		}
	})
}

// plainWords returns the words of a text that vary for no other reason.
func (r *Run) plainWords(text, key string) []word {
	words := wordsOf(text, key)
	if key == "uri" && len(words) > 1 && isNumber(words[len(words)-1].text) {
		words[len(words)-1].key += " id"
	}
	if blanked := r.blank(text); blanked != text {
		words = slices.DeleteFunc(words, func(w word) bool { return blanked[w.start:w.end] != w.text })
	}
	return words
}
