package assert_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/server"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/sample"
)

const token = "plain-words-that-are-a-token"

// weatherServer serves a version of the sample to those who have the token.
func weatherServer(t *testing.T, version int) *httptest.Server {
	endpoint := server.NewStreamableHTTPServer(sample.New(version))
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			http.Error(w, "who are you?", http.StatusUnauthorized)
			return
		}
		endpoint.ServeHTTP(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// guideBlocks joins the code blocks of one language in docs/go.md.
func guideBlocks(t *testing.T, language string) (text string) {
	for _, m := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(read(t, testkit.Root("docs/go.md")), -1) {
		text += m[1] + "\n"
	}
	return text
}

// The guide's examples are built as a module of their own, which cannot import
// anything internal. It records from a URL, and with the server gone replays and lints.
func TestTheGuideWorksInAnotherModule(t *testing.T) {
	const module = "github.com/mcpreel/mcpreel"
	dir := t.TempDir()
	for name, text := range map[string]string{
		"go.mod": strings.Replace(read(t, testkit.Root("go.mod")), "module "+module, "module example.com/weather", 1) +
			"\nrequire " + module + " v0.0.0\nreplace " + module + " => " + strconv.Quote(testkit.Root()) + "\n",
		"go.sum":            read(t, testkit.Root("go.sum")),
		"weather_test.go":   guideBlocks(t, "go"),
		"weather.test.yaml": guideBlocks(t, "yaml"),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	run := func(env, args []string, wants ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
		cmd.Dir, cmd.Env = dir, append(append(os.Environ(), "MCPREEL_MODE=", "GOWORK=off"), env...)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%q: %v\n%s", args, err, out)
		}
		for _, want := range wants {
			if !regexp.MustCompile(want).Match(out) {
				t.Errorf("%q does not print %s:\n%s", args, want, out)
			}
		}
	}
	tests := filepath.Join(dir, "weather.exe")
	run(nil, []string{"go", "test", "-c", "-vet=off", "-o", tests})

	weather := weatherServer(t, 1)
	offline := []string{`forecast: .*Oslo.*high:7`, `called for Oslo`, `recorded score: [1-9]\d`}
	run([]string{"MCPREEL_MODE=record", "WEATHER_URL=" + weather.URL + "/mcp", "WEATHER_TOKEN=" + token}, []string{tests},
		append(offline, `answers that differ: 0`, `passed: \[knows Oslo\]`, `live score: [1-9]\d`, `speaks 2025-11-25`)...)
	weather.Close()
	run(nil, []string{tests, "-test.skip", "Live"}, offline...)
	if handshake := read(t, filepath.Join(dir, "testdata", "handshake.json")); !strings.Contains(handshake, `"probe"`) {
		t.Errorf("the connection was not recorded:\n%s", handshake)
	}
}
