// Package ljson is lossless JSON: a value is the text that spelled it, so key
// order, number spelling, escapes and unknown fields survive every step.
//
// A Value is valid JSON or empty, and is never changed in place. Lookups slice
// the text and copy nothing. A Value may hold white space, line ends included,
// so compare with Equal and send with Compact.
package ljson

import (
	"bytes"
	"iter"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Value is the text of one JSON value. The empty Value stands for a missing
// one, and every method accepts it.
type Value []byte

// Kind is the type of a Value.
type Kind uint8

// The kinds of value.
const (
	Missing Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

// String returns the kind's name in JSON Schema, or "missing".
func (k Kind) String() string {
	return [...]string{"missing", "null", "boolean", "number", "string", "array", "object"}[k]
}

// Kind returns the type of v.
func (v Value) Kind() Kind {
	if len(v) == 0 {
		return Missing
	}
	switch v[0] {
	case '{':
		return Object
	case '[':
		return Array
	case '"':
		return String
	case 't', 'f':
		return Bool
	case 'n':
		return Null
	}
	return Number
}

// Exists reports whether v is a value, null included.
func (v Value) Exists() bool { return len(v) > 0 }

// Get follows object keys down from v. Of duplicate keys it takes the first.
func (v Value) Get(keys ...string) Value {
	for _, key := range keys {
		v = v.member(key)
	}
	return v
}

func (v Value) member(key string) Value {
	if v.Kind() != Object {
		return nil
	}
	for c := v.cursor(); c.next(); {
		if Value(c.key).Is(key) {
			return c.value
		}
	}
	return nil
}

// Index returns element i of an array.
func (v Value) Index(i int) Value {
	for at, element := range v.Elements() {
		if at == i {
			return element
		}
	}
	return nil
}

// Members yields the keys and values of an object in their written order.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if v.Kind() != Object {
			return
		}
		for c := v.cursor(); c.next() && yield(c.key.Str(), c.value); {
		}
	}
}

// Elements yields the positions and values of an array.
func (v Value) Elements() iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		if v.Kind() != Array {
			return
		}
		for i, c := 0, v.cursor(); c.next() && yield(i, c.value); i++ {
		}
	}
}

// List returns the elements of an array.
func (v Value) List() []Value {
	var list []Value
	for _, element := range v.Elements() {
		list = append(list, element)
	}
	return list
}

// Len counts the members of an object or the elements of an array.
func (v Value) Len() int {
	n := 0
	if v.Kind() >= Array {
		for c := v.cursor(); c.next(); {
			n++
		}
	}
	return n
}

// Str returns the text of a string, and "" for any other kind. A lone
// surrogate becomes U+FFFD.
func (v Value) Str() string {
	if v.Kind() != String {
		return ""
	}
	if bytes.IndexByte(v, '\\') < 0 {
		return string(v[1 : len(v)-1])
	}
	// The only possible error is invalid UTF-8, which still yields text.
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(v)), v)
	return string(text)
}

// Is reports whether v is the string s.
func (v Value) Is(s string) bool {
	if len(v)-2 < len(s) || v[0] != '"' || s != "" && v[1] != s[0] && v[1] != '\\' {
		return false
	}
	if bytes.IndexByte(v, '\\') < 0 {
		return string(v[1:len(v)-1]) == s
	}
	return v.Str() == s
}

// True reports whether v is the literal true.
func (v Value) True() bool { return len(v) > 0 && v[0] == 't' }

// Float returns the nearest float64 to a number.
func (v Value) Float() (float64, bool) {
	if v.Kind() != Number {
		return 0, false
	}
	f, err := strconv.ParseFloat(string(v), 64)
	return f, err == nil
}

// Int returns a whole number, however it is spelled.
func (v Value) Int() (int64, bool) {
	if v.Kind() != Number {
		return 0, false
	}
	if n, err := strconv.ParseInt(string(v), 10, 64); err == nil {
		return n, true
	}
	if f, ok := v.Float(); ok && f == math.Trunc(f) && math.Abs(f) <= 1<<53 {
		return int64(f), true
	}
	return 0, false
}

// String returns v as compact JSON text.
func (v Value) String() string { return string(v.Compact()) }

// MarshalJSON returns v as it is, and null for a missing value.
func (v Value) MarshalJSON() ([]byte, error) {
	if len(v) == 0 {
		return []byte("null"), nil
	}
	return v, nil
}

// UnmarshalJSON keeps a copy of data.
func (v *Value) UnmarshalJSON(data []byte) error {
	*v = bytes.Clone(bytes.TrimSpace(data))
	return nil
}

// HasAny reports whether the object v has one of keys. Unlike Get, it does not
// step over the value that it finds.
func HasAny(v Value, keys ...string) bool {
	if v.Kind() != Object {
		return false
	}
	for c := v.cursor(); ; {
		if i := skipFiller(v, c.pos); i < len(v) && slices.ContainsFunc(keys, v[i:skipString(v, i)].Is) {
			return true
		}
		if !c.next() {
			return false
		}
	}
}
