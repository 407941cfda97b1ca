package main

import (
	"fmt"

	"github.com/mcpreel/mcpreel/internal/verb"
	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/verb/record"
	"github.com/mcpreel/mcpreel/proxy"
)

func init() { verbs["record"] = newRecord }

func newRecord() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "record CASSETTE [flags] SERVER",
		GroupID: groupStart,
		Short:   "Relay a host's traffic with a server, and record it",
		Long: `Record stands in for a server: a host starts it in the server's place. It relays
every byte as it is, and adds the session to the cassette, with secrets removed.
A session that repeats a stored one adds nothing.

Around a command, it exits with the command's status. With --listen its clients
connect over HTTP, and it runs until SIGINT or SIGTERM.`,
		Example: `  mcpreel record memory.json -- npx -y @modelcontextprotocol/server-memory
  mcpreel record memory.json --session search --replace -- node server.js
  mcpreel record remote.json --url https://example.com/mcp --bearer-env TOKEN
  mcpreel record remote.json --listen 8080 --url https://example.com/mcp
  mcpreel record memory.json --listen 8080 -- node server.js`,
		Args: ownArgs(1, 1),
	}
	var options proxy.RecordOptions
	addRecordFlags(cmd, &options)
	addLearnFlag(cmd, &options)
	common, settings := addServerFlags(cmd, settingsSecrets|settingsVolatile|settingsRecord)
	var calls verb.Calls
	addCallsFlags(cmd, &calls)
	listening := addListenFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if _, options.Normalizer, err = settings.load(args[0]); err != nil {
			return err
		}
		return exitWith(record.Run(cmd.Context(), record.Options{Common: common, Clients: listening.clients(), Path: args[0], Record: options, Calls: calls}))
	}
	return cmd
}

// addRecordFlags gives a verb the flags that say how sessions are stored.
func addRecordFlags(cmd *cobra.Command, options *proxy.RecordOptions) {
	flags := cmd.Flags()
	flags.BoolVar(&options.Replace, "replace", false, "when this session ends, drop the sessions that had ended before it began")
	flags.StringVar(&options.Session, "session", "", "give the session a `NAME`; --replace then replaces only that name")
	flags.BoolVar(&options.Timing, "timing", false, "store clock times and durations")
	flags.BoolVar(&options.Stderr, "stderr", false, "store the tail of the server's stderr")
}

// checkRecordFlags refuses those of the named flags that are given with no --record FILE.
func checkRecordFlags(cmd *cobra.Command, recordTo string, names ...string) error {
	for _, name := range names {
		if recordTo == "" && cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s goes with --record FILE; add that, or leave it out", name)
		}
	}
	return nil
}

// addCallsFlags gives a verb the call log.
func addCallsFlags(cmd *cobra.Command, calls *verb.Calls) {
	cmd.Flags().StringVar(&calls.Path, "calls", "", "append each tool call to `FILE`, as one line of JSON; servers may share it")
	cmd.Flags().StringVar(&calls.Server, "server-name", "", "the server's `NAME` in the call log (default: that of --server, or of the cassette)")
}

func addLearnFlag(cmd *cobra.Command, options *proxy.RecordOptions) {
	cmd.Flags().BoolVar(&options.Learn, "learn", false, "with --replace: the server has not changed, so keep the stored answers, and store rules for what differs")
}
