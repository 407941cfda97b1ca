package show

import (
	"cmp"
	"io"
	"strings"

	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// lists is in the order of revision.Listings.
func lists(c *catalog.Catalog) [4]catalog.List {
	return [4]catalog.List{c.Tools, c.Prompts, c.Resources, c.Templates}
}

// Catalog prints what a server offers.
func Catalog(w io.Writer, c *catalog.Catalog, view View) error {
	switch view.Format {
	case JSON:
		return catalogJSON(w, c)
	case NDJSON:
		return catalogNDJSON(w, c)
	}
	return catalogText(w, c, view.Full)
}

func catalogText(w io.Writer, c *catalog.Catalog, full bool) error {
	t := newTimeline(w, full)
	t.line(joinSome("  ", t.style.Bold(term.SafeLine(cmp.Or(program(c.ServerInfo), "unnamed server"))), t.style.Dim(term.SafeLine(protocol(c.Protocol)))))
	if instructions := c.Instructions.Str(); instructions != "" && full {
		t.line(term.Safe(instructions))
	} else if instructions != "" {
		t.line(term.SafeLine(brief(instructions)))
	}
	for i, list := range lists(c) {
		if !list.Known {
			if !c.Capabilities.Exists() || c.Capabilities.Get(revision.Listings[i].Capability).Exists() {
				t.line("\n", t.style.Dim(listNouns[i]+"s: not recorded"))
			}
			continue
		}
		t.line("\n", t.style.Bold(term.Count(len(list.Entries), listNouns[i])))
		for _, e := range list.Entries {
			t.line("  ", joinSome("  ", t.style.Cyan(term.SafeLine(e.Name))+term.SafeLine(parameters(e.Definition)), t.style.Dim(term.SafeLine(traits(e)))))
			if description := oneLine(e.Definition.Get("description").Str(), 2*summaryWidth); description != "" && !full {
				t.line("      ", t.style.Dim(term.SafeLine(description)))
			}
			t.payload("", e.Definition)
		}
	}
	return t.out.Flush()
}

// parameters lists those of a tool or a prompt, with ? behind an optional one.
func parameters(definition ljson.Value) string {
	var names []string
	add := func(name string, required bool) {
		if !required {
			name += "?"
		}
		names = append(names, name)
	}
	schema, required := definition.Get("inputSchema"), map[string]bool{}
	for _, name := range schema.Get("required").Elements() {
		required[name.Str()] = true
	}
	for name := range schema.Get("properties").Members() {
		add(name, required[name])
	}
	for _, argument := range definition.Get("arguments").Elements() {
		add(argument.Get("name").Str(), argument.Get("required").True())
	}
	if len(names) == 0 && !schema.Exists() {
		return ""
	}
	return "(" + strings.Join(names, ", ") + ")"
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

// catalogJSON prints a catalog file, which leaves out a list that is unknown.
func catalogJSON(w io.Writer, c *catalog.Catalog) error {
	members := []ljson.Member{
		ljson.M("protocolVersion", ljson.Optional(c.Protocol)),
		ljson.M("serverInfo", c.ServerInfo),
		ljson.M("capabilities", c.Capabilities),
		ljson.M("instructions", c.Instructions),
	}
	for i, list := range lists(c) {
		definitions := make([]ljson.Value, len(list.Entries))
		for j, e := range list.Entries {
			definitions[j] = e.Definition
		}
		if list.Known {
			members = append(members, ljson.M(revision.Listings[i].Field, ljson.NewArray(definitions...)))
		}
	}
	return writeJSON(w, ljson.NewObject(members...).Indent())
}

func catalogNDJSON(w io.Writer, c *catalog.Catalog) error {
	for i, list := range lists(c) {
		for _, e := range list.Entries {
			line := ljson.NewObject(ljson.M("kind", ljson.NewString(listNouns[i])), ljson.M("name", ljson.NewString(e.Name)), ljson.M("definition", e.Definition))
			if err := writeJSON(w, line.Compact()); err != nil {
				return err
			}
		}
	}
	return nil
}
