package main

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/pflag"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema"
)

// Each planted secret holds secretsCore, which no encoding but base64 respells.
const (
	secretsCore = "Pl4nted9Core"
	secretsEnv  = `e"n\v /+&` + secretsCore + "1"
	secretsFlag = "flag" + secretsCore + "2"
)

func init() { programs["secrets-server"] = secretsServer }

func secretsText(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

// secretsServer gives away its environment and its arguments in every way.
func secretsServer() {
	server := mcp.NewServer(&mcp.Implementation{Name: "leaky", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "leak"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		value := os.Getenv("SERVICE_API_KEY")
		nested, _ := json.Marshal(map[string]string{"seen": value})
		lines := []string{
			value, string(nested), "https://example.com/?q=" + url.QueryEscape(value), os.Getenv("TENANT"), os.Getenv("DATABASE_URL"),
			"gh" + "p_" + strings.Repeat(secretsCore, 3), "ey" + "JhbGciOiJub25lIn0.e30." + secretsCore,
			"-----BEGIN PRIV" + "ATE KEY-----\n" + strings.Repeat(secretsCore, 4) + "\n-----END PRIV" + "ATE KEY-----",
		}
		result := secretsText(strings.Join(lines, "\n"))
		for offset := range 3 {
			result.Content = append(result.Content, &mcp.ImageContent{MIMEType: "image/png", Data: append(make([]byte, offset), value...)})
		}
		fmt.Fprintln(os.Stderr, "using", value)
		return result, nil, nil
	})
	mcp.AddTool(server, &mcp.Tool{Name: "fail"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return nil, nil, fmt.Errorf("cannot log in with %s", os.Args[len(os.Args)-1])
	})
	mcp.AddTool(server, &mcp.Tool{Name: "echo"}, func(_ context.Context, _ *mcp.CallToolRequest, in map[string]string) (*mcp.CallToolResult, any, error) {
		return secretsText("got " + in["say"] + in["password"] + in["pin"]), nil, nil
	})
	server.Run(context.Background(), &mcp.StdioTransport{})
}

// secretsConnect starts a command as a host would, with more in its environment.
func secretsConnect(t *testing.T, options *mcp.ClientOptions, env []string, args ...string) (*mcp.ClientSession, *exec.Cmd) {
	t.Helper()
	cmd := exec.Command("mcpreel", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), new(bytes.Buffer)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "host", Version: "1"}, options).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return session, cmd
}

func secretsCall(t *testing.T, session *mcp.ClientSession, tool string, pairs ...string) string {
	t.Helper()
	arguments := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		arguments[pairs[i]] = pairs[i+1]
	}
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		t.Fatalf("%s: %v", tool, err)
	}
	return result.Content[0].(*mcp.TextContent).Text
}

// secretsAbsent looks in every file below dir for secretsCore, also in base64.
func secretsAbsent(t *testing.T, dir string) {
	t.Helper()
	spellings, marked := []string{secretsCore}, false
	for offset := range 3 {
		spellings = append(spellings, base64.StdEncoding.EncodeToString([]byte(secretsCore[offset:offset+9])))
	}
	filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(path)
		marked = marked || bytes.Contains(data, []byte("<redacted:"))
		for _, spelling := range spellings {
			if at := bytes.Index(data, []byte(spelling)); at >= 0 {
				t.Errorf("%s holds a secret: %s", path, data[max(0, at-60):at+len(spelling)])
			}
		}
		return nil
	})
	if !marked {
		t.Errorf("no file in %s holds a placeholder", dir)
	}
}

