package main

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// proxyStart runs the forward proxy with a home of its own, and returns the
// variables that it printed.
func proxyStart(t *testing.T, home string, args ...string) (*listenProcess, map[string]string) {
	p := listenStart(t, []string{"HOME=" + home, "XDG_CONFIG_HOME="}, append([]string{"proxy"}, args...)...)
	variables := map[string]string{}
	for line := range strings.Lines(p.stdout()) {
		name, value, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(line, "export ")), "=")
		variables[name] = strings.Trim(value, "'")
	}
	return p, variables
}

func TestProxyRecordsAndReplays(t *testing.T) {
	home, dir, upstream := t.TempDir(), filepath.Join(t.TempDir(), "new"), httpSDKServer(t, "legacy")
	report := filepath.Join(home, "misses")
	call := func(variables map[string]string, text string) string {
		through, _ := url.Parse(variables["HTTP_PROXY"])
		client := &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(through)}}
		return httpCall(t, &mcp.StreamableClientTransport{Endpoint: upstream, HTTPClient: client}, "legacy", text)
	}
	p, variables := proxyStart(t, home, dir, "--listen", "0", "--intercept", "localhost", "127.0.0.1", "--session", "one")
	if got := call(variables, "hi"); got != "hi" || !strings.HasPrefix(variables["NODE_EXTRA_CA_CERTS"], home) {
		t.Errorf("got %q with %v", got, variables)
	}
	if said := p.stop(0).stderr; !strings.Contains(said, "into "+filepath.Join(dir, "127.0.0.1_")) {
		t.Errorf("it said %s", said)
	}

	p, variables = proxyStart(t, home, dir, "--intercept", "127.0.0.1", "--replay", "--session", "one", "--report", report)
	hit, miss := call(variables, "hi"), call(variables, "other")
	p.stop(0)
	if misses, _ := os.ReadFile(report); hit != "hi" || miss == "other" || strings.Count(string(misses), "replay-miss") != 1 {
		t.Errorf("got %q and %q; reported %s", hit, miss, misses)
	}
}
