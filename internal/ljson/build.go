package ljson

import (
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Member is one key and value of an object under construction.
type Member struct {
	Key   string
	Value Value
}

// M makes a Member.
func M(key string, value Value) Member { return Member{key, value} }

// NewString returns s as a JSON string. Invalid UTF-8 becomes U+FFFD.
func NewString(s string) Value { return appendString(make([]byte, 0, len(s)+2), s) }

// Optional is NewString, but missing for "".
func Optional(s string) Value {
	if s == "" {
		return nil
	}
	return NewString(s)
}

func appendString(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s) // fails only on invalid UTF-8, which it replaces
	return dst
}

// NewInt returns n as a JSON number.
func NewInt(n int64) Value { return strconv.AppendInt(nil, n, 10) }

// NewBool returns true or false.
func NewBool(b bool) Value { return strconv.AppendBool(nil, b) }

// NewArray returns an array of the values that exist.
func NewArray(values ...Value) Value {
	size := 2
	for _, v := range values {
		size += len(v) + 1
	}
	out := append(make([]byte, 0, size), '[')
	for _, v := range values {
		if v.Exists() {
			out = append(separate(out), v...)
		}
	}
	return append(out, ']')
}

// NewStrings returns an array of strings.
func NewStrings(list []string) Value {
	out := []byte{'['}
	for _, s := range list {
		out = appendString(separate(out), s)
	}
	return append(out, ']')
}

// NewObject returns an object of the members whose values exist.
func NewObject(members ...Member) Value {
	size := 2
	for _, m := range members {
		if m.Value.Exists() {
			size += len(m.Key) + len(m.Value) + 4
		}
	}
	out := append(make([]byte, 0, size), '{')
	for _, m := range members {
		if m.Value.Exists() {
			out = append(append(appendString(separate(out), m.Key), ':'), m.Value...)
		}
	}
	return append(out, '}')
}

// separate adds a comma, unless out holds just its opening bracket.
func separate(out []byte) []byte {
	if len(out) > 1 {
		return append(out, ',')
	}
	return out
}

func appendMember(out []byte, key, value Value) []byte {
	return append(append(append(separate(out), key...), ':'), value...)
}

// With returns the object v with key set to value, in its old place or else at
// the end. A missing value removes the key. A v that is no object counts as {}.
func (v Value) With(key string, value Value) Value {
	if !value.Exists() {
		return v.Without(key)
	}
	out := append(make([]byte, 0, len(v)+len(key)+len(value)+6), '{')
	found := false
	for c := v.cursor(); v.Kind() == Object && c.next(); {
		if c.key.Is(key) {
			c.value, found = value, true
		}
		out = appendMember(out, c.key, c.value)
	}
	if !found {
		out = appendMember(out, NewString(key), value)
	}
	return append(out, '}')
}

// WithAt is With at the end of a chain of keys. It makes the objects on the
// way, unless value is missing.
func (v Value) WithAt(keys []string, value Value) Value {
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
func (v Value) Without(keys ...string) Value {
	if v.Kind() != Object {
		return v
	}
	out := append(make([]byte, 0, len(v)), '{')
	for c := v.cursor(); c.next(); {
		if !slices.ContainsFunc(keys, c.key.Is) {
			out = appendMember(out, c.key, c.value)
		}
	}
	return append(out, '}')
}
