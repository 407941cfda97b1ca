//go:build linux

package bench

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

// BenchmarkGuard has record as its baseline, in front of a server that has not changed.
func BenchmarkGuard(b *testing.B) {
	mcpreel, server := program(b, "mcpreel"), testkit.GoSDKServer(b)
	// commands returns a guard and a recorder for the server that these arguments name.
	commands := func(b *testing.B, listen []string, target ...string) (guard, record []string) {
		dir := b.TempDir()
		approved := filepath.Join(dir, "approved.json")
		if out, err := exec.Command(mcpreel, append([]string{"snapshot", approved}, target...)...).CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, out)
		}
		rest := append(listen, target...)
		return append([]string{mcpreel, "guard", approved}, rest...), append([]string{mcpreel, "record", filepath.Join(dir, "c.json")}, rest...)
	}
	overStdio := func(trips func(*stdio) func() time.Duration) func(*testing.B) {
		return func(b *testing.B) {
			guard, record := commands(b, nil, "--", server)
			ours, recorder := start(b, guard...).greet(), start(b, record...).greet()
			defer ours.stop()
			defer recorder.stop()
			versus(b, 50, trips(ours), trips(recorder))
		}
	}
	b.Run("stdio-call", overStdio(roundTrips))
	b.Run("stdio-listing", overStdio(listings))
	b.Run("http-call", func(b *testing.B) {
		guard, record := commands(b, []string{"--listen", "0"}, "--url", httpServer(b))
		versus(b, 50, posts(b, listening(b, guard...)), posts(b, listening(b, record...)))
	})
}

func listings(s *stdio) func() time.Duration {
	id := 0
	return func() time.Duration {
		id++
		request := fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/list"}`+"\n", id)
		return timed(func() { s.ask(request) })
	}
}
