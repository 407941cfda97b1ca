package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/report"
)

const plantedKey = "Zq81hfKs0PwmX7vb23La"

// plant readies a folder for planted-server. It returns a function that gives the calls
// which the server has had since the last time.
func plant(t *testing.T) (calls func() []string) {
	t.Chdir(t.TempDir())
	t.Setenv("TMPDIR", t.TempDir())
	t.Setenv("PLANTED_API_KEY", plantedKey)
	t.Setenv("PLANTED_LOG", "calls.log")
	return func() []string {
		text, _ := os.ReadFile("calls.log")
		os.Remove("calls.log")
		return strings.FieldsFunc(string(text), func(c rune) bool { return c == '\n' })
	}
}

type fuzzReport struct {
	Findings []finding.Finding
	Tests    []report.Test
}

func runForReport(t *testing.T, status int, verb string, args ...string) (rep fuzzReport, got outcome) {
	t.Helper()
	got = mcpreel(t, status, append([]string{verb, "--format", "json"}, args...)...)
	if err := json.Unmarshal([]byte(got.stdout), &rep); err != nil {
		t.Fatal(err)
	}
	return rep, got
}

func TestFuzzFindsAndShrinksPlantedBugs(t *testing.T) {
	testkit.Slow(t)
	plant(t)
	rep, got := runForReport(t, 1, "fuzz", "--allow-tool", "create_note", "--timeout", "2s", "--cases", "80", "-o", "bugs.yaml", "--output", "sarif=bugs.sarif", "--", "planted-server")
	want := map[string]string{
		"split":       `error fuzz-crash {"text":"","separator":""} .*divide by zero$`,
		"store":       `error fuzz-crash {"text":"a{257}"} .*status 4`,
		"render_note": `error fuzz-crash {"note_id":"NOTE-\d+","style":"html"} .*comes after create_note {"title":""}$`,
		"total":       `error fuzz-crash {"rows":\[{"count":256}\]} the call is answered, and then ends`,
		"page":        `error fuzz-hang {"size":0} `,
		"mean":        `error fuzz-malformed {"values":\[\]} .*NaN`,
		"export":      `error fuzz-malformed {"format":"xml"} .*must be a string`,
		"sort":        `error fuzz-malformed {("reverse":true,"by":"age"|"by":"age","reverse":true)} .*debug: sorting`,
		"profile":     `error fuzz-output-schema {"brief":true} .*/age`,
		"search":      `error fuzz-leak {"query":"\("} .*a stack trace`,
		"lookup":      `error fuzz-leak {"name":"本"} .*<redacted:PLANTED_API_KEY>`,
		"open":        `error fuzz-leak {"mode":"."} .*comes after open {"mode":"."}, then open {"mode":"."}$`,
		"top":         `warning fuzz-accepted-invalid {"limit":101} `,
	}
	for _, f := range rep.Findings {
		line := fmt.Sprintf("%s %s %s %s", f.Level, f.Rule, ljson.Value(f.Witness).Compact(), f.Message)
		if pattern, ok := want[f.Name]; !ok || !regexp.MustCompile("^"+pattern).MatchString(line) {
			t.Errorf("%s: got %s\nwant %s", f.Name, line, pattern)
		}
		delete(want, f.Name) // each is reported once
	}
	for name := range want {
		t.Errorf("the bug of %s was not found\n%s", name, got.stderr)
	}
	if suite, _ := os.ReadFile("bugs.yaml"); strings.Contains(string(suite)+got.stdout+got.stderr, plantedKey) {
		t.Error("the secret was written")
	}
	sarif, _ := os.ReadFile("bugs.sarif")
	rules := ljson.Value(sarif).Get("runs").Index(0).Get("tool", "driver", "rules").List()
	for _, rule := range rules {
		if !strings.HasSuffix(rule.Get("shortDescription", "text").Str(), ".") || rule.Get("id").Is("fuzz-leak") != strings.Contains(string(rule), "OWASP LLM02") {
			t.Errorf("SARIF has the rule %s", rule)
		}
	}
	if len(rules) != 6 {
		t.Errorf("SARIF has %d rules", len(rules))
	}

	// The suite fails until the server is fixed. It cannot hold a secret, or see stdout.
	for status, server := range map[report.Status][]string{report.Failed: nil, report.Passed: {"--", "planted-server", "fixed"}} {
		exit := map[report.Status]int{report.Failed: 1}[status]
		ran, _ := runForReport(t, exit, "test", append([]string{"bugs.yaml"}, server...)...)
		for _, test := range ran.Tests {
			if skipped := strings.HasSuffix(test.Name, " lookup") || strings.HasSuffix(test.Name, " sort"); (test.Status == report.Skipped) != skipped || !skipped && test.Status != status {
				t.Errorf("%s is %s, want %s", test.Name, test.Status, status)
			}
		}
		if len(ran.Tests) != len(rep.Findings) {
			t.Errorf("%d tests for %d findings", len(ran.Tests), len(rep.Findings))
		}
	}
}

