package report

import (
	"cmp"
	"slices"

	"github.com/mcpreel/mcpreel/diff/finding"
)

// owaspOf returns a security finding's class in the OWASP Top 10 for LLM Applications, and
// "" for any other finding. An id has its year, since each edition numbers them anew.
func owaspOf(f finding.Finding) string {
	if f.Category != finding.Security {
		return ""
	}
	switch f.Rule {
	case "hidden-instructions", "invisible-characters", "suspicious-text", "foreign-tool-reference":
		return "LLM01:2025 Prompt Injection"
	case "secret-request", "secret-elicited", "cache-scope-public", "task-id-guessable", "task-exposed", "fuzz-leak":
		return "LLM02:2025 Sensitive Information Disclosure"
	case "icon-unsafe":
		return "LLM05:2025 Improper Output Handling"
	case "app-permission", "app-domain-open", "app-permission-added", "app-domain-added":
		return "LLM06:2025 Excessive Agency"
	}
	// The rest say that a server poses as another, or is not what it was.
	return "LLM03:2025 Supply Chain"
}

// classified is a finding as JSON spells it.
type classified struct {
	finding.Finding
	OWASP string `json:"owasp,omitempty"`
}

func classify(findings []finding.Finding) []classified {
	all := make([]classified, len(findings))
	for i, f := range findings {
		all[i] = classified{f, owaspOf(f)}
	}
	return all
}

// group returns the heading that an item stands under, or "" if r is not grouped.
func (r Report) group(it item) string {
	if !r.ByOWASP {
		return ""
	}
	return cmp.Or(owaspOf(it.Finding), "Other findings")
}

// grouped keeps the order of the items within each group.
func (r Report) grouped(items []item) []item {
	slices.SortStableFunc(items, func(a, b item) int { return cmp.Compare(r.group(a), r.group(b)) })
	return items
}

// startsGroup returns the heading to print before the item at i, or "".
func (r Report) startsGroup(items []item, i int) string {
	if i > 0 && r.group(items[i-1]) == r.group(items[i]) {
		return ""
	}
	return r.group(items[i])
}
