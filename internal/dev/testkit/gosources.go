package testkit

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// GoSources returns a path in the sources of Go's own library. It asks the go
// command, since a test that is built with -trimpath does not know where they are.
func GoSources(t testing.TB, parts ...string) string {
	t.Helper()
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatalf("go env GOROOT: %v", err)
	}
	return filepath.Join(append([]string{strings.TrimSpace(string(root)), "src"}, parts...)...)
}
