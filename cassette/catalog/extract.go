package catalog

import (
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// All returns the cassette's catalog for each era that it recorded, the legacy
// one first. Each list is the first complete listing in the newest session that
// has one.
func All(c *cassette.Cassette) []*Catalog {
	var all []*Catalog
	for _, modern := range []bool{false, true} {
		var newest *Catalog
		for _, s := range slices.Backward(c.Sessions) {
			if revision.IsModern(s.Protocol) == modern {
				newest = complete(newest, OfSession(s))
			}
		}
		if newest != nil {
			all = append(all, newest)
		}
	}
	return all
}

// Of returns the cassette's one best catalog: the modern one, unless only the
// legacy one has tools. With nothing recorded, all of its lists are unknown.
func Of(c *cassette.Cassette) *Catalog {
	best := &Catalog{}
	for _, catalog := range All(c) {
		if catalog.Tools.Known || !best.Tools.Known && (catalog.listed() || !best.listed()) {
			best = catalog
		}
	}
	return best
}

// complete fills the gaps of the newer catalog from an older one. Lists that
// were asked for under other client capabilities don't mix, so a newer session
// without tools gives way to an older one that has them.
func complete(newer, older *Catalog) *Catalog {
	switch {
	case newer == nil:
		return older
	case older == nil:
		return newer
	case !newer.listed() && older.listed():
		newer, older = older, newer
	case !ljson.Equal(newer.ClientCapabilities, older.ClientCapabilities):
		if !newer.Tools.Known && older.Tools.Known {
			return older
		}
		return newer
	}
	if !newer.Capabilities.Exists() && older.Capabilities.Exists() {
		newer.Revisions, newer.ServerInfo = older.Revisions, older.ServerInfo
		newer.Capabilities, newer.Instructions = older.Capabilities, older.Instructions
	}
	for i, list := range newer.lists() {
		if !list.Known {
			*list = *older.lists()[i]
		}
	}
	return newer
}

// OfSession returns the catalog that one session saw first, or nil if it has
// neither a handshake nor a complete listing.
func OfSession(s *cassette.Session) *Catalog {
	c := &Catalog{Protocol: s.Protocol}
	var pages [len(revision.Listings)]pager
	described := false
	for _, e := range s.Exchanges {
		method := e.Method()
		if !revision.IsHandshake(method) && !revision.IsListing(method) || !e.Answered() {
			continue
		}
		if revision.IsHandshake(method) {
			if !described && e.Result().Exists() && (method == revision.Discover) == c.Modern() {
				c.describe(e)
				described = true
			}
			continue
		}
		for i, l := range revision.Listings {
			if list := c.lists()[i]; l.Method == method && !list.Known && pages[i].add(l, e) {
				if asked := e.Params().Get("_meta", revision.MetaClientCapabilities); asked.Exists() && !c.listed() {
					c.ClientCapabilities = asked
				}
				*list = List{Known: true, Entries: pages[i].entries}
			}
		}
		if !c.ServerInfo.Exists() {
			c.ServerInfo = e.Result().Get("_meta", revision.MetaServerInfo)
		}
	}
	if !described && !c.listed() {
		return nil
	}
	// A snapshot asks for every list that the server announces.
	for i, l := range revision.Listings {
		if s.Snapshot && c.Capabilities.Kind() == ljson.Object && !c.Capabilities.Get(l.Capability).Exists() {
			c.lists()[i].Known = true
		}
	}
	return c
}

func (c *Catalog) describe(handshake *cassette.Exchange) {
	params, result := handshake.Params(), handshake.Result()
	c.Capabilities, c.Instructions = result.Get("capabilities"), result.Get("instructions")
	c.ServerInfo, c.ClientCapabilities = result.Get("serverInfo"), params.Get("capabilities")
	if handshake.Method() == revision.Initialize {
		c.Revisions = []string{c.Protocol}
		return
	}
	c.ClientCapabilities = params.Get("_meta", revision.MetaClientCapabilities)
	if info := result.Get("_meta", revision.MetaServerInfo); info.Exists() {
		c.ServerInfo = info
	}
	for _, v := range result.Get("supportedVersions").Elements() {
		c.Revisions = append(c.Revisions, v.Str())
	}
}

// pager follows one listing from page to page.
type pager struct {
	entries []Entry
	first   cassette.JSON // page
	next    cassette.JSON // the cursor that continues it; "" is a valid one
}

// add takes an answered list request, and reports whether it completes the
// listing. A server that does not know the method has an empty list.
func (p *pager) add(l revision.Listing, e *cassette.Exchange) bool {
	cursor := e.Params().Get("cursor")
	if cursor.Kind() != ljson.String {
		*p = pager{}
		if code, _ := e.Response.Get("error", "code").Int(); code == jsonrpc.CodeMethodNotFound {
			return true
		}
	} else if !ljson.Equal(cursor, p.next) {
		return false
	}
	result := e.Result()
	page := result.Get(l.Field)
	if page.Kind() != ljson.Array && page.Kind() != ljson.Null {
		return false
	}
	if !p.first.Exists() {
		p.first = page
	} else if cursor.Is("") && ljson.Equal(page, p.first) {
		return true // to this server, an empty cursor means that there is no more
	}
	for _, definition := range page.Elements() {
		p.entries = append(p.entries, Entry{Name: definition.Get(l.Key).Str(), Definition: definition})
	}
	p.next = result.Get("nextCursor")
	return p.next.Kind() != ljson.String
}
