//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
)

// actionScript runs a script of the GitHub Action in a clean environment.
func actionScript(t *testing.T, dir, name string, env ...string) outcome {
	t.Helper()
	for _, program := range []string{"bash", "curl", "jq"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(program + " is absent")
		}
	}
	cmd := exec.CommandContext(t.Context(), "bash", testkit.Root(".github", "actions", "drift", name))
	cmd.Dir, cmd.Env = dir, append(env, "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir(), "RUNNER_TEMP="+t.TempDir(), "GORACE="+os.Getenv("GORACE"))
	return finish(t, cmd, "")
}

func TestActionGates(t *testing.T) {
	origin := testkit.NewRepo(t)
	snapshot := filepath.Join(origin.Dir, "my mcp", "weather.json")
	mcpreel(t, 0, "snapshot", snapshot, "--", "mcpreel", "sample-server", "1")
	base := origin.Commit(nil)
	mcpreel(t, 0, "snapshot", snapshot, "--", "mcpreel", "sample-server", "2")
	origin.Commit(nil)
	for _, c := range []struct {
		name    string
		inputs  []string
		status  int
		summary string
		log     string
	}{
		{"a break", []string{"INPUT_AGAINST=" + base}, 1, "breaking change", "\n::error file=my mcp/weather.json,line="},
		{"no gate", []string{"INPUT_AGAINST=" + base, "INPUT_FAIL_ON=never", "INPUT_ARGS=--timeout '20s'"}, 0, "breaking change", "\n::error "},
		{"a first push", []string{"INPUT_AGAINST=" + strings.Repeat("0", 40)}, 0, "No findings", "mcpreel: No findings."},
		{"a server", []string{`INPUT_SERVER=sh -c 'echo ::error::forged >&2; exec mcpreel sample-server 1'`}, 1, "out of date", "::error::forged"},
		{"a missing baseline", []string{"INPUT_BASELINE=nope.yaml"}, 2, "could not run", "nope.yaml"},
		{"a missing binary", []string{"INPUT_BINARY=./nope"}, 2, "could not run", "\n::error title=mcpreel::"},
	} {
		t.Run(c.name, func(t *testing.T) {
			summary, outputs := filepath.Join(t.TempDir(), "summary"), filepath.Join(t.TempDir(), "outputs")
			got := actionScript(t, origin.ShallowClone().Dir, "compare.sh",
				append([]string{"INPUT_BINARY=mcpreel", "INPUT_FILES=\n my mcp\r\n", "GITHUB_STEP_SUMMARY=" + summary, "GITHUB_OUTPUT=" + outputs}, c.inputs...)...)
			written, _ := os.ReadFile(summary)
			values, _ := os.ReadFile(outputs)
			if got.status != c.status || !strings.Contains(string(written), c.summary) || !strings.Contains(got.stdout, c.log) ||
				!strings.Contains(string(values), fmt.Sprintf("status=%d\nmarkdown=/", c.status)) {
				t.Fatalf("%+v\nsummary: %s\noutputs: %s", got, written, values)
			}
			first, _, _ := strings.Cut(got.stdout, "\n")
			_, obeyed, resumed := strings.Cut(got.stdout, "\n::"+strings.TrimPrefix(first, "::stop-commands::")+"::\n")
			if !resumed || strings.Contains(obeyed+got.stderr, "forged") {
				t.Errorf("the runner would obey the server:\n%s%s", got.stdout, got.stderr)
			}
		})
	}
}

// The target branch has lost a tool since the event's base, and the pull request
// changes only its README.
func TestActionComparesWithTheFirstParent(t *testing.T) {
	origin := testkit.NewRepo(t)
	const settings = "servers:\n  weather: {command: mcpreel, args: [sample-server, '%d'], snapshot: weather.json}\n%s"
	release := func(version int) string {
		origin.Write(map[string]string{"mcpreel.yaml": fmt.Sprintf(settings, version, "")})
		mcpreel(t, 0, "check", "--update", "--fail-on", "never", "--config", filepath.Join(origin.Dir, "mcpreel.yaml"))
		return origin.Commit(nil)
	}
	lagging := release(1)
	origin.Git("checkout", "-q", "-b", "pull")
	head := origin.Commit(map[string]string{"README.md": "Weather."})
	origin.Git("checkout", "-q", "-")
	release(2)
	origin.Git("merge", "-q", "--no-ff", "-m", "merge", "pull")
	for _, c := range []struct {
		head, files, more string
		status            int
		summary           string
	}{
		{head, "", "", 0, "| ✅ | `weather` | No findings |"},
		{head, "weather.json", "", 0, "No findings"},
		{"", "", "", 1, "breaking change"},
		{head, "", "  down: {command: ./nope}\n", 2, "| ✅ | `weather` |"},
	} {
		clone, summary := origin.ShallowClone(), filepath.Join(t.TempDir(), "summary")
		clone.Write(map[string]string{"mcpreel.yaml": fmt.Sprintf(settings, 2, c.more)})
		got := actionScript(t, clone.Dir, "compare.sh", "INPUT_BINARY=mcpreel", "INPUT_FILES="+c.files, "EVENT_BASE="+lagging, "PULL_HEAD="+c.head,
			"GITHUB_STEP_SUMMARY="+summary, "GITHUB_OUTPUT="+summary+".outputs")
		if written, _ := os.ReadFile(summary); got.status != c.status || !strings.Contains(string(written), c.summary) {
			t.Errorf("%+v: %+v\n%s", c, got, written)
		}
	}
}

