package suite

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/matcher"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/normalize"
)

// The rules of findings.
const (
	ruleExpectation  = matcher.Rule
	ruleError        = "test-unexpected-error"
	ruleOutputSchema = "test-output-schema"
	ruleSnapshot     = "test-snapshot"
	ruleLatency      = "test-latency"
	ruleNoAnswer     = "test-no-answer"
	ruleRelation     = "test-relation"
	ruleTeardown     = "test-teardown"
	ruleAgentLimit   = "test-agent-limit"
	ruleMiss         = "test-not-recorded"
)

const (
	// maxShown is how many characters of a value a finding holds.
	maxShown = 4000
	// oneLine is the size of the largest value that is shown without indentation.
	oneLine = 72
	// maxWriters is how many earlier tests a command to reproduce names, before
	// it takes the whole suite.
	maxWriters = 8
)

func (t *testRun) findings(s *step, failures []matcher.Failure) []finding.Finding {
	where, name := t.test.name, ""
	if at := t.position(); at != "" {
		where += ", " + at
	}
	if s.kind() != finding.Server {
		name = s.target
	}
	findings, seen := make([]finding.Finding, len(failures)), map[string]int{}
	for i, f := range failures {
		change := t.change(f) // first, since it learns the secrets in the answer
		findings[i] = finding.Finding{
			Rule: f.Rule, Level: finding.Error, Category: finding.Test, Kind: s.kind(), Name: name,
			Message: term.Clip(t.scrub(where+": "+f.Message), maxShown),
			Change:  change, Hint: t.reproduce(), File: t.suite.path, Line: f.Line,
		}
		seen[f.Key]++
		findings[i].Identify(filepath.Base(t.suite.path), where, f.Key, strconv.Itoa(seen[f.Key]))
	}
	return findings
}

// position says which step and item is at hand, if the test has several.
func (t *testRun) position() string {
	var parts []string
	if len(t.test.steps) > 1 && t.stepNumber > 0 {
		parts = append(parts, fmt.Sprint("step ", t.stepNumber))
	}
	if t.itemNumber > 0 {
		parts = append(parts, fmt.Sprint("item ", t.itemNumber))
	}
	return strings.Join(parts, ", ")
}

// change sets what was expected beside what came.
func (t *testRun) change(f matcher.Failure) *finding.Change {
	scrubbed, _ := t.Normalizer.Scrub(f.Actual.Message)
	if !f.Actual.Value.Exists() {
		return nil
	}
	actual := f.Actual.Locate(scrubbed)
	if !actual.Exists() {
		actual = ljson.NewString("<redacted>")
	}
	// Quotes are left out only where they cannot be the difference.
	bare := actual.Kind() == ljson.String && f.Expected.Kind() == ljson.String
	show := func(v ljson.Value) string {
		if bare {
			return t.scrub(v.Str())
		}
		v, _ = t.Normalizer.Scrub(ljson.NewObject(ljson.M("result", v)))
		if v = v.Get("result"); len(v.Compact()) <= oneLine {
			return t.scrub(v.String())
		}
		return t.scrub(string(v.Indent()))
	}
	expected, got := clipPair(show(f.Expected), show(actual))
	return &finding.Change{Old: term.Clip(t.scrub(f.Wanted), maxShown) + expected, New: got}
}

// clipPair shortens two texts around the place where they first differ.
func clipPair(a, b string) (string, string) {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if skip := same - maxShown/2; skip > 0 {
		a, b = "…"+strings.ToValidUTF8(a[skip:], ""), "…"+strings.ToValidUTF8(b[skip:], "")
	}
	return term.Clip(a, maxShown), term.Clip(b, maxShown)
}

// scrub takes the secrets out of text, and leaves the values of variables.
func (r *runner) scrub(text string) string {
	body := ljson.NewObject(ljson.M("result", ljson.NewString(r.Normalizer.ScrubText(text))))
	return r.Normalizer.Expand(body, normalize.Bindings{}).Get("result").Str()
}

// reproduce returns the command that runs the test again, after those whose
// writes it may have seen.
func (t *testRun) reproduce() string {
	if t.Reproduce == nil {
		return ""
	}
	var names []string
	for _, server := range slices.Sorted(maps.Keys(t.sessions)) {
		for _, name := range t.sessions[server].writers {
			if name != t.test.name && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	pattern := ""
	if len(names) <= maxWriters {
		names = append(names, t.test.name)
		for i, name := range names {
			names[i] = regexp.QuoteMeta(name)
		}
		pattern = strings.Join(names, "|")
		if len(names) > 1 {
			pattern = "(" + pattern + ")"
		}
		pattern = "^" + pattern + "$"
	}
	return "reproduce: " + t.scrub(t.Reproduce(pattern))
}
