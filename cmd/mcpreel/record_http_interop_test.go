//go:build interop && unix

package main

import (
	"bufio"
	"context"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

// httpEverything starts server-everything with one of its HTTP transports, and
// returns a server, not yet started, that leads to it. Given a port it would bind
// every interface, so it gets a Unix socket.
func httpEverything(t *testing.T, transport string) *httptest.Server {
	dir, err := os.MkdirTemp("", "mcp") // short enough for a socket
	if err != nil {
		t.Fatal(err)
	}
	socket := filepath.Join(dir, "s")
	cmd := exec.CommandContext(t.Context(), testkit.NodeProgram(t, "mcp-server-everything"), transport)
	cmd.Env = append(os.Environ(), "PORT="+socket)
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(stderr); lines.Scan() && !strings.Contains(lines.Text(), socket); {
	}
	go io.Copy(io.Discard, stderr)
	relay := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "localhost"})
	relay.Transport = &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", socket) }}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.NewResponseController(w).EnableFullDuplex()
		relay.ServeHTTP(w, r)
	}))
	t.Cleanup(func() { cmd.Wait(); server.Close(); os.RemoveAll(dir) })
	return server
}

func TestInspectorWorksThroughEveryBridge(t *testing.T) {
	methods := []string{"tools/list", "tools/call --tool-name echo --tool-arg message=hi"}
	everything := testkit.NodeProgram(t, "mcp-server-everything")
	want := inspectorRun(t, inspectorEntry{Type: "stdio", Command: everything}, methods...)
	streamable, legacy := httpEverything(t, "streamableHttp"), httpEverything(t, "sse")
	streamable.Start()
	legacy.Start()
	for name, bridge := range map[string]struct {
		host   string
		server []string
	}{
		"stdio to a command": {"stdio", []string{"--", everything}},
		"stdio to a URL":     {"stdio", []string{"--url", streamable.URL + "/mcp"}},
		"stdio to SSE":       {"stdio", []string{"--url", legacy.URL + "/sse"}},
		"HTTP to a command":  {"http", []string{"--", everything}},
		"HTTP to a URL":      {"http", []string{"--url", streamable.URL + "/mcp"}},
		"SSE to SSE":         {"sse", []string{"--url", legacy.URL + "/sse"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inspect := func(host string, args ...string) {
				entry := inspectorStdio(args...)
				if host != "stdio" {
					p := listenStart(t, nil, append([]string{args[0], "--listen", "0"}, args[1:]...)...)
					defer p.stop(0)
					entry = inspectorEntry{Type: host, URL: p.url}
				}
				if got := inspectorRun(t, entry, methods...); got != want {
					t.Errorf("%s printed\n%s\nand without us\n%s", args[0], got, want)
				}
			}
			path := filepath.Join(t.TempDir(), "c.json")
			inspect(bridge.host, append([]string{"record", path}, bridge.server...)...)
			if bridge.host == "stdio" { // replay over the other transport
				inspect("http", "replay", path)
			} else {
				inspect("stdio", "replay", path)
			}
		})
	}
}

func TestNodeRecordsAndReplaysThroughTheForwardProxy(t *testing.T) {
	for transport, path := range map[string]string{"streamableHttp": "/mcp", "sse": "/sse"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			server, home, dir := httpEverything(t, transport), t.TempDir(), t.TempDir()
			server.StartTLS()
			private := filepath.Join(home, "server.pem")
			os.WriteFile(private, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600)
			through := func(flags ...string) string {
				p, variables := proxyStart(t, home, append([]string{dir, "--listen", "0", "--intercept", "127.0.0.1"}, flags...)...)
				defer p.stop(0)
				node := exec.CommandContext(t.Context(), "node", filepath.Join("testdata", "proxy", "client.mjs"), server.URL+path)
				node.Env = []string{"MCPREEL_INTEROP=" + testkit.InteropDir(t)}
				for name, value := range variables {
					node.Env = append(node.Env, name+"="+value)
				}
				got := finish(t, node, "")
				if got.status != 0 || !strings.Contains(got.stdout, "Echo: hi") {
					t.Fatalf("with %q: %+v", flags, got)
				}
				return got.stdout
			}
			recorded := through("--ca-file", private)
			server.Close()
			if replayed := through("--replay"); replayed != recorded {
				t.Errorf("recorded\n%s\nreplayed\n%s", recorded, replayed)
			}
		})
	}
}
