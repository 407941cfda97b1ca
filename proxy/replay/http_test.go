package replay_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/transport/httpserver"
	"github.com/mcpreel/mcpreel/internal/transport/listen"
	"github.com/mcpreel/mcpreel/proxy/replay"
)

const (
	meta      = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	handshake = `{"request":{"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{}}},
		"response":{"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}}}`
)

func call(tool, arguments, answer string) string {
	return fmt.Sprintf(`{"request":{"method":"tools/call","params":{"name":%q,"arguments":%s}},
		"response":{"result":{"content":[{"type":"text","text":%q}]}}}`, tool, arguments, answer)
}

// counter is a session whose tool "next" counts from 1 to 3.
var counter = []string{handshake, call("next", "{}", "1"), call("next", "{}", "2"), call("next", "{}", "3")}

// start serves one session on loopback, and returns its origin.
func start(t testing.TB, protocol string, exchanges []string, options replay.Options) (origin string, stop func()) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "c.json")
	os.WriteFile(path, fmt.Appendf(nil, `{"mcpreel":1,"sessions":[{"protocol":%q,"exchanges":[%s]}]}`, protocol, strings.Join(exchanges, ",")), 0o600)
	c, err := cassette.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	server, err := replay.New(c, options)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := listen.Open(listen.Options{Addr: "0"})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { listener.Serve(ctx, server.Handler()) })
	stop = func() { cancel(); serving.Wait(); server.Close() }
	t.Cleanup(stop)
	return listener.URL(), stop
}

// kinds are the three sorts of client.
var kinds = []string{"modern", "legacy", "sse"}

func connect(ctx context.Context, kind, origin string, client *http.Client) (*mcp.ClientSession, error) {
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: origin + httpserver.Path, HTTPClient: client, MaxRetries: -1}
	options := &mcp.ClientSessionOptions{ProtocolVersion: revision.V20251125}
	switch kind {
	case "modern":
		options = nil
	case "sse":
		transport = &mcp.SSEClientTransport{Endpoint: origin + httpserver.LegacyPath, HTTPClient: client}
	}
	return mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(ctx, transport, options)
}

func text(ctx context.Context, s *mcp.ClientSession, tool string, arguments map[string]int) string {
	result, err := s.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return err.Error()
	}
	return result.Content[0].(*mcp.TextContent).Text
}

// bothEras adds a handshake of the modern era, so that a client need not fall back.
func bothEras(exchanges []string) []string {
	return append(exchanges[:len(exchanges):len(exchanges)], `{"request":{"method":"server/discover","params":{`+meta+`}},
		"response":{"result":{"resultType":"complete","supportedVersions":["2026-07-28","2025-11-25"],"capabilities":{"tools":{}}}}}`)
}

func TestASessionHasItsOwnPosition(t *testing.T) {
	origin, _ := start(t, revision.V20251125, bothEras(counter), replay.Options{})
	for kind, want := range map[string]string{"modern": "123", "legacy": "112", "sse": "112"} {
		a, errA := connect(t.Context(), kind, origin, nil)
		b, errB := connect(t.Context(), kind, origin, nil)
		if err := errors.Join(errA, errB); err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, s := range []*mcp.ClientSession{a, b, a} {
			got += text(t.Context(), s, "next", map[string]int{})
			defer s.Close()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", kind, got, want)
		}
	}
}

