package ljson

import (
	"strconv"

	"github.com/mcpreel/mcpreel/internal/ljson/scan"
)

// Member is one key and value of an object under construction.
type Member struct {
	Key   string
	Value Value
}

// M makes a Member.
func M(key string, value Value) Member { return Member{key, value} }

// NewString returns s as a JSON string. Invalid UTF-8 becomes U+FFFD.
func NewString(s string) Value { return scan.AppendString(make([]byte, 0, len(s)+2), s) }

// Optional is NewString, but missing for "".
func Optional(s string) Value {
	if s == "" {
		return nil
	}
	return NewString(s)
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
			out = append(scan.Separate(out), v...)
		}
	}
	return append(out, ']')
}

// NewStrings returns an array of strings.
func NewStrings(list []string) Value {
	out := []byte{'['}
	for _, s := range list {
		out = scan.AppendString(scan.Separate(out), s)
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
			out = append(append(scan.AppendString(scan.Separate(out), m.Key), ':'), m.Value...)
		}
	}
	return append(out, '}')
}
