package diff

import (
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/hostlimit"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// hostCheck reports what a known host refuses in the new catalog and did not
// refuse in the old.
type hostCheck struct {
	catalogs
	// tripped holds the rules that some old tool trips. It is nil until needed.
	tripped map[string]bool
	// A new dialect comes from the SDK, so one finding stands for all tools that have it.
	dialect      hostlimit.Refusal
	dialectEntry entry
	dialects     int
}

func (h *hostCheck) tool(e entry) {
	if e.kind != finding.Tool {
		return
	}
	refusals := hostlimit.Tool(h.after.ServerInfo.Get("name").Str(), e.after)
	if e.before.Exists() && len(refusals) > 0 {
		olds := hostlimit.Tool(h.after.ServerInfo.Get("name").Str(), e.before)
		refusals = slices.DeleteFunc(refusals, func(r hostlimit.Refusal) bool {
			return slices.ContainsFunc(olds, func(old hostlimit.Refusal) bool { return old.ID == r.ID })
		})
	}
	if r, throws := hostlimit.Unlistable(e.after, h.after.Modern()); throws && r.ID != hostlimit.RootType { // which Tool has found
		if _, threw := hostlimit.Unlistable(e.before, h.after.Modern()); !threw || !e.before.Exists() {
			refusals = slices.DeleteFunc(refusals, func(other hostlimit.Refusal) bool { return other.ID == r.ID })
			refusals = append(refusals, r)
		}
	}
	for _, r := range hostlimit.Dialects(e.before, e.after) {
		if h.dialects++; h.dialects == 1 {
			h.dialectEntry, h.dialect = e, r
		}
	}
	for _, r := range refusals {
		f := refusal(e, r)
		// A new tool takes nothing from a host that refused the whole server already.
		if r.Whole && !e.before.Exists() && h.trippedBefore(r) {
			if !r.Fatal {
				continue
			}
			f.Level = finding.Warning
			f.Message += ", as was so before for another tool"
		}
		h.add(e, f)
	}
}

func refusal(e entry, r hostlimit.Refusal) finding.Finding {
	f := e.finding(r.ID, r.Path, "%s", r.Message)
	if f.Hint = "see " + r.Source; r.Fatal {
		f.Level = finding.Error
	}
	return f
}

func (h *hostCheck) trippedBefore(r hostlimit.Refusal) bool {
	if h.tripped == nil {
		h.tripped = map[string]bool{}
		for _, tool := range h.before.Tools.Entries {
			for _, r := range hostlimit.Tool("", tool.Definition) {
				h.tripped[r.ID] = true
			}
			if _, throws := hostlimit.Unlistable(tool.Definition, h.after.Modern()); throws {
				h.tripped[hostlimit.Unlisted] = true
			}
		}
	}
	if r.Fatal && r.ID != hostlimit.RootUnion {
		return h.tripped[hostlimit.Unlisted]
	}
	return h.tripped[r.ID]
}

// comparePages reports a page of tools that an SDK throws on, if the old side has none.
func (c *comparison) comparePages() {
	faulty := func(of *cassette.Cassette) (e entry, r hostlimit.Refusal, throws bool) {
		for _, s := range of.Sessions {
			for _, x := range s.Exchanges {
				if x.Method() == revision.ListTools && x.Result().Exists() && !throws {
					e.after = x.Result()
					r, throws = hostlimit.UnlistablePage(e.after, revision.IsModern(revision.Of(x.Params())))
				}
			}
		}
		return e, r, throws
	}
	e, r, throws := faulty(c.after.Cassette)
	if _, _, threw := faulty(c.before.Cassette); throws && !threw {
		e.target = target{finding.Server, revision.ListTools}
		c.add(e, refusal(e, r))
	}
}

// finish reports what concerns all tools together.
func (h *hostCheck) finish() {
	if h.dialects > 0 {
		f := refusal(h.dialectEntry, h.dialect)
		if h.dialects > 1 {
			f.Message += " (and likewise in " + term.Count(h.dialects-1, "other tool") + ")"
		}
		h.add(h.dialectEntry, f)
	}
	before, after := len(h.before.Tools.Entries), len(h.after.Tools.Entries)
	if !h.hasTools() || after <= before {
		return
	}
	for _, r := range hostlimit.Count(after) {
		if !slices.Contains(hostlimit.Count(before), r) {
			e := serverEntry(h.after, nil, h.after.Tools.Entries[after-1].Definition)
			h.add(e, refusal(e, r), r.Message)
		}
	}
}
