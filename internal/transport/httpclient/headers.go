package httpclient

import (
	"encoding/json"
	"maps"
	"net/http"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/transport/sse"
)

// maxPages is how many pages of tools are read in search of one.
const maxPages = 1000

// headers returns the headers for posting m. In the modern era they repeat
// parts of the body. See
// https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/streamable-http#request-metadata
func (c *conn) headers(m jsonrpc.Message, s session) http.Header {
	h := s.header()
	h.Set("Content-Type", "application/json")
	h.Set("Accept", "application/json, "+sse.ContentType)
	if !revision.IsModern(s.version) || m.Method == "" {
		return h
	}
	h.Set(revision.HeaderMethod, m.Method)
	if field := revision.NameField(m.Method); field != "" && m.Params.Get(field).Kind() == ljson.String {
		name, _ := mcp.EncodeHeaderValue(m.Params.Get(field).Str())
		h.Set(revision.HeaderName, name)
	}
	if m.Method == revision.CallTool {
		for name, value := range c.tools.forCall(m.Params) {
			h.Set(name, value)
		}
	}
	return h
}

// toolHeaders knows the tools that want arguments repeated in headers.
type toolHeaders struct {
	mu    sync.Mutex
	tools map[string]*mcp.Tool
}

// learn takes a page of tools/list.
func (t *toolHeaders) learn(page ljson.Value) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.tools == nil {
		t.tools = map[string]*mcp.Tool{}
	}
	for _, tool := range page.Get("tools").Elements() {
		name, marks := tool.Get("name").Str(), revision.HeaderMarks(tool.Get("inputSchema"))
		if delete(t.tools, name); marks.Exists() {
			t.tools[name] = &mcp.Tool{Name: name, RawInputSchema: json.RawMessage(marks)}
		}
	}
}

func (t *toolHeaders) forCall(params ljson.Value) map[string]string {
	t.mu.Lock()
	tool := t.tools[params.Get("name").Str()]
	t.mu.Unlock()
	if tool == nil {
		return nil
	}
	return mcp.GenerateParamHeaders(tool, json.RawMessage(params))
}

// ParamHeaders returns the headers that repeat the arguments in a call of a tool.
func ParamHeaders(tool, params ljson.Value) map[string]string {
	var t toolHeaders
	t.learn(ljson.NewObject(ljson.M("tools", ljson.NewArray(tool))))
	return t.forCall(params)
}

// relist reads the server's tools, for a client that calls one without having
// listed it. It reports whether the call now has other headers.
func (c *conn) relist(call *post) bool {
	before := c.tools.forCall(call.first.Params)
	params := ljson.NewObject(ljson.M("_meta", call.first.Params.Get("_meta").Without(revision.MetaProgressToken)))
	for range maxPages {
		page, err := c.ask(call.ctx, jsonrpc.Call(revision.ListTools, params))
		next := page.Get("nextCursor")
		if err != nil || next.Kind() != ljson.String || ljson.Equal(next, params.Get("cursor")) {
			break
		}
		params = params.With("cursor", next)
	}
	return !maps.Equal(before, c.tools.forCall(call.first.Params))
}
