//go:build interop

package main

import (
	"context"
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/transport/oauth/oauthtest"
)

func init() {
	programs["hello-server"] = func() {
		server := mcp.NewServer(&mcp.Implementation{Name: "near"}, nil)
		server.AddTool(&mcp.Tool{Name: "hello", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "hello from " + os.Args[1] + " " + os.Getenv("WORD")}}}, nil
		})
		server.Run(context.Background(), &mcp.StdioTransport{})
	}
}

// realHosts each get three servers: a command, a URL with a key, and a URL with
// OAuth. In the texts, MODEL, KEYED and SIGNED stand for the addresses. The
// variables and settings turn off telemetry and updates.
var realHosts = []struct {
	name, program string
	args, env     []string
	config        string
}{
	{
		name: "codex", program: "@openai/codex/bin/codex.js",
		args: []string{"exec", "--skip-git-repo-check", "Say hello."},
		config: `model = "stand-in"
model_provider = "stand-in"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = { plugins = false, apps = false }
model_providers.stand-in = { name = "stand-in", base_url = "MODEL/v1", wire_api = "responses" }

[mcp_servers.near]
command = "hello-server"
args = ["next"]
env = { WORD = "door" }
required = true
startup_timeout_sec = 60
default_tools_approval_mode = "approve"

[mcp_servers.keyed]
url = "KEYED"
env_http_headers = { X-Api-Key = "THE_PASS", X-Optional = "NOT_SET" }
http_headers = { X-Team = "blue" }
required = true
startup_timeout_sec = 60
default_tools_approval_mode = "approve"

[mcp_servers.signed]
url = "SIGNED"
auth = "oauth"
scopes = ["read"]
oauth = { client_id = "CLIENT" }
required = true
startup_timeout_sec = 60
default_tools_approval_mode = "approve"
`,
	},
	{
		name: "claude-code", program: "@anthropic-ai/claude-code-linux-ARCH/claude",
		args: []string{"-p", "Say hello.", "--allowedTools", "mcp__near,mcp__keyed,mcp__signed"},
		env: []string{"ANTHROPIC_BASE_URL=MODEL", "ANTHROPIC_API_KEY=stand-in", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
			"DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "DISABLE_AUTOUPDATER=1", "MCP_CONNECT_TIMEOUT_MS=60000"},
		config: `{"mcpServers": {
  "near": {"type": "stdio", "command": "hello-server", "args": ["next"], "env": {"WORD": "door"}, "alwaysLoad": true},
  "keyed": {"type": "http", "url": "KEYED", "headers": {"X-Api-Key": "${THE_PASS}", "X-Optional": "${NOT_SET:-}"}, "alwaysLoad": true},
  "signed": {"type": "http", "url": "SIGNED", "oauth": {"clientId": "CLIENT"}, "alwaysLoad": true}}}`,
	},
	{
		name: "gemini", program: "@google/gemini-cli/bundle/gemini.js",
		args: []string{"-m", "gemini-2.5-flash", "-p", "Say hello."},
		env:  []string{"GOOGLE_GEMINI_BASE_URL=MODEL", "GEMINI_API_KEY=stand-in", "GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true"},
		config: `{"privacy": {"usageStatisticsEnabled": false}, "telemetry": {"enabled": false},
"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
"security": {"auth": {"selectedType": "gemini-api-key"}},
"mcpServers": {
  "near": {"command": "hello-server", "args": ["next"], "env": {"WORD": "door"}, "trust": true},
  "keyed": {"httpUrl": "KEYED", "headers": {"X-Api-Key": "$THE_PASS"}, "trust": true},
  "signed": {"type": "http", "url": "SIGNED", "oauth": {"enabled": true, "clientId": "CLIENT"}, "authProviderType": "dynamic_discovery", "trust": true}}}`,
	},
	{
		name: "opencode", program: "opencode-linux-ARCH/bin/opencode",
		args: []string{"run", "--pure", "Say hello."},
		env:  []string{"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1", "npm_config_offline=true"},
		config: `{"$schema": "https://opencode.ai/config.json", "autoupdate": false, "share": "disabled", "snapshot": false,
"model": "stand-in/model", "enabled_providers": ["stand-in"],
"provider": {"stand-in": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "MODEL/v1"}, "models": {"model": {}}}},
"mcp": {
  "near": {"type": "local", "command": ["hello-server", "next"], "environment": {"WORD": "door"}},
  "keyed": {"type": "remote", "url": "KEYED", "oauth": false, "headers": {"X-Api-Key": "{env:THE_PASS}"}},
  "signed": {"type": "remote", "url": "SIGNED", "oauth": {"clientId": "CLIENT"}}}}`,
	},
	{
		name: "copilot", program: "@github/copilot-linux-ARCH/copilot",
		args: []string{"-p", "Say hello.", "--allow-tool", "near", "--allow-tool", "keyed", "--allow-tool", "signed"},
		env:  []string{"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_PROVIDER_BASE_URL=MODEL/v1", "COPILOT_MODEL=stand-in"},
		config: `{"mcpServers": {
  "near": {"type": "local", "command": "hello-server", "args": ["next"], "env": {"WORD": "door"}, "tools": ["*"]},
  "keyed": {"type": "http", "url": "KEYED", "headers": {"X-Api-Key": "${THE_PASS}"}, "tools": ["*"]},
  "signed": {"type": "http", "url": "SIGNED", "oauthClientId": "CLIENT", "oauthPublicClient": true, "tools": ["*"]}}}`,
	},
}

func TestRealHostsRecordThenReplay(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the hosts' programs are installed for Linux")
	}
	for _, host := range realHosts {
		t.Run(host.name, func(t *testing.T) {
			const key = "key-of-the-test-" + "server"
			h, model, keyed := newHostsHome(t), newStandInModel(t), hostsRemote(t, key)
			signed := oauthtest.New(t, hostsRemote(t, "").Config.Handler)
			fill := strings.NewReplacer("=MODEL", "="+model.URL, `"MODEL`, `"`+model.URL, "KEYED", keyed.URL, "SIGNED", signed.URL,
				"CLIENT", oauthtest.DocumentID, "ARCH", strings.Replace(runtime.GOARCH, "amd64", "x64", 1)).Replace
			h.env = append(h.env, "THE_PASS="+key, "HTTPS_PROXY="+model.URL, "HTTP_PROXY="+model.URL, "NO_PROXY=127.0.0.1,localhost", "TMPDIR="+t.TempDir())
			for _, pair := range host.env {
				h.env = append(h.env, fill(pair))
			}
			os.Remove(h.path("project/.git"))
			file := hostsUserFile(host.name)
			h.put(file, fill(host.config))
			h.withShellOnly([]string{"BROWSER=login-browser", "MCPREEL_TOKEN_FILE=" + h.path("moved.json")}, func() {
				h.run(0, "login", "--server", "signed", "--redirect-uri", "http://"+freeLoopbackAddress(t)+"/callback")
				h.run(0, "hosts", "wrap", "--all")
			})

			converse := func(mode string) {
				ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
				defer cancel()
				cmd := exec.CommandContext(ctx, filepath.Join(testkit.InteropDir(t), "hosts", "node_modules", fill(host.program)), host.args...)
				cmd.Dir, cmd.Env, cmd.WaitDelay = h.path("project"), h.env, 10*time.Second
				got := finish(t, cmd, "")
				said, heard := got.stdout+got.stderr, model.takeHeard()
				t.Logf("%s: %s", mode, said)
				if got.status != 0 || !strings.Contains(heard, "hello from next door") || strings.Count(heard, "hello from afar") < 2 {
					t.Fatalf("%s: exit status %d, and the model was not told all three answers", mode, got.status)
				}
				if strings.Contains(said, "Invalid configuration") {
					t.Errorf("%s: the host objects to its file", mode)
				}
			}
			converse("recording")
			for name, want := range map[string]string{"near": "next door", "keyed": "afar", "signed": "afar"} {
				shown := h.run(0, "show", h.path(".mcpreel/cassettes/"+host.name+"/"+name+".json"), "--tool", "hello")
				if !strings.Contains(shown, "hello from "+want) {
					t.Errorf("the cassette of %s has:\n%s", name, shown)
				}
			}

			h.run(0, "hosts", "wrap", "--all", "--replay")
			h.put(file, strings.Replace(h.get(file), "hello-server", "removed-server", 1))
			keyed.Close()
			signed.Revoke(true)
			converse("replaying")
			h.run(0, "hosts", "unwrap", "--all")
			if restored := h.get(file); strings.Contains(restored, "mcpreel") || !strings.Contains(restored, oauthtest.DocumentID) {
				t.Errorf("unwrapped:\n%s", restored)
			}
		})
	}
}

func freeLoopbackAddress(t *testing.T) string {
	listener := replayMust(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer listener.Close()
	return listener.Addr().String()
}
