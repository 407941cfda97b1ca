package suite

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/assert/agent"
	"github.com/mcpreel/mcpreel/internal/check/matcher"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/normalize"
)

// Options say what a suite runs against, and how.
type Options struct {
	// Dial leads to the suite's own server, and Servers to those under its "servers". Each
	// of Suite.Servers must be there.
	Dial    link.Dialer
	Servers map[string]link.Dialer
	// Offline says that Dial leads to a recording, whose speed means nothing.
	Offline bool
	// Normalizer scrubs findings and snapshots.
	Normalizer *normalize.Normalizer
	// Protocol and Timeout, if set, win over the suite's.
	Protocol string
	Timeout  time.Duration
	// Select, if set, must match the name of a test for it to run.
	Select *regexp.Regexp
	// Update stores the values of snapshot matchers, in place of checking them.
	Update bool
	// Stage prepares the named run of a test that asks a model, with connections of its own
	// to some servers. It may fail with a *provider.NotRecorded.
	Stage func(name string, servers []string) (Stage, error)
	// AllowWrites lets a model call any tool of a live server, and AllowTools those besides
	// the read-only ones.
	AllowWrites bool
	AllowTools  []string
	// Reproduce, if set, spells the command that runs the tests whose names
	// match pattern, or for "" all of them.
	Reproduce func(pattern string) string
	// Warn, if set, is told of a step that may pass for the wrong reason.
	Warn func(message string)
}

// runner runs the tests of one suite in order, on one connection to each server for as
// long as that lasts.
type runner struct {
	Options
	suite    *Suite
	sessions map[string]*session
	reached  map[string]bool // the servers to which a connection has been made
	report   *report.Report
}

// Run runs the suite, and adds what came of each test to rep. An error means
// that the suite could not run to its end.
func (s *Suite) Run(ctx context.Context, options Options, rep *report.Report) (err error) {
	r := &runner{Options: options, suite: s, report: rep, sessions: map[string]*session{}, reached: map[string]bool{}}
	for i := 0; i < len(s.doubts) && options.Warn != nil; i++ {
		options.Warn(r.scrub(s.doubts[i]))
	}
	var tests []*test
	for i, t := range s.tests {
		if s.Selects(options.Select, i) {
			tests = append(tests, t)
		}
	}
	if slices.ContainsFunc(tests, func(t *test) bool { return t.skip == "" }) {
		defer func() {
			r.disconnect(every)
			err = errors.Join(err, r.runSuiteHooks(context.WithoutCancel(ctx), s.teardown))
		}()
		if err := r.runSuiteHooks(ctx, s.setup); err != nil {
			return err
		}
	}
	for _, t := range tests {
		if err := r.run(ctx, t); err != nil {
			return fmt.Errorf("%s: %s", s.path, r.scrub(err.Error()))
		}
	}
	if options.Update && s.snapshots != nil {
		return s.snapshots.save(s.Names())
	}
	return nil
}

func (r *runner) runSuiteHooks(ctx context.Context, list []hook) error {
	if f := r.runHooks(ctx, list, r.suite.vars); f != nil {
		return fmt.Errorf("%s:%d: %s", r.suite.path, f.Line, r.scrub(f.Message))
	}
	return nil
}

// testRun is the state of one test as it runs.
type testRun struct {
	*runner
	matcher.Evaluator
	test *test
	// skip is the reason that no step ran, if none did.
	skip    string
	retries int
	taken   ljson.Value // its snapshots, under --update
	// saving holds the values that it has saved, and that the step at hand will.
	saving []ljson.Value

	// Of its models:
	via          http.RoundTripper
	modelErr     error // the first, after which none is asked
	conversation []report.Said
	tokens       int64
	judgedBy     []string
	prompt       string // of the last agent step
	outcome      agent.Outcome

	// Of the step at hand:
	stepNumber, itemNumber int
	server                 string
	session                *session    // nil if the server could not be reached
	asked                  ljson.Value // its tool call, if it is one
}

