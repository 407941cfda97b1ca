package main

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcpreel/mcpreel/diff"
	"github.com/mcpreel/mcpreel/internal/assert/lint"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

// Each folder of testdata/released lists what one release promised, a promise a
// line. Today's code is listed in the same way, and must have every such line.

var newRelease = flag.String("release", "", "list today's promises in testdata/released/NAME")

func keepsPromises(t *testing.T, file string, today func(released []string) []string) {
	if *newRelease != "" {
		lines := today(nil)
		slices.Sort(lines)
		dir := testkit.Root("testdata", "released", *newRelease)
		os.MkdirAll(dir, 0o777)
		if err := os.WriteFile(filepath.Join(dir, file), []byte(strings.Join(slices.Compact(lines), "\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	paths, _ := filepath.Glob(testkit.Root("testdata", "released", "*", file))
	if len(paths) == 0 {
		t.Fatalf("testdata/released has no %s", file)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		released := strings.Split(strings.TrimSpace(string(data)), "\n")
		kept := today(released)
		for _, line := range released {
			if !slices.Contains(kept, line) {
				t.Errorf("release %s has this, and it is gone or changed: %s", filepath.Base(filepath.Dir(path)), line)
			}
		}
	}
}

func TestReleasedCommandsRemain(t *testing.T) {
	keepsPromises(t, "commands.txt", func([]string) []string { return commandLines(newRoot()) })
}

func commandLines(cmd *cobra.Command) []string {
	lines := []string{cmd.CommandPath()}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		name := cmd.CommandPath() + " --" + f.Name
		if f.NoOptDefVal == "" {
			lines = append(lines, name+" takes a value")
		} else {
			lines = append(lines, name+" stands alone")
		}
		if _, repeats := f.Value.(pflag.SliceValue); repeats {
			lines = append(lines, name+" repeats")
		} else {
			lines = append(lines, fmt.Sprintf("%s defaults to %q", name, f.DefValue))
		}
		if f.Shorthand != "" {
			lines = append(lines, name+" is also -"+f.Shorthand)
		}
	})
	for _, sub := range cmd.Commands() {
		lines = append(lines, commandLines(sub)...)
	}
	return lines
}

func TestReleasedRulesRemain(t *testing.T) {
	keepsPromises(t, "rules.txt", func([]string) []string {
		lines := rulesInSource(t)
		for _, r := range diff.Rules() {
			lines = append(lines, "diff "+r.ID)
		}
		for _, r := range lint.Rules() {
			lines = append(lines, "lint "+r.ID)
		}
		return lines
	})
}

// rulesInSource finds the ids of the rules that are in neither diff's table nor
// lint's. Such an id is a string whose first word says who reports it.
func rulesInSource(t *testing.T) (lines []string) {
	id := regexp.MustCompile(`^(answer|auth|baseline|cassette|replay|secret|snapshot|test)(-[a-z]+)+$`)
	err := filepath.WalkDir(testkit.Root(), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.Contains(path, "node_modules") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if literal, ok := node.(*ast.BasicLit); ok {
				if text, _ := strconv.Unquote(literal.Value); id.MatchString(text) {
					lines = append(lines, "source "+text)
				}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return lines
}
