package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestAClosedStdoutIsNoError(t *testing.T) {
	path := replayEchoes(t, "a")
	for _, args := range [][]string{
		{"replay", path},
		{"record", filepath.Join(t.TempDir(), "c.json"), "--", "mcpreel", "replay", path},
	} {
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		r.Close()
		var stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), "mcpreel", args...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(replayCall("a")), w, &stderr
		err = cmd.Run()
		if w.Close(); err != nil || stderr.Len() > 0 {
			t.Errorf("%s: %v\n%s", args[0], err, &stderr)
		}
	}
}
