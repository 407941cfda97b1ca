package main

import (
	"bytes"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/transport/oauth"
)

// sampleBehindLogin starts the whole sample, and gives the test an empty token store.
func sampleBehindLogin(t *testing.T) (url string) {
	t.Setenv(oauth.EnvTokenFile, filepath.Join(t.TempDir(), "tokens.json"))
	p := listenStart(t, nil, "sample-server", "--extensions", "--login", "--listen", "0")
	t.Cleanup(func() { p.stop(0) })
	return p.url
}

func TestSampleTakesEachLogin(t *testing.T) {
	url := sampleBehindLogin(t)
	if got := mcpreel(t, 2, "call", "list_cities", "--url", url); !strings.Contains(got.stderr, "mcpreel login") {
		t.Errorf("before a login: %s", got.stderr)
	}
	mcpreel(t, 2, "call", "list_cities", "--url", url, "--header", "Authorization: Bearer made-up")
	mcpreel(t, 0, "login", url, "--check", "--fail-on", "warning")

	t.Setenv("BROWSER", "login-browser") // it only follows redirects
	mcpreel(t, 0, "login", url)
	mcpreel(t, 0, "call", "save_city", "city=Oslo", "--url", url)
	t.Setenv("SECRET", "anything")
	mcpreel(t, 0, "login", url, "--client-credentials", "--client-id", "job", "--client-secret-env", "SECRET")
	first := mcpreel(t, 0, "call", "save_city", "city=Tokyo", "--url", url).stdout
	second := mcpreel(t, 0, "call", "save_city", "city=Tokyo", "--url", url, "--header", "Authorization: Bearer sample-token-2").stdout
	if !strings.Contains(first, "Oslo") || strings.Contains(second, "Oslo") {
		t.Errorf("the first user has %s, and the second %s", first, second)
	}
	if got := mcpreel(t, 2, "sample-server", "--login"); !strings.Contains(got.stderr, "add --listen") {
		t.Errorf("on stdio: %s", got.stderr)
	}
}

func TestSampleIsTheSameOverHTTP(t *testing.T) {
	path := filepath.Join(t.TempDir(), "c.json")
	mcpreel(t, 0, "snapshot", path, "--", "mcpreel", "sample-server", "2")
	mcpreel(t, 0, "diff", path, "--fail-on", "info", "--url", listenStart(t, nil, "sample-server", "2", "--listen", "0").url)
}

func TestSampleTaskBelongsToItsUser(t *testing.T) {
	url := sampleBehindLogin(t)
	const tasks = `{"extensions":{"io.modelcontextprotocol/tasks":{}}}`
	ask := func(user, capabilities, method, name string) ljson.Value {
		t.Helper()
		key := map[bool]string{true: "name", false: "taskId"}[method == "tools/call"]
		request, _ := http.NewRequest(http.MethodPost, url, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"`+method+`","params":{"`+key+`":"`+name+
			`","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":`+capabilities+`}}}`))
		request.Header = http.Header{"Authorization": {"Bearer sample-token-" + user}, "Content-Type": {"application/json"},
			"Accept": {"application/json, text/event-stream"}, "Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {method}, "Mcp-Name": {name}}
		response := replayMust(http.DefaultClient.Do(request))(t)
		defer response.Body.Close()
		body := replayMust(io.ReadAll(response.Body))(t) // JSON, or one event of a stream
		return replayMust(ljson.Parse(body[max(bytes.IndexByte(body, '{'), 0):]))(t)
	}
	start := func() string { return ask("1", tasks, "tools/call", "rank_cities").Get("result", "taskId").Str() }
	kept, dropped := start(), start()
	for _, step := range []struct{ user, capabilities, method, name, pointer, want string }{
		{"1", "{}", "tools/call", "rank_cities", "/result/content/0/text", `"Lisbon, Tokyo, Oslo"`},
		{"1", "{}", "tasks/get", kept, "/error/code", "-32021"},
		{"2", tasks, "tasks/get", kept, "/error/code", "-32602"},
		{"2", tasks, "tasks/cancel", kept, "/error/code", "-32602"},
		{"1", tasks, "tasks/get", kept, "/result/status", `"working"`},
		{"1", tasks, "tasks/get", kept, "/result/status", `"completed"`},
		{"1", tasks, "tasks/cancel", kept, "/result/resultType", `"complete"`},
		{"1", tasks, "tasks/get", kept, "/result/result/content/0/text", `"Lisbon, Tokyo, Oslo"`},
		{"1", tasks, "tasks/cancel", dropped, "/result/resultType", `"complete"`},
		{"1", tasks, "tasks/get", dropped, "/result/status", `"cancelled"`},
		{"1", tasks, "tasks/get", dropped, "/result/status", `"cancelled"`},
	} {
		if got := ask(step.user, step.capabilities, step.method, step.name); ljson.AtPointer(got, step.pointer).String() != step.want {
			t.Errorf("%+v: %s", step, got)
		}
	}
}
