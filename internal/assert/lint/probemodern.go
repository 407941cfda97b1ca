package lint

import (
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/mcpreel/mcpreel/internal/buildinfo"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/transport/sse"
)

// unknownRevision sorts after every real one.
const unknownRevision = "2999-01-01"

func clientInfo() ljson.Value {
	return ljson.NewObject(ljson.M("name", ljson.NewString("mcpreel-lint")), ljson.M("version", ljson.NewString(buildinfo.Version())))
}

func modernRequest(what, protocol, method string, params ...ljson.Member) probe {
	meta := ljson.NewObject(
		ljson.M(revision.MetaProtocolVersion, ljson.NewString(protocol)),
		ljson.M(revision.MetaClientCapabilities, ljson.NewObject()),
		ljson.M(revision.MetaClientInfo, clientInfo()))
	request := post(what, ljson.NewInt(1), method, ljson.NewObject(append(params, ljson.M("_meta", meta))...))
	return request.with(what, revision.HeaderVersion, protocol).with(what, revision.HeaderMethod, method)
}

// probeModern probes revision 2026-07-28. only says that the server speaks no
// legacy revision, which would give a request without its headers a meaning.
func (p *prober) probeModern(only bool) {
	protocol := p.catalog.Protocol
	valid := modernRequest("a valid request", protocol, revision.Discover)
	r, ok := p.send(valid)
	if !ok || !p.accepted(r) {
		return
	}
	if sse.IsStream(r.header) && !strings.EqualFold(r.header.Get("X-Accel-Buffering"), "no") {
		p.add(httpBuffering, p.site(r.what), `an event stream lacks the header "X-Accel-Buffering: no", so a proxy may hold its events back`)
	}
	p.probeOrigin(valid)
	p.try(httpHeaderRequired, valid.with("a request without Mcp-Method", revision.HeaderMethod, ""), http.StatusBadRequest, jsonrpc.CodeHeaderMismatch)
	p.try(httpHeaderMismatch, valid.with("a request whose Mcp-Method is not its method", revision.HeaderMethod, revision.ListPrompts),
		http.StatusBadRequest, jsonrpc.CodeHeaderMismatch)
	p.probeVersions(valid)
	p.probeName()
	if offersTasks(protocol, p.catalog.Capabilities) {
		p.probeTaskName()
	}
	p.try(httpUnknownMethod, modernRequest("an unknown method", protocol, "mcpreel/lint"), http.StatusNotFound, jsonrpc.CodeMethodNotFound)

	bare := valid
	bare.what = "a request without clientCapabilities"
	bare.body = valid.body.WithAt([]string{"params", "_meta", revision.MetaClientCapabilities}, nil)
	p.try(httpMetaRequired, bare, http.StatusBadRequest, jsonrpc.CodeInvalidParams)
	if only {
		p.probeLeftovers(valid)
	}
}

func (p *prober) probeVersions(valid probe) {
	unknown := modernRequest("an unknown revision", unknownRevision, revision.Discover)
	if r, ok := p.send(unknown); ok && p.expect(httpVersion, r, http.StatusBadRequest, jsonrpc.CodeUnsupportedVersion) &&
		r.message.Error.Get("data", "supported").Len() == 0 {
		p.add(httpVersion, p.site(r.what), "%s, and no list of the supported revisions", r)
	}
	// The body's revision is also unsupported, which the server may see first.
	p.try(httpHeaderMismatch, unknown.with("a request whose MCP-Protocol-Version is not its revision", revision.HeaderVersion, valid.header.Get(revision.HeaderVersion)),
		http.StatusBadRequest, jsonrpc.CodeHeaderMismatch, jsonrpc.CodeUnsupportedVersion)
}

// probeName asks for a prompt or a resource that does not exist, since those are
// the requests besides tools/call that carry Mcp-Name.
func (p *prober) probeName() {
	method, key, name := revision.GetPrompt, "name", probeName
	if !p.catalog.Capabilities.Get("prompts").Exists() && p.catalog.Capabilities.Get("resources").Exists() {
		method, key, name = revision.ReadResource, "uri", "mcpreel-lint:probe"
	}
	wrapped := func(text string) string { return "=?base64?" + base64.StdEncoding.EncodeToString([]byte(text)) + "?=" }
	request := modernRequest("a request without Mcp-Name", p.catalog.Protocol, method, ljson.M(key, ljson.NewString(name)))
	r, ok := p.send(request)
	if !ok || r.code() == jsonrpc.CodeMethodNotFound { // a server with only tools may never look at the header
		return
	}
	p.expect(httpHeaderRequired, r, http.StatusBadRequest, jsonrpc.CodeHeaderMismatch)
	r, ok = p.send(request.with("a request whose Mcp-Name is not its "+key, revision.HeaderName, "other"))
	if !ok || !p.expect(httpHeaderMismatch, r, http.StatusBadRequest, jsonrpc.CodeHeaderMismatch) {
		return
	}
	p.try(httpHeaderBase64, request.with("a wrong Mcp-Name in base64", revision.HeaderName, wrapped("other")), http.StatusBadRequest, jsonrpc.CodeHeaderMismatch)
	if r, ok := p.send(request.with("the right Mcp-Name in base64", revision.HeaderName, wrapped(name))); ok && r.code() == jsonrpc.CodeHeaderMismatch {
		p.add(httpHeaderBase64, p.site(r.what), "%s, so the server does not decode it", r)
	}
}

func (p *prober) probeLeftovers(valid probe) {
	p.try(httpHeaderRequired, valid.with("a request without MCP-Protocol-Version", revision.HeaderVersion, ""), http.StatusBadRequest, jsonrpc.CodeHeaderMismatch)
	p.try(httpLeftovers, valid.as("GET", http.MethodGet), http.StatusMethodNotAllowed)
	p.try(httpLeftovers, valid.as("DELETE", http.MethodDelete), http.StatusMethodNotAllowed)
	switch r, ok := p.send(valid.with("a request with a session id", revision.HeaderSession, "mcpreel-lint")); {
	case !ok:
	case r.header.Get(revision.HeaderSession) != "":
		p.add(httpLeftovers, p.site(r.what), "an answer has an Mcp-Session-Id, and this revision has no sessions")
	default:
		p.expect(httpLeftovers, r, http.StatusOK)
	}
}
