package detect

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/normalize/internal/chars"
)

// This file tells what was drawn at random from what a person named.

// followers has, for each letter, those that usually follow it in a word. They
// are 98.5% of the pairs in the words of Go's and Python's libraries, and 46% of
// all pairs.
var followers = func() (table [26]uint32) {
	for i, letters := range [26]string{
		"bcdfgiklmnprstuvwxy", "aceijlorstuy", "acehiklorstuy", "adeilnorstuy", "abcdefghilmnopqrstuvwxy", "aefilorstuy", "aeghilnorsu",
		"aeiortu", "abcdefgklmnoprstvxz", "eou", "aeilns", "adefilopstuvy", "abeilmopstu", "acdefgiklmnopstuvy", "abcdefgiklmnoprstuvw",
		"adehiloprstuy", "u", "abcdefgiklmnoprstuvwy", "acefhiklmnoprstuwy", "acdefhilmoprstuwy", "abcdefgilmnoprst", "aeio", "aehinors",
		"aceipt", "eilmnprst", "aei",
	} {
		for _, c := range letters {
			table[i] |= 1 << (c - 'a')
		}
	}
	return table
}()

// oddness adds up how unlike a name each step from one byte to the next is. Words
// come to about -1 a byte, and random text to about 2.
func oddness(value []byte) (sum int) {
	const small, joiner = 0x20, chars.Underscore | chars.Hyphen | chars.Dot | chars.Blank
	for i := 1; i < len(value); i++ {
		a, b := value[i-1], value[i]
		switch {
		case chars.Is(b, joiner), b == '/', b >= 0x80:
		case !chars.Is(b, chars.Alnum):
			sum += 3
		case !chars.Is(a, chars.Alnum), chars.Is(a, chars.Digit) && chars.Is(b, chars.Digit):
		case chars.Is(a, chars.Digit) || chars.Is(b, chars.Digit):
			sum += 3
		case chars.Is(a, chars.Lower) && chars.Is(b, chars.Upper): // a new word, if one follows
			if sum++; !chars.IsAt(value, i+1, chars.Lower) || !chars.IsAt(value, i+2, chars.Lower) {
				sum += 2
			}
		case followers[a|small-'a']&(1<<(b|small-'a')) == 0:
			sum += 4
		default:
			sum--
		}
	}
	return sum
}