func (r *runner) run(ctx context.Context, test *test) error {
	outcome := report.Test{Name: test.name, Status: report.Skipped, Reason: test.skip, File: r.suite.path, Line: test.line, Model: test.model}
	r.disconnect(func(*session) bool { return test.fresh })
	if test.skip == "" {
		began := time.Now()
		findings, err := r.repeat(ctx, test, &outcome)
		if err != nil {
			return err
		}
		if outcome.Seconds = max(time.Since(began).Round(time.Millisecond), time.Millisecond).Seconds(); outcome.Reason == "" {
			outcome.Status = report.Passed
		}
		outcome.Inconclusive = len(findings) > 0
		for _, f := range findings {
			outcome.Status, outcome.Reason, outcome.Findings = report.Failed, "", append(outcome.Findings, f.Fingerprint)
			outcome.Inconclusive = outcome.Inconclusive && f.Rule == matcher.RuleInconclusive
		}
		r.report.Findings = append(r.report.Findings, findings...)
	}
	r.report.Tests = append(r.report.Tests, outcome)
	return nil
}

// attempt runs the test if its condition holds: its setup, its steps, and come what may
// its teardown.
func (t *testRun) attempt(ctx context.Context) (findings []finding.Finding, err error) {
	first := t.test.steps[0]
	if holds, failures, err := t.holds(ctx, t.test.when, first.servers[0]); !holds {
		t.skip = "needs " + t.test.when.text
		return t.conclude(first, failures, err)
	}
	if t.test.fresh { // the condition may have connected, and the setup must come first
		t.disconnect(every)
	}
	if f := t.runHooks(ctx, t.test.setup, t.Vars); f != nil {
		f.Rule = matcher.RuleInconclusive
		findings = t.findings(first, []matcher.Failure{*f})
	} else {
		findings, err = t.steps(ctx)
	}
	for _, s := range t.sessions {
		s.endTest(t.test.name)
	}
	if f := t.runHooks(context.WithoutCancel(ctx), t.test.teardown, t.test.vars); f != nil {
		f.Rule, t.stepNumber, t.itemNumber = ruleTeardown, 0, 0
		findings = append(findings, t.findings(first, []matcher.Failure{*f})...)
	}
	return findings, err
}

// steps runs the test's steps until one fails.
func (t *testRun) steps(ctx context.Context) ([]finding.Finding, error) {
	t.skip = `every step is left out by its "when"`
	for i, s := range t.test.steps {
		t.stepNumber = i + 1
		holds, failures, err := t.holds(ctx, s.when, s.servers[0])
		if holds {
			t.skip = ""
			failures, err = t.each(ctx, s)
		}
		if len(failures) > 0 || err != nil {
			return t.conclude(s, failures, err)
		}
	}
	if t.Update && t.suite.snapshots != nil && t.skip == "" {
		t.suite.snapshots.set(t.test.name, t.taken)
	}
	return nil, nil
}

// conclude returns the findings of a step that failed, or whose request got no answer. A
// server that could never be reached is an error, and one that cannot be reached again
// fails the test.
func (t *testRun) conclude(s *step, failures []matcher.Failure, err error) ([]finding.Finding, error) {
	if err == nil {
		return t.findings(s, failures), nil
	} else if !t.reached[t.server] {
		return nil, err
	}
	findings := t.findings(s, noAnswer(s, err))
	if errors.Is(err, client.ErrTimeout) || errors.Is(err, client.ErrEnded) || errors.Is(err, client.ErrUnreachable) {
		t.disconnect(func(s *session) bool { return s == t.session })
	}
	return findings, nil
}

func noAnswer(s *step, err error) []matcher.Failure {
	return []matcher.Failure{{Rule: ruleNoAnswer, Line: s.line, Message: err.Error()}}
}
