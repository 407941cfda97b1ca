package testkit

import (
	"os"
	"runtime"
	"runtime/pprof"
	"strings"
	"testing"
	"time"
)

// Usage is what a process holds. Descriptors is 0 where the system lists none.
type Usage struct{ Goroutines, Descriptors int }

// InUse returns what this process holds now.
func InUse() Usage {
	open, _ := os.ReadDir("/dev/fd")
	return Usage{runtime.NumGoroutine(), len(open)}
}

// ExpectAtMost waits until the process holds no more than most. It has to poll,
// since nothing announces the end of a library's goroutine.
func ExpectAtMost(t *testing.T, when string, most Usage) {
	t.Helper()
	poll, deadline := time.Tick(time.Millisecond), time.After(time.Minute)
	for now := InUse(); now.Goroutines > most.Goroutines || now.Descriptors > most.Descriptors; now = InUse() {
		select {
		case <-poll:
		case <-deadline:
			var stacks strings.Builder
			pprof.Lookup("goroutine").WriteTo(&stacks, 1)
			t.Fatalf("%s: %+v, want at most %+v\n%s", when, now, most, &stacks)
		}
	}
}
