package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

// showFollower is a running show --follow.
type showFollower struct {
	t     *testing.T
	cmd   *exec.Cmd
	lines *bufio.Reader
	seen  string
}

func showFollow(t *testing.T, args ...string) *showFollower {
	if runtime.GOOS == "windows" {
		t.Skip("needs SIGINT")
	}
	cmd := exec.CommandContext(t.Context(), "mcpreel", append([]string{"show", "--follow"}, args...)...)
	out, err := cmd.StdoutPipe()
	if cmd.Stderr = cmd.Stdout; err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	return &showFollower{t: t, cmd: cmd, lines: bufio.NewReader(out)}
}

// await reads up to the next line that has the text.
func (f *showFollower) await(text string) {
	f.t.Helper()
	for line := ""; !strings.Contains(line, text); f.seen += line {
		var err error
		if line, err = f.lines.ReadString('\n'); err != nil {
			f.t.Fatalf("no %q in:\n%s", text, f.seen)
		}
	}
}

// stop interrupts it, and returns all that it printed.
func (f *showFollower) stop() string {
	f.t.Helper()
	f.cmd.Process.Signal(os.Interrupt)
	rest, _ := io.ReadAll(f.lines)
	if err := f.cmd.Wait(); err != nil {
		f.t.Errorf("after SIGINT: %v", err)
	}
	return f.seen + string(rest)
}

func TestShowFollow(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "c.json")
	text, errors := showFollow(t, path), showFollow(t, path, "--errors", "--format", "ndjson")
	text.await("waiting for a recorder")
	errors.await("waiting for a recorder")
	// The second run repeats the first, so it never reaches the cassette.
	for range 2 {
		recorder := exec.CommandContext(t.Context(), "mcpreel", "record", path, "--", testkit.GoSDKServer(t))
		session, err := mcp.NewClient(&mcp.Implementation{Name: "host"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: recorder}, nil)
		if err != nil {
			t.Fatal(err)
		}
		session.CallTool(t.Context(), &mcp.CallToolParams{Name: "test_error_handling"})
		text.await("✗ tools/call test_error_handling")
		errors.await(`"tool":"test_error_handling"`)
		session.CallTool(t.Context(), &mcp.CallToolParams{Name: "test_simple_text"})
		session.Close()
		text.await("test_simple_text")
	}
	if all := text.stop(); strings.Count(all, "tools/call") != 4 || strings.Count(all, "session ") != 2 {
		t.Errorf("want each call once, in two sessions:\n%s", all)
	}
	if all := errors.stop(); strings.Count(all, `{"number"`) != 2 {
		t.Errorf("want two errors:\n%s", all)
	}

	// A later follower prints what is stored, and a session that it had no time to see.
	late := showFollow(t, path)
	late.await("test_simple_text")
	if err := os.WriteFile(path, []byte(`{"mcpreel":1,"sessions":[{"exchanges":[{"request":{"method":"brief/call"}}]}]}`), 0o666); err != nil {
		t.Fatal(err)
	}
	late.await("brief/call")
	late.stop()
}

func TestShowFollowPrintsACallThatHangs(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "c.json")
	follower := showFollow(t, path)
	host := recordPuppet(t, path)
	host.say("ready")
	io.WriteString(host.stdin, puppetOrder{Text: "late", AtEOF: true}.request(2))
	follower.await(`2   x/do {"text":"late","atEOF":true} → open`)
	host.stdin.Close()
	follower.await(`2   x/do {"text":"late","atEOF":true} → {"text":"late"}`)
	follower.stop()
	host.wait()
}
