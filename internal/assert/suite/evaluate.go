package suite

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/ljson/selector"
)

// subject is a value under test.
type subject struct {
	value ljson.Value
	// name says where the value is, for messages and as a snapshot's key.
	name string
	// message is the body of the message that the value is in.
	message ljson.Value
	// locate finds the value's counterpart in a scrubbed or masked message.
	locate func(message ljson.Value) ljson.Value
}

// subjectOf returns the result, error or params of a message's body.
func subjectOf(name string, message ljson.Value, key string) subject {
	return subject{message.Get(key), name, message, func(m ljson.Value) ljson.Value { return m.Get(key) }}
}

// derive returns the subject that step leads to from s.
func (s subject) derive(name string, value ljson.Value, step func(ljson.Value) ljson.Value) subject {
	return subject{value, name, s.message, func(m ljson.Value) ljson.Value { return step(s.locate(m)) }}
}

// decoded returns the JSON in the text of s; its value is missing if there is none.
func (s subject) decoded() subject {
	parse := func(v ljson.Value) ljson.Value {
		inner, _ := ljson.Parse([]byte(v.Str()))
		return inner
	}
	return s.derive(s.name+" as JSON $", parse(s.value), parse)
}

// below names the place of a JSONPath within s.
func (s subject) below(path string) string { return s.name + strings.TrimPrefix(path, "$") }

// failure is one way in which a step went wrong.
type failure struct {
	rule    string
	line    int
	message string
	// key tells it from the step's other failures, whatever the values were.
	key string
	// wanted says what was expected, or leads up to the value expected.
	wanted       string
	expected     ljson.Value
	actual       subject
	inapplicable bool
}

// evaluator applies checks.
type evaluator struct {
	vars variables
	// snapshot compares a value with its stored form.
	snapshot func(subject) []failure
}

func (e *evaluator) all(checks []*check, s subject) (failures []failure) {
	for _, c := range checks {
		failures = append(failures, e.check(c, s)...)
	}
	return failures
}

// choose returns what p selects in s, one by one and as one list.
func (e *evaluator) choose(p path, s subject) (each []subject, list subject, err error) {
	chosen := p.selector
	if chosen == nil {
		if chosen, err = selector.Parse(e.vars.fillText(p.text, plain)); err != nil {
			return nil, list, err
		}
	}
	var values []ljson.Value
	for _, node := range chosen.Select(s.value) {
		values = append(values, node.Value)
		each = append(each, s.derive(s.below(node.Path.String()), node.Value, func(v ljson.Value) ljson.Value { return ljson.At(v, node.Path) }))
	}
	gather := func(v ljson.Value) ljson.Value { return ljson.NewArray(chosen.Values(v)...) }
	return each, s.derive(s.below(p.text), ljson.NewArray(values...), gather), nil
}

func (e *evaluator) check(c *check, s subject) []failure {
	if c.path.text == "" {
		return e.matchAll(c, s)
	}
	each, list, err := e.choose(c.path, s)
	fail := func(message string, actual subject, inapplicable bool) []failure {
		return []failure{{rule: ruleExpectation, line: c.line, message: message, key: list.name, wanted: e.spell(c), actual: actual, inapplicable: inapplicable}}
	}
	switch {
	case err != nil:
		return fail(err.Error(), subject{}, true)
	case len(each) == 0:
		list.value = nil
		failures := e.matchAll(c, list)
		if len(failures) == 0 {
			return nil
		}
		return fail(list.name+" selects nothing", s, slices.ContainsFunc(failures, isInapplicable))
	case c.mode == selectList:
		return e.matchAll(c, list)
	case c.mode == selectAny && len(each) > 1:
		inapplicable := true
		for _, one := range each {
			failures := e.matchAll(c, one)
			if len(failures) == 0 {
				return nil
			}
			inapplicable = inapplicable && slices.ContainsFunc(failures, isInapplicable)
		}
		return fail(fmt.Sprintf("none of the %d values of %s passes %s", len(each), list.name, e.spell(c)), list, inapplicable)
	}
	for _, one := range each {
		if failures := e.matchAll(c, one); len(failures) > 0 {
			if len(each) > 1 && c.mode == "" {
				failures[0].message += fmt.Sprintf(` (each of the %d values of %s must pass; see "select")`, len(each), list.name)
			}
			return failures
		}
	}
	return nil
}

func isInapplicable(f failure) bool { return f.inapplicable }

func (e *evaluator) matchAll(c *check, s subject) (failures []failure) {
	for _, m := range c.matchers {
		for _, f := range e.match(m, s) {
			if f.wanted == "" && !f.expected.Exists() {
				f.wanted = e.spell(&check{matchers: []*matcher{m}})
			}
			failures = append(failures, f)
		}
	}
	return failures
}

