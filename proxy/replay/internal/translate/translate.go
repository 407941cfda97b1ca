// Package translate respells a server's messages for a client of another MCP
// revision. Its functions are pure, and work on bodies as a cassette stores
// them. What the other revision has no way to say is an error.
package translate

import (
	"fmt"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/extension"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// Route leads from the revision of a recording to that of a client. "" is an
// unknown revision: a legacy one as From, and one that takes anything as To.
type Route struct {
	From, To string
	// ServerInfo is put in modern results, which each name their server.
	ServerInfo ljson.Value
}

// Needed reports whether messages may have to change on the way. Within the
// legacy era, a newer revision takes all that an older one says.
func (r Route) Needed() bool { return r.CrossesEras() || r.To != "" && r.To < r.From }

// CrossesEras reports whether one end is modern and the other legacy.
func (r Route) CrossesEras() bool {
	return r.To != "" && revision.IsModern(r.From) != revision.IsModern(r.To)
}

func (r Route) lacks(what string) error { return fmt.Errorf("revision %s has no %s", r.To, what) }

// codeURLElicitation is the error by which 2025-11-25 alone sends a user to a URL.
const codeURLElicitation = -32042

// Response translates the answer to a request for method.
func (r Route) Response(method string, body ljson.Value) (ljson.Value, error) {
	if !r.Needed() {
		return body, nil
	}
	result := body.Get("result")
	if !result.Exists() {
		return r.failure(body)
	}
	if strings.HasPrefix(method, "tasks/") || result.Get("resultType").Is("task") || method == revision.CallTool && result.Get("task", "taskId").Exists() {
		return nil, r.lacks("tasks of the kind that " + r.From + " has")
	}
	if revision.IsModern(r.To) {
		return body.With("result", Modern(method, result, r.ServerInfo)), nil
	}
	result, err := r.legacy(method, result)
	return body.With("result", result), err
}

func (r Route) failure(body ljson.Value) (ljson.Value, error) {
	switch code, _ := body.Get("error", "code").Int(); {
	case code == codeURLElicitation:
		return nil, r.lacks("error that asks for a visit to a URL")
	case code == jsonrpc.CodeResourceNotFound && revision.IsModern(r.To):
		return body.WithAt([]string{"error", "code"}, ljson.NewInt(jsonrpc.CodeInvalidParams)), nil
	}
	return body, nil
}

// Modern adds to a result the fields that the modern era requires and that it
// lacks. Nothing is known of its freshness, so it is not to be cached.
func Modern(method string, result, serverInfo ljson.Value) ljson.Value {
	result = fill(result, ljson.Value(`"complete"`), "resultType")
	if revision.IsCacheable(method) && result.Get("resultType").Is("complete") {
		result = fill(fill(result, ljson.Value("0"), "ttlMs"), ljson.Value(`"private"`), "cacheScope")
	}
	return fill(result, serverInfo, "_meta", revision.MetaServerInfo)
}

func fill(v, value ljson.Value, keys ...string) ljson.Value {
	if v.Get(keys...).Exists() {
		return v
	}
	return v.WithAt(keys, value)
}

// withoutMeta removes a key of _meta, and _meta itself if that empties it.
func withoutMeta(v ljson.Value, key string) ljson.Value {
	meta := v.Get("_meta")
	if !meta.Get(key).Exists() {
		return v
	}
	if meta.Len() == 1 {
		return v.Without("_meta")
	}
	return v.With("_meta", meta.Without(key))
}

func (r Route) legacy(method string, result ljson.Value) (ljson.Value, error) {
	if revision.IsModern(r.From) {
		result = withoutMeta(result.Without("resultType", "ttlMs", "cacheScope"), revision.MetaServerInfo)
	}
	switch method {
	case revision.ListTools:
		return result.With("tools", legacyTools(result.Get("tools"))), nil
	case revision.GetPrompt:
		return result, r.messages(result.Get("messages"))
	case revision.CallTool:
		// Only an object can be structured content here. The text blocks repeat it.
		if result.Get("structuredContent").Kind() != ljson.Object {
			result = result.Without("structuredContent")
		}
		return result, r.blocks(result.Get("content"))
	}
	return result, nil
}

// legacyTools narrows schemas to what the legacy era allows: an output is an
// object, and so is the schema of each property.
func legacyTools(tools ljson.Value) ljson.Value {
	return ljson.Rewrite(tools, func(path ljson.Path, v ljson.Value) ljson.Value {
		if len(path) == 0 {
			return nil
		}
		if !v.Get("outputSchema", "type").Is("object") {
			v = v.Without("outputSchema")
		}
		for _, side := range []string{"inputSchema", "outputSchema"} {
			for name, schema := range v.Get(side, "properties").Members() {
				if schema.True() {
					v = v.WithAt([]string{side, "properties", name}, ljson.Value(`{}`))
				} else if schema.Kind() == ljson.Bool {
					v = v.WithAt([]string{side, "properties", name}, ljson.Value(`{"not":{}}`))
				}
			}
		}
		return v
	})
}

func (r Route) messages(list ljson.Value) error {
	for _, message := range list.Elements() {
		content := message.Get("content")
		if content.Kind() != ljson.Array {
			content = ljson.NewArray(content)
		} else if r.To < revision.V20251125 {
			return r.lacks("messages of several content blocks")
		}
		if err := r.blocks(content); err != nil {
			return err
		}
	}
	return nil
}

func (r Route) blocks(list ljson.Value) error {
	for _, block := range list.Elements() {
		since := ""
		switch block.Get("type").Str() {
		case "audio":
			since = revision.V20250326
		case "resource_link":
			since = revision.V20250618
		case "tool_use", "tool_result":
			since = revision.V20251125
		}
		if r.To < since {
			return r.lacks(block.Get("type").Str() + " content")
		}
	}
	return nil
}

// Capabilities translates a server's capabilities. Tasks differ too much
// between the eras to be offered in the other one, and skills are modern only.
func (r Route) Capabilities(capabilities ljson.Value) ljson.Value {
	switch {
	case !r.CrossesEras():
		return capabilities
	case revision.IsModern(r.To):
		return capabilities.Without("tasks")
	}
	if kept := capabilities.Get("extensions").Without(extension.Tasks, extension.Skills); kept.Len() > 0 {
		return capabilities.With("extensions", kept)
	}
	return capabilities.Without("extensions")
}
