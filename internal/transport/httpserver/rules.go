package httpserver

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// checkLegacyVersion applies "Protocol Version Header" of
// https://modelcontextprotocol.io/specification/2025-11-25/basic/transports:
// the header may be missing, but not invalid or unsupported. agreed is the
// session's revision.
func (h *Handler) checkLegacyVersion(header http.Header, agreed string) *refusal {
	version, supported := header.Get(revision.HeaderVersion), revision.All
	if h.options.Protocol != "" {
		supported = []string{h.options.Protocol}
	}
	if version == "" || version == agreed || slices.Contains(supported, version) {
		return nil
	}
	return refuse(http.StatusBadRequest, "unsupported %s %q; this server supports %s",
		revision.HeaderVersion, version, strings.Join(supported, ", "))
}

// checkBatch refuses a batch in a revision that has none: 2025-06-18 removed them.
func checkBatch(p *post, version string) *refusal {
	if p.batch && version >= revision.V20250618 {
		return reject(ljson.Value("null"), jsonrpc.CodeInvalidRequest, "revision %s has no batches", version)
	}
	return nil
}

// checkModern applies "Request Metadata" of
// https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/streamable-http,
// and the rule of basic/index on the fields that each request must have in _meta.
func (h *Handler) checkModern(header http.Header, p *post) *refusal {
	m := p.messages[0]
	switch {
	case p.batch:
		return checkBatch(p, revision.V20260728)
	case m.IsResponse():
		return reject(nil, jsonrpc.CodeInvalidRequest, "a client sends no responses in revision %s", revision.V20260728)
	case m.IsNotification():
		return nil // the revision defines no headers for one
	}
	if refused := checkHeaderValues(header, m.ID); refused != nil {
		return refused
	}
	inHeader, inBody := header.Get(revision.HeaderVersion), revision.Of(m.Params)
	switch {
	case inBody == "":
		return reject(m.ID, jsonrpc.CodeInvalidParams, "missing or invalid _meta field %q", revision.MetaProtocolVersion)
	case inHeader != inBody:
		return reject(m.ID, jsonrpc.CodeHeaderMismatch, "header mismatch: %s is %q, but _meta has %q",
			revision.HeaderVersion, inHeader, inBody)
	}
	err := mcp.ValidateStandardHeaders(header.Get, inHeader, mcp.MCPMethod(m.Method), json.RawMessage(m.Params))
	if err == nil && m.Method == revision.CallTool {
		err = h.params.check(header, m.Params)
	} else if err == nil && revision.NameField(m.Method) == "taskId" {
		err = checkTaskName(header, m.Params.Get("taskId").Str())
	}
	switch {
	case err != nil:
		return reject(m.ID, jsonrpc.CodeHeaderMismatch, "%v", err)
	case m.Params.Get("_meta", revision.MetaClientCapabilities).Kind() != ljson.Object:
		return reject(m.ID, jsonrpc.CodeInvalidParams, "missing or invalid _meta field %q", revision.MetaClientCapabilities)
	}
	return nil
}

// checkTaskName applies the rule of the tasks extension that Mcp-Name is the task's id.
func checkTaskName(header http.Header, id string) error {
	if name, _ := mcp.DecodeHeaderValue(header.Get(revision.HeaderName)); name != id {
		return fmt.Errorf("header mismatch: %s is %q, but taskId is %q", revision.HeaderName, name, id)
	}
	return nil
}

// checkHeaderValues refuses a mirrored header that two readers could take for
// different values.
func checkHeaderValues(header http.Header, id ljson.Value) *refusal {
	for name, values := range header {
		if name != revision.HeaderVersion && name != revision.HeaderMethod && name != revision.HeaderName &&
			!strings.HasPrefix(name, revision.HeaderParamPrefix) {
			continue
		}
		if len(values) > 1 {
			return reject(id, jsonrpc.CodeHeaderMismatch, "header mismatch: %s is repeated", name)
		}
		if strings.ContainsFunc(values[0], func(r rune) bool { return r > '~' || r < ' ' && r != '\t' }) {
			return reject(id, jsonrpc.CodeHeaderMismatch, "header mismatch: %s has characters that need base64", name)
		}
	}
	return nil
}

// paramHeaders knows which arguments of each tool are mirrored in headers.
type paramHeaders struct {
	fallback func(tool string) ljson.Value
	byTool   sync.Map // name → []mcp.ParamHeaderBinding
}

// learn takes the result of a tools/list: the client goes by what it was last told.
func (p *paramHeaders) learn(result ljson.Value) {
	for _, tool := range result.Get("tools").Elements() {
		p.byTool.Store(tool.Get("name").Str(), bindingsOf(tool.Get("inputSchema")))
	}
}

func bindingsOf(schema ljson.Value) []mcp.ParamHeaderBinding {
	marks := revision.HeaderMarks(schema)
	if !marks.Exists() {
		return nil
	}
	return mcp.ExtractParamHeaderBindings(&mcp.Tool{RawInputSchema: json.RawMessage(marks)})
}

func (p *paramHeaders) bindings(tool string) []mcp.ParamHeaderBinding {
	known, ok := p.byTool.Load(tool)
	if !ok {
		if p.fallback == nil {
			return nil
		}
		schema := p.fallback(tool)
		if !schema.Exists() {
			return nil
		}
		known, _ = p.byTool.LoadOrStore(tool, bindingsOf(schema))
	}
	return known.([]mcp.ParamHeaderBinding)
}

func (p *paramHeaders) check(header http.Header, params ljson.Value) error {
	lookup := func(name string) (string, bool) { return header.Get(name), header.Values(name) != nil }
	return mcp.ValidateParamHeadersWithBindings(lookup, p.bindings(params.Get("name").Str()), json.RawMessage(params))
}

// statusOf returns the HTTP status of a response that nothing came before.
func (h *Handler) statusOf(request, response jsonrpc.Message) int {
	if !response.Error.Exists() {
		return http.StatusOK
	}
	if h.options.Status != nil {
		if status := h.options.Status(request, response); status != 0 {
			return status
		}
	}
	status := revision.Status(revision.Of(request.Params) != "", response.Raw)
	if request.Method == revision.Discover && status == http.StatusNotFound {
		// Every modern server has this method, so this one is legacy, and 400
		// is what sends a client back to initialize.
		return http.StatusBadRequest
	}
	return status
}
