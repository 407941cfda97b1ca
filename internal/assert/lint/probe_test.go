package lint

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// fault stands before a good server, and spoils one thing.
type fault func(w http.ResponseWriter, r *http.Request, body ljson.Value, good http.Handler)

// goodServer is the official SDK's, with the Origin check that it leaves off.
func goodServer(stateless bool) http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "sky", Version: "1"}, nil)
	server.AddPrompt(&mcp.Prompt{Name: "plan"}, func(context.Context, *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return &mcp.GetPromptResult{}, nil
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: stateless, JSONResponse: true})
	return http.NewCrossOriginProtection().Handler(handler)
}

func probeWith(t *testing.T, protocol string, good http.Handler, spoil fault) []finding.Finding {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte(revision.CallTool)) {
			t.Errorf("a tool was called: %s", body)
		}
		spoil(w, r, body, good)
	}))
	defer server.Close()
	address, _ := url.Parse(server.URL)
	found, err := Probe(t.Context(), Endpoint{URL: address, Transport: server.Client().Transport, Timeout: time.Minute}, begin(protocol).subject(t, "a.json").Cassette)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// request spoils what the good server gets to see.
func request(change func(r *http.Request, body ljson.Value)) fault {
	return func(w http.ResponseWriter, r *http.Request, body ljson.Value, good http.Handler) {
		change(r, body)
		good.ServeHTTP(w, r)
	}
}

// answer spoils the answers to requests that are not a GET.
func answer(change func(r *http.Request, a *httptest.ResponseRecorder)) fault {
	return func(w http.ResponseWriter, r *http.Request, _ ljson.Value, good http.Handler) {
		if r.Method == http.MethodGet {
			good.ServeHTTP(w, r)
			return
		}
		a := httptest.NewRecorder()
		good.ServeHTTP(a, r)
		change(r, a)
		maps.Copy(w.Header(), a.Header())
		w.WriteHeader(a.Code)
		w.Write(a.Body.Bytes())
	}
}

// status replaces one status in the answers that hold a text.
func status(from, to int, text string) fault {
	return answer(func(_ *http.Request, a *httptest.ResponseRecorder) {
		if a.Code == from && strings.Contains(a.Body.String(), text) {
			a.Code = to
		}
	})
}

// verb answers one HTTP method with a bare status.
func verb(method string, code int) fault {
	return func(w http.ResponseWriter, r *http.Request, _ ljson.Value, good http.Handler) {
		if r.Method == method {
			w.WriteHeader(code)
			return
		}
		good.ServeHTTP(w, r)
	}
}

var (
	noFault     = request(func(*http.Request, ljson.Value) {})
	blindOrigin = request(func(r *http.Request, _ ljson.Value) { r.Header.Del("Origin") })
)

func streamed(buffering string) fault {
	return answer(func(_ *http.Request, a *httptest.ResponseRecorder) {
		if a.Code == http.StatusOK {
			a.Header().Set("Content-Type", "text/event-stream")
			a.Header().Set("X-Accel-Buffering", buffering)
			a.Body = bytes.NewBufferString(": hello\n\ndata: " + strings.TrimSpace(a.Body.String()) + "\n\n")
		}
	})
}

var transportCases = []struct {
	rule, protocol string
	spoil          fault
}{
	{httpOrigin, revision.Latest, blindOrigin},
	{httpOrigin, revision.V20250326, blindOrigin},
	{httpOrigin, revision.V20251125, status(403, 400, "")},
	{httpContentType, revision.Latest, answer(func(_ *http.Request, a *httptest.ResponseRecorder) { a.Header().Set("Content-Type", "text/plain") })},
	{httpHeaderRequired, revision.Latest, request(func(r *http.Request, body ljson.Value) {
		if r.Header.Get(revision.HeaderMethod) == "" {
			r.Header.Set(revision.HeaderMethod, body.Get("method").Str())
		}
	})},
	{httpHeaderMismatch, revision.Latest, request(func(r *http.Request, body ljson.Value) {
		if r.Header.Get(revision.HeaderName) != "" {
			r.Header.Set(revision.HeaderName, body.Get("params", "name").Str())
		}
	})},
	{httpHeaderBase64, revision.Latest, request(func(r *http.Request, _ ljson.Value) {
		if strings.HasPrefix(r.Header.Get(revision.HeaderName), "=?") {
			r.Header.Set(revision.HeaderName, "undecoded")
		}
	})},
	{httpVersion, revision.Latest, status(400, 200, "-32022")},
	{httpVersion, revision.V20250618, request(func(r *http.Request, _ ljson.Value) { r.Header.Del(revision.HeaderVersion) })},
	{httpUnknownMethod, revision.Latest, status(404, 200, "-32601")},
	{httpMetaRequired, revision.Latest, status(400, 200, "-32602")},
	{httpNotification, revision.V20251125, status(202, 204, "")},
	{httpNotification, revision.V20251125, answer(func(_ *http.Request, a *httptest.ResponseRecorder) { a.Body.WriteString(" ") })},
	{httpGet, revision.V20251125, verb(http.MethodGet, 404)},
	{httpSession, revision.V20251125, status(404, 400, "")},
	{httpSession, revision.V20251125, verb(http.MethodDelete, 200)},
	{httpSessionAdvice, revision.V20251125, verb(http.MethodDelete, 404)},
	{httpLeftovers, revision.Latest, verb(http.MethodGet, 404)},
	{httpLeftovers, revision.Latest, answer(func(_ *http.Request, a *httptest.ResponseRecorder) { a.Header().Set(revision.HeaderSession, "a") })},
	{httpBuffering, revision.Latest, streamed("yes")},
	{httpUnchecked, revision.Latest, status(403, 429, "")},
}

