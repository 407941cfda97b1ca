package assert_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpreel/mcpreel/assert"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/proxy"
	"github.com/mcpreel/mcpreel/proxy/live"
	"github.com/mcpreel/mcpreel/proxy/replaytest"
)

func weatherAt(t *testing.T, version int) proxy.Server {
	return proxy.Server{URL: weatherServer(t, version).URL + "/mcp", Header: http.Header{"Authorization": {"Bearer " + token}}}
}

// recordWeather records a read and a write of the sample's first version.
func recordWeather(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "weather.json")
	t.Run("record", func(t *testing.T) {
		t.Setenv("MCPREEL_MODE", "record")
		r, w := replaytest.New(t, path, replaytest.Live(weatherAt(t, 1))).Pipes()
		session, err := mcp.NewClient(&mcp.Implementation{Name: "c", Version: "1"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: r, Writer: w}, nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, call := range []*mcp.CallToolParams{{Name: "list_cities"}, {Name: "echo", Arguments: map[string]string{"message": "hi"}}, {Name: "save_city", Arguments: map[string]string{"city": "Oslo"}}} {
			if _, err := session.CallTool(t.Context(), call); err != nil {
				t.Fatal(err)
			}
		}
	})
	return path
}

func TestVerifySkipsWritesAndFindsDrift(t *testing.T) {
	path := recordWeather(t)
	var notes []string
	careful := assert.VerifyOptions{Options: live.Options{Warn: func(note string) { notes = append(notes, note) }}}
	same, err := assert.Verify(t.Context(), path, weatherAt(t, 1), careful)
	if err != nil || len(same.Findings) != 0 || same.Skipped != 1 || !strings.Contains(strings.Join(notes, "\n"), "save_city") {
		t.Errorf("got %+v, %v, and notes %q", same, err, notes)
	}
	for _, options := range []assert.VerifyOptions{{AllowWrites: true}, {AllowTools: []string{"save_city"}}} {
		if all, err := assert.Verify(t.Context(), path, weatherAt(t, 1), options); err != nil || all.Skipped != 0 || all.Compared != same.Compared+1 {
			t.Errorf("%+v: got %+v, %v", options, all, err)
		}
	}
	if _, err := assert.Verify(t.Context(), path, weatherAt(t, 1), assert.VerifyOptions{Session: "absent"}); err == nil {
		t.Error("a session that the cassette lacks was verified")
	}

	drifted, err := assert.Verify(t.Context(), path, weatherAt(t, 2), assert.VerifyOptions{AllowWrites: true})
	if err != nil || !slices.ContainsFunc(drifted.Findings, func(f finding.Finding) bool { return f.Name == "list_cities" && f.File == path }) {
		t.Fatalf("got %+v, %v", drifted, err)
	}
	var out strings.Builder
	if err := assert.Print(&out, "sarif", drifted.Findings); err != nil || !json.Valid([]byte(out.String())) || !strings.Contains(out.String(), "list_cities") {
		t.Errorf("printed %s, %v", &out, err)
	}
	if err := assert.Print(&out, "serif", nil); err == nil || !strings.Contains(err.Error(), "sarif") {
		t.Errorf("an unknown format gave %v", err)
	}
}

func TestALiveCheckThatCannotRunIsAnError(t *testing.T) {
	recording, suite := recordWeather(t), filepath.Join(t.TempDir(), "weather.test.yaml")
	if err := os.WriteFile(suite, []byte(guideBlocks(t, "yaml")), 0o666); err != nil {
		t.Fatal(err)
	}
	stranger := weatherAt(t, 1)
	stranger.Header.Set("Authorization", "Bearer wrong")
	for want, server := range map[string]proxy.Server{
		"401":                       stranger,
		"either a Command or a URL": {},
		"set one of them":           {URL: stranger.URL, Command: []string{"server"}},
		"are for a server at a URL": {Command: []string{"server"}, Header: stranger.Header},
		"not an http or https":      {URL: "localhost"},
	} {
		_, snapshot := live.Snapshot(t.Context(), server, live.Options{})
		_, verify := assert.Verify(t.Context(), recording, server, assert.VerifyOptions{})
		_, lint := assert.LintLive(t.Context(), server, assert.LintLiveOptions{})
		_, test := assert.RunSuiteLive(t.Context(), suite, server, live.Options{})
		for name, err := range map[string]error{"Snapshot": snapshot, "Verify": verify, "LintLive": lint, "RunSuiteLive": test} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", name, err, want)
			}
		}
	}
}
