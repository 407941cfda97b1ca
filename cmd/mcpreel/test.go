package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcpreel/mcpreel/internal/assert/suite"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/transport/target"
	"github.com/mcpreel/mcpreel/internal/verb"
	"github.com/mcpreel/mcpreel/internal/verb/record"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy"
)

func init() { verbs["test"] = newTest }

type testFlags struct {
	cmd                   *cobra.Command
	cassette, record, run string
	live, update          bool
	protocol              *string
	timeout               *time.Duration
	recording             *proxy.RecordOptions
	settings              *settingsFlags
	server                *verb.Common
}

// plannedSuite is a suite that is ready to run.
type plannedSuite struct {
	*suite.Suite
	options suite.Options
	target  *target.Target // nil offline
}

func newTest() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "test SUITE... [flags] [SERVER]",
		GroupID: groupCheck,
		Short:   "Run YAML test suites against a server or a recording",
		Long: `Test runs each suite against the SERVER or --cassette, or else against what the
suite itself names. A SUITE is a YAML file, or a folder of files that end in
.test.yaml. Every suite is checked before anything runs.

"mcpreel init" writes a first suite.`,
		Example: `  mcpreel test mcpreel.test.yaml
  mcpreel test tests/ --record tests/server.json --replace -- node server.js
  mcpreel test tests/ --cassette tests/server.json --output junit=report.xml
  mcpreel test mcpreel.test.yaml --run '^search' --update`,
		Args: ownArgs(1, -1),
	}
	out := addReportFlags(cmd)
	f := &testFlags{cmd: cmd, protocol: addAskedProtocolFlag(cmd), timeout: addTimeoutFlag(cmd), recording: addRecordFlags(cmd)}
	flags := cmd.Flags()
	flags.StringVar(&f.cassette, "cassette", "", "run offline, against the recording in `FILE`")
	flags.StringVar(&f.record, "record", "", "record the live run into the cassette `FILE`")
	flags.StringVar(&f.run, "run", "", "run only the tests whose names match `REGEXP`")
	flags.BoolVar(&f.live, "live", false, "use the server of a suite that also names a cassette")
	flags.BoolVar(&f.update, "update", false, "store the values of snapshot matchers, in place of checking them")
	flags.Lookup("session").Usage = "the `NAME` of the sessions that --record writes, or that an offline run reads"
	f.server, f.settings = addServerFlags(cmd, settingsRules)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		plans, err := f.plan(args)
		if err != nil {
			return err
		}
		ctx, stop := interruptible(cmd)
		defer stop()
		var rep report.Report
		if err = f.runAll(ctx, plans, &rep); err == nil {
			return out.print(rep)
		}
		if rep.Tests != nil && out.format == string(report.Text) {
			rep.Write(cmd.OutOrStdout(), report.Text) // what did run, and no file that CI could take for whole
		}
		return err
	}
	return cmd
}

func (f *testFlags) check() error {
	for _, name := range []string{"replace", "timing", "stderr"} {
		if f.record == "" && f.cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s goes with --record FILE; add that, or leave it out", name)
		}
	}
	switch {
	case f.cassette != "" && f.server.Server.Given():
		return errServerAndCassette
	case f.cassette != "" && (f.record != "" || f.live):
		return errors.New("--cassette runs offline, and --record and --live need a server; keep one")
	}
	return nil
}

// plan reads every suite and finds what it runs against. It starts nothing.
func (f *testFlags) plan(args []string) (plans []plannedSuite, err error) {
	own, _ := splitArgs(f.cmd, args)
	paths, err := suite.Find(own)
	if err = cmp.Or(f.check(), err); err != nil {
		if errors.Is(err, os.ErrNotExist) && len(own) > 1 && !f.server.Server.Given() {
			err = fmt.Errorf("%w. If it is the server's command, put -- before it", err)
		}
		return nil, err
	}
	selected, err := regexp.Compile(f.run)
	if err != nil {
		return nil, fmt.Errorf("--run: %w", err)
	}
	var names []string
	for _, path := range paths {
		p, err := f.planOne(path, args)
		if err != nil {
			return nil, err
		}
		p.options.Select = selected
		plans, names = append(plans, p), append(names, p.Names()...)
	}
	if !slices.ContainsFunc(names, selected.MatchString) {
		return nil, fmt.Errorf("--run %s matches no test%s", term.Command(f.run), suggest.Hint(f.run, names))
	}
	return plans, nil
}

