package replaytest_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/server"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/sample"
	"github.com/mcpreel/mcpreel/proxy"
	"github.com/mcpreel/mcpreel/proxy/replaytest"
)

// underMode runs a test that makes the calls, and returns the texts of the answers
// and why that test failed. Over pipes it leaves its session open.
func underMode(t *testing.T, mode, path string, live proxy.Server, overHTTP bool, calls ...*mcp.CallToolParams) (got, failures string) {
	t.Setenv("MCPREEL_MODE", mode)
	inner := &standIn{}
	s := replaytest.New(inner, path, replaytest.Live(live))
	var transport mcp.Transport
	if overHTTP {
		transport = &mcp.StreamableClientTransport{Endpoint: s.URL()}
	} else {
		r, w := s.Pipes()
		transport = &mcp.IOTransport{Reader: r, Writer: w}
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "c", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, call := range calls {
		if result, err := session.CallTool(t.Context(), call); err == nil {
			got += result.Content[0].(*mcp.TextContent).Text + "\n"
		}
	}
	if overHTTP {
		session.Close()
	}
	inner.end()
	return got, strings.Join(inner.errors, "\n")
}

func echo(message string) *mcp.CallToolParams {
	return &mcp.CallToolParams{Name: "echo", Arguments: map[string]string{"message": message}}
}

func TestOneTestRecordsAndReplays(t *testing.T) {
	remote := httptest.NewServer(server.NewStreamableHTTPServer(sample.New(1)))
	defer remote.Close()
	for name, c := range map[string]struct {
		live          proxy.Server
		first, second *mcp.CallToolParams
	}{
		"URL":     {proxy.Server{URL: remote.URL + "/mcp"}, echo("one"), echo("two")},
		"command": {proxy.Server{Command: []string{testkit.GoSDKServer(t)}}, &mcp.CallToolParams{Name: "test_simple_text"}, &mcp.CallToolParams{Name: "test_error_handling"}},
	} {
		for _, overHTTP := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ",http=", overHTTP), func(t *testing.T) {
				path := filepath.Join(t.TempDir(), "c.json")
				step := func(mode string, live proxy.Server, answers int, misses bool, calls ...*mcp.CallToolParams) string {
					t.Helper()
					got, failures := underMode(t, mode, path, live, overHTTP, calls...)
					if strings.Count(got, "\n") != answers || (failures != "") != misses {
						t.Fatalf("MCPREEL_MODE=%s: got %q, and failures %q", mode, got, failures)
					}
					return got
				}
				gone := proxy.Server{}
				recorded := step("record", c.live, 1, false, c.first)
				if replayed := step("", gone, 1, true, c.first, c.second); replayed != recorded {
					t.Errorf("recorded %q, replayed %q", recorded, replayed)
				}
				both := step("missing", c.live, 2, false, c.first, c.second)
				if replayed := step("replay", gone, 2, false, c.first, c.second); replayed != both {
					t.Errorf("recorded %q, replayed %q", both, replayed)
				}
				step("record", c.live, 1, false, c.second)
				step("replay", gone, 1, true, c.first, c.second)
			})
		}
	}
}

func TestTheServersCredentialsAreNotRecorded(t *testing.T) {
	remote := httptest.NewServer(server.NewStreamableHTTPServer(sample.New(1)))
	defer remote.Close()
	const key = "plain-words-that-are-a-key"
	path := filepath.Join(t.TempDir(), "c.json")
	got, _ := underMode(t, "record", path, proxy.Server{URL: remote.URL + "/mcp", Header: http.Header{"x-api-key": {key}}}, false, echo(key))
	stored, err := os.ReadFile(path)
	if got != key+"\n" || err != nil || strings.Contains(string(stored), key) || !strings.Contains(string(stored), "<redacted:") {
		t.Errorf("got %q, and stored %s, %v", got, stored, err)
	}
}

func TestWhatAModeCannotDoIsSaid(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent.json")
	for mode, want := range map[string]string{"": "MCPREEL_MODE=record", "recrod": "must be replay", "record": "either a Command or a URL"} {
		t.Run(mode, func(t *testing.T) {
			t.Setenv("MCPREEL_MODE", mode)
			defer func() {
				if message := fmt.Sprint(recover()); !strings.Contains(message, want) {
					t.Errorf("got %q, want %q", message, want)
				}
			}()
			replaytest.New(&standIn{}, path, replaytest.Live(proxy.Server{}))
		})
	}

	t.Setenv("MCPREEL_MODE", "record")
	inner := &standIn{}
	replaytest.New(inner, path, replaytest.Live(proxy.Server{Command: []string{"no-such-server"}})).Pipes()
	if inner.end(); !strings.Contains(strings.Join(inner.errors, "\n"), "no-such-server") {
		t.Errorf("a command that does not exist gave the failures %q", inner.errors)
	}
}

func TestWithoutLiveEveryModeReplays(t *testing.T) {
	for _, mode := range []string{"record", "missing", "other"} {
		t.Setenv("MCPREEL_MODE", mode)
		if got, failures := forecast(t, "testdata/weather.json", `{"city":"Paris"}`); !strings.HasPrefix(got, "Sunny") || failures != "" {
			t.Errorf("%s: got %q, and failures %q", mode, got, failures)
		}
	}
}
