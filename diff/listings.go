package diff

import (
	"fmt"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/listed"
)

// history is every definition that some listing had, by name, the newest last.
type history map[itemName][]ljson.Value

type itemName struct {
	part listed.Part
	name string
}

func historyOf(c *cassette.Cassette) history {
	h := history{}
	for seen := range listed.In(c) {
		h.add(seen.Item)
	}
	return h
}

// add reports whether the item is news.
func (h history) add(item listed.Item) bool {
	news := !h.has(item)
	if k := (itemName{item.Part, item.Name}); news {
		h[k] = append(h[k], item.Definition)
	}
	return news
}

func (h history) has(item listed.Item) bool {
	for _, definition := range h[itemName{item.Part, item.Name}] {
		if ljson.Equal(definition, item.Definition) {
			return true
		}
	}
	return false
}

func listsOf(c *catalog.Catalog) [4]catalog.List {
	return [...]catalog.List{c.Tools, c.Prompts, c.Resources, c.Templates}
}

// compareOtherListings compares each definition that the new side has outside its
// catalogs, and the old side has nowhere. A server can list one thing to begin with,
// and another once it is in use.
func (c *comparison) compareOtherListings(past history, olds, news []*catalog.Catalog) {
	done := history{}
	for _, compared := range news {
		done.add(listed.Item{Part: listed.Server, Name: listed.Instructions, Definition: compared.Instructions})
		for i, list := range listsOf(compared) {
			for _, e := range list.Entries {
				done.add(listed.Entry(listed.Part(i), e.Definition))
			}
		}
	}
	var others []listed.Sighting
	newest := map[listed.Part]*cassette.Session{}
	for seen := range listed.In(c.after.Cassette) {
		newest[seen.Part] = seen.Session
		if seen.Part < listed.Apps && seen.Name != listed.ServerInfo && done.add(seen.Item) && !past.has(seen.Item) {
			others = append(others, seen)
		}
	}
	for _, seen := range others {
		pair := catalogs{c, catalogFor(seen, olds), catalogFor(seen, news)}
		start := len(c.findings)
		pair.compareSighting(seen)
		for i := start; i < len(c.findings); i++ {
			f := &c.findings[i]
			f.Message += fmt.Sprintf(" (as listed in exchange %d)", seen.Exchange)
			// What an earlier session saw breaks no caller now, but a model has read it.
			if f.Level == finding.Error && f.Category != finding.Security && seen.Session != newest[seen.Part] {
				f.Level = finding.Warning
			}
		}
	}
}

// catalogFor returns the catalog of a sighting's era, or else the other, or an empty one.
func catalogFor(seen listed.Sighting, all []*catalog.Catalog) *catalog.Catalog {
	best := &catalog.Catalog{}
	for i, c := range all {
		if i == 0 || c.Modern() == revision.IsModern(seen.Session.Protocol) {
			best = c
		}
	}
	return best
}

func (c catalogs) compareSighting(seen listed.Sighting) {
	if seen.Part == listed.Server {
		if c.before.Capabilities.Exists() {
			c.compareInstructions(serverEntry(c.after, c.before.Instructions, seen.Definition))
		}
		return
	}
	kind, before := seen.Part.Kind(), listsOf(c.before)[seen.Part]
	old, found := before.Find(seen.Name)
	e := entry{target{kind, seen.Name}, old.Definition, seen.Definition}
	switch {
	case !before.Known, found && c.equalEntries(kind, e.before, e.after):
		return
	case found:
		c.compareEntry(e)
	case kind != finding.Resource: // resources come and go as a matter of course
		c.reportGoneAndAdded(nil, []entry{e})
	}
	c.scanText(e)
	hosts := hostCheck{catalogs: c}
	hosts.tool(e)
}
