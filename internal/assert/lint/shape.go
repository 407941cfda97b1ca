package lint

import (
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// field is what the specification's schema says of one member of an object.
type field struct {
	key      string
	kind     ljson.Kind
	required bool
}

func must(key string, kind ljson.Kind) field { return field{key, kind, true} }
func may(key string, kind ljson.Kind) field  { return field{key, kind, false} }

// shape reports the members of an object that are missing or of the wrong kind,
// and whether it is an object at all.
func (l *linter) shape(rule string, at site, what string, fields ...field) bool {
	if at.value.Kind() != ljson.Object {
		l.add(rule, at, "%s must be an object, and is %s", what, describe(at.value))
		return false
	}
	for _, f := range fields {
		if member := at.get(f.key); member.value.Kind() != f.kind && (f.required || member.value.Exists()) {
			l.add(rule, member, "%q of %s must be %s, and is %s", f.key, what, withArticle(f.kind), describe(member.value))
		}
	}
	return true
}

// oneOf reports a string that is not among the allowed ones.
func (l *linter) oneOf(rule string, at site, what string, allowed ...string) {
	if at.value.Kind() == ljson.String && !slices.Contains(allowed, at.value.Str()) {
		l.add(rule, at, "%s is %s, and must be one of %s", what, describe(at.value), strings.Join(allowed, ", "))
	}
}

func withArticle(kind ljson.Kind) string {
	if kind == ljson.Array || kind == ljson.Object {
		return "an " + kind.String()
	}
	return "a " + kind.String()
}

// describe names a value in a few words.
func describe(v ljson.Value) string {
	switch v.Kind() {
	case ljson.Missing:
		return "missing"
	case ljson.Array, ljson.Object:
		return withArticle(v.Kind())
	}
	return term.Clip(v.String(), 80)
}

// blank reports whether v is anything but a string with words in it.
func blank(v ljson.Value) bool { return strings.TrimSpace(v.Str()) == "" }
