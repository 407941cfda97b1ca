package assert

import (
	"cmp"
	"context"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/assert/suite"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/verb"
	"github.com/mcpreel/mcpreel/internal/verb/test"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy"
	"github.com/mcpreel/mcpreel/proxy/live"
)

// SuiteResult is what came of a suite.
type SuiteResult struct {
	// Passed, Failed and Skipped hold the names of the tests, in the suite's order.
	// An inconclusive test is among the failed.
	Passed, Failed, Skipped []string
	// Findings say why each failed test did.
	Findings []finding.Finding
}

// RunSuite runs the YAML suite at path against a recording, as "mcpreel test
// --cassette" does. It starts no program and writes no file, whatever the suite
// names, so a command matcher is an error, as is a second server. rules stand in for
// mcpreel.yaml. An error means that the suite could not run; one for a mistake in it
// names the file and line.
func RunSuite(ctx context.Context, path string, c *cassette.Cassette, rules normalize.Rules) (SuiteResult, error) {
	normalizer, err := normalize.New(rules)
	if err != nil {
		return SuiteResult{}, err
	}
	file, err := suite.Open(path)
	if err != nil {
		return SuiteResult{}, err
	}
	rep, err := file.RunOffline(ctx, c, normalizer, rules.Vars)
	return suiteResult(rep), err
}

// RunSuiteLive runs the suite at path, or the suites in that folder, against a live
// server, as "mcpreel test" does. It runs the suite's commands, and writes no file itself.
func RunSuiteLive(ctx context.Context, path string, server proxy.Server, options live.Options) (SuiteResult, error) {
	common := verb.For(server, verb.Extras(options))
	rep, err := test.Run(ctx, test.Options{Common: common, Paths: []string{path}})
	return suiteResult(rep), cmp.Or(err, common.Denied())
}

func suiteResult(rep report.Report) SuiteResult {
	result := SuiteResult{Findings: rep.Findings}
	names := map[report.Status]*[]string{report.Passed: &result.Passed, report.Failed: &result.Failed, report.Skipped: &result.Skipped}
	for _, t := range rep.Tests {
		*names[t.Status] = append(*names[t.Status], t.Name)
	}
	return result
}
