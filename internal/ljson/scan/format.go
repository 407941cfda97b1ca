package scan

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Lenient accepts what JavaScript's parser accepts, and rewrites no string.
var Lenient = []jsontext.Options{
	jsontext.AllowDuplicateNames(true),
	jsontext.AllowInvalidUTF8(true),
	jsontext.PreserveRawStrings(true),
}

// AppendString appends s as a JSON string.
func AppendString(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s) // fails only on invalid UTF-8, which it replaces
	return dst
}

// Separate adds a comma, unless out holds just its opening bracket.
func Separate(out []byte) []byte {
	if len(out) > 1 {
		return append(out, ',')
	}
	return out
}

// AppendCompact appends v to dst with no white space between its tokens.
func AppendCompact(dst []byte, v []byte) []byte {
	start := 0
	for i := 0; i < len(v); {
		switch {
		case v[i] == '"':
			i = SkipString(v, i)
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

// AppendIndent appends v to dst, indented by two spaces a level. Every line
// but the first starts with prefix, which holds only spaces.
func AppendIndent(dst []byte, v []byte, prefix string) []byte {
	options := append(slices.Clip(Lenient), jsontext.WithIndent("  "), jsontext.WithIndentPrefix(prefix))
	// On an error, which valid text cannot cause, v is appended as it is.
	dst, _ = jsontext.AppendFormat(dst, v, options...)
	return dst
}

// AppendCanonical appends v's canonical spelling to dst.
func AppendCanonical(dst []byte, v []byte) []byte {
	if len(v) == 0 {
		return dst
	}
	switch v[0] {
	case '"':
		return append(dst, canonicalString(v)...)
	case 't', 'f', 'n':
		return append(dst, v...)
	case '[':
		dst = append(dst, '[')
		for i, c := 0, Over(v); c.Next(); i++ {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = AppendCanonical(dst, c.Value)
		}
		return append(dst, ']')
	case '{':
		members := make([][2][]byte, 0, 8)
		for c := Over(v); c.Next(); {
			members = append(members, [2][]byte{canonicalString(c.Key), c.Value})
		}
		slices.SortStableFunc(members, func(a, b [2][]byte) int { return bytes.Compare(a[0], b[0]) })
		dst = append(dst, '{')
		for i, m := range members {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = AppendCanonical(append(append(dst, m[0]...), ':'), m[1])
		}
		return append(dst, '}')
	}
	return appendCanonicalNumber(dst, v)
}

func canonicalString(v []byte) []byte {
	if bytes.IndexByte(v, '\\') < 0 {
		return v
	}
	text, err := jsontext.AppendUnquote(nil, v)
	if err != nil {
		return v // decoding would make all lone surrogates alike
	}
	return AppendString(make([]byte, 0, len(v)), string(text))
}

// appendCanonicalNumber writes the significant digits and, unless the number is
// a short integer, a power of ten. No float is involved, so nothing rounds.
func appendCanonicalNumber(dst []byte, v []byte) []byte {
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
