package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

func replayCall(text string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":{"text":%q}}}`+"\n", text)
}

// replayEchoes writes a cassette in which a tool echoes each text.
func replayEchoes(t testing.TB, texts ...string) string {
	var exchanges []string
	for _, text := range texts {
		exchanges = append(exchanges, fmt.Sprintf(`{"request":{"method":"tools/call","params":{"name":"echo","arguments":{"text":%q}}},`+
			`"response":{"result":{"content":[{"type":"text","text":%[1]q}]}}}`, text))
	}
	path := filepath.Join(t.TempDir(), "c.json")
	if err := os.WriteFile(path, []byte(`{"mcpreel":1,"sessions":[{"exchanges":[`+strings.Join(exchanges, ",")+`]}]}`), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// replayStart starts a program, and returns a function that makes one round trip.
func replayStart(t testing.TB, command ...string) (*exec.Cmd, func(request string) string) {
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { cmd.Wait() })
	lines := bufio.NewReader(out)
	return cmd, func(request string) string {
		io.WriteString(in, request)
		line, err := lines.ReadString('\n')
		if err != nil {
			t.Fatal(err)
		}
		return line
	}
}

func TestReplayReportsBeforeItAnswersAndWhenSignalled(t *testing.T) {
	report := filepath.Join(t.TempDir(), "report")
	cmd, roundTrip := replayStart(t, "mcpreel", "replay", replayEchoes(t, "a"), "--strict", "--report", report)
	roundTrip(replayCall("b"))
	if text := string(replayMust(os.ReadFile(report))(t)); !strings.Contains(text, "replay-miss") {
		t.Errorf("the client has its error, and the report holds %q", text)
	}
	if runtime.GOOS == "windows" {
		t.Skip("no SIGTERM")
	}
	cmd.Process.Signal(syscall.SIGTERM)
	status, _ := statusOf(cmd.Wait())
	if text := string(replayMust(os.ReadFile(report))(t)); status != 1 || !strings.Contains(text, "replay-unused") {
		t.Errorf("exit status %d, and the report holds %q", status, text)
	}
}

func TestReplayTakesBytesAsHostsSendThem(t *testing.T) {
	huge := strings.Repeat("é", 4<<20)
	input := "\uFEFF" + strings.TrimSpace(replayCall("a")) + "\r\n\r\n" + replayCall(huge) + strings.TrimSpace(replayCall("a"))
	got := finish(t, exec.CommandContext(t.Context(), "mcpreel", "replay", replayEchoes(t, "a", huge), "--strict"), input)
	answer := func(text string) string {
		return `{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"` + text + "\"}]}}\n"
	}
	if got.status != 0 || got.stdout != answer("a")+answer(huge)+answer("a") {
		t.Errorf("exit status %d\n%.200s\n%.200s", got.status, got.stdout, got.stderr)
	}
}
