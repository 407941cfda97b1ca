package main

import (
	"bufio"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
)

func init() {
	programs["puppet"] = puppetServer
	programs["puppet-cat"] = func() { io.Copy(os.Stdout, os.Stdin) }
}

// puppetOrder is the params of a request to the puppet, a server that does as it
// is told. Unless it is told to write something else, it answers with Text.
type puppetOrder struct {
	Text   string   `json:"text,omitempty"`
	Repeat int      `json:"repeat,omitempty"`
	Write  []string `json:"write,omitempty"` // in hex, one write each
	Stderr int      `json:"stderr,omitempty"`
	Exit   int      `json:"exit,omitempty"`
	AtEOF  bool     `json:"atEOF,omitempty"` // answer only when stdin has ended
	Flood  int      `json:"flood,omitempty"` // notifications before the answer
}

func puppetServer() {
	var late []string
	lines := jsonrpc.Lines{Line: func(line []byte) {
		messages, _, _ := jsonrpc.Parse(line)
		for _, m := range messages {
			var order puppetOrder
			json.Unmarshal(m.Params, &order)
			os.Stderr.WriteString(strings.Repeat("e", order.Stderr))
			for _, chunk := range order.Write {
				data, _ := hex.DecodeString(chunk)
				os.Stdout.Write(data)
			}
			for i := range order.Flood {
				fmt.Printf(`{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":%d}}`+"\n", i)
			}
			answer := fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":{"text":%s}}`+"\n", m.ID, ljson.NewString(strings.Repeat(order.Text, max(order.Repeat, 1))))
			switch {
			case order.Exit != 0:
				os.Exit(order.Exit)
			case order.AtEOF:
				late = append(late, answer)
			case order.Text != "":
				os.Stdout.WriteString(answer)
			}
		}
	}}
	lines.Drain(os.Stdin)
	os.Stdout.WriteString(strings.Join(late, ""))
	status, _ := strconv.Atoi(os.Getenv("PUPPET_STATUS"))
	os.Exit(status)
}

func puppetWrites(chunks ...string) puppetOrder {
	var order puppetOrder
	for _, chunk := range chunks {
		order.Write = append(order.Write, hex.EncodeToString([]byte(chunk)))
	}
	return order
}

func (o puppetOrder) request(id any) string {
	params, _ := json.Marshal(o)
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%v,"method":"x/do","params":%s}`+"\n", id, params)
}

// puppetHost is a host that has started mcpreel, and talks to it line by line.
type puppetHost struct {
	t      testing.TB
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Reader
	stderr strings.Builder
}

func startPuppetHost(t testing.TB, command ...string) *puppetHost {
	t.Helper()
	h := &puppetHost{t: t, cmd: exec.CommandContext(t.Context(), command[0], command[1:]...)}
	h.cmd.Stderr = &h.stderr
	h.stdin, _ = h.cmd.StdinPipe()
	stdout, _ := h.cmd.StdoutPipe()
	h.stdout = bufio.NewReader(stdout)
	if err := h.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return h
}

func recordPuppet(t testing.TB, path string, flags ...string) *puppetHost {
	t.Helper()
	return startPuppetHost(t, append(append([]string{"mcpreel", "record", path}, flags...), "--", "puppet")...)
}

// ask sends a request, and returns the next line.
func (h *puppetHost) ask(request string) string {
	io.WriteString(h.stdin, request)
	line, _ := h.stdout.ReadString('\n')
	return line
}

// say has the puppet answer with text.
func (h *puppetHost) say(text string) {
	h.t.Helper()
	if line := h.ask(puppetOrder{Text: text}.request(1)); !strings.Contains(line, text) {
		h.t.Errorf("asked for %q, got %q", text, line)
	}
}

// wait returns the exit status. It also waits for all that hold mcpreel's stderr,
// which every process that the server started does.
func (h *puppetHost) wait() int {
	status, err := statusOf(h.cmd.Wait())
	if err != nil {
		h.t.Error(err)
	}
	return status
}

func (h *puppetHost) leave() int {
	h.stdin.Close()
	return h.wait()
}

func (h *puppetHost) kill() {
	h.cmd.Process.Kill()
	h.wait()
}

func puppetCassette(t testing.TB) string { return filepath.Join(t.TempDir(), "c.json") }

func puppetOpen(t testing.TB, path string) *cassette.Cassette {
	t.Helper()
	c, err := cassette.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// puppetTexts returns the texts of all recorded answers.
func puppetTexts(t testing.TB, path string) (texts []string) {
	t.Helper()
	for _, s := range puppetOpen(t, path).Sessions {
		for _, e := range s.Exchanges {
			if e.Response.Exists() {
				texts = append(texts, e.Result().Get("text").Str())
			}
		}
	}
	return texts
}
