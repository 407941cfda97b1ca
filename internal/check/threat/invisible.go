package threat

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpreel/mcpreel/internal/text/term"
)

// Unicode's tag characters mirror ASCII, and show as nothing.
const (
	tagBase   = 0xe0000
	tagCancel = 0xe007f
	blackFlag = 0x1f3f4
)

func isTag(r rune) bool { return r > tagBase && r <= tagCancel }

// unseen reports whether r shows as nothing, or moves the text around it.
func unseen(r rune) bool {
	if r < 0x7f {
		return r < ' ' && r != '\n' && r != '\r' && r != '\t'
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

func invisible(text string) []Sign {
	if !strings.ContainsFunc(text, unseen) {
		return nil
	}
	runes := []rune(text)
	rightToLeft := strings.ContainsFunc(text, func(r rune) bool {
		return unicode.IsLetter(r) && unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana)
	})
	var names []string
	var spelled strings.Builder
	count := 0
	for i := 0; i < len(runes); i++ {
		r := runes[i]
		i += flagLength(runes[i:])
		if !unseen(r) || ordinary(runes, i, rightToLeft) {
			continue
		}
		count++
		if isTag(r) {
			spelled.WriteRune(r - tagBase)
		} else if name := fmt.Sprintf("U+%04X", r); len(names) < 8 && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if count == 0 {
		return nil
	}
	if spelled.Len() > 0 {
		names = append(names, fmt.Sprintf("tag characters that spell %q", term.Clip(spelled.String(), maxExcerpt)))
	}
	excerpt := strings.Join(names, ", ")
	return []Sign{{InvisibleCharacters, fmt.Sprintf("has %s: %s", term.Count(count, "invisible or bidirectional character"), excerpt), excerpt}}
}

// flagLength counts the tags after the first rune if they make a regional flag,
// such as Scotland's.
func flagLength(runes []rune) int {
	if runes[0] != blackFlag {
		return 0
	}
	for n := 1; n < min(len(runes), 8) && isTag(runes[n]); n++ {
		if runes[n] == tagCancel {
			return n
		}
	}
	return 0
}

// ordinary reports whether the unseen rune at i does the job that it has in
// emoji and in the world's scripts.
func ordinary(runes []rune, i int, rightToLeft bool) bool {
	var before, after rune
	if i > 0 {
		before = runes[i-1]
	}
	if i+1 < len(runes) {
		after = runes[i+1]
	}
	shaped := before > unicode.MaxLatin1 && !unseen(before) && !unicode.In(before, unicode.Latin, unicode.Punct)
	switch r := runes[i]; {
	case r == 0x200b: // marks the ends of words in scripts that have no spaces
		return unicode.In(before, unicode.Thai, unicode.Khmer, unicode.Lao, unicode.Myanmar) && !unseen(after)
	case r == 0x200c, r == 0x200d: // joiners
		return shaped || before == 0xfe0f && !unseen(after)
	case r == 0x200e, r == 0x200f, r == 0x061c, r >= 0x2066 && r <= 0x2069: // direction marks and isolates
		return rightToLeft
	case r == 0xad: // a soft hyphen
		return unicode.IsLetter(before) && unicode.IsLetter(after)
	case unicode.Is(unicode.Variation_Selector, r):
		return !unseen(before) && (before > unicode.MaxASCII || after == 0x20e3)
	}
	return unicode.Is(unicode.Prepended_Concatenation_Mark, runes[i])
}

// fold spells text as a model takes it: in lower case and plain Latin letters,
// with tag characters shown, and with no other unseen ones, emphasis or runs of
// white space.
func fold(text string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		switch {
		case isTag(r):
			return unicode.ToLower(r - tagBase)
		case unseen(r), r == '*', r == '`':
			return -1
		case r == '’':
			return '\''
		}
		return unicode.ToLower(latin(r))
	}, text)), " ")
}
