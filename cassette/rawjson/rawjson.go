// Package rawjson declares the type that is known as cassette.JSON. Start with
// [JSON.Get] to reach a value, and read it with [JSON.Str], [JSON.Int] or
// [JSON.Elements].
//
// A value is the text that spelled it, so key order, number spelling, escapes and
// unknown fields survive. It is valid JSON or empty, and is never changed in
// place. Lookups slice the text and copy nothing. The text may hold white space,
// line ends included, so compare [JSON.Canonical] and send [JSON.Compact].
package rawjson

import (
	"bytes"
	"iter"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpreel/mcpreel/internal/ljson/scan"
)

// JSON is the text of one JSON value. The empty one stands for a missing
// one, and every method accepts it.
type JSON []byte

// Kind is the type of a JSON value.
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
func (v JSON) Kind() Kind {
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
func (v JSON) Exists() bool { return len(v) > 0 }

// Get follows object keys down from v. Of duplicate keys it takes the first.
func (v JSON) Get(keys ...string) JSON {
	for _, key := range keys {
		v = v.member(key)
	}
	return v
}

func (v JSON) member(key string) JSON {
	if v.Kind() != Object {
		return nil
	}
	for c := scan.Over(v); c.Next(); {
		if JSON(c.Key).Is(key) {
			return c.Value
		}
	}
	return nil
}

// Index returns element i of an array.
func (v JSON) Index(i int) JSON {
	for at, element := range v.Elements() {
		if at == i {
			return element
		}
	}
	return nil
}

// Members yields the keys and values of an object in their written order.
func (v JSON) Members() iter.Seq2[string, JSON] {
	return func(yield func(string, JSON) bool) {
		if v.Kind() != Object {
			return
		}
		for c := scan.Over(v); c.Next() && yield(JSON(c.Key).Str(), c.Value); {
		}
	}
}

// Elements yields the positions and values of an array.
func (v JSON) Elements() iter.Seq2[int, JSON] {
	return func(yield func(int, JSON) bool) {
		if v.Kind() != Array {
			return
		}
		for i, c := 0, scan.Over(v); c.Next() && yield(i, c.Value); i++ {
		}
	}
}

// List returns the elements of an array.
func (v JSON) List() []JSON {
	var list []JSON
	for _, element := range v.Elements() {
		list = append(list, element)
	}
	return list
}

// Len counts the members of an object or the elements of an array.
func (v JSON) Len() int {
	n := 0
	if v.Kind() >= Array {
		for c := scan.Over(v); c.Next(); {
			n++
		}
	}
	return n
}

// Str returns the text of a string, and "" for any other kind. A lone
// surrogate becomes U+FFFD.
func (v JSON) Str() string {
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
func (v JSON) Is(s string) bool {
	if len(v)-2 < len(s) || v[0] != '"' || s != "" && v[1] != s[0] && v[1] != '\\' {
		return false
	}
	if bytes.IndexByte(v, '\\') < 0 {
		return string(v[1:len(v)-1]) == s
	}
	return v.Str() == s
}

// True reports whether v is the literal true.
func (v JSON) True() bool { return len(v) > 0 && v[0] == 't' }

// Float returns the nearest float64 to a number.
func (v JSON) Float() (float64, bool) {
	if v.Kind() != Number {
		return 0, false
	}
	f, err := strconv.ParseFloat(string(v), 64)
	return f, err == nil
}

// Int returns a whole number, however it is spelled.
func (v JSON) Int() (int64, bool) {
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
func (v JSON) String() string { return string(v.Compact()) }

// MarshalJSON returns v as it is, and null for a missing value.
func (v JSON) MarshalJSON() ([]byte, error) {
	if len(v) == 0 {
		return []byte("null"), nil
	}
	return v, nil
}

// UnmarshalJSON keeps a copy of data.
func (v *JSON) UnmarshalJSON(data []byte) error {
	*v = bytes.Clone(bytes.TrimSpace(data))
	return nil
}

// Compact returns v with no white space between its tokens.
func (v JSON) Compact() JSON { return scan.AppendCompact(make([]byte, 0, len(v)), v) }

// Indent returns v with one member or element on each line.
func (v JSON) Indent() JSON { return scan.AppendIndent(nil, v, "") }

// Canonical returns the one spelling that v shares with every value that means
// the same: key order, white space, escapes and number spelling don't count.
func (v JSON) Canonical() JSON { return scan.AppendCanonical(make([]byte, 0, len(v)), v) }

func appendMember(out []byte, key, value JSON) []byte {
	return append(append(append(scan.Separate(out), key...), ':'), value...)
}

// With returns the object v with key set to value, in its old place or else at
// the end. A missing value removes the key. A v that is no object counts as {}.
func (v JSON) With(key string, value JSON) JSON {
	if !value.Exists() {
		return v.Without(key)
	}
	out := append(make([]byte, 0, len(v)+len(key)+len(value)+6), '{')
	found := false
	for c := scan.Over(v); v.Kind() == Object && c.Next(); {
		if JSON(c.Key).Is(key) {
			c.Value, found = value, true
		}
		out = appendMember(out, c.Key, c.Value)
	}
	if !found {
		out = appendMember(out, scan.AppendString(make([]byte, 0, len(key)+2), key), value)
	}
	return append(out, '}')
}

// WithAt is With at the end of a chain of keys. It makes the objects on the
// way, unless value is missing.
func (v JSON) WithAt(keys []string, value JSON) JSON {
	if len(keys) == 0 {
		return value
	}
	if !value.Exists() && !v.Get(keys...).Exists() {
		return v
	}
	return v.With(keys[0], v.Get(keys[0]).WithAt(keys[1:], value))
}

// Without returns the object v less the given keys. Any other kind is returned
// as it is.
func (v JSON) Without(keys ...string) JSON {
	if v.Kind() != Object {
		return v
	}
	out := append(make([]byte, 0, len(v)), '{')
	for c := scan.Over(v); c.Next(); {
		if !slices.ContainsFunc(keys, JSON(c.Key).Is) {
			out = appendMember(out, c.Key, c.Value)
		}
	}
	return append(out, '}')
}
