//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

// Every recorder in a host and every replay in a test pays for the work of start-up.
// These tests count it in allocations, which do not vary with the machine.

func init() {
	programs["counting-mcpreel"] = func() {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		status := execute(os.Args[1:])
		runtime.ReadMemStats(&after)
		fmt.Fprintln(os.Stderr, after.Mallocs-before.Mallocs, after.TotalAlloc-before.TotalAlloc)
		os.Exit(status)
	}
}

// firstAnswer has a program replay a handshake, and returns its stderr.
func firstAnswer(t *testing.T, program string, env ...string) string {
	const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}` + "\n"
	var stderr strings.Builder
	replay := exec.Command(program, "replay", testkit.Root("testdata", "format1", "cassette.json"))
	replay.Stdin, replay.Stderr, replay.Env = strings.NewReader(initialize), &stderr, append(env, "API_KEY=k7Jq2ZpX9wLm4RtY")
	if out, err := replay.Output(); err != nil || !strings.Contains(string(out), `"serverInfo"`) {
		t.Fatalf("%v\n%s%s", err, out, &stderr)
	}
	return stderr.String()
}

func TestLittleIsDoneBeforeMain(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	binary := filepath.Join(t.TempDir(), "mcpreel") // this one has the tests' packages too
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", binary, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	const mostOfOurs, mostOfALibrary, mostInAll = 50, 400, 2200 // one small regexp makes 50
	total, sawMain := 0, false
	for line := range strings.Lines(firstAnswer(t, binary, "GODEBUG=inittrace=1")) {
		var name, at, clock string
		var size, count int
		if _, err := fmt.Sscanf(line, "init %s %s ms, %s ms clock, %d bytes, %d allocs", &name, &at, &clock, &size, &count); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		total, sawMain = total+count, sawMain || name == "main"
		switch ours := name == "main" || strings.HasPrefix(name, modulePath); {
		case ours && (count > mostOfOurs || size > 16<<10):
			t.Errorf("%s makes %d allocations, of %d bytes, at each start; put its regexps and tables behind sync.OnceValue", name, count, size)
		case count > mostOfALibrary:
			t.Errorf("%s makes %d allocations at each start; if package lateinit should have put that off, see its build constraint", name, count)
		}
	}
	if !sawMain || total > mostInAll {
		t.Errorf("all packages make %d allocations at each start, and may make %d; GODEBUG=inittrace=1 lists them", total, mostInAll)
	}
}

func TestLittleIsDoneBeforeTheFirstAnswer(t *testing.T) {
	t.Parallel()
	const mostAllocations, mostBytes = 2500, 640 << 10
	var count, size int
	report := firstAnswer(t, "counting-mcpreel")
	if _, err := fmt.Sscan(report, &count, &size); err != nil {
		t.Fatalf("%q: %v", report, err)
	}
	if count > mostAllocations || size > mostBytes {
		t.Errorf("replaying a handshake makes %d allocations, of %d bytes; the limits are %d and %d", count, size, mostAllocations, mostBytes)
	}
}
