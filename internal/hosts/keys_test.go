package hosts

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// entryWith returns an entry with the given members, in one of the hosts' files.
func entryWith(t *testing.T, m Machine, file, members string) *Entry {
	t.Helper()
	switch {
	case strings.HasSuffix(file, ".toml"):
		return entryIn(t, m, file, "[mcp_servers.s]\n"+members)
	case file == "opencode.json":
		return entryIn(t, m, file, `{"mcp":{"s":{`+members+`}}}`)
	}
	return entryIn(t, m, file, `{"mcpServers":{"s":{`+members+`}}}`)
}

const codexFile, geminiFile = ".codex/config.toml", ".gemini/settings.json"

func TestAKeyThatWrappingWouldBreakIsNamed(t *testing.T) {
	m := testMachine(t, "linux", "SOCKET=unix:///run/s.sock")
	for _, c := range []struct{ file, members, want string }{
		{codexFile, "url='https://h'\nhttp_headers_helper='x'", `"http_headers_helper" makes headers`},
		{codexFile, "url='https://h'\nauth='chatgpt'", `"auth" asks for a token`},
		{codexFile, "url='https://h'\nbearer_token='t'", `"bearer_token" is refused`},
		{codexFile, "command='x'\nenvironment_id='box'", `"environment_id" starts the server on another machine`},
		{codexFile, "url='https://h'\nnew_key=1", `"new_key", which mcpreel does not know`},
		{geminiFile, `"httpUrl":"https://h","authProviderType":"google_credentials"`, `"authProviderType" asks for a token`},
		{geminiFile, `"url":"https://h","targetAudience":"a"`, `"targetAudience" asks for a token`},
		{geminiFile, `"url":"https://h","command":"x"`, `"url" stands beside a "command"`},
		{geminiFile, `"url":"https://h","cwd":"."`, `"cwd" that does nothing now`},
		{".vscode/mcp.json", `"type":"http","url":"unix:///tmp/s.sock#/mcp"`, `"url" is no http or https address`},
		{".vscode/mcp.json", `"url":"pipe:///pipe/name"`, `"url" is no http or https address`},
		{".vscode/mcp.json", `"url":"${env:SOCKET}"`, `"url" is no http or https address`},
		{".vscode/mcp.json", `"command":"x","sandboxEnabled":true`, `"sandboxEnabled" would keep`},
		{".vscode/mcp.json", `"command":"node","dev":{"debug":{"type":"node"}}`, `"dev" has "debug"`},
		{".zed/settings.json", `"command":"x","remote":true`, `"remote" starts the server on another machine`},
		{".zed/settings.json", `"command":{"path":"x","shell":true}`, `"shell", which mcpreel does not know`},
		{".mcp.json", `"type":"sse-ide","url":"https://h"`, `"type" names no transport`},
		{".mcp.json", `"type":"http","command":"x"`, `"type" names no transport`},
		{".mcp.json", `"url":"https://h","oauth":{"xaa":true}`, `"oauth" asks for a token`},
		{".github/mcp.json", `"url":"https://h","oidc":true`, `"oidc" asks for a token`},
	} {
		_, _, err := entryWith(t, m, c.file, c.members).Wrap(Wrapping{Binary: testBinary})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: error %v, want %s", c.members, err, c.want)
		}
	}
}

func TestKeysThatDoNoHarmStay(t *testing.T) {
	m := testMachine(t, "linux")
	for _, c := range []struct{ file, members, stays string }{
		{codexFile, "command='x'\nenvironment_id='local'", "\nenvironment_id"},
		{geminiFile, `"url":"https://h","authProviderType":"dynamic_discovery"`, `"authProviderType"`},
		{".vscode/mcp.json", `"command":"x","sandboxEnabled":false,"dev":{"watch":"*.js"}`, `"dev"`},
		{".vscode/mcp.json", `"url":"${input:address}","_comment":"ours"`, `"_comment"`},
		{".mcp.json", `"command":"x","vouched":1`, `"vouched"`},
	} {
		wrapped, _, err := entryWith(t, m, c.file, c.members).Wrap(Wrapping{Binary: testBinary, KeepKeys: []string{"vouched"}})
		if err != nil || !strings.Contains(wrapped.file.Text(), c.stays) {
			t.Errorf("%s: %v", c.members, err)
		}
	}
}

func TestCodexMergesItsFiles(t *testing.T) {
	m := testMachine(t, "linux")
	project := entryWith(t, m, codexFile, "url='https://h/staging'")
	put(t, filepath.Join(m.Home, codexFile), "[mcp_servers.s]\ntool_timeout_sec=5")
	mustWrap(t, project, false)
	put(t, filepath.Join(m.Home, codexFile), "[mcp_servers.s]\nurl='https://h'")
	if _, _, err := project.Wrap(Wrapping{Binary: testBinary}); err == nil || !strings.Contains(err.Error(), "keep the server in one file") {
		t.Errorf("error %v", err)
	}
}

