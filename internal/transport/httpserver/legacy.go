package httpserver

import (
	"bytes"
	"net/http"

	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/transport/sse"
)

// legacySessionKey is the query parameter that names a session in the endpoint.
const legacySessionKey = "sessionId"

// serveLegacy is "HTTP with SSE" of
// https://modelcontextprotocol.io/specification/2024-11-05/basic/transports.
// A GET is the session and carries all that the server says; its first event
// names the address to POST to.
func (h *Handler) serveLegacy(w http.ResponseWriter, r *http.Request) *refusal {
	switch {
	case r.Method == http.MethodGet:
		return h.openLegacy(w, r)
	case r.Method == http.MethodPost && r.URL.Query().Has(legacySessionKey):
		return h.postLegacy(w, r)
	}
	// This is also how a client that tries Streamable HTTP first learns to fall back.
	return notAllowed("GET")
}

func (h *Handler) openLegacy(w http.ResponseWriter, r *http.Request) *refusal {
	if !accepts(r, mediaEvents) {
		return refuse(http.StatusNotAcceptable, "Accept must list %s", mediaEvents)
	}
	s := &session{feed: newStream(true)}
	if refused := h.sessions.open(r.Context(), h.sessions.dial, s); refused != nil {
		return refused
	}
	defer h.sessions.end(s)
	out := &events{w: w}
	out.write(sse.Event{Name: sse.Endpoint, Data: []byte(r.URL.EscapedPath() + "?" + legacySessionKey + "=" + s.id)})
	out.pump(r.Context(), s.feed)
	return nil
}

func (h *Handler) postLegacy(w http.ResponseWriter, r *http.Request) *refusal {
	s, _ := h.sessions.use(r.URL.Query().Get(legacySessionKey), true)
	if s == nil {
		return noSuchSession()
	}
	defer h.sessions.release(s)
	p, refused := readPost(w, r)
	if refused != nil {
		return refused
	}
	x := &exchange{r: r, post: p, session: s}
	if refused := h.injectFault(x); refused != nil {
		return refused
	}
	if x.cut {
		s.feed.push(item{data: jsonrpc.Encode(p.id(), jsonrpc.Success([]byte("{}"))), cut: true})
	}
	if err := x.send(p); err != nil {
		return unreachable(err).to(p.id())
	}
	w.WriteHeader(http.StatusAccepted)
	return nil
}

// legacyData returns a frame as the data of one event, unless it is noise.
func legacyData(frame link.Frame) (item, bool) {
	data := jsonrpc.Trim(frame.Data)
	if _, _, err := jsonrpc.Parse(data); err != nil {
		return item{data: bytes.TrimSpace(data)}, frame.For.Exists()
	}
	return item{data: oneLine(data)}, true
}
