//go:build interop

package main

import (
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// conformanceServer starts the go-sdk's server afresh, since the suite changes its
// catalog.
func conformanceServer(t *testing.T, version string) (url string, stop func()) {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	free.Close()
	addr := free.Addr().String()
	cmd := exec.Command(testkit.GoSDKServer(t), "-http", addr)
	if !revision.IsModern(version) {
		cmd.Args = append(cmd.Args, "-stateless=false")
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	stop = sync.OnceFunc(func() { cmd.Process.Kill(); cmd.Wait() })
	t.Cleanup(stop)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("tcp", addr); err == nil {
			conn.Close()
			return "http://" + addr + "/mcp", stop
		}
	}
	t.Fatal("the go-sdk server did not start")
	return "", nil
}

type conformanceVerdict struct{ ID, Status string }

// conformanceRun runs the official suite, and returns each scenario's verdicts in
// their order.
func conformanceRun(t *testing.T, url, version string) map[string][]conformanceVerdict {
	t.Helper()
	dir := t.TempDir()
	got := finish(t, exec.CommandContext(t.Context(), testkit.NodeProgram(t, "conformance"),
		"server", "--url", url, "--requirements", version, "-o", dir), "")
	files, _ := filepath.Glob(filepath.Join(dir, "*", "checks.json"))
	if len(files) == 0 {
		t.Fatalf("the suite wrote no checks: %+v", got)
	}
	stamp := regexp.MustCompile(`-\d{4}-\d\d-\d\dT.*`)
	scenarios := map[string][]conformanceVerdict{}
	for _, file := range files {
		var verdicts []conformanceVerdict
		data, _ := os.ReadFile(file)
		if err := json.Unmarshal(data, &verdicts); err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		scenarios[stamp.ReplaceAllString(filepath.Base(filepath.Dir(file)), "")] = verdicts
	}
	return scenarios
}

func TestConformanceCannotTellUsFromTheServer(t *testing.T) {
	for version, passes := range map[string]int{revision.V20260728: 165, revision.V20251125: 82} {
		t.Run(version, func(t *testing.T) {
			url, stopServer := conformanceServer(t, version)
			direct := conformanceRun(t, url, version)
			stopServer()
			counts := map[string]int{}
			for _, verdicts := range direct {
				for _, verdict := range verdicts {
					counts[verdict.Status]++
				}
			}
			if t.Logf("directly: %v", counts); counts["SUCCESS"] != passes {
				t.Fatalf("the server itself should pass %d checks", passes)
			}
			compare := func(how, url string) {
				got := conformanceRun(t, url, version)
				for name, want := range direct {
					if !slices.Equal(got[name], want) {
						t.Errorf("%s, %s:\n got %v\nwant %v", name, how, got[name], want)
					}
				}
			}

			path := filepath.Join(t.TempDir(), "c.json")
			url, stopServer = conformanceServer(t, version)
			p := listenStart(t, nil, "record", path, "--listen", "0", "--url", url)
			compare("through record", p.url)
			p.stop(0)
			stopServer()

			p = listenStart(t, nil, "replay", path, "--listen", "0")
			compare("from replay", p.url)
			t.Log(p.stop(0).stderr)

			approved := filepath.Join(t.TempDir(), "approved.json")
			url, stopServer = conformanceServer(t, version)
			mcpreel(t, 0, "snapshot", approved, "--url", url)
			p = listenStart(t, nil, "guard", approved, "--listen", "0", "--url", url)
			compare("through guard", p.url)
			p.stop(0)
			stopServer()
		})
	}
}
