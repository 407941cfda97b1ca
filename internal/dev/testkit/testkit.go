// Package testkit holds what tests share: the programs and files that they work
// with, and common checks. Only tests import it.
package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var root = sync.OnceValue(func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
})

// Root returns a path below the top of the checkout.
func Root(parts ...string) string { return filepath.Join(append([]string{root()}, parts...)...) }

// SharedDir returns the folder of other people's data beside the checkout, and
// whether it is there.
func SharedDir() (string, bool) {
	dir := Root("..", "shared")
	_, err := os.Stat(filepath.Join(dir, "drift"))
	return dir, err == nil
}

// Shared returns a path below SharedDir, and skips the test without it.
func Shared(t testing.TB, parts ...string) string {
	t.Helper()
	dir, ok := SharedDir()
	if !ok {
		t.Skip("../shared is absent")
	}
	return filepath.Join(append([]string{dir}, parts...)...)
}

var goSDKServer = sync.OnceValues(func() ([]byte, error) {
	cmd := exec.Command("go", "tool", "-n", "everything-server")
	cmd.Dir, cmd.Stderr = Root(), os.Stderr
	return cmd.Output()
})

// GoSDKServer returns the official go-sdk's conformance server, which speaks
// stdio, or HTTP with -http ADDR. Go's build cache holds it.
func GoSDKServer(t testing.TB) string {
	t.Helper()
	path, err := goSDKServer()
	if err != nil {
		t.Fatalf("building the go-sdk server: %v", err)
	}
	return strings.TrimSpace(string(path))
}

// InteropDir returns the folder whose node_modules holds the real programs of
// the interop tests. .ci/tools installs them, and puts Node 22 on the PATH.
func InteropDir(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("MCPREEL_INTEROP")
	if dir == "" {
		t.Fatal("MCPREEL_INTEROP is not set; run `. .ci/tools` first")
	}
	return dir
}

// NodeProgram returns a program that npm installed for the interop tests, such
// as mcp-inspector, conformance or mcp-server-everything.
func NodeProgram(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(InteropDir(t), "node_modules", ".bin", name)
}

// Slow skips a test under -short, which is how the race detector runs. It is for a
// test whose time goes into large or many inputs, and not into things done at once.
func Slow(t testing.TB) {
	if testing.Short() {
		t.Skip("slow")
	}
}
