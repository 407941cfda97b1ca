// Package rename guesses which of the names that went are which of the names that
// came.
package rename

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// Item is something that has a name.
type Item struct{ Name, Description string }

// Threshold is the score from which two items count as one. Names that differ
// only in case and punctuation reach it alone, and so do equal descriptions.
const Threshold = 3

// maxPairs is the most pairs that are all scored. Beyond it, only items whose
// names or descriptions have the same words are.
const maxPairs = 40_000

type profile struct {
	name, description string // their words, run together
	nameWords, words  []string
}

type pair struct {
	gone, added int
	score       float64
}

// Match pairs the items one to one, and returns the index in added for each index
// in gone that has one. bonus adds what else the caller knows to a pair's score.
func Match(gone, added []Item, bonus func(gone, added int) float64) map[int]int {
	if len(gone) == 0 || len(added) == 0 {
		return nil
	}
	before, after := profiles(gone), profiles(added)
	var pairs []pair
	candidates(before, after, func(i, j int) {
		score := likeness(before[i], after[j]) + bonus(i, j)
		if len(gone)+len(added) == 2 {
			score++
		}
		if score >= Threshold {
			pairs = append(pairs, pair{i, j, score})
		}
	})
	slices.SortFunc(pairs, func(a, b pair) int {
		return cmp.Or(cmp.Compare(b.score, a.score),
			cmp.Compare(gone[a.gone].Name, gone[b.gone].Name), cmp.Compare(added[a.added].Name, added[b.added].Name))
	})
	matches, taken := map[int]int{}, map[int]bool{}
	for _, p := range pairs {
		if _, done := matches[p.gone]; !done && !taken[p.added] {
			matches[p.gone], taken[p.added] = p.added, true
		}
	}
	return matches
}

func candidates(before, after []profile, visit func(i, j int)) {
	if len(before)*len(after) <= maxPairs {
		for i := range before {
			for j := range after {
				visit(i, j)
			}
		}
		return
	}
	byName, byDescription := map[string]int{}, map[string]int{}
	for j, p := range after {
		byName[p.name], byDescription[p.description] = j, j
	}
	for i, p := range before {
		if j, ok := byName[p.name]; ok {
			visit(i, j)
		} else if j, ok := byDescription[p.description]; ok {
			visit(i, j)
		}
	}
}

func likeness(a, b profile) float64 {
	score := overlap(a.nameWords, b.nameWords)
	if a.name == b.name {
		score = Threshold
	} else if score > 0 {
		score += 0.5
	}
	switch shared := overlap(a.words, b.words); {
	case a.description == b.description && a.description != "":
		score += Threshold
	case shared >= 0.6:
		score += 1.4 + shared
	case shared < 0.2 && len(a.words) > 0 && len(b.words) > 0 && a.name != b.name:
		score--
	}
	return score
}

// overlap is the share of words that two sorted sets have in common.
func overlap(a, b []string) float64 {
	shared := 0
	for _, word := range a {
		if _, ok := slices.BinarySearch(b, word); ok {
			shared++
		}
	}
	return 2 * float64(shared) / float64(max(1, len(a)+len(b)))
}

func profiles(items []Item) []profile {
	const maxWords = 100
	list := make([]profile, len(items))
	for i, item := range items {
		name, description := Words(item.Name), Words(item.Description)
		p := profile{name: cmp.Or(strings.Join(name, ""), item.Name), description: strings.Join(description, " ")}
		description = description[:min(len(description), maxWords)]
		slices.Sort(name)
		slices.Sort(description)
		p.nameWords, p.words = slices.Compact(name), slices.Compact(description)
		list[i] = p
	}
	return list
}

// Words splits text at punctuation and at the humps of camelCase, in lower case.
func Words(text string) []string {
	var spaced strings.Builder
	last := ' '
	for _, c := range text {
		if unicode.IsUpper(c) && unicode.IsLower(last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(c))
		last = c
	}
	return strings.FieldsFunc(spaced.String(), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
}
