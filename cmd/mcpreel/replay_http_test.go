package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// serveConversation makes calls that bring progress, a question and an error, and
// returns all that the client saw.
func serveConversation(t *testing.T, transport mcp.Transport, version string) string {
	t.Helper()
	progress := make(chan float64, 10)
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { progress <- r.Params.Progress },
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"name": "Ada"}}, nil
		},
	})
	s, err := client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	seen := s.InitializeResult().ProtocolVersion
	for _, tool := range []string{"test_simple_text", "test_tool_with_progress", "test_input_required_result_elicitation", "test_error_handling"} {
		result, err := s.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Meta: mcp.Meta{"progressToken": "p"}})
		if err != nil {
			t.Fatalf("%s: %v", tool, err)
		}
		text, _ := json.Marshal(result)
		seen += "\n" + string(text)
	}
	return seen + fmt.Sprintln(<-progress, <-progress, <-progress)
}

func TestACassetteServesEveryTransport(t *testing.T) {
	server := testkit.GoSDKServer(t)
	for _, version := range []string{revision.V20260728, revision.V20251125, revision.V20250326} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			overStdio, overHTTP := filepath.Join(t.TempDir(), "c.json"), filepath.Join(t.TempDir(), "c.json")
			want := serveConversation(t, httpStdio("record", overStdio, "--", server), version)
			if !strings.HasPrefix(want, version) || !strings.Contains(want, "Ada") {
				t.Fatalf("the recording saw %s", want)
			}
			check := func(name string, transport mcp.Transport) {
				if got := serveConversation(t, transport, version); got != want {
					t.Errorf("%s:\n%s\nwant\n%s", name, got, want)
				}
			}
			p := listenStart(t, nil, "replay", overStdio, "--listen", "0", "--strict")
			check("a stdio cassette over HTTP", &mcp.StreamableClientTransport{Endpoint: p.url})
			if !revision.IsModern(version) {
				check("a stdio cassette over SSE", &mcp.SSEClientTransport{Endpoint: strings.TrimSuffix(p.url, "/mcp") + "/sse"})
			}
			if got := p.stop(0); got.stdout != "" || strings.Count(got.stderr, "\n") != 1 {
				t.Errorf("replay ended with %+v", got)
			}
			p = listenStart(t, nil, "record", overHTTP, "--listen", "0", "--", server)
			check("the bridge", &mcp.StreamableClientTransport{Endpoint: p.url})
			p.stop(0)
			check("an HTTP cassette over stdio", httpStdio("replay", overHTTP))
		})
	}
}

func TestReplayListenerFlags(t *testing.T) {
	dir := t.TempDir()
	path, report := filepath.Join(dir, "c.json"), filepath.Join(dir, "misses")
	os.WriteFile(path, []byte(`{"mcpreel":1,"sessions":[{"exchanges":[{"request":{"method":"known"},"response":{"result":{}}}]}]}`), 0o600)
	p := listenStart(t, nil, "replay", path, "--listen", "0", "--strict", "--report", report, "--fault", "429=3s,nth=1")
	send := func(method string) *http.Response {
		request, _ := http.NewRequest(http.MethodPost, p.url, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"`+method+`"}`))
		request.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer any"}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		return response
	}
	got := fmt.Sprintln(send("known").Header.Get("Retry-After"), send("known").StatusCode, send("unknown").StatusCode)
	p.stop(1)
	if misses, _ := os.ReadFile(report); got != "3 200 200\n" || !strings.Contains(string(misses), "unknown") {
		t.Errorf("got %s; reported %s", got, misses)
	}
}
