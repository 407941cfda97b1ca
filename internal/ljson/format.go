package ljson

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Compact returns v with no white space between its tokens.
func (v Value) Compact() Value { return AppendCompact(make([]byte, 0, len(v)), v) }

// AppendCompact appends v to dst with no white space between its tokens.
func AppendCompact(dst []byte, v Value) []byte {
	start := 0
	for i := 0; i < len(v); {
		switch {
		case v[i] == '"':
			i = skipString(v, i)
		case v[i] <= ' ':
			dst = append(dst, v[start:i]...)
			for i < len(v) && v[i] <= ' ' {
				i++
			}
			start = i
		default:
			i++
		}
	}
	return append(dst, v[start:]...)
}

// Indent returns v with one member or element on each line.
func (v Value) Indent() Value { return AppendIndent(nil, v, "") }

// AppendIndent appends v to dst, indented by two spaces a level. Every line
// but the first starts with prefix, which holds only spaces.
func AppendIndent(dst []byte, v Value, prefix string) []byte {
	options := append(slices.Clip(lenient), jsontext.WithIndent("  "), jsontext.WithIndentPrefix(prefix))
	// On an error, which valid text cannot cause, v is appended as it is.
	dst, _ = jsontext.AppendFormat(dst, v, options...)
	return dst
}

// Equal reports whether a and b mean the same: key order, white space, escapes
// and number spelling don't count, and big integers are exact.
func Equal(a, b Value) bool {
	return bytes.Equal(a, b) || a.Kind() == b.Kind() && bytes.Equal(a.Canonical(), b.Canonical())
}

// Canonical returns the one spelling that v shares with every Equal value.
func (v Value) Canonical() Value { return AppendCanonical(make([]byte, 0, len(v)), v) }

// AppendCanonical appends v's canonical spelling to dst.
func AppendCanonical(dst []byte, v Value) []byte {
	switch v.Kind() {
	case String:
		return append(dst, canonicalString(v)...)
	case Number:
		return appendCanonicalNumber(dst, v)
	case Array:
		dst = append(dst, '[')
		for i, element := range v.Elements() {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = AppendCanonical(dst, element)
		}
		return append(dst, ']')
	case Object:
		members := make([][2]Value, 0, 8)
		for c := v.cursor(); c.next(); {
			members = append(members, [2]Value{canonicalString(c.key), c.value})
		}
		slices.SortStableFunc(members, func(a, b [2]Value) int { return bytes.Compare(a[0], b[0]) })
		dst = append(dst, '{')
		for i, m := range members {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = AppendCanonical(append(append(dst, m[0]...), ':'), m[1])
		}
		return append(dst, '}')
	}
	return append(dst, v...)
}

func canonicalString(v Value) Value {
	if bytes.IndexByte(v, '\\') < 0 {
		return v
	}
	text, err := jsontext.AppendUnquote(nil, v)
	if err != nil {
		return v // decoding would make all lone surrogates alike
	}
	return NewString(string(text))
}

// appendCanonicalNumber writes the significant digits and, unless the number is
// a short integer, a power of ten. No float is involved, so nothing rounds.
func appendCanonicalNumber(dst []byte, v Value) []byte {
	const plainDigits = 21
	if len(v) <= plainDigits && v[0] != '-' && !bytes.ContainsAny(v, ".eE") {
		return append(dst, v...)
	}
	text, negative := bytes.CutPrefix(v, []byte{'-'})
	exponent := 0
	if e := bytes.IndexAny(text, "eE"); e >= 0 {
		n, err := strconv.ParseInt(string(text[e+1:]), 10, 30)
		if err != nil {
			return append(dst, v...)
		}
		text, exponent = text[:e], int(n)
	}
	whole, fraction, _ := bytes.Cut(text, []byte{'.'})
	all := bytes.TrimLeft(slices.Concat(whole, fraction), "0")
	digits := bytes.TrimRight(all, "0")
	if len(digits) == 0 {
		return append(dst, '0')
	}
	exponent += len(all) - len(digits) - len(fraction)
	if negative {
		dst = append(dst, '-')
	}
	dst = append(dst, digits...)
	if exponent >= 0 && len(digits)+exponent <= plainDigits {
		return append(dst, bytes.Repeat([]byte{'0'}, exponent)...)
	}
	return strconv.AppendInt(append(dst, 'e'), int64(exponent), 10)
}
