package ljson

import (
	"iter"

	"github.com/mcpreel/mcpreel/internal/ljson/scan"
)

// RawMembers yields the keys and values of an object in their written order.
// Unlike Members, it gives each key as a slice of v, with its quotes and escapes.
func RawMembers(v Value) iter.Seq2[Value, Value] {
	return func(yield func(key, value Value) bool) {
		if v.Kind() != Object {
			return
		}
		for c := scan.Over(v); c.Next() && yield(c.Key, c.Value); {
		}
	}
}

// Tokens steps through a value's text once, however deep it nests.
type Tokens struct {
	Text Value
	pos  int
}

// Next returns the next key or value as a slice of Text. Of an object or an array
// it returns the opening bracket alone, then what is inside, then a missing value
// for the closing bracket.
func (t *Tokens) Next() Value {
	start := scan.SkipFiller(t.Text, t.pos)
	if start >= len(t.Text) {
		return nil
	}
	switch t.pos = start + 1; t.Text[start] {
	case '}', ']':
		return nil
	case '{', '[':
	default:
		t.pos = scan.SkipValue(t.Text, start)
	}
	return t.Text[start:t.pos:t.pos]
}
