package normalize

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/mcpreel/mcpreel/normalize/internal/rules"
)

// volatility is the reason why a part of a text may differ between recordings.
type volatility uint8

const (
	volatileID     volatility = iota // a UUID
	volatileHandle                   // a value after an id-like label, if it looks random
	volatileSerial                   // a placeholder, whose number follows the order of the answers
	volatileTime                     // a reading of the clock
	volatileNamed                    // a match of --volatile-pattern
)

type volatileSpan struct {
	start, end int
	kind       volatility
}

const uuidLength = 36

var timeExpression = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(timePattern) })

// namedSpans finds what the user's patterns, and the rules for a value, name in its text.
func namedSpans(text string, patterns []*regexp.Regexp, here []rules.Rule) (spans []volatileSpan) {
	for _, pattern := range patterns {
		for _, m := range pattern.FindAllStringIndex(text, -1) {
			if m[1] > m[0] {
				spans = append(spans, volatileSpan{m[0], m[1], volatileNamed})
			}
		}
	}
	for _, r := range here {
		if r.Pattern != nil {
			for _, m := range rules.Groups(r.Pattern, text) {
				spans = append(spans, volatileSpan{m[0], m[1], volatileNamed})
			}
		}
	}
	return spans
}

// volatileSpans finds the volatile parts of text, in order. here are the rules for its value.
func (n *Normalizer) volatileSpans(text string, here []rules.Rule) []volatileSpan {
	spans := namedSpans(text, n.varying.Patterns, here)
	add := func(kind volatility, matches [][]int) {
		for _, m := range matches {
			spans = append(spans, volatileSpan{m[0], m[1], kind})
		}
	}
	add(volatileID, findUUIDs(text))
	add(volatileTime, findTimes(text))
	add(volatileSerial, findPlaceholders(text))
	spans = apart(spans)
	// A handle gives way to whatever else is volatile in it.
	add(volatileHandle, slices.DeleteFunc(findHandles(text), func(m []int) bool {
		i, _ := slices.BinarySearchFunc(spans, m[0]+1, func(s volatileSpan, offset int) int { return s.end - offset })
		return i < len(spans) && spans[i].start < m[1]
	}))
	return apart(spans)
}

// apart sorts spans, and drops those that overlap an earlier one.
func apart(spans []volatileSpan) []volatileSpan {
	slices.SortStableFunc(spans, func(a, b volatileSpan) int { return cmp.Compare(a.start, b.start) })
	end := 0
	return slices.DeleteFunc(spans, func(s volatileSpan) bool {
		overlaps := s.start < end
		if !overlaps {
			end = s.end
		}
		return overlaps
	})
}

// findTimes spares the expression, which is slow, all text without a run of four
// digits or a digit before a colon.
func findTimes(text string) [][]int {
	digits := 0
	for i := range len(text) {
		switch c := text[i]; {
		case c >= '0' && c <= '9' && digits < 3:
			digits++
		case c >= '0' && c <= '9', c == ':' && digits > 0:
			// To the expression, an underscore would be part of a word: shot_1772611035.
			return slices.DeleteFunc(timeExpression().FindAllStringIndex(strings.ReplaceAll(text, "_", "~"), -1), func(m []int) bool {
				return !period{}.explains(text[m[0]:m[1]])
			})
		default:
			digits = 0
		}
	}
	return nil
}

// findHandles finds the values of id-like labels in text: "job id: x", "id": "x"
// and ?taskId=x.
func findHandles(text string) [][]int {
	if !strings.ContainsAny(text, ":=") {
		return nil
	}
	var found [][]int
	for i, data := 0, []byte(text); i < len(data); i++ {
		if data[i] != ':' && data[i] != '=' {
			continue
		}
		label, start := backward(data, i, quoteMark), forward(data, i+1, blank|quoteMark)
		end := forward(data, start, wordChar)
		if end-start >= shortestHandle && isHandleKey(text[backward(data, label, wordChar):label]) {
			found = append(found, []int{start, end})
		}
	}
	return found
}

