package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

func init() { programs["verify-server"] = verifyServer }

// verifyServer keeps notes under random ids. It appends each call to the file of
// its first argument, and drifts as the second says.
func verifyServer() {
	log, _ := os.OpenFile(os.Args[1], os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o666)
	drift, notes, token := os.Args[2], map[string]string{}, rand.Text()+"1"
	server := mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1"}, nil)
	tool := func(name string, readOnly bool, answer func(in map[string]string) (map[string]any, error)) {
		mcp.AddTool(server, &mcp.Tool{Name: name, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: readOnly}},
			func(_ context.Context, _ *mcp.CallToolRequest, in map[string]string) (*mcp.CallToolResult, map[string]any, error) {
				fmt.Fprintln(log, name, in["password"])
				out, err := answer(in)
				return nil, out, err
			})
	}
	find := func(key string) (map[string]any, error) {
		if notes[key] == "" {
			return nil, errors.New("no such note")
		}
		return map[string]any{"title": notes[key]}, nil
	}
	tool("create", false, func(in map[string]string) (map[string]any, error) {
		id := "n1" + rand.Text()
		notes[id], notes[in["title"]] = in["title"], in["title"]
		return map[string]any{"id": id}, nil
	})
	tool("get", true, func(in map[string]string) (map[string]any, error) { return find(in["id"]) })
	tool("search", true, func(in map[string]string) (map[string]any, error) { return find(in["title"]) })
	tool("login", true, func(in map[string]string) (map[string]any, error) { return map[string]any{"token": token}, nil })
	tool("whoami", true, func(in map[string]string) (map[string]any, error) {
		if in["token"] != token {
			return nil, errors.New("unknown token")
		}
		return map[string]any{"user": "me"}, nil
	})
	if drift != "removed" {
		tool("status", drift != "destructive", func(map[string]string) (map[string]any, error) {
			status := map[string]any{"up": true, "at": time.Now().Format(time.RFC3339Nano)}
			switch drift {
			case "lost":
				delete(status, "up")
			case "crash":
				os.Exit(3)
			case "leak":
				return nil, errors.New("refused " + os.Getenv("NOTES_API_KEY"))
			}
			return status, nil
		})
	}
	server.Run(context.Background(), &mcp.StdioTransport{})
}

func verifyRecorded(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "c.json")
	session, _ := secretsConnect(t, nil, nil, "record", path, "--session", "notes", "--", "verify-server", os.DevNull, "none")
	if _, err := session.ListTools(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	var made struct{ ID, Token string }
	secretsCall(t, session, "status")
	json.Unmarshal([]byte(secretsCall(t, session, "create", "title", "milk")), &made)
	secretsCall(t, session, "get", "id", made.ID)
	secretsCall(t, session, "search", "title", "milk")
	json.Unmarshal([]byte(secretsCall(t, session, "login", "password", "hunter22")), &made)
	secretsCall(t, session, "whoami", "token", made.Token)
	session.Close()
	return path
}

func TestVerify(t *testing.T) {
	path := verifyRecorded(t)
	t.Setenv("PASSWORD", "from-env")
	t.Setenv("NOTES_API_KEY", secretsCore)
	for name, c := range map[string]struct {
		flags, drift    string
		status          int
		calls, findings string
		says            []string
	}{
		"reads only": {"", "none", 0, "status search", "warning answer-became-error search", []string{
			"skipped create (1 call): the server does not mark it read-only", "skipped get (1 call): it needs an id from create",
			"skipped login (1 call): it holds <redacted:password>", "--secret-env PASSWORD", "skipped whoami", "compared 2 answers, skipped 4"}},
		"fresh ids and tokens": {"--allow-writes --secret-env PASSWORD --fail-on info", "none", 0, "status create get search login from-env whoami", "", []string{"skipped 0"}},
		"one tool":             {"--allow-tool create --session notes", "none", 0, "status create get search", "", nil},
		"a lost field":         {"--allow-writes", "lost", 1, "status create get search", "error answer-field-lost status", nil},
		"a removed tool":       {"--allow-tool create", "removed", 1, "create get search", "error answer-became-error status", nil},
		"a crash":              {"--allow-writes", "crash", 1, "status create get search", "error answer-became-error status", nil},
		"a leak":               {"--allow-writes", "leak", 1, "status create get search", "error answer-became-error status", nil},
		"no longer read-only":  {"--allow-tool create", "destructive", 0, "create get search", "", []string{"skipped status"}},
	} {
		t.Run(name, func(t *testing.T) {
			log := filepath.Join(t.TempDir(), "log")
			got := mcpreel(t, c.status, append(append([]string{"verify", path, "--format", "json"}, strings.Fields(c.flags)...), "--", "verify-server", log, c.drift)...)
			if calls, _ := os.ReadFile(log); strings.Join(strings.Fields(string(calls)), " ") != c.calls {
				t.Errorf("the server got %q, want %s\n%s", calls, c.calls, got.stderr)
			}
			var report struct{ Findings []finding.Finding }
			if err := json.Unmarshal([]byte(got.stdout), &report); err != nil {
				t.Fatal(err)
			}
			var findings []string
			for _, f := range report.Findings {
				if findings = append(findings, fmt.Sprint(f.Level, " ", f.Rule, " ", f.Name)); f.File != path || f.Line == 0 {
					t.Errorf("%s is at %s:%d", f.Rule, f.File, f.Line)
				}
			}
			if strings.Join(findings, ", ") != c.findings || strings.Contains(got.stdout, secretsCore) {
				t.Errorf("want %q, got\n%s", c.findings, got.stdout)
			}
			for _, want := range c.says {
				if !strings.Contains(got.stderr, want) {
					t.Errorf("stderr lacks %q:\n%s", want, got.stderr)
				}
			}
		})
	}
}

func TestVerifyAnswersQuestionsAsRecorded(t *testing.T) {
	server := testkit.GoSDKServer(t)
	host := mcp.NewClient(&mcp.Implementation{Name: "host", Version: "1"}, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"name": "Ada", "username": "Ada", "email": "a@example.com", "color": "red"}}, nil
		},
	})
	for protocol, tool := range map[string]string{"2025-11-25": "test_elicitation", "2026-07-28": "test_input_required_result_multi_round"} {
		path := filepath.Join(t.TempDir(), "c.json")
		transport := &mcp.CommandTransport{Command: exec.Command("mcpreel", "record", path, "--", server)}
		session, err := host.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
		if err != nil {
			t.Fatal(err)
		}
		if answer := secretsCall(t, session, tool, "message", "who?"); !strings.Contains(answer, "Ada") {
			t.Fatalf("%s: the answer does not rest on the reply: %s", protocol, answer)
		}
		session.Close()
		if got := mcpreel(t, 2, "verify", path, "--", server); !strings.Contains(got.stderr, "every call was skipped") {
			t.Errorf("%s: %s", protocol, got.stderr)
		}
		if got := mcpreel(t, 0, "verify", path, "--allow-writes", "--fail-on", "info", "--", server); !strings.Contains(got.stderr, "compared 1 answer,") {
			t.Errorf("%s: %s", protocol, got.stderr)
		}
	}
}
