package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/transport/oauth"
	"github.com/mcpreel/mcpreel/internal/transport/oauth/oauthtest"
)

const httpInitialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`

func init() {
	programs["http-echo-server"] = func() { httpEchoServer(nil).Run(context.Background(), &mcp.StdioTransport{}) }
}

type httpEcho struct {
	Text string `json:"text"`
}

// httpEchoServer is the official SDK's server with a read-only tool, which also
// says what credentials reached it.
func httpEchoServer(*http.Request) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "echo", Version: "1"}, nil)
	tool := &mcp.Tool{Name: "echo", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
	mcp.AddTool(server, tool, func(_ context.Context, r *mcp.CallToolRequest, in httpEcho) (*mcp.CallToolResult, any, error) {
		if r.Extra != nil {
			in.Text = strings.TrimSpace(in.Text + " " + r.Extra.Header.Get("Authorization") + " " + r.Extra.Header.Get("X-Api-Key"))
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: in.Text}}}, nil, nil
	})
	return server
}

// httpKinds are the kinds of HTTP server, each with a revision that it speaks.
var httpKinds = map[string]string{"modern": revision.Latest, "legacy": revision.LatestLegacy, "sse": revision.V20241105}

func httpSDKHandler(kind string) http.Handler {
	if kind == "sse" {
		return mcp.NewSSEHandler(httpEchoServer, nil)
	}
	return mcp.NewStreamableHTTPHandler(httpEchoServer, &mcp.StreamableHTTPOptions{Stateless: kind == "modern"})
}

func httpSDKServer(t *testing.T, kind string) (url string) {
	server := httptest.NewServer(httpSDKHandler(kind))
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return server.URL + "/mcp"
}

func httpPost(url, body string) *http.Request {
	req, _ := http.NewRequest("POST", url, strings.NewReader(body))
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	return req
}

func httpTransport(kind, url string) mcp.Transport {
	if kind == "sse" {
		return &mcp.SSEClientTransport{Endpoint: url}
	}
	return &mcp.StreamableClientTransport{Endpoint: url}
}

func httpStdio(args ...string) mcp.Transport {
	return &mcp.CommandTransport{Command: exec.Command("mcpreel", args...)}
}

// httpCall connects the official SDK's client, and returns what echo says.
func httpCall(t *testing.T, transport mcp.Transport, kind, text string) string {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "t", Version: "1"}, nil).Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: httpKinds[kind]})
	if err != nil {
		return err.Error()
	}
	defer session.Close()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "echo", Arguments: httpEcho{text}})
	if err != nil {
		return err.Error()
	}
	return result.Content[0].(*mcp.TextContent).Text
}

func TestEveryBridgeRecordsTheSameCassette(t *testing.T) {
	for kind := range httpKinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			upstream, dir := httpSDKServer(t, kind), t.TempDir()
			expect := func(way string, transport mcp.Transport) {
				if got := httpCall(t, transport, kind, "hi"); got != "hi" {
					t.Errorf("%s: %s", way, got)
				}
			}
			viaListener := func(args ...string) {
				p := listenStart(t, nil, append([]string{args[0], "--listen", "0"}, args[1:]...)...)
				if kind == "sse" && !slices.Contains(args, "--url") {
					p.url = strings.TrimSuffix(p.url, "mcp") + "sse"
				}
				expect(fmt.Sprint(args), httpTransport(kind, p.url))
				p.stop(0)
			}
			paths := []string{filepath.Join(dir, "0.json"), filepath.Join(dir, "1.json"), filepath.Join(dir, "2.json"), filepath.Join(dir, "3.json")}
			expect("stdio to a command", httpStdio("record", paths[0], "--", "http-echo-server"))
			expect("stdio to a URL", httpStdio("record", paths[1], "--url", upstream))
			viaListener("record", paths[2], "--", "http-echo-server")
			viaListener("record", paths[3], "--url", upstream)
			first, _ := os.ReadFile(paths[0])
			for _, path := range paths[1:] {
				if got, _ := os.ReadFile(path); string(got) != string(first) {
					t.Errorf("%s has\n%s\nand over stdio it is\n%s", filepath.Base(path), got, first)
				}
			}
			viaListener("replay", paths[0])
			expect("replay over stdio", httpStdio("replay", paths[3]))
		})
	}
}

func TestVerbsReachEveryKindOfURL(t *testing.T) {
	for kind := range httpKinds {
		url, path := httpSDKServer(t, kind), filepath.Join(t.TempDir(), "c.json")
		mcpreel(t, 0, "snapshot", path, "--url", url)
		mcpreel(t, 0, "diff", path, "--url", url)
		if got := mcpreel(t, 0, "call", "echo", "text=hi", "--url", url).stdout; !strings.Contains(got, "hi") {
			t.Errorf("%s: call printed %q", kind, got)
		}
	}
}

func TestAnHTTPAnswerOutlivesSIGKILL(t *testing.T) {
	for kind := range httpKinds {
		path := filepath.Join(t.TempDir(), "c.json")
		p := listenStart(t, nil, "record", path, "--listen", "0", "--url", httpSDKServer(t, kind))
		httpCall(t, httpTransport(kind, p.url), kind, "hi")
		p.kill()
		if got := httpCall(t, httpStdio("replay", path), kind, "hi"); got != "hi" {
			t.Errorf("%s: %s", kind, got)
		}
	}
}

func TestCredentialsReachTheServerAndNoFile(t *testing.T) {
	const token, key = "t0K" + "9xQ2mZp71Lw", "k3Y" + "8vR4nBq62Js"
	t.Setenv("FIRST", token)
	t.Setenv("SECOND", key)
	upstream, path := httpSDKServer(t, "legacy"), filepath.Join(t.TempDir(), "c.json")
	p := listenStart(t, nil, "record", path, "--listen", "0", "--url", upstream, "--bearer-env", "FIRST", "--header-env", "X-Api-Key=SECOND")
	for _, transport := range []mcp.Transport{
		httpTransport("legacy", p.url),
		httpStdio("record", path, "--url", upstream, "--header", "Authorization: Bearer ${FIRST}", "--header", "X-Api-Key: "+key),
	} {
		if got := httpCall(t, transport, "legacy", "hi"); got != "hi Bearer "+token+" "+key {
			t.Errorf("the server saw %q", got)
		}
	}
	said := p.stop(0).stderr
	stored, _ := os.ReadFile(path)
	if all := said + string(stored); strings.Contains(all, token) || strings.Contains(all, key) {
		t.Errorf("a credential is in\n%s", all)
	}
	if got := httpCall(t, httpStdio("replay", path), "legacy", "hi"); !strings.HasPrefix(got, "hi Bearer <redacted:") {
		t.Errorf("replay, with no credentials, said %q", got)
	}
}

// A client that gets the 401 is told two ways that work. This follows the first.
func TestRecordUsesAStoredLogin(t *testing.T) {
	t.Setenv(oauth.EnvTokenFile, filepath.Join(t.TempDir(), "tokens.json"))
	t.Setenv("CI_SECRET", oauthtest.ClientSecret)
	s, path := oauthtest.New(t, httpSDKHandler("legacy")), filepath.Join(t.TempDir(), "c.json")
	p := listenStart(t, nil, "record", path, "--listen", "0", "--url", s.URL)
	resp, err := http.DefaultClient.Do(httpPost(p.url, httpInitialize))
	if err != nil {
		t.Fatal(err)
	}
	resp.Body.Close()
	if said := p.stop(0).stderr; resp.StatusCode != 401 || resp.Header.Get("Www-Authenticate") != s.Challenge || !strings.Contains(said, "mcpreel login") {
		t.Errorf("with no login: %d %v\n%s", resp.StatusCode, resp.Header, said)
	}

	mcpreel(t, 0, "login", s.URL, "--client-credentials", "--client-id", oauthtest.ClientID, "--client-secret-env", "CI_SECRET", "--issuer", s.Issuer)
	p = listenStart(t, nil, "record", path, "--listen", "0", "--url", s.URL)
	for _, transport := range []mcp.Transport{httpTransport("legacy", p.url), httpStdio("record", path, "--url", s.URL)} {
		if got := httpCall(t, transport, "legacy", "hi"); got != "hi Bearer "+s.Issued()[0] {
			t.Errorf("the server saw %q", got)
		}
	}
	p.stop(0)
	if got := httpCall(t, httpStdio("replay", path), "legacy", "hi"); got != "hi Bearer <redacted:Authorization>" {
		t.Errorf("replay said %q", got)
	}
}

func TestA401InTheMiddleOfAVerbIsNeverAFinding(t *testing.T) {
	handler, dir := httpSDKHandler("modern"), t.TempDir()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/expiring" && r.Header.Get(revision.HeaderMethod) == revision.CallTool {
			http.Error(w, "expired", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	defer server.Close()
	path, suite := filepath.Join(dir, "c.json"), filepath.Join(dir, "suite.yaml")
	httpCall(t, httpStdio("record", path, "--url", server.URL), "modern", "hi")
	os.WriteFile(suite, []byte("tests:\n  - {name: echoes, call: echo, args: {text: hi}}\n"), 0o600)
	for _, args := range [][]string{{"verify", path}, {"test", suite}, {"call", "echo", "text=hi"}} {
		mcpreel(t, 0, append(args, "--url", server.URL)...)
		if got := mcpreel(t, 2, append(args, "--url", server.URL+"/expiring")...); !strings.Contains(got.stderr, "mcpreel login") {
			t.Errorf("%s said %s", args[0], got.stderr)
		}
	}
}

func TestAStdioHostHearsWhyAURLFails(t *testing.T) {
	down := httptest.NewServer(nil)
	expired := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(401) }))
	defer expired.Close()
	down.Close()
	for cause, url := range map[string]string{"cannot reach " + down.URL: down.URL, "HTTP 401": expired.URL} {
		path := filepath.Join(t.TempDir(), "c.json")
		got := finish(t, exec.Command("mcpreel", "record", path, "--url", url), httpInitialize+"\n")
		if got.status != 2 || !strings.HasPrefix(got.stdout, `{"jsonrpc":"2.0","id":0,"error":`) || !strings.Contains(got.stdout, cause) || !strings.Contains(got.stderr, cause) {
			t.Errorf("got %+v, want %q", got, cause)
		}
		if c, err := cassette.Open(path); err == nil && len(c.Sessions) > 0 && c.Sessions[0].Exchanges[0].Answered() {
			t.Errorf("%s is stored as the server's answer", cause)
		}
		if said := mcpreel(t, 2, "snapshot", path, "--url", url).stderr; !strings.Contains(said, cause) {
			t.Errorf("snapshot said %s", said)
		}
	}
}

// Requests without a session share one process, and all of these have the id 1.
func TestTwoHundredClientsShareOneCommand(t *testing.T) {
	path := filepath.Join(t.TempDir(), "c.json")
	p := listenStart(t, nil, "record", path, "--listen", "0", "--", "http-echo-server")
	var clients sync.WaitGroup
	for i := range 200 {
		clients.Go(func() {
			text := fmt.Sprintf(`"text":"client %d"`, i)
			req := httpPost(p.url, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":{`+text+
				`},"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`)
			req.Header.Set(revision.HeaderVersion, revision.Latest)
			req.Header.Set(revision.HeaderMethod, revision.CallTool)
			req.Header.Set(revision.HeaderName, "echo")
			resp, err := http.DefaultClient.Do(req)
			if err != nil {
				t.Error(err)
				return
			}
			defer resp.Body.Close()
			if body, _ := io.ReadAll(resp.Body); !strings.Contains(string(body), text) {
				t.Errorf("client %d got %s", i, body)
			}
		})
	}
	clients.Wait()
	p.stop(0)
	c, err := cassette.Open(path)
	if err != nil || len(c.Sessions) != 1 || len(c.Sessions[0].Exchanges) != 200 {
		t.Fatalf("not one session of 200 calls: %v", err)
	}
	for _, e := range c.Sessions[0].Exchanges {
		if !e.Result().Get("content").Index(0).Get("text").Is(e.Params().Get("arguments", "text").Str()) {
			t.Errorf("%s is stored with %s", e.Request, e.Response)
		}
	}
}

