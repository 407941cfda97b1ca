package main

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/report"
)

// lintFaults runs lint, and returns the rules of its errors and warnings outside
// quality.
func lintFaults(t *testing.T, status int, args ...string) []string {
	t.Helper()
	saved, err := report.Parse("stdout", []byte(mcpreel(t, status, append([]string{"lint", "--format", "json"}, args...)...).stdout))
	if err != nil {
		t.Fatal(err)
	}
	var rules []string
	for _, f := range saved.Findings {
		if f.Category != finding.Quality && f.Level != finding.Info {
			rules = append(rules, f.Rule)
		}
	}
	return rules
}

func TestLintFindsNoFaultInTheConformanceServer(t *testing.T) {
	if got := lintFaults(t, 0, "--", testkit.GoSDKServer(t)); got != nil {
		t.Error(got)
	}
}

func TestLintProbesAURLWithItsCredentials(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "sky", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "launch"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		t.Error("lint called a tool")
		return nil, nil, nil
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	mux := http.NewServeMux()
	mux.Handle("/open", handler)
	mux.Handle("/guarded", http.NewCrossOriginProtection().Handler(handler))
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Team") != "blue" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	defer listener.Close()
	if got := lintFaults(t, 0, "--header", "X-Team: blue", "--url", listener.URL+"/guarded"); got != nil {
		t.Error(got)
	}
	if got := lintFaults(t, 1, "--header", "X-Team: blue", "--url", listener.URL+"/open"); !slices.Equal(got, []string{"http-origin", "http-origin"}) {
		t.Errorf("got %v, want http-origin in each era", got)
	}
	mcpreel(t, 2, "lint", "--url", listener.URL+"/guarded")
}
