package verify

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// gaps remembers the calls that were skipped, since later answers may rest on
// what they would have done.
type gaps struct {
	// issued and used map a value to the first skipped call whose answer, or whose
	// arguments, held it: its name, and why it was skipped.
	issued, used map[string]string
}

func newGaps() *gaps { return &gaps{issued: map[string]string{}, used: map[string]string{}} }

func (g *gaps) add(s *step, reason string) {
	note := func(into map[string]string, value string) {
		if into[value] == "" {
			into[value] = s.subject() + ", which was skipped: " + reason
		}
	}
	own := map[string]bool{}
	eachValue(inputs(s), func(_, value string) {
		own[value] = true
		note(g.used, value)
	})
	eachValue(s.answer().Get("result"), func(_, value string) {
		for _, word := range append(words(value), strings.Trim(value, ".:#")) {
			if !own[word] && g.used[word] == "" {
				note(g.issued, word)
			}
		}
	})
}

// neighbour returns a skipped call that shares a value with s, or "".
func (g *gaps) neighbour(s *step) (subject string) {
	eachValue(inputs(s), func(_, value string) {
		if subject == "" && len(value) > 1 {
			if subject = g.used[value]; subject == "" {
				subject = g.issued[value]
			}
		}
	})
	return subject
}

// behind returns a skipped call that may have shaped the recorded answer of s, since
// the request or that answer holds one of its values, or "".
func (g *gaps) behind(s *step) string {
	subject := g.neighbour(s)
	var look func(_, text string)
	look = func(_, text string) {
		if inner := ljson.Embedded(text); inner.Exists() {
			eachValue(inner, look)
			return
		}
		for _, value := range append(words(text), text) {
			subject = cmp.Or(subject, g.used[value])
		}
	}
	eachValue(s.answer().Get("result"), look)
	return subject
}

func words(text string) []string {
	list := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"',;()[]{}`, r) })
	for i, word := range list {
		list[i] = strings.Trim(word, ".:#")
	}
	return list
}

// inputs returns the part of a request that the caller chose.
func inputs(s *step) ljson.Value {
	return ljson.NewObject(ljson.M("arguments", s.first.Params().Get("arguments")), ljson.M("uri", s.first.Params().Get("uri")))
}

// eachValue visits the strings and numbers in v.
func eachValue(v ljson.Value, visit func(key, value string)) {
	ljson.Walk(v, func(path ljson.Path, v ljson.Value) bool {
		if v.Kind() == ljson.Number {
			visit(path.Key(), string(v))
		} else if text := v.Str(); text != "" {
			visit(path.Key(), text)
		}
		return true
	})
}
