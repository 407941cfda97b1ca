package diff

import (
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/approval"
	"github.com/mcpreel/mcpreel/internal/recording/listed"
)

// applyApproval adds an error for each thing that the old side does not approve. The
// findings so far that only say the same more mildly give way to those.
func (c *comparison) applyApproval(past history) {
	start := len(c.findings)
	approved := approval.New(c.before.Cassette, c.Normalizer, nil)
	for seen := range listed.In(c.after.Cassette) {
		if !seen.Session.Snapshot && past.has(seen.Item) {
			continue // the sides share that past
		}
		e := entry{target{seen.Part.Kind(), seen.Name}, approved.Definition(seen.Part, seen.Name), seen.Definition}
		for _, f := range approved.Judge(seen.Item, seen.Session.Protocol) {
			c.add(e, f, f.Fingerprint)
		}
	}
	judged := map[target]bool{}
	for _, f := range c.findings[start:] {
		judged[target{f.Kind, f.Name}] = true
	}
	var kept []finding.Finding
	for _, f := range c.findings[:start] {
		about := target{f.Kind, f.Name}
		if f.Kind == finding.Server {
			about.name, _, _ = strings.Cut(strings.TrimPrefix(f.Path, "/"), "/")
		}
		switch {
		case f.Level == finding.Error, f.Category != finding.Contract && f.Category != finding.Model:
		case judged[about] && f.Level == finding.Info:
			continue
		case noItemShows(f):
			f.Level, f.Category = finding.Error, finding.Security
		}
		kept = append(kept, f)
	}
	c.findings = append(kept, c.findings[start:]...)
}

// noItemShows reports whether a finding is of a change that no item of the new side
// shows: something is gone, or the protocol is another.
func noItemShows(f finding.Finding) bool {
	if f.Kind == finding.Server {
		return !strings.HasPrefix(f.Path, "/serverInfo") && (f.Change == nil || f.Change.New == "")
	}
	return slices.Contains([]string{string(f.Kind) + "-removed", string(f.Kind) + "-renamed"}, f.Rule)
}

func approvalRules() []Rule {
	return []Rule{
		rule(finding.Security, approval.Added, finding.Error, "With `--policy approval`: an entry, a parameter or any other part is new. It is printed whole."),
		rule(finding.Security, approval.Changed, finding.Error, "With `--policy approval`: a text, a default, an annotation or any other value changed."),
		rule(finding.Security, approval.Removed, finding.Error, "With `--policy approval`: a part of an entry is gone."),
	}
}
