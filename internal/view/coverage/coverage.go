// Package coverage says which parts of a server's catalog recorded calls exercise.
package coverage

import (
	"errors"
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/listed"
	"github.com/mcpreel/mcpreel/internal/schema"
)

// Coverage is what some cassettes of one server exercise.
type Coverage struct {
	// Percent is rounded down to a tenth, so that 100 means all.
	Percent float64 `json:"percent"`
	Covered int     `json:"covered"`
	Total   int     `json:"total"`
	Groups  []Group `json:"groups"`
	// Uncounted says what is left out of Total, and why.
	Uncounted []string `json:"uncounted"`
}

// Group is the items of one sort.
type Group struct {
	Name    string `json:"name"`
	Covered []Item `json:"covered"`
	Missed  []Item `json:"missed"`
}

// Item is a tool, prompt, resource or template, or a part of one.
type Item struct {
	Name      string      `json:"name"`
	Parameter string      `json:"parameter,omitempty"`
	Value     ljson.Value `json:"value,omitempty"`
}

// The positions of the groups.
const (
	tools = iota
	parameters
	enumValues
	errorPaths
	prompts
	resources
)

// use is a request that the server answered.
type use struct {
	arguments ljson.Value
	failed    bool
}

// Of returns the coverage of the cassettes together. Where several list an entry, the
// last one's counts.
func Of(cassettes ...*cassette.Cassette) (Coverage, error) {
	c := Coverage{Uncounted: []string{}}
	for _, name := range []string{"tools", "parameters", "enum values", "error paths", "prompts", "resources"} {
		c.Groups = append(c.Groups, Group{name, []Item{}, []Item{}})
	}
	lists, uses := c.lists(cassettes), usesIn(cassettes)
	for _, tool := range lists[0].Entries {
		c.addTool(tool, uses[revision.CallTool][tool.Name])
	}
	for _, prompt := range lists[1].Entries {
		made := uses[revision.GetPrompt][prompt.Name]
		c.add(prompts, Item{Name: prompt.Name}, slices.ContainsFunc(made, succeeded))
		for _, argument := range prompt.Definition.Get("arguments").Elements() {
			name := argument.Get("name").Str()
			c.add(parameters, Item{Name: "prompt " + prompt.Name, Parameter: name}, slices.ContainsFunc(made, func(u use) bool { return u.arguments.Get(name).Exists() }))
		}
	}
	reads := uses[revision.ReadResource]
	for _, resource := range lists[2].Entries {
		c.add(resources, Item{Name: resource.Name}, slices.ContainsFunc(reads[resource.Name], succeeded))
	}
	for _, template := range lists[3].Entries {
		read := false
		for uri, made := range reads {
			read = read || revision.ExpandsTo(template.Name, uri) && slices.ContainsFunc(made, succeeded)
		}
		c.add(resources, Item{Name: template.Name}, read)
	}
	if c.Total == 0 {
		return c, errors.New("no tool, prompt or resource is listed, so there is nothing to cover; add a cassette from `mcpreel snapshot`")
	}
	c.Percent = float64(1000*c.Covered/c.Total) / 10
	return c, nil
}

func succeeded(u use) bool { return !u.failed }

// lists joins the cassettes' lists, in the order of revision.Listings.
func (c *Coverage) lists(cassettes []*cassette.Cassette) (joined [len(revision.Listings)]catalog.List) {
	var offered [len(joined)]bool
	for _, recorded := range slices.Backward(cassettes) {
		of := catalog.Of(recorded)
		for i, list := range []catalog.List{of.Tools, of.Prompts, of.Resources, of.Templates} {
			offered[i] = offered[i] || of.Capabilities.Get(revision.Listings[i].Capability).Kind() > ljson.Null
			joined[i].Known = joined[i].Known || list.Known
			for _, entry := range list.Entries {
				if _, listed := joined[i].Find(entry.Name); !listed {
					joined[i].Entries = append(joined[i].Entries, entry)
				}
			}
		}
	}
	for i, l := range revision.Listings {
		if offered[i] && !joined[i].Known {
			c.Uncounted = append(c.Uncounted, "no answer to "+l.Method+" is recorded; add a cassette from `mcpreel snapshot`")
		}
	}
	return joined
}

// usesIn returns the answered requests by method, and then by name or URI.
func usesIn(cassettes []*cassette.Cassette) map[string]map[string][]use {
	uses := map[string]map[string][]use{revision.CallTool: {}, revision.GetPrompt: {}, revision.ReadResource: {}}
	for _, c := range cassettes {
		for _, session := range c.Sessions {
			for _, call := range session.Calls() {
				first, answer := call.Rounds[0], cassette.Exchange{Response: call.Answer()}
				code, _ := answer.Response.Get("error", "code").Int()
				ours := code == jsonrpc.CodeMiss || code == jsonrpc.CodeUnanswered || code == jsonrpc.CodeUnreachable
				if byName := uses[first.Method()]; byName != nil && answer.Answered() && !ours && !listed.IsSnapshotRead(session, first) {
					name := first.Params().Get("name").Str() + first.Params().Get("uri").Str()
					byName[name] = append(byName[name], use{first.Params().Get("arguments"), answer.Failed()})
				}
			}
		}
	}
	return uses
}

func (c *Coverage) add(group int, item Item, covered bool) {
	g := &c.Groups[group]
	if c.Total++; covered {
		c.Covered, g.Covered = c.Covered+1, append(g.Covered, item)
	} else {
		g.Missed = append(g.Missed, item)
	}
}

func (c *Coverage) addTool(tool catalog.Entry, made []use) {
	c.add(tools, Item{Name: tool.Name}, slices.ContainsFunc(made, succeeded))
	input, err := schema.Compile(tool.Definition.Get("inputSchema"), schema.Options{})
	if err != nil {
		c.Uncounted = append(c.Uncounted, "the inputSchema of "+tool.Name+" cannot be read: "+err.Error())
		return
	}
	sent, counted := map[string]bool{}, map[string]bool{}
	for _, u := range made {
		ljson.Walk(u.arguments, func(path ljson.Path, v ljson.Value) bool {
			name := schema.Parameter(path)
			sent[name], sent[name+"\x00"+string(v.Canonical())] = true, true
			return true
		})
	}
	once := func(group int, key string, item Item) {
		if !counted[key] {
			counted[key] = true
			c.add(group, item, sent[key])
		}
	}
	places, all := input.Places()
	if !all {
		c.Uncounted = append(c.Uncounted, "the innermost parameters of "+tool.Name+", whose inputSchema is recursive or very large")
	}
	for _, p := range places {
		name := schema.Parameter(p.Path)
		if len(p.Path) > 0 && p.Path[len(p.Path)-1].Index < 0 {
			once(parameters, name, Item{Name: tool.Name, Parameter: name})
		}
		for _, value := range p.Listed {
			once(enumValues, name+"\x00"+string(value.Canonical()), Item{tool.Name, name, value})
		}
	}
	// No call can be made to fail a tool that takes nothing.
	if failed := slices.ContainsFunc(made, func(u use) bool { return u.failed }); failed || len(counted) > 0 {
		c.add(errorPaths, Item{Name: tool.Name}, failed)
	}
}
