package wording

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// text is a piece of prose, taken apart.
type text struct {
	// all holds every word in lower case, and words those that are no filler, each once.
	all   []string
	words []word
	// literals must be the same to the letter: numbers, ids, paths and signs.
	literals []string
	// has and capitals hold stems. after holds the stem that follows a word such as "to".
	has, capitals map[string]bool
	after         map[string]string
}

type word struct {
	text, stem string
	// capital is set if it starts with one, and opens if it starts a sentence.
	capital, opens bool
	// nameBefore is the stem of the word before it, if that has a capital.
	nameBefore string
}

// oneOf returns a test for the words of a list. Its table is made at the first use.
func oneOf(words string) func(string) bool {
	sorted := sync.OnceValue(func() []string { return slices.Sorted(strings.FieldsSeq(words)) })
	return func(word string) bool {
		_, found := slices.BinarySearch(sorted(), word)
		return found
	}
}

var (
	filler = oneOf(`a an the of in on at for to from into with by about and as is are was be do does can i we
		it its this that these what what's which how please some any there using regarding`)
	// links give the next word a part to play.
	links = oneOf(`from to into than before after by not without`)
	// decisive words turn a question into another.
	decisive = oneOf(`not no never none non without except excluding exclude only or but cannot can't don't doesn't didn't isn't aren't won't
		nicht kein keine ohne pas sans sin senza sem não ikke inte niet не без
		before after above below over under more less most least fewer min max minimum maximum off up down out
		disable disabled disabling stop remove delete cancel undo avoid prevent
		first last next previous oldest newest earliest ascending descending open closed read unread draft merged archived deleted
		yesterday tomorrow tonight morning evening hour day week weekend month year
		monday tuesday wednesday thursday friday saturday sunday
		january february march april may june july august september october november december
		zero one two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty hundred thousand million half second third`)
)

// trim takes the punctuation of a sentence off a word.
func trim(field string) string {
	field = strings.TrimSpace(field)
	if trimmed := strings.TrimRight(strings.TrimLeft(field, `"'“‘«([¿¡`), `"'”’»)].,;:!?。？！`); trimmed != "" {
		return trimmed
	}
	return field
}

// isLiteral reports whether a word is more than letters.
func isLiteral(w string) bool {
	var before rune
	for _, r := range w {
		joins := strings.ContainsRune("-'’", r) && before != 0
		if !unicode.IsLetter(r) && !unicode.IsMark(r) && !joins {
			return true
		}
		before = r
	}
	return false
}

func read(s string) text {
	t := text{has: map[string]bool{}, capitals: map[string]bool{}, after: map[string]string{}}
	link, name, opens := "", "", true
	for _, field := range strings.Fields(s) {
		if whole := trim(field); isLiteral(whole) {
			t.literals, t.all, link, name = append(t.literals, whole), append(t.all, whole), "", ""
		} else {
			for part := range strings.FieldsFuncSeq(strings.ReplaceAll(whole, "’", "'"), func(r rune) bool { return r == '-' }) {
				lower := strings.ToLower(part)
				w := word{text: part, stem: stem(lower), capital: !strings.HasPrefix(lower, string([]rune(part)[0])), opens: opens, nameBefore: name}
				t.all, name = append(t.all, lower), ""
				// A capital letter by itself, as in "plan A", is a name.
				if !filler(lower) || part == "A" && !opens {
					t.add(w, link)
					link = ""
					if w.capital {
						name = w.stem
					}
				}
				if links(lower) {
					link = lower
				}
			}
		}
		opens = strings.ContainsAny(field[len(field)-1:], ".!?:")
	}
	return t
}

func (t *text) add(w word, link string) {
	if link != "" && t.after[link] == "" {
		t.after[link] = w.stem
	}
	if !t.has[w.stem] {
		t.words, t.has[w.stem], t.capitals[w.stem] = append(t.words, w), true, w.capital
	}
}

// stem takes the commonest English endings off a word in lower case.
func stem(w string) string {
	const shortest = 3
	if w = strings.TrimSuffix(w, "'s"); decisive(w) {
		return w + "!" // or "notes" would stand for "not"
	}
	for _, ending := range [][2]string{{"ss", "ss"}, {"ies", "y"}, {"ations", ""}, {"ation", ""}, {"ating", ""}, {"ates", ""}, {"ate", ""}, {"ing", ""}, {"es", ""}, {"s", ""}, {"e", ""}} {
		if root, ok := strings.CutSuffix(w, ending[0]); ok && len(root) >= shortest {
			return root + ending[1]
		}
	}
	return w
}

var (
	sql   = pattern(`(?is)^\s*(select\s.*\sfrom\s|insert\s+into\s|update\s+\S+\s+set\s|delete\s+from\s|(create|drop|alter)\s+(table|index|view)\s)`)
	signs = pattern("[{}=<>|*\\\\]|\\w[(\\[]|&&|\\s--?[a-zA-Z]")
	token = pattern("'[^']*'|\"[^\"]*\"|`[^`]*`|[\\pL\\pN_.]+|\\S")
)

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// isCode reports whether a text is for a machine, to which every word matters.
func isCode(s string) bool { return sql().MatchString(s) || signs().MatchString(s) }

// codeTokens returns code less its spacing, and SQL also less its case, outside quotes.
func codeTokens(s string) []string {
	if !sql().MatchString(s) {
		return token().FindAllString(s, -1)
	}
	tokens := token().FindAllString(strings.TrimRight(s, "; \n"), -1)
	for i, t := range tokens {
		if !strings.ContainsAny(t[:1], "'\"`") {
			tokens[i] = strings.ToLower(t)
		}
	}
	return tokens
}
