//go:build linux

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/recording/journal"
	"github.com/mcpreel/mcpreel/internal/sample"
)

// echoCall is the i-th of many different calls to the sample server.
func echoCall(i int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"echo","arguments":{"message":"message number %d of the run"}}}`+"\n", i+2, i)
}

// converse makes n different calls.
func converse(s *stdio, n int) {
	s.greet().ask(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}` + "\n")
	for i := range n {
		s.ask(echoCall(i))
	}
}

func recordSample(b *testing.B, path string) *stdio {
	return start(b, program(b, "mcpreel"), "record", path, "--", program(b, "mcpreel"), sample.Verb)
}

// execute runs a command to its end, and returns its time and peak memory in MB.
func execute(b *testing.B, input string, command ...string) (time.Duration, float64) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), os.Stderr
	took := timed(func() {
		if err := cmd.Run(); err != nil {
			b.Fatal(cmd, err)
		}
	})
	return took, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
}

// BenchmarkOpen opens 100 MB of small exchanges, which cost the most per byte.
func BenchmarkOpen(b *testing.B) {
	path := filepath.Join(b.TempDir(), "c.json")
	s := recordSample(b, path)
	converse(s, 1000)
	s.stop()
	c, err := cassette.Open(path)
	if err != nil {
		b.Fatal(err)
	}
	c.Sessions = slices.Repeat(c.Sessions, 100e6/len(c.Bytes())+1)
	if err := c.Save(path); err != nil {
		b.Fatal(err)
	}
	var peak float64
	versus(b, 1, func() time.Duration {
		took, memory := execute(b, "", program(b, "opener"), "cassette", path)
		peak = max(peak, memory)
		return took
	}, func() time.Duration {
		took, _ := execute(b, "", program(b, "opener"), "json", path)
		return took
	})
	info, _ := os.Stat(path)
	b.ReportMetric(peak*1e6/float64(info.Size()), "memory/size")
}

// BenchmarkScale reports, for each verb, the time for 100,000 exchanges over the
// time for 10,000, from exec to exit, and the same for one lookup.
func BenchmarkScale(b *testing.B) {
	mcpreel := program(b, "mcpreel")
	times := map[string]*[2][]time.Duration{"record": {}, "rerecord": {}, "replay": {}, "diff": {}, "show": {}}
	sizes := [2]int{10_000, 100_000}
	var paths [2]string
	for b.Loop() {
		for size, n := range sizes {
			note := func(name string, took time.Duration) { times[name][size] = append(times[name][size], took) }
			path := filepath.Join(b.TempDir(), "c.json")
			for _, name := range []string{"record", "rerecord"} {
				note(name, timed(func() {
					s := recordSample(b, path)
					converse(s, n)
					s.stop()
				}))
			}
			paths[size] = path
			var requests strings.Builder
			requests.WriteString(initialize + initialized)
			for i := range n {
				requests.WriteString(echoCall(i))
			}
			for range 5 {
				for name, args := range map[string][]string{"replay": {mcpreel, "replay", "--strict", path}, "diff": {mcpreel, "diff", path, path}, "show": {mcpreel, "show", path}} {
					took, _ := execute(b, requests.String(), args...)
					note(name, took)
				}
			}
		}
	}
	times["lookup"] = lookups(b, paths, sizes)
	b.ReportMetric(0, "ns/op")
	for name, t := range times {
		b.ReportMetric(median(t[1])/median(t[0]), name+"-ratio")
		b.Logf("%s: %.0f µs and %.0f µs", name, median(t[0]), median(t[1]))
	}
}

// lookups times round trips to replays of two cassettes, in turns, for calls from
// all over each.
func lookups(b *testing.B, paths [2]string, sizes [2]int) *[2][]time.Duration {
	var times [2][]time.Duration
	var replays [2]*stdio
	pin(b, 0)
	for side, path := range paths {
		replays[side] = start(b, program(b, "mcpreel"), "replay", path).greet()
		defer replays[side].stop()
	}
	for i := range 40_000 {
		side := i / 200 % 2
		request := echoCall(i * 7919 % sizes[side])
		times[side] = append(times[side], timed(func() { replays[side].ask(request) }))
	}
	return &times
}

// BenchmarkIdleRecorder records 100,000 exchanges and pauses, so that they are
// folded. It reports the round trips during that fold, and the resident memory
// after it.
func BenchmarkIdleRecorder(b *testing.B) {
	for b.Loop() {
		path := filepath.Join(b.TempDir(), "c.json")
		s := recordSample(b, path)
		converse(s, 100_000)
		lock := filepath.Join(string(journal.FolderOf(path)), "lock") // which the first fold makes
		for _, err := os.Stat(lock); err != nil; _, err = os.Stat(lock) {
			time.Sleep(time.Millisecond)
		}
		var during []time.Duration
		for _, err := os.Stat(path); err != nil && len(during) < 10_000; _, err = os.Stat(path) {
			during = append(during, timed(func() { s.ask(echoCall(0)) }))
			time.Sleep(time.Millisecond)
		}
		time.Sleep(3 * time.Second)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(resident(b, s.cmd.Process.Pid, "VmRSS"), "MB-idle")
		b.ReportMetric(resident(b, s.cmd.Process.Pid, "RssAnon"), "MB-idle-private")
		b.ReportMetric(float64(len(during)), "calls-folding")
		if len(during) > 0 {
			b.ReportMetric(median(during), "µs-median-folding")
			b.ReportMetric(float64(slices.Max(during).Microseconds()), "µs-worst-folding")
		}
		s.stop()
	}
}
