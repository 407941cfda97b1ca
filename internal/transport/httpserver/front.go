// Package httpserver serves a link.Dialer over HTTP: Streamable HTTP of both eras at
// /mcp, and the HTTP+SSE transport of 2024-11-05 at /sse. It applies each
// revision's transport rules itself, so what stands behind it, a replay or a
// child process, sees only messages.
//
// Each legacy session has a connection of its own. All requests without a
// session share one.
package httpserver

import (
	"net/http"
	"strings"
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// The paths of the two transports.
const (
	Path       = "/mcp"
	LegacyPath = "/sse"
)

// Options adjust a Handler. The zero value suits a server process.
type Options struct {
	// Sessionless, if set, opens the connection that requests without a session
	// share. It is called again if that connection ends.
	Sessionless link.Dialer
	// SessionOptional serves a legacy request that names no session, as a
	// stateless server does, where the default is 400.
	SessionOptional bool
	// Protocol, if set, is the only revision that the server supports.
	Protocol string
	// AnyPath serves both transports at whatever path is asked for.
	AnyPath bool
	// MaxSessions limits the open sessions. Zero means DefaultMaxSessions.
	MaxSessions int
	// Idle, if set, ends a session that has had no request or stream for so long.
	Idle time.Duration
	// CutOnEnd breaks the HTTP connections of open requests when the server's
	// side ends. The default answers them with an error that names the cause.
	CutOnEnd bool
	// InputSchema, if set, gives the schema of a tool that no listing has shown
	// yet, for the check of Mcp-Param headers.
	InputSchema func(tool string) ljson.Value
	// Status, if set, gives the HTTP status of an error response, or 0 to leave
	// it to the specification.
	Status func(request, response jsonrpc.Message) int
	// Fault, if set, is asked about each request that passed the transport's
	// rules.
	Fault func(r *http.Request, request jsonrpc.Message) Fault
	// Warn, if set, hears of a server that cannot start or ended abnormally.
	Warn func(message string)
}

// Handler is the HTTP side of a server. It does not check Host or Origin:
// package listen does.
type Handler struct {
	options  Options
	sessions *sessions
	params   paramHeaders
}

// New returns a handler for the server that dial connects to. Close it when done.
func New(dial link.Dialer, options Options) *Handler {
	if options.Sessionless == nil {
		options.Sessionless = dial
	}
	if options.MaxSessions == 0 {
		options.MaxSessions = DefaultMaxSessions
	}
	if options.Warn == nil {
		options.Warn = func(string) {}
	}
	return &Handler{
		options:  options,
		sessions: newSessions(dial, options),
		params:   paramHeaders{fallback: options.InputSchema},
	}
}

// Close ends every session and stream, and waits for the server's side of each.
// Later requests get 503. It may be called more than once.
func (h *Handler) Close() error {
	h.sessions.close()
	return nil
}

// ServeHTTP answers one request of either transport.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var refused *refusal
	switch h.transportOf(r) {
	case Path:
		refused = h.serveStreamable(w, r)
	case LegacyPath:
		refused = h.serveLegacy(w, r)
	default:
		http.Error(w, "not found; the MCP endpoint is "+Path+", or "+LegacyPath+" for HTTP+SSE", http.StatusNotFound)
	}
	if refused != nil {
		refused.write(w)
	}
}

func (h *Handler) transportOf(r *http.Request) string {
	if !h.options.AnyPath || strings.Contains(r.URL.Path, "/.well-known/") {
		return strings.TrimSuffix(r.URL.Path, "/")
	}
	streamable := r.Header.Get(revision.HeaderSession) != "" || revision.IsModern(r.Header.Get(revision.HeaderVersion))
	if r.URL.Query().Has(legacySessionKey) || r.Method == http.MethodGet && !streamable {
		return LegacyPath
	}
	return Path
}