func (m *matcher) fail(s subject, v verdict) []failure {
	if v.problem == "" {
		return nil
	}
	return []failure{{rule: ruleExpectation, line: m.line, message: s.name + " " + v.problem, key: s.name + " " + m.name, actual: s, inapplicable: v.inapplicable}}
}

func (e *evaluator) match(m *matcher, s subject) []failure {
	switch m.name {
	case "exists":
		if m.operand.json.True() {
			return m.fail(s, unless(s.value.Exists(), "does not exist"))
		}
		return m.fail(s, unless(!s.value.Exists(), "exists, and must not"))
	case "all-of":
		return e.all(m.checks, s)
	case "not":
		return e.negate(m, s)
	case "any-of", "one-of":
		return e.count(m, s)
	}
	if !s.value.Exists() {
		return m.fail(s, verdict{"does not exist", true})
	}
	switch m.name {
	case "length":
		if s.value.Kind() < ljson.String {
			return m.fail(s, wrongKind(s.value, "string, array or object"))
		}
		length := lengthOf(s.value)
		return e.all(m.checks, s.derive("the length of "+s.name, length, func(ljson.Value) ljson.Value { return length }))
	case "is-json":
		return e.asJSON(m, s)
	case "snapshot":
		failures := e.snapshot(s)
		for i := range failures {
			failures[i].line = m.line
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

func (e *evaluator) asJSON(m *matcher, s subject) []failure {
	if s.value.Kind() != ljson.String {
		return m.fail(s, wrongKind(s.value, "string"))
	}
	inner := s.decoded()
	switch {
	case !m.operand.json.True():
		return m.fail(s, unless(!inner.value.Exists(), "is JSON"))
	case !inner.value.Exists():
		return m.fail(s, verdict{"is not JSON", m.checks != nil})
	}
	return e.all(m.checks, inner)
}

func (e *evaluator) apply(m *matcher, s subject) []failure {
	want, test := m.want(e.vars), m.test
	if test == nil {
		var err error
		if test, err = builderOf(m.name)(want); err != nil {
			return m.fail(s, verdict{fmt.Sprintf("cannot be checked with the saved value: %s: %v", m.name, err), true})
		}
	}
	failures := m.fail(s, test(s.value))
	if failures != nil {
		failures[0].expected = want
		if m.name != "equals" {
			failures[0].wanted = m.name + ": "
		}
	}
	return failures
}

// negate passes if every check of m fails. One that does not apply to the value
// has not thereby failed, or a mistyped path would pass.
func (e *evaluator) negate(m *matcher, s subject) []failure {
	for _, c := range m.checks {
		failures := e.check(c, s)
		if i := slices.IndexFunc(failures, isInapplicable); i >= 0 {
			return failures[i : i+1]
		}
		if len(failures) == 0 {
			return m.fail(s, unless(false, "must not pass %s", e.spell(c)))
		}
	}
	return nil
}

func (e *evaluator) count(m *matcher, s subject) []failure {
	passed, inapplicable := 0, true
	for _, c := range m.checks {
		failures := e.check(c, s)
		inapplicable = inapplicable && slices.ContainsFunc(failures, isInapplicable)
		if len(failures) == 0 {
			passed++
		}
	}
	switch {
	case passed == 0:
		return m.fail(s, verdict{"passes none of " + e.spell(m.checks...), inapplicable})
	case passed > 1 && m.name == "one-of":
		return m.fail(s, unless(false, "passes %d of %s, and must pass just one", passed, e.spell(m.checks...)))
	}
	return nil
}

// spell writes checks on one line, much as a suite does.
func (e *evaluator) spell(checks ...*check) string {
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
				parts = append(parts, m.name+": "+m.want(e.vars).String())
			}
		}
		spelled[i] = "{" + strings.Join(parts, ", ") + "}"
	}
	return strings.Join(spelled, ", ")
}

// capture saves a value for later steps.
func (e *evaluator) capture(c capture, s subject) []failure {
	fail := func(problem string) []failure {
		return []failure{{rule: ruleExpectation, line: c.line, message: fmt.Sprintf("cannot save %s: %s", c.name, problem), key: "save " + c.name, wanted: "a value to save", actual: s}}
	}
	for _, p := range []*path{&c.path, c.inJSON} {
		if p == nil {
			break
		}
		within := s
		if p == c.inJSON {
			within = s.decoded()
		}
		each, list, err := e.choose(*p, within)
		switch {
		case err != nil:
			return fail(err.Error())
		case len(each) == 0:
			return fail(list.name + " selects nothing")
		case len(each) == 1:
			s = each[0]
		default:
			s = list
		}
	}
	value := s.value
	if c.pattern != nil {
		groups := c.pattern.FindStringSubmatch(textOf(value))
		if groups == nil {
			return fail(s.name + " does not match the regular expression")
		}
		value = ljson.NewString(groups[min(1, len(groups)-1)])
	}
	e.vars[c.name] = value
	return nil
}