func TestAFileShowsItsServersOrAnUnknownLayout(t *testing.T) {
	m := testMachine(t, "linux")
	for _, c := range []struct{ file, text, want string }{
		{"plugin/.mcp.json", `{"$schema":"x","a":{"command":"x"},"b":{"url":"https://h"}}`, "a b"},
		{"copy.json", `{"mcp":{"a":{"type":"local","command":["x"]},"servers":{"b":{"type":"remote","url":"https://h"}}}}`, "a b"},
		{"copy.json", `{"mcp":{"servers":{"type":"local","command":["x"],"environment":{}}}}`, "servers"},
		{"settings.json", `{"mcp":{"inputs":[],"servers":{"a":{"command":"x"}}}}`, "a"},
		{"empty.json", `{"mcpServers":{}}`, ""},
		{"empty.json", `{}`, ""},
		{geminiFile, `{"theme":"dark"}`, ""},
		{"package.json", `{"name":"p","bugs":{"url":"https://h"}}`, "unknown layout"},
		{"list.json", `{"mcpServers":[{"name":"a","command":"x"}]}`, "unknown layout"},
		{"plugin/.mcp.json", `{"tools":{"a":{"command":"x"}}}`, "unknown layout"},
	} {
		put(t, filepath.Join(m.Dir, c.file), c.text)
		found, err := m.Scan(Where{File: c.file})
		if err != nil && (c.want != "unknown layout" || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: %v", c.text, err)
		} else if err == nil && strings.Join(found.Names(), " ") != c.want {
			t.Errorf("%s: found %q, want %s", c.text, found.Names(), c.want)
		}
	}
}

func TestClient(t *testing.T) {
	m := testMachine(t, "linux", "S=hush")
	for _, c := range []struct {
		file, members string
		want          Client
	}{
		{".mcp.json", `"url":"https://h","oauth":{"clientId":"c","callbackPort":8765,"scopes":"a b"}`,
			Client{ID: "c", Scopes: []string{"a", "b"}, RedirectURI: "http://localhost:8765/callback"}},
		{".cursor/mcp.json", `"url":"https://h","auth":{"CLIENT_ID":"c","CLIENT_SECRET":"${env:S}","scopes":["a"]}`,
			Client{ID: "c", Secret: "hush", Scopes: []string{"a"}}},
		{geminiFile, `"url":"https://h","oauth":{"clientId":"c","clientSecret":"$S","scopes":["a"],"redirectUri":"http://localhost:7/x"}`,
			Client{ID: "c", Secret: "hush", Scopes: []string{"a"}, RedirectURI: "http://localhost:7/x"}},
		{codexFile, "url='https://h'\nscopes=['a']\noauth={client_id='c',callback_port=7}",
			Client{ID: "c", Scopes: []string{"a"}, RedirectURI: "http://127.0.0.1:7/callback"}},
		{"opencode.json", `"type":"remote","url":"https://h","oauth":{"clientId":"c","clientSecret":"{env:S}","scope":"a"}`,
			Client{ID: "c", Secret: "hush", Scopes: []string{"a"}, RedirectURI: "http://127.0.0.1:19876/mcp/oauth/callback"}},
		{".github/mcp.json", `"url":"https://h","oauthClientId":"c","oauthScopes":["a"],"oauthGrantType":"client_credentials"`,
			Client{ID: "c", Scopes: []string{"a"}, Credentials: true}},
	} {
		plain := entryWith(t, m, c.file, c.members)
		for _, e := range []*Entry{plain, mustWrap(t, plain, false)} {
			if got, err := e.Client(); err != nil || !reflect.DeepEqual(got, c.want) {
				t.Errorf("%s\ngot %+v, %v", e.file.Text(), got, err)
			}
		}
	}
}

func TestSignInURL(t *testing.T) {
	for members, want := range map[string]string{
		`"url":"https://h/mcp"`:                                "https://h/mcp",
		`"url":"https://h/mcp","headers":{"X-Toolsets":"all"}`: "https://h/mcp",
		`"url":"http://localhost:1","oauth":{"clientId":"c"}`:  "http://localhost:1",
		`"url":"http://localhost:1"`:                           "",
		`"url":"https://h/mcp","headers":{"X-Api-Key":"k"}`:    "",
		`"url":"https://h/mcp?token=t"`:                        "",
		`"url":"https://h/mcp","oauth":false`:                  "",
		`"command":"x"`:                                        "",
	} {
		if got := entryWith(t, testMachine(t, "linux"), ".mcp.json", members).SignInURL(); got != want {
			t.Errorf("%s: got %q, want %q", members, got, want)
		}
	}
}
