//go:build interop

package main

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

// replayWithTypeScript is the script for the client of SDK 1 or 2.
func replayWithTypeScript(major int) replayScript {
	return func(t *testing.T, legacy bool, command ...string) (results map[string]string) {
		kind := "auto"
		if major == 1 {
			kind = "v1"
		} else if legacy {
			kind = "legacy"
		}
		got := finish(t, exec.CommandContext(t.Context(), "node", append([]string{filepath.Join("testdata", "replay", "everytool.mjs"), kind}, command...)...), "")
		if err := json.Unmarshal([]byte(got.stdout), &results); err != nil || got.status != 0 {
			t.Fatalf("%v: %+v", err, got)
		}
		return results
	}
}

func TestReplayIsTheGoSDKServerToTypeScript(t *testing.T) {
	server := testkit.GoSDKServer(t)
	t.Run("v1", func(t *testing.T) { checkReplayOf(t, replayWithTypeScript(1), true, false, server) })
	t.Run("v2 legacy", func(t *testing.T) { checkReplayOf(t, replayWithTypeScript(2), true, true, server) })
	t.Run("v2 modern", func(t *testing.T) { checkReplayOf(t, replayWithTypeScript(2), false, true, server) })
}

func TestReplayIsServerEverything(t *testing.T) {
	for name, script := range map[string]replayScript{
		"v1": replayWithTypeScript(1), "v2": replayWithTypeScript(2), "go-sdk": replayWithGoSDK, "mcp-go": replayWithMCPGo,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkReplayOf(t, script, false, name != "v1", testkit.NodeProgram(t, "mcp-server-everything"))
		})
	}
}

func TestReplayKeepsServerMemorysState(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "c.json")
	// run makes each call, "read" or "write", and returns a letter for each read:
	// e for the empty graph, and f for the full one.
	run := func(calls string, args ...string) (graphs string) {
		cmd := replayCommand(append([]string{"mcpreel"}, args...))
		cmd.Env = append(cmd.Env, "MEMORY_FILE_PATH="+filepath.Join(dir, "memory"))
		session := replayMust(mcp.NewClient(&mcp.Implementation{Name: "c", Version: "1"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil))(t)
		defer session.Close()
		for call := range strings.FieldsSeq(calls) {
			params := &mcp.CallToolParams{Name: "read_graph"}
			if call == "write" {
				params = &mcp.CallToolParams{Name: "create_entities", Arguments: json.RawMessage(`{"entities":[{"name":"Ann","entityType":"person","observations":[]}]}`)}
			}
			text := replayMust(session.CallTool(t.Context(), params))(t).Content[0].(*mcp.TextContent).Text
			if call == "read" {
				graphs += map[bool]string{false: "e", true: "f"}[strings.Contains(text, "Ann")]
			}
		}
		return graphs
	}
	if got := run("read write read", "record", path, "--", testkit.NodeProgram(t, "mcp-server-memory")); got != "ef" {
		t.Fatalf("the server gave %q", got)
	}
	for calls, want := range map[string]string{"read read read write read read": "eeeff", "write read": "f"} {
		if got := run(calls, "replay", path); got != want {
			t.Errorf("%s: got %q, want %q", calls, got, want)
		}
	}
}
