package reel

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// A server that puts JSON into a text block makes one long line of it. Where we
// can write that very string again, the file holds the JSON itself, and words
// after jsonKey say how it was written.

// maxEmbeddedDepth keeps the file's indentation, and its nesting, within bounds.
const maxEmbeddedDepth = 64

// style is one way to write JSON into a JSON string.
type style struct {
	indent  string // one level; "" for a single line
	spaced  bool   // on a single line, a space follows each comma and colon
	newline bool   // a line end follows the value
	html    bool   // the string escapes <, >, & and the Unicode line ends, as Go does
	ascii   bool   // the string escapes all that is not ASCII, as Python does
}

var indents = map[string]string{"indent1": " ", "indent2": "  ", "indent3": "   ", "indent4": "    ", "tabs": "\t"}

func (s *style) switches() []styleSwitch {
	return []styleSwitch{{"spaced", &s.spaced}, {"newline", &s.newline}, {"html", &s.html}, {"ascii", &s.ascii}}
}

type styleSwitch struct {
	word string
	on   *bool
}

// embed returns the stand-in for a string, or nil if it has none.
func embed(quoted ljson.Value) ljson.Value {
	if quoted[1] != '{' && quoted[1] != '[' {
		return nil
	}
	text := quoted.Str()
	v := ljson.Embedded(text)
	if v.Len() == 0 || ljson.DeeperThan(v, maxEmbeddedDepth) {
		return nil
	}
	key, s := jsonKey, style{newline: strings.HasSuffix(text, "\n")}
	if rest, indented := bytes.CutPrefix(v[1:], []byte("\n")); indented {
		s.indent = string(rest[:len(rest)-len(bytes.TrimLeft(rest, " \t"))])
		for word, indent := range indents {
			if indent == s.indent {
				key += " " + word
			}
		}
		if key == jsonKey {
			return nil
		}
	} else {
		s.spaced = len(v.Compact()) < len(v)
	}
	for _, escapes := range [][2]bool{{false, false}, {true, false}, {false, true}} {
		if s.html, s.ascii = escapes[0], escapes[1]; !bytes.Equal(s.write(v), quoted) {
			continue
		}
		for _, option := range s.switches() {
			if *option.on {
				key += " " + option.word
			}
		}
		return ljson.NewObject(ljson.M(key, v))
	}
	return nil
}

// unembed returns the string that a stand-in's words and value make.
func unembed(words string, v ljson.Value) (ljson.Value, error) {
	var s style
	for word := range strings.FieldsSeq(words) {
		indent, known := indents[word]
		if known {
			s.indent = indent
		}
		for _, option := range s.switches() {
			if option.word == word {
				*option.on, known = true, true
			}
		}
		if !known {
			return nil, fmt.Errorf("%q is no way to write JSON in a string", word)
		}
	}
	if ljson.DeeperThan(v, maxEmbeddedDepth) {
		return nil, fmt.Errorf("the JSON in a string is nested more than %d levels deep", maxEmbeddedDepth)
	}
	return s.write(v), nil
}

// write returns v as a JSON string.
func (s style) write(v ljson.Value) ljson.Value {
	text := s.layOut(v.Compact())
	if s.newline {
		text = append(text, '\n')
	}
	quoted := ljson.NewString(string(text))
	if !s.html && !s.ascii {
		return quoted
	}
	escaped := make(ljson.Value, 0, len(quoted))
	for _, r := range string(quoted) {
		if s.ascii && r > '~' || s.html && strings.ContainsRune("<>&\u2028\u2029", r) {
			for _, unit := range utf16.AppendRune(nil, r) {
				escaped = fmt.Appendf(escaped, `\u%04x`, unit)
			}
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	return escaped
}

// layOut puts the white space into compact JSON. The format fixes these bytes,
// so no library's idea of a layout may decide them.
func (s style) layOut(compact []byte) []byte {
	if s.indent == "" && !s.spaced {
		return compact
	}
	out, depth, inString := make([]byte, 0, 2*len(compact)), 0, false
	breakLine := func() {
		if s.indent != "" {
			out = append(out, '\n')
			for range depth {
				out = append(out, s.indent...)
			}
		}
	}
	for i := 0; i < len(compact); i++ {
		switch c := compact[i]; {
		case inString && c == '\\', !inString && (c == '{' || c == '[') && compact[i+1] == c+2: // an escape, {} or []
			i++
			out = append(out, c, compact[i])
		case inString, c == '"':
			out, inString = append(out, c), inString != (c == '"')
		case c == '{', c == '[':
			out, depth = append(out, c), depth+1
			breakLine()
		case c == '}', c == ']':
			depth--
			breakLine()
			out = append(out, c)
		case c == ':', c == ',' && s.indent == "":
			out = append(out, c, ' ')
		case c == ',':
			out = append(out, c)
			breakLine()
		default:
			out = append(out, c)
		}
	}
	return out
}
