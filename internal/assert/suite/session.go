package suite

import (
	"context"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/schema"
)

// session is one connection, and what is known of the server on it.
type session struct {
	client *client.Client
	inbox  *inbox
	tools  map[string]*tool // nil until they are listed
	// writers are the tests so far that called a tool which says that it writes.
	writers []string
	logging bool // whether a legacy server has been asked for its log
}

type tool struct {
	definition ljson.Value
	output     *schema.Schema
	outputErr  error
}

// tool returns the named tool, whose definition is missing if the server does
// not list it. It lists the tools again if they may have changed.
func (s *session) tool(ctx context.Context, c *client.Client, name string) (*tool, error) {
	if s.inbox.toolsChanged.Swap(false) || s.tools[name] == nil {
		list, err := c.Tools(ctx)
		if err != nil {
			return nil, err
		}
		s.tools = map[string]*tool{name: {}}
		for _, entry := range list.Entries {
			s.tools[entry.Name] = &tool{definition: entry.Definition}
		}
	}
	return s.tools[name], nil
}

// checkOutput returns what is wrong with a result under the tool's outputSchema,
// or "". Like the TypeScript SDK's client, it asserts formats, lets only an
// error go without structuredContent, and checks an error's if it has any.
func (t *tool) checkOutput(result ljson.Value) string {
	declared, content := t.definition.Get("outputSchema"), result.Get("structuredContent")
	if declared.Kind() <= ljson.Null || !content.Exists() && result.Get("isError").True() {
		return ""
	}
	if t.output == nil && t.outputErr == nil {
		t.output, t.outputErr = schema.Compile(declared, schema.Options{AssertFormats: true})
	}
	if t.outputErr != nil {
		return "the tool's outputSchema cannot be used: " + t.outputErr.Error()
	}
	if !content.Exists() {
		return "the tool has an outputSchema, and the result has no structuredContent"
	}
	if err := t.output.Validate(content); err != nil {
		return "$.structuredContent breaks the tool's outputSchema: " + err.Error()
	}
	return ""
}
