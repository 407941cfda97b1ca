package main

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

func TestTheWholeSampleScores100(t *testing.T) {
	address := sampleBehindLogin(t)
	t.Setenv("BROWSER", "login-browser")
	t.Setenv("OTHER", "sample-token-2")
	mcpreel(t, 0, "login", address)
	got := mcpreel(t, 0, "lint", "--url", address, "--task-tool", "rank_cities", "--read-resources", "--other-bearer-env", "OTHER")
	if got.stdout != "No findings. Score 100/100.\n" {
		t.Error(got.stdout)
	}
	t.Setenv("OTHER", "made-up")
	if got := mcpreel(t, 2, "lint", "--url", address, "--task-tool", "rank_cities", "--other-bearer-env", "OTHER"); !strings.Contains(got.stderr, "would prove nothing") {
		t.Errorf("with a token that is nobody's: %s", got.stderr)
	}
}

// TestLintOfASpoiledSample has a case for each rule that only a live server can trip.
// TestTheWholeSampleScores100 is the case that trips none.
func TestLintOfASpoiledSample(t *testing.T) {
	sample := replayMust(url.Parse(sampleBehindLogin(t)))(t)
	t.Setenv("FIRST", "sample-token-1")
	t.Setenv("OTHER", "sample-token-2")
	for rule, spoil := range map[string]func(r *http.Request, body ljson.Value) (result string){
		"task-exposed": func(r *http.Request, _ ljson.Value) string {
			r.Header.Set("Authorization", "Bearer sample-token-1")
			return ""
		},
		"task-header": func(r *http.Request, body ljson.Value) string {
			if id := body.Get("params", "taskId"); id.Exists() {
				r.Header.Set("Mcp-Name", id.Str())
			}
			return ""
		},
		"probe-unfinished": func(_ *http.Request, body ljson.Value) string {
			return map[string]string{"tools/call": `{"resultType":"complete","content":[],"isError":true}`}[body.Get("method").Str()]
		},
		"cache-scope-public": func(r *http.Request, body ljson.Value) string {
			if uri := body.Get("params", "uri"); strings.HasPrefix(uri.Str(), "weather:") {
				user := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer sample-token-")
				return `{"resultType":"complete","ttlMs":9,"cacheScope":"public","contents":[{"uri":` + uri.String() + `,"text":"of user ` + user + `"}]}`
			}
			return ""
		},
	} {
		relay := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL, r.Out.Host = sample, "" }}
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if result := spoil(r, body); result != "" {
				w.Header().Set("Content-Type", "application/json")
				io.WriteString(w, `{"jsonrpc":"2.0","id":`+ljson.Value(body).Get("id").String()+`,"result":`+result+`}`)
				return
			}
			r.Body = io.NopCloser(bytes.NewReader(body))
			relay.ServeHTTP(w, r)
		}))
		got := lintFaults(t, 0, "--fail-on", "never", "--url", server.URL, "--protocol", "2026-07-28", "--bearer-env", "FIRST", "--other-bearer-env", "OTHER", "--task-tool", "rank_cities", "--read-resources")
		if server.Close(); !slices.Equal(slices.Compact(got), []string{rule}) {
			t.Errorf("a server that should trip only %s trips %v", rule, got)
		}
	}
}
