package against

import (
	"cmp"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/diff/finding"
)

type subject struct {
	kind finding.Kind
	name string
}

// relocate moves the findings that point into the old version of a file to the
// work tree's, which is the one that a code host annotates. known are findings
// that point there already.
func (p pair) relocate(findings, known []finding.Finding) {
	exact := map[string]int{}
	for _, f := range known {
		exact[f.Fingerprint] = f.Line
	}
	var near map[subject]int
	for i, f := range findings {
		if f.File == p.path {
			continue
		}
		if near == nil {
			near = p.lines()
		}
		findings[i].File, findings[i].Line = p.path, cmp.Or(exact[f.Fingerprint], near[subject{f.Kind, f.Name}], 1)
	}
}

// lines gives each old entry the line that it has now. One that was removed gets
// the line of the entry that took its place, or else of the list's last.
func (p pair) lines() map[subject]int {
	lines := map[subject]int{}
	if p.new == nil {
		return lines
	}
	olds := listsOf(p.old)
	for kind, list := range listsOf(p.new) {
		next := 0
		for _, e := range list.Entries {
			next = p.new.Line(e.Definition)
			lines[subject{kind, e.Name}] = next
		}
		for i := len(olds[kind].Entries) - 1; i >= 0; i-- {
			at := subject{kind, olds[kind].Entries[i].Name}
			next = cmp.Or(lines[at], next)
			lines[at] = next
		}
	}
	return lines
}

func listsOf(c *cassette.Cassette) map[finding.Kind]catalog.List {
	all := catalog.Of(c)
	return map[finding.Kind]catalog.List{finding.Tool: all.Tools, finding.Prompt: all.Prompts, finding.Resource: all.Resources, finding.Template: all.Templates}
}
