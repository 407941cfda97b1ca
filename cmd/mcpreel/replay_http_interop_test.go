//go:build interop

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/revision"
	"github.com/mcpreel/mcpreel/internal/testkit"
)

// serveEntry is a server in the Inspector's configuration.
type serveEntry struct {
	Type    string   `json:"type"`
	URL     string   `json:"url,omitempty"`
	Command string   `json:"command,omitempty"`
	Args    []string `json:"args,omitempty"`
}

func serveStdio(args ...string) serveEntry {
	return serveEntry{Type: "stdio", Command: "mcpreel", Args: args}
}

// serveInspect returns what the Inspector prints for each of the given methods and
// their flags.
func serveInspect(t *testing.T, entry serveEntry, methods ...string) (printed string) {
	t.Helper()
	home := t.TempDir()
	config, _ := json.Marshal(map[string]map[string]serveEntry{"mcpServers": {"s": entry}})
	os.WriteFile(filepath.Join(home, "mcp.json"), config, 0o600)
	for _, method := range methods {
		cmd := exec.CommandContext(t.Context(), testkit.NodeProgram(t, "mcp-inspector"),
			strings.Fields("--cli --config mcp.json --server s --method "+method)...)
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "MCP_INSPECTOR_SECRET_STORE=memory"}
		got := finish(t, cmd, "")
		if got.status != 0 || got.stdout == "" {
			t.Fatalf("%s from %+v: %+v", method, entry, got)
		}
		printed += got.stdout
	}
	return printed
}

func TestInspectorReplaysAStdioCassetteOverHTTP(t *testing.T) {
	t.Parallel()
	methods := []string{"tools/list", "tools/call --tool-name echo --tool-arg message=hi", "prompts/get --prompt-name simple-prompt"}
	path := filepath.Join(t.TempDir(), "c.json")
	want := serveInspect(t, serveStdio("record", path, "--", testkit.NodeProgram(t, "mcp-server-everything")), methods...)
	p := listenStart(t, nil, "replay", path, "--listen", "0")
	for _, entry := range []serveEntry{{Type: "http", URL: p.url}, {Type: "sse", URL: strings.TrimSuffix(p.url, "/mcp") + "/sse"}} {
		if got := serveInspect(t, entry, methods...); got != want {
			t.Errorf("over %s:\n%s\nwant\n%s", entry.Type, got, want)
		}
	}
	if got := p.stop(0); strings.Count(got.stderr, "\n") != 1 {
		t.Errorf("replay ended with %+v", got)
	}
}

func TestInspectorReplaysAnHTTPCassetteOverStdio(t *testing.T) {
	t.Parallel()
	methods := []string{"tools/list", "tools/call --tool-name test_simple_text", "resources/read --uri test://static-text"}
	path := filepath.Join(t.TempDir(), "c.json")
	url, stopServer := conformanceServer(t, revision.V20251125)
	p := listenStart(t, nil, "record", path, "--listen", "0", "--url", url)
	want := serveInspect(t, serveEntry{Type: "http", URL: p.url}, methods...)
	p.stop(0)
	stopServer()
	if got := serveInspect(t, serveStdio("replay", path), methods...); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
