//go:build interop

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

func TestSecretsOfServerEverything(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "c.json")
	env := []string{"SERVICE_API_KEY=" + secretsEnv, "DATABASE_URL=postgres://me:" + secretsCore + "4@db/x", "PGPASSWORD=postgres", "MAX_TOKENS=4096"}
	session, recorder := secretsConnect(t, nil, env, "record", path, "--", testkit.NodeProgram(t, "mcp-server-everything"))
	if live := secretsCall(t, session, "get-env"); !strings.Contains(live, secretsCore) {
		t.Fatalf("the host did not get the real environment: %s", live)
	}
	secretsCall(t, session, "echo", "message", secretsEnv)
	recorder.Process.Kill()
	session.Close()
	secretsAbsent(t, dir)

	session, _ = secretsConnect(t, nil, nil, "replay", path)
	replayed := secretsCall(t, session, "get-env")
	for _, want := range []string{`"PGPASSWORD": "<redacted:PGPASSWORD>"`, `"postgres://me:<redacted:DATABASE_URL>@db/x"`, `"MAX_TOKENS": "4096"`} {
		if !strings.Contains(replayed, want) {
			t.Errorf("the replayed environment lacks %s", want)
		}
	}
	if got := secretsCall(t, session, "echo", "message", "dummy"); got != "Echo: dummy" {
		t.Errorf("replay gave %q", got)
	}
}