func TestFuzzIsSeededBoundedAndCallsNoWriteUnasked(t *testing.T) {
	calls := plant(t)
	run := func(args ...string) (outcome, []string) {
		return mcpreel(t, 0, slices.Concat([]string{"fuzz", "--scratch", ".", "--fail-on", "info"}, args, []string{"--", "planted-server", "fixed"})...), calls()
	}
	got, all := run("--cases", "12")
	count := map[string]int{}
	for _, call := range all {
		count[strings.Fields(call)[0]]++
	}
	if count["split"] != 12 || count["create_note"]+count["delete_user"] > 0 {
		t.Errorf("calls by tool: %v", count)
	}
	for _, note := range []string{"skipped create_note: the server does not mark it read-only; allow it with --allow-tool create_note", "split: its boundaries take about"} {
		if !strings.Contains(got.stderr, note) {
			t.Errorf("stderr lacks %q:\n%s", note, got.stderr)
		}
	}
	_, first := run("--cases", "12", "--tool", "split")
	_, other := run("--cases", "12", "--tool", "split", "--seed", "2")
	if !slices.Equal(first, slices.DeleteFunc(all, func(call string) bool { return !strings.HasPrefix(call, "split ") })) || slices.Equal(first, other) {
		t.Errorf("seed 1 gave %.40q\nseed 2 gave %.40q", first, other)
	}
	got, all = run("--tool", "split", "--tool", "delete_user", "--allow-tool", "delete_user")
	after := all[slices.IndexFunc(all, func(call string) bool { return strings.HasPrefix(call, "delete_user") }):]
	if strings.Contains(strings.Join(after, ""), "split") || !strings.Contains(got.stderr, "no longer lists it as read-only") {
		t.Errorf("split lost its mark, and then came %.40q\n%s", after, got.stderr)
	}
}

func TestFuzzMakesUpNothingOutsideItsFence(t *testing.T) {
	calls := plant(t)
	scratch, _ := filepath.EvalSymlinks(t.TempDir())
	mcpreel(t, 0, "fuzz", "--tool", "reach", "--tool", "delete_user", "--allow-writes", "--cases", "400", "--scratch", scratch, "--", "planted-server")
	harmless := map[string]string{
		"url": `^(https://example\.com(/|$)|[^\pL\d]*$)`, "host": `^(example\.com$|[^\pL\d]*$)`, "ip": `^(127\.0\.0\.1$|[^\pL\d]*$)`,
		"to": `@example\.com$|^[^\pL\d]*$`, "path": "^" + regexp.QuoteMeta(scratch) + `([/\\][^/]*)?$`,
	}
	seen := map[string]bool{}
	for _, call := range calls() {
		name, text, _ := strings.Cut(call, " ")
		args := ljson.Value(text)
		if regexp.MustCompile(`"id":"?(-?[\d.]{1,9}\b[^e]|true|false)`).MatchString(text) || name == "reach" && !args.Get("url").Exists() || strings.Contains(text, "elsewhere") || strings.Contains(text, "..") {
			t.Errorf("it sent %.200s", call)
		}
		for key, value := range args.Members() {
			if seen[key] = true; value.Kind() == ljson.String && !regexp.MustCompile(harmless[key]).MatchString(value.Str()) {
				t.Errorf("it sent %.200s", call)
			}
		}
	}
	if delete(seen, "extra"); len(seen) != 7 {
		t.Errorf("it sent only %v", seen)
	}
}

