// Package subject says which entry of a catalog a request uses, as findings name it.
package subject

import (
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// Request returns the tool that a request calls, the prompt that it gets or the
// resource that it reads. For any other it returns the server, with the method
// for a name.
func Request(method string, params ljson.Value) (kind finding.Kind, name string) {
	switch method {
	case revision.CallTool:
		return finding.Tool, params.Get("name").Str()
	case revision.GetPrompt:
		return finding.Prompt, params.Get("name").Str()
	case revision.ReadResource:
		return finding.Resource, params.Get("uri").Str()
	}
	return finding.Server, method
}

// SeemsToRead reports whether a tool gives out what was there before. definition may be
// missing. Where it has no mark, the tool's name decides, which is enough to be careful
// by, and no reason to call it.
func SeemsToRead(name string, definition ljson.Value) bool {
	if mark := definition.Get("annotations", "readOnlyHint"); mark.Exists() {
		return mark.True()
	}
	has := func(verbs ...string) bool {
		return slices.ContainsFunc(verbs, func(verb string) bool { return strings.Contains(strings.ToLower(name), verb) })
	}
	return has("get", "list", "search", "find", "read", "query", "show", "describe", "fetch", "lookup", "view", "snapshot") &&
		!has("create", "add_", "write", "insert", "new", "update", "set_", "save", "start")
}
