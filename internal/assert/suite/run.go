package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"time"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/matcher"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/normalize"
)

// Options say what a suite runs against, and how.
type Options struct {
	Dial link.Dialer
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
	// Reproduce, if set, spells the command that runs the tests whose names
	// match pattern, or for "" all of them.
	Reproduce func(pattern string) string
}

// runner runs the tests of one suite in order, on one connection for as long as
// that lasts.
type runner struct {
	Options
	suite   *Suite
	session *session // nil between connections
	reached bool     // whether any connection has been made
	report  *report.Report
}

// Run runs the suite, and adds what came of each test to rep. An error means
// that the suite could not run to its end.
func (s *Suite) Run(ctx context.Context, options Options, rep *report.Report) error {
	r := &runner{Options: options, suite: s, report: rep}
	defer r.disconnect()
	for _, t := range s.tests {
		if options.Select != nil && !options.Select.MatchString(t.name) {
			continue
		}
		if err := r.run(ctx, t); err != nil {
			return fmt.Errorf("%s: %s", s.path, r.scrub(err.Error()))
		}
	}
	if options.Update && s.snapshots != nil {
		return s.snapshots.save(s.Names())
	}
	return nil
}

func (r *runner) disconnect() {
	if r.session != nil {
		r.session.client.Close()
		r.session = nil
	}
}

func (r *runner) connect(ctx context.Context) error {
	if r.session != nil {
		return nil
	}
	in := newInbox(r.suite.replies.fill(r.suite.vars))
	c, err := client.Connect(ctx, r.Dial, client.Options{
		Protocol:     cmp.Or(r.Protocol, r.suite.protocol),
		Capabilities: r.suite.capabilities,
		Timeout:      r.Timeout,
		Offline:      r.Offline,
		Answer:       in.answer,
		Notify:       in.notify,
	})
	if err == nil {
		r.session, r.reached = &session{client: c, inbox: in}, true
	}
	return err
}

// testRun is the state of one test as it runs.
type testRun struct {
	*runner
	matcher.Evaluator
	test       *test
	stepNumber int
	taken      ljson.Value // its snapshots, under --update
	// saving holds the values that it has saved, and that the step at hand will.
	saving []ljson.Value
	asked  ljson.Value // the tool call of the step at hand, if it is one
	wrote  bool        // whether it called a tool that says it writes
	// undo takes back its subscriptions.
	undo []func()
}

func (r *runner) run(ctx context.Context, test *test) error {
	outcome := report.Test{Name: test.name, Status: report.Skipped, Reason: test.skip, File: r.suite.path, Line: test.line}
	if r.session != nil && (test.fresh || r.session.client.Ended()) {
		r.disconnect()
	}
	if test.skip == "" {
		findings, err := r.attempt(ctx, test)
		if err = cmp.Or(context.Cause(ctx), err); err != nil {
			return err
		}
		outcome.Status = report.Passed
		for _, f := range findings {
			outcome.Status, outcome.Findings = report.Failed, append(outcome.Findings, f.Fingerprint)
		}
		r.report.Findings = append(r.report.Findings, findings...)
	}
	r.report.Tests = append(r.report.Tests, outcome)
	return nil
}

// attempt runs a test's steps until one fails. A server that could never be
// reached is an error, and one that cannot be reached again fails the test.
func (r *runner) attempt(ctx context.Context, test *test) ([]finding.Finding, error) {
	t := &testRun{runner: r, test: test}
	t.Evaluator = matcher.Evaluator{Vars: maps.Clone(r.suite.vars), Snapshot: t.snapshot}
	if err := r.connect(ctx); err != nil && !r.reached {
		return nil, err
	} else if err != nil {
		return t.findings(test.steps[0], noAnswer(test.steps[0], err)), nil
	}
	findings, err := t.steps(ctx)
	if errors.Is(err, client.ErrTimeout) || errors.Is(err, client.ErrEnded) || errors.Is(err, client.ErrUnreachable) {
		r.disconnect()
		return findings, nil
	}
	for _, undo := range t.undo {
		undo()
	}
	if t.wrote {
		r.session.writers = append(r.session.writers, test.name)
	}
	return findings, nil
}

// steps also returns the error of a request that got no answer.
func (t *testRun) steps(ctx context.Context) ([]finding.Finding, error) {
	for i, s := range t.test.steps {
		t.stepNumber = i + 1
		failures, err := t.step(ctx, s)
		if err != nil {
			failures = noAnswer(s, err)
		}
		if len(failures) > 0 {
			return t.findings(s, failures), err
		}
	}
	if t.Update && t.suite.snapshots != nil {
		t.suite.snapshots.set(t.test.name, t.taken)
	}
	return nil, nil
}

func noAnswer(s *step, err error) []matcher.Failure {
	return []matcher.Failure{{Rule: ruleNoAnswer, Line: s.line, Message: err.Error()}}
}
