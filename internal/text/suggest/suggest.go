// Package suggest finds the valid name that a mistyped one is nearest to.
package suggest

import (
	"fmt"
	"strings"
)

// Nearest returns the candidate with the fewest edits from name, whatever the
// case, and "" if there are no candidates. Of equals it takes the first.
func Nearest(name string, candidates []string) string {
	best, fewest := "", -1
	for _, candidate := range candidates {
		if d := Distance(strings.ToLower(name), strings.ToLower(candidate)); fewest < 0 || d < fewest {
			best, fewest = candidate, d
		}
	}
	return best
}

// Hint returns `; did you mean "NEAREST"?` for the end of an error message, and
// "" if there are no candidates.
func Hint(name string, candidates []string) string {
	if len(candidates) == 0 {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", Nearest(name, candidates))
}

// Distance counts the insertions, deletions and substitutions of characters
// that turn a into b. Its time grows with the product of their lengths.
func Distance(a, b string) int {
	target := []rune(b)
	row := make([]int, len(target)+1)
	for j := range row {
		row[j] = j
	}
	for _, r := range a {
		diagonal := row[0]
		row[0]++
		for j, t := range target {
			if r != t {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(target)]
}
