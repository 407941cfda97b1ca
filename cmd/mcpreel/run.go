package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/text/suggest"
	"github.com/mcpreel/mcpreel/proxy"
	"github.com/mcpreel/mcpreel/proxy/replay"
)

func init() { verbs["run"] = newRun }

// The values of MCPREEL_MODE.
const (
	modeReplay  = "replay"
	modeRecord  = "record"
	modeMissing = "missing"
)

func newRun() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run CASSETTE [flags] SERVER",
		GroupID: groupRecord,
		Short:   "Replay or record, as MCPREEL_MODE says",
		Long: `Run is the one command that a test holds. The variable MCPREEL_MODE says what it does:

  replay   serve the cassette, and never start the server (the default)
  record   record the server, as "record --replace" does
  missing  serve the cassette, and record what it lacks, as "replay --record-missing" does

An SDK's client filters the environment, so the test must pass the variable on.`,
		Example: `  mcpreel run testdata/memory.json --session search -- npx -y @modelcontextprotocol/server-memory
  MCPREEL_MODE=record mcpreel run testdata/memory.json --session search -- node server.js`,
		Args: ownArgs(1, 1),
	}
	flags := addReplayFlags(cmd)
	recording := proxy.RecordOptions{Warn: warn}
	cmd.Flags().BoolVar(&recording.Timing, "timing", false, "when recording, store clock times and durations")
	cmd.Flags().BoolVar(&recording.Stderr, "stderr", false, "when recording, store the tail of the server's stderr")
	settings := addSettingsFlags(cmd, settingsRules|settingsRecord|settingsReplay)
	server := addServerFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		mode, modes := cmp.Or(os.Getenv("MCPREEL_MODE"), modeReplay), []string{modeReplay, modeRecord, modeMissing}
		if !slices.Contains(modes, mode) {
			return fmt.Errorf("MCPREEL_MODE is %q, and must be replay, record or missing%s", mode, suggest.Hint(mode, modes))
		}
		if _, flags.options.Normalizer, err = settings.load(args[0]); err != nil {
			return err
		}
		// A replay must work where the server's credentials and profile are absent.
		if mode == modeReplay && server.given() {
			return withRecordHint(flags.replay(args[0], nil, recording), args[0])
		}
		t, err := server.resolve(args)
		if err != nil {
			return err
		}
		if mode == modeMissing {
			return flags.replay(args[0], t, recording)
		}
		recording.Replace, recording.Session, recording.Normalizer = true, flags.options.Session, flags.options.Normalizer
		return flags.record(args[0], t, recording)
	}
	return cmd
}

// withRecordHint gives a missing cassette or session the next step of this verb.
func withRecordHint(err error, path string) error {
	const hint = "record it with MCPREEL_MODE=record, and see that the test passes that variable on"
	if _, absent := os.Stat(path); errors.Is(err, fs.ErrNotExist) && absent != nil {
		return fmt.Errorf("%s: %w; %s", path, fs.ErrNotExist, hint)
	}
	if errors.Is(err, replay.ErrNoSession) {
		return fmt.Errorf("%w (if it is new, %s)", err, hint)
	}
	return err
}
