//go:build interop

package main

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

// realFiles returns up to most files below the roots, spread evenly over all that
// have one of the extensions.
func realFiles(roots []string, extensions string, most int) (chosen []string) {
	const largest = 64 << 10
	var all []string
	for _, root := range roots {
		filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Name() == "site-packages" {
				return fs.SkipDir
			}
			if entry.Type().IsRegular() && slices.Contains(strings.Fields(extensions), filepath.Ext(path)) {
				if info, err := entry.Info(); err == nil && info.Size() > 0 && info.Size() <= largest {
					all = append(all, path)
				}
			}
			return nil
		})
	}
	for i := range min(most, len(all)) {
		if data, _ := os.ReadFile(all[i*len(all)/min(most, len(all))]); utf8.Valid(data) {
			chosen = append(chosen, all[i*len(all)/min(most, len(all))])
		}
	}
	return chosen
}

// One recorder reads them all, so that a value which it wrongly took for a secret
// in one file would damage the others. With -v, each changed line is shown.
func TestRealFilesComeBackUnchanged(t *testing.T) {
	python, err := exec.Command("python3", "-c", "import sysconfig; print(sysconfig.get_path('stdlib'))").Output()
	if err != nil {
		t.Skip("Python's library is not here")
	}
	resolved := func(path ...string) string {
		real, _ := filepath.EvalSymlinks(filepath.Join(path...))
		return real
	}
	server, tools := testkit.NodeProgram(t, "mcp-server-filesystem"), os.Getenv("MCPREEL_INTEROP")
	goTree, library := resolved(testkit.GoSources(t)), resolved(string(bytes.TrimSpace(python)))
	modules, headers := resolved(tools, "node_modules"), resolved(tools, "node", "include")
	roots := []string{goTree, library, modules, headers}
	languages := []struct {
		name  string
		files []string
	}{
		{"Go", realFiles(roots[:1], ".go", 1500)},
		{"Python", realFiles(roots[1:2], ".py", 1200)},
		{"JavaScript and TypeScript", realFiles(roots[2:3], ".js .mjs .ts", 1500)},
		{"C and C++", realFiles(roots[3:], ".h", 800)},
		{"Markdown", realFiles(roots, ".md", 500)},
	}
	path := filepath.Join(t.TempDir(), "files.json")
	session, _ := secretsConnect(t, nil, nil, append([]string{"record", path, "--", server}, roots...)...)
	live := map[string]string{}
	for _, language := range languages {
		for _, file := range language.files {
			live[file] = secretsCall(t, session, "read_text_file", "path", file)
			if data, _ := os.ReadFile(file); live[file] != string(data) {
				t.Fatalf("the server gave for %s: %.200s", file, live[file])
			}
		}
	}
	session.Close()

	session, _ = secretsConnect(t, nil, nil, "replay", path)
	marked, changed := regexp.MustCompile(`.{0,60}<redacted:.{0,40}`), 0
	for _, language := range languages {
		before := changed
		for _, file := range language.files {
			if got := secretsCall(t, session, "read_text_file", "path", file); got != live[file] {
				changed++
				lines := marked.FindAllString(got, -1)
				if t.Logf("%s: %q", file, slices.Compact(lines)); len(lines) == 0 {
					t.Errorf("%s changed, and has no placeholder", file)
				}
			}
		}
		t.Logf("%s: %d of %d files changed", language.name, changed-before, len(language.files))
	}
	// Those that change have test keys and example passwords.
	if len(live) < 5000 || changed*100 > len(live) {
		t.Errorf("%d of %d files changed", changed, len(live))
	}
}
