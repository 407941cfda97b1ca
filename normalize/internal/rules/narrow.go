package rules

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

var (
	// word matches a number with its inner punctuation, as in 3.5 or 11:17, or else a
	// run of letters and digits.
	word    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+(?:[.:,/]\d+)+[\pL\d]*|[\pL\d]+`) })
	counted = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\pL*)(\d[\d.:,/]*)(\pL*)$`) })
)

// pieces cuts a line into what lies between words, at the even positions, and the
// words, at the odd ones. It starts and ends with the former, which may be empty.
func pieces(line string) (all []string) {
	end := 0
	for _, at := range word().FindAllStringIndex(line, -1) {
		all, end = append(all, line[end:at[0]], line[at[0]:at[1]]), at[1]
	}
	return append(all, line[end:])
}

// maxContext is how many words on either side a pattern may need to tell the part
// that changed from others like it.
const maxContext = 6

// Narrowest returns patterns whose groups cover what differs between two texts, and
// as little else as they can.
func Narrowest(stored, fresh string) (patterns []string) {
	was, is := strings.Split(stored, "\n"), strings.Split(fresh, "\n")
	if len(was) != len(is) {
		before, after := common(was, is)
		start, end := `\A`, `\z`
		if before > 0 {
			start = context(pieces(was[before-1])) + `$`
		}
		if after > 0 {
			end = `^` + context(pieces(was[len(was)-after]))
		}
		return []string{`(?ms)` + start + `(.*?)` + end}
	}
	var changes []change
	for i := range was {
		if was[i] != is[i] {
			changes = append(changes, changesIn(pieces(was[i]), pieces(is[i]))...)
		}
	}
	for _, c := range changes[:min(len(changes), maxChanges)] {
		pattern := c.pattern(1, 0)
		for words := 1; words <= 2*maxContext && !coversOnlyChanges(pattern, stored, fresh); words++ {
			pattern = c.pattern(1+words/2, (words+1)/2)
		}
		if !slices.Contains(patterns, pattern) {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// maxChanges is how many changes of one text get a pattern.
const maxChanges = 200

// common counts the items that two lists share at their starts, and at their ends.
func common(a, b []string) (before, after int) {
	shorter := min(len(a), len(b))
	for before < shorter && a[before] == b[before] {
		before++
	}
	for before+after < shorter && a[len(a)-1-after] == b[len(b)-1-after] {
		after++
	}
	return before, after
}

// change is a part of a line that differs: an expression for it, and the pieces
// before and after it, which start and end with what lies between words.
type change struct {
	before, after []string
	expression    string
}

func changesIn(was, is []string) (changes []change) {
	sameFrame := len(was) == len(is)
	for i := 0; sameFrame && i < len(was); i += 2 {
		sameFrame = was[i] == is[i]
	}
	if !sameFrame {
		return []change{oneChange(was, is)}
	}
	// A context has what changed in it as \w+, like any word with a digit.
	general := slices.Clone(was)
	for i := range was {
		if was[i] != is[i] {
			general[i] = "0"
		}
	}
	for i := 1; i < len(was); i += 2 {
		if was[i] == is[i] {
			continue
		}
		c := change{before: general[:i], expression: anyLike(was[i], is[i])}
		for ; i+2 < len(was) && was[i+2] != is[i+2]; i += 2 {
			c.expression += regexp.QuoteMeta(was[i+1]) + anyLike(was[i+2], is[i+2])
		}
		c.after = general[i+1:]
		changes = append(changes, c)
	}
	return changes
}

// oneChange covers all from the first difference of a line to the last.
func oneChange(was, is []string) change {
	before, after := common(was, is)
	c := change{before: []string{""}, after: []string{""}, expression: `(.*?)`}
	// The change takes in a word that it touches, so that both sides end in a separator.
	if before -= 1 - before%2; before > 0 {
		c.before = was[:before]
	}
	if after -= 1 - after%2; after > 0 {
		c.after = was[len(was)-after:]
	}
	before, after = max(before, 0), max(after, 0)
	if !strings.ContainsFunc(strings.Join(slices.Concat(was[before:len(was)-after], is[before:len(is)-after]), ""), unicode.IsSpace) {
		c.expression = `(\S*?)`
	}
	if len(c.after) > 2 { // a lazy group needs a word to stop at
		c.expression, c.after = c.expression+context(c.after[:2]), c.after[2:]
	}
	return c
}

// anyLike returns an expression with one group for words like these two.
func anyLike(a, b string) string {
	const hex = "0123456789abcdef"
	switch x, y := counted().FindStringSubmatch(a), counted().FindStringSubmatch(b); {
	case len(a) >= 7 && len(a) == len(b) && strings.Trim(a+b, hex) == "" && strings.ContainsAny(a+b, "abcdef"):
		return `([0-9a-f]+)`
	case x == nil || y == nil || x[1] != y[1] || x[3] != y[3]:
		if strings.ContainsFunc(a+b, func(r rune) bool { return r > unicode.MaxASCII || unicode.IsPunct(r) }) {
			return `([\pL\d.:,/_-]+)`
		}
		return `([\w-]+)`
	case strings.ContainsAny(x[2]+y[2], ":,/") || strings.Count(x[2], ".") > 1:
		return x[1] + `(\d+(?:[.:,/]\d+)*)` + x[3]
	case strings.Contains(x[2]+y[2], "."):
		return x[1] + `(\d+(?:\.\d+)?)` + x[3]
	default:
		return x[1] + `(\d+)` + x[3]
	}
}

// pattern spells the change with some words on each side.
func (c change) pattern(left, right int) string {
	start, end := "", ""
	if len(c.before) == 1 {
		right = max(right, 1)
	}
	before, after := c.before[max(0, len(c.before)-2*left):], c.after[:min(len(c.after), max(1, 2*right))]
	if len(before) == len(c.before) {
		start = "^"
	} else if first := before[0][0]; first < unicode.MaxASCII {
		start = `\b`
	}
	if len(after) == len(c.after) {
		end = "$"
	}
	if start == "^" || end == "$" {
		start = "(?m)" + start
	}
	return start + context(before) + c.expression + context(after) + end
}

// context spells pieces that did not change. A word with a digit may still be a time
// or an id, which is another in each run.
func context(pieces []string) string {
	var b strings.Builder
	for _, piece := range pieces {
		if strings.ContainsAny(piece, "0123456789") {
			b.WriteString(`\w[\w.:,/]*?`)
		} else {
			b.WriteString(regexp.QuoteMeta(piece))
		}
	}
	return b.String()
}

func coversOnlyChanges(pattern, stored, fresh string) bool {
	compiled := regexp.MustCompile(pattern)
	return slices.EqualFunc(Groups(compiled, stored), Groups(compiled, fresh), func(was, is []int) bool {
		return stored[was[0]:was[1]] != fresh[is[0]:is[1]]
	})
}
