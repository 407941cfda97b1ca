package replaytest_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpreel/mcpreel/proxy/replaytest"
)

// httpTest is a test whose errors are kept, not reported.
type httpTest struct {
	*testing.T
	said chan string
}

func (f httpTest) Errorf(format string, args ...any) { f.said <- fmt.Sprintf(format, args...) }

func TestOverHTTP(t *testing.T) {
	path := filepath.Join(t.TempDir(), "c.json")
	os.WriteFile(path, []byte(`{"mcpreel":1,"sessions":[{"protocol":"2025-11-25","exchanges":[{
		"request":{"method":"tools/call","params":{"name":"greet","arguments":{"name":"Ada"}}},
		"response":{"result":{"content":[{"type":"text","text":"Hello, Ada"}]}}}]}]}`), 0o600)
	for _, transport := range []string{"streamable", "sse"} {
		var url string
		t.Run(transport, func(t *testing.T) {
			test := httpTest{t, make(chan string, 10)}
			server := replaytest.New(test, path, replaytest.Fault("503,nth=1"))
			url = server.URL()
			c, err := client.NewStreamableHttpClient(url)
			if transport == "sse" {
				c, err = client.NewSSEMCPClient(server.SSEURL())
			}
			if err == nil {
				err = c.Start(t.Context())
			}
			if err == nil {
				_, err = c.Initialize(t.Context(), mcp.InitializeRequest{})
			}
			if err != nil {
				t.Fatal(err)
			}
			defer c.Close()
			greet := func(name string) string {
				return fmt.Sprint(c.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "greet", Arguments: map[string]string{"name": name}}}))
			}
			if first, second := greet("Ada"), greet("Ada"); !strings.Contains(first, "503") || !strings.Contains(second, "Hello, Ada") || len(test.said) > 0 {
				t.Errorf("got %s, then %s", first, second)
			}
			if greet("Bob"); len(test.said) != 1 || !strings.Contains(<-test.said, "Bob") {
				t.Error("a miss did not fail the test")
			}
		})
		if _, err := http.Get(url); err == nil {
			t.Errorf("%s outlived its test", url)
		}
	}
}
