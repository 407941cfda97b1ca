//go:build interop

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

// inspectorEntry is a server in the Inspector's configuration.
type inspectorEntry struct {
	Type    string            `json:"type"`
	URL     string            `json:"url,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Era     string            `json:"protocolEra,omitempty"`
}

func inspectorStdio(args ...string) inspectorEntry {
	return inspectorEntry{Type: "stdio", Command: "mcpreel", Args: args}
}

// inspectorRun returns what the Inspector prints for each of the given methods and
// their flags.
func inspectorRun(t *testing.T, entry inspectorEntry, methods ...string) (printed string) {
	t.Helper()
	home := t.TempDir()
	config, _ := json.Marshal(map[string]map[string]inspectorEntry{"mcpServers": {"s": entry}})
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
