package hosts

import (
	"encoding/binary"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/mcpreel/mcpreel/internal/hosts/configfile"
)

const testBinary = "/opt/bin/mcpreel"

// testMachine has an empty home folder, and no variables but those given.
func testMachine(t testing.TB, goos string, env ...string) Machine {
	home := t.TempDir()
	return Machine{goos, home, filepath.Join(home, "project"), func(name string) (string, bool) {
		for _, pair := range env {
			if value, ok := strings.CutPrefix(pair, name+"="); ok {
				return strings.Replace(value, "~", home, 1), true
			}
		}
		return "", false
	}}
}

func put(t testing.TB, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
		t.Fatal(err)
	}
}

func anyEntries(m Machine, file *configfile.File) []*Entry {
	return m.entries(m.locate(file.Path), file, Where{File: file.Path}, serverKeys...)
}

// entryIn returns the entry called "s" of a file that exists only in memory.
func entryIn(t testing.TB, m Machine, name, text string) *Entry {
	t.Helper()
	file, err := configfile.Parse(filepath.Join(m.Dir, name), []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	e, err := (&Inventory{Entries: anyEntries(m, file)}).Find("s")
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func mustWrap(t testing.TB, e *Entry, replay bool) *Entry {
	t.Helper()
	cassette := "${C}"
	if e.host.variables == noVariables {
		cassette = ""
	} else if e.isOpenCode() {
		cassette = "{env:C}"
	}
	wrapped, _, err := e.Wrap(Wrapping{Binary: testBinary, Cassette: cassette, Replay: replay})
	if err != nil {
		t.Fatal(err)
	}
	return wrapped
}

func mustUnwrap(t testing.TB, e *Entry) string {
	t.Helper()
	restored, _, err := e.Unwrap()
	if err != nil {
		t.Fatal(err)
	}
	return restored.file.Text()
}

// layouts give an entry before and after it is wrapped. BIN and FLAGS stand for
// the binary, and the flags that every wrapped entry has, and NETWORK for
// the variables that Codex is to pass on.
var layouts = []struct{ name, file, before, after string }{
	{"one line", "c.json",
		`{"mcpServers":{"s":{"command":"npx","args":["-y"]}}}`,
		`{"mcpServers":{"s":{"command":BIN,"args":["record", "${C}", FLAGS, "--", "npx", "-y"]}}}`},
	{"a line each, with comments", "c.json",
		"{\"servers\":{\"s\":{\"args\":[ // all\r\n\t// quiet\r\n\t\"-q\", // why\r\n],\"command\":\"a\\/b\"}}}",
		"{\"servers\":{\"s\":{\"args\":[ // all\r\n\t\"record\",\r\n\t\"${C}\",\r\n\t\"--timing\",\r\n\t\"--stderr\",\r\n\t\"--\",\r\n\t\"a\\/b\",\r\n\t// quiet\r\n\t\"-q\", // why\r\n],\"command\":BIN}}}"},
	{"empty args", "c.json",
		`{"servers":{"s":{"command":"x","args":[ /* none */ ]}}}`,
		`{"servers":{"s":{"command":BIN,"args":["record", "${C}", FLAGS, "--", "x" /* none */ ]}}}`},
	{"no args", "c.json",
		"{\"servers\":{\"s\":{\n  \"command\" : \"x\"\n}}}",
		"{\"servers\":{\"s\":{\n  \"command\" : BIN,\n  \"args\" : [\"record\", \"${C}\", \"--wrapped=no-args\", FLAGS, \"--\", \"x\"]\n}}}"},
	{"null args", "c.json",
		`{"servers":{"s":{"command":"x","args":null}}}`,
		`{"servers":{"s":{"command":BIN, "args":["record", "${C}", "--wrapped=no-args", FLAGS, "--", "x"],"mcpreel_args":null}}}`},
	{"Zed's nested command", "c.json",
		`{"context_servers":{"s":{"command":{"path":"x","args":["a"]}}}}`,
		`{"context_servers":{"s":{"command":{"path":BIN,"args":["record", "${C}", FLAGS, "--", "x", "a"]}}}}`},
	{"the last of two with one name", "c.json",
		`{"servers":{"s":{"command":"old"},"s":{"command":"x","args":[1]}}}`,
		`{"servers":{"s":{"command":"old"},"s":{"command":BIN,"args":["record", "${C}", FLAGS, "--", "x", 1]}}}`},
	{"remote", "c.json",
		`{"servers":{"s":{"type":"sse","url":"https://h/${env:P}","headers":{"X-Key":"${input:k}", /* c */ "x_key":"2"}}}}`,
		`{"servers":{"s":{"type":"stdio","command":BIN, "args":["record", "${C}", "--wrapped=from:url,type:sse", FLAGS, "--url", "env:MCPREEL_URL", "--header-env", "X-Key=MCPREEL_HEADER_X_KEY", "--header-env", "x_key=MCPREEL_HEADER_X_KEY_"],"env":{"MCPREEL_HEADER_X_KEY":"${input:k}", /* c */ "MCPREEL_HEADER_X_KEY_":"2", "MCPREEL_URL":"https://h/${env:P}"}}}}`},
	{"a key in the URL", "c.json",
		`{"servers":{"s":{"url":"https://h/mcp?key=k","env":{}}}}`,
		`{"servers":{"s":{"command":BIN, "args":["record", "${C}", "--wrapped=from:url", FLAGS, "--url", "env:MCPREEL_URL"], "env":{"MCPREEL_URL": "https://h/mcp?key=k"},"mcpreel_env":{}}}}`},
	{"a key in the URL, in TOML", "c.toml",
		"[mcp_servers.s]\nurl = 'https://h/s/a1B2/mcp' # why\n",
		"[mcp_servers.s]\ncommand = BIN # why\nargs = [\"record\", \"${C}\", \"--wrapped=from:url\", FLAGS, \"--url\", \"env:MCPREEL_URL\"]\nenv = { MCPREEL_URL = 'https://h/s/a1B2/mcp' }\nenv_vars = [NETWORK]\n"},
	{"a key in the URL, and dotted headers", "c.toml",
		"[mcp_servers.s]\nhttp_headers.A = '1'\nurl = 'https://u:p@h'\n",
		"[mcp_servers.s]\nenv.MCPREEL_HEADER_A = '1'\nenv.MCPREEL_URL = 'https://u:p@h'\ncommand = BIN\nargs = [\"record\", \"${C}\", \"--wrapped=from:url\", FLAGS, \"--url\", \"env:MCPREEL_URL\", \"--header-env\", \"A=MCPREEL_HEADER_A\"]\nenv_vars = [NETWORK]\n"},
	{"remote with unused keys", "c.json",
		`{"mcpServers":{"s":{"env":{},"args":[],"serverUrl":"https://h","headers":{"A":"1"}}}}`,
		`{"mcpServers":{"s":{"mcpreel_env":{},"mcpreel_args":[],"command":BIN, "args":["record", "${C}", "--wrapped=from:serverUrl", FLAGS, "--url", "https://h", "--header-env", "A=MCPREEL_HEADER_A"],"env":{"MCPREEL_HEADER_A":"1"}}}}`},
	{"a plugin's bare servers", ".mcp.json",
		`{"s":{"command":"x","args":[]}}`,
		`{"s":{"command":BIN,"args":["record", "${C}", FLAGS, "--", "x"]}}`},
	{"OpenCode", "opencode.json",
		`{"mcp":{"s":{"type":"local","command":["npx", "-y"],"environment":{"A":"{env:A}"}}}}`,
		`{"mcp":{"s":{"type":"local","command":[BIN, "record", "{env:C}", FLAGS, "--", "npx", "-y"],"environment":{"A":"{env:A}"}}}}`},
	{"OpenCode remote", "opencode.json",
		`{"mcp":{"servers":{"s":{"type":"remote","url":"https://h?k={env:K}","oauth":false,"headers":{"A":"1"}}}}}`,
		`{"mcp":{"servers":{"s":{"type":"local","command":[BIN, "record", "{env:C}", "--wrapped=from:url,type:remote", FLAGS, "--url", "env:MCPREEL_URL", "--header-env", "A=MCPREEL_HEADER_A"],"mcpreel_oauth":false,"environment":{"MCPREEL_HEADER_A":"1", "MCPREEL_URL":"https://h?k={env:K}"}}}}}`},
	{"Codex's sign-in", "c.toml",
		"[mcp_servers.s]\nurl = 'https://h'\nauth = 'oauth'\n[mcp_servers.s.oauth]\nclient_id = 'c'\n",
		"[mcp_servers.s]\ncommand = BIN\nargs = [\"record\", \"${C}\", \"--wrapped=from:url\", FLAGS, \"--url\", 'https://h']\nenv_vars = [NETWORK]\nmcpreel_auth = 'oauth'\n[mcp_servers.s.mcpreel_oauth]\nclient_id = 'c'\n"},
	{"Gemini's sign-in", ".gemini/settings.json",
		`{"mcpServers":{"s":{"httpUrl":"https://h","oauth":{"enabled":true}}}}`,
		`{"mcpServers":{"s":{"command":BIN, "args":["record", "${C}", "--wrapped=from:httpUrl", FLAGS, "--url", "https://h"],"oauth":{"enabled":true}}}}`},
	{"TOML table", "c.toml",
		"[mcp_servers.s]\r\n  command = 'C:\\x.exe' # why",
		"[mcp_servers.s]\r\n  command = BIN # why\r\n  args = [\"record\", \"${C}\", \"--wrapped=no-args\", FLAGS, \"--\", 'C:\\x.exe']"},
	{"TOML dotted keys", "c.toml",
		"mcp_servers.\"s\".command='x'\nother = 1\n",
		"mcp_servers.\"s\".command=BIN\nmcp_servers.\"s\".args=[\"record\", \"${C}\", \"--wrapped=no-args\", FLAGS, \"--\", 'x']\nother = 1\n"},
	{"TOML inline", "c.toml",
		"[mcp_servers]\ns = { env = { A = \"]\" }, _n = [[1], []], args = ['a'], command = 'x' }\n",
		"[mcp_servers]\ns = { env = { A = \"]\" }, _n = [[1], []], args = [\"record\", \"${C}\", FLAGS, \"--\", 'x', 'a'], command = BIN }\n"},
	{"TOML remote", "c.toml",
		"[mcp_servers.s]\nurl = 'https://h'\nbearer_token_env_var = 'T'\nenv_http_headers.B = 'V'\n[mcp_servers.s.http_headers]\nX-A = '1'\n",
		"[mcp_servers.s]\ncommand = BIN\nargs = [\"record\", \"${C}\", \"--wrapped=from:url,optional-headers\", FLAGS, \"--url\", 'https://h', \"--header-env\", \"X-A=MCPREEL_HEADER_X_A\", \"--bearer-env\", \"T\", \"--header-env\", \"B=V\"]\nenv_vars = [\"T\", \"V\", NETWORK]\nmcpreel_bearer_token_env_var = 'T'\nmcpreel_env_http_headers.B = 'V'\n[mcp_servers.s.env]\nMCPREEL_HEADER_X_A = '1'\n"},
}

func TestLayouts(t *testing.T) {
	spell := strings.NewReplacer("BIN", `"`+testBinary+`"`, "FLAGS", `"--timing", "--stderr"`,
		"NETWORK", `"`+strings.Join(networkVariables, `", "`)+`"`)
	for _, c := range layouts {
		t.Run(c.name, func(t *testing.T) {
			e := entryIn(t, testMachine(t, "linux"), c.file, c.before)
			if got, want := mustWrap(t, e, false).file.Text(), spell.Replace(c.after); got != want {
				t.Errorf("wrapped:\n%s\nwant:\n%s", got, want)
			}
			checkModes(t, e, mustWrap(t, e, false))
		})
	}
}

// checkModes checks that every way between the three states of an entry leads
// to the same text.
func checkModes(t *testing.T, plain, recording *Entry) {
	replaying := mustWrap(t, plain, true)
	for _, from := range []*Entry{recording, replaying} {
		for _, to := range []*Entry{recording, replaying} {
			got := mustWrap(t, from, to == replaying)
			if !slices.Equal(got.argTexts(), to.argTexts()) || from == to && !got.Same(to) {
				t.Errorf("wrapped again:\n%s\nwant:\n%s", got.file.Text(), to.file.Text())
			}
			if text := mustUnwrap(t, got); text != plain.file.Text() {
				t.Errorf("unwrapped:\n%s\nwant:\n%s", text, plain.file.Text())
			}
		}
	}
}

func FuzzWrap(f *testing.F) {
	for _, c := range layouts {
		f.Add(c.before, c.file == "c.toml")
	}
	m := testMachine(f, "linux")
	f.Fuzz(func(t *testing.T, text string, toml bool) {
		name := "c.json"
		if toml {
			name = "c.toml"
		}
		file, err := configfile.Parse(filepath.Join(m.Dir, name), []byte(text))
		if err != nil {
			return
		}
		for _, e := range anyEntries(m, file) {
			e.Listing()
			wrapped, _, err := e.Wrap(Wrapping{Binary: testBinary, Cassette: map[bool]string{false: "${C}", true: "{env:C}"}[e.isOpenCode()]})
			if err != nil {
				continue
			}
			if wrapped.CommandLine(); e.wrapper() == nil {
				checkModes(t, e, wrapped)
			}
		}
	})
}

// FuzzUnwrap starts from wrapped entries, which people and hosts edit.
func FuzzUnwrap(f *testing.F) {
	m := testMachine(f, "linux")
	for _, c := range layouts {
		for _, replay := range []bool{false, true} {
			f.Add(mustWrap(f, entryIn(f, m, c.file, c.before), replay).file.Text(), filepath.Ext(c.file))
		}
	}
	f.Fuzz(func(t *testing.T, text, extension string) {
		file, err := configfile.Parse("c"+extension, []byte(text))
		if err != nil {
			return
		}
		for _, e := range anyEntries(m, file) {
			for _, replay := range []bool{false, true} {
				if wrapped, _, err := e.Wrap(Wrapping{Binary: testBinary, Replay: replay}); err == nil {
					wrapped.CommandLine()
				}
			}
			if restored, _, err := e.Unwrap(); err == nil && len(anyEntries(m, restored.file)) != len(anyEntries(m, file)) {
				t.Errorf("unwrapping changed the number of entries:\n%s", restored.file.Text())
			}
		}
	})
}

func TestUnwrapKeepsEdits(t *testing.T) {
	const stdio, bare = `{"servers":{"s":{"command":"x","args":["a"]}}}`, `{"servers":{"s":{"command":"x"}}}`
	const remote = `{"servers":{"s":{"url":"https://h","headers":{"A":"old"}}}}`
	for _, c := range []struct{ before, old, new, want string }{
		{stdio, `"a"]`, `"a", "b"], "env": {"K": "v"}`, `{"servers":{"s":{"command":"x","args":["a", "b"], "env": {"K": "v"}}}}`},
		{stdio, `"x"`, `"y"`, `{"servers":{"s":{"command":"y","args":["a"]}}}`},
		{stdio, `"--stderr"`, `"--stderr", "--redact", "$..k"`, stdio},
		{bare, `"x"]`, `"x", "new"]`, `{"servers":{"s":{"command":"x", "args":["new"]}}}`},
		{bare, `, "args"`, ", // mine\n\"args\"", "{\"servers\":{\"s\":{\"command\":\"x\" // mine\n}}}"},
		{remote, `"old"`, `"rotated"`, `{"servers":{"s":{"url":"https://h","headers":{"A":"rotated"}}}}`},
		{`{"servers":{"s":{"url":"https://h?k=old"}}}`, `k=old`, `k=new`, `{"servers":{"s":{"url":"https://h?k=new"}}}`},
		{remote, `"https://h"`, `"https://other"`, `{"servers":{"s":{"url":"https://other","headers":{"A":"old"}}}}`},
	} {
		m := testMachine(t, "linux")
		edited := strings.Replace(mustWrap(t, entryIn(t, m, "c.json", c.before), false).file.Text(), c.old, c.new, 1)
		if got := mustUnwrap(t, entryIn(t, m, "c.json", edited)); got != c.want {
			t.Errorf("%s\nunwrapped to %s\nwant         %s", edited, got, c.want)
		}
	}
}

func TestUnwrapAfterTheHostSortedAndIndented(t *testing.T) {
	for wrapped, want := range map[string]string{
		"\"args\": [\n  \"record\",\n  \"c.json\",\n  \"--\",\n  \"x\"\n ],\n \"command\": \"mcpreel\"":                     "\"args\": [],\n \"command\": \"x\"",
		"\"args\": [\n  \"record\",\n  \"c.json\",\n  \"--wrapped=no-args\",\n  \"--\",\n  \"x\"\n ],\n \"command\": \"m\"": "\"command\": \"x\"",
	} {
		around := func(s string) string { return "{\"servers\": {\"s\": {\n " + s + "\n}}}" }
		if got := mustUnwrap(t, entryIn(t, testMachine(t, "linux"), "c.json", around(wrapped))); got != around(want) {
			t.Errorf("got:\n%s\nwant:\n%s", got, around(want))
		}
	}
}

func TestUnwrapAfterTheHostGaveEnvAHeader(t *testing.T) {
	const head = "[mcp_servers.s]\ncommand = 'm'\nargs = ['record', 'c', '--wrapped=from:url', '--url', 'env:MCPREEL_URL']\n"
	for _, env := range []string{"[mcp_servers.s.env]\nMCPREEL_URL = 'u'\n", "env.MCPREEL_URL = 'u'\n"} {
		got := mustUnwrap(t, entryIn(t, testMachine(t, "linux"), "c.toml", head+env+"[other]\n"))
		if want := "[mcp_servers.s]\nurl = 'u'\n[other]\n"; strings.ReplaceAll(got, "\n\n", "\n") != want {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
	}
}

func TestPathsThatTheUserTypes(t *testing.T) {
	m := testMachine(t, "linux")
	put(t, filepath.Join(m.Dir, ".zed", "settings.json"), `{"context_servers":{"notes":{"command":"x"}}}`)
	found, _ := m.Scan(Where{})
	e, err := found.Find(".zed/settings.json:notes")
	if err != nil {
		t.Fatal(err)
	}
	if wrapped, _, err := e.Wrap(Wrapping{Binary: testBinary, Cassette: "~/c.json"}); err != nil || wrapped.Cassette() != filepath.Join(m.Home, "c.json") {
		t.Errorf("~ is not the home folder: %v", err)
	}
	if _, _, err := e.Wrap(Wrapping{Binary: testBinary, Cassette: "${workspaceFolder}/c.json"}); err == nil || !strings.Contains(err.Error(), "Zed fills in none") {
		t.Errorf("a variable that the host does not know: %v", err)
	}
	openCode := entryIn(t, m, "opencode.json", `{"mcp":{"s":{"command":["x"]}}}`)
	if _, _, err := openCode.Wrap(Wrapping{Binary: testBinary, Cassette: "${HOME}/c.json"}); err == nil || !strings.Contains(err.Error(), "OpenCode does not fill in") {
		t.Errorf("another host's variable: %v", err)
	}
	if _, err := found.Find("zed:ntoes"); err == nil || !strings.Contains(err.Error(), `did you mean "zed:notes"`) {
		t.Errorf("a mistyped full name: %v", err)
	}
}

func TestAnEntryIsNotItsOwnServer(t *testing.T) {
	e := entryIn(t, testMachine(t, "linux"), "c.json", `{"servers":{"s":{"command":"mcpreel","args":["record","c.json","--server","s"]}}}`)
	if _, err := e.Server(); err == nil || !strings.Contains(err.Error(), "no server itself") {
		t.Errorf("error %v", err)
	}
}

func TestRefusals(t *testing.T) {
	wrap := func(e *Entry) (*Entry, []string, error) { return e.Wrap(Wrapping{Binary: testBinary}) }
	moveCassette := func(e *Entry) (*Entry, []string, error) {
		return e.Wrap(Wrapping{Binary: testBinary, Cassette: "other"})
	}
	for _, c := range []struct {
		do          func(*Entry) (*Entry, []string, error)
		entry, want string
	}{
		{wrap, `"settings":{}`, "neither a command nor a URL"},
		{wrap, `"command":"x","args":"-y"`, "not a list of strings"},
		{wrap, `"command":"npx -y server"`, "a whole command line"},
		{wrap, `"url":"https://h","headers":["A"]`, "not names with strings"},
		{wrap, `"type":"ws","url":"wss://h"`, "WebSockets"},
		{wrap, `"url":"https://h","headersHelper":"x"`, "only the host runs"},
		{wrap, `"\u0075rl":"https://h"`, "could not restore"},
		{wrap, `"command":"mcpreel","args":["replay","c.json"]`, "wrapped by hand"},
		{moveCassette, `"command":"mcpreel","args":["record","--timing","c.json","--","x"]`, "wrapped by hand"},
		{(*Entry).Unwrap, `"command":"mcpreel","args":["replay","c.json"]`, "no command after --"},
		{(*Entry).Unwrap, `"command":"m","args":["record","c","--wrapped=from:url","--url","env:MCPREEL_URL"]`, "no longer has its URL"},
		{(*Entry).Unwrap, `"command":"m","args":["record","c","--wrapped=from:url"]`, "no longer has the one --url"},
		{(*Entry).Unwrap, `"command":"m","args":["record","c","--wrapped=from:url","--url","u","--header","A: b"]`, "would be lost"},
		{(*Entry).Unwrap, `"command":"m","args":["record","c","--wrapped=from:url","--url","u","--header-env","A=B"],"env":{"B":"1","KEY":"2"}`, "variable KEY"},
	} {
		_, _, err := c.do(entryIn(t, testMachine(t, "linux"), "c.json", `{"servers":{"s":{`+c.entry+`}}}`))
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "c.json:1: ") {
			t.Errorf("%s: error %v, want one with the line and %q", c.entry, err, c.want)
		}
	}
}

func TestLocations(t *testing.T) {
	const mac = "Library/Application Support/"
	for _, c := range []struct{ goos, env, path, want string }{
		{"darwin", "", mac + "Claude/claude_desktop_config.json", "claude-desktop user"},
		{"linux", "", ".config/Claude/claude_desktop_config.json", "claude-desktop user"},
		{"windows", "APPDATA=~/r", "r/Claude/claude_desktop_config.json", "claude-desktop user"},
		{"windows", "", "AppData/Local/Packages/Claude_abc/LocalCache/Roaming/Claude/claude_desktop_config.json", "claude-desktop user"},
		{"linux", "", ".claude.json", "claude-code user"},
		{"linux", "CLAUDE_CONFIG_DIR=~/c", "c/.claude.json", "claude-code user"},
		{"linux", "", "project/.mcp.json", "claude-code project"},
		{"windows", "", ".cursor/mcp.json", "cursor user"},
		{"linux", "", "project/.cursor/mcp.json", "cursor project"},
		{"darwin", "", mac + "Code/User/mcp.json", "vscode user"},
		{"linux", "XDG_CONFIG_HOME=~/x", "x/Code/User/profiles/-12ab/mcp.json", "vscode user"},
		{"windows", "", "AppData/Roaming/Code - Insiders/User/mcp.json", "vscode user"},
		{"linux", "", "project/.vscode/mcp.json", "vscode project"},
		{"darwin", "", ".codeium/windsurf/mcp_config.json", "windsurf user"},
		{"darwin", "", ".config/devin/mcp_config.json", "windsurf user"},
		{"linux", "", "project/.devin/mcp_config.json", "windsurf project"},
		{"darwin", "", ".config/zed/settings.json", "zed user"},
		{"windows", "", "AppData/Roaming/Zed/settings.json", "zed user"},
		{"linux", "", "project/.zed/settings.json", "zed project"},
		{"linux", "", ".gemini/settings.json", "gemini user"},
		{"linux", "", "project/.gemini/settings.json", "gemini project"},
		{"linux", "", ".codex/config.toml", "codex user"},
		{"linux", "CODEX_HOME=~/c", "c/config.toml", "codex user"},
		{"linux", "", "project/.codex/config.toml", "codex project"},
		{"windows", "", ".config/opencode/opencode.json", "opencode user"},
		{"darwin", "XDG_CONFIG_HOME=~/x", "x/opencode/opencode.jsonc", "opencode user"},
		{"linux", "OPENCODE_CONFIG=~/own.json", "own.json", "opencode user"},
		{"linux", "", "project/opencode.json", "opencode project"},
		{"linux", "", "project/.opencode/opencode.jsonc", "opencode project"},
		{"linux", "", ".copilot/mcp-config.json", "copilot user"},
		{"linux", "COPILOT_HOME=~/c", "c/mcp-config.json", "copilot user"},
		{"linux", "", "project/.github/mcp.json", "copilot project"},
	} {
		m, text := testMachine(t, c.goos, c.env), `{"mcpServers":{"s":{}},"servers":{"s":{}},"context_servers":{"s":{}},"mcp":{"s":{"enabled":true},"timeout":{"startup":1}}}`
		if strings.HasSuffix(c.path, ".toml") {
			text = "[mcp_servers.s]"
		}
		put(t, filepath.Join(m.Home, c.path), text)
		if got := scopesFound(t, m); got != c.want {
			t.Errorf("%s on %s: found %q, want %q", c.path, c.goos, got, c.want)
		}
	}
}

func scopesFound(t *testing.T, m Machine) string {
	found, err := m.Scan(Where{})
	if err = errors.Join(append(found.Unreadable, err)...); err != nil {
		t.Fatal(err)
	}
	var scopes []string
	for _, e := range found.Entries {
		scopes = append(scopes, e.host.name+" "+e.scope)
	}
	return strings.Join(scopes, ", ")
}

func TestTheProjectReachesUpToItsRepository(t *testing.T) {
	m := testMachine(t, "linux")
	top := m.Dir
	put(t, filepath.Join(top, ".mcp.json"), `{"mcpServers":{"s":{}}}`)
	put(t, filepath.Join(m.Home, ".cursor/mcp.json"), `{"mcpServers":{"s":{}}}`)
	put(t, filepath.Join(m.Home, ".claude.json"), `{"projects":{`+string(configfile.Quote(top))+`:{"mcpServers":{"s":{}}},"/other":{"mcpServers":{"o":{}}}}}`)
	check := func(dir, want string) {
		t.Helper()
		if m.Dir = dir; scopesFound(t, m) != want {
			t.Errorf("from %s: found %q, want %q", dir, scopesFound(t, m), want)
		}
	}
	check(m.Home, "cursor user")
	check(filepath.Join(top, "a", "b"), "cursor user")
	put(t, filepath.Join(top, ".git"), "")
	check(filepath.Join(top, "a", "b"), "claude-code local, claude-code project, cursor user")
}

func TestServer(t *testing.T) {
	m := testMachine(t, "linux", "V=val")
	put(t, filepath.Join(m.Dir, ".env"), "# c\r\nexport A='1 #'\r\nB=2 # c\r\n")
	put(t, filepath.Join(m.Home, "key"), "k\n")
	for _, c := range []struct {
		file, text string
		want       Server
		failure    string
	}{
		{file: ".mcp.json", text: `{"mcpServers":{"s":{"command":"x","args":["${V}","${U:-d}","$V"],"env":{"N":1,"NONE":null}}}}`,
			want: Server{Command: []string{"x", "val", "d", "$V"}, Env: []string{"N=1"}, Dir: m.Dir}},
		{file: ".gemini/settings.json", text: `{"mcpServers":{"s":{"command":"x","args":["$V/${V}","pa$s"],"cwd":"sub"}}}`,
			want: Server{Command: []string{"x", "val/val", "pa$s"}, Dir: filepath.Join(m.Dir, "sub")}},
		{file: ".vscode/mcp.json", text: `{"servers":{"s":{"command":"x","args":["${workspaceFolder}","${env:V}","${V}"],"envFile":".env"}}}`,
			want: Server{Command: []string{"x", m.Dir, "val", "${V}"}, Env: []string{"A=1 #", "B=2"}, Dir: m.Dir}},
		{file: ".devin/mcp_config.json", text: `{"mcpServers":{"s":{"serverUrl":"https://h","headers":{"a":"${file:~/key}"}}}}`,
			want: Server{URL: "https://h", Headers: http.Header{"A": {"k"}}}},
		{file: ".zed/settings.json", text: `{"context_servers":{"s":{"command":"${V}"}}}`, want: Server{Command: []string{"${V}"}, Dir: m.Dir}},
		{file: ".codex/config.toml", text: "[mcp_servers.s]\nurl='https://h'\nbearer_token_env_var='V'\nhttp_headers={A='1'}\nenv_http_headers={B='V',C='U'}",
			want: Server{URL: "https://h", Headers: http.Header{"Authorization": {"Bearer val"}, "A": {"1"}, "B": {"val"}}}},
		{file: "opencode.json", text: `{"mcp":{"s":{"type":"local","command":["x","{env:V}","${V}"],"environment":{"K":"{file:../key}"}}}}`,
			want: Server{Command: []string{"x", "val", "${V}"}, Env: []string{"K=k"}, Dir: m.Dir}},
		{file: "other.json", text: `{"mcp":{"s":{"type":"remote","url":"https://h/{env:V}","headers":{"A":"{env:V}"}}}}`,
			want: Server{URL: "https://h/val", Headers: http.Header{"A": {"val"}}}},
		{file: ".mcp.json", text: `{"mcpServers":{"s":{"command":"${U}"}}}`, failure: "needs the variable U"},
		{file: ".vscode/mcp.json", text: `{"servers":{"s":{"command":"x","env":{"K":"${input:k}"}}}}`, failure: "only VS Code knows"},
	} {
		plain := entryIn(t, m, c.file, c.text)
		for _, e := range []*Entry{plain, mustWrap(t, plain, false), mustWrap(t, plain, true)} {
			got, err := e.Server()
			if !reflect.DeepEqual(got, c.want) || (err == nil) != (c.failure == "") || err != nil && !strings.Contains(err.Error(), c.failure) {
				t.Errorf("%s\ngot %+v, %v; want %+v, %q", e.file.Text(), got, err, c.want, c.failure)
			}
		}
	}
}

func TestUTF16IsWrittenBack(t *testing.T) {
	inUTF16 := func(text string) string {
		var data []byte
		for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
			data = binary.LittleEndian.AppendUint16(data, unit)
		}
		return string(data)
	}
	wrapped := mustWrap(t, entryIn(t, testMachine(t, "windows"), "c.json", inUTF16(`{"servers":{"s":{"command":"é😀"}}}`)), false)
	if got, err := wrapped.file.Bytes(); err != nil || string(got) != inUTF16(wrapped.file.Text()) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAFileThatTheHostChangedIsNotOverwritten(t *testing.T) {
	m := testMachine(t, "linux")
	path := filepath.Join(m.Dir, ".mcp.json")
	put(t, path, `{"mcpServers":{"s":{"command":"x"}}}`)
	found, _ := m.Scan(Where{})
	wrapped := mustWrap(t, found.Entries[0], false)
	const theirs = `{"mcpServers":{"s":{"command":"y"}}}`
	put(t, path, theirs)
	err := wrapped.Save()
	left, _ := os.ReadDir(m.Dir)
	if now, _ := os.ReadFile(path); !errors.Is(err, configfile.ErrChanged) || string(now) != theirs || len(left) != 1 {
		t.Errorf("error %v, file %s, folder %v", err, now, left)
	}
}

func TestSyntaxErrorsNameTheLineAndNoValue(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"c.json", "{\n\"k\": hunter2\n}", "c.json:2: not valid JSON: a value lacks its quotes"},
		{"c.json", "{\n\n\"k\": \"C:\\hunter2\"}", "c.json:3: not valid JSON"},
		{"c.json", "{\n\"k\": \"hunter2\"", "c.json:2: not valid JSON"},
		{"c.json", "{\n<<<<<<< HEAD\n", "c.json:2: git conflict markers"},
		{"c.json", "[]", "c.json:1: not valid JSON: the top value must be an object"},
		{"c.json", strings.Repeat("[", 1<<20), "c.json:1: not valid JSON: nested more than"},
		{"c.toml", "a = 1\nk = hunter2\n", "c.toml:2: not valid TOML"},
		{"c.toml", "[t]\nk = 'hunter2'\nk = 'hunter2'\n", "c.toml:3: not valid TOML"},
	} {
		_, err := configfile.Parse(c.file, []byte(c.text))
		if err == nil || !strings.HasPrefix(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("error %v, want %s", err, c.want)
		}
	}
	for _, empty := range []string{"", "\n// nothing yet"} {
		if _, err := configfile.Parse("c.json", []byte(empty)); err != nil {
			t.Errorf("%q: %v", empty, err)
		}
	}
}

func TestIsTemporary(t *testing.T) {
	for path, want := range map[string]bool{
		"/tmp/go-build123/b001/exe/mcpreel":                        true,
		`C:\Temp\go-build123\b001\exe\mcpreel.exe`:                 true,
		"/any/cache/ab/" + strings.Repeat("ab", 32) + "-d/mcpreel": true,
		"/home/u/go/bin/mcpreel":                                   false,
		"/home/u/go-builds/mcpreel":                                false,
	} {
		if isTemporary(path) != want {
			t.Errorf("isTemporary(%s) = %v", path, !want)
		}
	}
}