func TestAClientFallsBackOnALegacyCassette(t *testing.T) {
	origin, _ := start(t, revision.V20251125, counter, replay.Options{})
	s, err := connect(t.Context(), "modern", origin, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if got := s.InitializeResult().ProtocolVersion; got != revision.V20251125 || s.ID() == "" {
		t.Errorf("revision %s, session %q", got, s.ID())
	}
}

func TestTwoHundredClients(t *testing.T) {
	const clients, calls = 200, 10
	exchanges := []string{handshake}
	for n := range clients * calls {
		exchanges = append(exchanges, call("echo", fmt.Sprintf(`{"n":%d}`, n), fmt.Sprint(n)))
	}
	for _, kind := range kinds {
		t.Run(kind, func(t *testing.T) {
			before := testkit.InUse()
			// The delay keeps calls with the same id open at once, and reorders answers.
			origin, stop := start(t, revision.V20251125, bothEras(exchanges), replay.Options{Faults: []string{"delay=5ms,rate=0.5"}})
			transport := &http.Transport{MaxIdleConnsPerHost: clients}
			var connected, all sync.WaitGroup
			connected.Add(clients)
			for i := range clients {
				all.Go(func() {
					s, err := connect(t.Context(), kind, origin, &http.Client{Transport: transport})
					connected.Done()
					if err != nil {
						t.Error(err)
						return
					}
					defer s.Close()
					connected.Wait()
					for n := i * calls; n < (i+1)*calls; n++ {
						if got := text(t.Context(), s, "echo", map[string]int{"n": n}); got != fmt.Sprint(n) {
							t.Errorf("call %d got %s", n, got)
						}
					}
				})
			}
			all.Wait()
			transport.CloseIdleConnections()
			// What may stay is the listener, and the connection that has no session.
			testkit.ExpectAtMost(t, "after the clients", testkit.Usage{Goroutines: before.Goroutines + 4, Descriptors: before.Descriptors + 1})
			stop()
			testkit.ExpectAtMost(t, "after the listener", before)
		})
	}
}

type answer struct {
	*http.Response
	body string
	err  error
}

func post(origin, session, method, params string, headers ...string) answer {
	request, _ := http.NewRequest(http.MethodPost, origin+httpserver.Path,
		strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"`+method+`","params":{`+params+`}}`))
	request.Header.Set("Content-Type", "application/json")
	if session != "" {
		request.Header.Set(revision.HeaderSession, session)
	}
	if strings.Contains(params, meta) {
		headers = append(headers, revision.HeaderVersion, revision.V20260728, revision.HeaderMethod, method, revision.HeaderName, "next")
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return answer{&http.Response{}, "", err}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return answer{response, string(body), err}
}

// String sums an answer up as its status and the count that it holds.
func (a answer) String() string {
	_, count, _ := strings.Cut(a.body, `"text":"`)
	switch {
	case a.err != nil:
		return "broken"
	case a.Header.Get("Retry-After") != "":
		return fmt.Sprintf("%d+%s", a.StatusCode, a.Header.Get("Retry-After"))
	case strings.HasSuffix(strings.TrimSpace(a.body), "}]}}") || strings.Contains(a.body, "resultType"):
		return count[:1]
	case a.StatusCode == http.StatusOK:
		return "other"
	}
	return fmt.Sprint(a.StatusCode)
}

const next = `"name":"next","arguments":{}`

func TestFaults(t *testing.T) {
	for _, c := range []struct{ fault, legacy, modern string }{
		{"429=1500ms,nth=2", "1 429+2 2", "1 429+2 2"},
		{"503,tool=next", "503+1 503+1 503+1", "503+1 503+1 503+1"},
		{"503,tool=other", "1 2 3", "1 2 3"},
		{"cut-stream,nth=2", "1 broken 3", "1 broken 3"},
		{"expire-session,nth=2", "1 404 404", "1 2 3"},
		{"disconnect,nth=2", "1 broken 404", "1 broken 2"},
	} {
		for modern, want := range map[bool]string{false: c.legacy, true: c.modern} {
			origin, _ := start(t, revision.V20251125, counter, replay.Options{Faults: []string{c.fault}})
			session, params := "", next+","+meta
			if !modern {
				session, params = post(origin, "", revision.Initialize, `"protocolVersion":"2025-11-25"`).Header.Get(revision.HeaderSession), next
			}
			var got []string
			for range 3 {
				got = append(got, post(origin, session, revision.CallTool, params).String())
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%s, modern %v: got %v, want %s", c.fault, modern, got, want)
			}
		}
	}
}

func TestAMalformedAnswerReachesTheClient(t *testing.T) {
	origin, _ := start(t, revision.V20251125, counter, replay.Options{Faults: []string{"malformed"}})
	got := post(origin, "", revision.CallTool, next+","+meta, "Accept", "application/json")
	if got.err != nil || !strings.HasPrefix(got.body, "{") || json.Valid([]byte(got.body)) {
		t.Errorf("got %q, %v", got.body, got.err)
	}
}

func TestWhatTheCassetteTellsTheTransport(t *testing.T) {
	failed := func(method, outcome string, status int) string {
		return fmt.Sprintf(`{"request":{"method":%q,"params":{%s}},%s"http":{"status":%d},"response":{"error":{"code":-32602,"message":"no"}}}`, method, meta, outcome, status)
	}
	origin, _ := start(t, revision.V20260728, []string{
		failed("a", "", 400), failed("b", `"outcome":"refused",`, 401), failed("c", "", 7),
		`{"request":{"method":"tools/list","params":{` + meta + `}},"response":{"result":{"tools":[
			{"name":"next","inputSchema":{"type":"object","properties":{"to":{"type":"string","x-mcp-header":"To"}}}}]}}}`,
	}, replay.Options{})
	for method, want := range map[string]int{"a": 400, "b": 404, "c": 200} {
		if got := post(origin, "", method, meta); got.StatusCode != want {
			t.Errorf("%s: %d %s", method, got.StatusCode, got.body)
		}
	}
	if got := post(origin, "", revision.CallTool, `"name":"next","arguments":{"to":"x"},`+meta); !strings.Contains(got.body, "Mcp-Param-To") {
		t.Errorf("with no Mcp-Param header: %s", got.body)
	}
	for want, exchanges := range map[string][]string{"400": counter, "1": counter[1:]} {
		origin, _ := start(t, revision.V20251125, exchanges, replay.Options{})
		if got := post(origin, "", revision.CallTool, next).String(); got != want {
			t.Errorf("with no session: got %s, want %s", got, want)
		}
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	origin, _ := start(b, revision.V20251125, counter, replay.Options{})
	session := post(origin, "", revision.Initialize, `"protocolVersion":"2025-11-25"`).Header.Get(revision.HeaderSession)
	for name, c := range map[string][2]string{"legacy": {session, next}, "modern": {"", next + "," + meta}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if got := post(origin, c[0], revision.CallTool, c[1]); got.StatusCode != http.StatusOK {
					b.Fatal(got)
				}
			}
		})
	}
}

