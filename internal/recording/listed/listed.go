// Package listed finds all that a server ever said of itself in a cassette. A
// catalog has one listing of each kind, and a server may give another later.
package listed

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
)

// Part is a sort of item. The first four are in the order of revision.Listings.
type Part int

// The parts.
const (
	Tools Part = iota
	Prompts
	Resources
	Templates
	// Server has two items, named Instructions and ServerInfo.
	Server
	// Apps has what the content of an app's resource asks its host to allow.
	Apps
)

// The names of the items of Server.
const (
	Instructions = "instructions"
	ServerInfo   = "serverInfo"
)

// Kind returns what a finding calls an item of the part.
func (p Part) Kind() finding.Kind {
	return [...]finding.Kind{finding.Tool, finding.Prompt, finding.Resource, finding.Template, finding.Server, finding.Resource}[p]
}

// Names are what a user calls the four lists.
var Names = []string{"tools", "prompts", "resources", "templates"}

// ParseSkip returns the kinds that the values of --skip name.
func ParseSkip(names []string) (kinds []finding.Kind, err error) {
	for _, name := range names {
		i := slices.Index(Names, strings.TrimSuffix(name, "s")+"s") // a report says "resource"
		if i < 0 {
			return nil, fmt.Errorf("cannot skip the unknown kind %q (there are %s)%s", name, strings.Join(Names, ", "), suggest.Hint(name, Names))
		}
		kinds = append(kinds, Part(i).Kind())
	}
	return kinds, nil
}

// Item is one thing that a server said of itself.
type Item struct {
	Part       Part
	Name       string
	Definition ljson.Value
}

// Entry returns the item for an entry of one of the four lists.
func Entry(p Part, definition ljson.Value) Item {
	return Item{p, definition.Get(revision.Listings[p].Key).Str(), definition}
}

// GrantKeys are the keys of _meta.ui that widen an app's sandbox.
var GrantKeys = []string{"csp", "permissions", "domain"}

// App returns the item for a resource's entry or content. Its definition is {} if
// that asks for nothing.
func App(uri string, resource ljson.Value) Item {
	ui := resource.Get("_meta", "ui")
	var grants []ljson.Member
	for _, key := range GrantKeys {
		grants = append(grants, ljson.M(key, ui.Get(key)))
	}
	return Item{Apps, uri, ljson.NewObject(grants...)}
}

// Sighting is an item, and where a cassette has it.
type Sighting struct {
	Item
	Session *cassette.Session
	// Exchange counts from 1 through the whole cassette, as show does.
	Exchange int
}

// In yields the items of every handshake, page of a listing and read of an app, in
// the order of the recording.
func In(c *cassette.Cassette) iter.Seq[Sighting] {
	return func(yield func(Sighting) bool) {
		number := 0
		for _, s := range c.Sessions {
			for _, e := range s.Exchanges {
				number++
				for _, item := range itemsOf(e) {
					if !yield(Sighting{item, s, number}) {
						return
					}
				}
			}
		}
	}
}

func itemsOf(e *cassette.Exchange) (items []Item) {
	switch method := e.Method(); {
	case revision.IsHandshake(method):
		result := e.Result()
		for _, item := range []Item{
			{Server, Instructions, result.Get(Instructions)},
			{Server, ServerInfo, result.Get(ServerInfo)},
			{Server, ServerInfo, result.Get("_meta", revision.MetaServerInfo)},
		} {
			if item.Definition.Kind() > ljson.Null {
				items = append(items, item)
			}
		}
	case method == revision.ReadResource:
		if uri := e.Params().Get("uri").Str(); strings.HasPrefix(uri, "ui://") {
			for _, content := range e.Result().Get("contents").Elements() {
				items = append(items, App(uri, content))
			}
		}
	default:
		for i, l := range revision.Listings {
			if l.Method == method {
				for _, definition := range e.Result().Get(l.Field).Elements() {
					items = append(items, Entry(Part(i), definition))
				}
			}
		}
	}
	return items
}
