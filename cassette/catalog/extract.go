package catalog

import (
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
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
	var pages [len(revision.Listings)]revision.Pager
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
			list := c.lists()[i]
			if l.Method != method || list.Known && !pages[i].Continues(e.Params()) {
				continue
			}
			if *list = (List{}); pages[i].Add(l, e.Params(), e.Response) {
				if asked := e.Params().Get("_meta", revision.MetaClientCapabilities); asked.Exists() && !c.listed() {
					c.ClientCapabilities = asked
				}
				list.Known = true
				for _, definition := range pages[i].Entries {
					list.Entries = append(list.Entries, Entry{Name: definition.Get(l.Key).Str(), Definition: definition})
				}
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
