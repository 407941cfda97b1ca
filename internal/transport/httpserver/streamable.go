package httpserver

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

func (h *Handler) serveStreamable(w http.ResponseWriter, r *http.Request) *refusal {
	version := r.Header.Get(revision.HeaderVersion)
	hasSession := r.Header.Get(revision.HeaderSession) != ""
	switch {
	case r.Method == http.MethodPost:
		return h.servePost(w, r)
	case revision.IsModern(version), !hasSession && (version == "" || h.options.SessionOptional):
		return notAllowed("POST")
	case r.Method != http.MethodGet && r.Method != http.MethodDelete:
		return notAllowed("GET, POST, DELETE")
	}
	s, _, refused := h.sessionOf(r)
	if refused != nil {
		return refused
	}
	defer h.sessions.release(s)
	if r.Method == http.MethodGet {
		return serveGet(w, r, s)
	}
	h.sessions.end(s)
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// sessionOf applies "Session Management" of
// https://modelcontextprotocol.io/specification/2025-11-25/basic/transports.
// The caller releases the session.
func (h *Handler) sessionOf(r *http.Request) (s *session, version string, refused *refusal) {
	id := r.Header.Get(revision.HeaderSession)
	if id == "" {
		return nil, "", refuse(http.StatusBadRequest, "the %s header is missing; send initialize first", revision.HeaderSession)
	}
	if s, version = h.sessions.use(id, false); s == nil {
		return nil, "", noSuchSession()
	}
	if refused = h.checkLegacyVersion(r.Header, version); refused != nil {
		h.sessions.release(s)
		return nil, "", refused
	}
	return s, version, nil
}

func serveGet(w http.ResponseWriter, r *http.Request, s *session) *refusal {
	if !accepts(r, mediaEvents) {
		return refuse(http.StatusNotAcceptable, "Accept must list %s", mediaEvents)
	}
	st := newStream(true)
	defer s.router.listen(st)()
	out := &events{w: w}
	out.comment()
	out.pump(r.Context(), st)
	return nil
}

func (h *Handler) servePost(w http.ResponseWriter, r *http.Request) *refusal {
	if !accepts(r, mediaEvents) && !accepts(r, mediaJSON) {
		return refuse(http.StatusNotAcceptable, "Accept must list %s and %s", mediaJSON, mediaEvents)
	}
	p, refused := readPost(w, r)
	if refused != nil {
		return refused
	}
	first, version := p.messages[0], r.Header.Get(revision.HeaderVersion)
	hasSession := r.Header.Get(revision.HeaderSession) != ""
	// With a session, a legacy body under an unknown revision is a legacy
	// request with a bad header, however that revision sorts.
	modern := revision.Of(first.Params) != "" ||
		revision.IsModern(version) && (!hasSession || slices.Contains(revision.All, version))
	switch {
	case modern:
		refused = h.checkModern(r.Header, p)
	case hasSession:
		return h.postInSession(w, r, p)
	case first.IsRequest() && first.Method == revision.Initialize && !p.batch:
		return h.initialize(w, r, p)
	case h.options.SessionOptional:
		refused = cmp.Or(h.checkLegacyVersion(r.Header, ""), checkBatch(p, version))
	default:
		_, _, refused = h.sessionOf(r)
	}
	if refused != nil {
		return refused
	}
	if first.Method == revision.Cancelled {
		// Its id could be any client's. Closing the stream is what cancels.
		w.WriteHeader(http.StatusAccepted)
		return nil
	}
	s, refused := h.sessions.sessionless(r.Context())
	if refused != nil {
		return refused.to(p.id())
	}
	return h.relay(&exchange{w: w, r: r, post: p, session: s})
}

func (h *Handler) postInSession(w http.ResponseWriter, r *http.Request, p *post) *refusal {
	s, version, refused := h.sessionOf(r)
	if refused != nil {
		return refused
	}
	defer h.sessions.release(s)
	if refused := checkBatch(p, version); refused != nil {
		return refused
	}
	for _, m := range p.messages {
		if m.Method == revision.Cancelled {
			s.router.withdraw(m.Params.Get("requestId"))
		}
	}
	return h.relay(&exchange{w: w, r: r, post: p, session: s, version: version})
}

// initialize opens a session, and keeps it only if the server agrees to it.
func (h *Handler) initialize(w http.ResponseWriter, r *http.Request, p *post) *refusal {
	if refused := h.checkLegacyVersion(r.Header, p.requests[0].Params.Get("protocolVersion").Str()); refused != nil {
		return refused
	}
	s := &session{router: newRouter(false)}
	if refused := h.sessions.open(r.Context(), h.sessions.dial, s); refused != nil {
		return refused.to(p.id())
	}
	x := &exchange{w: w, r: r, post: p, session: s, opening: true}
	defer func() {
		h.sessions.release(s)
		if !x.agreed {
			h.sessions.end(s)
		}
	}()
	return h.relay(x)
}

// relay gives a POST to the server, and the client what comes of it.
func (h *Handler) relay(x *exchange) *refusal {
	s, p := x.session, x.post
	if refused := h.injectFault(x); refused != nil {
		return refused
	}
	if len(p.requests) == 0 {
		if err := x.send(p); err != nil {
			return unreachable(err)
		}
		x.w.WriteHeader(http.StatusAccepted)
		return nil
	}
	// The handshake's answer must come first, since it decides on a header.
	x.stream = newStream(accepts(x.r, mediaEvents) && !x.opening)
	out, calls := s.router.admit(p, x.stream)
	if out == nil {
		return reject(p.id(), jsonrpc.CodeInvalidRequest, "a request with the same id is still open in this session")
	}
	x.calls = calls
	defer x.abandon()
	if err := x.send(out); err != nil {
		// The watcher knows the cause, and the stream will tell it.
		h.sessions.end(s)
	}
	return h.respond(x)
}

// send gives the server a POST, after any that the exchange sent before, and waits
// for that only as long as the client does. A server that has stopped reading must
// not keep a listener from ending.
func (x *exchange) send(p *post) error {
	var err error
	previous, sent := x.sent, make(chan struct{})
	x.sent = sent
	go func() {
		defer close(sent)
		if previous != nil {
			<-previous
		}
		err = p.sendTo(x.session.conn)
	}()
	select {
	case <-sent:
		return err
	case <-x.r.Context().Done():
		return nil
	}
}

// abandon forgets the calls that the client no longer waits for. Without a
// session that cancels them; in one, a lost stream must not.
func (x *exchange) abandon() {
	for _, c := range x.session.router.abandon(x.calls) {
		if x.session.router.shared {
			params := ljson.NewObject(ljson.M("requestId", c.id))
			x.send(&post{frame: jsonrpc.Encode(nil, jsonrpc.Call(revision.Cancelled, params))}) // fails only if the server is gone
		}
	}
}
