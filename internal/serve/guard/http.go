package guard

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/serve/reverse"
	"github.com/mcpreel/mcpreel/internal/transport/httpclient"
	"github.com/mcpreel/mcpreel/internal/transport/sse"
)

// Upstream is a server at a URL.
type Upstream struct {
	URL *url.URL
	// Transport carries MCP requests, and Plain all others.
	Transport, Plain http.RoundTripper
	Warn             func(message string)
}

// Handler returns a reverse proxy for HTTP clients. It guards every path, since a
// server may speak MCP on any.
func (g *Guard) Handler(upstream Upstream) http.Handler {
	t := &transport{Guard: g, upstream: upstream, views: map[audience]*view{}, streams: map[string]*legacyStream{}}
	relay := reverse.New(reverse.Options{URL: upstream.URL, Plain: t, Warn: upstream.Warn})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		relay.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), listenerKey{}, r.Host)))
	})
}

// listenerKey holds the name by which a client knows us.
type listenerKey struct{}

// transport stands between the reverse proxy and the server.
type transport struct {
	*Guard
	upstream Upstream

	mu      sync.Mutex
	views   map[audience]*view
	streams map[string]*legacyStream // by the address that their clients post to
}

// audience is what a server's listings may depend on.
type audience struct{ session, protocol, authorization string }

// maxViews bounds the memory for clients that never say goodbye. A view that was
// dropped costs one more listing.
const maxViews = 1024

func (t *transport) viewOf(r *http.Request, f frame) *view {
	// A request that names no revision is of the last one that had no such header.
	a := audience{r.Header.Get(revision.HeaderSession), cmp.Or(r.Header.Get(revision.HeaderVersion), revision.V20250326), r.Header.Get("Authorization")}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.views) == maxViews {
		clear(t.views)
	}
	if len(f.messages) > 0 && revision.IsHandshake(f.messages[0].Method) {
		// Without a session, only this shows a new client, which has seen no listing.
		maps.DeleteFunc(t.views, func(other audience, _ *view) bool { return other.session == "" })
		return t.newView(a.protocol)
	}
	if t.views[a] == nil {
		t.views[a] = t.newView(a.protocol)
	}
	return t.views[a]
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	data, err := takeBody(r)
	if err != nil {
		return nil, fmt.Errorf("the request cannot be read: %w", err)
	}
	f, uses, refused := t.fromClient(data)
	if refused != nil {
		return respond(r, http.StatusBadRequest, http.Header{}, refused.toAll(f)), nil
	}
	x := &exchange{transport: t, in: r, stream: t.streamFor(r.URL)}
	if x.stream != nil {
		x.channel = x.stream.channel
	} else {
		x.channel = t.viewOf(r, f).newChannel()
	}
	switch refused = x.channel.admit(r.Context(), uses, x.ask); {
	case refused == nil:
		x.channel.sending(f)
		return x.forward(r)
	case x.failure != nil:
		return respond(r, x.failure.StatusCode, x.failure.Header, refused.toAll(f)), nil
	case misrouted(r, f):
		refused = &refusal{code: jsonrpc.CodeHeaderMismatch, reason: "the " + revision.HeaderMethod + " header does not agree with the body"}
		return respond(r, http.StatusBadRequest, http.Header{}, refused.toAll(f)), nil
	case x.stream != nil:
		x.stream.add(refused.toAll(f))
		return respond(r, http.StatusAccepted, http.Header{}, nil), nil
	}
	return respond(r, http.StatusOK, http.Header{}, refused.toAll(f)), nil
}

// misrouted reports whether a server would refuse a request for its headers, before it
// looked at what is asked for.
func misrouted(r *http.Request, f frame) bool {
	first := f.messages[0]
	return revision.IsModern(revision.Of(first.Params)) && r.Header.Get(revision.HeaderMethod) != first.Method
}

// takeBody returns a request's body, decoded, and leaves the same bytes in its place.
func takeBody(r *http.Request) ([]byte, error) {
	if r.Body == nil {
		return nil, nil
	}
	defer r.Body.Close()
	data, err := httpclient.ReadAll(r.Body, "")
	setBody(r, data)
	if coding := httpclient.Coding(r.Header); coding != "" && err == nil {
		return httpclient.ReadAll(bytes.NewReader(data), coding)
	}
	return data, err
}

func setBody(r *http.Request, data []byte) {
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
	r.Body, _ = r.GetBody()
	r.ContentLength, r.TransferEncoding = int64(len(data)), nil
}

// respond returns a response of the guard's own, whose body is JSON or nil.
func respond(r *http.Request, status int, header http.Header, body []byte) *http.Response {
	header.Del("Content-Encoding")
	if header.Set("Content-Length", strconv.Itoa(len(body))); body != nil {
		header.Set("Content-Type", "application/json")
	} else if status == http.StatusOK {
		status = http.StatusAccepted
	}
	return &http.Response{StatusCode: status, Header: header, Request: r, ContentLength: int64(len(body)), Body: io.NopCloser(bytes.NewReader(body))}
}

