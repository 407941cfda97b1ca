package diff

import (
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// serverEntry is the server itself, pointing at the given values.
func serverEntry(of *catalog.Catalog, before, after ljson.Value) entry {
	return entry{target{finding.Server, of.ServerInfo.Get("name").Str()}, before, after}
}

func (c catalogs) compareServer() {
	before, after := c.before, c.after
	if !before.Capabilities.Exists() || !after.Capabilities.Exists() {
		return
	}
	c.compareInstructions(serverEntry(after, before.Instructions, after.Instructions))
	if e := serverEntry(after, before.ServerInfo, after.ServerInfo); e.before.Exists() && e.after.Exists() {
		for _, key := range changedKeys(e.before, e.after) {
			was, is := e.before.Get(key), e.after.Get(key)
			path := ljson.Below("/serverInfo", key)
			c.add(e, e.finding("metadata-changed", path, "serverInfo.%s %s", key, transition(was.String(), is.String())), is.String())
			c.reportSigns(e, path, "the server's "+key, was.Str(), is.Str())
		}
	}
	// The eras differ in their capabilities by design.
	if before.Modern() == after.Modern() {
		c.compareCapabilities(serverEntry(after, before.Capabilities, after.Capabilities), nil, before.Capabilities, after.Capabilities)
	}
}

func (c catalogs) compareInstructions(e entry) {
	if was, is := e.before.Str(), e.after.Str(); was != is && !c.equalEntries(finding.Server, ljson.NewString(was), ljson.NewString(is)) {
		c.compareText(e, "instructions-changed", "/instructions", "the text of the instructions", was, is)
		c.reportSigns(e, "/instructions", "the text of the instructions", was, is)
	}
}

func announced(capability ljson.Value) bool {
	return capability.Kind() > ljson.Null && (capability.Kind() != ljson.Bool || capability.True())
}

func (c catalogs) compareCapabilities(e entry, keys []string, before, after ljson.Value) {
	const maxDepth = 8
	for _, key := range changedKeys(before, after) {
		keys := append(slices.Clip(keys), key)
		name, path := strings.Join(keys, "."), "/capabilities"
		for _, key := range keys {
			path = ljson.Below(path, key)
		}
		switch was, is := before.Get(key), after.Get(key); {
		case was.Kind() == ljson.Object && is.Kind() == ljson.Object && len(keys) < maxDepth:
			c.compareCapabilities(e, keys, was, is)
		case announced(was) && announced(is):
			c.add(e, e.finding("metadata-changed", path, "the capability %s %s", name, transition(was.String(), is.String())), is.String())
		case announced(was) && string(was.Compact()) == "{}" && name == "experimental":
		case announced(was):
			c.add(e, e.finding("capability-removed", path, "the server no longer announces the capability %s", name))
		case announced(is):
			c.add(e, e.finding("capability-added", path, "the server now announces the capability %s", name))
		}
	}
}

// handshakes is what a recording shows of the revisions that its server speaks.
type handshakes struct {
	// asked holds the revisions that initialize requests named.
	asked []string
	// tried says, for the legacy era and the modern, whether it is known to have
	// been offered to the server. A snapshot offers both, and stores those spoken.
	tried map[bool]bool
	first ljson.Value
}

func handshakesOf(c *cassette.Cassette) handshakes {
	h := handshakes{tried: map[bool]bool{}}
	for _, s := range c.Sessions {
		for _, e := range s.Exchanges[:min(len(s.Exchanges), 3)] {
			method := e.Method()
			if !revision.IsHandshake(method) || !e.Answered() {
				continue
			}
			if !h.first.Exists() {
				h.first = e.Response
			}
			if asked := e.Params().Get("protocolVersion"); asked.Exists() {
				h.asked = append(h.asked, asked.Str())
			}
			h.tried[method == revision.Discover] = true
			if s.Snapshot && ljson.HasAny(e.Params(), "clientInfo", "_meta") {
				h.tried[false], h.tried[true] = true, true
			}
		}
	}
	return h
}

// compareRevisions calls a revision lost only if the new side was offered it, since
// a recording shows just what its client asked for.
func (c *comparison) compareRevisions(olds, news []*catalog.Catalog) {
	spoken := func(catalogs []*catalog.Catalog) (revisions []string) {
		for _, catalog := range catalogs {
			revisions = append(revisions, catalog.Revisions...)
		}
		slices.Sort(revisions)
		return slices.Compact(revisions)
	}
	before, after := spoken(olds), spoken(news)
	if len(before) == 0 || len(after) == 0 || slices.Equal(before, after) {
		return
	}
	was, is := handshakesOf(c.before.Cassette), handshakesOf(c.after.Cassette)
	e := serverEntry(news[len(news)-1], was.first, is.first)
	const path = "/protocolVersion"
	for _, lost := range before {
		modern := revision.IsModern(lost)
		era := slices.DeleteFunc(slices.Clone(after), func(r string) bool { return revision.IsModern(r) != modern })
		offered := func(asked string) bool {
			return asked == lost || len(era) > 0 && asked > lost && slices.Max(era) < lost
		}
		switch {
		case slices.Contains(after, lost) || !is.tried[modern]:
		case len(era) == 0:
			c.add(e, e.finding("revision-removed", path, "the server no longer speaks revision %s, only %s", lost, strings.Join(after, ", ")), lost)
		case modern || slices.ContainsFunc(is.asked, offered) || len(is.asked) == 0 && slices.Max(era) < lost:
			c.add(e, e.finding("revision-replaced", path, "the server now answers with revision %s in place of %s", strings.Join(era, ", "), lost), lost)
		}
	}
	for _, gained := range after {
		modern := revision.IsModern(gained)
		newer := !slices.ContainsFunc(before, func(r string) bool { return revision.IsModern(r) == modern && r >= gained })
		// It is news only if the old side could have shown it.
		if newer && was.tried[modern] &&
			(modern || slices.ContainsFunc(was.asked, func(asked string) bool { return asked >= gained }) || len(was.asked)+len(is.asked) == 0) {
			c.add(e, e.finding("revision-added", path, "the server now speaks revision %s", gained), gained)
		}
	}
}
