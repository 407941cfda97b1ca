package main

import (
	"context"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/drift/against"
	"github.com/mcpreel/mcpreel/internal/file/textfile"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/report/baseline"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/normalize"
)

// runAgainst is diff with --against.
func (d *diffVerb) runAgainst(args []string) error {
	ctx := d.cmd.Context()
	paths, _ := splitArgs(d.cmd, args)
	var n *normalize.Normalizer
	comparison := against.Comparison{Ref: d.against, Paths: paths,
		// Each cassette has the settings that lie nearest to it.
		Begin: func(file string) (err error) {
			d.note = notesOn(file)
			if err = d.out.spare(file); err == nil {
				_, n, err = d.settings.load(file)
			}
			return err
		},
		Diff: func(before, after diff.Side) ([]finding.Finding, error) { return d.compare(before, after, n) }}
	if d.server.Server.Given() {
		comparison.Live = func(like *cassette.Cassette) (*cassette.Cassette, error) { return d.live(args, like, n) }
	}
	result, err := comparison.Run(ctx)
	if err != nil {
		return err
	}
	if b := &d.out.baseline; b.file != nil {
		b.run.Files, b.run.Merged = result.Files, baselineAt(ctx, d.against, b.path)
	}
	return d.out.print(report.Report{Findings: result.Findings}, result.Stale...)
}

// notesOn says each note once, though a file may be compared several times.
func notesOn(file string) func(message string) {
	once := term.WarnOnce(warn)
	return func(message string) { once(message, file+": "+message) }
}

// baselineAt returns the baseline as it was at ref. If it was not there, or cannot
// be read there, nothing counts as merged, which errs on the strict side.
func baselineAt(ctx context.Context, ref, path string) *baseline.Baseline {
	files, err := against.List(ctx, ref, path)
	if err != nil || len(files) != 1 || !files[0].Committed() {
		return nil
	}
	var merged *baseline.Baseline
	text, err := files[0].Read(ctx)
	if err == nil {
		text, err = textfile.Decode(ref+":"+path, text)
	}
	if err == nil {
		merged, err = baseline.Parse(ref+":"+path, text)
	}
	if err != nil {
		warn(err.Error())
		return nil
	}
	return merged
}
