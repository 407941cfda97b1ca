package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func init() { programs["people-server"] = peopleServer }

// peopleServer has two customers, and a file with a password whose digest it lists.
func peopleServer() {
	const file = "# Deploy\n\n    export DB_PASSWORD=Rw8kLt&zQ92pVnb4\n"
	customers := map[string]string{
		"ada@lovelace.org": `{"mail": "ada@lovelace.org", "plan": "gold", "phone": "+1 415-867-5309", "card": "5425 2334 3010 9903"}`,
		"bob@babbage.org":  `{"mail": "bob@babbage.org", "plan": "free", "phone": "+44 20 7946 0958"}`,
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "people", Version: "1"}, nil)
	for name, answer := range map[string]func(in map[string]string) string{
		"find": func(in map[string]string) string { return customers[in["mail"]] },
		"call": func(in map[string]string) string { return "Calling " + in["phone"] + "." },
		"list": func(map[string]string) string { return listingOf(file) },
		"read": func(map[string]string) string { return file },
	} {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(_ context.Context, _ *mcp.CallToolRequest, in map[string]string) (*mcp.CallToolResult, any, error) {
			return secretsText(answer(in)), nil, nil
		})
	}
	server.Run(context.Background(), &mcp.StdioTransport{})
}

func listingOf(file string) string {
	return fmt.Sprintf(`[{"uri": "skill://deploy/SKILL.md", "size": %d, "digest": "sha256:%x"}]`, len(file), sha256.Sum256([]byte(file)))
}

func TestAReplayedFileHasTheDigestThatWasListedBeforeIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "c.json")
	for _, args := range [][]string{{"record", path, "--", "people-server"}, {"replay", path}} {
		session, _ := secretsConnect(t, nil, nil, args...)
		listing, file := secretsCall(t, session, "list"), secretsCall(t, session, "read")
		if listing != listingOf(file) || strings.Contains(file, "zQ92p") != (args[0] == "record") {
			t.Errorf("%s listed %s, and gave %q", args[0], listing, file)
		}
		session.Close()
	}
}

// Release 9950762 took these for secrets.
func TestAPlaceholderForWhatIsNoSecretStillReplays(t *testing.T) {
	path := filepath.Join(t.TempDir(), "c.json")
	session, _ := secretsConnect(t, nil, nil, "record", path, "--", "people-server")
	secretsCall(t, session, "call", "token", "color.primary", "phone", "color.primary")
	session.Close()
	data, _ := os.ReadFile(path)
	if bytes.Count(data, []byte("color.primary")) != 3 {
		t.Fatalf("a design token was not stored as it came:\n%s", data)
	}
	if err := os.WriteFile(path, bytes.ReplaceAll(data, []byte("color.primary"), []byte("<redacted:token>")), 0o666); err != nil {
		t.Fatal(err)
	}
	session, _ = secretsConnect(t, nil, nil, "replay", path)
	if got := secretsCall(t, session, "call", "token", "color.primary", "phone", "color.primary"); got != "Calling color.primary." {
		t.Errorf("replay gave %q", got)
	}
	mcpreel(t, 0, "scrub", "--check", "--fail-on", "warning", path)
}

func TestPersonalDataStaysOutOfACassetteAndStaysLinked(t *testing.T) {
	path := filepath.Join(t.TempDir(), "c.json")
	record := func() []byte {
		session, _ := secretsConnect(t, nil, nil, "record", path, "--redact-personal", "--", "people-server")
		if got := secretsCall(t, session, "find", "mail", "ada@lovelace.org"); !strings.Contains(got, "867-5309") {
			t.Errorf("the host got %s", got)
		}
		secretsCall(t, session, "find", "mail", "bob@babbage.org")
		secretsCall(t, session, "call", "phone", "+1 415-867-5309")
		session.Close()
		data, _ := os.ReadFile(path)
		return data
	}
	stored := record()
	if left := regexp.MustCompile(`lovelace|babbage|867-5309|7946 0958|2334 3010`).Find(stored); left != nil {
		t.Errorf("the cassette holds %s", left)
	}
	if !bytes.Equal(record(), stored) {
		t.Error("a second recording changed the cassette")
	}

	session, _ := secretsConnect(t, nil, nil, "replay", path)
	var bob, ada struct{ Mail, Plan, Phone string }
	json.Unmarshal([]byte(secretsCall(t, session, "find", "mail", "bob@babbage.org")), &bob)
	json.Unmarshal([]byte(secretsCall(t, session, "find", "mail", "ada@lovelace.org")), &ada)
	if bob.Mail != "bob@babbage.org" || bob.Plan != "free" || ada.Plan != "gold" || !strings.HasPrefix(ada.Phone, "+1 555-") {
		t.Errorf("replay gave %v and %v", bob, ada)
	}
	if got := secretsCall(t, session, "call", "phone", ada.Phone); got != "Calling "+ada.Phone+"." {
		t.Errorf("the stand-in %s was answered with %q", ada.Phone, got)
	}
}
