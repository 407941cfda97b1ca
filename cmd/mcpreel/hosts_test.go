package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/hosts"
)

// hostsHome is a home folder with a project in it. Programs that run there see
// none of this machine's variables but PATH.
type hostsHome struct {
	t   *testing.T
	dir string
	env []string
}

func newHostsHome(t *testing.T) *hostsHome {
	dir := t.TempDir()
	h := &hostsHome{t, dir, []string{"HOME=" + dir, "USERPROFILE=" + dir, "PATH=" + os.Getenv("PATH"), "GORACE=" + os.Getenv("GORACE")}}
	h.put("project/.git", "")
	return h
}

func (h *hostsHome) path(name string) string { return filepath.Join(h.dir, name) }

func (h *hostsHome) put(name, text string) string {
	h.t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(h.path(name)), 0o777), os.WriteFile(h.path(name), []byte(text), 0o666)); err != nil {
		h.t.Fatal(err)
	}
	return h.path(name)
}

func (h *hostsHome) get(name string) string {
	h.t.Helper()
	data, err := os.ReadFile(h.path(name))
	if err != nil {
		h.t.Fatal(err)
	}
	return string(data)
}

func (h *hostsHome) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(h.t.Context(), program, args...)
	cmd.Dir, cmd.Env = h.path("project"), slices.Clone(h.env)
	return cmd
}

// run runs mcpreel, and returns all that it printed.
func (h *hostsHome) run(status int, args ...string) string {
	h.t.Helper()
	got := finish(h.t, h.command("mcpreel", args...), "")
	if got.status != status {
		h.t.Fatalf("mcpreel %q: exit status %d, want %d\n%s%s", args, got.status, status, got.stdout, got.stderr)
	}
	return got.stdout + got.stderr
}

func hostsUserFile(host string) string {
	app, config := ".config", ".config"
	switch runtime.GOOS {
	case "darwin":
		app = "Library/Application Support"
	case "windows":
		app, config = "AppData/Roaming", "AppData/Roaming"
	}
	return map[string]string{
		"claude-desktop": app + "/Claude/claude_desktop_config.json", "claude-code": ".claude.json", "cursor": ".cursor/mcp.json",
		"vscode": app + "/Code/User/mcp.json", "windsurf": ".codeium/windsurf/mcp_config.json", "zed": config + "/zed/settings.json",
		"gemini": ".gemini/settings.json", "codex": ".codex/config.toml",
		"opencode": ".config/opencode/opencode.jsonc", "copilot": ".copilot/mcp-config.json",
	}[host]
}