func (f *testFlags) planOne(path string, args []string) (p plannedSuite, err error) {
	file, err := suite.Open(path)
	if err != nil {
		return p, err
	}
	recording := f.cassette
	if recording == "" && !f.server.Server.Given() && !f.live && f.record == "" {
		recording = file.Cassette
	}
	vars, normalizer, err := f.settings.load(cmp.Or(recording, f.record, path))
	if err != nil {
		return p, err
	}
	if f.record != "" { // one recorder, so one normalizer learns of every server
		normalizer = cmp.Or(f.recording.Normalizer, normalizer)
		f.recording.Normalizer = normalizer
	}
	if p.Suite, err = file.Load(vars); err != nil {
		return p, err
	}
	p.options = suite.Options{Offline: recording != "", Normalizer: normalizer, Protocol: *f.protocol, Update: f.update, Reproduce: f.reproduce(path, args)}
	if f.cmd.Flags().Changed("timeout") {
		p.options.Timeout = *f.timeout
	}
	if recording != "" {
		p.options.Dial, err = dialRecording(recording, f.recording.Session, normalizer)
	} else if p.target, err = f.target(file, normalizer); err == nil {
		p.options.Dial = dialLive(p.target)
	}
	return p, err
}

// target returns the server of the command line, or else of the suite.
func (f *testFlags) target(file *suite.File, normalizer *normalize.Normalizer) (*target.Target, error) {
	if f.server.Server.Given() {
		return f.server.Resolve(normalizer)
	}
	var spec target.Spec
	profile, name, err := file.Server()
	switch {
	case err != nil:
	case name != "":
		spec, err = f.server.Find(name, file.Path)
	case profile.Command == nil && profile.URL == "":
		err = fmt.Errorf("%s names no server; add -- COMMAND [ARG...], --url URL, --server NAME or --cassette FILE", file.Path)
	default:
		spec, err = verb.ProfileSpec(profile)
	}
	if err != nil {
		return nil, err
	}
	if self, err := os.Executable(); err == nil && len(spec.Args) > 0 && spec.Args[0] == "mcpreel" {
		spec.Args[0] = self // which need not be on the PATH
	}
	return f.server.Open(spec, normalizer)
}

func (f *testFlags) runAll(ctx context.Context, plans []plannedSuite, rep *report.Report) (err error) {
	if f.record != "" {
		var recorder *proxy.Recorder
		if recorder, err = f.tap(plans); err != nil {
			return err
		}
		defer func() {
			if recorder.Close() != nil && err == nil {
				err = exitCouldNotRun // it has said why
			}
		}()
	}
	for _, p := range plans {
		if err := p.Run(ctx, p.options, rep); err != nil {
			return err
		}
	}
	return nil
}

// tap puts one recorder in front of every suite's server.
func (f *testFlags) tap(plans []plannedSuite) (*proxy.Recorder, error) {
	recorder, err := proxy.NewRecorder(f.record, *f.recording)
	if err != nil {
		return nil, err
	}
	for i, p := range plans {
		plans[i].options.Dial = record.Tap(recorder, p.target)
	}
	return recorder, nil
}

// reproduce returns a function that spells this command line for some tests of
// one suite, less the flags that write files or choose a report.
func (f *testFlags) reproduce(path string, args []string) func(pattern string) string {
	leftOut := []string{"run", "record", "replace", "timing", "stderr", "update", "format", "output", "fail-on", "baseline", "update-baseline", "reason"}
	var rest []string
	if f.record != "" && !f.live && !f.server.Server.Given() {
		rest = append(rest, "--live")
	}
	f.cmd.Flags().Visit(func(flag *pflag.Flag) {
		switch list, repeated := flag.Value.(pflag.SliceValue); {
		case slices.Contains(leftOut, flag.Name):
		case repeated:
			for _, value := range list.GetSlice() {
				rest = append(rest, "--"+flag.Name, value)
			}
		case flag.NoOptDefVal != "":
			rest = append(rest, "--"+flag.Name+"="+flag.Value.String())
		default:
			rest = append(rest, "--"+flag.Name, flag.Value.String())
		}
	})
	if _, command := splitArgs(f.cmd, args); command != nil {
		rest = slices.Concat(rest, []string{"--"}, command)
	}
	return func(pattern string) string {
		words := []string{"mcpreel", "test", path}
		if pattern != "" {
			words = append(words, "--run", pattern)
		}
		return term.Command(append(words, rest...)...)
	}
}