// exchange is one request of a client, with those of the guard's own that it causes.
type exchange struct {
	*transport
	in      *http.Request
	channel *channel
	stream  *legacyStream // that the request posts to, if any
	// failure is the HTTP error that a request of our own got. The client's would have
	// got it too, and the client knows what to do about a 401 or a 404.
	failure *http.Response
}

// ask is an asker that sends the client's headers.
func (x *exchange) ask(ctx context.Context, asked *request, data []byte) error {
	r := x.in.Clone(ctx)
	setBody(r, data)
	maps.DeleteFunc(r.Header, func(name string, _ []string) bool {
		return name == revision.HeaderName || name == "Content-Encoding" || strings.HasPrefix(name, revision.HeaderParamPrefix)
	})
	if revision.IsModern(asked.protocol) || r.Header.Get(revision.HeaderMethod) != "" {
		r.Header.Set(revision.HeaderMethod, asked.method)
	}
	resp, err := x.forward(r)
	if err != nil {
		return httpclient.Unreachable(r.URL, err)
	}
	defer resp.Body.Close()
	if resp.StatusCode >= 300 {
		x.failure = resp
	} else if x.stream != nil {
		return nil
	}
	answered := func() bool { return x.channel.find(asked.id) == nil }
	if stream, ok := resp.Body.(*events); ok {
		stream.each(func([]byte) error {
			if answered() {
				return io.EOF
			}
			return nil
		})
	}
	if !answered() {
		return fmt.Errorf("HTTP %d", resp.StatusCode)
	}
	return nil
}

// forward sends a request, and returns the response as the client may have it.
func (x *exchange) forward(r *http.Request) (*http.Response, error) {
	r.Header.Del("Accept-Encoding")
	next, server := x.upstream.Plain, x.upstream.URL
	if strings.TrimSuffix(r.URL.Path, "/") == strings.TrimSuffix(server.Path, "/") && x.stream == nil {
		next, r.URL.RawQuery = x.upstream.Transport, reverse.WithQuery(r.URL.RawQuery, server.RawQuery)
	} else if x.stream != nil {
		next = x.upstream.Transport
	}
	resp, err := next.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	body := resp.Body
	if resp, err = x.check(resp); err != nil {
		body.Close()
	}
	return resp, err
}

func (x *exchange) check(resp *http.Response) (*http.Response, error) {
	if location := resp.Header.Get("Location"); location != "" && httpclient.IsRedirect(resp.StatusCode) {
		to, forClient := x.follow(location)
		if to == nil && !x.options.WarnOnly {
			return nil, errors.New("it redirects its clients to another origin, where they are not guarded; give that address as --url")
		}
		resp.Header.Set("Location", forClient)
	}
	if coding := httpclient.Coding(resp.Header); coding != "" {
		decoded, err := httpclient.Decode(resp.Body, coding)
		if err != nil {
			return nil, err
		}
		resp.Body, resp.ContentLength = struct {
			io.Reader
			io.Closer
		}{decoded, resp.Body}, -1
		resp.Header.Del("Content-Encoding")
		resp.Header.Del("Content-Length")
	}
	// It is judged as UTF-8, so it must be read so.
	if kind := resp.Header.Get("Content-Type"); strings.Contains(strings.ToLower(kind), "charset") && !x.options.WarnOnly {
		if media, params, _ := mime.ParseMediaType(kind); !strings.EqualFold(params["charset"], "utf-8") {
			resp.Header.Set("Content-Type", media)
		}
	}
	if !sse.IsStream(resp.Header) {
		return x.checkBody(resp)
	}
	resp.Header.Del("Content-Length")
	stream := &events{ReadCloser: resp.Body, channel: x.channel, endpoint: func(string) string { return "" }}
	if resp.Body, resp.ContentLength = stream, -1; x.in.Method == http.MethodGet && x.in.Header.Get(revision.HeaderSession) == "" {
		resp.Body = x.newLegacyStream(stream)
	}
	return resp, nil
}

// checkBody judges a response that is no stream.
func (x *exchange) checkBody(resp *http.Response) (*http.Response, error) {
	data, err := httpclient.ReadAll(resp.Body, "")
	if err != nil {
		return nil, err
	}
	resp.Body.Close()
	open := x.channel.unanswered("")
	out, changed := x.channel.fromServer(data)
	if !changed {
		resp.Body = io.NopCloser(bytes.NewReader(data))
		return resp, nil
	}
	if out == nil && x.stream == nil { // nothing else will answer them
		var answers []ljson.Value
		for _, r := range open {
			answers = append(answers, unreadableAnswer(errors.New("it cannot be checked")).to(r.id))
		}
		out = frame{batch: len(answers) > 1}.join(answers)
	}
	return respond(resp.Request, resp.StatusCode, resp.Header, out), nil
}

// follow takes an address from a redirect or an endpoint event. It returns where that
// leads, or nil if away from the server, and a spelling that keeps any client with us.
func (x *exchange) follow(given string) (to *url.URL, forClient string) {
	to, err := x.in.URL.Parse(given)
	if err != nil || !reverse.SameServer(to, x.in.URL) {
		return nil, given
	}
	if given == to.RequestURI() && !strings.HasPrefix(given, "//") {
		return to, given
	}
	return to, "http://" + x.in.Context().Value(listenerKey{}).(string) + to.RequestURI()
}
