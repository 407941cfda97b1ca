package matcher

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/ljson/selector"
)

// Subject is a value under test.
type Subject struct {
	Value ljson.Value
	// Name says where the value is, for messages and as a snapshot's key.
	Name string
	// Message is the body of the message that the value is in.
	Message ljson.Value
	// Locate finds the value's counterpart in a scrubbed or masked message.
	Locate func(message ljson.Value) ljson.Value
}

// SubjectOf returns the result, error or params of a message's body.
func SubjectOf(name string, message ljson.Value, key string) Subject {
	return Subject{message.Get(key), name, message, func(m ljson.Value) ljson.Value { return m.Get(key) }}
}

// derive returns the subject that step leads to from s.
func (s Subject) derive(name string, value ljson.Value, step func(ljson.Value) ljson.Value) Subject {
	return Subject{value, name, s.Message, func(m ljson.Value) ljson.Value { return step(s.Locate(m)) }}
}

// decoded returns the JSON in the text of s; its value is missing if there is none.
func (s Subject) decoded() Subject {
	parse := func(v ljson.Value) ljson.Value {
		inner, _ := ljson.Parse([]byte(v.Str()))
		return inner
	}
	return s.derive(s.Name+" as JSON $", parse(s.Value), parse)
}

// below names the place of a JSONPath within s.
func (s Subject) below(path string) string { return s.Name + strings.TrimPrefix(path, "$") }

// Failure is one way in which a step went wrong.
type Failure struct {
	Rule    string
	Line    int
	Message string
	// Key tells it from the step's other failures, whatever the values were.
	Key string
	// Wanted says what was expected, or leads up to the value expected.
	Wanted       string
	Expected     ljson.Value
	Actual       Subject
	inapplicable bool
}

// Inconclusive reports whether a check neither passed nor failed: there are failures, and
// each is one of being unable to decide.
func Inconclusive(failures []Failure) bool {
	return len(failures) > 0 && !slices.ContainsFunc(failures, func(f Failure) bool { return f.Rule != RuleInconclusive })
}

// Evaluator applies checks.
type Evaluator struct {
	Vars Variables
	// Snapshot compares a value with its stored form.
	Snapshot func(Subject) []Failure
	// Run runs the program of a command matcher, with input on its stdin.
	Run    func(words []string, input string) (Ending, error)
	Models Models
}

// All returns the ways in which s fails the checks.
func (e *Evaluator) All(checks []*Check, s Subject) (failures []Failure) {
	for _, c := range checks {
		failures = append(failures, e.check(c, s)...)
	}
	return failures
}

func (e *Evaluator) selectorOf(p path) (*selector.Selector, error) {
	if p.selector != nil {
		return p.selector, nil
	}
	return selector.Parse(e.Vars.fillText(p.text, plain))
}

// choose returns what p selects in s, one by one and as one list.
func (e *Evaluator) choose(p path, s Subject) (each []Subject, list Subject, err error) {
	chosen, err := e.selectorOf(p)
	if err != nil {
		return nil, list, err
	}
	var values []ljson.Value
	for _, node := range chosen.Select(s.Value) {
		values = append(values, node.Value)
		each = append(each, s.derive(s.below(node.Path.String()), node.Value, func(v ljson.Value) ljson.Value { return ljson.At(v, node.Path) }))
	}
	gather := func(v ljson.Value) ljson.Value { return ljson.NewArray(chosen.Values(v)...) }
	return each, s.derive(s.below(p.text), ljson.NewArray(values...), gather), nil
}

func (e *Evaluator) check(c *Check, s Subject) []Failure {
	if c.path.text == "" {
		return e.matchAll(c, s)
	}
	each, list, err := e.choose(c.path, s)
	fail := func(message string, actual Subject, inapplicable bool) []Failure {
		return []Failure{{Rule: Rule, Line: c.line, Message: message, Key: list.Name, Wanted: e.spell(c), Actual: actual, inapplicable: inapplicable}}
	}
	var open []Failure // of the first value that is inconclusive
	switch {
	case err != nil:
		return fail(err.Error(), Subject{}, true)
	case len(each) == 0:
		list.Value = nil
		failures := e.matchAll(c, list)
		if len(failures) == 0 {
			return nil
		}
		return fail(list.Name+" selects nothing", s, slices.ContainsFunc(failures, isInapplicable))
	case c.mode == selectList:
		return e.matchAll(c, list)
	case c.mode == selectAny && len(each) > 1:
		inapplicable := true
		for _, one := range each {
			failures := e.matchAll(c, one)
			if len(failures) == 0 {
				return nil
			} else if open == nil && Inconclusive(failures) {
				open = failures
			}
			inapplicable = inapplicable && slices.ContainsFunc(failures, isInapplicable)
		}
		if open != nil {
			return open
		}
		return fail(fmt.Sprintf("none of the %d values of %s passes %s", len(each), list.Name, e.spell(c)), list, inapplicable)
	}
	for _, one := range each {
		if failures := e.matchAll(c, one); Inconclusive(failures) {
			if open == nil {
				open = failures
			}
		} else if len(failures) > 0 {
			if len(each) > 1 && c.mode == "" {
				failures[0].Message += fmt.Sprintf(` (each of the %d values of %s must pass; see "select")`, len(each), list.Name)
			}
			return failures
		}
	}
	return open
}

func isInapplicable(f Failure) bool { return f.inapplicable }

