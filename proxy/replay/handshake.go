package replay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/proxy/replay/internal/translate"
)

// accepts reports whether the server serves a client of a revision, as recorded
// or by translation.
func (s *Server) accepts(name string) bool {
	return slices.Contains(s.offered, name) || s.options.Protocol == "" && slices.Contains(revision.All, name)
}

// recordedRevisions returns what the sessions spoke and what their server said
// it speaks. A cassette that names no revision suits any.
func (s *Server) recordedRevisions() (names []string) {
	if s.options.Protocol != "" {
		return []string{s.options.Protocol}
	}
	for _, session := range s.sessions {
		if session.Protocol != "" {
			names = append(names, session.Protocol)
		}
		for _, t := range session.handshakes {
			for _, name := range t.Result().Get("supportedVersions").Elements() {
				names = append(names, name.Str())
			}
		}
	}
	if len(names) == 0 {
		names = slices.Clone(revision.All)
	}
	slices.Sort(names)
	slices.Reverse(names)
	return slices.Compact(names)
}

// refuseRevision turns down a request in a revision that is not served, and
// reports whether it did.
func (r *request) refuseRevision() bool {
	s := r.conn.server
	switch name := r.client.revision; {
	case r.Method == revision.Discover && !revision.IsModern(s.offered[0]):
		return false
	case name == "" && revision.IsModern(s.options.Protocol) && r.Method != revision.Initialize && r.Method != revision.Ping:
		r.fail(jsonrpc.CodeInvalidParams, fmt.Sprintf("Missing _meta[%q], which revision %s requires", revision.MetaProtocolVersion, s.options.Protocol))
		return true
	case name == "" || name == r.conn.legacy.revision || s.accepts(name):
		return false
	}
	r.unsupported(r.client.revision)
	return true
}

func (r *request) unsupported(requested string) {
	offered := r.conn.server.offered
	r.respond(jsonrpc.Failure(jsonrpc.CodeUnsupportedVersion,
		"Unsupported protocol version; this server supports "+strings.Join(offered, ", "),
		ljson.NewObject(ljson.M("supported", ljson.NewStrings(offered)), ljson.M("requested", ljson.NewString(requested)))))
}

func (r *request) methodNotFound() { r.fail(jsonrpc.CodeMethodNotFound, "Method not found") }

// handshake returns the recorded handshake with the highest score, of those
// that score above 0. Ties go to the closest client, then to the newest.
func (r *request) handshake(score func(*recording) int) (best *recording) {
	var bestRank rank
	for _, s := range r.conn.server.sessions {
		for _, t := range s.handshakes {
			if t.Method() != r.Method || score(t) == 0 {
				continue
			}
			if next := (rank{score(t), t.client.closeness(r.client), s.age}); best == nil || next.above(bestRank) {
				best, bestRank = t, next
			}
		}
	}
	return best
}

func (r *request) initialize() {
	c, s := r.conn, r.conn.server
	requested := r.Params.Get("protocolVersion").Str()
	switch {
	case r.client.modern():
		r.methodNotFound()
		return
	case revision.IsModern(s.options.Protocol):
		r.unsupported(requested)
		return
	}
	r.client = profile{s.negotiate(requested), r.Params.Get("capabilities")}
	c.hello, c.legacy, c.position.client = r.Params, r.client, r.client
	t := r.handshake(func(t *recording) int {
		if t.client.revision == "" || t.client.modern() || !t.Result().Exists() {
			return 0
		}
		return 1
	})
	if t != nil {
		r.start(t)
		return
	}
	o := s.offer()
	r.compose(ljson.NewObject(
		ljson.M("protocolVersion", ljson.NewString(r.client.revision)),
		ljson.M("capabilities", s.declare(r.client.revision)),
		ljson.M("serverInfo", o.identity()),
		ljson.M("instructions", o.instructions)))
}

// negotiate picks the revision of a legacy client. It gets what the server gave
// for the same wish, or else the newest recorded one. A client that is older
// than that could not speak it, so it gets its own.
func (s *Server) negotiate(requested string) string {
	if s.options.Protocol != "" {
		return s.options.Protocol
	}
	newest := ""
	for _, session := range slices.Backward(s.sessions) {
		for _, t := range session.handshakes {
			given := t.Result().Get("protocolVersion").Str()
			if given == "" || revision.IsModern(given) {
				continue
			}
			if t.Params().Get("protocolVersion").Is(requested) {
				return given
			}
			newest = max(newest, given)
		}
	}
	known := slices.Contains(revision.All, requested) && !revision.IsModern(requested)
	if known && (newest == "" || requested < newest || slices.Contains(s.offered, requested)) {
		return requested
	}
	return cmp.Or(newest, revision.LatestLegacy)
}

func (r *request) discover() {
	s := r.conn.server
	modern := revision.IsModern(s.offered[0])
	// A refusal is played only where nothing modern is on offer.
	t := r.handshake(func(t *recording) int {
		if t.Result().Exists() {
			return 2 * oneIf(modern || s.options.Protocol == "")
		}
		return oneIf(!modern && s.options.Protocol == "" && t.client.revision == r.client.revision)
	})
	switch {
	case t != nil && t.Result().Exists():
		r.start(t)
	case t != nil:
		r.respond(r.fillFrom(t, t.Response))
	case !modern:
		r.methodNotFound()
	default:
		o := s.offer()
		r.client.revision = max(r.client.revision, revision.V20260728)
		r.respond(jsonrpc.Success(translate.Modern(r.Method, r.fill(ljson.NewObject(
			ljson.M("supportedVersions", ljson.NewStrings(s.offered)),
			ljson.M("capabilities", s.declare(r.client.revision)),
			ljson.M("instructions", o.instructions))), o.identity())))
	}
}

// pinned puts the revisions in force into a recorded answer to a handshake.
func (r *request) pinned(body ljson.Value) ljson.Value {
	switch protocol := r.conn.server.options.Protocol; {
	case r.Method == revision.Initialize:
		return body.WithAt([]string{"result", "protocolVersion"}, ljson.NewString(r.client.revision))
	case r.Method == revision.Discover && protocol != "":
		return body.WithAt([]string{"result", "supportedVersions"}, ljson.NewStrings([]string{protocol}))
	}
	return body
}