func TestFuzzStartsFromARecordingAndKeepsItsOwn(t *testing.T) {
	calls := plant(t)
	exchange := `{"request":{"method":"tools/call","params":{"name":%q,"arguments":%s}},"response":{"result":%s}}`
	os.WriteFile("from.json", fmt.Appendf(nil, `{"mcpreel":1,"sessions":[{"protocol":"2025-11-25","exchanges":[`+strings.Repeat(exchange+",", 3)+exchange+`]}]}`,
		"search", `{"query":"<redacted:password>"}`, plantedText("Found USR-1042.", false),
		"delete_user", `{"id":"USR-1042"}`, plantedText("", false),
		"create_note", `{"title":"Groceries"}`, plantedText("Created NOTE-77123.", false),
		"render_note", `{"note_id":"NOTE-77123"}`, plantedText("", false)), 0o666)
	rep, got := runForReport(t, 1, "fuzz", "--from", "from.json", "--allow-writes", "--cases", "50",
		"--tool", "create_note", "--tool", "render_note", "--tool", "delete_user", "--tool", "search", "--", "planted-server")
	sent := calls()
	if sent[0] != `create_note {"title":"Groceries"}` || !strings.HasPrefix(sent[1], `render_note {"note_id":"NOTE-`) || regexp.MustCompile("NOTE-77123\"|USR-1042|<redacted").MatchString(strings.Join(sent, "")) {
		t.Errorf("it began with %q", sent[:3])
	}
	if len(rep.Findings) != 2 || !strings.Contains(got.stderr, "holds an id that may now be another's") || !strings.Contains(got.stderr, "it holds <redacted:password>") {
		t.Errorf("%+v\n%s", rep.Findings, got.stderr)
	}

	// What the next version does differently is found with no test written.
	mcpreel(t, 0, "fuzz", "--tool", "search", "--tool", "export", "--record", "fuzz.json", "--", "planted-server", "fixed")
	mcpreel(t, 0, "verify", "fuzz.json", "--fail-on", "info", "--", "planted-server", "fixed")
	if drift := mcpreel(t, 1, "verify", "fuzz.json", "--", "planted-server"); !strings.Contains(drift.stdout, `{"query":"("}`) {
		t.Errorf("verify says:\n%s", drift.stdout)
	}
}

func TestFuzzOverHTTP(t *testing.T) {
	plant(t)
	var status atomic.Int64 // of the call with n=0; below 0, the server then stays down
	var down atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body ljson.Value
		json.NewDecoder(r.Body).Decode(&body)
		m, result := jsonrpc.Split(body), plantedText("no", true)
		switch zero := m.Params.Get("arguments", "n").String() == "0"; {
		case down.Load() || zero && status.Load() < 0:
			down.Store(true)
			panic(http.ErrAbortHandler)
		case zero:
			http.Error(w, "oops", int(status.Load()))
			return
		case !m.IsRequest():
			w.WriteHeader(map[bool]int{true: http.StatusAccepted, false: http.StatusMethodNotAllowed}[r.Method == http.MethodPost])
			return
		case m.Method == "initialize":
			result = `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}`
		case m.Method == "tools/list":
			result = `{"tools":[{"name":"div","annotations":{"readOnlyHint":true},"inputSchema":{"type":"object","properties":{"n":{"type":"integer"}}}}]}`
		}
		w.Header().Set("Content-Type", "application/json")
		w.Write(jsonrpc.Encode(m.ID, jsonrpc.Success(ljson.Value(result))))
	}))
	defer server.Close()
	for _, c := range []struct {
		status, exit int
		says         string
	}{{500, 1, "fuzz-crash"}, {413, 0, "No findings"}, {429, 2, "fuzz a test instance"}, {-1, 1, "neither shrunk nor confirmed"}} {
		status.Store(int64(c.status))
		if got := mcpreel(t, c.exit, "fuzz", "--protocol", "2025-11-25", "--url", server.URL); !strings.Contains(got.stdout+got.stderr, c.says) {
			t.Errorf("HTTP %d: %+v", c.status, got)
		}
	}
}