// Generated reports whether a value looks drawn at random. Uint8Array, hunter22
// and color.primary do not.
func Generated(value []byte) bool {
	const least = 8
	found, _ := chars.In(value)
	if len(value) < least || found&chars.Letter == 0 || found&chars.Blank != 0 || bytes.IndexByte(value, '\n') >= 0 || isCounting(value) {
		return false
	}
	if anyAt(value, 0, "{[") && chars.EndsIn(value, "}", "]") && containsAny(value, `":`, `","`) { // the signs of JSON are no chance
		return slices.ContainsFunc(bytes.FieldsFunc(value, func(c rune) bool { return strings.ContainsRune(`{}[]":,\`, c) }), Generated)
	}
	if len(value) >= 2*least && found&chars.Digit != 0 && isHex(value) {
		return true
	}
	return oddness(value) >= min(max(least, len(value)*6/10), 3*least)
}

func isHex(value []byte) bool {
	return len(bytes.Trim(bytes.TrimPrefix(value, []byte("0x")), "0123456789abcdefABCDEF-")) == 0
}

// isCounting is true of 0123456789abcdef, 000102030405 and aaaaaaaa.
func isCounting(value []byte) bool {
	steps := 0
	for i := 2; i < len(value); i++ {
		if value[i]-value[i-1] <= 1 || value[i]-value[i-2] <= 1 {
			steps++
		}
	}
	return steps*4 >= (len(value)-2)*3
}

// runs yields the offsets of the runs of set in text that have at least that many
// bytes.
func runs(text []byte, set chars.Set, least int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for start := 0; start < len(text); {
			end := chars.Forward(text, start, set)
			if end-start >= least && !yield(start, end) {
				return
			}
			start = end + 1
		}
	}
}

// LooksLikeKey is the test for a value that has no credential's name: some long
// stretch of it was drawn at random, as none of a slug or a UUID is.
func LooksLikeKey(value []byte) bool {
	const leastKey, leastStretch = 16, 13
	if len(value) < leastKey || !chars.MadeOf(value, chars.Token) {
		return false
	}
	for start, end := range runs(value, chars.Alnum, leastStretch) {
		if stretch := value[start:end]; Generated(stretch) && oddness(stretch) >= min(len(stretch), 2*leastStretch) || len(stretch) >= leastKey && isHex(stretch) && Generated(stretch) {
			return true
		}
	}
	return false
}

// MayBeGenerated is a wider test than Generated, for a value that a program was
// started with: it is no word, and no name in camel case.
func MayBeGenerated(value []byte) bool {
	found, only := chars.In(value)
	if !only || found&(chars.Blank|chars.Quote) != 0 || found&chars.Letter == 0 || len(value) < 8 || MayBePath(value) {
		return false
	}
	return found&chars.Digit != 0 || len(value) >= 16 && Generated(value)
}

// Unexplained reports whether a text holds a value that looks generated, and that
// neither its form nor its label shows to be an id, a digest or a file.
func Unexplained(label, text []byte) bool {
	const leastWhole, longest = 12, 256
	if len(text) >= leastWhole && len(text) <= longest && !chars.MadeOf(text, chars.Token) && !holdsMark(text) && !containsAny(text, "://", `\`) &&
		oddness(text) >= len(text)*3/2 && Generated(text) && hasEveryKind(text) {
		return !isPublicLabel(label)
	}
	for start, end := range runs(text, chars.Value, leastWhole) {
		if word := text[start:end]; len(word) < LeastToken && isNotedPassword(word) && oddness(word) >= len(word)*7/4 && Generated(word) && !isPublicLabel(labelAt(label, text, start)) {
			return true
		}
	}
	for start, end := range runs(text, chars.Base64, LeastToken) {
		value := text[start:end]
		digest := isHex(value) && (len(value) == 40 || len(value) == 64) || prefixAt(value, 0, "sha1-", "sha256-", "sha384-", "sha512-") > 0
		file := chars.HasAt(text, end, ".") && chars.IsAt(text, end+1, chars.Letter) || anyAt(text, start-1, ".:") && bytes.IndexByte(value, '/') >= 0 || isPath(value)
		if len(value) <= longest && !digest && !file && !isWrapped(text, start, end) && LooksLikeKey(value) && !isPublicLabel(labelAt(label, text, start)) {
			return true
		}
	}
	return false
}

// labelAt returns the word before offset i or, at the start of a text, the text's own label.
func labelAt(label, text []byte, i int) []byte {
	if i > 0 {
		return chars.LastWord(text, i)
	}
	return label
}

func hasEveryKind(value []byte) bool {
	found, _ := chars.In(value)
	return found&chars.Lower != 0 && found&(chars.Upper|chars.Digit) != 0 && found&chars.Symbol != 0
}

// isWrapped reports whether text[start:end] is one of several lines of base64.
func isWrapped(text []byte, start, end int) bool {
	const leastLine = 60
	next, previous := skipSpace(text, end), len(bytes.TrimRight(text[:start], "\r\n"))
	return end-start >= leastLine && next > end && chars.Forward(text, next, standard)-next >= AnchorSize && anyAt(text, end, "\r\n") ||
		previous < start && previous-chars.Backward(text, previous, standard) >= leastLine
}

func isPublicLabel(label []byte) bool {
	list := Words(label[max(0, len(label)-maxName):])
	return IsCursorName(label) || len(list) > 0 && oneOf(list[len(list)-1], "id", "ids", "uid", "uuid", "guid", "hash", "sha", "md", "digest", "checksum",
		"etag", "integrity", "commit", "revision", "fingerprint", "nonce", "state", "challenge", "address", "traceparent", "base", "blob", "h")
}
