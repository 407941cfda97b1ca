package assert

import (
	"cmp"
	"context"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/assert/lint"
	"github.com/mcpreel/mcpreel/internal/verb"
	linter "github.com/mcpreel/mcpreel/internal/verb/lint"
	"github.com/mcpreel/mcpreel/proxy"
	"github.com/mcpreel/mcpreel/proxy/live"
)

// LintOptions adjust Lint.
type LintOptions struct {
	// File is the cassette's name. With it, findings have a file and a line.
	File string
	// TextOnly names the tools that need no outputSchema.
	TextOnly []string
}

// LintResult is the judgement of one server.
type LintResult struct {
	// Findings are in their stable order.
	Findings []finding.Finding
	// Revision is the newest that was recorded, or "" if unknown.
	Revision string
	// Score is what the deductions leave of 100 points, and at least 0.
	Score      int
	Deductions []finding.Deduction
}

// Lint judges the server that a cassette recorded, by the protocol, quality and
// security rules of docs/lint.md. It fails if the cassette holds no request, or
// has no tool that TextOnly names.
func Lint(c *cassette.Cassette, options LintOptions) (LintResult, error) {
	result, err := lint.Run([]lint.Subject{{File: options.File, Cassette: c}}, lint.Options{TextOnly: options.TextOnly})
	return lintResult(result), err
}

// LintLiveOptions adjust LintLive.
type LintLiveOptions struct {
	live.Options
	// TextOnly names the tools that need no outputSchema.
	TextOnly []string
}

// LintLive is Lint for a live server, whose catalog it asks for. At a URL it also
// probes the HTTP transport. It calls no tool.
func LintLive(ctx context.Context, server proxy.Server, options LintLiveOptions) (LintResult, error) {
	common := verb.For(server, verb.Extras(options.Options))
	result, err := linter.Run(ctx, linter.Options{Common: common, Lint: lint.Options{TextOnly: options.TextOnly}})
	return lintResult(result.Result), cmp.Or(err, common.Denied())
}

func lintResult(r lint.Result) LintResult {
	return LintResult{Findings: r.Findings, Revision: r.Revision, Score: r.Score, Deductions: r.Deductions}
}
