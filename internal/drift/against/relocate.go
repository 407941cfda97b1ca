package against

import (
	"cmp"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/recording/reel"
)

type subject struct {
	kind finding.Kind
	name string
}

// place is a line of the work tree.
type place struct {
	file string
	line int
}

// relocate moves the findings that point into the old version of a file to the
// work tree's, which is the one that a code host annotates. known are findings
// that point there already.
func (p pair) relocate(findings, known []finding.Finding) {
	exact := map[string]place{}
	for _, f := range known {
		if f.Line > 0 {
			exact[f.Fingerprint] = place{f.File, f.Line}
		}
	}
	var near map[subject]place
	for i, f := range findings {
		if f.File == p.path || reel.Holding(f.File) == p.path {
			continue
		}
		if near == nil {
			near = p.lines()
		}
		at := cmp.Or(exact[f.Fingerprint], near[subject{f.Kind, f.Name}], place{p.path, 1})
		findings[i].File, findings[i].Line = at.file, at.line
	}
}

// lines gives each old entry the line that it has now. One that was removed gets
// the line of the entry that took its place, or else of the list's last.
func (p pair) lines() map[subject]place {
	lines := map[subject]place{}
	if p.new == nil {
		return lines
	}
	olds := listsOf(p.old)
	for kind, list := range listsOf(p.new) {
		var next place
		for _, e := range list.Entries {
			if next.file, next.line = p.new.Locate(p.path, e.Definition); next.line == 0 {
				next = place{}
			}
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
