package handles

import (
	"slices"
	"strings"
	"unicode"
)

// word is a run of letters, digits, "-" and "_" in a text, or a number such as
// 3.5 or 11:17.
type word struct {
	start, end int
	text       string
	// key is the word before it, or for the first the JSON key above the text.
	key string
}

func isWordByte(c byte) bool {
	return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' || c == '-' || c == '_' || c >= 0x80
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func wordsOf(text, key string) (words []word) {
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' { // as in the \n of JSON
			i++
			continue
		}
		start := i
		for i < len(text) && (isWordByte(text[i]) || (text[i] == '.' || text[i] == ':') && i > start && isDigit(text[i-1]) && i+1 < len(text) && isDigit(text[i+1])) {
			i++
		}
		if i > start {
			w := word{start, i, text[start:i], key}
			if !isNumber(w.text) { // in "ids 1, 2", both have the key
				key = w.text
			} else if !isIDKey(key) && startsWithPlural(text[i:]) {
				w.key = "count"
			}
			words, i = append(words, w), i-1
		}
	}
	return words
}

// startsWithPlural is true of the rest of "3 items".
func startsWithPlural(rest string) bool {
	rest, spaced := strings.CutPrefix(rest, " ")
	next := rest[:len(rest)-len(strings.TrimLeftFunc(rest, unicode.IsLower))]
	return spaced && strings.HasSuffix(next, "s") && !slices.Contains([]string{"is", "was", "has", "as"}, next)
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// shortest is the length below which a value turns up by chance, and so counts as a
// handle only in a fitting spot.
const shortest = 6

// isSmallNumber reports whether a value is a handle only under a matching key.
func isSmallNumber(value string) bool { return len(value) < shortest && isNumber(value) }

// mayBeHandle is false for plain words, unless their key says that they name a thing.
func mayBeHandle(value, key string, whole bool) bool {
	switch {
	case len(value) > 512 || strings.ContainsAny(value, "\n<"):
		return false
	case whole && isIDKey(key):
		return value != ""
	case strings.ContainsAny(value, " /") || strings.Trim(value, "0123456789.:-") == "" && !isNumber(value) && strings.Count(value, "-") < 2:
		return false
	case hasDigit(value):
		return whole || isNumber(value) || len(value) >= 4
	}
	turns := 0
	for i := 1; i < len(value); i++ {
		if unicode.IsUpper(rune(value[i])) {
			turns++
		}
	}
	return len(value) >= shortest && (turns > 1 && turns < len(value)-1 || whole && strings.Contains(value[1:], "-") && !strings.Contains(value, "."))
}

// terms returns the words of a key or a tool's name, in lower case and with no plural.
func terms(name string) (all []string) {
	var b strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) && unicode.IsLower(rune(name[i-1])) {
			b.WriteByte(' ')
		}
		b.WriteRune(unicode.ToLower(r))
	}
	for _, term := range strings.FieldsFunc(b.String(), func(r rune) bool { return !unicode.IsLetter(r) }) {
		all = append(all, strings.TrimSuffix(term, "s"))
	}
	return all
}

// idTerms say that a value names a thing, and not which sort of thing.
var idTerms = []string{"id", "iid", "uid", "pid", "rowid", "pk", "uuid", "guid", "handle", "number", "num", "ref", "key", "slug", "cursor", "token", "sha", "hash", "etag"}

// amountTerms say that a number counts or measures.
var amountTerms = []string{"count", "total", "limit", "max", "min", "size", "length", "page", "offset", "amount", "quantity", "qty", "price", "priority", "line", "depth", "level", "timeout", "duration", "m", "second", "day", "affected", "found",
	"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"}

func isIDKey(key string) bool {
	all := terms(key)
	return len(all) > 0 && slices.Contains(idTerms, all[len(all)-1]) && !isAmountKey(key)
}

func isAmountKey(key string) bool { return shared(terms(key), amountTerms) > 0 }

// subjects returns the terms that say which sort of thing is meant.
func subjects(names ...string) []string {
	return slices.DeleteFunc(terms(strings.Join(names, " ")), func(term string) bool { return slices.Contains(idTerms, term) })
}

func shared(a, b []string) (count int) {
	for _, term := range a {
		if slices.Contains(b, term) {
			count++
		}
	}
	return count
}
