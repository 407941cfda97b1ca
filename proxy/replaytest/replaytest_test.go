package replaytest_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpreel/mcpreel/proxy/replaytest"
)

// forecast runs a test that makes one call, swallows its error, and leaves the
// session open. It returns what the client got, and why that test failed.
func forecast(t *testing.T, path, arguments string, options ...replaytest.Option) (got, failures string) {
	inner := &standIn{}
	r, w := replaytest.New(inner, path, options...).Pipes()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "c", Version: "1"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: r, Writer: w}, nil)
	if err != nil {
		t.Fatal(err)
	}
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "forecast", Arguments: json.RawMessage(arguments)})
	if got = fmt.Sprint(err); err == nil {
		got = result.Content[0].(*mcp.TextContent).Text
	}
	inner.end()
	return got + " in " + session.InitializeResult().ProtocolVersion, strings.Join(inner.errors, "\n")
}

func TestOptions(t *testing.T) {
	const paris, oslo = `{"city":"Paris"}`, `{"city":"Oslo"}`
	for name, c := range map[string]struct {
		arguments     string
		option        replaytest.Option
		want, failure string
	}{
		"hit":        {paris, replaytest.Session("paris"), "Sunny in Paris in 2025-11-25", ""},
		"miss":       {oslo, replaytest.Session("paris"), "no recording", `$.arguments.city (recorded "Paris", sent "Oslo")`},
		"strict":     {paris, replaytest.Strict(), "Sunny", "never made"},
		"order":      {paris, replaytest.StrictOrder(), "Sunny", "never made"},
		"count":      {paris, replaytest.StrictCount(), "Sunny", "never made"},
		"nearest":    {`{"city":" paris"}`, replaytest.MatchNearest(), "Sunny in Paris", ""},
		"stub":       {paris, replaytest.StubsText("stubs: [{call: forecast, returns: hail}]"), "hail", ""},
		"protocol":   {paris, replaytest.Protocol("2026-07-28"), "Sunny in Paris in 2026-07-28", ""},
		"ignore":     {oslo, replaytest.Ignore("$.arguments.city"), "Sunny in Paris", ""},
		"volatile":   {oslo, replaytest.Volatile("$.arguments.city"), "Sunny in Oslo", ""},
		"var":        {`{"city":"Lima","days":2}`, replaytest.Var("HOME_TOWN", "Oslo"), "no recording", "Lima"},
		"synthesize": {oslo, replaytest.Synthesize(), "Synthetic", ""},
		"fault":      {paris, replaytest.Fault("tool-error=down"), "down", ""},
		"disconnect": {paris, replaytest.Fault("disconnect"), "EOF", ""},
	} {
		t.Run(name, func(t *testing.T) {
			got, failures := forecast(t, "testdata/weather.json", c.arguments, c.option)
			if !strings.Contains(got, c.want) || !strings.Contains(failures, c.failure) || (failures == "") != (c.failure == "") {
				t.Errorf("got %q, and failures %q", got, failures)
			}
		})
	}
}

func TestCallsToStubsAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "stubs.yaml")
	if err := os.WriteFile(path, []byte("stubs: [{call: send, returns: [{tool-error: busy}, sent]}]"), 0o666); err != nil {
		t.Fatal(err)
	}
	server := replaytest.New(t, "", replaytest.Stubs(path))
	session, err := mcp.NewClient(&mcp.Implementation{Name: "c", Version: "1"}, nil).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: server.URL()}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	if list, err := session.ListTools(t.Context(), nil); err != nil || len(list.Tools) != 1 || list.Tools[0].Name != "send" {
		t.Fatalf("the tools are %+v (%v)", list, err)
	}
	for _, to := range []string{"Ada", "Bo"} {
		if _, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "send", Arguments: map[string]string{"to": to}}); err != nil {
			t.Fatal(err)
		}
	}
	got := ""
	for _, call := range server.Calls() {
		got += fmt.Sprintf("%s %s %s %t; ", call.Tool, call.Arguments, call.Match, call.Failed)
	}
	if want := `send {"to":"Ada"} stub true; send {"to":"Bo"} stub false; `; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheConfigBesideTheCassetteApplies(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "mcpreel.yaml"), []byte("ignore: [$.arguments.city]\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	if got, failures := forecast(t, filepath.Join(dir, "weather.json"), `{"city":"Oslo"}`); !strings.HasPrefix(got, "Sunny") || failures != "" {
		t.Errorf("got %q, and failures %q", got, failures)
	}
}

func TestAMissingCassetteIsFatal(t *testing.T) {
	defer func() {
		if message := fmt.Sprint(recover()); !strings.Contains(message, "mcpreel record") {
			t.Errorf("got %q", message)
		}
	}()
	replaytest.New(&standIn{}, "testdata/absent.json")
}

func TestSeedAndAsRecorded(t *testing.T) {
	for seed, want := range map[uint64]string{1: "injected error", 2: "Sunny"} {
		if got, _ := forecast(t, "testdata/weather.json", `{"city":"Paris"}`, replaytest.Fault("error,rate=0.5"), replaytest.Seed(seed)); !strings.Contains(got, want) {
			t.Errorf("seed %d: got %q", seed, got)
		}
	}
	crashed := filepath.Join(t.TempDir(), "c.json")
	text := `{"mcpreel":1,"sessions":[{"end":{"exit":1},"exchanges":[{"request":{"method":"tools/call","params":{"name":"forecast"}},"outcome":"unanswered"}]}]}`
	if err := os.WriteFile(crashed, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	if got, failures := forecast(t, crashed, `{}`, replaytest.AsRecorded()); !strings.Contains(got, "EOF") || failures != "" {
		t.Errorf("got %q, and failures %q", got, failures)
	}
}
