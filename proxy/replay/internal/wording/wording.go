// Package wording decides whether two texts ask for the same thing in other words. It
// knows no meanings, so it leans towards no: a wrong yes gives a client the answer to
// another question.
package wording

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The least share of their words that two texts must have in common.
const (
	// floor holds where one text only adds words to the other.
	floor = 0.6
	// replacedFloor holds where each has words that the other lacks.
	replacedFloor = 0.75
)

// sameWords is the likeness of texts that differ only in filler, endings or order.
const sameWords = 0.9

var errCode = errors.New("it is code, which differs in more than spacing")

// Likeness is 1 for texts that differ only in case and spacing, and less the fewer words
// they share. The error says why they cannot be taken for each other.
func Likeness(a, b string) (float64, error) {
	switch {
	case isCode(a) || isCode(b):
		if !slices.Equal(codeTokens(a), codeTokens(b)) {
			return 0, errCode
		}
		return 1, nil
	case len(strings.Fields(a)) <= 1 && len(strings.Fields(b)) <= 1 && !strings.EqualFold(trim(a), trim(b)):
		return 0, errors.New("it is another word")
	}
	x, y := read(a), read(b)
	if !slices.Equal(x.literals, y.literals) {
		return 0, errors.New("a number, id or path in it differs")
	}
	if slices.Equal(x.all, y.all) {
		return 1, nil
	}
	onlyX, onlyY := x.lacking(y), y.lacking(x)
	if err := errors.Join(x.mayLose(onlyX, y), y.mayLose(onlyY, x)); err != nil {
		return 0, errors.New(strings.ReplaceAll(err.Error(), "\n", ", and "))
	}
	if swapsRoles(x, y) {
		return 0, errors.New("its words have changed places")
	}
	shared := len(x.words) - len(onlyX) + len(x.literals)
	share := float64(2*shared) / float64(max(1, 2*shared+len(onlyX)+len(onlyY)))
	switch replaced := len(onlyX) > 0 && len(onlyY) > 0; {
	case len(onlyX) == 1 && len(onlyY) == 1: // how a different question most often looks
		return 0, fmt.Errorf("%q stands in the place of %q", onlyY[0].text, onlyX[0].text)
	case share < floor || replaced && share < replacedFloor:
		return 0, errors.New("too few of its words are the same")
	}
	return sameWords * share, nil
}

// lacking returns the words of t that other does not have.
func (t text) lacking(other text) []word {
	return slices.DeleteFunc(slices.Clone(t.words), func(w word) bool { return other.has[w.stem] })
}

// mayLose returns an error if a word that other lacks changes what is asked. A name does,
// unless it only makes a shared name longer.
func (t text) mayLose(lost []word, other text) error {
	for _, w := range lost {
		if decisive(strings.ToLower(w.text)) || w.capital && !w.opens && !other.has[w.nameBefore] {
			return fmt.Errorf("only one has %q", w.text)
		}
	}
	return nil
}

// swapsRoles reports whether shared words play other parts in the two texts, as in "from
// Oslo to Bergen" and "from Bergen to Oslo".
func swapsRoles(x, y text) bool {
	for _, pair := range [][2]text{{x, y}, {y, x}} {
		if from := pair[0].after["from"]; from != "" && from == pair[1].after["to"] && from != pair[1].after["from"] {
			return true
		}
	}
	for link, a := range x.after {
		if b := y.after[link]; a != b && y.has[a] && x.has[b] {
			return true
		}
	}
	return !slices.Equal(x.namesIn(y), y.namesIn(x))
}

// namesIn returns, in the order of t, the words that have a capital in both texts.
func (t text) namesIn(other text) (names []string) {
	for _, w := range t.words {
		if w.capital && other.capitals[w.stem] {
			names = append(names, w.stem)
		}
	}
	return names
}
