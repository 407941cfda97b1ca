package main

import (
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

const modulePath = "github.com/mcpreel/mcpreel/"

// layers lists folders, the lowest layer first. A package is in the layer of the
// nearest listed folder at or above it, and imports only from that layer and those
// below. So a new package in a listed folder needs no entry, unless it imports from
// higher up than its neighbours do.
var layers = []struct{ name, folders string }{
	{"leaves", `cassette/rawjson diff/finding internal/buildinfo internal/check internal/file internal/ljson
		internal/mcp/extension internal/mcp/jsonrpc internal/mcp/revision internal/report internal/sample internal/schema internal/text
		internal/transport/bridge internal/transport/child internal/transport/listen internal/transport/sse`},
	{"normalize", `normalize internal/config`},
	{"cassette", `cassette internal/check/approval internal/hosts internal/recording internal/report/baseline internal/view`},
	{"proxy", `proxy internal/mcp internal/serve internal/transport internal/verb`},
	{"diff", `diff internal/drift internal/verb/diff internal/verb/verify`},
	{"assert", `assert internal/assert internal/verb/check internal/verb/initsuite internal/verb/lint internal/verb/test
		internal/verb/servers internal/verb/fuzz internal/verb/mcp`},
	{"cmd", `cmd internal/dev`},
}

// layerOf returns a package's index in layers, or -1.
func layerOf(pkg string) int {
	for ; pkg != "."; pkg = path.Dir(pkg) {
		for i, layer := range layers {
			if slices.Contains(strings.Fields(layer.folders), pkg) {
				return i
			}
		}
	}
	return -1
}

// importsOn returns what each of our packages imports on a system.
func importsOn(t *testing.T, system string) map[string][]string {
	list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")
	list.Dir, list.Stderr, list.Env = testkit.Root(), os.Stderr, append(os.Environ(), "GOOS="+system)
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	imports := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		imports[strings.TrimPrefix(fields[0], modulePath)] = fields[1:]
	}
	if len(imports["cmd/mcpreel"]) == 0 {
		t.Fatal("go list named no import")
	}
	return imports
}

func TestImportsPointDown(t *testing.T) {
	for _, system := range []string{"linux", "windows"} {
		for pkg, imports := range importsOn(t, system) {
			checkImports(t, pkg, imports)
		}
		if t.Failed() {
			break
		}
	}
	for _, layer := range layers {
		for _, folder := range strings.Fields(layer.folders) {
			if _, err := os.Stat(testkit.Root(folder)); err != nil {
				t.Errorf("layers lists %s, which is gone", folder)
			}
		}
	}
}

func checkImports(t *testing.T, pkg string, imports []string) {
	if slices.Contains([]string{"util", "common", "types"}, path.Base(pkg)) {
		t.Errorf("%s: a package's name says its job", pkg)
	}
	own := layerOf(pkg)
	if own < 0 {
		t.Errorf("%s is in no layer; add it to layers", pkg)
		return
	}
	for _, imported := range imports {
		if dep, ours := strings.CutPrefix(imported, modulePath); ours && layerOf(dep) > own {
			t.Errorf("%s, in the layer %s, imports %s, from %s above; turn the import round, or list the package higher in layers", pkg, layers[own].name, dep, layers[layerOf(dep)].name)
		}
		if strings.HasPrefix(imported, "github.com/spf13/") && layers[own].name != "cmd" {
			t.Errorf("%s imports %s; only cmd knows of flags", pkg, imported)
		}
	}
}

func TestArchitectureShowsTheWholeTree(t *testing.T) {
	tree := manualBlocks(manualPage(t, "docs/architecture.md"), "text")[0]
	entries, err := os.ReadDir(testkit.Root("internal"))
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if entry.IsDir() && !strings.Contains(tree, "\n  "+entry.Name()+"/ ") {
			t.Errorf("the tree in docs/architecture.md lacks internal/%s", entry.Name())
		}
	}
}
