package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/config"
	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
	"github.com/mcpreel/mcpreel/internal/verb/lint"
)

// reportFlags say how a verb prints its findings, and which of them fail it.
type reportFlags struct {
	cmd      *cobra.Command
	format   string
	outputs  []string
	failOn   string
	groupBy  string
	baseline baselineFlags
	// takesNames says that the verb's arguments are no files.
	takesNames bool

	levels config.Levels
	files  []reportFile
	used   []string // the files that the command reads or writes
}

// reportFile is one --output FORMAT=FILE.
type reportFile struct {
	format report.Format
	path   string
}

const failNever = "never"

var failLevels = []string{string(finding.Error), string(finding.Warning), string(finding.Info), failNever}

func checkFailLevel(level string) error {
	if !slices.Contains(failLevels, level) {
		return fmt.Errorf("--fail-on: unknown level %q (there are %s)%s", level, strings.Join(failLevels, ", "), suggest.Hint(level, failLevels))
	}
	return nil
}

// addReportFlags adds the flags of every verb that has findings. A mistake in
// them is known before any work is done.
func addReportFlags(cmd *cobra.Command) *reportFlags {
	r := &reportFlags{cmd: cmd}
	flags := cmd.Flags()
	flags.StringVar(&r.format, "format", string(report.Text), "print as `FORMAT`: "+strings.Join(report.Formats(), ", "))
	flags.StringArrayVarP(&r.outputs, "output", "o", nil, "write to `FILE` and not to stdout; with FORMAT=FILE, also write that format there (repeatable)")
	flags.StringVar(&r.failOn, "fail-on", string(finding.Error), "exit 1 on a finding of this `LEVEL` or above: "+strings.Join(failLevels, ", "))
	flags.StringVar(&r.groupBy, "group-by", "", "group the findings by `KEY` in text, markdown and html: owasp")
	cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(report.Formats(), cobra.ShellCompDirectiveNoFileComp))
	cmd.RegisterFlagCompletionFunc("fail-on", cobra.FixedCompletions(failLevels, cobra.ShellCompDirectiveNoFileComp))
	r.baseline.add(cmd)
	beforeRun(cmd, r.check)
	return r
}

func (r *reportFlags) check() error {
	inputs, _ := splitArgs(r.cmd, r.cmd.Flags().Args())
	if r.takesNames {
		inputs = nil
	}
	r.used = append(slices.Clone(inputs), r.baseline.path)
	if traffic, err := r.cmd.Flags().GetStringArray("traffic"); err == nil {
		r.used = append(r.used, traffic...)
	}
	if recording := r.cmd.Flags().Lookup("cassette"); recording != nil {
		r.used = append(r.used, recording.Value.String())
	}
	if _, err := report.ParseFormat(r.format); err != nil {
		return fmt.Errorf("--format: %w", err)
	}
	if r.groupBy != "" && r.groupBy != "owasp" {
		return fmt.Errorf("--group-by: unknown key %q (there is only owasp)", r.groupBy)
	}
	if r.failOn == "breaking" {
		return errors.New("--fail-on: a breaking change has the level error; use --fail-on error")
	}
	if err := checkFailLevel(r.failOn); err != nil {
		return err
	}
	plain := 0
	for _, output := range r.outputs {
		if !namesFormat(output) { // see withOutput
			if plain++; plain > 1 {
				return fmt.Errorf("-o %s: only one file takes the place of stdout; give each other one as FORMAT=FILE", output)
			}
			continue
		}
		name, path, _ := strings.Cut(output, "=")
		if path == "" {
			return fmt.Errorf("--output %s: give a format and a file, as in --output sarif=mcpreel.sarif", output)
		}
		if path == "-" {
			return fmt.Errorf("--output %s: for stdout, use --format %s", output, name)
		}
		format, err := report.ParseFormat(name)
		if err == nil {
			err = r.claim(path)
		}
		if err != nil {
			return fmt.Errorf("--output %s: %w", output, err)
		}
		r.files = append(r.files, reportFile{format, path})
	}
	if err := r.readLevels(inputs); err != nil {
		return err
	}
	return r.baseline.open(r.cmd)
}

// readLevels takes "rules" from the settings of the first input, if the verb has settings.
func (r *reportFlags) readLevels(inputs []string) error {
	named := r.cmd.Flags().Lookup("config")
	if named == nil {
		return nil
	}
	near := ""
	if len(inputs) > 0 {
		near = inputs[0]
	}
	file, err := config.For(named.Value.String(), near)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; check the name of the settings file", err)
	} else if err != nil {
		return err
	}
	r.levels = file.Levels
	return r.levels.Check(lint.CheckRuleID)
}

// claim refuses to write over a file that the command also uses.
func (r *reportFlags) claim(path string) error {
	switch info, err := os.Stat(path); {
	case err == nil && info.IsDir():
		return fmt.Errorf("%s is a folder; name a file in it", path)
	case err == nil && !info.Mode().IsRegular():
		return nil
	}
	for _, other := range r.used {
		if atomicfile.Same(path, other) {
			return fmt.Errorf("this command already uses %s; name another file", other)
		}
	}
	r.used = append(r.used, path)
	return nil
}

// spare is claim for an input that comes to light later, as in a folder.
func (r *reportFlags) spare(input string) error {
	for _, file := range append(slices.Clip(r.files), reportFile{path: outputPath(r.cmd)}) {
		if file.path != "" && atomicfile.Same(file.path, input) {
			return fmt.Errorf("--output: this command already uses %s; name another file", input)
		}
	}
	return nil
}

// print applies the settings' levels and the baseline, prints the report and writes each --output. gates
// are further findings, which no baseline accepts. Return the result from RunE:
// nil, exitFindings or an error.
func (r *reportFlags) print(rep report.Report, gates ...finding.Finding) error {
	if r.levels != nil {
		rep.Findings = r.levels.Apply(rep.Findings)
		rep.SkipExcusedTests("the settings make no error of its failure")
	}
	finding.Sort(rep.Findings)
	rep.FailOn, rep.Summaries, rep.ByOWASP = finding.Level(r.failOn), lint.Summaries, r.groupBy != ""
	rep, err := r.baseline.apply(rep)
	if err != nil {
		return err
	}
	rep.Findings = append(rep.Findings, gates...)
	finding.Sort(rep.Findings)
	if err := rep.Write(r.cmd.OutOrStdout(), report.Format(r.format)); err != nil {
		return err
	}
	for _, file := range r.files {
		if err := writeOutput(file.path, func(w io.Writer) error { return rep.Write(w, file.format) }); err != nil {
			return err
		}
	}
	if rep.Incomplete() != nil {
		return exitCouldNotRun
	}
	if r.failOn != failNever && rep.Fails(finding.Level(r.failOn)) {
		return exitFindings
	}
	return nil
}
