package main

import (
	"errors"
	"io/fs"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/serve/misslog"
	"github.com/mcpreel/mcpreel/internal/transport/httpserver"
	"github.com/mcpreel/mcpreel/internal/transport/target"
	"github.com/mcpreel/mcpreel/proxy"
	"github.com/mcpreel/mcpreel/proxy/replay"
)

func init() { verbs["replay"] = newReplay }

func newReplay() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "replay CASSETTE [flags] [--record-missing SERVER]",
		GroupID: groupRecord,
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
  mcpreel replay memory.json --record-missing -- npx -y @modelcontextprotocol/server-memory`,
		Args: ownArgs(1, 1),
	}
	flags := addReplayFlags(cmd)
	missing := cmd.Flags().Bool("record-missing", false, "start SERVER at the first miss, and add its answers to the cassette")
	settings := addSettingsFlags(cmd, settingsRules|settingsReplay)
	server := addServerFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if _, flags.options.Normalizer, err = settings.load(args[0]); err != nil {
			return err
		}
		if !*missing {
			if server.given() {
				return errors.New("replay needs no server; leave it out, or add --record-missing to ask it for what the cassette lacks")
			}
			return flags.replay(args[0], nil, proxy.RecordOptions{})
		}
		t, err := server.resolve(args)
		if err != nil {
			return err
		}
		return flags.replay(args[0], t, proxy.RecordOptions{})
	}
	return cmd
}

// replayFlags say how a cassette is served.
type replayFlags struct {
	cmd     *cobra.Command
	options replay.Options
	report  string
	strict  bool
	listen  *listenFlags
}

func addReplayFlags(cmd *cobra.Command) *replayFlags {
	f := &replayFlags{cmd: cmd, listen: addListenFlags(cmd)}
	flags := cmd.Flags()
	flags.StringVar(&f.options.Session, "session", "", "use only the session of this `NAME`")
	flags.StringVar(&f.options.Protocol, "protocol", "", "offer exactly this `REVISION` of MCP, by translation if need be")
	flags.StringVar(&f.report, "report", "", "append each miss to `FILE`, as one finding in JSON per line")
	flags.BoolVar(&f.strict, "strict", false, "also report recorded calls that were never made, and exit 1 on those or on a miss")
	flags.BoolVar(&f.options.Synthesize, "synthesize", false, "make up an answer, from the catalog, to a call that has no recording")
	flags.BoolVar(&f.options.AsRecorded, "as-recorded", false, "hang or disconnect where the server did, and repeat its noise")
	flags.Float64Var(&f.options.Pace, "pace", 0, "wait for the durations that record --timing stored, times `FACTOR`")
	flags.StringArrayVar(&f.options.Faults, "fault", nil, "inject a `FAULT`, KIND[,tool=NAME][,method=METHOD][,nth=N][,rate=P] (repeatable); KIND is\n"+
		"delay[=1s], hang, error[=CODE], tool-error[=TEXT], malformed or disconnect,\nand with --listen also 429[=1s], 503[=1s], cut-stream or expire-session")
	flags.Uint64Var(&f.options.Seed, "seed", 1, "the `NUMBER` that decides where faults with a rate strike")
	cmd.RegisterFlagCompletionFunc("protocol", cobra.FixedCompletions(revision.All, cobra.ShellCompDirectiveNoFileComp))
	cmd.RegisterFlagCompletionFunc("fault", cobra.FixedCompletions(replay.FaultKinds(), cobra.ShellCompDirectiveNoFileComp))
	return f
}

// replay serves the cassette at path. A target, if there is one, answers the
// misses, which are recorded with the options in recording.
func (f *replayFlags) replay(path string, t *target.Target, recording proxy.RecordOptions) error {
	f.options.Path = path
	recording.Session, recording.Normalizer, recording.Warn = f.options.Session, f.options.Normalizer, warn
	c, err := cassette.Open(path)
	if t != nil && (errors.Is(err, fs.ErrNotExist) || err == nil && !hasSession(c, f.options.Session)) {
		return f.record(path, t, recording) // everything is missing
	}
	if err != nil {
		return err
	}
	if t != nil {
		t.Teach(recording.Normalizer)
		recorder, err := proxy.NewRecorder(path, recording)
		if err != nil {
			return err
		}
		defer recorder.Close() // it says what it could not record
		f.options.Missing = recorder.Tap(t.Dial)
	}
	return f.serve(c)
}

func hasSession(c *cassette.Cassette, name string) bool {
	return slices.ContainsFunc(c.Sessions, func(s *cassette.Session) bool { return name == "" || s.Name == name })
}

// record relays to the server in replay's place. It misses nothing, so it leaves
// the report as a clean replay would.
func (f *replayFlags) record(path string, t *target.Target, options proxy.RecordOptions) error {
	log, err := misslog.Open(f.report, path, warn)
	if err != nil {
		return err
	}
	defer log.Close()
	if f.listen.given() {
		return recordHTTP(f.listen, path, options, t)
	}
	return recordStdio(f.cmd, path, options, t)
}

func (f *replayFlags) serve(c *cassette.Cassette) error {
	var log *misslog.Log
	f.options.Report = func(found finding.Finding) { log.Add(found) }
	server, err := replay.New(c, f.options)
	if err != nil {
		return err
	}
	warnings, err := server.Check(f.listen.given())
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		warn(warning)
	}
	if log, err = misslog.Open(f.report, f.options.Path, warn); err != nil {
		return err
	}
	err = f.answer(server)
	server.Close()
	if f.strict && err == nil {
		for _, unused := range server.Unused() {
			log.Add(unused)
		}
	}
	switch lost := log.Close(); {
	case errors.Is(err, replay.ErrDisconnected):
		warn(err.Error())
		return exitFindings
	case err == nil && lost == nil && f.strict && log.Errors() > 0:
		return exitFindings
	default:
		return errors.Join(err, lost)
	}
}

// answer serves clients until they, or a signal, end the replay.
func (f *replayFlags) answer(server *replay.Server) error {
	if f.listen.given() {
		return f.listen.serve(httpserver.Path, server.Handler())
	}
	ctx, stop := interruptible(f.cmd)
	defer stop()
	// A client that has gone makes a write fail, where it would have ended us
	// before the report.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if err := server.Serve(ctx, os.Stdin, os.Stdout); !errors.Is(err, syscall.EPIPE) {
		return err
	}
	return nil
}
