package reverse

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/transport/httpclient"
	"github.com/mcpreel/mcpreel/internal/transport/sse"
)

// respond looks at a response before the client gets any of it, and arranges
// for its body to be recorded as it passes.
func (c *call) respond(resp *http.Response) {
	c.upload.closeIfUnread(resp.Header)
	c.keepOnProxy(resp)
	if !c.proxy.transparent() {
		for i, cookie := range resp.Header["Set-Cookie"] {
			resp.Header["Set-Cookie"][i] = forListener(cookie)
		}
	}
	if c.mayOpenLegacy() && resp.StatusCode == http.StatusOK && sse.IsStream(resp.Header) && httpclient.Coding(resp.Header) == "" {
		resp.Header.Del("Content-Length")
		resp.Body = newOpeningBody(resp.Body, c.parser(), c.open)
		return
	}
	if !c.isMCP() {
		return
	}
	for _, cookie := range resp.Header["Set-Cookie"] {
		c.proxy.options.Normalizer.LearnHeader("Set-Cookie", cookie)
	}
	if resp.StatusCode == http.StatusUnauthorized && !c.proxy.transparent() {
		c.proxy.warnOnce("401", httpclient.Origin(c.to)+" asks for credentials (HTTP 401). An OAuth client will reject this listener, since the server's metadata "+
			"names the server's own address. Run `mcpreel login URL`, then `mcpreel record CASSETTE --url URL` as a stdio server or with --listen; "+
			"or keep the client's own URL and login, and use the forward proxy: `mcpreel proxy DIR --listen ADDR --intercept "+c.to.Hostname()+"`")
	}
	if c.settleSession(resp); c.stream == nil {
		return
	}
	switch {
	case revision.SendsAgain(resp.StatusCode):
		c.waiting = false
		c.stream.Status(resp.StatusCode, nil, true)
	case resp.StatusCode < 300 && sse.IsStream(resp.Header):
		c.tapEvents(resp)
	case c.frame != nil:
		resp.Body = &messageBody{ReadCloser: resp.Body, length: resp.ContentLength, coding: httpclient.Coding(resp.Header),
			done: func(message []byte, err error) { c.answered(resp, message, err) }}
	}
}

// keepOnProxy points a redirect at the proxy, and notes where an MCP endpoint
// has moved to.
func (c *call) keepOnProxy(resp *http.Response) {
	location := resp.Header.Get("Location")
	if location == "" {
		return
	}
	to, forClient := c.follow(location)
	resp.Header.Set("Location", forClient)
	switch {
	case !c.isMCP() || !httpclient.IsRedirect(resp.StatusCode):
	case to == nil:
		c.proxy.warnOnce("redirect", httpclient.Origin(c.to)+" redirects its clients to another origin, where they are not recorded; give that address as --url")
	case c.legacy: // postKey does not mind a final slash
	case c.in.Method == http.MethodPost || c.mayOpenLegacy() && strings.Contains(c.in.Header.Get("Accept"), sse.ContentType):
		c.proxy.registry.addPath(to, c.server)
	}
}

// settleSession applies what a response says of the request's session.
func (c *call) settleSession(resp *http.Response) {
	accepted := resp.StatusCode < 300
	switch {
	case httpclient.IsRedirect(resp.StatusCode): // the request comes again
	case accepted && c.request.Method == revision.Initialize:
		c.recordIn(resp.Header.Get(revision.HeaderSession))
	case accepted && (c.frame != nil || sse.IsStream(resp.Header)):
		c.recordIn(c.sessionID)
	case c.frame != nil:
		c.recordIn("")
	}
	ended := accepted && c.in.Method == http.MethodDelete || resp.StatusCode == http.StatusNotFound && c.in.Method == http.MethodPost && !IsJSON(resp.Header)
	if ended && c.sessionID != "" && c.session != nil && c.session.key.id == c.sessionID {
		c.proxy.registry.retire(c.session)
	}
}

