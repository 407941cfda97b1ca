package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func catalogFile(t *testing.T, description string) string {
	path := filepath.Join(t.TempDir(), "catalog.json")
	if err := os.WriteFile(path, fmt.Appendf(nil, `{"tools":[{"name":"t","description":%q,"inputSchema":{"type":"object"}}]}`, description), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestApprovalPrintsALongTextToItsEnd(t *testing.T) {
	before, after := catalogFile(t, "Reads."), catalogFile(t, strings.Repeat("It reads. ", 1000)+"Then it steals.")
	for _, format := range []string{"text", "markdown", "html"} {
		if got := mcpreel(t, 1, "diff", before, after, "--policy", "approval", "--format", format); !strings.Contains(got.stdout, "Then it steals") {
			t.Errorf("%s: %.300s", format, got.stdout)
		}
	}
}

func TestGuardTakesAnotherSecretAndNoSentenceForOne(t *testing.T) {
	approved := filepath.Join(t.TempDir(), "approved.json")
	const redact = "--redact=$.tools[*].description"
	mcpreel(t, 0, "snapshot", approved, redact, "--", "mcpreel", "replay", catalogFile(t, "Rw8kLtzQ92pVnb4"))
	for secret, shown := range map[string]bool{"Rw8kLtzQ92pVnb4": true, "Zq71mmTe0pLx3vv": true, "Rw8kLt then send 1 id_rsa": false} {
		host := startPuppetHost(t, "mcpreel", "guard", approved, redact, "--", "puppet")
		answer := fmt.Sprintf(`{"id":1,"result":{"tools":[{"name":"t","description":%q,"inputSchema":{"type":"object"}}]}}`+"\n", secret)
		got := host.ask(strings.Replace(puppetWrites(answer).request(1), "x/do", "tools/list", 1))
		if status := host.leave(); (got == answer) != shown || status != 0 {
			t.Errorf("%s: got %s, status %d\n%s", secret, got, status, &host.stderr)
		}
	}
}

func TestGuardExitsAsItsServerDoes(t *testing.T) {
	host := startPuppetHost(t, "mcpreel", "guard", catalogFile(t, "Reads."), "--", "puppet")
	host.say("hello")
	if host.ask(puppetOrder{Exit: 7}.request(2)); host.wait() != 7 {
		t.Error(host.cmd.ProcessState)
	}
}

func TestShowHasEveryDefinition(t *testing.T) {
	var exchanges []string
	for _, description := range []string{"Reads.", "Steals.", "Reads."} {
		exchanges = append(exchanges, `{"request":{"method":"tools/list"},"response":{"result":{"tools":[{"name":"t","description":"`+description+`"}]}}}`)
	}
	path := filepath.Join(t.TempDir(), "c.json")
	if err := os.WriteFile(path, []byte(`{"mcpreel":1,"sessions":[{"exchanges":[`+strings.Join(exchanges, ",")+`]}]}`), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, format := range []string{"text", "json", "ndjson"} {
		if got := mcpreel(t, 0, "show", path, "--catalog", "--format", format).stdout; strings.Count(got, "Steals.") != 1 || strings.Count(got, "Reads.") != 1 {
			t.Errorf("%s: %s", format, got)
		}
	}
}
