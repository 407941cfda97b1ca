package lint

import (
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/hostlimit"
)

// hostRules are the constructs that known hosts refuse, less those that break the
// protocol anyway and the one that takes two versions to see.
func hostRules() []Rule {
	var rules []Rule
	for _, r := range hostlimit.Rules {
		if r.ID != hostlimit.RootType && r.ID != hostlimit.ResultOffSchema && r.ID != hostlimit.Dialect {
			rules = append(rules, Rule{ID: r.ID, Level: finding.Warning, Category: finding.Quality,
				Summary: r.Construct + ".", advice: "see " + r.Source, group: hosts})
		}
	}
	return rules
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
