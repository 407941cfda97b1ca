package assert

import (
	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/assert/lint"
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
	return LintResult(result), err
}
