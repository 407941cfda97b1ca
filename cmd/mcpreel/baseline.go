package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/report/baseline"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// baselineFlags say which findings are accepted.
type baselineFlags struct {
	path, reason string
	update       bool

	file    *baseline.Baseline // nil without --baseline
	missing bool
	run     baseline.Run
}

func (b *baselineFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&b.path, "baseline", "", "accept the findings in `FILE`, and fail on its stale entries")
	flags.BoolVar(&b.update, "update-baseline", false, "add this run's errors and warnings to the baseline, and drop its stale entries")
	flags.StringVar(&b.reason, "reason", "", "with --update-baseline, give `TEXT` as the reason of each new entry")
}

func (b *baselineFlags) open(cmd *cobra.Command) (err error) {
	switch {
	case b.update && b.path == "":
		return errors.New("--update-baseline needs a file; add --baseline FILE")
	case b.reason != "" && !b.update:
		return errors.New("--reason explains new entries of a baseline; add --update-baseline")
	case b.path == "":
		return nil
	}
	// The flag that selects among the tests of a suite.
	b.run = baseline.Run{Command: cmd.Name(), Partial: cmd.Flags().Changed("run")}
	b.file, err = baseline.Open(b.path)
	switch b.missing = errors.Is(err, fs.ErrNotExist); {
	case b.missing && b.update:
		b.file, err = &baseline.Baseline{Path: b.path}, nil
	case b.missing:
		err = fmt.Errorf("%w; check the name, or make the baseline with --update-baseline", err)
	}
	return err
}

// apply updates the baseline if asked to, and takes what it accepts out of rep.
func (b *baselineFlags) apply(rep report.Report) (report.Report, error) {
	if b.file == nil {
		return rep, nil
	}
	if b.update {
		if err := b.save(rep); err != nil {
			return rep, err
		}
	}
	if n := b.file.Unexplained(); n > 0 {
		warn(fmt.Sprintf("%s accepts %s with no reason; write one there, or run with --update-baseline --reason TEXT", b.path, term.Count(n, "finding")))
	}
	if n := b.file.Loose(rep.Findings, b.run); n > 0 {
		warn(fmt.Sprintf("%s accepts %s with no digest, and so with any content; run with --update-baseline to accept only today's", b.path, term.Count(n, "finding")))
	}
	return b.file.Apply(rep, b.run), nil
}

func (b *baselineFlags) save(rep report.Report) error {
	threshold := finding.Warning
	if rep.FailOn == finding.Info {
		threshold = finding.Info
	}
	before := slices.Clone(b.file.Entries)
	added, dropped := b.file.Update(rep.Findings, b.run, threshold, b.reason)
	if !b.missing && slices.Equal(before, b.file.Entries) {
		return nil
	}
	text, err := b.file.Encode()
	if err == nil {
		err = writeOutput(b.path, func(w io.Writer) error { _, err := w.Write(text); return err })
	}
	if err == nil {
		warn(fmt.Sprintf("%s: accepted %s, dropped %d stale", b.path, term.Count(added, "new finding"), dropped))
	}
	return err
}
