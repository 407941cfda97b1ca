package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/matcher"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/transport/provider"
)

// Stage is what one run of a test that asks a model has to itself.
type Stage struct {
	// Models carries the requests of package provider.
	Models http.RoundTripper
	// Servers has those that were asked for.
	Servers map[string]link.Dialer
	// Close stores what was recorded. Of a run that was broken off, that replaces nothing.
	Close func(brokenOff bool) error
}

// repeat runs a test as often as it says, and returns the findings of a run that failed
// if too many did. A run that is not recorded fails the test whatever the others did.
func (r *runner) repeat(ctx context.Context, test *test, outcome *report.Test) (findings []finding.Finding, err error) {
	passes, missed := 0, false
	var conversation []report.Said
	for run := 1; run <= test.runs && !missed; run++ {
		t, found, err := r.once(ctx, test, run)
		if err = cmp.Or(context.Cause(ctx), err); err != nil {
			return nil, err
		}
		outcome.Retries, outcome.Tokens, outcome.JudgedBy = outcome.Retries+t.retries, outcome.Tokens+t.tokens, append(outcome.JudgedBy, t.judgedBy...)
		if missed = slices.ContainsFunc(found, func(f finding.Finding) bool { return f.Rule == ruleMiss }); len(found) == 0 {
			if outcome.Reason, passes = t.skip, passes+1; t.skip != "" {
				return nil, nil
			}
		} else if findings == nil || missed {
			findings, conversation = found, t.conversation
		}
	}
	slices.Sort(outcome.JudgedBy)
	if outcome.JudgedBy = slices.Compact(outcome.JudgedBy); test.runs > 1 && !missed {
		outcome.Runs, outcome.Passes = test.runs, passes
	}
	if !missed && float64(passes)/float64(test.runs) >= test.passRate {
		return nil, nil
	}
	if outcome.Runs > 0 {
		findings[0].Message += fmt.Sprintf(` (%d of %d runs passed, and "pass-rate" is %v)`, passes, test.runs, test.passRate)
	}
	for _, said := range conversation {
		outcome.Conversation = append(outcome.Conversation, report.Said{Role: said.Role, Text: term.Clip(r.scrub(said.Text), maxShown)})
	}
	return findings, nil
}

// once makes one run of a test. An agent has connections of its own, so that what one
// model writes is not what the next reads, and so that each is recorded by itself.
func (r *runner) once(ctx context.Context, test *test, run int) (t *testRun, findings []finding.Finding, err error) {
	r.disconnect(func(s *session) bool { return test.fresh || test.model != "" || s.client.Ended() })
	t = &testRun{runner: r, test: test}
	t.Evaluator = matcher.Evaluator{Vars: maps.Clone(test.vars), Snapshot: t.snapshot, Models: jury{t, ctx},
		Run: func(words []string, input string) (matcher.Ending, error) { return r.runProgram(ctx, words, input) }}
	if test.asksModel() {
		name, servers := filepath.Base(r.suite.path)+" > "+test.name, []string(nil)
		if run > 1 {
			name += fmt.Sprint(" > run ", run)
		}
		if test.model != "" {
			servers = serversOf(test)
		}
		stage, failure := r.Stage(name, servers)
		if missed := notRecorded(test.line, failure); missed != nil {
			return t, t.findings(test.steps[0], missed), nil
		} else if failure != nil {
			return t, nil, failure
		}
		defer func() { err = cmp.Or(err, stage.Close(err != nil || ctx.Err() != nil)) }()
		if t.via = stage.Models; servers != nil {
			own := *r
			t.runner, own.Dial, own.Servers = &own, stage.Servers[""], stage.Servers
			defer r.disconnect(every)
		}
	}
	if findings, err = t.attempt(ctx); t.modelErr != nil && notRecorded(0, t.modelErr) == nil {
		err = t.modelErr // a provider's refusal says nothing about the server
	}
	return t, findings, err
}

// notRecorded returns the failure that err stands for, if it says that a model's turn is not recorded.
func notRecorded(line int, err error) []matcher.Failure {
	if missed, ok := errors.AsType[*provider.NotRecorded](err); ok {
		return []matcher.Failure{{Rule: ruleMiss, Line: line, Message: missed.Message}}
	}
	return nil
}
