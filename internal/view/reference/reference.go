// Package reference writes a server's Markdown reference from a cassette. The
// page depends on nothing but the catalog and the recorded calls, and holds no
// date or version, so it changes only when they do.
package reference

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/extension"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/listed"
)

// HasCatalog reports whether c has a whole list of anything.
func HasCatalog(c *cassette.Cassette) bool {
	offered := catalog.Of(c)
	return offered.Tools.Known || offered.Prompts.Known || offered.Resources.Known || offered.Templates.Known
}

// Markdown returns the reference of the server that c recorded.
func Markdown(c *cassette.Cassette) string {
	offered := catalog.Of(c)
	p := page{examples: examplesOf(c), anchors: map[string]int{}}
	p.block("<!-- Written by `mcpreel docs`. Change the server, not this file. -->")
	p.heading(1, cmp.Or(offered.ServerInfo.Get("title").Str(), offered.ServerInfo.Get("name").Str(), "MCP server"))
	p.block(paragraphs(offered.ServerInfo.Get("description").Str()))
	if instructions := paragraphs(offered.Instructions.Str()); instructions != "" {
		p.heading(2, "Instructions")
		p.block(instructions)
	}
	p.entries("Tools", "Tool", offered.Tools, p.tool)
	p.entries("Prompts", "Prompt", offered.Prompts, p.prompt)
	p.resources("Resources", "URI", offered.Resources)
	p.resources("Resource templates", "URI template", offered.Templates)
	extras := listed.ExtrasOf(c)
	p.apps(extras)
	p.skills(extras)
	return strings.Join(p.blocks, "\n\n") + "\n"
}

type page struct {
	blocks   []string
	anchors  map[string]int
	examples map[subject][]*cassette.Exchange
}

func (p *page) block(markdown string) {
	if markdown != "" {
		p.blocks = append(p.blocks, markdown)
	}
}

// heading adds a heading, and returns the link to it that GitHub and GitLab make.
func (p *page) heading(level int, text string) string {
	p.block(strings.Repeat("#", level) + " " + plain(text))
	anchor := slug(text)
	if p.anchors[anchor]++; p.anchors[anchor] > 1 {
		anchor += fmt.Sprint("-", p.anchors[anchor]-1)
	}
	return "#" + anchor
}

// entries adds a table of contents, and then a section for each entry.
func (p *page) entries(title, kind string, list catalog.List, describe func(catalog.Entry)) {
	if len(list.Entries) == 0 {
		return
	}
	p.heading(2, title)
	contents := len(p.blocks)
	p.blocks = append(p.blocks, "")
	var rows [][]string
	for _, e := range list.Entries {
		link := p.heading(3, e.Name)
		description := e.Definition.Get("description").Str()
		rows = append(rows, []string{"[" + plain(e.Name) + "](" + link + ")", cell(cmp.Or(firstSentence(description), titleOf(e)))})
		if title := titleOf(e); title != "" && title != e.Name {
			p.block("**" + plain(title) + "**")
		}
		p.block(paragraphs(description))
		describe(e)
	}
	p.blocks[contents] = table([]string{kind, "Summary"}, rows)
}

func titleOf(e catalog.Entry) string {
	return strings.TrimSpace(cmp.Or(e.Definition.Get("title").Str(), e.Definition.Get("annotations", "title").Str()))
}

func (p *page) tool(e catalog.Entry) {
	p.block(hints(e.Definition))
	if app := extension.AppOf(e.Definition); app != "" {
		p.block("A host may show its result in the app " + code(app) + ".")
	}
	if !p.fields("Parameter", e.Definition.Get("inputSchema")) {
		p.block("It declares no parameters.")
	}
	p.fields("Result field", e.Definition.Get("outputSchema"))
	p.addExamples(subject{revision.CallTool, e.Name})
}

// hints spells what a tool says of its own behaviour.
func hints(tool ljson.Value) string {
	var said []string
	for _, hint := range []struct{ key, yes, no string }{
		{"readOnlyHint", "read-only", "writes"},
		{"destructiveHint", "destructive", "not destructive"},
		{"idempotentHint", "idempotent", "not idempotent"},
		{"openWorldHint", "reaches outside systems", "reaches no outside system"},
	} {
		if v := tool.Get("annotations", hint.key); v.True() {
			said = append(said, hint.yes)
		} else if v.Kind() == ljson.Bool {
			said = append(said, hint.no)
		}
	}
	switch tool.Get("execution", "taskSupport").Str() {
	case "required":
		said = append(said, "runs only as a task")
	case "optional":
		said = append(said, "can run as a task")
	}
	if said == nil {
		return ""
	}
	return "Marked as: " + strings.Join(said, ", ") + "."
}

// fields adds the table of a schema, and reports whether it has any rows.
func (p *page) fields(kind string, schema ljson.Value) bool {
	rows, whole := fieldsOf(schema)
	if len(rows) > 0 {
		p.block(table([]string{kind, "Type", "Required", "Description"}, rows))
	}
	if !whole {
		p.block("The schema goes on past what this table shows.")
	}
	return len(rows) > 0 || !whole
}

func (p *page) prompt(e catalog.Entry) {
	var rows [][]string
	for _, argument := range e.Definition.Get("arguments").Elements() {
		description := cmp.Or(argument.Get("description").Str(), argument.Get("title").Str())
		rows = append(rows, []string{code(argument.Get("name").Str()), yesOrNo(argument.Get("required").True()), cell(description)})
	}
	if rows == nil {
		p.block("It takes no arguments.")
	} else {
		p.block(table([]string{"Argument", "Required", "Description"}, rows))
	}
	p.addExamples(subject{revision.GetPrompt, e.Name})
}

func (p *page) resources(title, kind string, list catalog.List) {
	if len(list.Entries) == 0 {
		return
	}
	var rows [][]string
	for _, e := range list.Entries {
		get := func(key string) string { return e.Definition.Get(key).Str() }
		rows = append(rows, []string{code(e.Name), cell(cmp.Or(titleOf(e), get("name"))), code(get("mimeType")), cell(get("description"))})
	}
	p.heading(2, title)
	p.block(table([]string{kind, "Name", "Type", "Description"}, rows))
	for _, e := range list.Entries {
		p.addExamples(subject{revision.ReadResource, e.Name})
	}
}

func yesOrNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}
