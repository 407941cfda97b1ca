package guard

import (
	"regexp"
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/approval"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/listed"
)

// view is what a server now lists to one client.
type view struct {
	*Guard

	mu       sync.Mutex
	protocol string // of a legacy session
	lists    [len(revision.Listings)]list
}

// list is the state of one listing. A round is one pass through its pages.
type list struct {
	entries map[string]verdict
	round   int
	began   int64       // the count of notices when the round was asked for
	next    ljson.Value // the cursor that continues it
	whole   bool
}

// verdict is the latest on an entry, and the round that gave it.
type verdict struct {
	hidden bool
	round  int
}

func (g *Guard) newView(protocol string) *view {
	v := &view{Guard: g, protocol: protocol}
	for i := range v.lists {
		v.lists[i] = list{entries: map[string]verdict{}, began: -1}
	}
	return v
}

// page judges the entries of one page, and returns those that may be shown. asked is
// the request for it. If there was none, the page can hide an entry but not clear one.
func (v *view) page(part listed.Part, entries []ljson.Value, next ljson.Value, asked *request, protocol string) (shown []ljson.Value) {
	names, hidden := make([]string, len(entries)), map[string]bool{}
	for i, definition := range entries {
		item := listed.Entry(part, definition)
		findings := v.options.Approved.Judge(item, protocol)
		v.report(findings...)
		// Of two entries with one name, either may be the one that a call reaches.
		names[i], hidden[item.Name] = item.Name, hidden[item.Name] || approval.Refuses(findings)
	}
	for i, definition := range entries {
		if !hidden[names[i]] {
			shown = append(shown, definition)
		}
	}
	if v.take(part, hidden, next, asked) {
		v.reportMissing(part)
	}
	return shown
}

// take stores the verdicts on a page, and reports whether it was the last of a round.
func (v *view) take(part listed.Part, hidden map[string]bool, next ljson.Value, asked *request) (last bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	l := &v.lists[part]
	first := asked != nil && asked.cursor.Kind() != ljson.String
	follows := first || asked != nil && ljson.Equal(asked.cursor, l.next)
	if first {
		l.round, l.began = l.round+1, asked.notices
	}
	for name, hide := range hidden {
		if old := l.entries[name]; hide || follows && (!old.hidden || old.round < l.round) {
			l.entries[name] = verdict{hide, l.round}
		}
	}
	if follows {
		l.next, l.whole = next.Compact(), next.Kind() != ljson.String || next.Is("") && !revision.IsModern(asked.protocol)
	}
	return follows && l.whole
}

// reportMissing warns of the approved entries that a whole round did not have. That is
// no error, since a server may list less to a client that can do less.
func (v *view) reportMissing(part listed.Part) {
	if part != listed.Tools && part != listed.Prompts {
		return
	}
	var missing []finding.Finding
	v.mu.Lock()
	for _, name := range v.options.Approved.Names(part) {
		if l := &v.lists[part]; l.entries[name].round != l.round {
			f := finding.Finding{Rule: approval.Removed, Level: finding.Warning, Category: finding.Security, Kind: part.Kind(), Name: name,
				Message: "it is approved, and not listed to this client"}
			f.Identify()
			missing = append(missing, f)
		}
	}
	v.mu.Unlock()
	v.report(missing...)
}

// knows reports whether a listing since the last notice has the name, or is whole.
func (v *view) knows(part listed.Part, name string) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	l := &v.lists[part]
	return l.began == v.notices[part].Load() && (l.whole || l.entries[name].round == l.round)
}

func (v *view) hides(part listed.Part, name string) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.lists[part].entries[name].hidden
}

var expression = regexp.MustCompile(`\\\{.*?\\\}`)

// onlyHiddenTemplateFits reports whether a URI may come of a hidden template, and of no other.
func (v *view) onlyHiddenTemplateFits(uri string) (fits bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	fit := func(template string) bool {
		pattern := expression.ReplaceAllLiteralString(regexp.QuoteMeta(strings.ToValidUTF8(template, "")), ".*")
		matched, _ := regexp.MatchString("(?s)^"+pattern+"$", uri)
		return matched
	}
	templates := v.lists[listed.Templates].entries
	for template, verdict := range templates {
		fits = fits || verdict.hidden && fit(template)
	}
	for template, verdict := range templates {
		fits = fits && (verdict.hidden || !fit(template))
	}
	return fits
}

// protocolOf returns the revision of a request with these params.
func (v *view) protocolOf(params ljson.Value) string {
	if protocol := revision.Of(params); protocol != "" {
		return protocol
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.protocol
}

func (v *view) agreeOn(protocol string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.protocol = protocol
}
