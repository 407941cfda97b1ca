package forward

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCassettePath(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "z.example.json.zst"), nil, 0o600))
	for address, want := range map[string]string{
		"https://MCP.example.com:443/mcp/?key=1":          "mcp.example.com_mcp.json",
		"http://localhost:3000/":                          "localhost_3000.json",
		"https://[::1]:8443/v1/sse":                       "--1_8443_v1_sse.json",
		"https://a.example/s/Zm9vYmFyYmF6cXV4MDEyMw/mcp":  "a.example_s_x_mcp.json",
		"https://a.example/issue-tracker-readonly/a_b":    "a.example_issue-tracker-readonly_a-b.json",
		"https://a.example/../..%2F%5C":                   "a.example_.._.._-.json",
		"https://z.example":                               "z.example.json.zst",
		"https://a.example" + strings.Repeat("/abc", 100): ("a.example" + strings.Repeat("_abc", 100))[:maxName] + ".json",
	} {
		u, _ := url.Parse(address)
		if got := CassettePath(dir, u); got != filepath.Join(dir, want) {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}

func TestHosts(t *testing.T) {
	hosts, err := ParseHosts([]string{"A.example", "b.example:443", "::1"})
	check(t, err)
	for address, want := range map[string]bool{
		"//a.EXAMPLE:8443": true, "//a.example.:443": true, "https://b.example": true, "//[::1]:1": true,
		"http://b.example": false, "//x.a.example:443": false, "//a.example.org:443": false,
	} {
		if u, _ := url.Parse(address); hosts.has(u) != want {
			t.Errorf("%s: want %v", address, want)
		}
	}
	for _, bad := range []string{"", "https://a.example", "a.example/mcp", "*.example", "a.example,b.example", "u@a.example", "a.example:x"} {
		if _, err := ParseHosts([]string{bad}); err == nil {
			t.Errorf("%q is accepted", bad)
		}
	}
}
