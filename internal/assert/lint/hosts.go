package lint

import (
	"slices"

	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/hostlimit"
	"github.com/mcpreel/mcpreel/internal/ljson"
)

// hostRules are the constructs that known hosts refuse, less those that break the
// protocol anyway and the one that takes two versions to see.
func hostRules() []Rule {
	var rules []Rule
	for _, r := range hostlimit.Rules {
		if r.ID != hostlimit.RootType && r.ID != hostlimit.ResultOffSchema && r.ID != hostlimit.Dialect {
			level := finding.Warning
			if r.ID == hostlimit.Unlisted {
				level = finding.Error
			}
			rules = append(rules, Rule{ID: r.ID, Level: level, Category: finding.Quality,
				Summary: r.Construct + ".", advice: "see " + r.Source, group: hosts})
		}
	}
	return rules
}

// checkListable makes it an error if an SDK throws on a tool or a page, unless that has
// one already.
func (l *linter) checkListable(at site, check func(ljson.Value, bool) (hostlimit.Refusal, bool), modern bool) {
	r, throws := check(at.value, modern)
	if !throws || r.ID == hostlimit.RootType || slices.ContainsFunc(l.findings, func(f finding.Finding) bool {
		return f.Level == finding.Error && f.Category == finding.Protocol && f.Kind == at.kind && f.Name == at.name
	}) {
		return
	}
	at = at.pointer(r.Path).citing("")
	f := newFinding(ruleByID()[r.ID], at, r.Message)
	f.Level = finding.Error
	l.keep(f, at)
}

func (l *linter) checkHosts(c *catalog.Catalog) {
	add := func(at site, refusals []hostlimit.Refusal) {
		for _, r := range refusals {
			if _, ok := ruleByID()[r.ID]; ok {
				l.add(r.ID, at.pointer(r.Path), "%s", r.Message)
			}
		}
	}
	tools := sitesOf(finding.Tool, c.Tools)
	for _, at := range tools {
		add(at, hostlimit.Tool(c.ServerInfo.Get("name").Str(), at.value))
	}
	if len(tools) > 0 {
		add(site{kind: finding.Server, near: tools[0].value}, hostlimit.Count(len(tools)))
	}
}

// refusesAll reports whether a finding makes a major host refuse every tool of its server.
func refusesAll(f finding.Finding) bool {
	return slices.ContainsFunc(hostlimit.Rules, func(r hostlimit.Rule) bool { return r.ID == f.Rule && (r.Fatal || f.Level == finding.Error) })
}
