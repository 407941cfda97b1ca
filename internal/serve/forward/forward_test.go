package forward

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/transport/listen"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy"
	"github.com/mcpreel/mcpreel/proxy/replay"
)

const (
	accessToken = "at" + "7Kq29xLmPz04"
	initialize  = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`
)

// site is a host with three MCP servers, a token endpoint and a stream.
type site struct {
	*httptest.Server
	connections atomic.Int64
	hungUp      chan bool
}

func newSite(t *testing.T, secure bool) *site {
	s := &site{hungUp: make(chan bool, 1)}
	named := func(name string) func(*http.Request) *sdk.Server {
		server := sdk.NewServer(&sdk.Implementation{Name: name, Version: "1"}, nil)
		sdk.AddTool(server, &sdk.Tool{Name: "who"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: name}}}, nil, nil
		})
		return func(*http.Request) *sdk.Server { return server }
	}
	mux := http.NewServeMux()
	mux.Handle("/modern", sdk.NewStreamableHTTPHandler(named("modern"), &sdk.StreamableHTTPOptions{Stateless: true}))
	mux.Handle("/legacy/", sdk.NewStreamableHTTPHandler(named("legacy"), nil)) // "/legacy" redirects to it
	mux.Handle("/sse", sdk.NewSSEHandler(named("sse"), nil))
	mux.HandleFunc("/token", func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, accessToken) })
	mux.HandleFunc("/stream", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		io.WriteString(w, "data: {\"method\":\"chat\"}\n\n")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
		s.hungUp <- true
	})
	s.Server = httptest.NewUnstartedServer(mux)
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}
	if secure {
		s.StartTLS()
	} else {
		s.Start()
	}
	t.Cleanup(s.Close)
	return s
}

func (s *site) host() string { return s.Listener.Addr().String() }

// running is a forward proxy, and a client that trusts only its CA.
type running struct {
	url    *url.URL
	client *http.Client
	misses chan finding.Finding
	said   chan string
	stop   func()
}

func start(t *testing.T, dir string, s *site, replaying bool) *running {
	listener, err := listen.Open(listen.Options{Addr: "0"})
	check(t, err)
	ca, err := OpenCA(t.TempDir())
	check(t, err)
	r := &running{misses: make(chan finding.Finding, 100), said: make(chan string, 100)}
	options := Options{Hosts: Hosts{s.host()}, CA: ca, Warn: func(m string) { r.said <- m }}
	var finish func()
	if replaying {
		servers, err := Replay(dir, options.Hosts, replay.Options{Report: func(f finding.Finding) { r.misses <- f }})
		check(t, err)
		options.Servers, finish = servers, servers.Close
	} else {
		options.Transport, err = NewTransport(certificateFile(t, s), listener.URL())
		check(t, err)
		n, _ := normalize.New(normalize.Rules{})
		servers := Record(dir, options.Transport, proxy.RecordOptions{Normalizer: n, Warn: options.Warn})
		options.Servers, finish = servers, func() { check(t, servers.Close()) }
	}
	ctx, cancel := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- Serve(ctx, listener, options) }()
	roots := x509.NewCertPool()
	roots.AddCert(ca.pair.Leaf)
	r.url, _ = url.Parse(listener.URL())
	r.client = &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(r.url), TLSClientConfig: &tls.Config{RootCAs: roots}}}
	r.stop = sync.OnceFunc(func() { r.client.CloseIdleConnections(); cancel(); check(t, <-served); finish() })
	t.Cleanup(r.stop)
	return r
}

func certificateFile(t *testing.T, s *site) string {
	if s.TLS == nil {
		return ""
	}
	path := filepath.Join(t.TempDir(), "site.pem")
	check(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw}), 0o600))
	return path
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r *running) askEach(t *testing.T, s *site) {
	t.Helper()
	for name, version := range map[string]string{"modern": revision.Latest, "legacy": revision.LatestLegacy, "sse": revision.V20241105} {
		var transport sdk.Transport = &sdk.StreamableClientTransport{Endpoint: s.URL + "/" + name, HTTPClient: r.client}
		if name == "sse" {
			transport = &sdk.SSEClientTransport{Endpoint: s.URL + "/sse", HTTPClient: r.client}
		}
		session, err := sdk.NewClient(&sdk.Implementation{Name: "c", Version: "1"}, nil).Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
		check(t, err)
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "who"})
		if session.Close(); err != nil || result.Content[0].(*sdk.TextContent).Text != name {
			t.Fatalf("%s: got %v, %v", name, result, err)
		}
	}
}

func (r *running) post(t *testing.T, address, body string) (int, string) {
	t.Helper()
	resp, err := r.client.Post(address, "application/json", strings.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	defer resp.Body.Close()
	got, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(got)
}

func TestRecordsEachServerThenReplaysWithoutDialling(t *testing.T) {
	for _, secure := range []bool{true, false} {
		s, other, dir := newSite(t, secure), newSite(t, secure), t.TempDir()
		r := start(t, dir, s, false)
		r.askEach(t, s)
		if _, got := r.post(t, s.URL+"/token", `{"jsonrpc":"2.0","id":1,"method":"password"}`); got != accessToken {
			t.Errorf("the token endpoint gave %q", got)
		}
		r.stop()
		files, _ := filepath.Glob(filepath.Join(dir, "*.json"))
		prefix := filepath.Join(dir, strings.Replace(s.host(), ":", "_", 1))
		if got := strings.ReplaceAll(strings.Join(files, " "), prefix, ""); got != "_legacy.json _modern.json _sse.json" {
			t.Fatalf("cassettes: %s", got)
		}

		before := s.connections.Load()
		r = start(t, dir, s, true)
		if r.askEach(t, s); len(r.misses) > 0 {
			t.Errorf("a miss: %v", <-r.misses)
		}
		if status, _ := r.post(t, s.URL+"/token", "{}"); status != 404 {
			t.Errorf("the token endpoint gave %d", status)
		}
		if status, got := r.post(t, s.URL+"/modem", initialize); status != 502 || !strings.Contains(got, "_modern.json") || len(r.misses) != 1 {
			t.Errorf("with no cassette: %d %s, %d misses", status, got, len(r.misses))
		}
		if _, got := r.post(t, other.URL+"/token", "{}"); got == accessToken || !strings.Contains(<-r.said, "dials nothing") {
			t.Errorf("another host gave %q", got)
		}
		if dialled := s.connections.Load() - before + other.connections.Load(); dialled > 0 {
			t.Errorf("replay made %d connections", dialled)
		}
	}
}

func TestOtherHostsAreTunnelledUntouched(t *testing.T) {
	s, other, plain, dir := newSite(t, true), newSite(t, true), newSite(t, false), t.TempDir()
	r := start(t, dir, s, false)
	r.client = other.Client() // it trusts the sites' own certificate, and not the proxy's CA
	r.client.Transport.(*http.Transport).Proxy = http.ProxyURL(r.url)
	r.askEach(t, other)
	r.askEach(t, plain)
	if _, got := r.post(t, s.URL+"/token", ""); !strings.Contains(got, "certificate") || !strings.Contains(<-r.said, "must trust") {
		t.Errorf("a client that does not trust the CA got %q", got)
	}
	r.stop()
	if files, _ := os.ReadDir(dir); len(files) > 0 || !strings.Contains(<-r.said, "no MCP traffic") {
		t.Errorf("wrote %v", files)
	}
}

func TestTheServerHearsOfAClientThatHangsUp(t *testing.T) {
	s, dir := newSite(t, true), t.TempDir()
	r := start(t, dir, s, false)
	req, _ := http.NewRequest("GET", s.URL+"/stream", nil)
	req.Header.Set("Accept", "text/event-stream")
	resp, err := r.client.Do(req)
	check(t, err)
	resp.Body.Read(make([]byte, 100))
	resp.Body.Close()
	<-s.hungUp
	r.stop()
	if files, _ := os.ReadDir(dir); len(files) > 0 {
		t.Errorf("a stream that is not MCP left %v", files)
	}
}

func TestPlainHTTPThroughCONNECT(t *testing.T) {
	s, dir := newSite(t, false), t.TempDir()
	r := start(t, dir, s, false)
	r.client = &http.Client{Transport: &http.Transport{DialContext: func(_ context.Context, _, addr string) (net.Conn, error) {
		conn, err := net.Dial("tcp", r.url.Host)
		if err == nil {
			io.WriteString(conn, "CONNECT "+addr+" HTTP/1.1\r\nHost: "+addr+"\r\n\r\n")
			_, err = io.ReadFull(conn, make([]byte, len("HTTP/1.1 200 Connection established\r\n\r\n")))
		}
		return conn, err
	}}}
	r.askEach(t, s)
	r.stop()
	if files, _ := filepath.Glob(filepath.Join(dir, "*.json")); len(files) != 3 {
		t.Errorf("cassettes: %v", files)
	}
}

func TestForeignRequestsAreRefused(t *testing.T) {
	s := newSite(t, true)
	r := start(t, t.TempDir(), s, false)
	for _, c := range []struct {
		client            *http.Client
		url, host, origin string
		want              int
	}{
		{r.client, s.URL + "/token", "", "https://other.example", 403},
		{r.client, s.URL + "/token", "", s.URL, 200},
		{http.DefaultClient, r.url.String(), "other.example", "", 403},
		{http.DefaultClient, r.url.String(), "", "", 400},
	} {
		req, _ := http.NewRequest("GET", c.url, nil)
		if req.Host = c.host; c.origin != "" {
			req.Header.Set("Origin", c.origin)
		}
		resp, err := c.client.Do(req)
		check(t, err)
		if resp.Body.Close(); resp.StatusCode != c.want {
			t.Errorf("%s with Host %q and Origin %q: got %d", c.url, c.host, c.origin, resp.StatusCode)
		}
	}
}

func TestReplayRefusesADamagedCassetteAtOnce(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "a.example_mcp.json"), []byte("{"), 0o600))
	if _, err := Replay(dir, Hosts{"a.example"}, replay.Options{}); err == nil || !strings.Contains(err.Error(), "a.example_mcp.json") {
		t.Errorf("got %v", err)
	}
	if _, err := Replay(dir, Hosts{"b.example"}, replay.Options{}); err != nil {
		t.Errorf("another host's cassette: %v", err)
	}
}
