//go:build interop && unix

package main

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

const (
	module      = "github.com/mcpreel/mcpreel"
	testVersion = "v0.1.0"
)

func run(t *testing.T, dir string, env []string, command ...string) string {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", command, err, out)
	}
	return string(out)
}

func runDemo(t *testing.T, dir string, command ...string) {
	t.Helper()
	if out := run(t, dir, []string{"TMPDIR=" + t.TempDir()}, append(command, "demo")...); !strings.Contains(out, "answers match the live ones") {
		t.Errorf("the demo printed\n%s", out)
	}
}

func clone(t *testing.T) string {
	dir := t.TempDir()
	run(t, dir, nil, "git", "clone", "-q", "file://"+testkit.Root(), ".")
	return dir
}

func TestFromAClone(t *testing.T) { runDemo(t, clone(t), "go", "run", "./cmd/mcpreel") }

func TestFromAnArchive(t *testing.T) {
	name := fmt.Sprintf("mcpreel_0.1.0_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH)
	var out string
	var sums [2]string
	for i := range sums { // from two checkouts in different places
		out = t.TempDir()
		t.Chdir(clone(t))
		if err := release(testVersion, out, []string{runtime.GOOS + "/" + runtime.GOARCH, "windows/amd64"}, false); err != nil {
			t.Fatal(err)
		}
		data, _ := os.ReadFile(filepath.Join(out, "checksums.txt"))
		sums[i] = string(data)
	}
	archive, _ := os.ReadFile(filepath.Join(out, name))
	if sums[0] != sums[1] || !strings.HasPrefix(sums[0], fmt.Sprintf("%x  %s\n", sha256.Sum256(archive), name)) {
		t.Errorf("checksums:\n%s\nand\n%s", sums[0], sums[1])
	}
	run(t, out, nil, "tar", "xzf", name)
	binary := filepath.Join(out, "mcpreel")
	if f, err := elf.Open(binary); err == nil && f.Section(".interp") != nil {
		t.Error("the binary is not static")
	}
	if code, _ := os.ReadFile(binary); bytes.Contains(code, []byte("text/template.(*Template).execute")) {
		t.Error("something executes a Go template, so the linker keeps every unused method; go build -ldflags=-dumpdep shows what")
	}
	if got := run(t, out, nil, binary, "--version"); got != "mcpreel version "+testVersion+"\n" {
		t.Errorf("--version printed %q", got)
	}
	if sbom := run(t, out, nil, binary, "sbom"); !strings.Contains(sbom, module+"@"+testVersion) || !strings.Contains(sbom, "pkg:golang/github.com/spf13/cobra@v") {
		t.Errorf("the SBOM is\n%s", sbom)
	}
	runDemo(t, out, binary)
}

// proxyOnDisk publishes HEAD in a module proxy, and returns the environment of a
// user who has only that and the libraries that this machine has downloaded.
func proxyOnDisk(t *testing.T) []string {
	dir := t.TempDir()
	versions := filepath.Join(dir, "proxy", module, "@v")
	os.MkdirAll(versions, 0o777)
	run(t, testkit.Root(), nil, "git", "archive", "--format=zip", "--prefix="+module+"@"+testVersion+"/", "-o", filepath.Join(versions, testVersion+".zip"), "HEAD")
	for name, text := range map[string]string{
		"list":                testVersion + "\n",
		testVersion + ".info": `{"Version":"` + testVersion + `"}`,
		testVersion + ".mod":  run(t, testkit.Root(), nil, "git", "show", "HEAD:go.mod"),
	} {
		os.WriteFile(filepath.Join(versions, name), []byte(text), 0o666)
	}
	downloads := filepath.Join(strings.TrimSpace(run(t, dir, nil, "go", "env", "GOMODCACHE")), "cache", "download")
	return []string{"GOPROXY=file://" + filepath.Join(dir, "proxy") + ",file://" + downloads, "GOSUMDB=off", "CGO_ENABLED=0",
		"GOMODCACHE=" + filepath.Join(dir, "cache"), "GOFLAGS=-modcacherw -trimpath"}
}

const usersTest = `package app

import (
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpreel/mcpreel/proxy/replaytest"
)

func TestTools(t *testing.T) {
	stdout, stdin := replaytest.New(t, "cassette.json").Pipes()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "app"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: stdout, Writer: stdin}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	if listed, err := session.ListTools(t.Context(), nil); err != nil || listed.Tools[0].Name != "search" {
		t.Fatal(listed, err)
	}
}
`

func TestFromAModuleProxy(t *testing.T) {
	env, dir := proxyOnDisk(t), t.TempDir()
	run(t, dir, append(env, "GOBIN="+dir), "go", "install", module+"/cmd/mcpreel@"+testVersion)
	if got := run(t, dir, nil, filepath.Join(dir, "mcpreel"), "--version"); got != "mcpreel version "+testVersion+"\n" {
		t.Errorf("--version printed %q", got)
	}
	runDemo(t, dir, filepath.Join(dir, "mcpreel"))

	for name, text := range map[string]string{
		"go.mod":        "module example.com/app\n\ngo 1.26.0\n\nrequire " + module + " " + testVersion + "\n",
		"app_test.go":   usersTest,
		"cassette.json": `{"tools": [{"name": "search", "inputSchema": {"type": "object"}}]}`,
	} {
		os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666)
	}
	if out := run(t, dir, env, "go", "test", "-mod=mod", "-v", "."); !strings.Contains(out, "--- PASS: TestTools") {
		t.Errorf("the separate module's test printed\n%s", out)
	}
}
