//go:build interop

package normalize_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/normalize"
)

// The other scanners get the corpus as files, each with its form's own name, since
// they choose their rules by that. Neither is let to try a value on a server.
func TestOtherScannersFindNothingThatWeMiss(t *testing.T) {
	const each = 5 // of a form's passwords of one kind
	dir := t.TempDir()
	samples := map[string]sample{}
	for i, s := range corpus(t, formFiles...) {
		if i%perKind >= each {
			continue
		}
		name := filepath.Join(fmt.Sprint(i), filepath.Base(s.form))
		samples[name] = s
		os.Mkdir(filepath.Join(dir, fmt.Sprint(i)), 0o777)
		if err := os.WriteFile(filepath.Join(dir, name), []byte(s.text()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	run := func(report any, command ...string) {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Dir, cmd.Stderr = dir, os.Stderr
		out, err := cmd.Output()
		if err == nil {
			err = json.Unmarshal(out, report)
		}
		if err != nil {
			t.Fatalf("%s: %v; `. .ci/tools-secrets` installs it", command[0], err)
		}
	}
	// A scanner has found a password if it names its line.
	found := map[string]map[string]bool{"mcpreel": {}, "gitleaks": {}, "detect-secrets": {}}
	note := func(scanner, name string, from, to int) {
		if line := strings.Count(samples[name].before, "\n") + 1; from <= line && line <= to {
			found[scanner][name] = true
		}
	}
	var leaks []struct {
		File               string
		StartLine, EndLine int
	}
	run(&leaks, "gitleaks", "dir", ".", "--no-banner", "--log-level=error", "--exit-code=0", "--report-format=json", "--report-path=-")
	for _, leak := range leaks {
		note("gitleaks", filepath.Clean(leak.File), leak.StartLine, leak.EndLine)
	}
	var baseline struct {
		Results map[string][]struct {
			Line int `json:"line_number"`
		}
	}
	run(&baseline, "detect-secrets", "scan", "--no-verify", "--all-files", ".")
	for name, results := range baseline.Results {
		for _, result := range results {
			note("detect-secrets", filepath.Clean(name), result.Line, result.Line)
		}
	}
	for name, s := range samples {
		if !s.leaks(textOf(scrubbed(new(normalize.Normalizer), textResult(s.text())))) {
			found["mcpreel"][name] = true
		} else if found["gitleaks"][name] || found["detect-secrets"][name] {
			t.Errorf("%s: we miss %s", s.form, s.spelled)
		}
	}
	for scanner, names := range found {
		byKind := make([]int, len(kinds))
		for name := range names {
			byKind[slices.IndexFunc(kinds, func(k kind) bool { return k.name == samples[name].kind })]++
		}
		if t.Logf("%s found %d of %d; by kind, %v", scanner, len(names), len(samples), byKind); len(names) == 0 {
			t.Errorf("%s found nothing, so it proves nothing", scanner)
		}
	}
}
