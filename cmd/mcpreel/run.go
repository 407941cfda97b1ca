package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/verb"
	"github.com/mcpreel/mcpreel/internal/verb/replay"
	"github.com/mcpreel/mcpreel/proxy"
)

func init() { verbs["run"] = newRun }

func newRun() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run CASSETTE [flags] SERVER",
		GroupID: groupAgent,
		Short:   "Replay or record, as MCPREEL_MODE says",
		Long: `Run is the one command that a test holds. The variable MCPREEL_MODE says what it does:

  replay   serve the cassette, and never start the server (the default)
  record   record the server, as "record --replace" does
  learn    record the unchanged server, as "record --replace --learn" does
  missing  serve the cassette, and record what it lacks, as "replay --record-missing" does

Recorders that have the same value of MCPREEL_RUN keep each other's sessions, for a
test that connects more than once. An SDK's client filters the environment, so the
test must pass both variables on.`,
		Example: `  mcpreel run testdata/memory.json --session search -- npx -y @modelcontextprotocol/server-memory
  MCPREEL_MODE=record mcpreel run testdata/memory.json --session search -- node server.js`,
		Args: ownArgs(1, 1),
	}
	f := addReplayFlags(cmd, settingsRecord|settingsReplay)
	cmd.Flags().BoolVar(&f.Record.Timing, "timing", false, "when recording, store clock times and durations")
	cmd.Flags().BoolVar(&f.Record.Stderr, "stderr", false, "when recording, store the tail of the server's stderr")
	setReplayRun(cmd, f, func(ctx context.Context, args []string) (int, error) { return f.runByMode(ctx, args[0]) })
	return cmd
}

// runByMode serves the cassette at path as MCPREEL_MODE says.
func (f *replayFlags) runByMode(ctx context.Context, path string) (status int, err error) {
	if f.Mode, err = proxy.ModeFromEnv(); err != nil {
		return 0, err
	}
	if err := f.load(path); err != nil {
		return 0, err
	}
	if !f.Server.Given() {
		return 0, verb.ErrNoServer
	}
	f.Replay.RecordHint = "record it with MCPREEL_MODE=record"
	status, err = replay.Run(ctx, f.Options)
	if f.Mode == proxy.ModeReplay {
		err = replay.WithRecordHint(err, path, f.Replay.RecordHint+", and see that the test passes that variable on")
	}
	return status, err
}
