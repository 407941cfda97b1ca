package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpreel/mcpreel/internal/dev/standin"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/ljson"
)

func calling(tool, arguments string) standin.Turn {
	return standin.Turn{Calls: []standin.Call{{Tool: tool, Arguments: json.RawMessage(arguments)}}}
}

var agentScript = []standin.Conversation{
	{When: `^Weather in (\w+)`, Turns: []standin.Turn{calling("get_forecast", `{"city":"$1","days":1}`), {Find: `: (\w+),`, Text: "It is $2."}}},
	{When: `^Save`, Turns: []standin.Turn{calling("save_city", `{"city":"Tokyo"}`), {Text: "Saved."}}},
	{When: `^Dither`, Turns: []standin.Turn{calling("list_cities", `{}`), calling("echo", `{"message":"hm"}`), calling("list_cities", `{}`), {Text: "Done."}}},
	{When: `^Both`, Turns: []standin.Turn{calling("a_echo", `{"message":"one"}`), calling("b_echo", `{"message":"two"}`), {Text: "Done."}}},
	{When: `^Fumble`, Turns: []standin.Turn{calling("echo", `{"text":"hi"}`), {Text: "Done."}}},
	{When: `^Recover`, Turns: []standin.Turn{calling("echo", `{"text":"hi"}`), calling("echo", `{"message":"hi"}`), {Text: "Done."}}},
	{When: `^Open`, Turns: []standin.Turn{calling("open", `{}`), {Find: `"id": "([^"]+)`, Text: "Opened $1."}}},
	{When: `^Garble`, Turns: []standin.Turn{calling("echo", `[1]`), {Find: `(not a JSON object)`, Text: "$1"}}},
}

// agentLab is a project, and a provider that follows agentScript but where answer gives a body.
type agentLab struct {
	*testing.T
	dir      string
	provider *httptest.Server
	key      string
	said     string // by the last run
	answer   func(w http.ResponseWriter, request ljson.Value) string

	mu       sync.Mutex
	requests []ljson.Value
}

func newAgentLab(t *testing.T, tests string) *agentLab {
	t.Parallel()
	l, scripted := &agentLab{T: t, dir: t.TempDir(), key: modelKey}, &standin.Provider{Key: modelKey, Script: agentScript}
	l.provider = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		l.mu.Lock()
		defer l.mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		l.requests, r.Body = append(l.requests, body), io.NopCloser(bytes.NewReader(body))
		if l.answer != nil {
			if text := l.answer(w, body); text != "" {
				io.WriteString(w, text)
				return
			}
		}
		scripted.ServeHTTP(w, r)
	}))
	t.Cleanup(l.provider.Close)
	l.write(tests)
	return l
}

func (l *agentLab) write(tests string) {
	head := "server: {command: mcpreel, args: [sample-server]}\nproviders:\n"
	for _, api := range []string{"openai-responses", "anthropic", "gemini", "mistral"} {
		head += fmt.Sprintf("  my-%s: {api: %[1]s, url: %q, key-env: LAB_KEY}\n", api, l.provider.URL)
	}
	head += fmt.Sprintf("  p: {api: openai, url: %q, key-env: LAB_KEY}\nmodels: [p/one]\n", l.provider.URL+"/v1")
	if err := os.WriteFile(filepath.Join(l.dir, "a.test.yaml"), []byte(head+tests), 0o666); err != nil {
		l.Fatal(err)
	}
}

func (l *agentLab) command(args string) *exec.Cmd {
	cmd := exec.Command("mcpreel", append([]string{"test", "a.test.yaml"}, strings.Fields(args)...)...)
	cmd.Dir, cmd.Env = l.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + l.dir, "LAB_KEY=" + l.key}
	return cmd
}

