package report

import (
	"fmt"
	"strings"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// minGroup is how many entries must share a finding before it is shown once.
const minGroup = 3

// item is a finding as people read it: by itself, or as the first of several that
// say the same of different entries.
type item struct {
	finding.Finding
	names []string
}

// condense joins warnings and infos that differ only in their entry, as when an
// upgraded SDK touches every tool. Errors always stand by themselves.
func condense(findings []finding.Finding) []item {
	type wording struct {
		level                     finding.Level
		kind                      finding.Kind
		rule, message, hint, file string
		change                    finding.Change
	}
	groups := make([][]int, len(findings)) // the members, at the index of the first
	first, size := map[wording]int{}, map[wording]int{}
	for i, f := range findings {
		w := wording{level: f.Level, kind: f.Kind, rule: f.Rule, message: f.Message, hint: f.Hint, file: f.File}
		if f.Change != nil {
			w.change = *f.Change
		}
		if f.Level == finding.Error || f.Name == "" || f.Witness != nil || f.Impact != nil {
			groups[i] = []int{i}
			continue
		}
		if _, ok := first[w]; !ok || size[w] > MaxFieldLength/2 || findings[first[w]].Name == f.Name {
			first[w], size[w] = i, 0
		}
		groups[first[w]] = append(groups[first[w]], i)
		size[w] += len(f.Name) + len(", ")
	}
	items, joined := []item{}, make([]bool, len(findings))
	for i, members := range groups {
		if joined[i] {
			continue
		}
		it := item{Finding: findings[i]}
		if len(members) >= minGroup {
			for _, member := range members {
				it.names, joined[member] = append(it.names, term.Clip(findings[member].Name, maxNameLength)), true
			}
		}
		items = append(items, it)
	}
	return items
}

func (it item) size() int { return max(1, len(it.names)) }

// heading returns the two parts of what the item is about, such as "tool" and
// "search", or "21 tools" and nothing.
func (it item) heading() [2]string {
	if it.names != nil {
		return [2]string{fmt.Sprintf("%d %ss", len(it.names), it.Kind)}
	}
	return [2]string{string(it.Kind), term.Clip(it.Name, maxNameLength)}
}

// details are those of the finding, and the names of a group.
func (it item) details() []detail {
	if it.names == nil {
		return details(it.Finding)
	}
	return append(details(it.Finding), detail{Label: "in", Text: strings.Join(it.names, ", ")})
}
