package diff

import (
	"bytes"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/text/rename"
)

// catalogs is the comparison of one era's catalogs.
type catalogs struct {
	*comparison
	before, after *catalog.Catalog
}

func (c catalogs) hasTools() bool { return c.before.Tools.Known && c.after.Tools.Known }

func (c catalogs) compare() {
	c.compareServer()
	hosts := hostCheck{catalogs: c}
	for _, l := range []struct {
		kind          finding.Kind
		capability    string
		before, after catalog.List
	}{
		{finding.Tool, "tools", c.before.Tools, c.after.Tools},
		{finding.Prompt, "prompts", c.before.Prompts, c.after.Prompts},
		{finding.Resource, "resources", c.before.Resources, c.after.Resources},
		{finding.Template, "resources", c.before.Templates, c.after.Templates},
	} {
		beforeKnown := l.before.Known || withholds(c.before, c.after, l.capability)
		afterKnown := l.after.Known || withholds(c.after, c.before, l.capability)
		switch {
		case slices.Contains(c.Skip, l.kind):
		case beforeKnown && afterKnown:
			for _, e := range c.compareList(l.kind, l.before, l.after) {
				c.scanText(e)
				hosts.tool(e)
			}
		case len(l.before.Entries) > 0:
			c.note("%ss were not compared: the new side has no complete list of them", l.kind)
		case len(l.after.Entries) > 0:
			c.note("%ss were not compared: the old side has no complete list of them", l.kind)
		case l.kind == finding.Tool && !beforeKnown && !afterKnown && !c.after.Capabilities.Exists():
			c.note("tools were not compared: neither side has a complete list of them")
		}
	}
	hosts.finish()
}

// withholds reports whether a server does not announce a capability that its
// other version does. Nobody may ask it for those lists, so they count as empty.
func withholds(server, other *catalog.Catalog, capability string) bool {
	return server.Capabilities.Exists() && !announced(server.Capabilities.Get(capability)) &&
		announced(other.Capabilities.Get(capability))
}

// compareList reports the entries that went and came, and compares those that
// differ. It returns every entry whose definition is new.
func (c catalogs) compareList(kind finding.Kind, before, after catalog.List) (fresh []entry) {
	olds, news := c.byName(kind, before), c.byName(kind, after)
	var gone, added []entry
	for _, e := range before.Entries {
		if key := c.identity(kind, e.Name); news[key] == nil && same(olds[key][0], e.Definition) {
			gone = append(gone, entry{target{kind, e.Name}, e.Definition, nil})
		}
	}
	for _, item := range after.Entries {
		key := c.identity(kind, item.Name)
		e := entry{target{kind, item.Name}, nil, item.Definition}
		switch {
		case slices.ContainsFunc(olds[key], func(old ljson.Value) bool { return c.equalEntries(kind, old, e.after) }):
			continue
		case !same(news[key][0], e.after):
			c.add(e, e.finding("name-duplicated", "", "another %s has the same name and a different definition; only the first is compared", kind))
		case olds[key] == nil:
			added = append(added, e)
			continue
		default:
			e.before = olds[key][0]
			c.compareEntry(e)
		}
		fresh = append(fresh, e)
	}
	if kind == finding.Resource {
		var reissued []entry
		gone, added, reissued = c.pairReissued(gone, added)
		for _, e := range reissued {
			c.compareEntry(e)
		}
		fresh = append(fresh, reissued...)
	}
	return append(fresh, c.reportGoneAndAdded(gone, added)...)
}

func (c catalogs) compareEntry(e entry) {
	switch e.kind {
	case finding.Tool:
		c.compareTool(e)
	case finding.Prompt:
		c.comparePrompt(e)
	case finding.Resource:
		c.compareResource(e)
	default:
		c.compareFields(e)
	}
}

// equalEntries also passes over what the old side has learned, and over folders and
// ports, which a description may name.
func (c catalogs) equalEntries(kind finding.Kind, before, after ljson.Value) bool {
	key, method := "tools", revision.ListTools
	if kind == finding.Prompt {
		key, method = "prompts", revision.ListPrompts
	}
	listing := func(definition ljson.Value) ljson.Value {
		return jsonrpc.Success(ljson.NewObject(ljson.M(key, ljson.NewArray(definition))))
	}
	return c.equal(before, after) || c.aligner.SameByEvidence(jsonrpc.Call(method, nil), listing(before), listing(after))
}

