package lint

import (
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/tokens"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// The token costs above which a tool, and all tools together, are reported.
const (
	MaxToolTokens    = 1000
	MaxCatalogTokens = 10_000
)

// maxNameLength is the specification's advice for the name of a tool.
const maxNameLength = 128

func (l *linter) checkQuality() {
	if !l.best.Tools.Known && (l.best.Capabilities.Get("tools").Exists() || !l.best.Capabilities.Exists() && len(l.catalogs) == 0) {
		l.add(catalogUnknown, site{kind: finding.Server, near: l.best.Capabilities}, "the recording has no whole list of the server's tools, so they were not judged")
	}
	for _, c := range l.catalogs {
		for i, list := range []catalog.List{c.Tools, c.Prompts, c.Resources, c.Templates} {
			seen := map[string]bool{}
			for _, at := range sitesOf(kinds[i], list) {
				if seen[at.name] {
					l.add(nameDuplicate, at, "two %ss have this name, so a client can reach only one", at.kind)
				}
				seen[at.name] = true
				l.checkEntryQuality(at)
			}
		}
		l.checkTokens(c)
		l.checkHosts(c)
	}
}

// sitesOf leaves out entries with no name, which break the protocol.
func sitesOf(kind finding.Kind, list catalog.List) []site {
	var sites []site
	for _, e := range list.Entries {
		if e.Name != "" || e.Definition.Get("name").Is("") {
			sites = append(sites, site{value: e.Definition, kind: kind, name: e.Name})
		}
	}
	return sites
}

func (l *linter) checkEntryQuality(at site) {
	if description := at.get("description"); blank(description.value) {
		l.add(descriptionMissing, description, "the %s has no description", at.kind)
	}
	if title := at.get("title"); blank(title.value) && blank(at.value.Get("annotations", "title")) && (at.kind == finding.Tool || at.kind == finding.Prompt) {
		l.add(titleMissing, title, "the %s has no title, so hosts show its name", at.kind)
	}
	switch at.kind {
	case finding.Tool:
		l.checkToolQuality(at)
	case finding.Prompt:
		for _, argument := range at.get("arguments").elements() {
			if blank(argument.value.Get("description")) {
				l.add(parameterUndocumented, argument, "the argument %q has no description", argument.value.Get("name").Str())
			}
		}
	}
}

func (l *linter) checkToolQuality(at site) {
	if at.name == "" || len(at.name) > maxNameLength || strings.ContainsFunc(at.name, notInName) {
		l.add(nameIrregular, at.get("name"), `a tool's name should be 1 to %d letters, digits, "_", "-" and "."`, maxNameLength)
	}
	if annotations := at.get("annotations"); !ljson.HasAny(annotations.value, "readOnlyHint", "destructiveHint") {
		l.add(annotationsMissing, annotations, "the tool has neither readOnlyHint nor destructiveHint, so hosts take it for destructive")
	}
	if output := at.get("outputSchema"); !output.value.Exists() && !slices.Contains(l.options.TextOnly, at.name) {
		l.add(outputSchemaMissing, output, "the tool has no outputSchema")
	}
	input := at.get("inputSchema")
	parameters := input.get("properties")
	for name, parameter := range parameters.value.Members() {
		if !documented(input.value, parameter) {
			l.add(parameterUndocumented, parameters.member(name, parameter), "the parameter %q has no description", name)
		}
	}
}

var notInName = term.Outside("_-.")

// documented looks for a description where schema generators put one: on the
// parameter, on one of its alternatives, or on the definition that it refers to.
func documented(root, parameter ljson.Value) bool {
	places := slices.Concat([]ljson.Value{parameter}, parameter.Get("anyOf").List(), parameter.Get("oneOf").List(), parameter.Get("allOf").List())
	return slices.ContainsFunc(places, func(v ljson.Value) bool {
		return !blank(v.Get("description")) || !blank(ljson.AtReference(root, v.Get("$ref").Str()).Get("description"))
	})
}

func (l *linter) checkTokens(c *catalog.Catalog) {
	total := 0
	for _, at := range sitesOf(finding.Tool, c.Tools) {
		cost := tokens.OfTool(at.value)
		total += cost
		if cost > MaxToolTokens {
			l.add(tokenCost, at, "the tool costs about %d tokens in every request to the model; the limit is %d", cost, MaxToolTokens)
		}
	}
	if total > MaxCatalogTokens {
		l.add(tokenCost, site{kind: finding.Server, near: c.Tools.Entries[0].Definition, path: "/tools"},
			"the tools cost about %d tokens in every request to the model; the limit is %d", total, MaxCatalogTokens)
	}
}