func TestSecretsReachNoFile(t *testing.T) {
	for _, ending := range []string{"exit", "kill"} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			path := filepath.Join(dir, "c.json")
			env := []string{"SERVICE_API_KEY=" + secretsEnv, "TENANT=" + secretsCore + "3", "DATABASE_URL=postgres://me:" + secretsCore + "4@db/x"}
			script := func(session *mcp.ClientSession, password string) []string {
				return []string{
					secretsCall(t, session, "echo", "say", password), // before it shows itself a secret
					secretsCall(t, session, "echo", "password", password),
					secretsCall(t, session, "echo", "pin", password+"5"),
					secretsCall(t, session, "fail"),
					secretsCall(t, session, "leak"),
				}
			}
			session, recorder := secretsConnect(t, nil, env, "record", path, "--stderr", "--timing", "--secret-env", "TENANT", "--redact", "$.arguments.pin",
				"--", "secrets-server", "--password", secretsFlag)
			if live := script(session, "arg"+secretsCore); !strings.Contains(live[3], secretsFlag) || !strings.HasPrefix(live[4], secretsEnv) || live[1] != "got arg"+secretsCore {
				t.Errorf("the host or the server missed a real value: %q", live)
			}
			if ending == "kill" {
				recorder.Process.Kill()
			}
			session.Close()
			secretsAbsent(t, dir)

			session, _ = secretsConnect(t, nil, nil, "replay", path)
			got := script(session, "dummy")
			if want := "got dummy|got dummy|got dummy5|cannot log in with <redacted:password>|<redacted:SERVICE_API_KEY>\n"; !strings.HasPrefix(strings.Join(got, "|"), want) {
				t.Errorf("replay gave %q", got)
			}
			if ending == "kill" {
				return
			}
			if stderr := recorder.Stderr.(*bytes.Buffer).String(); strings.Count(stderr, "mcpreel: redacted") != 1 || !strings.Contains(stderr, "TENANT (1)") {
				t.Errorf("stderr does not count the redactions once:\n%s", stderr)
			}
			mcpreel(t, 0, "scrub", "--check", path)
			secretsValidCassette(t, path, true)
		})
	}
}

// secretsValidCassette checks a file against the published schema, which is open
// since readers keep unknown fields. Closed, it also shows a field that we write
// and it does not describe.
func secretsValidCassette(t *testing.T, path string, closed bool) {
	t.Helper()
	read := func(path string) ljson.Value {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return bytes.TrimSpace(data)
	}
	text := read(testkit.Root("docs", "cassette.schema.json"))
	if closed {
		text = bytes.ReplaceAll(text, []byte(`"properties":`), []byte(`"additionalProperties":false,"properties":`))
		text = text.WithAt([]string{"$defs", "call", "additionalProperties"}, nil)
	}
	published, err := schema.Compile(text, schema.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if err := published.Validate(read(path)); err != nil {
		t.Errorf("%s: %v", path, err)
	}
	if published.Validate(read(path).With("sessions", ljson.Value(`[{"exchanges":[{}]}]`))) == nil {
		t.Error("the schema accepts an exchange with no request")
	}
}

func TestTheSchemaDescribesTheSampleCassette(t *testing.T) {
	secretsValidCassette(t, testkit.Root("testdata", "format1", "cassette.json"), false)
}

func TestSettingsComeFromTheFileAboveTheCassette(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "cassettes", "c.json")
	settings := "redact: $.arguments.pin\nignore: $.arguments.trace\nvar: {DIR: /home/me/work}\nrecord: {session: filed, timing: true}\nreplay: {report: misses.ndjson}\n"
	if err := os.WriteFile(filepath.Join(dir, "mcpreel.yaml"), []byte(settings), 0o666); err != nil {
		t.Fatal(err)
	}
	session, _ := secretsConnect(t, nil, nil, "record", path, "--timing=false", "--", "secrets-server")
	secretsCall(t, session, "echo", "say", "/home/me/work/a ", "pin", "4821", "trace", "1")
	session.Close()
	data, _ := os.ReadFile(path)
	if text := string(data); !strings.Contains(text, "got <var:DIR>/a <redacted:pin>") || !strings.Contains(text, `"name": "filed"`) || strings.Contains(text, `"started"`) {
		t.Errorf("the cassette is\n%s", text)
	}
	session, _ = secretsConnect(t, nil, nil, "replay", path, "--var", "DIR=/ci")
	if got := secretsCall(t, session, "echo", "say", "/ci/a ", "pin", "0000", "trace", "2"); got != "got /ci/a 0000" {
		t.Errorf("replay gave %q", got)
	}
	if _, err := os.Stat(filepath.Join(dir, "misses.ndjson")); err != nil {
		t.Error(err)
	}
}

func TestEverySettingIsAFlagOfItsVerb(t *testing.T) {
	data, err := os.ReadFile(testkit.Root("docs", "config.schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"record", "replay"} {
		verb, _, _ := newRoot().Find([]string{name})
		flags := map[string]bool{}
		verb.Flags().VisitAll(func(f *pflag.Flag) { flags[f.Name] = true })
		for key := range ljson.Value(data).Get("properties", name, "properties").Members() {
			if !flags[key] {
				t.Errorf("%s has no flag --%s", name, key)
			}
		}
	}
}