func TestTheVersionHeaderMustBeTheOneOnOffer(t *testing.T) {
	for protocol, other := range map[string]int{"": http.StatusOK, revision.V20250618: http.StatusBadRequest} {
		origin, _ := start(t, revision.V20251125, counter, replay.Options{Protocol: protocol})
		session := ""
		expect := func(want int, version, call string) {
			req, _ := http.NewRequest("POST", origin+httpserver.Path, strings.NewReader(`{"jsonrpc":"2.0","id":1,`+call+`}`))
			req.Header = http.Header{"Content-Type": {"application/json"}, revision.HeaderVersion: {version}, revision.HeaderSession: {session}}
			resp, err := http.DefaultClient.Do(req)
			if err != nil {
				t.Fatal(err)
			}
			io.Copy(io.Discard, resp.Body)
			if resp.Body.Close(); resp.StatusCode != want {
				t.Errorf("offering %q, %s under %s got %d", protocol, call, version, resp.StatusCode)
			}
			if session == "" {
				session = resp.Header.Get(revision.HeaderSession)
			}
		}
		expect(http.StatusOK, revision.V20251125, `"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{}}`)
		expect(http.StatusOK, revision.V20250618, `"method":"ping"`)
		expect(other, revision.V20251125, `"method":"ping"`)
	}
}