func TestEachTransportRuleTripsAlone(t *testing.T) {
	for i, c := range transportCases {
		found := probeWith(t, c.protocol, goodServer(revision.IsModern(c.protocol)), c.spoil)
		for _, f := range found {
			if f.Rule != c.rule {
				t.Errorf("case %d, of %s: %s: %s", i, c.rule, f.Rule, f.Message)
			}
		}
		if len(found) == 0 {
			t.Errorf("case %d does not trip %s", i, c.rule)
		}
	}
}

func TestGoodServersPassTheProbes(t *testing.T) {
	slash := func(w http.ResponseWriter, r *http.Request, _ ljson.Value, good http.Handler) {
		if r.URL.Path != "/mcp/" {
			http.Redirect(w, r, "/mcp/", http.StatusTemporaryRedirect)
			return
		}
		good.ServeHTTP(w, r)
	}
	for i, c := range []struct {
		protocol  string
		stateless bool
		spoil     fault
	}{
		{revision.Latest, true, noFault},
		{revision.Latest, true, streamed("no")},
		{revision.Latest, true, slash},
		{revision.V20251125, false, noFault},
		{revision.V20251125, true, noFault},
		{revision.V20251125, false, verb(http.MethodDelete, 405)},
		{revision.V20250618, false, status(403, 400, "")},
	} {
		for _, f := range probeWith(t, c.protocol, goodServer(c.stateless), c.spoil) {
			t.Errorf("case %d: %s: %s", i, f.Rule, f.Message)
		}
	}
}

func TestProbesStayAtTheirOrigin(t *testing.T) {
	var reached atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer other.Close()
	found := probeWith(t, revision.Latest, http.RedirectHandler(other.URL, http.StatusTemporaryRedirect), noFault)
	if reached.Load() || len(found) != 1 || found[0].Rule != httpUnchecked {
		t.Errorf("reached the other origin: %v; found %+v", reached.Load(), found)
	}
}

func TestAServerThatHangsCostsOneWait(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	defer server.Close()
	address, _ := url.Parse(server.URL)
	found, err := Probe(t.Context(), Endpoint{URL: address, Transport: server.Client().Transport, Timeout: 20 * time.Millisecond}, modern().subject(t, "a.json").Cassette)
	if err != nil || len(found) != 1 || !strings.Contains(found[0].Message, "no answer within 20ms") {
		t.Errorf("got %+v, %v", found, err)
	}
}

func TestTheOldTransportIsNoted(t *testing.T) {
	old := mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return mcp.NewServer(&mcp.Implementation{Name: "sky"}, nil) }, nil)
	if found := probeWith(t, revision.V20241105, old, noFault); len(found) != 2 || !has(found, featureRetired) || !has(found, httpOrigin) {
		t.Errorf("got %+v", found)
	}
}

func TestProbesKeepABalancersCookie(t *testing.T) {
	found := probeWith(t, revision.LatestLegacy, goodServer(false), func(w http.ResponseWriter, r *http.Request, _ ljson.Value, good http.Handler) {
		if r.Header.Get(revision.HeaderSession) != "" && r.Header.Get("Cookie") != "lb=a" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Set-Cookie", "lb=a")
		good.ServeHTTP(w, r)
	})
	if direct := probeWith(t, revision.LatestLegacy, goodServer(false), noFault); len(found) != len(direct) {
		t.Errorf("found %+v, and with no balancer %+v", found, direct)
	}
}

func TestParamHeaders(t *testing.T) {
	const schema = `{"type":"object","properties":{"city":{"type":"string","x-mcp-header":"City"}}}`
	var calls atomic.Int32
	sky := mcp.NewServer(&mcp.Implementation{Name: "sky", Version: "1"}, nil)
	sky.AddTool(&mcp.Tool{Name: "get_sky", InputSchema: json.RawMessage(schema)}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		calls.Add(1)
		return &mcp.CallToolResult{}, nil
	})
	good := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return sky }, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
	probe := func(handler http.Handler, arguments string) ([]finding.Finding, error) {
		server := httptest.NewServer(handler)
		defer server.Close()
		address, _ := url.Parse(server.URL)
		return Probe(t.Context(), Endpoint{URL: address, Transport: server.Client().Transport, Timeout: time.Minute, ParamTool: "get_sky", Arguments: ljson.Value(arguments)},
			modern(tool("inputSchema", schema)).subject(t, "a.json").Cassette)
	}
	if found, err := probe(good, `{"city":"Oslo"}`); err != nil || has(found, httpParam) || calls.Load() > 0 {
		t.Errorf("a good server ran the tool %d times, and got %+v, %v", calls.Load(), found, err)
	}
	blind := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Mcp-Param-City", "Oslo")
		good.ServeHTTP(w, r)
	})
	if found, err := probe(blind, `{"city":"Oslo"}`); err != nil || !has(found, httpParam) {
		t.Errorf("a blind server got %+v, %v", found, err)
	}
	if _, err := probe(good, `{}`); err == nil || !strings.Contains(err.Error(), "give one in --arguments") {
		t.Errorf("with no marked argument: %v", err)
	}
}
