package lint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpreel/mcpreel/diff/finding"
)

// What findings outside quality cost. The first error costs more than the caps
// of all quality groups together, and errors have no cap, so nothing makes up
// for one.
const (
	firstErrorCost = 55
	errorCost      = 10
	warningCost    = 3
	warningCap     = 9 // for each rule
)

// group is a kind of quality, whose findings have one price and share a cap.
type group struct {
	name      string
	each, cap int
}

var (
	descriptions = &group{"descriptions", 3, 15}
	parameters   = &group{"parameter docs", 1, 8}
	annotations  = &group{"annotations", 1, 5}
	outputs      = &group{"output schemas", 1, 5}
	titles       = &group{"titles", 1, 3}
	names        = &group{"names", 2, 4}
	tokenCosts   = &group{"token cost", 2, 4}
	hosts        = &group{"host limits", 1, 6}
	// unseen stands for all the others, which a server would else escape by
	// never listing its tools.
	unseen = &group{"unseen catalog", 50, 50}
)

// score takes sorted findings, and returns what is left of 100 points.
func score(findings []finding.Finding) (int, []finding.Deduction) {
	var deductions []finding.Deduction
	index, spent := map[string]int{}, map[*group]int{}
	left := 100
	for n, f := range findings {
		g := ruleByID()[f.Rule].group
		if g == hosts && f.Level == finding.Error {
			g = nil
		}
		if g == nil && f.Level == finding.Info {
			continue
		}
		if _, ok := index[f.Rule]; !ok {
			index[f.Rule] = len(deductions)
			deductions = append(deductions, finding.Deduction{Rule: f.Rule, Category: f.Category})
		}
		d, cost := &deductions[index[f.Rule]], errorCost
		switch {
		case g != nil:
			cost = min(g.each, g.cap-spent[g])
			spent[g] += cost
		case f.Level == finding.Warning:
			cost = min(warningCost, warningCap-d.Points)
		case n == 0:
			cost = firstErrorCost
		}
		d.Count++
		d.Points += cost
		left -= cost
	}
	slices.SortStableFunc(deductions, func(a, b finding.Deduction) int { return cmp.Compare(b.Points, a.Points) })
	return max(left, 0), deductions
}

// Below returns the finding for a score that misses a minimum.
func (r Result) Below(minimum int) finding.Finding {
	return newFinding(Rule{ID: "score-too-low", Level: finding.Error, Category: finding.Quality}, site{kind: finding.Server},
		fmt.Sprintf("the score is %d, and --min-score asks for %d", r.Score, minimum))
}