// run runs the suite, and wants a status and some texts in what it prints. It returns the requests that it made.
func (l *agentLab) run(status int, args string, wanted ...string) []ljson.Value {
	l.Helper()
	got := finish(l.T, l.command(args), "")
	said := got.stdout + got.stderr
	l.said = said
	for _, want := range wanted {
		if !strings.Contains(said, want) {
			l.Errorf("%s: no %q in\n%s", args, want, said)
		}
	}
	if got.status != status || strings.Contains(said, modelKey) {
		l.Fatalf("%s: status %d, want %d\n%s", args, got.status, status, said)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	requests := l.requests
	l.requests = nil
	return requests
}

func (l *agentLab) answerWith(answer func(w http.ResponseWriter, request ljson.Value) string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.answer = answer
}

func chatSaying(text string) string {
	return `{"choices":[{"message":{"role":"assistant","content":` + string(ljson.NewString(text)) + `},"finish_reason":"stop"}]}`
}

const forecastTest = `tests:
  - {name: plain, call: list_cities}
  - name: forecast
    agent: Weather in Oslo?
    system: Be brief.
    expect:
      - {calls-exactly: [{tool: get_forecast, args: {city: Oslo}}], never-calls: save_city, no-repeats: true}
      - {path: "$.calls[0].result.structuredContent.city", equals: Oslo}
      - {subset: {answer: It is cloudy., turns: 2, tokens: 60}}
`

func TestAgentMatrixReplaysInEachFormat(t *testing.T) {
	testkit.Slow(t)
	for _, name := range []string{"c.json", "c.reel"} {
		t.Run(name, func(t *testing.T) {
			l := newAgentLab(t, forecastTest)
			var models []string
			for _, provider := range []string{"p", "my-openai-responses", "my-anthropic", "my-gemini", "my-mistral"} {
				models = append(models, provider+"/one", provider+"/two")
			}
			all := " --format matrix --models " + strings.Join(models, ",")
			l.run(0, "--record "+name+all, "11 passed")
			recorded := modelFiles(t, filepath.Join(l.dir, name))
			if len(l.run(0, "--replace --record "+name+all)) != 20 || modelFiles(t, filepath.Join(l.dir, name)) != recorded || strings.Contains(recorded, modelKey) {
				t.Errorf("a re-record asks too little or changes the cassette, or that has the key:\n%s", recorded)
			}
			l.provider.Close()
			l.key = ""
			l.run(0, "--cassette "+name+all, "Test      p/one   p/two   my-openai-responses/one", "forecast  ok      ok      ok", "11 passed")
			l.run(0, "--cassette "+name+" --replay-models"+all, "11 passed")
		})
	}
}

func TestAgentMissesSayWhatChanged(t *testing.T) {
	testkit.Slow(t)
	l := newAgentLab(t, forecastTest)
	l.run(0, "--record c.json")
	l.run(1, "--cassette c.json --models p/two", "test-not-recorded", "no recording of this test with this model, only with p/one")
	l.run(1, "--cassette c.json --replay-models --run ^forecast$ -- mcpreel sample-server 2", "(the catalog of tools) differs")
	for _, request := range l.run(0, "--record c.json --models p/one,p/two") {
		if !request.Get("model").Is("two") {
			t.Errorf("adding a model asked %s", request.Get("model"))
		}
	}
	l.run(0, "--record c.json --replace --models p/two")
	l.key = ""
	l.run(0, "--cassette c.json --models p/one,p/two", "3 passed")
	l.run(0, "--record c.json --replace --run plain")
	l.run(1, "--cassette c.json", "not the server's side")
	l.run(0, "--record c.json")
	l.run(0, "--cassette c.json")

	l.write(strings.Replace(forecastTest, "in Oslo?", "in Oslo today?", 1))
	l.run(1, "--cassette c.json", `message 2 (user) differs`, "--record FILE")
	l.run(2, "--record c.json", "needs a key; set LAB_KEY")
	l.key = modelKey
	before := modelFiles(t, filepath.Join(l.dir, "c.json"))
	if len(l.run(0, "--cassette c.json --live-models")) != 2 || modelFiles(t, filepath.Join(l.dir, "c.json")) != before {
		t.Error("a live model was not asked, or was recorded")
	}
}

func TestAgentLimitsAndPaths(t *testing.T) {
	testkit.Slow(t)
	l := newAgentLab(t, `servers: {a: {command: mcpreel, args: [sample-server]}, b: {command: mcpreel, args: [sample-server]}}
tests:
  - {name: turns, agent: Dither, max-turns: 2}
  - {name: tokens, agent: Dither, max-tokens: 70}
  - {name: write, agent: Save, expect: {path: "$.calls[0].result.structuredContent.cities", contains: Tokyo}}
  - {name: typo, agent: Dither, expect: {never-calls: save_cty}}
  - {name: garbled, agent: Garble, expect: {subset: {answer: not a JSON object, calls: [{arguments: "[1]", result: {isError: true}}]}}}
  - {name: both, agent: Both, servers: [a, b], expect: {calls-exactly: [a/echo, {tool: b/echo, args: {message: two}}]}}
  - name: paths
    agent: Dither
    expect:
      - {calls-in-order: [echo, list_cities], calls-set: [echo, list_cities], never-calls: [{tool: echo, args: {message: no}}]}
      - not:
          - calls-exactly: [list_cities, echo]
          - calls-in-order: [echo, echo]
          - calls-set: [echo]
          - calls-set: [echo, list_cities, save_city]
          - never-calls: echo
          - no-repeats: true
`)
	if n := len(l.run(1, "--run turns", "test-agent-limit", `still calls tools in turn 2`)); n != 2 {
		t.Errorf("%d requests", n)
	}
	l.run(1, "--run tokens", `used 90 tokens, and "max-tokens" is 70`)
	l.run(1, "--run write", "(inconclusive)", "--allow-tool save_city")
	l.run(1, "--run typo", `"never-calls" says nothing about the model`, "save_city")
	l.run(0, "--run write|garbled|both|paths --allow-tool save_city --record c.json", "4 passed")
	l.run(0, "--run write|garbled|both|paths --cassette c.json", "4 passed")
	l.run(1, "--run turns --format markdown", "| turns | FAIL |", "1. **call** `list_cities {}`")
	l.run(1, "--run turns --format html", "<td>turns</td><td>FAIL</td>", "<dt>user</dt><dd><code>Dither</code>")
}

func TestAFailedCallIsNotTheCallThatWasWanted(t *testing.T) {
	l := newAgentLab(t, `tests:
  - {name: exactly, agent: Fumble, expect: {calls-exactly: echo}}
  - {name: order, agent: Fumble, expect: {calls-in-order: echo}}
  - {name: set, agent: Fumble, expect: {calls-set: echo}}
  - {name: negated, agent: Fumble, expect: {not: {calls-set: echo}}}
  - {name: never, agent: Fumble, expect: {never-calls: echo}}
  - {name: clean, agent: Recover, expect: {never-calls: {tool: echo, error: true}}}
  - {name: meant, agent: Fumble, expect: {calls-exactly: {tool: echo, error: true}, never-calls: {tool: echo, error: false}}}
  - {name: recovers, agent: Recover, expect: {calls-set: echo, calls-in-order: [{tool: echo, error: true}, echo]}}
`)
	l.run(1, "", "ok   meant", "ok   recovers", "2 passed, 6 failed", `counts only with "error: true"; the calls were [echo (failed: "`)
}

func TestAnAgentsChecksMustBeAbleToTurn(t *testing.T) {
	l := newAgentLab(t, `tests:
  - {name: tool, agent: Dither, runs: 3, expect: {calls-set: ecko}}
  - {name: negated, agent: Dither, expect: {not: {calls-in-order: ecko}}}
  - {name: argument, agent: Dither, expect: {never-calls: {tool: echo, args: {text: hm}}}}
  - {name: mute, agent: Dither, expect: {never-calls: echo}}
`)
	if n := len(l.run(1, "--run tool|negated|argument", "3 failed (3 inconclusive)", `did you mean "echo"`, `echo has no argument "text", only message`)); n > 0 {
		t.Errorf("%d requests", n)
	}
	l.answerWith(func(http.ResponseWriter, ljson.Value) string { return chatSaying("") })
	l.run(1, "--run mute", "neither an answer nor a call")
}

func TestRecordingAgainKeepsOnlyTheTurnsInUse(t *testing.T) {
	testkit.Slow(t)
	const suite = "tests: [{name: a, steps: [{agent: Weather in Oslo}, {agent: Weather in %s}, {agent: Dither}]}]"
	for _, name := range []string{"c.json", "c.reel"} {
		t.Run(name, func(t *testing.T) {
			l := newAgentLab(t, fmt.Sprintf(suite, "Lisbon"))
			stored := func() string { return modelFiles(t, filepath.Join(l.dir, name)) }
			l.run(0, "--record "+name)
			if before := stored(); len(l.run(0, "--record "+name)) > 0 || stored() != before {
				t.Error("an unchanged test asked a model, or changed the cassette")
			}
			l.write(fmt.Sprintf(suite, "Tokyo"))
			asked := l.run(0, "--record "+name, "a.test.yaml > a @ p/one: asking the provider, since", `sent "Weather in Tokyo"`)
			if len(asked) != 2 || strings.Contains(stored(), "Weather in Lisbon") || strings.Contains(l.said, "MCPREEL_") {
				t.Errorf("%d requests, an old turn, or advice for another command:\n%s", len(asked), l.said)
			}
			l.run(0, "--cassette "+name)
		})
	}
}

func TestAFurtherTryIsAskedAnew(t *testing.T) {
	const suite = "tests: [{agent: Toss, retry: {times: %d, every: 1ms}, expect: {path: $.answer, equals: heads}}]"
	l := newAgentLab(t, fmt.Sprintf(suite, 1))
	l.answerWith(func(http.ResponseWriter, ljson.Value) string { return chatSaying("tails") })
	l.run(1, "--record c.json")
	l.write(fmt.Sprintf(suite, 2))
	l.answerWith(func(http.ResponseWriter, ljson.Value) string { return chatSaying("heads") })
	l.run(0, "--record c.json", "its answer has been given")
	l.run(0, "--cassette c.json")
}

func TestARunThatIsBrokenOffReplacesNothing(t *testing.T) {
	l := newAgentLab(t, "tests: [{agent: Dither}]")
	l.run(0, "--record c.json")
	// The model goes another way, and its provider gives out in the second turn.
	l.answerWith(func(w http.ResponseWriter, _ ljson.Value) string {
		if len(l.requests) == 1 {
			return `{"choices":[{"message":{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"echo","arguments":"{\"message\":\"new\"}"}}]}}]}`
		}
		w.WriteHeader(http.StatusPaymentRequired)
		return "Pay."
	})
	l.run(2, "--record c.json --replace")
	l.run(0, "--cassette c.json")
	if runtime.GOOS == "windows" {
		return // which has no signal to send
	}
	cmd := l.command("--record c.json --replace")
	started, ended := make(chan struct{}), make(chan struct{})
	l.answerWith(func(http.ResponseWriter, ljson.Value) string {
		if len(l.requests) == 2 {
			<-started
			cmd.Process.Signal(os.Interrupt)
			<-ended
		}
		return ""
	})
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	close(started)
	err := cmd.Wait()
	if close(ended); err == nil {
		t.Error("the run was not interrupted")
	}
	l.run(0, "--cassette c.json")
}

func TestAgentRunsAllowForChance(t *testing.T) {
	l := newAgentLab(t, `tests:
  - {name: lax, agent: Toss, runs: 4, pass-rate: 0.75, expect: {path: $.answer, equals: heads}}
  - {name: strict, agent: Toss, runs: 4, expect: {path: $.answer, equals: heads}}
  - {name: budget, agent: Toss, max-tokens: 100}
`)
	l.answerWith(func(http.ResponseWriter, ljson.Value) string {
		return chatSaying([]string{"heads", "heads", "tails", "heads"}[len(l.requests)%4])
	})
	for _, args := range []string{"--record c.json", "--cassette c.json"} {
		l.run(1, args, "ok   lax @ p/one (3 of 4 runs passed)", "FAIL strict @ p/one (3 of 4 runs passed)", "does not count tokens")
	}
}

func TestAProvidersRefusalIsNeverAPass(t *testing.T) {
	l := newAgentLab(t, forecastTest)
	l.key = ""
	if len(l.run(2, "", "p/one: the provider p needs a key; set LAB_KEY")) > 0 {
		t.Error("a request went out with no key")
	}
	l.key = "wrong-key-of-the-lab"
	l.run(2, "", "401", "check the key in LAB_KEY")
	l.run(2, "--models opnai/x", `no provider "opnai"`, "openai")
	l.key = modelKey
	for _, c := range []struct {
		status     int
		body, want string
		tries      int
	}{
		{404, `{"error":{"message":"No such model."}}`, `"No such model."; check the model's name`, 1},
		{400, `{"message":"Invalid model: x","type":"invalid_model"}`, "check the model's name", 1},
		{400, `{"error":{"message":"prompt is too long"}}`, "have the server say less", 1},
		{429, `{"error":{"message":"Pay.","code":"insufficient_quota"}}`, "check the account's credit", 1},
		{429, `{"error":{"details":[{"retryDelay":"3600s"}]}}`, "try again later", 1},
		{529, `{"error":{"details":[{"retryDelay":"0s"}]}}`, "try again later", 6},
		{200, `<html>`, "check the provider's url", 1},
	} {
		l.answerWith(func(w http.ResponseWriter, _ ljson.Value) string { w.WriteHeader(c.status); return c.body })
		if n := len(l.run(2, "--record c.json", c.want)); n != c.tries {
			t.Errorf("%s: %d tries", c.body, n)
		}
	}
	l.answerWith(func(w http.ResponseWriter, _ ljson.Value) string {
		if len(l.requests) > 1 {
			return ""
		}
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(429)
		return "Slow down."
	})
	l.run(0, "--record c.json", "trying again")
	if len(l.run(0, "--cassette c.json")) > 0 || strings.Contains(modelFiles(t, filepath.Join(l.dir, "c.json")), "Slow down") {
		t.Error("a refusal was stored")
	}
}

func TestJudgedMatchers(t *testing.T) {
	l := newAgentLab(t, `judges: [p/fair]
embedding-model: p/embed
tests:
  - {name: rubric, call: echo, args: {message: sunny}, expect: {path: $.structuredContent.message, judge: Has sunny}}
  - {name: refused, call: list_cities, expect: {judge: Has snow}}
  - {name: weights, call: list_cities, expect: {judge: {criteria: [{rubric: Has Oslo, weight: 3}, Has snow], threshold: 0.75}}}
  - {name: light, call: list_cities, expect: {judge: {criteria: [Has Oslo, Has snow], threshold: 0.75}}}
  - {name: jury, call: list_cities, expect: {judge: {rubric: Has Oslo, models: [p/fair, p/vague, p/fair]}}}
  - {name: hung, call: list_cities, expect: {not: {judge: {rubric: Has Oslo, models: [p/fair, p/vague], quorum: 2}}}}
  - {name: ready, agent: Weather in Oslo?, expect: {path: $.answer, judge: {relevance: true, faithfulness: true, factuality: Clouds.}}}
  - {name: near, call: list_cities, expect: {similar: towns}}
  - {name: far, call: list_cities, expect: {similar: {to: towns, threshold: 0.9}}}
`)
	l.answerWith(func(_ http.ResponseWriter, request ljson.Value) string {
		system, data := request.Get("messages").Index(0).Get("content").Str(), request.Get("messages").Index(1).Get("content").Str()
		switch request.Get("model").Str() {
		case "embed":
			return `{"data":[{"embedding":[5,0]},{"embedding":[4,3]}]}`
		case "vague":
			return chatSaying(`The text says {"pass": true}.`)
		case "fair":
			_, word, own := strings.Cut(system, "Rubric: Has ")
			word, _, _ = strings.Cut(word, "\n")
			return chatSaying(fmt.Sprintf("```json\n{\"reason\":\"looked\",\"pass\":%t}\n```", !own || strings.Contains(data, word)))
		}
		return ""
	})
	wanted := []string{"ok   rubric (judged by p/fair)", "FAIL refused", `p/fair says "looked"`, "ok   weights", "FAIL light", "ok   jury", "FAIL hung (inconclusive",
		"ok   ready", "ok   near", "similarity of 0.800", "A model judged 9 tests"}
	asked := ljson.NewArray(l.run(1, "--record c.json", wanted...)...)
	for _, want := range []string{`question\":\"Weather in Oslo?`, `sources\":\"Oslo: cloudy`, `reference\":\"Clouds.`} {
		if !bytes.Contains(asked, []byte(want)) {
			t.Errorf("no judge got %s", want)
		}
	}
	l.provider.Close()
	l.run(1, "--cassette c.json", wanted...)
	l.write("tests: [{name: rubric, call: echo, args: {message: sunny}, expect: {any-of: [{exists: true, judge: {rubric: New, models: p/fair}}, {exists: true}]}}]")
	l.run(1, "--cassette c.json", "test-not-recorded")
}

func TestAVerdictHoldsForAResultsOtherIDs(t *testing.T) {
	const suite = `judges: [p/judge]
servers: {s: {command: mcpreel, args: [replay, --stubs, s.yaml]}}
tests:
  - agent: Open one
    server: s
    expect: [{path: $.answer, judge: {faithfulness: true, factuality: %s}, similar: {to: opened, model: p/embed}}, {judge: Good}]
`
	l := newAgentLab(t, fmt.Sprintf(suite, "Due 2031-01-01"))
	serve := func(id string, at time.Time) {
		stub := fmt.Sprintf(`{stubs: [{call: open, returns: '{"id": %q, "at": %q}'}]}`, id, at.UTC().Format(time.RFC3339))
		if err := os.WriteFile(filepath.Join(l.dir, "s.yaml"), []byte(stub), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	l.answerWith(func(_ http.ResponseWriter, request ljson.Value) string {
		switch request.Get("model").Str() {
		case "embed":
			return `{"data":[{"embedding":[1]},{"embedding":[1]}]}`
		case "judge":
			return chatSaying(`{"pass":true}`)
		}
		return ""
	})
	serve("3f2b8c1e-5d4a-4e6f-9a7b-1c2d3e4f5a6b", time.Now().Add(-time.Hour))
	l.run(0, "--record c.json --allow-writes")
	serve("9d8c7b6a-1f2e-4d3c-8b4a-5e6f7a8b9c0d", time.Now())
	l.run(0, "--cassette c.json --replay-models --allow-writes", "other ids or times")
	if n := len(l.run(0, "--record c.json --allow-writes")); n > 0 {
		t.Errorf("%d requests", n)
	}
	l.write(fmt.Sprintf(suite, "Due 2031-02-02"))
	l.run(1, "--cassette c.json --replay-models --allow-writes", "test-not-recorded")
}

func TestMistakesAboutModels(t *testing.T) {
	l := newAgentLab(t, "")
	for test, want := range map[string]string{
		`{agent: x, models: [gpt]}`:                                       "write PROVIDER/MODEL",
		`{agent: x, models: []}`:                                          "needs a model",
		`{agent: x, within: 1s}`:                                          `"within" does not go with "agent"`,
		`{agent: x, max-turns: 0}`:                                        "above 0",
		`{agent: x, runs: 5, pass-rate: 80}`:                              "such as 0.8",
		`{agent: x, expect: {never-calls: []}}`:                           "at least one tool",
		`{agent: x, expect: {judge: Good}}`:                               `give the suite "judges"`,
		`{agent: x, expect: {similar: y}}`:                                "embedding-model",
		`{agent: x, expect: {similar: {to: y, model: my-anthropic/a}}}`:   "has no embeddings",
		`{agent: x, expect: {calls-set: {tool: y, error: 1}}}`:            "true or false",
		`{call: x, system: y}`:                                            `"system" does not go with "call"`,
		`{call: x, runs: 2}`:                                              "asks a model",
		`{call: x, expect: {judge: {relevance: true, models: p/a}}}`:      "only in an agent step",
		`{call: x, expect: {judge: {rubric: y, models: p/a, quorum: 2}}}`: "which is 1",
	} {
		l.write("tests: [" + test + "]")
		l.run(2, "", "a.test.yaml:9", want)
	}
}
