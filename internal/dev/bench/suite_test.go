//go:build linux

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// BenchmarkOfflineSuite sets the whole cost of a test, as its share of a run from
// exec to exit, beside one live round trip on bare pipes.
func BenchmarkOfflineSuite(b *testing.B) {
	const tests = 1000
	server := serverEverything(b)
	var text strings.Builder
	text.WriteString("tests:\n")
	for i := range tests {
		fmt.Fprintf(&text, "  - name: echoes %d\n    call: echo\n    args: {message: hi %[1]d}\n    expect:\n      - path: $.content[0].text\n        contains: hi %[1]d\n", i)
	}
	suite, recording := filepath.Join(b.TempDir(), "s.yaml"), filepath.Join(b.TempDir(), "c.json")
	if err := os.WriteFile(suite, []byte(text.String()), 0o666); err != nil {
		b.Fatal(err)
	}
	run := func(flags ...string) {
		cmd := exec.Command(program(b, "mcpreel"), append([]string{"test", suite}, flags...)...)
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%s: %v\n%s", cmd, err, out)
		}
	}
	run("--record", recording, "--", server)

	live, id := start(b, server).greet(), 0
	defer live.stop()
	roundTrip := func() time.Duration {
		times := make([]time.Duration, tests)
		for i := range times {
			id++
			request := echoCall(id)
			times[i] = timed(func() { live.ask(request) })
		}
		return time.Duration(median(times) * float64(time.Microsecond))
	}
	for range 10 { // until Node has compiled its hot code
		roundTrip()
	}
	versus(b, 1, func() time.Duration { return timed(func() { run("--cassette", recording) }) / tests }, roundTrip)
}