func findPlaceholders(text string) [][]int {
	var found [][]int
	if strings.Contains(text, "<"+secretPrefix) {
		for m := range marks([]byte(text)) {
			if strings.HasPrefix(m.id, secretPrefix) {
				found = append(found, []int{m.start, m.end})
			}
		}
	}
	return found
}

// unnumbered returns what <redacted:NAME> and <redacted:NAME.2> have in common.
func unnumbered(placeholder string) string { return placeholder[:strings.IndexAny(placeholder, ".>")] }

func findUUIDs(text string) [][]int {
	var found [][]int
	for dash := 8; dash+uuidLength-8 <= len(text); dash++ {
		next := strings.IndexByte(text[dash:], '-')
		if next < 0 {
			break
		}
		if dash += next; isUUID(text[dash-8:]) {
			found = append(found, []int{dash - 8, dash - 8 + uuidLength})
			dash += uuidLength - 1
		}
	}
	return found
}

// isUUID reports whether text starts with a UUID.
func isUUID(text string) bool {
	if len(text) < uuidLength {
		return false
	}
	for i := range uuidLength {
		c := text[i]
		if dash := i == 8 || i == 13 || i == 18 || i == 23; dash != (c == '-') || !dash && !strings.ContainsRune("0123456789abcdefABCDEF", rune(c)) {
			return false
		}
	}
	return true
}

// isHandleKey reports whether a key's name says that it holds an identifier.
func isHandleKey(key string) bool {
	key = strings.TrimSuffix(key, "s")
	lower := strings.ToLower(key)
	return lower == "id" || strings.HasSuffix(key, "Id") || strings.HasSuffix(key, "ID") ||
		slices.ContainsFunc([]string{"_id", "-id", ".id", "uuid", "guid", "ulid", "handle", "etag", "nonce", "cursor", "requeststate", "pagetoken"},
			func(suffix string) bool { return strings.HasSuffix(lower, suffix) })
}

// shortestHandle is the length below which a value is too likely to occur by
// chance for it to be renamed wherever it does.
const shortestHandle = 6

// looksRandom reports whether a handle was drawn rather than named: somewhere in
// it, letters, digits and cases mix as they don't in words and versions.
func looksRandom(handle string) bool {
	if len(handle) < shortestHandle || strings.ContainsAny(handle, " \n<") {
		return false
	}
	runs := strings.FieldsFunc(handle, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.ContainsFunc(runs, func(run string) bool {
		var digits, digitTurns, caseTurns int
		for i := range len(run) {
			digit := unicode.IsDigit(rune(run[i]))
			if digit {
				digits++
			}
			if i > 0 && digit != unicode.IsDigit(rune(run[i-1])) {
				digitTurns++
			} else if i > 0 && unicode.IsUpper(rune(run[i])) != unicode.IsUpper(rune(run[i-1])) {
				caseTurns++
			}
		}
		switch n := len(run); {
		case n < shortestHandle:
			return false
		case digits == n:
			return n >= 12
		case digitTurns >= 2, n >= 8 && strings.Trim(run, "0123456789abcdefABCDEF") == "":
			return true
		default:
			return n >= 12 && (digits > 0 && n >= 16 || caseTurns*5 >= n*2) || n >= 20 && caseTurns == 0
		}
	})
}

// holdsSchema reports whether a key's value is a schema, whose every change is
// real.
func holdsSchema(key string) bool {
	return key == "inputSchema" || key == "outputSchema" || key == "requestedSchema"
}

// innerText returns the text that a base64 blob holds, if it does.
func innerText(blob string) (string, bool) {
	if len(blob) < 12 || len(blob)%4 != 0 || len(blob) > 4<<20 {
		return "", false
	}
	data, err := base64.StdEncoding.Strict().DecodeString(blob)
	if err != nil || !utf8.Valid(data) || strings.Contains(blob, "\n") {
		return "", false
	}
	text := string(data)
	return text, !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && !unicode.IsSpace(r) })
}

func encodeText(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
