//go:build interop

package main

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"
)

func TestTheInspectorGoesFromTheServersToAFailedTest(t *testing.T) {
	project := t.TempDir()
	shell := func(line string) outcome {
		cmd := exec.Command("sh", "-c", line)
		cmd.Dir = project
		return finish(t, cmd, "")
	}
	shell("mcpreel servers add old -- mcpreel sample-server && mcpreel servers add new -- mcpreel sample-server 2")
	var got struct {
		StructuredContent struct {
			Servers   []struct{ Name string }
			Reproduce []string
		}
	}
	call := func(words string) {
		printed := inspectorRun(t, inspectorStdio("mcp", "--allow-writes", "--dir", project), "tools/call --tool-name "+words)
		if err := json.Unmarshal([]byte(printed), &got); err != nil {
			t.Fatalf("%v in %s", err, printed)
		}
	}
	call("list_servers")
	servers := got.StructuredContent.Servers
	if len(servers) != 2 {
		t.Fatalf("the servers are %v", servers)
	}
	call("write_suite --tool-arg save_as=first.test.yaml server=" + servers[1].Name)
	call("run_suite --tool-arg suite=first.test.yaml run=get_forecast server=" + servers[0].Name)
	lines := got.StructuredContent.Reproduce
	if len(lines) != 1 {
		t.Fatalf("the commands are %q", lines)
	}
	if again := shell(lines[0]); again.status != 1 || !strings.Contains(again.stdout, "0 passed, 1 failed") {
		t.Errorf("%s: %+v", lines[0], again)
	}
}
