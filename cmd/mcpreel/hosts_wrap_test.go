package main

import (
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/hosts"
	"github.com/mcpreel/mcpreel/internal/transport/oauth/oauthtest"
)

func TestHostsWrapAllThenUnwrapAll(t *testing.T) {
	t.Parallel()
	h := newHostsHome(t)
	originals := map[string]string{"project/.mcp.json": `{"mcpServers":{
		"signed-in": {"type":"http","url":"https://example.test/mcp"},
		"novel": {"command":"x","novelty":1},
		"by-hand": {"command":"mcpreel","args":["run","c.json","--","x"]},
		"last": {"command":"x"}}}`}
	for _, host := range hosts.Names() {
		originals[hostsUserFile(host)] = hostsSample(t, host)
	}
	for file, text := range originals {
		h.put(file, text)
	}
	unchanged := func(when string) {
		for file, text := range originals {
			if h.get(file) != text {
				t.Errorf("%s, %s has:\n%s", when, file, h.get(file))
			}
		}
	}
	h.run(1, "hosts", "wrap", "--all", "--dry-run")
	unchanged("after a dry run")

	said := h.run(1, "hosts", "wrap", "--all")
	for _, want := range []string{"Entries wrapped: 22. Refused: 4.", "mcpreel login --server claude-code:project:signed-in",
		"--keep-key novelty", `"from-extension" has neither`, "Restart Claude Desktop, Claude Code, Cursor"} {
		if !strings.Contains(said, want) || strings.Contains(said, "SECRET") {
			t.Errorf("no %q in:\n%s", want, said)
		}
	}
	h.run(0, "hosts", "wrap", "novel", "--keep-key", "novelty")
	if said := h.run(0, "hosts", "wrap", "signed-in"); !strings.Contains(said, "does not carry over") {
		t.Errorf("by name:\n%s", said)
	}
	h.run(0, "hosts", "wrap", "--all", "--host", "claude-code")
	h.run(2, "hosts", "wrap", "--all", "last")
	h.run(2, "hosts", "wrap", "--all", "--cassette", "c.json")
	if said := h.run(0, "hosts", "unwrap", "--all"); !strings.Contains(said, "Entries unwrapped: 24. Refused: 0.") {
		t.Errorf("unwrap said:\n%s", said)
	}
	unchanged("after unwrap")
}

func TestHostsUnwrapAllReachesOtherProjects(t *testing.T) {
	h := newHostsHome(t)
	const config = `{"projects":{"/elsewhere":{"mcpServers":{"s":{"command":%s}}}}}`
	h.put(".claude.json", fmt.Sprintf(config, `"mcpreel","args":["record","c.json","--timing","--stderr","--","x","a"]`))
	if h.run(0, "hosts", "unwrap", "--all"); h.get(".claude.json") != fmt.Sprintf(config, `"x","args":["a"]`) {
		t.Errorf("got %s", h.get(".claude.json"))
	}
}

func TestHostsEntriesOfRelease9950762(t *testing.T) {
	t.Parallel()
	files, _ := filepath.Glob(filepath.Join("testdata", "hosts", "9950762", "*"))
	h := newHostsHome(t)
	originals := map[string]string{}
	for _, file := range files {
		host := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
		h.put(hostsUserFile(host), string(replayMust(os.ReadFile(file))(t)))
		originals[hostsUserFile(host)] = hostsSample(t, host)
	}
	if said := h.run(0, "hosts", "unwrap", "--all"); !strings.Contains(said, "Entries unwrapped: 16.") {
		t.Errorf("unwrap said:\n%s", said)
	}
	for file, original := range originals {
		if h.get(file) != original {
			t.Errorf("%s:\n%s", file, h.get(file))
		}
	}

	h.put(".cursor/mcp.json", fmt.Sprintf(`{"mcpServers":{"s":{"command":"mcpreel", "args":["record", %q, "--wrapped=from:url", "--timing", "--stderr",
		"--url", "env:MCPREEL_URL", "--header-env", "X-Api-Key=MCPREEL_HEADER_X_API_KEY"],"env":{"MCPREEL_HEADER_X_API_KEY":"open-sesame", "MCPREEL_URL":"%s?a=b"}}}}`,
		h.path("s.json"), hostsRemote(t, "open-sesame").URL))
	if got := hostsCall(h, ".cursor/mcp.json", "hello"); got != "hello from afar" {
		t.Errorf("got %q", got)
	}

	h.put(".codex/config.toml", "[mcp_servers.s]\ncommand='mcpreel'\nargs=['record','c.json','--wrapped=from:url','--url','https://example.test']\nauth='oauth'\n")
	if said := h.run(0, "hosts", "list", "--host", "codex"); !strings.Contains(said, `while "auth" stands beside a command; unwrap it`) {
		t.Errorf("an entry that Codex refuses is listed as:\n%s", said)
	}
}

// withShellOnly runs commands with variables that the host will not pass on.
func (h *hostsHome) withShellOnly(variables []string, do func()) {
	clean := h.env
	h.env = append(variables, clean...)
	do()
	h.env = clean
}

func TestHostsWrappedEntryFindsTheLogin(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("XDG_CONFIG_HOME moves the store only on Linux")
	}
	t.Parallel()
	for _, variable := range []string{"XDG_CONFIG_HOME", "MCPREEL_TOKEN_FILE"} {
		h, s := newHostsHome(t), oauthtest.New(t, hostsRemote(t, "").Config.Handler)
		h.put(".cursor/mcp.json", fmt.Sprintf(`{"mcpServers":{"s":{"url":%q,"auth":{"CLIENT_ID":%q,"CLIENT_SECRET":"${env:HUSH}","scopes":["own"]}}}}`, s.URL, oauthtest.ClientID))
		h.withShellOnly([]string{variable + "=" + h.path("moved"), "BROWSER=login-browser", "HUSH=" + oauthtest.ClientSecret}, func() {
			h.run(1, "hosts", "wrap", "--all")
			h.run(0, "login", "--server", "s")
			h.run(0, "hosts", "wrap", "--all")
		})
		if asked := s.Requests()[0]; asked.Get("client_id") != oauthtest.ClientID || asked.Get("scope") != "own" {
			t.Errorf("the entry's client was not used: %v", asked)
		}
		if got := hostsCall(h, ".cursor/mcp.json", "hello"); got != "hello from afar" {
			t.Errorf("with %s: got %q", variable, got)
		}
	}
}

func TestHostsWrappedEntryKeepsTheProxyAndTheCA(t *testing.T) {
	t.Parallel()
	handler := hostsRemote(t, "").Config.Handler
	private := httptest.NewTLSServer(handler)
	defer private.Close()
	behind, _ := url.Parse(hostsRemote(t, "").URL)
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(behind) }})
	defer proxy.Close()
	h := newHostsHome(t)
	ca := h.put("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: private.Certificate().Raw})))
	for variable, address := range map[string]string{"NODE_EXTRA_CA_CERTS=" + ca: private.URL, "HTTP_PROXY=" + proxy.URL: "http://behind-the-proxy.invalid"} {
		h.put(".cursor/mcp.json", fmt.Sprintf(`{"mcpServers":{"s":{"url":%q}}}`, address))
		h.withShellOnly([]string{variable}, func() { h.run(0, "hosts", "wrap", "s") })
		if got := hostsCall(h, ".cursor/mcp.json", "hello"); got != "hello from afar" {
			t.Errorf("with %s: got %q", variable, got)
		}
	}
}