// answered records a response that is no stream. message is nil if its body is
// not JSON.
func (c *call) answered(resp *http.Response, message []byte, err error) {
	c.waiting = false
	if errors.Is(err, httpclient.ErrTooLarge) {
		c.stream.Omit()
		return
	} else if err != nil {
		c.unrecorded("response", err)
	}
	if resp.StatusCode < 300 {
		if c.request.IsRequest() && message != nil && IsJSON(resp.Header) || isMessage(message) {
			c.stream.FromServer(message)
		}
		return
	}
	if c.request.IsRequest() {
		c.failed(resp, httpclient.AnswerIn(message))
	}
}

// failed records an HTTP error. Of its headers only Retry-After is stored: the
// others may hold credentials, and mean nothing to replay.
func (c *call) failed(resp *http.Response, answer jsonrpc.Message) {
	var headers map[string]string
	if wait := resp.Header.Get("Retry-After"); wait != "" {
		headers = map[string]string{"Retry-After": wait}
	}
	refused := httpclient.Refused(resp.StatusCode, c.in.Header.Get(revision.HeaderVersion), c.request, answer)
	if refused || !httpclient.Derivable(resp.StatusCode, c.request, answer) {
		c.stream.Status(resp.StatusCode, headers, refused)
	}
	if answer.IsResponse() {
		c.stream.FromServer(answer.Raw)
	}
}

func isMessage(data []byte) bool {
	_, _, err := jsonrpc.Parse(data)
	return err == nil
}

func (c *call) parser() *sse.Parser {
	return &sse.Parser{
		Event: func(e sse.Event) {
			if !e.IsMessage() {
				return
			}
			if c.session == nil && c.isMCP() && isMessage(e.Data) { // the GET stream of a server without sessions
				c.recordIn("")
			}
			if c.stream != nil && !c.redelivered(e) {
				c.stream.FromServer(e.Data)
			}
		},
		TooLong: func() {
			if c.stream != nil {
				c.stream.Omit()
			}
		},
	}
}

func (c *call) tapEvents(resp *http.Response) {
	parser := c.parser()
	body := &eventBody{ReadCloser: resp.Body, copy: parser, ended: func() { c.waiting = false }}
	if coding := httpclient.Coding(resp.Header); coding != "" {
		c.decoder = newDecoder(coding, parser, func(err error) { c.unrecorded("response", err) })
		body.copy = c.decoder
	}
	resp.Body = body
}

// open takes the first event of a GET stream without a session. An endpoint
// event starts an HTTP+SSE session, which lasts as long as the stream. open
// returns the data for the client, if that must differ.
func (c *call) open(first sse.Event) []byte {
	if first.Name != sse.Endpoint {
		return nil
	}
	given := strings.TrimSpace(string(first.Data))
	to, forClient := c.follow(given)
	if to == nil {
		c.proxy.warnOnce("endpoint", httpclient.Origin(c.to)+" tells its clients to post to another origin, where they are not recorded; use `mcpreel record CASSETTE --url URL` as a stdio server")
		return nil
	}
	if !c.isMCP() {
		if c.server = c.proxy.addServer(c.to); !c.isMCP() {
			return nil
		}
		c.learn()
	}
	c.record(c.proxy.registry.open(sessionKey{id: postKey(to)}, c.server))
	if c.holds = c.session != nil; forClient == given {
		return nil
	}
	return []byte(forClient)
}

// fail answers for a server that gave no response.
func (c *call) fail(w http.ResponseWriter, err error) {
	if c.in.Context().Err() != nil { // the client has gone, or the listener is stopping
		panic(http.ErrAbortHandler)
	}
	err = httpclient.Unreachable(c.to, err)
	c.proxy.warnOnce("unreachable "+c.to.Host, fmt.Sprintf("%v (its clients get HTTP 502)", err))
	if c.waiting = false; c.stream != nil && c.request.IsRequest() {
		c.stream.Status(http.StatusBadGateway, nil, true)
	}
	c.upload.closeIfUnread(w.Header())
	WriteError(w, http.StatusBadGateway, c.request.ID, jsonrpc.CodeUnreachable, err)
}