func hostsSample(t *testing.T, host string) string {
	data, err := os.ReadFile(filepath.Join("testdata", "hosts", host+filepath.Ext(hostsUserFile(host))))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func TestHostsWrapThenUnwrapIsByteIdentical(t *testing.T) {
	for _, host := range hosts.Names() {
		sample := hostsSample(t, host)
		for form, original := range map[string]string{
			"LF":           sample,
			"BOM and CRLF": "\uFEFF" + strings.ReplaceAll(strings.TrimSpace(sample), "\n", "\r\n"),
		} {
			t.Run(host+"/"+form, func(t *testing.T) {
				t.Parallel()
				h, file := newHostsHome(t), hostsUserFile(host)
				h.put(file, original)
				said := h.run(0, "hosts", "wrap", "local", "--dry-run") + h.run(0, "hosts", "list")
				if h.get(file) != original {
					t.Fatal("a dry run changed the file")
				}
				said += h.run(0, "hosts", "wrap", "local") + h.run(0, "hosts", "wrap", "remote", "--host", host)
				wrapped := h.get(file)
				hostsCheckWrapped(t, original, wrapped)
				if said += h.run(0, "hosts", "wrap", "remote"); h.get(file) != wrapped {
					t.Errorf("wrapping twice gave:\n%s", h.get(file))
				}
				listed := h.run(0, "hosts", "list", "--format", "json")
				if strings.Count(listed, `"wrapped": true`) != 2 || !strings.Contains(listed, `"host": "`+host+`"`) {
					t.Errorf("listed:\n%s", listed)
				}
				said += listed + h.run(0, "hosts", "unwrap", "local") + h.run(0, "hosts", "unwrap", "remote")
				if h.get(file) != original {
					t.Errorf("unwrapped:\n%s", h.get(file))
				}
				if strings.Contains(said, "SECRET") {
					t.Errorf("a secret was printed:\n%s", said)
				}
			})
		}
	}
}

func hostsCheckWrapped(t *testing.T, original, wrapped string) {
	if strings.Count(wrapped, `"--timing"`) != 2 || strings.Count(wrapped, `"--stderr"`) != 2 {
		t.Errorf("two entries should be wrapped:\n%s", wrapped)
	}
	for _, kept := range []string{"\uFEFF", "// ", "/* ", "# ", "${", "SECRET"} {
		if strings.Count(wrapped, kept) != strings.Count(original, kept) {
			t.Errorf("wrapping changed how often %q occurs:\n%s", kept, wrapped)
		}
	}
	if crlf := strings.Count(wrapped, "\r\n"); crlf != 0 && crlf != strings.Count(wrapped, "\n") {
		t.Errorf("mixed line ends:\n%q", wrapped)
	}
}

func TestHostsKeepsLinksAndPermissions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symbolic links and modes")
	}
	h := newHostsHome(t)
	real, link := h.put("dotfiles/claude.json", hostsSample(t, "claude-code")), h.path(".claude.json")
	if err := errors.Join(os.Chmod(real, 0o640), os.Symlink("dotfiles/claude.json", link)); err != nil {
		t.Fatal(err)
	}
	h.run(0, "hosts", "wrap", "local")
	target, _ := os.Readlink(link)
	info, _ := os.Stat(real)
	beside, _ := os.ReadDir(filepath.Dir(real))
	if target != "dotfiles/claude.json" || info.Mode() != 0o640 || len(beside) != 1 || !strings.Contains(h.get("dotfiles/claude.json"), `"record"`) {
		t.Errorf("link to %q, mode %v, folder %v", target, info.Mode(), beside)
	}
}

func TestHostsWrapsAtOnceLoseNoEdit(t *testing.T) {
	h := newHostsHome(t)
	const count = 8
	var entries []string
	for i := range count {
		entries = append(entries, fmt.Sprintf(`"s%d":{"command":"x"}`, i))
	}
	h.put(".cursor/mcp.json", `{"mcpServers":{`+strings.Join(entries, ",")+`}}`)
	results := make([]error, count)
	var all sync.WaitGroup
	for i := range count {
		all.Go(func() { results[i] = h.command("mcpreel", "hosts", "wrap", fmt.Sprint("s", i)).Run() })
	}
	all.Wait()
	succeeded := len(slices.DeleteFunc(results, func(err error) bool { return err != nil }))
	if wrapped := strings.Count(h.get(".cursor/mcp.json"), `"record"`); wrapped != succeeded || wrapped == 0 {
		t.Errorf("%d commands succeeded, and %d entries are wrapped", succeeded, wrapped)
	}
}

// hostsCall starts the entry "s" as a host would, and calls a tool.
func hostsCall(h *hostsHome, file, tool string) string {
	h.t.Helper()
	var config struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
			Env     map[string]string
		}
	}
	if err := json.Unmarshal([]byte(h.get(file)), &config); err != nil {
		h.t.Fatal(err)
	}
	entry := config.MCPServers["s"]
	cmd := h.command(entry.Command, entry.Args...)
	cmd.Dir, cmd.Stderr = os.TempDir(), h.t.Output()
	for name, value := range entry.Env {
		if cmd.Env = append(cmd.Env, name+"="+value); strings.Contains(strings.Join(entry.Args, " "), value) {
			h.t.Errorf("the value of %s is on the command line", name)
		}
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "host"}, nil).Connect(h.t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		h.t.Fatal(err)
	}
	defer session.Close()
	result, err := session.CallTool(h.t.Context(), &mcp.CallToolParams{Name: tool})
	if err != nil {
		h.t.Fatal(err)
	}
	return result.Content[0].(*mcp.TextContent).Text
}

