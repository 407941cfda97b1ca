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
	for _, c := range []struct {
		args  []string
		clean bool // or ended as by SIGPIPE
	}{
		{[]string{"replay", path}, true},
		{[]string{"record", filepath.Join(t.TempDir(), "c.json"), "--", "mcpreel", "replay", path}, true},
		{[]string{"show", path}, false},
	} {
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		r.Close()
		var stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), "mcpreel", c.args...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(replayCall("a")), w, &stderr
		err = cmd.Run()
		if w.Close(); (err == nil) != c.clean || stderr.Len() > 0 {
			t.Errorf("%s: %v\n%s", c.args[0], err, &stderr)
		}
	}
}
