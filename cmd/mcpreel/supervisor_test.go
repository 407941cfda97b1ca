package main

import (
	"crypto/rand"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// supervisedCall makes one call through a process of its own, and returns the answer and
// what the process told its supervisor.
func supervisedCall(t *testing.T, dir, mode, tool string, server ...string) (answer, said string) {
	t.Helper()
	supervisor := listenAsSupervisor(t)
	cmd := exec.Command("mcpreel", append([]string{"call", tool, "--", "mcpreel", "run", "c.reel", "--session=s", "--server-name=c",
		"--calls=" + mode + ".ndjson", "--supervisor=" + supervisor.Addr().String(), "--"}, server...)...)
	cmd.Dir, cmd.Env = dir, append(cmd.Environ(), "MCPREEL_MODE="+mode, "MCPREEL_RUN=1")
	answer = finish(t, cmd, "").stdout
	text, _ := io.ReadAll(acceptProcess(t, supervisor))
	return answer, string(text)
}

func listenAsSupervisor(t *testing.T) net.Listener {
	supervisor, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { supervisor.Close() })
	return supervisor
}

func acceptProcess(t *testing.T, supervisor net.Listener) *net.TCPConn {
	conn, err := supervisor.Accept()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn.(*net.TCPConn)
}

func TestSupervisedProcessesGoOnWhereTheLastStopped(t *testing.T) {
	dir := t.TempDir()
	steps := [][2]string{{"read", "old"}, {"read", "old"}, {"write", "done"}, {"read", "new"}}
	for _, mode := range []string{"record", "replay"} {
		for i, step := range steps {
			stubs := filepath.Join(t.TempDir(), "stubs.yaml")
			if err := os.WriteFile(stubs, []byte("stubs: [{call: "+step[0]+", returns: "+step[1]+"}]"), 0o666); err != nil {
				t.Fatal(err)
			}
			answer, said := supervisedCall(t, dir, mode, step[0], "mcpreel", "replay", "--stubs", stubs)
			if !strings.Contains(answer, `"`+step[1]+`"`) {
				t.Errorf("%s, step %d: got %s, want %s", mode, i, answer, step[1])
			}
			// Each process lacks just the call of the other tool.
			if unused := strings.Count(said, "never made"); !strings.HasPrefix(said, `{"server":"c"}`+"\n{") || (unused == 1) != (mode == "replay") {
				t.Errorf("%s, step %d: the supervisor got %s", mode, i, said)
			}
		}
	}
	if _, said := supervisedCall(t, t.TempDir(), "replay", "read", "none"); !strings.Contains(said, `{"error":"c.reel: `) {
		t.Errorf("with no cassette, the supervisor got %s", said)
	}
}

func TestASupervisedProcessEndsCleanly(t *testing.T) {
	t.Run("kept by its client", func(t *testing.T) { endsCleanly(t, func(_ *os.Process, conn *net.TCPConn) { conn.CloseWrite() }) })
	t.Run("killed by its client", func(t *testing.T) { endsCleanly(t, func(p *os.Process, _ *net.TCPConn) { p.Kill() }) })
}

func endsCleanly(t *testing.T, end func(*os.Process, *net.TCPConn)) {
	supervisor, calls := listenAsSupervisor(t), filepath.Join(t.TempDir(), "calls")
	cmd := exec.Command("mcpreel", "run", filepath.Join(t.TempDir(), "c.reel"), "--server-name=c", "--calls="+calls,
		"--supervisor="+supervisor.Addr().String(), "--", "mcpreel", "sample-server")
	cmd.Env = append(cmd.Environ(), "MCPREEL_MODE=record")
	stdin, _ := cmd.StdinPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer cmd.Wait()
	defer stdin.Close()
	conn := acceptProcess(t, supervisor)
	end(cmd.Process, conn)
	said, _ := io.ReadAll(conn)
	if log, _ := os.ReadFile(calls); string(said) != "{\"server\":\"c\"}\n{}\n" || !strings.Contains(string(log), `"end":true`) {
		t.Errorf("the supervisor got %q, and the log has %q", said, log)
	}
}

func TestASupervisorIsALoopbackAddress(t *testing.T) {
	got := mcpreel(t, 2, "replay", "c.json", "--calls=calls", "--server-name=c", "--supervisor=8080")
	if !strings.Contains(got.stderr, "no loopback address") {
		t.Error(got.stderr)
	}
}

// supervised runs `mcpreel run` for a test, and returns what the client and the test got.
func supervised(t *testing.T, dir, mode, input string, flags ...string) (answers, said string) {
	t.Helper()
	supervisor := listenAsSupervisor(t)
	args := append([]string{"run", "c.reel", "--session=s", "--server-name=c", "--calls=" + mode + ".ndjson", "--supervisor=" + supervisor.Addr().String()}, flags...)
	cmd := exec.Command("mcpreel", append(args, "--", "mcpreel", "sample-server")...)
	cmd.Dir, cmd.Env = dir, append(cmd.Environ(), "MCPREEL_MODE="+mode, "MCPREEL_RUN="+rand.Text())
	answers = finish(t, cmd, input).stdout
	text, _ := io.ReadAll(acceptProcess(t, supervisor))
	return answers, string(text)
}

func TestASupervisedRecordingHasTheFaultsOfItsReplay(t *testing.T) {
	const input = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"a","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_forecast","arguments":{"city":"Oslo"}}}
{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}
`
	for fault, want := range map[string]string{"tool-error=broken": "broken", "hang": "", "delay=1h": "", "disconnect": ""} {
		dir := t.TempDir()
		for _, mode := range []string{"record", "replay"} {
			answers, said := supervised(t, dir, mode, input, "--fault="+fault)
			log, _ := os.ReadFile(filepath.Join(dir, mode+".ndjson"))
			if !strings.Contains(answers, want) || strings.Contains(answers, "Oslo") || said != "{\"server\":\"c\"}\n{}\n" || strings.Count(string(log), `"synthetic"`) != 1 {
				t.Errorf("%s, %s: the client got %s, the test %s, and the log has %s", fault, mode, answers, said, log)
			}
		}
	}
	uncancelled := input[:strings.LastIndex(input, `{"jsonrpc"`)]
	dir := t.TempDir()
	if answers, _ := supervised(t, dir, "record", uncancelled, "--fault=delay=1ms"); !strings.Contains(answers, "Oslo") {
		t.Errorf("a delayed call got %s", answers)
	}
	// The test's only call no longer reaches the server, so recording it again drops that call.
	listing := uncancelled + `{"jsonrpc":"2.0","id":2,"method":"tools/list"}` + "\n"
	supervised(t, dir, "record", listing, "--fault=tool-error")
	if _, said := supervised(t, dir, "replay", listing, "--fault=tool-error"); strings.Contains(said, "never made") {
		t.Errorf("after a new recording, the test got %s", said)
	}
}

func TestASupervisorIsToldOfAWrongArgument(t *testing.T) {
	for flag, want := range map[string]string{"--match nearest": "unknown flag", "nearest": "unexpected argument"} {
		if _, said := supervised(t, t.TempDir(), "replay", "", flag); !strings.Contains(said, want) {
			t.Errorf("%s: the test got %s", flag, said)
		}
	}
}