// The action builds whatever module holds it, here a small one inside a workspace
// that does not list it.
func TestActionBuildsUnderTheJobsGoSettings(t *testing.T) {
	repo := testkit.NewRepo(t)
	repo.Commit(map[string]string{
		"go.work": "go 1.21\nuse ./app\n", "app/go.mod": "module app\ngo 1.21\n", "tool/go.mod": "module tool\ngo 1.21\n",
		"tool/.github/actions/drift/action.yml": "", "tool/cmd/mcpreel/main.go": "package main\nfunc main() { println(\"built and run\") }\n",
	})
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	out := filepath.Join(t.TempDir(), "out")
	got := actionScript(t, repo.Dir, "compare.sh", "GITHUB_ACTION_PATH="+filepath.Join(repo.Dir, "tool/.github/actions/drift"), "GOOS=windows",
		"GOFLAGS=-mod=vendor", "GOCACHE="+strings.TrimSpace(string(cache)), "GITHUB_STEP_SUMMARY="+out, "GITHUB_OUTPUT="+out)
	if !strings.Contains(got.stdout, "built and run") {
		t.Errorf("%+v", got)
	}
}

func TestActionAsksForGoOnlyWhereThereIsNone(t *testing.T) {
	folder := testkit.Root(".github", "actions", "drift")
	action, err := yamlfile.Read(filepath.Join(folder, "action.yml"))
	if err != nil {
		t.Fatal(err)
	}
	sed, err := exec.LookPath("sed")
	if err != nil {
		t.Skip("sed is absent")
	}
	bin := t.TempDir()
	for _, step := range []struct{ install, want string }{{"sed", `^wanted=1\.[\d.]+\n$`}, {"go", `^$`}} {
		if err := os.Symlink(sed, filepath.Join(bin, step.install)); err != nil {
			t.Fatal(err)
		}
		out := filepath.Join(t.TempDir(), "out")
		cmd := exec.CommandContext(t.Context(), "sh", "-c", action.JSON().Get("runs", "steps").Index(0).Get("run").Str())
		cmd.Env = []string{"PATH=" + bin, "GITHUB_ACTION_PATH=" + folder, "GITHUB_OUTPUT=" + out}
		got := finish(t, cmd, "")
		if outputs, _ := os.ReadFile(out); !regexp.MustCompile(step.want).Match(outputs) {
			t.Errorf("with %s: %q, %+v", step.install, outputs, got)
		}
	}
}

type actionComment struct {
	ID   int    `json:"id"`
	Body string `json:"body"`
	User struct {
		Login string `json:"login"`
		Type  string `json:"type"`
	} `json:"user"`
}

// actionAPI stands in for the comments of pull request 7 on GitHub. The token
// "write" may change them, and "read" may not.
type actionAPI struct {
	mu       sync.Mutex
	comments []actionComment
}

func (a *actionAPI) add(kind, body string) {
	c := actionComment{ID: len(a.comments) + 1, Body: body}
	c.User.Login, c.User.Type = "someone", kind
	a.comments = append(a.comments, c)
}

func (a *actionAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	var sent actionComment
	json.NewDecoder(r.Body).Decode(&sent)
	request, token := r.Method+" "+strings.TrimPrefix(r.URL.Path, "/repos/o/r/issues"), r.Header.Get("Authorization")
	id, err := strconv.Atoi(strings.TrimPrefix(request, "PATCH /comments/"))
	switch {
	case request == "GET /7/comments" && token != "":
		size, _ := strconv.Atoi(r.FormValue("per_page"))
		page, _ := strconv.Atoi(r.FormValue("page"))
		json.NewEncoder(w).Encode(a.comments[min((page-1)*size, len(a.comments)):min(page*size, len(a.comments))])
	case token != "Bearer write":
		w.WriteHeader(http.StatusForbidden)
	case request == "POST /7/comments":
		a.add("Bot", sent.Body)
	case err == nil:
		a.comments[id-1].Body = sent.Body
	default:
		w.WriteHeader(http.StatusForbidden)
	}
}

func TestActionKeepsOneComment(t *testing.T) {
	const marker = "<!-- mcpreel:drift -->\n"
	api := &actionAPI{}
	const impostors = 150 // more than a page
	for range impostors {
		api.add("User", marker+"an impostor")
	}
	server := httptest.NewServer(api)
	defer server.Close()
	dir := t.TempDir()
	for _, c := range []struct {
		token, key, text string
		want             []string
	}{
		{"read", "drift", "a fork", nil},
		{"", "drift", "no token", nil},
		{"write", "drift", "first", []string{marker + "first"}},
		{"write", "drift", "## \"second\" $HOME\n\\n", []string{marker + "## \"second\" $HOME\n\\n"}},
		{"write", "drift", "third", []string{marker + "third"}},
		{"write", "a-->b", "other", []string{marker + "third", "<!-- mcpreel:a___b -->\nother"}},
	} {
		os.WriteFile(filepath.Join(dir, "report.md"), []byte(c.text), 0o666)
		got := actionScript(t, dir, "comment.sh", "GITHUB_API_URL="+server.URL, "GITHUB_REPOSITORY=o/r", "PULL_REQUEST=7",
			"MARKDOWN=report.md", "INPUT_TOKEN="+c.token, "INPUT_COMMENT_KEY="+c.key)
		var bodies []string
		api.mu.Lock()
		for _, comment := range api.comments[impostors:] {
			bodies = append(bodies, comment.Body)
		}
		api.mu.Unlock()
		if got.status != 0 || !slices.Equal(bodies, c.want) || strings.Contains(got.stdout, "::notice") != (c.want == nil) {
			t.Fatalf("%s: %+v\ncomments: %q", c.text, got, bodies)
		}
	}
}
