package scaffold

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// flowWidth is the longest mapping or list that is written on one line.
const flowWidth = 72

// blockKeys have values that are always written over several lines.
var blockKeys = []string{"server", "tests", "steps", "expect", "replies", "save", "vars"}

// emit spells a suite as YAML. The YAML library would respell numbers.
func emit(root ljson.Value) []byte {
	var b strings.Builder
	b.WriteString("# Tests for an MCP server. Run them with `mcpreel test`, and make them your own.\n")
	block(&b, root, "", "", true)
	return []byte(b.String())
}

// block writes a mapping or a list over several lines. first starts its first
// line, and indent the others. open says that a list's items are blocks too.
func block(b *strings.Builder, v ljson.Value, first, indent string, open bool) {
	written := map[string]bool{}
	for key, value := range v.Members() {
		if written[key] {
			continue
		}
		written[key] = true
		b.WriteString(first + scalar(key, false) + ":")
		open := slices.Contains(blockKeys, key)
		if line, ok := inline(value, open); ok {
			b.WriteString(" " + line + "\n")
		} else {
			b.WriteString("\n")
			block(b, value, indent+"  ", indent+"  ", open)
		}
		first = indent
	}
	for i, item := range v.Elements() {
		if i > 0 && item.Get("name").Exists() && indent == "  " {
			b.WriteString("\n") // between tests
		}
		if line, ok := inline(item, open); ok {
			b.WriteString(first + "- " + line + "\n")
		} else {
			block(b, item, first+"- ", indent+"  ", false)
		}
		first = indent
	}
}

// inline spells a value on one line, and reports whether it should stay there.
func inline(v ljson.Value, open bool) (string, bool) {
	switch {
	case v.Kind() == ljson.String:
		return scalar(v.Str(), false), true
	case v.Len() == 0:
		return v.String(), true
	case open || len(v) > 4*flowWidth:
		return "", false
	}
	line := flow(v)
	return line, len(line) <= flowWidth
}

func flow(v ljson.Value) string {
	var parts []string
	switch v.Kind() {
	case ljson.String:
		return scalar(v.Str(), true)
	case ljson.Array:
		for _, item := range v.Elements() {
			parts = append(parts, flow(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case ljson.Object:
		written := map[string]bool{}
		for key, value := range v.Members() {
			if !written[key] {
				written[key], parts = true, append(parts, scalar(key, true)+": "+flow(value))
			}
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return v.String()
}

// scalar leaves the quotes off only where no reader of YAML could take the text
// for anything else.
func scalar(text string, inFlow bool) string {
	punctuation := " _-./$[]*,()"
	if inFlow {
		punctuation = " _-./"
	}
	bare := text != "" && (unicode.IsLetter(rune(text[0])) || text[0] == '$') && !strings.HasSuffix(text, " ") &&
		!slices.Contains([]string{"true", "false", "null", "yes", "no", "on", "off", "y", "n"}, strings.ToLower(text)) &&
		!strings.ContainsFunc(text, term.Outside(punctuation))
	switch {
	case bare:
		return text
	case strings.ContainsAny(text, `\"`) && !strings.ContainsFunc(text, func(r rune) bool { return r == '\'' || !strconv.IsPrint(r) }):
		return "'" + text + "'"
	}
	return strconv.Quote(text) // every escape of Go's is one of YAML's
}
