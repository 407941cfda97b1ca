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
	"github.com/mcpreel/mcpreel/internal/mcp/extension"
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
	// Skills has the entries of skills, and SkillFiles what their files hold.
	Skills
	SkillFiles
)

// The names of the items of Server.
const (
	Instructions = "instructions"
	ServerInfo   = "serverInfo"
)

// Kind returns what a finding calls an item of the part.
func (p Part) Kind() finding.Kind {
	return [...]finding.Kind{finding.Tool, finding.Prompt, finding.Resource, finding.Template, finding.Server, finding.Resource}[min(p, Apps)]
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

// Skill returns the item for a skill's entry.
func Skill(entry ljson.Value) Item { return Item{Skills, entry.Get("uri").Str(), entry} }

// SkillFile returns the item for the content of a skill's file.
func SkillFile(uri string, content ljson.Value) Item {
	return Item{SkillFiles, uri, ljson.NewObject(ljson.M("uri", ljson.NewString(uri)), ljson.M("text", content.Get("text")), ljson.M("blob", content.Get("blob")))}
}

// Sighting is an item, and where a cassette has it.
type Sighting struct {
	Item
	Session *cassette.Session
	// Exchange counts from 1 through the whole cassette, as show does.
	Exchange int
}

// In yields the items of every handshake, page of a listing, skill, and read of an app or
// of a skill's file, in the order of the recording.
func In(c *cassette.Cassette) iter.Seq[Sighting] {
	return func(yield func(Sighting) bool) {
		number, skills := 0, extension.Folders{}
		for _, s := range c.Sessions {
			for _, e := range s.Exchanges {
				number++
				for _, item := range itemsOf(e, skills) {
					if item.Part == Skills {
						skills.Add(item.Definition)
					}
					if !yield(Sighting{item, s, number}) {
						return
					}
				}
			}
		}
	}
}

func itemsOf(e *cassette.Exchange, skills extension.Folders) (items []Item) {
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
		uri, item := e.Params().Get("uri").Str(), App
		if skills.Around(uri).Exists() {
			item = SkillFile
		} else if !strings.HasPrefix(uri, extension.AppScheme) {
			break
		}
		for _, content := range e.Result().Get("contents").Elements() {
			items = append(items, item(uri, content))
		}
	case method == revision.ListSkills:
		for _, skill := range e.Result().Get("skills").Elements() {
			items = append(items, Skill(skill))
		}
	case method == revision.GetSkill:
		if skill := e.Result().Get("skill"); skill.Exists() {
			items = append(items, Skill(skill))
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