// A modern client first asks for server/discover, which a legacy server refuses.
func TestAClientThatProbesFallsBackLiveAndOnReplay(t *testing.T) {
	upstream := httpSDKServer(t, "legacy")
	for _, listen := range []bool{false, true} {
		path := filepath.Join(t.TempDir(), "c.json")
		for _, args := range [][]string{{"record", path, "--url", upstream}, {"replay", path, "--strict"}} {
			transport, stop := httpStdio(args...), func(int) outcome { return outcome{} }
			if listen {
				p := listenStart(t, nil, append(args, "--listen", "0")...)
				transport, stop = httpTransport("modern", p.url), p.stop
			}
			if got := httpCall(t, transport, "modern", "hi"); got != "hi" {
				t.Errorf("%q: %s", args, got)
			}
			stop(0)
		}
	}
}

func TestRecordExits2WhenItsLoginHasExpired(t *testing.T) {
	s, _ := loginServer(t)
	path := filepath.Join(t.TempDir(), "c.json")
	mcpreel(t, 0, "login", s.URL)
	s.Revoke(true)
	got := finish(t, exec.Command("mcpreel", "record", path, "--url", s.URL), httpInitialize+"\n")
	if got.status != 2 || !strings.Contains(got.stdout, "mcpreel login") || !strings.Contains(got.stderr, "mcpreel login") {
		t.Errorf("over stdio: %+v", got)
	}
	p := listenStart(t, nil, "record", path, "--listen", "0", "--url", s.URL)
	resp, err := http.DefaultClient.Do(httpPost(p.url, httpInitialize))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if body, _ := io.ReadAll(resp.Body); resp.StatusCode != 502 || !strings.Contains(string(body), "mcpreel login") {
		t.Errorf("over HTTP: %d %s", resp.StatusCode, body)
	}
	p.stop(2)
}
