//go:build interop

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
)

// TestActionlint checks the workflows of the docs, and through them the action's
// metadata. actionlint reads no steps of a composite action, so those are also
// given to it as a workflow.
func TestActionlint(t *testing.T) {
	repo := testkit.NewRepo(t)
	source := testkit.Root(".github", "actions", "drift")
	if err := os.CopyFS(filepath.Join(repo.Dir, "tools", "mcpreel", ".github", "actions", "drift"), os.DirFS(source)); err != nil {
		t.Fatal(err)
	}
	page, _ := os.ReadFile(testkit.Root("docs", "pull-requests.md"))
	workflows := map[string]string{}
	for i, block := range regexp.MustCompile("(?s)```yaml\n(on:.*?)```").FindAllSubmatch(page, -1) {
		workflows[fmt.Sprintf(".github/workflows/docs%d.yml", i)] = string(block[1])
	}
	action, err := yamlfile.Read(filepath.Join(source, "action.yml"))
	if err != nil || len(workflows) != 2 {
		t.Fatalf("%d workflows in the docs; %v", len(workflows), err)
	}
	var inputs []string
	for name := range action.JSON().Get("inputs").Members() {
		inputs = append(inputs, name+": {type: string}")
	}
	workflows[".github/workflows/steps.yml"] = fmt.Sprintf("on: {workflow_call: {inputs: {%s}}}\njobs: {drift: {runs-on: ubuntu-latest, steps: %s}}\n",
		strings.Join(inputs, ", "), action.JSON().Get("runs", "steps"))
	lint := func() outcome {
		repo.Write(workflows)
		cmd := exec.CommandContext(t.Context(), "actionlint")
		cmd.Dir = repo.Dir
		return finish(t, cmd, "")
	}
	if got := lint(); got.status != 0 {
		t.Fatal(got.stdout, got.stderr)
	}
	workflows[".github/workflows/docs0.yml"] = strings.Replace(workflows[".github/workflows/docs0.yml"], "baseline:", "basis:", 1)
	if got := lint(); !strings.Contains(got.stdout, `input "basis" is not defined`) {
		t.Errorf("actionlint did not read the action: %+v", got)
	}
}
