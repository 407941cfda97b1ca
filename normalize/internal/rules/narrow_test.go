package rules

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// outside returns text with a star for each run of bytes that a pattern's group covers.
func outside(text string, patterns []string) string {
	covered := make([]bool, len(text)+1)
	for _, pattern := range patterns {
		for _, group := range Groups(regexp.MustCompile(pattern), text) {
			for i := group[0]; i < group[1]; i++ {
				covered[i] = true
			}
		}
	}
	var rest []byte
	for i := range len(text) {
		if !covered[i] {
			rest = append(rest, text[i])
		} else if !covered[i+1] {
			rest = append(rest, '*')
		}
	}
	return string(rest)
}

func TestNarrowestLeavesTheRestOfAText(t *testing.T) {
	for _, c := range [][3]string{
		{"3 files built in 12ms", "3 files built in 470ms", "3 files built in *ms"},
		{"pid 12, port 12", "pid 345, port 12", "pid *, port 12"},
		{"took 0.5 s\nall 7 passed", "took 12.25 s\nall 7 passed", "took * s\nall 7 passed"},
		{"worker ada is up", "worker bo is up", "worker * is up"},
		{"größe: 5 für März", "größe: 61 für März", "größe: * für März"},
		{"start\nretrying\nend", "start\nend", "start*end"},
	} {
		patterns := Narrowest(c[0], c[1])
		if was, is := outside(c[0], patterns), outside(c[1], patterns); was != c[2] || is != c[2] {
			t.Errorf("%q leave %q and %q, want %q", patterns, was, is, c[2])
		}
	}
}

func TestNarrowestCoversEachChangedWord(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := []string{"took", "ms", "7", "42", "3.5", "a1b2c3d", "né", "東京", "x9", "11:17"}
	gaps := []string{" ", ", ", " (", ") ", "=", "\n", " - ", "[", `\`}
	for range 2000 {
		var was []string
		for range 1 + random.IntN(8) {
			was = append(was, words[random.IntN(len(words))], gaps[random.IntN(len(gaps))])
		}
		is := slices.Clone(was)
		for range 1 + random.IntN(2) {
			is[2*random.IntN(len(is)/2)] = words[random.IntN(len(words))]
		}
		stored, fresh := strings.Join(was, ""), strings.Join(is, "")
		if patterns := Narrowest(stored, fresh); outside(stored, patterns) != outside(fresh, patterns) {
			t.Errorf("%q and %q: %q leave %q and %q", stored, fresh, patterns, outside(stored, patterns), outside(fresh, patterns))
		}
	}
}
