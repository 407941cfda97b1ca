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

// layerOf returns a public package's row, the lowest first, and -1 for an
// internal one, which sits just above what it imports.
func layerOf(pkg string) int {
	if pkg == "diff/finding" || pkg == "cassette/rawjson" {
		return 0
	}
	top, _, _ := strings.Cut(pkg, "/")
	return slices.Index([]string{"", "normalize", "cassette", "proxy", "diff", "assert", "cmd"}, top)
}

func TestImportsPointDown(t *testing.T) {
	list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...")
	list.Dir, list.Stderr = testkit.Root(), os.Stderr
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	leaves := []string{"ljson", "jsonrpc", "revision", "sse", "schema", "atomicfile"}
	checked := 0
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		pkg := strings.TrimPrefix(fields[0], modulePath)
		if slices.Contains([]string{"util", "common", "types"}, path.Base(pkg)) {
			t.Errorf("%s: a package's name says its job", pkg)
		}
		row := layerOf(pkg)
		if slices.Contains(leaves, strings.TrimPrefix(pkg, "internal/")) {
			row = 0
		} else if row < 0 && !strings.HasPrefix(pkg, "internal/") {
			t.Errorf("%s is in no layer", pkg)
		}
		for _, dep := range fields[1:] {
			if dep, ours := strings.CutPrefix(dep, modulePath); ours && row >= 0 {
				if checked++; layerOf(dep) > row {
					t.Errorf("%s imports %s, from a layer above", pkg, dep)
				}
			}
		}
	}
	if checked == 0 {
		t.Fatal("go list named no import")
	}
}
