package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/verb/replay"
	"github.com/mcpreel/mcpreel/proxy"
	replayer "github.com/mcpreel/mcpreel/proxy/replay"
)

func init() { verbs["replay"] = newReplay }

func newReplay() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "replay {CASSETTE | --stubs FILE} [flags] [--record-missing SERVER]",
		GroupID: groupStart,
		Short:   "Serve a cassette as a mock server",
		Long: `Replay stands in for a server, and answers from the cassette: in any order, under
the client's own ids, and in the client's revision of the protocol. A request
with no recording gets an error that shows the nearest one.

Without --record-missing, it starts no process, opens no connection and writes
no cassette.`,
		Example: `  mcpreel replay memory.json
  mcpreel replay memory.json --session search --strict --report misses.ndjson
  mcpreel replay memory.json --listen 8080
  mcpreel replay memory.json --fault delay=2s,tool=read_graph --fault error,rate=0.1
  mcpreel replay catalog.json --synthesize
  mcpreel replay memory.json --match nearest --stubs stubs.yaml --calls calls.ndjson
  mcpreel replay memory.json --record-missing -- npx -y @modelcontextprotocol/server-memory`,
	}
	f := addReplayFlags(cmd, settingsReplay)
	missing := cmd.Flags().Bool("record-missing", false, "start SERVER at the first miss, and add its answers to the cassette")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 && len(f.stubs) > 0 && !*missing {
			return nil
		}
		return ownArgs(1, 1)(cmd, args)
	}
	setReplayRun(cmd, f, func(ctx context.Context, args []string) (int, error) {
		path := ""
		if len(args) > 0 {
			path = args[0]
		}
		if err := f.load(path); err != nil {
			return 0, err
		}
		f.Mode = proxy.ModeReplay
		if *missing {
			f.Mode = proxy.ModeMissing
		} else if f.Server.Given() {
			return 0, errors.New("replay needs no server; leave it out, or add --record-missing to ask it for what the cassette lacks")
		}
		return replay.Run(ctx, f.Options)
	})
	return cmd
}

// setReplayRun makes serve what cmd does, under the test that --supervisor names.
func setReplayRun(cmd *cobra.Command, f *replayFlags, serve func(ctx context.Context, args []string) (status int, err error)) {
	supervisor := cmd.Flags().String("supervisor", "", "tell the test at the loopback `ADDR` of this process, and end when it hangs up")
	// A client hides its server's stderr, so the test is told of a wrong argument too.
	tell := func(err error) error {
		if err != nil && *supervisor != "" {
			test, _, _ := replay.Supervise(cmd.Context(), *supervisor, f.Calls.Server) // nil, if it has gone
			test.Close(err)
		}
		return err
	}
	checkArgs := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error { return tell(checkArgs(cmd, args)) }
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return tell(flagError(cmd, err)) })
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		ctx := cmd.Context()
		if cmd.Flags().Changed("supervisor") {
			if f.Calls.Path == "" || f.Calls.Server == "" {
				return errors.New("--supervisor follows the test by its call log; add --calls FILE and --server-name NAME")
			}
			if !cmd.Flags().Changed("listen") {
				if ran, status, err := replay.Shield(); ran || err != nil {
					return exitWith(status, err)
				}
			}
			if f.Supervisor, ctx, err = replay.Supervise(ctx, *supervisor, f.Calls.Server); err != nil {
				return err
			}
		}
		status, err := serve(ctx, args)
		f.Supervisor.Close(err)
		return exitWith(status, err)
	}
}

// replayFlags say how a cassette is served.
type replayFlags struct {
	replay.Options
	settings *settingsFlags
	listen   *listenFlags
	match    *choiceFlag
	stubs    []string
}

func addReplayFlags(cmd *cobra.Command, groups settingsGroup) *replayFlags {
	f := &replayFlags{listen: addListenFlags(cmd)}
	f.Common, f.settings = addServerFlags(cmd, settingsRules|groups)
	addCallsFlags(cmd, &f.Calls)
	flags := cmd.Flags()
	flags.StringVar(&f.Replay.Session, "session", "", "use only the session of this `NAME`")
	flags.StringVar(&f.Replay.Protocol, "protocol", "", "offer exactly this `REVISION` of MCP, by translation if need be")
	flags.StringVar(&f.Report, "report", "", "append each miss to `FILE`, as one finding in JSON per line")
	flags.BoolVar(&f.Strict, "strict", false, "also report recorded calls that were never made, and exit 1 on those or on a miss")
	flags.BoolVar(&f.Replay.StrictOrder, "strict-order", false, "as --strict, and also for a call that comes out of the recorded order")
	flags.BoolVar(&f.Replay.StrictCount, "strict-count", false, "as --strict, and also for a call that is made more often than it was recorded")
	f.match = addChoiceFlag(cmd, "match", "same", "nearest")
	flags.Lookup("match").Usage = "`HOW` a call finds its recording: same, or nearest to allow other words in a text"
	flags.StringArrayVar(&f.stubs, "stubs", nil, "answer the calls that the stubs in `FILE` fit, before any recording (repeatable)")
	flags.BoolVar(&f.Replay.Synthesize, "synthesize", false, "make up an answer, from the catalog, to a call that has no recording")
	flags.BoolVar(&f.Replay.AsRecorded, "as-recorded", false, "hang or disconnect where the server did, and repeat its noise")
	flags.Float64Var(&f.Replay.Pace, "pace", 0, "wait for the durations that record --timing stored, times `FACTOR`")
	flags.StringArrayVar(&f.Replay.Faults, "fault", nil, "inject a `FAULT`, KIND[,tool=NAME][,method=METHOD][,nth=N][,rate=P] (repeatable); KIND is\n"+
		"delay[=1s], hang, error[=CODE], tool-error[=TEXT], malformed or disconnect,\nand with --listen also 401, 403[=SCOPE], 429[=1s], 503[=1s], cut-stream or expire-session")
	flags.Uint64Var(&f.Replay.Seed, "seed", 1, "the `NUMBER` that decides where faults with a rate strike")
	cmd.RegisterFlagCompletionFunc("protocol", cobra.FixedCompletions(revision.All, cobra.ShellCompDirectiveNoFileComp))
	cmd.RegisterFlagCompletionFunc("fault", cobra.FixedCompletions(replayer.FaultKinds(), cobra.ShellCompDirectiveNoFileComp))
	return f
}

// load completes the options for the cassette at path.
func (f *replayFlags) load(path string) error {
	vars, normalizer, err := f.settings.load(path)
	if err != nil {
		return err
	}
	f.Replay.Path, f.Replay.Normalizer, f.Replay.Nearest, f.Clients = path, normalizer, f.match.value == "nearest", f.listen.clients()
	for _, file := range f.stubs {
		stubs, err := replayer.ReadStubs(file, vars)
		if err != nil {
			return err
		}
		f.Replay.Stubs = append(f.Replay.Stubs, stubs)
	}
	return nil
}
