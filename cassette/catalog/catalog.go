// Package catalog reads what a server offers from a cassette. Call [Of] for its
// description, tools, prompts, resources and resource templates.
package catalog

import (
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// Catalog is what a server offered in one era. Its JSON values are slices of
// the cassette's messages, so Cassette.Line finds them. A value that the
// recording does not have is empty.
type Catalog struct {
	// Protocol is the revision that it was asked in, or "" if unknown.
	Protocol string
	// Revisions are those that the server said it speaks in this era's
	// handshake.
	Revisions []string
	// ClientCapabilities are those that it was asked under.
	ClientCapabilities cassette.JSON

	ServerInfo   cassette.JSON
	Capabilities cassette.JSON
	Instructions cassette.JSON

	Tools, Prompts, Resources, Templates List
}

// List is one list of a catalog, with all of its pages.
type List struct {
	// Known is false if the recording never saw the whole list, which is then
	// unknown and not empty.
	Known bool
	// Entries are in the server's order.
	Entries []Entry
}

// Entry is one tool, prompt, resource or template.
type Entry struct {
	// Name is its name, or for a resource or template its URI.
	Name string
	// Definition is the entry as the server sent it.
	Definition cassette.JSON
}

// Find returns the first entry with the given name.
func (l List) Find(name string) (Entry, bool) {
	i := slices.IndexFunc(l.Entries, func(e Entry) bool { return e.Name == name })
	if i < 0 {
		return Entry{}, false
	}
	return l.Entries[i], true
}

// Names returns the names of the entries.
func (l List) Names() []string {
	names := make([]string, len(l.Entries))
	for i, e := range l.Entries {
		names[i] = e.Name
	}
	return names
}

// ReadOnly reports whether the entry is a tool marked with readOnlyHint.
func (e Entry) ReadOnly() bool { return e.Definition.Get("annotations", "readOnlyHint").True() }

// Modern reports whether the catalog was asked for in the modern era, which
// began with revision 2026-07-28.
func (c *Catalog) Modern() bool { return revision.IsModern(c.Protocol) }

// lists is in the order of revision.Listings.
func (c *Catalog) lists() [4]*List {
	return [4]*List{&c.Tools, &c.Prompts, &c.Resources, &c.Templates}
}

func (c *Catalog) listed() bool {
	return c.Tools.Known || c.Prompts.Known || c.Resources.Known || c.Templates.Known
}