// equal reports whether two definitions differ at most in what the user calls volatile.
func (c catalogs) equal(a, b ljson.Value) bool {
	return same(a, b) || ljson.Equal(c.Normalizer.MaskNamed(a), c.Normalizer.MaskNamed(b))
}

func same(a, b ljson.Value) bool { return bytes.Equal(a, b) }

func (c catalogs) byName(kind finding.Kind, list catalog.List) map[string][]ljson.Value {
	definitions := make(map[string][]ljson.Value, len(list.Entries))
	for _, e := range list.Entries {
		key := c.identity(kind, e.Name)
		definitions[key] = append(definitions[key], e.Definition)
	}
	return definitions
}

// identity returns what a client knows an entry by. A template's URIs don't
// depend on the names of the variables in its path.
func (c catalogs) identity(kind finding.Kind, name string) string {
	if kind == finding.Resource {
		return c.Normalizer.MaskNamed(ljson.NewString(name)).Str()
	}
	if kind != finding.Template {
		return name
	}
	parts := strings.Split(name, "{")
	for i, part := range parts[1:] {
		if variable, rest, ok := strings.Cut(part, "}"); ok && variable != "" && !strings.ContainsAny(variable, "+#./;?&,*:") {
			parts[i+1] = "}" + rest
		}
	}
	return strings.Join(parts, "{")
}

// reportGoneAndAdded reports removals, renames and additions. It returns added, in
// which a renamed entry has its old definition too.
func (c catalogs) reportGoneAndAdded(gone, added []entry) []entry {
	renames := findRenames(gone, added)
	for i, e := range gone {
		f := e.finding(string(e.kind)+"-removed", "", "the %s was removed", e.kind)
		if j, ok := renames[i]; ok {
			f = e.finding(string(e.kind)+"-renamed", "", "the %s %q was renamed to %q", e.kind, e.name, added[j].name)
			added[j].before, e.after = e.before, added[j].after
			for _, key := range changedKeys(e.before, e.after) {
				if strings.HasSuffix(key, "Schema") || key == "annotations" || key == "arguments" {
					f.Message += "; its " + key + pick(strings.HasSuffix(key, "s"), " differ too", " differs too")
				}
			}
		}
		f.Impact = impactOf(c.traffic[e.target], succeeded)
		if c.askedDifferently() {
			f.Level = finding.Warning
			f.Message += ", or is not offered under the other client capabilities that the new side was asked with"
			f.Hint = "record both sides with the same client, or compare the old side with the live server"
		}
		c.add(e, f)
	}
	for _, e := range added {
		if !e.before.Exists() {
			c.add(e, e.finding(string(e.kind)+"-added", "", "the %s is new", e.kind))
			c.checkSchemas(e)
		}
	}
	return added
}

func (c catalogs) askedDifferently() bool {
	before, after := c.before.ClientCapabilities, c.after.ClientCapabilities
	return before.Exists() && after.Exists() && !ljson.Equal(before, after)
}

func findRenames(gone, added []entry) map[int]int {
	if len(gone) == 0 || len(added) == 0 || gone[0].kind != finding.Tool && gone[0].kind != finding.Prompt {
		return nil
	}
	// describe also returns the names of each entry's parameters, as one text.
	describe := func(entries []entry) (items []rename.Item, parameters []string) {
		for _, e := range entries {
			definition := e.after
			if !definition.Exists() {
				definition = e.before
			}
			var names []string
			for name := range definition.Get("inputSchema", "properties").Members() {
				names = append(names, name)
			}
			for _, argument := range definition.Get("arguments").Elements() {
				names = append(names, argument.Get("name").Str())
			}
			slices.Sort(names)
			items = append(items, rename.Item{Name: e.name, Description: definition.Get("description").Str()})
			parameters = append(parameters, strings.Join(names, ","))
		}
		return items, parameters
	}
	olds, oldParameters := describe(gone)
	news, newParameters := describe(added)
	return rename.Match(olds, news, func(i, j int) float64 {
		switch {
		case oldParameters[i] != newParameters[j]:
			return 0
		case oldParameters[i] == "":
			return 0.5
		}
		return 1.5
	})
}
