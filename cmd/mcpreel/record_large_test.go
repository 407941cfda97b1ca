package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

// A host kills a server that takes long to exit, so a large file is left for later.
func TestALargeFileDelaysNoExit(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	path := puppetCassette(t)
	large := `{"mcpreel": 1, "sessions": []` + strings.Repeat(" ", 65<<20) + "}"
	os.WriteFile(path, []byte(large), 0o666)
	list := exec.CommandContext(t.Context(), "mcpreel", "hosts", "list", "--file", hostWith(t, path))
	list.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "USERPROFILE=" + t.TempDir()}
	said := finish(t, list, "").stdout
	if !strings.Contains(said, "the cassette holds 68.2 MB") || !strings.Contains(said, "--folder`") {
		t.Errorf("hosts list said %s", said)
	}

	request := puppetOrder{Text: "kept"}.request(1)
	said = finish(t, exec.CommandContext(t.Context(), "mcpreel", "record", path, "--", "puppet"), request).stderr
	if !strings.Contains(said, "over 32 MiB") || !strings.Contains(said, "mcpreel hosts wrap NAME --folder") || !strings.Contains(said, "stays in its journal") {
		t.Errorf("record said %s", said)
	}
	if got := puppetTexts(t, path); !slices.Equal(got, []string{"kept"}) {
		t.Errorf("a reader finds %q", got)
	}
	mcpreel(t, 0, "scrub", path)
	if data, _ := os.ReadFile(path); !strings.Contains(string(data), "kept") {
		t.Error("the next fold left the journal")
	}
}

// hostWith returns a host's configuration with one entry, which records to path.
func hostWith(t *testing.T, path string) string {
	args, _ := json.Marshal([]string{"record", path, "--timing", "--stderr", "--", "puppet"})
	config := filepath.Join(t.TempDir(), "host.json")
	os.WriteFile(config, fmt.Appendf(nil, `{"mcpServers": {"big": {"command": "mcpreel", "args": %s}}}`, args), 0o666)
	return config
}
