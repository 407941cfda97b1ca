//go:build interop

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

func TestInspectorReplaysAStdioCassetteOverHTTP(t *testing.T) {
	t.Parallel()
	methods := []string{"tools/list", "tools/call --tool-name echo --tool-arg message=hi", "prompts/get --prompt-name simple-prompt"}
	path := filepath.Join(t.TempDir(), "c.json")
	want := inspectorRun(t, inspectorStdio("record", path, "--", testkit.NodeProgram(t, "mcp-server-everything")), methods...)
	p := listenStart(t, nil, "replay", path, "--listen", "0")
	for _, entry := range []inspectorEntry{{Type: "http", URL: p.url}, {Type: "sse", URL: strings.TrimSuffix(p.url, "/mcp") + "/sse"}} {
		if got := inspectorRun(t, entry, methods...); got != want {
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
	want := inspectorRun(t, inspectorEntry{Type: "http", URL: p.url}, methods...)
	p.stop(0)
	stopServer()
	if got := inspectorRun(t, inspectorStdio("replay", path), methods...); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
