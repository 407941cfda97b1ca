package report

import (
	"os"
	"path/filepath"
	"testing"
)

func TestPathsStartAtTheTopOfTheRepository(t *testing.T) {
	top := t.TempDir()
	for _, dir := range []string{".git", "packages/server", "mcp"} {
		if err := os.MkdirAll(filepath.Join(top, dir), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(filepath.Join(top, "packages", "server"))
	for file, want := range map[string]string{
		"a.json":                            "packages/server/a.json",
		"../../mcp/b.json":                  "mcp/b.json",
		filepath.Join(top, "mcp", "c.json"): "mcp/c.json",
	} {
		if err := os.WriteFile(file, nil, 0o666); err != nil {
			t.Fatal(err)
		}
		if got := portablePath(file); got != want {
			t.Errorf("%s is spelled %s, want %s", file, got, want)
		}
	}
}
