package reverse

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/transport/httpclient"
	"github.com/mcpreel/mcpreel/internal/transport/sse"
	"github.com/mcpreel/mcpreel/proxy"
)

// call is one HTTP request on its way through. All of its methods run on the
// request's goroutine.
type call struct {
	proxy   *Proxy
	in      *http.Request
	to      *url.URL // the request's address upstream
	arrived time.Time

	server    *server // nil unless the request is for an MCP endpoint
	sessionID string
	legacy    bool // it posts to an HTTP+SSE session
	holds     bool // it is the stream of one, which ends with it
	session   *session
	stream    *proxy.Stream // nil while the session is not known

	body    func() io.ReadCloser // the request's body, if all of it has been read
	upload  *upload              // or else, if it has one
	frame   []byte               // body decoded, if it is JSON-RPC
	request jsonrpc.Message      // its first message
	waiting bool                 // it asks for an answer, and the response has not ended
	decoder *decoder
}

type callKey struct{}

func callOf(r *http.Request) *call { return r.Context().Value(callKey{}).(*call) }

func (c *call) isMCP() bool { return c.server != nil }

// mayOpenLegacy reports whether the request may start an HTTP+SSE session.
func (c *call) mayOpenLegacy() bool {
	return c.in.Method == http.MethodGet && c.sessionID == "" && c.proxy.options.Recorder != nil &&
		(c.isMCP() || c.proxy.transparent() && strings.Contains(c.in.Header.Get("Accept"), sse.ContentType))
}

// begin finds out what the request belongs to, and records what it carries. It
// reads the body of out, and leaves the same bytes in its place.
func (c *call) begin(out *http.Request) error {
	p := c.proxy
	if p.options.Recorder == nil {
		return nil
	}
	if c.in.Method == http.MethodPost {
		c.session = p.registry.join(sessionKey{id: postKey(c.to)})
	}
	if c.legacy = c.session != nil; c.legacy {
		c.server = c.session.server
	} else {
		c.server, c.sessionID = p.registry.server(c.to), c.in.Header.Get(revision.HeaderSession)
	}
	if c.in.Method == http.MethodPost && (c.isMCP() || p.transparent() && IsJSON(c.in.Header)) {
		if err := c.readBody(out); err != nil {
			return err
		}
	}
	if !c.isMCP() && p.transparent() && Speaks(c.in, c.request) {
		c.server = p.addServer(c.to)
	}
	if !c.isMCP() {
		c.warnIfAstray()
		return nil
	}
	if !c.legacy && !p.transparent() {
		c.to.RawQuery = WithQuery(c.to.RawQuery, p.options.URL.RawQuery)
	}
	c.learn()
	c.findSession()
	return nil
}

// warnIfAstray says that a request looks like MCP, and yet is not recorded.
func (c *call) warnIfAstray() {
	h := c.in.Header
	if !c.proxy.transparent() && c.in.Method == http.MethodPost && IsJSON(h) && strings.Contains(h.Get("Accept"), sse.ContentType) {
		c.proxy.warnOnce("astray", "a client sends MCP requests to another path than that of --url, where they pass unrecorded; give it the address after \"listening on\", or correct --url")
	}
}

// IsJSON reports whether the headers announce a JSON body.
func IsJSON(h http.Header) bool {
	return strings.HasPrefix(strings.ToLower(h.Get("Content-Type")), "application/json")
}

// Speaks reports whether a request, whose body starts with the message first,
// shows its address to be an MCP endpoint.
func Speaks(r *http.Request, first jsonrpc.Message) bool {
	if r.Header.Get(revision.HeaderSession) != "" {
		return true
	}
	return first.Raw.Get("jsonrpc").Exists() &&
		(r.Header.Get(revision.HeaderVersion) != "" || revision.Of(first.Params) != "" || first.Params.Get("protocolVersion").Exists())
}

func (c *call) readBody(out *http.Request) error {
	data, whole, err := readUpTo(nil, out.Body, out.ContentLength)
	if err != nil {
		return err
	}
	if !whole {
		out.Body = io.NopCloser(io.MultiReader(bytes.NewReader(data), out.Body))
		c.unrecorded("request", httpclient.ErrTooLarge)
		return nil
	}
	if len(data) > 0 {
		c.body = func() io.ReadCloser { return io.NopCloser(bytes.NewReader(data)) }
	}
	frame, err := decode(data, httpclient.Coding(out.Header))
	if err != nil {
		c.unrecorded("request", err)
	} else if messages, _, err := jsonrpc.Parse(frame); err == nil {
		c.frame, c.request = frame, messages[0]
		c.waiting = c.request.IsRequest() || len(messages) > 1
	}
	return nil
}

func (c *call) unrecorded(what string, why error) {
	if c.isMCP() {
		c.proxy.warnOnce(what, fmt.Sprintf("a %s was relayed, but not recorded: %v", what, why))
	}
}

// learn teaches the normalizer the client's credentials, before anything that
// could repeat them is recorded.
func (c *call) learn() {
	n := c.proxy.options.Normalizer
	if value := c.in.Header.Get("Authorization"); value != "" {
		n.LearnHeader("Authorization", value) // first, so that it gives its name to a value that is sent twice
	}
	for name, values := range c.in.Header {
		for _, value := range values {
			if name != "Authorization" && name != revision.HeaderSession {
				n.LearnHeader(name, value)
			}
		}
	}
	if (c.in.URL.RawQuery != "" || c.proxy.transparent()) && !c.legacy {
		n.LearnURL(c.to.String())
	}
}

// findSession starts recording if the session is plain from the request. That
// of an initialize, or of an id not seen before, only the response can tell.
func (c *call) findSession() {
	if revision.IsModern(revision.Of(c.request.Params)) {
		c.sessionID = "" // the server ignores it
	}
	switch {
	case c.legacy:
		c.record(c.session)
	case c.sessionID != "":
		c.record(c.proxy.registry.join(sessionKey{c.server, c.sessionID}))
	case c.frame != nil && c.request.Method != revision.Initialize:
		c.recordIn("")
	}
}

// recordIn starts recording in the server's session of that id, unless the call
// has a session already.
func (c *call) recordIn(id string) {
	if c.session == nil {
		c.record(c.proxy.registry.open(sessionKey{c.server, id}, c.server))
	}
}

// record starts recording in a session that has been joined, or does nothing
// for nil.
func (c *call) record(s *session) {
	if c.session = s; s == nil {
		return
	}
	if c.stream = s.recording.NewStream(c.arrived); c.frame != nil {
		c.stream.FromClient(c.frame)
	}
}

// finish runs when the response is over, however it ended.
func (c *call) finish() {
	if c.decoder != nil {
		c.decoder.stop()
	}
	if c.session == nil {
		return
	}
	// In a session, a client that hangs up may come back for its answer.
	if c.waiting && c.session.key.id == "" && c.in.Context().Err() != nil {
		c.stream.Abort()
	}
	if c.holds {
		c.proxy.registry.retire(c.session)
	}
	c.proxy.registry.leave(c.session)
}
