//go:build interop

package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

func TestHostsInspectorRecordsThenReplays(t *testing.T) {
	h := newHostsHome(t)
	h.env = append(h.env, "MCP_INSPECTOR_SECRET_STORE=memory")
	server := h.path("server-everything")
	if err := os.Symlink(testkit.NodeProgram(t, "mcp-server-everything"), server); err != nil {
		t.Fatal(err)
	}
	original := fmt.Sprintf("{\n  \"mcpServers\": {\n    \"everything\": {\n      \"command\": %q,\n      \"args\": [\"stdio\"]\n    }\n  }\n}\n", server)
	config := h.put("mcp.json", original)
	inspect := func() (outputs string) {
		for _, request := range []string{"tools/list", "tools/call --tool-name echo --tool-arg message=hi"} {
			args := append([]string{"--cli", "--config", config, "--server", "everything", "--method"}, strings.Fields(request)...)
			got := finish(t, h.command(testkit.NodeProgram(t, "mcp-inspector"), args...), "")
			if outputs += got.stdout; got.status != 0 {
				t.Fatalf("the Inspector failed: %+v", got)
			}
		}
		return outputs
	}
	direct := inspect()

	_, cassette, _ := strings.Cut(h.run(0, "hosts", "wrap", "everything", "--file", config), "cassette  ")
	cassette, _, _ = strings.Cut(cassette, "\n")
	if recorded := inspect(); recorded != direct || !strings.Contains(direct, "Echo: hi") {
		t.Errorf("through the wrapper:\n%s\ndirectly:\n%s", recorded, direct)
	}
	if shown := h.run(0, "show", cassette, "--tool", "echo"); !strings.Contains(shown, "Echo: hi") {
		t.Errorf("the cassette has:\n%s", shown)
	}

	h.run(0, "hosts", "wrap", "everything", "--file", config, "--replay")
	if err := os.Remove(server); err != nil {
		t.Fatal(err)
	}
	if replayed := inspect(); replayed != direct {
		t.Errorf("replayed:\n%s\ndirectly:\n%s", replayed, direct)
	}
	if h.run(0, "hosts", "unwrap", "everything", "--file", config); h.get("mcp.json") != original {
		t.Errorf("unwrapped:\n%s", h.get("mcp.json"))
	}
}