func (e *Evaluator) matchAll(c *Check, s Subject) (failures []Failure) {
	for _, m := range c.matchers {
		for _, f := range e.match(m, s) {
			if f.Wanted == "" && !f.Expected.Exists() {
				f.Wanted = e.spell(&Check{matchers: []*matcher{m}})
			}
			failures = append(failures, f)
		}
	}
	return failures
}

func (m *matcher) fail(s Subject, v verdict) []Failure {
	if v.problem == "" {
		return nil
	}
	rule := Rule
	if v.undecided {
		rule = RuleInconclusive
	}
	return []Failure{{Rule: rule, Line: m.line, Message: s.Name + " " + v.problem, Key: s.Name + " " + m.name, Actual: s, inapplicable: v.inapplicable}}
}

func (e *Evaluator) match(m *matcher, s Subject) []Failure {
	switch m.name {
	case "exists":
		if m.operand.JSON.True() {
			return m.fail(s, unless(s.Value.Exists(), "does not exist"))
		}
		return m.fail(s, unless(!s.Value.Exists(), "exists, and must not"))
	case "all-of":
		return e.All(m.checks, s)
	case "not":
		return e.negate(m, s)
	case "any-of", "one-of":
		return e.count(m, s)
	}
	if !s.Value.Exists() {
		return m.fail(s, verdict{problem: "does not exist", inapplicable: true})
	}
	switch m.name {
	case "length":
		if s.Value.Kind() < ljson.String {
			return m.fail(s, wrongKind(s.Value, "string, array or object"))
		}
		length := lengthOf(s.Value)
		return e.All(m.checks, s.derive("the length of "+s.Name, length, func(ljson.Value) ljson.Value { return length }))
	case "expr":
		return m.fail(s, e.decide(m.expr, s.Value))
	case "command":
		return m.fail(s, e.ask(m.operand, s.Value))
	case "judge":
		return m.fail(s, e.poll(m.question, s.Value))
	case "similar":
		return m.fail(s, e.resembles(m.question, s.Value))
	case "is-json":
		return e.asJSON(m, s)
	case "snapshot":
		failures := e.Snapshot(s)
		for i := range failures {
			failures[i].Line = m.line
		}
		return failures
	}
	return e.apply(m, s)
}

func lengthOf(v ljson.Value) ljson.Value {
	if v.Kind() == ljson.String {
		return ljson.NewInt(int64(utf8.RuneCountInString(v.Str())))
	}
	return ljson.NewInt(int64(v.Len()))
}

func (e *Evaluator) asJSON(m *matcher, s Subject) []Failure {
	if s.Value.Kind() != ljson.String {
		return m.fail(s, wrongKind(s.Value, "string"))
	}
	inner := s.decoded()
	switch {
	case !m.operand.JSON.True():
		return m.fail(s, unless(!inner.Value.Exists(), "is JSON"))
	case !inner.Value.Exists():
		return m.fail(s, verdict{problem: "is not JSON", inapplicable: m.checks != nil})
	}
	return e.All(m.checks, inner)
}

func (e *Evaluator) apply(m *matcher, s Subject) []Failure {
	want, test := m.want(e.Vars), m.test
	if test == nil {
		var err error
		if test, err = builderOf(m.name)(want); err != nil {
			return m.fail(s, undecided("cannot be checked with the saved value: %s: %v", m.name, err))
		}
	}
	failures := m.fail(s, test(s.Value))
	if failures != nil {
		failures[0].Expected = want
		if m.name != "equals" {
			failures[0].Wanted = m.name + ": "
		}
	}
	return failures
}

// negate passes if every check of m fails. One that does not apply to the value
// has not thereby failed, or a mistyped path would pass.
func (e *Evaluator) negate(m *matcher, s Subject) (open []Failure) {
	for _, c := range m.checks {
		failures := e.check(c, s)
		if i := slices.IndexFunc(failures, isInapplicable); i >= 0 {
			return failures[i : i+1]
		}
		if len(failures) == 0 {
			return m.fail(s, unless(false, "must not pass %s", e.spell(c)))
		} else if Inconclusive(failures) {
			open = append(open, failures...)
		}
	}
	return open
}

func (e *Evaluator) count(m *matcher, s Subject) []Failure {
	passed, inapplicable := 0, true
	var open []Failure
	for _, c := range m.checks {
		failures := e.check(c, s)
		inapplicable = inapplicable && slices.ContainsFunc(failures, isInapplicable)
		if len(failures) == 0 {
			passed++
		} else if Inconclusive(failures) {
			open = append(open, failures...)
		}
	}
	switch {
	case open != nil && (passed == 0 || passed == 1 && m.name == "one-of"):
		return open
	case passed == 0:
		return m.fail(s, verdict{problem: "passes none of " + e.spell(m.checks...), inapplicable: inapplicable})
	case passed > 1 && m.name == "one-of":
		return m.fail(s, unless(false, "passes %d of %s, and must pass just one", passed, e.spell(m.checks...)))
	}
	return nil
}

// spell writes checks on one line, much as a suite does.
func (e *Evaluator) spell(checks ...*Check) string {
	spelled := make([]string, len(checks))
	for i, c := range checks {
		var parts []string
		if c.path.text != "" {
			parts = append(parts, "path: "+c.path.text)
		}
		for _, m := range c.matchers {
			if m.checks != nil {
				parts = append(parts, m.name+": ["+e.spell(m.checks...)+"]")
			} else {
				parts = append(parts, m.name+": "+m.want(e.Vars).String())
			}
		}
		spelled[i] = "{" + strings.Join(parts, ", ") + "}"
	}
	return strings.Join(spelled, ", ")
}
