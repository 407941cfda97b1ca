//go:build interop

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// ordinaryRun is one run of a server: a new folder, port and home.
type ordinaryRun struct {
	*testing.T
	ordinaryServer
	fill *strings.Replacer
	dir  string
}

var ordinaryRuns = 0

func newOrdinaryRun(t *testing.T, s ordinaryServer, changed bool) *ordinaryRun {
	dir, err := os.MkdirTemp("", "test-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	pages := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(pages.Close)
	word, zone := "apples", "Europe/Oslo"
	if changed {
		word, zone = "pears", "Europe/Lisbon"
	}
	r := &ordinaryRun{t, s, strings.NewReplacer("DIR=", "DIR=", "TRANSPORT", "TRANSPORT", "DIR", dir, // the first two are names of variables
		"PORT", pages.URL[strings.LastIndexByte(pages.URL, ':')+1:], "WORD", word, "ZONE", zone), dir}
	setup := exec.Command("sh", "-c", r.fill.Replace(s.setup))
	// A commit's hash depends on its second, and two runs may share one.
	ordinaryRuns++
	setup.Dir, setup.Env = dir, append(r.environment(), "GIT_COMMITTER_DATE="+time.Now().Add(-time.Duration(ordinaryRuns)*time.Second).Format(time.RFC3339))
	if got := finish(t, setup, ""); got.status != 0 {
		t.Fatalf("setup: %+v", got)
	}
	return r
}

func (r *ordinaryRun) environment() []string {
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.TempDir()}
	for _, pair := range r.env {
		env = append(env, r.fill.Replace(pair))
	}
	return env
}

func (r *ordinaryRun) mcpreel(mode string, args ...string) *exec.Cmd {
	cmd := exec.Command("mcpreel", append(append(args, "--"), strings.Fields(r.fill.Replace(r.command))...)...)
	cmd.Dir, cmd.Env = r.TempDir(), append(r.environment(), "MCPREEL_MODE="+mode)
	return cmd
}

// play is a test that holds "mcpreel run". It returns what the client saw, with
// DIR and PORT for this run's own, and mcpreel's stderr.
func (r *ordinaryRun) play(mode, path string) (seen, stderr string) {
	cmd, log := r.mcpreel(mode, "run", path, "--strict"), new(bytes.Buffer)
	cmd.Stderr = log
	session, err := mcp.NewClient(&mcp.Implementation{Name: "host", Version: "1"}, nil).Connect(r.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		r.Fatalf("%s: %v\n%s", mode, err, log)
	}
	defer os.RemoveAll(r.dir)
	defer session.Close()
	if _, err := session.ListTools(r.Context(), nil); err != nil {
		r.Fatal(err)
	}
	saved := map[string]string{}
	for _, line := range r.calls {
		parts := strings.Split(r.fill.Replace(line), " -> ")
		tool, arguments, _ := strings.Cut(parts[0], " ")
		for name, value := range saved {
			arguments = strings.ReplaceAll(arguments, "{"+name+"}", value)
		}
		result, err := session.CallTool(r.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
		text := fmt.Sprint(err)
		if err == nil {
			text = ""
			for _, block := range result.Content {
				text += block.(*mcp.TextContent).Text + "\n"
			}
		}
		seen += tool + ": " + text
		for _, save := range parts[1:] {
			name, expression, _ := strings.Cut(save, " ")
			groups := regexp.MustCompile(expression).FindStringSubmatch(text)
			if groups == nil {
				r.Fatalf("%s: the answer to %s has no %s:\n%s", mode, tool, expression, text)
			}
			saved[name] = groups[1]
		}
	}
	if err := session.Close(); err != nil && mode == "replay" {
		r.Errorf("replay: %v\n%s", err, log)
	}
	return strings.NewReplacer(r.dir, "DIR", r.fill.Replace(":PORT"), ":PORT").Replace(seen), log.String()
}

func TestOrdinaryServers(t *testing.T) {
	t.Setenv("PATH", os.Getenv("PATH")+":"+filepath.Dir(testkit.NodeProgram(t, "any")))
	for _, s := range ordinaryServers {
		t.Run(s.name, func(t *testing.T) {
			if _, err := exec.LookPath(strings.Fields(s.command)[0]); s.optional && (err != nil || os.Getenv("MCPREEL_ALL_SERVERS") == "") {
				t.Skip("put it on the PATH, and set MCPREEL_ALL_SERVERS")
			}
			path := filepath.Join(t.TempDir(), "c.json")
			changes := func(mode string, changed bool) (diff, stderr string) {
				before, _ := os.ReadFile(path)
				os.WriteFile(path+".old", before, 0o666)
				_, stderr = newOrdinaryRun(t, s, changed).play(mode, path)
				return term.Clip(finish(t, exec.Command("diff", path+".old", path), "").stdout, 6000), stderr
			}
			first := newOrdinaryRun(t, s, false)
			live, _ := first.play("record", path)
			if replayed, _ := newOrdinaryRun(t, s, false).play("replay", path); replayed != live {
				t.Errorf("replayed:\n%s\nlive:\n%s", replayed, live)
			}
			if s.learns {
				_, stderr := changes("learn", false)
				t.Log(regexp.MustCompile(`(?m)^mcpreel: learned.*`).FindAllString(stderr, -1))
			}
			if diff, _ := changes("record", false); diff != "" {
				t.Errorf("a re-record changed:\n%s", diff)
			}
			again, args := newOrdinaryRun(t, s, false), []string{"verify", path, "--allow-writes", "--fail-on", "info"}
			if s.own != "" {
				untold := finish(t, newOrdinaryRun(t, s, false).mcpreel("", "verify", path, "--allow-writes"), "")
				if untold.status != 0 || !strings.Contains(untold.stdout+untold.stderr, "--place") {
					t.Errorf("verify with no --place: status %d\n%s", untold.status, untold.stdout)
				}
				args = append(args, "--place", first.fill.Replace(s.own)+"="+again.fill.Replace(s.own))
			}
			verified := finish(t, again.mcpreel("", args...), "")
			if verified.status != 0 || !strings.Contains(verified.stderr, "skipped 0") {
				t.Errorf("verify: %s%s", verified.stdout, regexp.MustCompile(`(?m)^mcpreel:.*`).FindAllString(verified.stderr, -1))
			}
			if diff, _ := changes("record", true); !strings.Contains(diff, "pears") && !strings.Contains(diff, "Lisbon") {
				t.Errorf("the planted change shows as:\n%s", diff)
			}
		})
	}
}
