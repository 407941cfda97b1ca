//go:build unix

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpreel/mcpreel/internal/revision"
	"github.com/mcpreel/mcpreel/internal/testkit"
)

// serveListen runs mcpreel as a listener, and returns its URL. stop sends SIGTERM.
func serveListen(t *testing.T, verb string, args ...string) (url string, stop func() outcome) {
	t.Helper()
	cmd := exec.Command("mcpreel", append([]string{verb, "--listen", "0"}, args...)...)
	pipe, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	stderr, rest := bufio.NewReader(pipe), make(chan []byte, 1)
	first, _ := stderr.ReadString('\n')
	go func() { said, _ := io.ReadAll(stderr); rest <- said }()
	stop = sync.OnceValue(func() outcome {
		cmd.Process.Signal(syscall.SIGTERM)
		said := <-rest
		status, _ := statusOf(cmd.Wait())
		return outcome{stderr: string(said), status: status}
	})
	t.Cleanup(func() { stop() })
	url, ok := strings.CutPrefix(strings.TrimSpace(first), "listening on ")
	if !ok {
		t.Fatalf("%s%s", first, stop().stderr)
	}
	return url, stop
}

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
	stdio := func(args ...string) mcp.Transport {
		return &mcp.CommandTransport{Command: exec.Command("mcpreel", args...)}
	}
	for _, version := range []string{revision.V20260728, revision.V20251125, revision.V20250326} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			overStdio, overHTTP := filepath.Join(t.TempDir(), "c.json"), filepath.Join(t.TempDir(), "c.json")
			want := serveConversation(t, stdio("record", overStdio, "--", server), version)
			if !strings.HasPrefix(want, version) || !strings.Contains(want, "Ada") {
				t.Fatalf("the recording saw %s", want)
			}
			check := func(name string, transport mcp.Transport) {
				if got := serveConversation(t, transport, version); got != want {
					t.Errorf("%s:\n%s\nwant\n%s", name, got, want)
				}
			}
			url, stop := serveListen(t, "replay", overStdio, "--strict")
			check("a stdio cassette over HTTP", &mcp.StreamableClientTransport{Endpoint: url})
			if !revision.IsModern(version) {
				check("a stdio cassette over SSE", &mcp.SSEClientTransport{Endpoint: strings.TrimSuffix(url, "/mcp") + "/sse"})
			}
			if got := stop(); got != (outcome{}) {
				t.Errorf("replay ended with %+v", got)
			}
			url, stop = serveListen(t, "record", overHTTP, "--", server)
			check("the bridge", &mcp.StreamableClientTransport{Endpoint: url})
			stop()
			check("an HTTP cassette over stdio", stdio("replay", overHTTP))
		})
	}
}

func TestReplayListenerFlags(t *testing.T) {
	dir := t.TempDir()
	path, report := filepath.Join(dir, "c.json"), filepath.Join(dir, "misses")
	os.WriteFile(path, []byte(`{"mcpreel":1,"sessions":[{"exchanges":[{"request":{"method":"known"},"response":{"result":{}}}]}]}`), 0o600)
	url, stop := serveListen(t, "replay", path, "--strict", "--report", report, "--allow-origin", "https://app.example",
		"--fault", "429=3s,nth=1")
	send := func(method, origin string) *http.Response {
		request, _ := http.NewRequest(http.MethodPost, url, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"`+method+`"}`))
		request.Header = http.Header{"Content-Type": {"application/json"}, "Origin": {origin}, "Authorization": {"Bearer any"}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		return response
	}
	got := fmt.Sprintln(send("known", "https://other.example").StatusCode, send("known", "https://app.example").Header.Get("Retry-After"),
		send("known", "https://app.example").StatusCode, send("unknown", "https://app.example").StatusCode)
	ended := stop()
	if misses, _ := os.ReadFile(report); got != "403 3 200 200\n" || ended.status != 1 || !strings.Contains(string(misses), "unknown") {
		t.Errorf("got %s; ended with %+v; reported %s", got, ended, misses)
	}
}
