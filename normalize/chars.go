package normalize

import (
	"iter"
	"slices"

	"github.com/mcpreel/mcpreel/normalize/internal/chars"
)

// This file gives short names to what package chars has, since nearly every line
// that reads text here uses some.

type charset = chars.Set

const (
	lowerCase   = chars.Lower
	upperCase   = chars.Upper
	digit       = chars.Digit
	underscore  = chars.Underscore
	hyphen      = chars.Hyphen
	dot         = chars.Dot
	plusOrSlash = chars.PlusOrSlash
	equalsSign  = chars.Equals
	blank       = chars.Blank
	quoteMark   = chars.Quote
	symbol      = chars.Symbol
	letter      = chars.Letter
	alnum       = chars.Alnum
	wordChar    = chars.Word
	base64Char  = chars.Base64
	tokenChar   = chars.Token
	valueChar   = chars.Value
)

func is(c byte, set charset) bool                     { return chars.Is(c, set) }
func isAt(text []byte, i int, set charset) bool       { return chars.IsAt(text, i, set) }
func hasAt(text []byte, i int, s string) bool         { return chars.HasAt(text, i, s) }
func endsIn(text []byte, endings ...string) bool      { return chars.EndsIn(text, endings...) }
func forward(text []byte, i int, set charset) int     { return chars.Forward(text, i, set) }
func backward(text []byte, i int, set charset) int    { return chars.Backward(text, i, set) }
func madeOf(text []byte, set charset) bool            { return chars.MadeOf(text, set) }
func standsAlone(text []byte, start, end int) bool    { return chars.StandsAlone(text, start, end) }
func positions(text []byte, c byte) iter.Seq[int]     { return chars.Positions(text, c) }
func occurrences(text []byte, s string) iter.Seq[int] { return chars.Occurrences(text, s) }
func labelBefore(text []byte, i int) []byte           { return chars.LastWord(text, i) }

func oneOf(word string, list ...string) bool { return slices.Contains(list, word) }
