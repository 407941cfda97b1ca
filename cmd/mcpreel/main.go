// Mcpreel records, replays and compares Model Context Protocol traffic.
// Run "mcpreel --help" for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/buildinfo"
	"github.com/mcpreel/mcpreel/internal/hosts"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

func main() {
	deferFirstCollection()
	os.Exit(execute(os.Args[1:]))
}

// exitStatus is an error that ends the program with that status and no message.
// Any other error is printed, and means that the command could not run.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

const (
	exitFindings    exitStatus = 1
	exitCouldNotRun exitStatus = 2
)

// exitWith makes an error of what a verb that stands in for a server returns.
func exitWith(status int, err error) error {
	if err != nil || status == 0 {
		return err
	}
	return exitStatus(status)
}

func execute(args []string) int {
	args = hosts.ActiveArgs(args)
	root := newRoot(args...)
	root.SetArgs(args)
	err := root.Execute()
	var status exitStatus
	if err != nil && !errors.As(err, &status) {
		// Windows has no SIGPIPE to end `mcpreel show FILE | more` quietly.
		if failed, ok := errors.AsType[*fs.PathError](err); !ok || failed.Path != os.Stdout.Name() || !term.ReaderGone(err) {
			warn(err.Error())
		}
		status = exitCouldNotRun
	}
	return int(status)
}

// warn says something on stderr, which is never the protocol's stream.
func warn(message string) { fmt.Fprintln(os.Stderr, "mcpreel:", term.Safe(message)) }

// interruptible returns a context that ends on SIGINT or SIGTERM.
func interruptible(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
}

// The groups of verbs in the help.
const (
	groupStart  = "start"
	groupAgent  = "agent"
	groupServer = "server"
	groupDrift  = "drift"
	groupRead   = "read"
	groupSetup  = "setup"
)

// verbs holds the constructor of each verb, by name; a verb's file adds its own.
var verbs = map[string]func() *cobra.Command{}

// newRoot returns the command for args. If they start with a verb it has only
// that one, since making all the others' flags would delay the first answer.
func newRoot(args ...string) *cobra.Command {
	root := &cobra.Command{
		Use:   "mcpreel",
		Short: "Record, replay and compare MCP traffic",
		Long: `mcpreel sits between an MCP host and server and records their traffic into a
cassette. It replays a cassette as a mock server, and compares cassettes to
catch drift.

A SERVER is one of:  -- COMMAND [ARG...]  |  --url URL  |  --server NAME
Exit status: 0 clean, 1 findings, 2 could not run.`,
		Example: `  mcpreel demo
  mcpreel record memory.json -- npx -y @modelcontextprotocol/server-memory
  mcpreel replay memory.json
  mcpreel diff memory.json -- npx -y @modelcontextprotocol/server-memory`,
		Version:       buildinfo.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.DisableFlagParsing { // as cobra's own completion has it
			return nil
		}
		return checkRepeats(cmd, args)
	}
	root.SetFlagErrorFunc(flagError)
	root.SetUsageFunc(plainUsage(root.UsageFunc()))
	root.AddGroup(
		&cobra.Group{ID: groupStart, Title: "Start here:"},
		&cobra.Group{ID: groupAgent, Title: "Test an agent offline:"},
		&cobra.Group{ID: groupServer, Title: "Test a server:"},
		&cobra.Group{ID: groupDrift, Title: "Hold a server to what it was:"},
		&cobra.Group{ID: groupRead, Title: "Read and edit cassettes:"},
		&cobra.Group{ID: groupSetup, Title: "Set up:"})
	if len(args) > 0 && verbs[args[0]] != nil {
		root.AddCommand(withOutput(verbs[args[0]]()))
		return root
	}
	for _, verb := range verbs {
		root.AddCommand(withOutput(verb()))
	}
	return root
}
