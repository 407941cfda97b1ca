package hosts

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func install(m Machine, where Where, command ...string) (changed bool, err error) {
	before, after, _, err := m.Install(where, "mcpreel", command)
	if err != nil || after.Same(before) {
		return false, err
	}
	return true, after.Save()
}

func TestEveryHostFindsWhatWasInstalled(t *testing.T) {
	for _, host := range Names() {
		m, where := testMachine(t, "linux"), Where{Host: host}
		for i, command := range [][]string{{testBinary, "mcp"}, {"/usr/bin/mcpreel", "mcp", "--allow-writes"}, {"/usr/bin/mcpreel", "mcp", "--allow-writes"}} {
			if changed, err := install(m, where, command...); err != nil || changed != (i < 2) {
				t.Fatalf("%s, install %d: changed is %v, with %v", host, i, changed, err)
			}
			found, _ := m.Scan(where)
			if len(found.Entries) != 1 {
				t.Fatalf("%s has %v", host, found.Names())
			}
			if s, err := found.Entries[0].Server(); !slices.Equal(s.Command, command) {
				t.Errorf("%s starts %q, with %v", host, s.Command, err)
			}
		}
	}
}

func TestInstallOnlyAddsToAFile(t *testing.T) {
	const entry = `"mcpreel": {"command": "/opt/bin/mcpreel", "args": ["mcp"]}`
	for _, c := range []struct{ file, before, added, after string }{
		{".mcp.json", `{"mcpServers": {`, entry, `}}`},
		{".mcp.json", "{\r\n\t\"mcpServers\": {\r\n\t\t\"a\": {\"command\": \"a\"}", ",\r\n\t\t" + entry, ", // mine\r\n\t}\r\n}"},
		{".mcp.json", `{"a": {"command": "a"}`, ", " + entry, "}"},
		{".zed/settings.json", "// mine\n{\n  \"terminal\": {\"command\": \"a\"}", ",\n  \"context_servers\": {" + entry + "}", "\n}\n"},
		{".zed/settings.json", "// mine", "\n\n{\n  \"context_servers\": {" + entry + "}\n}\n", ""},
		{"opencode.json", `{"mcp": {"servers": {`, `"mcpreel": {"type": "local", "command": ["/opt/bin/mcpreel", "mcp"]}`, "}}}"},
		{".codex/config.toml", "# mine\n[mcp_servers.a]\ncommand = 'a'\n", "\n[mcp_servers.mcpreel]\ncommand = \"/opt/bin/mcpreel\"\nargs = [\"mcp\"]\n", ""},
	} {
		m := testMachine(t, "linux")
		path := filepath.Join(m.Dir, c.file)
		put(t, path, c.before+c.after)
		_, err := install(m, Where{File: path}, testBinary, "mcp")
		if got, _ := os.ReadFile(path); err != nil || string(got) != c.before+c.added+c.after {
			t.Errorf("%q became %q, with %v", c.before+c.after, got, err)
		}
	}
}

func TestInstallRefuses(t *testing.T) {
	for text, want := range map[string]string{
		`{"mcpServers": {"mcpreel": {"command": "node", "args": ["mcp"]}}}`: "starts something else",
		`{"mcpServers": {"mcpreel": 1}}`:                                    "starts something else",
		`{"mcpServers": []}`:                                                "in the way",
		`{}`:                                                                "for a variable",
	} {
		m := testMachine(t, "linux")
		put(t, filepath.Join(m.Dir, ".mcp.json"), text)
		if _, err := install(m, Where{Host: "claude-code"}, testBinary, "mcp", "/${X:-a}"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
