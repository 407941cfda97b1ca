package main

import (
	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/verb/guard"
)

func init() { verbs["guard"] = newGuard }

func newGuard() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "guard APPROVED [flags] SERVER",
		GroupID: groupDrift,
		Short:   "Relay a host's traffic, and hold the server to an approved catalog",
		Long: `Guard stands in for a server, and checks each listing and the instructions against
APPROVED, a file that "mcpreel snapshot" wrote. An entry that is new or has changed
is hidden, and a call to it is refused. All else passes as it is.

Around a command, it exits with the command's status. With --listen its clients
connect over HTTP, and it runs until SIGINT or SIGTERM.`,
		Example: `  mcpreel guard memory.json -- npx -y @modelcontextprotocol/server-memory
  mcpreel guard vendor.json --skip resources --url https://example.com/mcp
  mcpreel guard vendor.json --on-change warn --report changes.ndjson --server vendor`,
		Args: ownArgs(1, 1),
	}
	options, listening := guard.Options{Common: addLiveFlags(cmd, settingsSecrets|settingsVolatile)}, addListenFlags(cmd)
	flags := cmd.Flags()
	flags.Lookup("timeout").Usage = "wait at most `DURATION` for a listing that a call depends on"
	onChange := addChoiceFlag(cmd, "on-change", "block", "warn")
	addSkipFlag(cmd, &options.Skip)
	flags.StringVar(&options.Report, "report", "", "append each finding to `FILE`, in JSON on one line")
	flags.StringVar(&options.Entry, "entry", "", "advise --server `NAME` in the command that approves a change, as hosts wrap --pin does")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.Path, options.Clients, options.WarnOnly = args[0], listening.clients(), onChange.value == "warn"
		return exitWith(guard.Run(cmd.Context(), options))
	}
	return cmd
}
