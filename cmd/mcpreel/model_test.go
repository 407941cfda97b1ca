package main

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/dev/standin"
)

const modelKey = "made-up-key-Zq81LmXw04Tb"

func modelProvider(t *testing.T) *httptest.Server {
	server := httptest.NewServer(&standin.Provider{Key: modelKey, Script: []standin.Conversation{
		{When: `notes in (\S+)`, Turns: []standin.Turn{
			{Text: "Let me look.", Calls: []standin.Call{
				{Tool: "read_file", Arguments: json.RawMessage(`{"path":"$1/a.txt"}`)},
				{Tool: "read_file", Arguments: json.RawMessage(`{"path":"$1/b.txt"}`)}}},
			{Text: "The notes in $1 say \"buy 牛奶 🥛\".\n"}}},
		{When: "Overload", Turns: []standin.Turn{{Status: http.StatusTooManyRequests, Text: "Slow down."}}},
		{Turns: []standin.Turn{{Text: "Hello."}}},
	}})
	t.Cleanup(server.Close)
	return server
}

// modelTempDir returns a folder such as a test of an agent makes.
func modelTempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "notes-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.Remove(dir) })
	return dir
}

// modelFiles returns a file's text, or the names and texts of a folder's files.
func modelFiles(t *testing.T, path string) string {
	var all strings.Builder
	err := filepath.WalkDir(path, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(file)
		all.WriteString(strings.TrimPrefix(file, path) + string(text))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all.String()
}

// modelAsk sends a conversation in the format of Chat Completions.
func modelAsk(t *testing.T, url, messages string) (status int, body string) {
	t.Helper()
	request, _ := http.NewRequest(http.MethodPost, url+"/v1/chat/completions", strings.NewReader(`{"model":"m","tools":[{"function":{"name":"read_file"}}],"messages":[`+messages+`]}`))
	request.Header.Set("Authorization", "Bearer "+modelKey)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func modelUser(text string) string { return fmt.Sprintf(`{"role":"user","content":%q}`, text) }

func modelRecord(t *testing.T, env []string, path, session string, conversations ...string) {
	t.Helper()
	p := listenStart(t, append(env, "MCPREEL_MODE=record"), "model", path, "--listen", "0", "--url", modelProvider(t).URL, "--session", session)
	for _, messages := range conversations {
		if status, body := modelAsk(t, p.url, messages); status != http.StatusOK {
			t.Fatalf("%d %s", status, body)
		}
	}
	p.stop(0)
}

func TestAModelsMissIsReportedAndLogged(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	path, report, calls := filepath.Join(dir, "agent.json"), filepath.Join(dir, "report"), filepath.Join(dir, "calls")
	modelRecord(t, nil, path, "s", modelUser("Hi"), modelUser("Bye now"))
	// The model's own variable wins, so there is no need of a provider.
	p := listenStart(t, []string{"MCPREEL_MODE=record", "MCPREEL_MODEL_MODE=replay"}, "model", path, "--listen", "0", "--session", "s", "--strict", "--report", report, "--calls", calls)
	if status, body := modelAsk(t, p.url, modelUser("Hi")); status != http.StatusOK || !strings.Contains(body, "Hello.") {
		t.Errorf("a recorded request got %d %s", status, body)
	}
	if status, body := modelAsk(t, p.url, modelUser("Bye then")); status != http.StatusBadRequest || !strings.Contains(body, `recorded \"Bye now\", sent \"Bye then\"; record it with MCPREEL_MODEL_MODE=record`) {
		t.Errorf("a miss got %d %s", status, body)
	}
	p.stop(1)
	if got := modelFiles(t, report); strings.Count(got, `"replay-miss"`) != 1 || strings.Count(got, `"replay-unused"`) != 1 {
		t.Errorf("the report is %s", got)
	}
	want := `{"server":"agent","session":"s","tool":"POST /v1/chat/completions","arguments":{},"match":"miss","failed":true}` + "\n" + `{"end":true,"server":"agent","session":"s"}` + "\n"
	if got := modelFiles(t, calls); got != want {
		t.Errorf("the call log is\n%swant\n%s", got, want)
	}
	if got := mcpreel(t, 2, "model", path, "--listen", "0", "--session", "t", "--report", report); !strings.Contains(got.stderr, `no session of a model named "t"`) || !strings.Contains(modelFiles(t, report), "replay-no-session") {
		t.Errorf("an unknown session gave %+v", got)
	}
}

func TestModelEndsWithItsSessionStoredWhenStdinCloses(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "c.json")
	cmd := exec.CommandContext(t.Context(), "mcpreel", "model", path, "--listen", "0", "--url", modelProvider(t).URL, "--until-stdin-closes")
	cmd.Env = append(os.Environ(), "MCPREEL_MODEL_MODE=record")
	stdin, _ := cmd.StdinPipe()
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	var url string
	if _, err := fmt.Fscanf(stderr, "listening on %s\n", &url); err != nil {
		t.Fatal(err)
	}
	modelAsk(t, url, modelUser("Hi"))
	stderr.Close() // as when the test's process has gone
	stdin.Close()
	if err := cmd.Wait(); err != nil {
		t.Fatal(err)
	}
	if got := modelFiles(t, path); !strings.Contains(got, "Hello.") || strings.Contains(got, `"recording"`) {
		t.Errorf("the cassette is %s", got)
	}
}

func TestAModelAndAServerShareACassetteUndisturbed(t *testing.T) {
	t.Parallel()
	const client = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"c","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/list"}
{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"get_forecast","arguments":{"city":"Oslo"}}}
`
	for _, name := range []string{"c.json", "c.reel"} {
		for _, run := range []string{"", "one-run"} {
			dir := t.TempDir()
			path, before, env := filepath.Join(dir, name), filepath.Join(dir, "before.json"), []string{"MCPREEL_RUN=" + run}
			recordServer := func() {
				cmd := exec.Command("mcpreel", "record", path, "--replace", "--session", "s", "--", "mcpreel", "sample-server", "1")
				cmd.Env = append(os.Environ(), env...)
				if got := finish(t, cmd, client); got.status != 0 {
					t.Fatalf("%+v", got)
				}
			}
			judged := func() string {
				return finish(t, exec.Command("mcpreel", "lint", path), "").stdout + mcpreel(t, 0, "show", path, "--catalog").stdout +
					mcpreel(t, 0, "diff", before, path).stdout + mcpreel(t, 0, "verify", path, "--", "mcpreel", "sample-server", "1").stdout +
					finish(t, exec.Command("mcpreel", "replay", path, "--session", "s", "--strict"), client).stdout
			}
			recordServer()
			mcpreel(t, 0, "convert", path, "-o", before)
			want := judged()
			modelRecord(t, env, path, "s", modelUser("Hi"))
			both := modelFiles(t, path)
			if got := judged(); got != want {
				t.Errorf("%s: with a model's session:\n%s\nwithout:\n%s", name, got, want)
			}
			recordServer()
			modelRecord(t, env, path, "s", modelUser("Hi"))
			if got := modelFiles(t, path); got != both || !strings.Contains(got, "Hello.") || !strings.Contains(got, "tools/list") {
				t.Errorf("%s: after both were recorded again:\n%s\nwant\n%s", name, got, both)
			}
		}
	}
}

func TestOtherVerbsKeepAModelsSession(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	modelRecord(t, nil, at("c.json"), "used", modelUser("Hi, I am Ada"))
	modelRecord(t, nil, at("c.json"), "stale", modelUser("Bye"))
	mcpreel(t, 0, "convert", at("c.json"), "-o", at("c.reel"))
	mcpreel(t, 0, "convert", at("c.reel"), "-o", at("again.json"))
	if got, want := modelFiles(t, at("again.json")), modelFiles(t, at("c.json")); got != want {
		t.Errorf("converted twice:\n%s\nwant\n%s", got, want)
	}
	mcpreel(t, 0, "cut", at("c.json"), "--session", "used", "-o", at("cut.json"))
	os.WriteFile(at("calls"), []byte(`{"end":true,"server":"c","session":"used"}`+"\n"), 0o666)
	for _, name := range []string{"c.json", "c.reel", "cut.json"} {
		if name != "cut.json" {
			mcpreel(t, 0, "prune", at(name), "--used", at("calls"))
		}
		mcpreel(t, 0, "scrub", at(name), "--redact", "$.messages[0].content")
		if got := modelFiles(t, at(name)); !strings.Contains(got, `"modelSession": true`) || strings.Contains(got, "stale") || strings.Contains(got, "Ada") {
			t.Errorf("%s is %s", name, got)
		}
	}
}

func TestShowGivesOneTimelineOfAnAgent(t *testing.T) {
	t.Parallel()
	path, prompt := filepath.Join(t.TempDir(), "c.json"), `{"role":"system","content":"Be brief."},`+modelUser("Read the notes in docs")
	call := func(id, file string) string {
		return `{"id":"` + id + `","function":{"name":"read_file","arguments":"{\"path\": \"docs/` + file + `\"}"}}`
	}
	modelRecord(t, nil, path, "notes", prompt, prompt+`,{"role":"assistant","content":"Let me look.","tool_calls":[`+call("a", "a.txt")+","+call("b", "b.txt")+`]},
		{"role":"tool","tool_call_id":"a","content":"milk"},{"role":"tool","tool_call_id":"b","content":[{"type":"text","text":"eggs"}]}`)
	want := `   1   POST /v1/chat/completions m → 2 tool calls
         system Be brief.
         user Read the notes in docs
         assistant Let me look.
         call read_file {"path":"docs/a.txt"}
         call read_file {"path":"docs/b.txt"}
   2   POST /v1/chat/completions m → answer
         result read_file milk
         result read_file eggs
         assistant The notes in docs say "buy 牛奶 🥛".
`
	if heading, got, _ := strings.Cut(mcpreel(t, 0, "show", path).stdout, "\n"); got != want || !strings.HasSuffix(heading, "model") {
		t.Errorf("%s\n%s\nwant\n%s", heading, got, want)
	}
}
