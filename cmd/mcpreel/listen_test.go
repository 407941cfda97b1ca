package main

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// listenProcess is mcpreel, running with --listen.
type listenProcess struct {
	// url is what it said that it listens on.
	url string

	t          testing.TB
	cmd        *exec.Cmd
	stdoutPath string
	wait       func() outcome
}

// listenStart runs mcpreel with variables added to its environment, and returns
// when it is listening. It is killed when the test ends.
func listenStart(t testing.TB, env []string, args ...string) *listenProcess {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("a listener is stopped with SIGTERM")
	}
	p := &listenProcess{t: t, cmd: exec.Command("mcpreel", args...), stdoutPath: filepath.Join(t.TempDir(), "stdout")}
	stdout, err := os.Create(p.stdoutPath)
	if err != nil {
		t.Fatal(err)
	}
	defer stdout.Close()
	p.cmd.Env, p.cmd.Stdout = append(os.Environ(), env...), stdout
	pipe, _ := p.cmd.StderrPipe()
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	var stderr strings.Builder
	lines, drained := bufio.NewReader(io.TeeReader(pipe, &stderr)), make(chan struct{})
	for found := false; !found && err == nil; {
		var line string
		line, err = lines.ReadString('\n')
		p.url, found = strings.CutPrefix(strings.TrimSpace(line), "listening on ")
	}
	go func() { io.Copy(io.Discard, lines); close(drained) }()
	p.wait = sync.OnceValue(func() outcome {
		<-drained
		status, _ := statusOf(p.cmd.Wait())
		return outcome{p.stdout(), stderr.String(), status}
	})
	t.Cleanup(func() { p.kill() })
	if err != nil {
		t.Fatalf("mcpreel %q did not listen: %+v", args, p.wait())
	}
	return p
}

// stdout returns what it has printed so far.
func (p *listenProcess) stdout() string {
	text, _ := os.ReadFile(p.stdoutPath)
	return string(text)
}

// stop ends it with SIGTERM, and checks its exit status.
func (p *listenProcess) stop(status int) outcome {
	p.t.Helper()
	p.cmd.Process.Signal(syscall.SIGTERM)
	got := p.wait()
	if got.status != status {
		p.t.Fatalf("mcpreel %q: exit status %d, want %d\n%s", p.cmd.Args[1:], got.status, status, got.stderr)
	}
	return got
}

func (p *listenProcess) kill() {
	p.cmd.Process.Kill()
	p.wait()
}

func TestEveryListenerRefusesAForeignHostOrOrigin(t *testing.T) {
	upstream := httpSDKServer(t, "legacy")
	path := filepath.Join(t.TempDir(), "c.json")
	mcpreel(t, 0, "snapshot", path, "--url", upstream)
	for _, args := range [][]string{{"record", path, "--url", upstream}, {"record", path, "--", "mcpreel", "sample-server"}, {"replay", path}} {
		p := listenStart(t, nil, append([]string{args[0], "--listen", "0", "--allow-host", "dev.example", "--allow-origin", "https://app.example"}, args[1:]...)...)
		for _, c := range []struct {
			host, origin string
			want         int
		}{{"other.example", "", 403}, {"", "https://other.example", 403}, {"dev.example:1", "https://app.example", 200}, {"", "", 200}} {
			req := httpPost(p.url, httpInitialize)
			if req.Host = c.host; c.origin != "" {
				req.Header.Set("Origin", c.origin)
			}
			resp, err := http.DefaultClient.Do(req)
			if err != nil {
				t.Fatal(err)
			}
			if resp.Body.Close(); resp.StatusCode != c.want {
				t.Errorf("%q with Host %q and Origin %q: got %d", args, c.host, c.origin, resp.StatusCode)
			}
		}
		if said := p.stop(0).stderr; !strings.Contains(said, "--allow-host") || !strings.Contains(said, "--allow-origin") {
			t.Errorf("%q said %s", args, said)
		}
	}
}
