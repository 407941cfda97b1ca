package scaffold

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/mcpreel/mcpreel/proxy"
)

func TestPathsComeFromTheCommandLine(t *testing.T) {
	root := t.TempDir()
	if err := os.CopyFS(root, fstest.MapFS{
		"data/.hidden.txt": {}, "data/a.json": {}, "data/big.md": {Data: make([]byte, maxSampleFile+1)}, "data/notes.txt": {},
		"data/.git/x": {}, "data/sub/x": {}, "data/tests/x": {},
	}); err != nil {
		t.Fatal(err)
	}
	in := func(path string) string { return filepath.Join(root, path) }
	for _, tt := range []struct {
		arg, suite string
		want       Paths
	}{
		{"data", "s.yaml", Paths{in("data"), in("data/notes.txt")}},
		{"--root=" + in("data"), "s.yaml", Paths{in("data"), in("data/notes.txt")}},
		{"data", "data/sub/s.yaml", Paths{in("data/tests"), in("data/notes.txt")}},
		{"data/sub", "data/sub/s.yaml", Paths{}},
		{"data/a.json", "s.yaml", Paths{}},
		{"", "s.yaml", Paths{}},
	} {
		if got := PathsOf(&proxy.Command{Args: []string{"server", tt.arg}, Dir: root}, in(tt.suite)); got != tt.want {
			t.Errorf("%q with %s: got %v, want %v", tt.arg, tt.suite, got, tt.want)
		}
	}
}
