// Package verb has what the verbs share: their settings, their server and their
// clients. Each package below it is one verb, as a function Run(ctx, Options) that
// knows nothing of the command line.
package verb

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/mcpreel/mcpreel/internal/transport/target"
)

// Common is the part of Options that most verbs have. It serves one run.
type Common struct {
	Settings Settings
	Server   Server
	// Timeout is the longest wait for one answer; 0 means the verb's default.
	Timeout time.Duration
	// Notes, if set, gets what the user should know, from any goroutine.
	Notes func(message string)
	// Stderr, if set, gets the stderr of a server that is a command.
	Stderr io.Writer
	// Signals says that the verb is the whole program, and so may catch signals
	// while it has a server to stop or a cassette to finish.
	Signals bool
	// Confine, if set, may refuse each file that a suite leads to. The run then starts
	// only the servers that are profiles, and no other program.
	Confine func(path string) error

	opened []*target.Target
}

// Warn tells the user something.
func (c *Common) Warn(message string) {
	if c.Notes != nil {
		c.Notes(message)
	}
}

// Interruptible returns a context that, with Signals, also ends on SIGINT or SIGTERM.
func (c *Common) Interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	if !c.Signals {
		return context.WithCancel(ctx)
	}
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
}
