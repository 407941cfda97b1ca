package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

func init() { programs["replay-tap"] = replayTap }

// replayTap runs a command, and appends each line that passes to a file, behind
// ">" for the client's and "<" for the server's.
func replayTap() {
	log, err := os.OpenFile(os.Args[1], os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		panic(err)
	}
	tee := func(mark string, w io.Writer) *jsonrpc.Lines {
		return &jsonrpc.Lines{Line: func(line []byte) {
			fmt.Fprintf(log, "%s%s\n", mark, line)
			fmt.Fprintf(w, "%s\n", line)
		}}
	}
	cmd := exec.Command(os.Args[2], os.Args[3:]...)
	in, _ := cmd.StdinPipe()
	cmd.Stdout, cmd.Stderr = tee("<", os.Stdout), os.Stderr
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if err := cmd.Start(); err != nil {
		panic(err)
	}
	go func() { cmd.Process.Signal(<-signals) }()
	go func() {
		tee(">", in).Drain(os.Stdin)
		in.Close()
	}()
	cmd.Wait()
}

// replayed is a message of a server, with what a check of it needs.
type replayed struct {
	jsonrpc.Message
	// method is that of the request that it answers.
	method, revision string
}

// replayRun runs a script against mcpreel, and returns its results and the
// messages that it saw.
func replayRun(t *testing.T, script replayScript, legacy bool, args ...string) (map[string]string, []replayed) {
	t.Helper()
	log := filepath.Join(t.TempDir(), "log")
	results := script(t, legacy, append([]string{"replay-tap", log, "mcpreel"}, args...)...)
	var seen []replayed
	methods, inUse := map[string]string{}, ""
	for line := range strings.Lines(string(replayMust(os.ReadFile(log))(t))) {
		m := jsonrpc.Split(replayMust(ljson.Parse([]byte(line[1:])))(t))
		inUse = cmp.Or(revision.Of(m.Params), m.Result.Get("protocolVersion").Str(), inUse)
		if line[0] == '<' {
			seen = append(seen, replayed{m, methods[jsonrpc.IDKey(m.ID)], inUse})
		} else if m.IsRequest() {
			methods[jsonrpc.IDKey(m.ID)] = m.Method
		}
	}
	return results, seen
}

// replayReport returns the flags of a strict replay, and fails the test if that
// reports anything.
func replayReport(t *testing.T) []string {
	path := filepath.Join(t.TempDir(), "misses")
	t.Cleanup(func() {
		if text, err := os.ReadFile(path); err != nil || len(text) > 0 {
			t.Errorf("the report: %v\n%s", err, text)
		}
	})
	return []string{"--strict", "--report", path}
}

// replayTranscript spells what a client saw: the answers to its calls, and all
// else, each in order. Where a timer's notice fell among the answers, and how
// often a task was polled, is chance. A server's own ids are its own affair.
func replayTranscript(seen []replayed) []string {
	var answers, others []string
	for _, m := range seen {
		text := string(m.Raw.Without("id").Canonical())
		switch {
		case !m.IsResponse():
			others = append(others, text)
		case m.method != revision.Listen && (len(answers) == 0 || m.method != revision.GetTask || answers[len(answers)-1] != text):
			answers = append(answers, text)
		}
	}
	return append(answers, others...)
}

// checkReplayOf records a script against a server. The replay must give that
// script the same messages, and the same results in the other era.
func checkReplayOf(t *testing.T, script replayScript, legacy, crossEra bool, server ...string) {
	path := filepath.Join(t.TempDir(), "c.json")
	want, recorded := replayRun(t, script, legacy, append([]string{"record", path, "--"}, server...)...)
	if len(want) < 12 || !slices.ContainsFunc(recorded, func(m replayed) bool { return m.IsRequest() || m.Result.Get("inputRequests").Exists() }) {
		t.Fatalf("the script called only %d tools, or was asked nothing", len(want))
	}
	got, seen := replayRun(t, script, legacy, append([]string{"replay", path}, replayReport(t)...)...)
	if a, b := replayTranscript(seen), replayTranscript(recorded); !slices.Equal(a, b) || !maps.Equal(got, want) {
		i := 0
		for i < min(len(a), len(b)) && a[i] == b[i] {
			i++
		}
		t.Errorf("message %d of %d\nreplayed %.600s\nrecorded %.600s", i, len(b), a[i:], b[i:])
	}
	t.Logf("%d tools, %d messages", len(want), len(recorded))
	if !crossEra {
		return
	}
	t.Run("other era", func(t *testing.T) {
		wasModern := revision.IsModern(recorded[len(recorded)-1].revision)
		args := append([]string{"replay", path}, replayReport(t)...)
		if !wasModern {
			args = append(args, "--protocol", revision.Latest)
		}
		got, seen := replayRun(t, script, wasModern, args...)
		for tool, result := range want {
			if got[tool] != result {
				t.Errorf("%s\ngot  %.400s\nwant %.400s", tool, got[tool], result)
			}
		}
		if revision.IsModern(seen[len(seen)-1].revision) == wasModern {
			t.Error("the client stayed in its era")
		}
		testkit.Shared(t)
		for _, m := range seen {
			if err := testkit.CheckServerMessage(m.revision, m.method, m.Message); err != nil {
				t.Error(err)
			}
		}
	})
}

func TestReplayServesAnotherSDKInAnotherEra(t *testing.T) {
	path := filepath.Join(t.TempDir(), "c.json")
	replayRun(t, replayWithGoSDK, false, "record", path, "--", testkit.GoSDKServer(t))
	got, _ := replayRun(t, replayWithMCPGo, true, append([]string{"replay", path}, replayReport(t)...)...)
	if text := got["test_input_required_result_multi_round"]; !strings.Contains(text, "Ann likes blue") {
		t.Errorf("got %s", text)
	}
}

func TestReplayIsTheGoSDKServer(t *testing.T) {
	for name, script := range map[string]replayScript{"go-sdk": replayWithGoSDK, "mcp-go": replayWithMCPGo} {
		for era, legacy := range map[string]bool{"legacy": true, "modern": false} {
			t.Run(name+" "+era, func(t *testing.T) {
				t.Parallel()
				checkReplayOf(t, script, legacy, true, testkit.GoSDKServer(t))
			})
		}
	}
}
