// Package subject says which entry of a catalog a request uses, as findings name it.
package subject

import (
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
