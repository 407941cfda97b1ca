package main

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/verb/test"
)

func init() { verbs["test"] = newTest }

func newTest() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "test SUITE... [flags] [SERVER]",
		GroupID: groupServer,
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
	o := test.Options{Common: addLiveFlags(cmd, settingsRules)}
	addAskedProtocolFlag(cmd, &o.Protocol)
	addRecordFlags(cmd, &o.Record)
	flags := cmd.Flags()
	flags.StringVar(&o.Cassette, "cassette", "", "run offline, against the recording in `FILE`")
	flags.StringVar(&o.RecordTo, "record", "", "record the live run into the cassette `FILE`")
	addLearnFlag(cmd, &o.Record)
	flags.StringVar(&o.Select, "run", "", "run only the tests whose names match `REGEXP`")
	flags.BoolVar(&o.Live, "live", false, "use the server of a suite that also names a cassette")
	flags.BoolVar(&o.Update, "update", false, "store the values of snapshot matchers, in place of checking them")
	covered := flags.Bool("coverage", false, "also print what the tests exercise, as the command coverage does")
	flags.StringSliceVar(&o.Models, "models", nil, "run the agent steps on this `LIST` of PROVIDER/MODEL, in place of the suites' own")
	flags.BoolVar(&o.LiveModels, "live-models", false, "offline, ask the models and replay only the servers")
	flags.BoolVar(&o.ReplayModels, "replay-models", false, "run the servers live, and take the models' turns from the cassette")
	flags.BoolVar(&o.AllowWrites, "allow-writes", false, "let a model call every tool of a live server, read-only or not")
	flags.StringArrayVar(&o.AllowTools, "allow-tool", nil, "also let a model call the tool `NAME`, though it is not marked read-only (repeatable)")
	list := flags.Bool("list", false, "run no test, and print the name of each, with a tab and the reason if it is skipped")
	flags.Lookup("session").Usage = "the `NAME` of the sessions that --record writes, or that an offline run reads"
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := checkRecordFlags(cmd, o.RecordTo, "replace", "learn", "timing", "stderr"); err != nil {
			return err
		}
		if *covered {
			o.Coverage = printCoverage(cmd, out.format)
		}
		o.Paths, _ = splitArgs(cmd, args)
		if *list {
			lines, err := test.List(o)
			if err != nil {
				return err
			}
			return sayLines(cmd.OutOrStdout(), lines...)
		}
		o.Reproduce = reproduce(flags, o)
		rep, err := test.Run(cmd.Context(), o)
		if err == nil {
			return out.print(rep)
		}
		if rep.Tests != nil && out.format == string(report.Text) {
			rep.Write(cmd.OutOrStdout(), report.Text) // what did run, and no file that CI could take for whole
		}
		return err
	}
	return cmd
}

// reproduce returns a function that spells this command line for some tests of
// one suite, less the flags that write files or choose a report.
func reproduce(flags *pflag.FlagSet, o test.Options) func(path, pattern string) string {
	leftOut := []string{"run", "record", "replace", "learn", "timing", "stderr", "update", "coverage", "format", "output", "fail-on", "baseline", "update-baseline", "reason"}
	var rest []string
	if o.RecordTo != "" && !o.Live && !o.Server.Given() {
		rest = append(rest, "--live")
	}
	flags.Visit(func(flag *pflag.Flag) {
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
	if command := o.Server.Command; command != nil {
		rest = slices.Concat(rest, []string{"--"}, command)
	}
	return func(path, pattern string) string {
		words := []string{"mcpreel", "test", path}
		if pattern != "" {
			words = append(words, "--run", pattern)
		}
		return term.Command(append(words, rest...)...)
	}
}
