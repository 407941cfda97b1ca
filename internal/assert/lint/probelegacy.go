package lint

import (
	"net/http"
	"strings"
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/transport/sse"
)

// probeLegacy probes the revisions that begin with initialize.
func (p *prober) probeLegacy() {
	protocol := p.catalog.Protocol
	initialize := post("initialize", ljson.NewInt(1), revision.Initialize, ljson.NewObject(
		ljson.M("protocolVersion", ljson.NewString(protocol)), ljson.M("capabilities", ljson.NewObject()), ljson.M("clientInfo", clientInfo())))
	r, ok := p.send(initialize)
	if !ok || r.status/100 == 4 && p.probeOldTransport(initialize) || !p.accepted(r) {
		return
	}
	session := r.header.Get(revision.HeaderSession)
	within := func(request probe) probe {
		return request.with(request.what, revision.HeaderSession, session).with(request.what, revision.HeaderVersion, protocol)
	}
	if r, ok := p.send(within(post("a notification", nil, revision.Initialized, nil))); ok && r.ok() &&
		p.expect(httpNotification, r, http.StatusAccepted) && !r.empty {
		p.add(httpNotification, p.site(r.what), "%s with a body, and must get none", r)
	}
	ping := within(post("ping", ljson.NewInt(2), revision.Ping, nil))
	p.probeOrigin(ping)
	if protocol >= revision.V20250618 {
		p.try(httpVersion, ping.with("an invalid MCP-Protocol-Version", revision.HeaderVersion, "1999-01-01"), http.StatusBadRequest)
	}
	if session != "" {
		p.probeSessionID(ping, session)
	}
	p.probeGet(ping)
	if session != "" {
		p.probeDelete(ping)
	}
}

// streamWait is how long a GET is waited for. Silence is no fault: a server may
// hold back the headers of a stream until its first event.
const streamWait = 2 * time.Second

func (p *prober) probeGet(ping probe) {
	r, err := p.roundTrip(ping.as("GET", http.MethodGet).with("GET", "Accept", sse.ContentType), min(p.endpoint.Timeout, streamWait))
	if err == nil && !r.inconclusive() && r.status != http.StatusMethodNotAllowed && !(r.ok() && sse.IsStream(r.header)) {
		p.add(httpGet, p.site(r.what), "%s, in place of an event stream or 405", r)
	}
}

// probeOldTransport reports whether the endpoint is the event stream of HTTP+SSE,
// whose only rule for servers is the one on Origin.
func (p *prober) probeOldTransport(request probe) bool {
	stream := request.as("GET", http.MethodGet).with("GET", "Accept", sse.ContentType)
	if r, ok := p.send(stream); !ok || !r.ok() || !sse.IsStream(r.header) {
		return false
	}
	p.retired("HTTP+SSE", nil, "the server uses the HTTP+SSE transport, which %s replaced with Streamable HTTP", revision.V20250326)
	p.probeOrigin(stream)
	return true
}

func (p *prober) probeSessionID(ping probe, session string) {
	if strings.ContainsFunc(session, func(r rune) bool { return r < '!' || r > '~' }) {
		p.add(httpSession, p.site("session id"), "the session id has characters that are not visible ASCII")
	}
	// A server need not insist on the id.
	if r, ok := p.send(ping.with("a request without its session id", revision.HeaderSession, "")); ok && !r.ok() {
		p.expect(httpSessionAdvice, r, http.StatusBadRequest)
	}
}

func (p *prober) probeDelete(ping probe) {
	p.silent = false // the session is ours to end, whatever came before
	switch r, ok := p.send(ping.as("DELETE", http.MethodDelete)); {
	case !ok:
	case r.ok():
		ping.what = "a request in a deleted session"
		p.try(httpSession, ping, http.StatusNotFound)
	default:
		p.expect(httpSessionAdvice, r, http.StatusMethodNotAllowed)
	}
}
