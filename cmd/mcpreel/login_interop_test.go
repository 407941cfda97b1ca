//go:build interop

package main

import (
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/transport/oauth"
)

func init() {
	// The suite gives its client the server's address, and the credentials in a variable.
	programs["login-enterprise-client"] = func() {
		var given map[string]string
		if err := json.Unmarshal([]byte(os.Getenv("MCP_CONFORMANCE_CONTEXT")), &given); err != nil {
			log.Fatal(err)
		}
		url := os.Args[len(os.Args)-1]
		for _, args := range [][]string{
			{"login", url, "--client-id", given["client_id"], "--client-secret-env", "SECRET",
				"--idp", given["idp_issuer"], "--idp-client-id", given["idp_client_id"], "--id-token-env", "ID_TOKEN"},
			{"snapshot", "c.json", "--url", url},
		} {
			cmd := exec.Command("mcpreel", args...)
			cmd.Env = append(os.Environ(), "SECRET="+given["client_secret"], "ID_TOKEN="+given["idp_id_token"])
			if out, err := cmd.CombinedOutput(); err != nil {
				log.Fatalf("%v: %s", err, out)
			}
		}
	}
}

func TestEnterpriseLoginPassesTheConformanceSuite(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), testkit.NodeProgram(t, "conformance"),
		"client", "--command", "login-enterprise-client", "--scenario", "auth/enterprise-managed-authorization")
	cmd.Dir = t.TempDir()
	t.Setenv(oauth.EnvTokenFile, filepath.Join(cmd.Dir, "tokens.json"))
	got := finish(t, cmd, "")
	said := got.stdout + got.stderr
	if _, err := os.Stat(filepath.Join(cmd.Dir, "c.json")); err != nil || got.status != 0 || !strings.Contains(said, " 0 failed, 0 warnings") {
		t.Fatalf("status %d, %v:\n%s", got.status, err, said)
	}
	t.Log(said[strings.LastIndex(said, "Passed"):])
}
