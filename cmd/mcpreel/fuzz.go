package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	generator "github.com/mcpreel/mcpreel/internal/assert/fuzz"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/verb/fuzz"
)

func init() { verbs["fuzz"] = newFuzz }

func newFuzz() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "fuzz [flags] SERVER",
		GroupID: groupServer,
		Short:   "Find a server's bugs with calls made up from its schemas",
		Long: `Fuzz calls each tool at the boundaries of its inputSchema, and just past them. It
reports crashes, hangs, malformed answers, results that break the outputSchema,
and errors that leak a stack trace or a secret. A proper error is no finding.
Each finding is shrunk to the smallest call, and confirmed on a fresh process.

It calls only the tools that the server marks read-only, unless told otherwise.
Allow others only on a test instance.`,
		Example: `  mcpreel fuzz -- node server.js
  mcpreel fuzz --from notes.json --allow-tool create_note -o bugs.test.yaml -- node server.js
  mcpreel fuzz --scratch fixtures --record fuzz.json -- node files.js fixtures`,
		Args:        ownArgs(0, 0),
		Annotations: map[string]string{ownOutput: "the suite"},
	}
	out, o := addReportFlags(cmd), fuzz.Options{Common: addLiveFlags(cmd, settingsSecrets)}
	addAskedProtocolFlag(cmd, &o.Fuzz.Protocol)
	addRecordFlags(cmd, &o.Record)
	flags := cmd.Flags()
	flags.Lookup("output").Usage = "write the failures as tests to the suite `FILE`; with FORMAT=FILE, write the report there (repeatable)"
	flags.Uint64Var(&o.Fuzz.Seed, "seed", 1, "choose the random calls by the number `N`")
	flags.IntVar(&o.Fuzz.Cases, "cases", generator.DefaultCases, "make up at most `N` calls for each tool")
	flags.StringArrayVar(&o.Fuzz.Tools, "tool", nil, "call only the tool `NAME` (repeatable)")
	flags.BoolVar(&o.Fuzz.AllowWrites, "allow-writes", false, "call every tool, read-only or not")
	flags.StringArrayVar(&o.Fuzz.AllowTools, "allow-tool", nil, "also call the tool `NAME`, though it is not marked read-only (repeatable)")
	flags.StringArrayVar(&o.From, "from", nil, "start from the calls recorded in `CASSETTE` (repeatable)")
	flags.StringVar(&o.Fuzz.Scratch, "scratch", "", "keep made-up paths inside `FOLDER` (default: a new temporary one)")
	flags.StringVar(&o.RecordTo, "record", "", "record the calls into the cassette `FILE`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		o.Suite = outputPath(cmd)
		if err := checkFuzz(cmd, out, o); err != nil {
			return err
		}
		if term.IsTerminal(os.Stderr) {
			o.Terminal = os.Stderr
		}
		result, err := fuzz.Run(cmd.Context(), o)
		if err != nil {
			return err
		}
		warn(fmt.Sprintf("made %s of %s, with --seed %d", term.Count(result.Calls, "call"), term.Count(result.Tools, "tool"), o.Fuzz.Seed))
		var unsaved error
		if result.Suite.Text != nil {
			unsaved = saveSuite(os.Stderr, o.Suite, result.Suite)
		} else if o.Suite != "" {
			warn("nothing was found, so " + o.Suite + " was not written")
		}
		if err := out.print(report.Report{Sides: []report.Side{o.Side("checked", "", nil)}, Findings: result.Findings}); unsaved == nil {
			return err
		}
		return unsaved
	}
	return cmd
}

// checkFuzz finds the mistakes in the flags before any call is made.
func checkFuzz(cmd *cobra.Command, out *reportFlags, o fuzz.Options) error {
	if o.Fuzz.Cases < 1 {
		return errors.New("--cases must be 1 or more")
	}
	if err := checkRecordFlags(cmd, o.RecordTo, "replace", "session", "timing", "stderr"); err != nil {
		return err
	}
	if _, err := os.Lstat(o.Suite); err == nil {
		return fmt.Errorf("%s exists, and fuzz overwrites no suite; name another file with -o", o.Suite)
	}
	for _, file := range append([]string{o.RecordTo}, o.From...) {
		if err := out.spare(file); file != "" && err != nil {
			return err
		}
	}
	if ending := strings.ToLower(filepath.Ext(o.Suite)); o.Suite != "" && ending != ".yaml" && ending != ".yml" {
		return fmt.Errorf("-o %s: fuzz writes a suite there, so end the name in .test.yaml; for the report, use --output FORMAT=FILE", o.Suite)
	}
	return nil
}
