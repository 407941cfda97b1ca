package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// item is a finding as people read it: by itself, or standing for several that have
// one cause in different entries.
type item struct {
	finding.Finding
	// names are the entries of a group, and members its findings.
	names   []string
	members []finding.Finding
	// failures counts the findings of failed calls that it explains, and stands for.
	failures int
}

// cause is what the findings of a group have in common.
type cause struct {
	level                   finding.Level
	kind                    finding.Kind
	rule, text, hint, owner string
	change                  finding.Change
}

func causeOf(f finding.Finding) cause {
	c := cause{level: f.Level, kind: f.Kind, rule: f.Rule, text: cmp.Or(f.Cause, f.Message), hint: f.Hint, owner: cmp.Or(f.Server, f.File)}
	if f.Change != nil {
		c.change = *f.Change
	}
	return c
}

// condense joins the findings that have one cause, as when a shared type or an
// upgraded SDK touches many tools. A group takes the place of its first finding.
func condense(findings []finding.Finding) []item {
	findings, failures := lessExplained(findings)
	groupOf := make([]*item, len(findings))
	open, length := map[cause]*item{}, map[*item]int{}
	for i, f := range findings {
		c := causeOf(f)
		if open[c] == nil || length[open[c]] > MaxFieldLength/2 {
			open[c] = &item{}
		}
		g := open[c]
		if name := term.Clip(f.Name, maxNameLength); !slices.Contains(g.names, name) {
			g.names = append(g.names, name)
			length[g] += len(name) + len(", ")
		}
		g.members, groupOf[i] = append(g.members, f), g
		g.failures += failures[i]
	}
	items, done := []item{}, map[*item]bool{}
	for i, g := range groupOf {
		switch {
		case len(g.names) < 2 || slices.Contains(g.names, ""):
			items = append(items, item{Finding: findings[i], failures: failures[i]})
		case !done[g]:
			g.Finding, done[g] = summarize(g.members), true
			items = append(items, *g)
		}
	}
	return items
}

// lessExplained takes out each call that now fails, if a break of its entry's contract
// rejects all recorded calls. failures counts them, by the index of that break in rest.
func lessExplained(findings []finding.Finding) (rest []finding.Finding, failures map[int]int) {
	type entry struct {
		kind        finding.Kind
		name, owner string
	}
	entryOf := func(f finding.Finding) entry { return entry{f.Kind, f.Name, cmp.Or(f.Server, f.File)} }
	explains := func(f finding.Finding) bool {
		return breaking(f) && f.Category == finding.Contract && f.Direction != finding.Output && f.Impact != nil && f.Impact.Broken == f.Impact.Calls
	}
	failed := map[entry]int{}
	for _, f := range findings {
		if explains(f) {
			failed[entryOf(f)] = 0
		}
	}
	for _, f := range findings {
		if _, explained := failed[entryOf(f)]; explained && f.Rule == "answer-became-error" {
			failed[entryOf(f)]++
		} else {
			rest = append(rest, f)
		}
	}
	failures = map[int]int{}
	for i, f := range rest {
		if explains(f) {
			failures[i], failed[entryOf(f)] = failed[entryOf(f)], 0
		}
	}
	return rest, failures
}

// summarize returns the first finding of a group, with the words and the impact of all.
func summarize(members []finding.Finding) finding.Finding {
	sum, impact := members[0], finding.Impact{}
	for _, f := range members {
		if f.Message != members[0].Message {
			sum.Message = causeOf(f).text
		}
		if f.Impact != nil {
			impact.Broken, impact.Calls = impact.Broken+f.Impact.Broken, impact.Calls+f.Impact.Calls
			sum.Impact = &impact
		}
	}
	if first := members[0].Impact; first != nil {
		impact.Example = first.Example
	}
	return sum
}

// items condenses findings of r. The breaking ones come first, and they name their
// server only if r has several.
func (r Report) items(findings []finding.Finding) []item {
	items := condense(findings)
	others := slices.DeleteFunc(slices.Clone(items), func(it item) bool { return breaking(it.Finding) })
	items = append(slices.DeleteFunc(items, func(it item) bool { return !breaking(it.Finding) }), others...)
	if len(r.Servers) == 1 {
		for i := range items {
			items[i].Server = ""
		}
	}
	return r.grouped(items)
}

func (it item) size() int { return max(1, len(it.members)) + it.failures }

// heading returns the parts of what the item is about, such as "tool", "search" and
// "of wiki", or "21 tools" and nothing.
func (it item) heading() [3]string {
	if it.names != nil {
		return [3]string{fmt.Sprintf("%d %ss", len(it.names), it.Kind), "", ofServer(it.Finding)}
	}
	return [3]string{string(it.Kind), term.Clip(it.Name, maxNameLength), ofServer(it.Finding)}
}

// details are those of the finding. A group lists its names, and says whose the
// witness or example is.
func (it item) details() []detail {
	list := details(it.Finding)
	if it.failures > 0 {
		list = append(list, detail{Label: "effect", Text: term.Count(it.failures, "call") + " that used to work failed; record the cassette again"})
	}
	if it.names == nil {
		return list
	}
	if i := slices.IndexFunc(list, func(d detail) bool { return d.Label == "witness" }); i >= 0 {
		list[i].Text = "in " + it.names[0] + ", " + list[i].Text
	} else if first := it.members[0]; first.Message != it.Message && first.Category == finding.Behaviour {
		list = append(list, detail{Label: "example", Text: "in " + it.names[0] + ", " + message(first)})
	}
	return append([]detail{{Label: "in", Names: it.names}}, list...)
}
