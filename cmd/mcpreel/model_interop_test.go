//go:build interop

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

// modelClients runs testdata/model/clients.mts, which .ci/tools-models has the clients for,
// against `mcpreel model` in a mode. It returns what the clients gave.
func modelClients(t *testing.T, mode, key, prompt string, args ...string) string {
	t.Helper()
	dir := t.TempDir()
	script, err := os.ReadFile("testdata/model/clients.mts")
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "clients.mts"), script, 0o666)
	}
	if err == nil {
		err = os.Symlink(filepath.Join(testkit.InteropDir(t), "models", "node_modules"), filepath.Join(dir, "node_modules"))
	}
	if err != nil {
		t.Fatal(err)
	}
	p := listenStart(t, []string{"MCPREEL_MODEL_MODE=" + mode}, append([]string{"model", "--listen", "0"}, args...)...)
	cmd := exec.CommandContext(t.Context(), "node", "clients.mts", p.url, key, prompt)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir}
	got := finish(t, cmd, "")
	if p.stop(0); got.status != 0 {
		t.Fatalf("the clients ended with %+v", got)
	}
	return got.stdout
}

// linesOf returns the lines of one kind.
func linesOf(kind, output string) (lines []string) {
	for line := range strings.Lines(output) {
		if strings.HasPrefix(line, kind+" ") {
			lines = append(lines, line)
		}
	}
	return lines
}

// officialRuns is the four formats, each streamed and not.
const officialRuns = 8

func TestOfficialModelClientsGetTheSameLiveAndReplayed(t *testing.T) {
	t.Parallel()
	provider, path := modelProvider(t), filepath.Join(t.TempDir(), "c.reel")
	first := modelTempDir(t)
	live := modelClients(t, "record", modelKey, "Read the notes in "+first, path, "--url", provider.URL)
	answers := strings.Count(strings.Join(linesOf("result", live), ""), "The notes in "+first+" say")
	if errors := linesOf("error", live); answers < officialRuns || len(linesOf("event", live)) < 100 || errors != nil {
		t.Fatalf("live, %d answers and the errors %q:\n%s", answers, errors, live)
	}
	recorded := modelFiles(t, path)
	if strings.Contains(recorded, modelKey) || strings.Contains(recorded, "redacted") {
		t.Errorf("the cassette has the key, or lost something else:\n%s", recorded)
	}
	modelClients(t, "record", modelKey, "Read the notes in "+modelTempDir(t), path, "--url", provider.URL)
	if again := modelFiles(t, path); again != recorded {
		t.Errorf("a re-record changed the cassette:\n%s\nwas\n%s", again, recorded)
	}
	provider.Close()
	if replayed := modelClients(t, "replay", "none", "Read the notes in "+first, path, "--strict"); replayed != live {
		t.Errorf("replayed:\n%s\nlive:\n%s", replayed, live)
	}
}

func TestOfficialModelClientsGetTheirOwnFolderBack(t *testing.T) {
	t.Parallel()
	provider, path := modelProvider(t), filepath.Join(t.TempDir(), "c.json")
	first, second := modelTempDir(t), modelTempDir(t)
	live := modelClients(t, "record", modelKey, "Read the notes in "+first, path, "--url", provider.URL)
	moved := modelClients(t, "replay", "none", "Read the notes in "+second, path, "--strict")
	want := strings.ReplaceAll(strings.Join(linesOf("result", live), ""), first, second)
	got := strings.Join(linesOf("result", moved), "")
	if !strings.Contains(got, second) || strings.Contains(moved, first) || got != want {
		t.Errorf("in another folder:\n%s\nwant\n%s", got, want)
	}
}

func TestOfficialModelClientsShowErrorsAndRetryNoMiss(t *testing.T) {
	t.Parallel()
	provider, path, report := modelProvider(t), filepath.Join(t.TempDir(), "c.json"), filepath.Join(t.TempDir(), "misses")
	live := modelClients(t, "record", modelKey, "Overload", path, "--url", provider.URL)
	if strings.Count(live, `"status":429`) != officialRuns {
		t.Fatalf("live:\n%s", live)
	}
	if replayed := modelClients(t, "replay", "none", "Overload", path, "--strict"); replayed != live {
		t.Errorf("replayed:\n%s\nlive:\n%s", replayed, live)
	}
	missed := linesOf("error", modelClients(t, "replay", "none", "Something else", path, "--report", report))
	for _, line := range missed {
		if !strings.Contains(line, `"status":400`) || !strings.Contains(line, "(user) differs") || !strings.Contains(line, "Overload") || !strings.Contains(line, "Something else") {
			t.Errorf("the miss is shown as %s", line)
		}
	}
	if reported := strings.Count(modelFiles(t, report), "\n"); len(missed) != officialRuns || reported != officialRuns {
		t.Errorf("%d errors and %d requests, want %d", len(missed), reported, officialRuns)
	}
}