// hostsRemote serves a tool, hello, to requests that have the key.
func hostsRemote(t *testing.T, key string) *httptest.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "guarded"}, nil)
	server.AddTool(&mcp.Tool{Name: "hello", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "hello from afar"}}}, nil
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Api-Key") != key && r.URL.Query().Get("api_key") != key {
			http.Error(w, "wrong key", http.StatusForbidden)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(remote.Close)
	return remote
}

func TestHostsWrappedEntriesRecordAndReplay(t *testing.T) {
	const key = "key-of-the-test-" + "server"
	remote := hostsRemote(t, key)
	for _, c := range []struct{ entry, tool, want string }{
		{fmt.Sprintf(`{"command":%q}`, testkit.GoSDKServer(t)), "test_simple_text", "simple text"},
		{fmt.Sprintf(`{"url":%q,"headers":{"X-Api-Key":%q}}`, remote.URL, key), "hello", "hello from afar"},
		{fmt.Sprintf(`{"url":"%s/?api_key=%s"}`, remote.URL, key), "hello", "hello from afar"},
	} {
		h, file := newHostsHome(t), ".cursor/mcp.json"
		h.put(file, `{"mcpServers":{"s":`+c.entry+`}}`)
		h.run(0, "hosts", "wrap", "s", "--cassette", "s.json")
		if _, args, _ := strings.Cut(h.get(file), `"args"`); strings.Index(args, key) < strings.Index(args, "]") && strings.Contains(args, key) {
			t.Errorf("the key is on the command line: %s", args)
		}
		live := hostsCall(h, file, c.tool)
		if stored := h.get("project/s.json"); !strings.Contains(live, c.want) || !strings.Contains(stored, c.want) || strings.Contains(stored, key) {
			t.Errorf("answer %q, cassette:\n%s", live, stored)
		}
		h.run(0, "hosts", "wrap", "s", "--replay")
		h.put(file, strings.NewReplacer("everything-server", "removed-server", remote.URL, "removed").Replace(h.get(file)))
		if replayed := hostsCall(h, file, c.tool); replayed != live {
			t.Errorf("replayed %q, recorded %q", replayed, live)
		}
	}
}

func TestHostsNamedRemoteServers(t *testing.T) {
	const key = "key-of-the-test-" + "server"
	h, remote := newHostsHome(t), hostsRemote(t, key)
	h.env = append(h.env, "KEY="+key)
	h.put("project/mcpreel.yaml", fmt.Sprintf("servers:\n  profile:\n    url: %s\n    headers: {X-Api-Key: \"${KEY}\"}\n", remote.URL))
	h.put(".cursor/mcp.json", fmt.Sprintf(`{"mcpServers":{"hosted":{"url":%q,"headers":{"X-Api-Key":"${env:KEY}"}}}}`, remote.URL))
	for _, name := range []string{"profile", "hosted"} {
		h.run(0, "snapshot", name+".json", "--server", name)
		if got := h.get("project/" + name + ".json"); !strings.Contains(got, `"hello"`) || strings.Contains(got, key) {
			t.Errorf("%s: %s", name, got)
		}
		byURL := finish(t, h.command("mcpreel", "login", remote.URL, "--check"), "")
		if byName := finish(t, h.command("mcpreel", "login", "--server", name, "--check"), ""); byName != byURL {
			t.Errorf("login by name: %+v\nby URL: %+v", byName, byURL)
		}
	}
}

func TestHostsRefusesAGoRunBinary(t *testing.T) {
	h := newHostsHome(t)
	const original = `{"mcpServers":{"s":{"command":"x"}}}`
	h.put(".cursor/mcp.json", original)
	self, _ := exec.LookPath("mcpreel")
	program, err := os.ReadFile(self)
	temporary := h.put("go-build123/b001/exe/"+filepath.Base(self), string(program))
	if err := errors.Join(err, os.Chmod(temporary, 0o755)); err != nil {
		t.Fatal(err)
	}
	got := finish(t, h.command(temporary, "hosts", "wrap", "s"), "")
	if got.status != 2 || !strings.Contains(got.stderr, "go install") || h.get(".cursor/mcp.json") != original {
		t.Errorf("%+v", got)
	}
}
