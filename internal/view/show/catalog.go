package show

import (
	"cmp"
	"io"

	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/excerpt"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// lists is in the order of revision.Listings.
func lists(c *catalog.Catalog) [4]catalog.List {
	return [4]catalog.List{c.Tools, c.Prompts, c.Resources, c.Templates}
}

// Catalog prints what a server offered in the sessions, which must have all of
// their exchanges picked.
func Catalog(w io.Writer, sessions []excerpt.Session, view View) error {
	c := catalog.Of(excerpt.Whole(sessions))
	switch view.Format {
	case JSON:
		return catalogJSON(w, c, offers(sessions))
	case NDJSON:
		return catalogNDJSON(w, offers(sessions))
	}
	return catalogText(w, c, offers(sessions), view.Full)
}

func catalogText(w io.Writer, c *catalog.Catalog, all []*offer, full bool) error {
	t := newTimeline(w, full)
	t.line(joinSome("  ", t.style.Bold(term.SafeLine(cmp.Or(program(c.ServerInfo), "unnamed server"))), t.style.Dim(term.SafeLine(protocol(c.Protocol)))))
	if instructions := c.Instructions.Str(); instructions != "" && full {
		t.line(term.Safe(instructions))
	} else if instructions != "" {
		t.line(term.SafeLine(brief(instructions)))
	}
	for _, list := range all {
		if !list.known {
			if !list.lacking {
				t.line("\n", t.style.Dim(list.noun+"s: not recorded"))
			}
			continue
		}
		t.line("\n", t.style.Bold(term.Count(len(list.entries), list.noun)))
		for _, e := range list.entries {
			parts := []string{t.style.Cyan(term.SafeLine(e.Name)) + term.SafeLine(parameters(e.Definition)), t.style.Dim(term.SafeLine(traits(e.Entry)))}
			for _, c := range e.history() {
				parts = append(parts, t.style.Yellow(c.String()))
			}
			t.line("  ", joinSome("  ", parts...))
			if description := oneLine(e.Definition.Get("description").Str(), 2*summaryWidth); description != "" && !full {
				t.line("      ", t.style.Dim(term.SafeLine(description)))
			}
			t.payload("", e.Definition)
			for _, definition := range e.earlier {
				was := joinSome("  ", "earlier: "+e.Name+parameters(definition), oneLine(definition.Get("description").Str(), 2*summaryWidth))
				t.line("      ", t.style.Yellow(term.SafeLine(was)))
				t.payload("", definition)
			}
		}
	}
	return t.out.Flush()
}

func traits(e catalog.Entry) string {
	switch {
	case e.ReadOnly():
		return "read-only"
	case e.Definition.Get("annotations", "destructiveHint").True():
		return "destructive"
	}
	return e.Definition.Get("mimeType").Str()
}

// catalogJSON prints a catalog file, which leaves out a list that is unknown. It
// has one listing of each kind, and beside them what only other listings had.
func catalogJSON(w io.Writer, c *catalog.Catalog, all []*offer) error {
	members := []ljson.Member{
		ljson.M("protocolVersion", ljson.Optional(c.Protocol)),
		ljson.M("serverInfo", c.ServerInfo),
		ljson.M("capabilities", c.Capabilities),
		ljson.M("instructions", c.Instructions),
	}
	var others []ljson.Member
	for i, list := range lists(c) {
		others = append(others, ljson.M(revision.Listings[i].Field, all[i].beyond(list)))
		definitions := make([]ljson.Value, len(list.Entries))
		for j, e := range list.Entries {
			definitions[j] = e.Definition
		}
		if list.Known {
			members = append(members, ljson.M(revision.Listings[i].Field, ljson.NewArray(definitions...)))
		}
	}
	if other := ljson.NewObject(others...); other.Len() > 0 {
		members = append(members, ljson.M("otherDefinitions", other))
	}
	return writeJSON(w, ljson.NewObject(members...).Indent())
}

func catalogNDJSON(w io.Writer, all []*offer) error {
	for _, list := range all {
		for _, e := range list.entries {
			line := marshal(struct {
				Kind    string `json:"kind"`
				Name    string `json:"name"`
				Added   int    `json:"addedIn,omitempty"`
				Changed int    `json:"changedIn,omitempty"`
				Removed int    `json:"missingSince,omitempty"`
			}{list.noun, e.Name, e.added, e.changed, e.removed}).With("definition", e.Definition)
			if len(e.earlier) > 0 {
				line = line.With("earlier", ljson.NewArray(e.earlier...))
			}
			if err := writeJSON(w, line.Compact()); err != nil {
				return err
			}
		}
	}
	return nil
}
