//go:build linux

package bench

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

var (
	binaries string
	ourCPUs  unix.CPUSet
)

func TestMain(m *testing.M) {
	unix.SchedGetaffinity(0, &ourCPUs)
	status := m.Run()
	if binaries != "" {
		os.RemoveAll(binaries)
	}
	os.Exit(status)
}

var build = sync.OnceValue(func() (err error) {
	if binaries, err = os.MkdirTemp("", "mcpreel-bench-"); err != nil {
		return err
	}
	cmd := exec.Command("go", "build", "-o", binaries, "./cmd/mcpreel", "./internal/dev/bench/baseline", "./internal/dev/bench/opener", "./internal/dev/bench/meter")
	cmd.Dir, cmd.Env, cmd.Stderr = testkit.Root(), append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	return cmd.Run()
})

func program(b *testing.B, name string) string {
	if err := build(); err != nil {
		b.Fatal(err)
	}
	return filepath.Join(binaries, name)
}

// serverEverything skips the benchmark unless the interop tools are installed.
func serverEverything(b *testing.B) string {
	if os.Getenv("MCPREEL_INTEROP") == "" {
		b.Skip("run `. .ci/tools` first")
	}
	return testkit.NodeProgram(b, "mcp-server-everything")
}

const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}` + "\n"

const initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n"

// simpleCall is a small call to the go-sdk server.
func simpleCall(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"test_simple_text","arguments":{}}}`+"\n", id)
}

// stdio is a running server, or whatever stands for one.
type stdio struct {
	b      *testing.B
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Reader
}

func start(b *testing.B, command ...string) *stdio {
	s := &stdio{b: b, cmd: exec.CommandContext(b.Context(), command[0], command[1:]...)}
	// As in a host, there is a secret to look for in every message.
	s.cmd.Env = append(os.Environ(), "BENCH_API_KEY=k7Jq2ZpX9wLm4RtY")
	s.stdin, _ = s.cmd.StdinPipe()
	stdout, _ := s.cmd.StdoutPipe()
	s.stdout = bufio.NewReaderSize(stdout, 1<<20)
	if err := s.cmd.Start(); err != nil {
		b.Fatal(err)
	}
	return s
}

// ask returns once the answer has come, and fails on an error.
func (s *stdio) ask(request string) {
	io.WriteString(s.stdin, request)
	for {
		line, err := s.stdout.ReadString('\n')
		if err != nil || strings.Contains(line, `"error":{`) {
			s.b.Fatalf("%s: %q, %v", s.cmd, line, err)
		}
		if strings.Contains(line, `"id":`) {
			return
		}
	}
}

func (s *stdio) greet() *stdio {
	s.ask(initialize)
	io.WriteString(s.stdin, initialized)
	return s
}

func (s *stdio) stop() {
	s.stdin.Close()
	s.cmd.Wait()
}

// listening starts a listener, and returns its address.
func listening(b *testing.B, command ...string) string {
	cmd := exec.Command(command[0], command[1:]...)
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		cmd.Process.Signal(syscall.SIGTERM)
		cmd.Wait()
	})
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	_, address, ok := strings.Cut(strings.TrimSpace(line), "listening on ")
	if !ok {
		b.Fatalf("%s printed %q", cmd, line)
	}
	return address
}

func timed(work func()) time.Duration {
	begin := time.Now()
	work()
	return time.Since(begin)
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2].Nanoseconds()) / 1000
}

// versus times ours and the baseline in turns of so many runs, so that both meet
// the same machine, and reports their medians.
func versus(b *testing.B, turn int, ours, baseline func() time.Duration) {
	var times [2][]time.Duration
	for b.Loop() {
		for side, work := range []func() time.Duration{ours, baseline} {
			for range turn {
				times[side] = append(times[side], work())
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(times[0]), "µs-mcpreel")
	b.ReportMetric(median(times[1]), "µs-baseline")
	b.ReportMetric(median(times[0])/median(times[1]), "ratio")
}

// pin moves all of our threads to the nth of our CPUs, until the benchmark ends.
// A process that is started meanwhile stays there. Left alone, the scheduler puts
// a client and a server on one CPU or on two as it pleases, and waking another
// CPU takes longer than all the work of a replay.
func pin(b *testing.B, nth int) {
	move := func(set *unix.CPUSet) {
		threads, _ := os.ReadDir("/proc/self/task")
		for _, thread := range threads {
			id, _ := strconv.Atoi(thread.Name())
			unix.SchedSetaffinity(id, set)
		}
	}
	var one unix.CPUSet
	for cpu, seen := 0, 0; one.Count() == 0; cpu++ {
		if nth >= ourCPUs.Count() {
			b.Skip("too few CPUs")
		}
		if ourCPUs.IsSet(cpu) {
			if seen++; seen > nth {
				one.Set(cpu)
			}
		}
	}
	move(&one)
	b.Cleanup(func() { move(&ourCPUs) })
}

// resident returns a figure from a process's status, such as VmRSS, in MB.
func resident(b *testing.B, pid int, field string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), field+":")
	var kilobytes float64
	if _, err := fmt.Sscan(rest, &kilobytes); err != nil {
		b.Fatal(err)
	}
	return kilobytes * 1024 / 1e6
}
