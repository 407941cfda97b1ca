package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

var manualUpdate = flag.Bool("update-manual", false, "write docs/commands.md")

func manualPage(t *testing.T, name string) string {
	data, err := os.ReadFile(testkit.Root(name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func manualBlocks(page, language string) (blocks []string) {
	for _, m := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, m[1])
	}
	return blocks
}

// TestManualExamplesRun runs each page's console blocks in one folder. A line that
// a page shows must be among those printed.
func TestManualExamplesRun(t *testing.T) {
	testkit.Slow(t)
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the examples need a POSIX shell")
	}
	for _, name := range []string{"README.md", "docs/getting-started.md", "docs/snapshot.md", "docs/folders.md", "docs/config.md", "docs/coverage.md", "docs/coding-agents.md", "internal/verb/skill/SKILL.md"} {
		dir := t.TempDir()
		examples := strings.Split("\n"+strings.Join(manualBlocks(manualPage(t, name), "console"), ""), "\n$ ")[1:]
		if len(examples) == 0 {
			t.Errorf("%s has no example", name)
		}
		for _, example := range examples {
			line, shown, _ := strings.Cut(example, "\n")
			cmd := exec.Command("sh", "-c", line)
			cmd.Dir = dir
			got := finish(t, cmd, "")
			if (got.status == 1) != strings.HasSuffix(line, "# exits 1") || got.status > 1 {
				t.Errorf("%s: %s: %+v", name, line, got)
			}
			for want := range strings.Lines(shown) {
				if !strings.Contains("\n"+got.stdout, "\n"+strings.TrimSuffix(want, "\n")+"\n") {
					t.Errorf("%s: %s does not print %q:\n%s", name, line, want, got.stdout)
				}
			}
		}
	}
}

func TestManualHostEntryRecords(t *testing.T) {
	var config struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
		}
	}
	if err := json.Unmarshal([]byte(manualBlocks(manualPage(t, "README.md"), "json")[0]), &config); err != nil {
		t.Fatal(err)
	}
	entry := config.MCPServers["weather"]
	cmd := exec.Command("mcpreel", append([]string{"call", "list_cities", "--", entry.Command}, entry.Args...)...)
	cmd.Dir = t.TempDir()
	finish(t, cmd, "")
	if shown := mcpreel(t, 0, "show", filepath.Join(cmd.Dir, "weather.json")).stdout; !strings.Contains(shown, "Lisbon") {
		t.Errorf("recorded\n%s", shown)
	}
}

// .ci/sdk runs the examples.
func TestManualQuotesTheAgentExamples(t *testing.T) {
	for language, file := range map[string]string{"ts": "vercel-ai/agent.test.ts", "python": "langchain/test_agent.py"} {
		rest := manualPage(t, "sdk/examples/"+file)
		for line := range strings.Lines(manualBlocks(manualPage(t, "README.md"), language)[0]) {
			var found bool
			if _, rest, found = strings.Cut(rest, line); !found {
				t.Fatalf("%s lacks the README's line %q", file, line)
			}
		}
	}
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	testkit.Slow(t)
	pages, _ := filepath.Glob(testkit.Root("docs", "*.md"))
	for _, page := range pages {
		if !strings.Contains(manualPage(t, "README.md"), "(docs/"+filepath.Base(page)+")") {
			t.Errorf("the README does not list %s", filepath.Base(page))
		}
	}
	notInAnchor := regexp.MustCompile(`[^\w\n -]`)
	for _, page := range append(pages, testkit.Root("README.md")) {
		text, _ := os.ReadFile(page)
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(string(text), -1) {
			path := filepath.Join(filepath.Dir(page), link[1])
			if link[1] == "" {
				path = page
			}
			target, _ := os.ReadFile(path)
			anchors := strings.ReplaceAll(strings.ToLower(notInAnchor.ReplaceAllString(string(target), "")), " ", "-")
			if _, err := os.Stat(path); err != nil || link[2] != "" && !strings.Contains("\n"+anchors, "\n-"+link[2]+"\n") {
				t.Errorf("%s: %s leads nowhere", filepath.Base(page), link[0])
			}
		}
	}
}

func manualCommands(b *strings.Builder, parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.Hidden {
			continue
		}
		if !cmd.HasSubCommands() {
			cmd.UsageString() // spells the switches as --help does
			about := cmd.Long
			if about == "" {
				about = cmd.Short + "."
			}
			fmt.Fprintf(b, "\n## %s\n\n```\n%s\n\n%s\n\n%s\n", strings.TrimPrefix(cmd.CommandPath(), "mcpreel "), usage(cmd), about, cmd.Example)
			if flags := cmd.Flags().FlagUsages(); flags != "" {
				b.WriteString("\n" + flags)
			}
			b.WriteString("```\n")
		}
		manualCommands(b, cmd)
	}
}

func TestManualListsEveryCommand(t *testing.T) {
	var b strings.Builder
	b.WriteString(`# Commands

<!-- Generated from --help: go test ./cmd/mcpreel -run ManualLists -update-manual -->

A SERVER is ` + "`-- COMMAND [ARG...]`, `--url URL` or `--server NAME`" + `. The exit status is 0 when clean, 1 with findings, and 2 when the command could not run. Colour is used only on a terminal, and never under ` + "`NO_COLOR`" + `.
`)
	manualCommands(&b, newRoot())
	if *manualUpdate {
		os.WriteFile(testkit.Root("docs", "commands.md"), []byte(b.String()), 0o666)
	}
	if manualPage(t, "docs/commands.md") != b.String() {
		t.Error("docs/commands.md is stale; run go test ./cmd/mcpreel -run ManualLists -update-manual")
	}
}
