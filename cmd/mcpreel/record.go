package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/transport/target"
	"github.com/mcpreel/mcpreel/proxy"
)

func init() { verbs["record"] = newRecord }

func newRecord() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "record CASSETTE [flags] SERVER",
		GroupID: groupRecord,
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
	options := addRecordFlags(cmd)
	settings := addSettingsFlags(cmd, settingsSecrets|settingsVolatile|settingsRecord)
	server := addServerFlags(cmd)
	listening := addListenFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		_, normalizer, err := settings.load(args[0])
		if err != nil {
			return err
		}
		t, err := server.resolve(args)
		if err != nil {
			return err
		}
		if options.Normalizer = normalizer; listening.given() {
			return recordHTTP(listening, args[0], *options, t)
		}
		return recordStdio(cmd, args[0], *options, t)
	}
	return cmd
}

// addRecordFlags gives a verb the flags that say how sessions are stored.
func addRecordFlags(cmd *cobra.Command) *proxy.RecordOptions {
	options := &proxy.RecordOptions{Warn: warn}
	flags := cmd.Flags()
	flags.BoolVar(&options.Replace, "replace", false, "when this session ends, drop the sessions that had ended before it began")
	flags.StringVar(&options.Session, "session", "", "give the session a `NAME`; --replace then replaces only that name")
	flags.BoolVar(&options.Timing, "timing", false, "store clock times and durations")
	flags.BoolVar(&options.Stderr, "stderr", false, "store the tail of the server's stderr")
	return options
}

// recordStdio records between our own stdin and stdout and a server.
func recordStdio(cmd *cobra.Command, path string, options proxy.RecordOptions, t *target.Target) error {
	host := proxy.Host{In: os.Stdin, Out: os.Stdout, Signals: hostSignals()}
	t.Teach(options.Normalizer)
	recorder, err := proxy.NewRecorder(path, options)
	if err != nil {
		return err
	}
	defer recorder.Close() // a failure to record has been said, and is not the server's
	if t.Command == nil {
		return recorder.Bridge(cmd.Context(), host, t.Dial)
	}
	status, err := recorder.Relay(host, *t.Command)
	if err != nil || status == 0 {
		return err
	}
	return exitStatus(status)
}

// hostSignals catches the signals with which a host ends a server. A write to a
// host that has gone then fails, where it would have ended us before the fold.
func hostSignals() <-chan os.Signal {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 4)
	for _, sig := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	return signals
}
