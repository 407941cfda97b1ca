// Package ljson is lossless JSON: a value is the text that spelled it. The type and
// its methods are public, in package rawjson. Parsing, building and walking are here.
package ljson

import (
	"bytes"
	"slices"

	"github.com/mcpreel/mcpreel/cassette/rawjson"
	"github.com/mcpreel/mcpreel/internal/ljson/scan"
)

type (
	// Value is valid JSON, or empty for a missing value.
	Value = rawjson.JSON
	// Kind is the type of a Value.
	Kind = rawjson.Kind
)

// The kinds of value.
const (
	Missing = rawjson.Missing
	Null    = rawjson.Null
	Bool    = rawjson.Bool
	Number  = rawjson.Number
	String  = rawjson.String
	Array   = rawjson.Array
	Object  = rawjson.Object
)

// AppendCompact appends v.Compact() to dst.
func AppendCompact(dst []byte, v Value) []byte { return scan.AppendCompact(dst, v) }

// AppendCanonical appends v.Canonical() to dst.
func AppendCanonical(dst []byte, v Value) []byte { return scan.AppendCanonical(dst, v) }

// AppendIndent appends v.Indent() to dst, with prefix before every line but the first.
func AppendIndent(dst []byte, v Value, prefix string) []byte {
	return scan.AppendIndent(dst, v, prefix)
}

// Equal reports whether a and b mean the same: key order, white space, escapes
// and number spelling don't count, and big integers are exact.
func Equal(a, b Value) bool {
	return bytes.Equal(a, b) || a.Kind() == b.Kind() && bytes.Equal(a.Canonical(), b.Canonical())
}

// HasAny reports whether the object v has one of keys. Unlike Get, it does not
// step over the value that it finds.
func HasAny(v Value, keys ...string) bool {
	if v.Kind() != Object {
		return false
	}
	for c := scan.Over(v); ; {
		if i := scan.SkipFiller(v, c.Pos); i < len(v) && slices.ContainsFunc(keys, v[i:scan.SkipString(v, i)].Is) {
			return true
		}
		if !c.Next() {
			return false
		}
	}
}

// inlined is never called. The compiler inlines a method of rawjson in the packages
// that import only this one if it has done so here, and a loop over an iterator that
// is not inlined allocates.
func inlined(v Value) {
	v.Members()
	v.Elements()
	v.Compact().Indent().Canonical().Get().True()
}

var _ = inlined
