// Package matcher reads checks from YAML and applies them to JSON. A check is a path and
// some matchers, as under a suite's expect or a stub's when. docs/matchers.md lists them.
package matcher

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/ljson/selector"
	"github.com/mcpreel/mcpreel/internal/schema"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
)

// The rules of a check that failed, and of one that could not be decided.
const (
	Rule             = "test-expectation"
	RuleInconclusive = "test-inconclusive"
)

// Loader holds what the checks of one file are read under. The zero value has no variables.
type Loader struct {
	Vars Variables
	// Saved names the values that only a run knows, as the earlier steps of a test save them.
	Saved         []string
	UsesSnapshots bool
	// FirstCommand is the first command matcher, or nil.
	FirstCommand *yamlfile.Node
	// Needed gathers the references that only a run can fill.
	Needed []string
	// Doubts gathers what is allowed, and likely a mistake.
	Doubts []string
	// Mentions gathers the tools under the matchers of an agent's calls.
	Mentions []Mention
	Judges   Judges

	// elsewhere holds the names that earlier tests saved.
	elsewhere []string
	// choosing is set within not, any-of and one-of, where a check may fail.
	choosing bool
}

// ForgetSaved starts another test, which has no saved value.
func (l *Loader) ForgetSaved() { l.elsewhere, l.Saved = append(l.elsewhere, l.Saved...), nil }

// How a check treats the values that its path selects.
const (
	selectEach = "each"
	selectAny  = "any"
	selectList = "list"
)

// Check is a path, and matchers that must all pass.
type Check struct {
	line     int
	path     path
	mode     string
	matchers []*matcher
}

// Path returns the check's path as it was written.
func (c *Check) Path() string { return c.path.text }

// path is a JSONPath. The zero path selects the value at hand.
type path struct {
	text     string
	selector *selector.Selector // nil if it uses a saved value
}

// matcher is one key of a check. It has either an operand or inner checks.
type matcher struct {
	name     string
	line     int
	operand  Template
	test     predicate // nil if the operand uses a saved value
	checks   []*Check
	expr     Expr
	question *question
}

// structural are the matchers that evaluation itself knows; the rest are in
// predicates.
var structural = []string{"exists", "length", "is-json", "snapshot", "expr", "command", "judge", "similar", "not", "all-of", "any-of", "one-of"}

// Keys returns the keys that a check may have.
func Keys() []string {
	keys := append([]string{"path", "select"}, structural...)
	for _, p := range predicates {
		keys = append(keys, p.name)
	}
	return keys
}

// Checks reads one check or a list of them, which stand under key.
func (l *Loader) Checks(n *yamlfile.Node, key string) (checks []*Check) {
	for _, item := range n.OneOrMore() {
		checks = append(checks, l.check(item))
	}
	if len(checks) == 0 {
		n.Fail("%q is empty; add a check, or remove it", key)
	}
	return checks
}

// Length returns the check that a length stands in a relation, such as "gt", to bound.
func (l *Loader) Length(n *yamlfile.Node, relation string, bound int64) []*Check {
	compare := &Check{line: n.Line, matchers: []*matcher{l.constant(relation, n, ljson.NewInt(bound))}}
	return []*Check{{line: n.Line, matchers: []*matcher{{name: "length", line: n.Line, checks: []*Check{compare}}}}}
}

// choices reads the checks of not, any-of or one-of, where a plain value stands
// for equals.
func (l *Loader) choices(n *yamlfile.Node, key string) (checks []*Check) {
	defer func(was bool) { l.choosing = was }(l.choosing)
	l.choosing = true
	for _, item := range n.OneOrMore() {
		if item.Kind() == ljson.Object {
			checks = append(checks, l.check(item))
		} else {
			checks = append(checks, &Check{line: item.Line, matchers: []*matcher{l.predicate("equals", item)}})
		}
	}
	if len(checks) == 0 {
		n.Fail("%q is empty; add a check, or remove it", key)
	}
	return checks
}

func (l *Loader) check(n *yamlfile.Node) *Check {
	c := &Check{line: n.Line}
	for _, e := range n.Entries() {
		switch e.Key {
		case "path":
			c.path = l.path(e.Value)
		case "select":
			c.mode = e.Value.OneOf("way to select", selectEach, selectAny, selectList)
		default:
			m := l.matcher(e)
			m.line, c.matchers = e.Line, append(c.matchers, m)
		}
	}
	if len(c.matchers) == 0 {
		n.Fail("this check has no matcher; add one, such as equals, contains or exists")
	}
	if c.mode == selectAny && slices.ContainsFunc(c.matchers, func(m *matcher) bool { return m.name == "snapshot" }) {
		n.Fail(`a snapshot is of certain values, so it cannot go with "select: any"`)
	}
	return c
}

func (l *Loader) path(n *yamlfile.Node) path {
	if n == nil {
		return path{}
	}
	p := path{text: n.Text()}
	if !l.Template(n).late {
		var err error
		if p.selector, err = selector.Parse(l.Vars.fillText(p.text, plain)); err != nil {
			n.Fail("%v", err)
		}
	}
	return p
}

func (l *Loader) matcher(e yamlfile.Entry) *matcher {
	m, n := &matcher{name: e.Key}, e.Value
	switch e.Key {
	case "not", "any-of", "one-of":
		m.checks = l.choices(n, e.Key)
	case "all-of":
		m.checks = l.Checks(n, e.Key)
	case "length":
		if n.Kind() == ljson.Number || n.Kind() == ljson.String {
			m.checks = []*Check{{line: n.Line, matchers: []*matcher{l.predicate("equals", n)}}}
		} else {
			m.checks = l.Checks(n, e.Key)
		}
	case "is-json":
		m.operand.JSON = ljson.NewBool(true)
		if n.Kind() >= ljson.Array {
			m.checks = l.Checks(n, e.Key)
		} else {
			m.operand.JSON = flag(e)
		}
	case "exists":
		m.operand.JSON = flag(e)
	case "expr":
		m.operand.JSON, m.expr = ljson.NewString(n.Text()), l.Expr(n, e.Key, "value")
	case "command":
		m.operand, l.FirstCommand = l.Command(n), cmp.Or(l.FirstCommand, n)
	case "judge":
		m.operand.JSON, m.question = n.JSON(), l.judge(e)
	case "similar":
		m.operand.JSON, m.question = n.JSON(), l.similar(e)
	case "calls-exactly", "calls-in-order", "calls-set", "never-calls":
		return l.calls(e)
	case "schema":
		m = l.predicate(e.Key, n)
		if err := schema.CheckKeywords(m.operand.JSON); err != nil && !slices.Contains(l.Doubts, n.Where()+": "+err.Error()) {
			l.Doubts = append(l.Doubts, n.Where()+": "+err.Error())
		}
	case "snapshot":
		m.operand.JSON, l.UsesSnapshots = flag(e), true
		if !m.operand.JSON.True() || l.choosing {
			n.Fail(`write "snapshot: true", and not within not, any-of or one-of`)
		}
	default:
		if builderOf(e.Key) == nil {
			at := *n
			at.Line = e.Line
			at.Fail("unknown matcher %q%s", e.Key, suggest.Hint(e.Key, Keys()))
			return m
		}
		return l.predicate(e.Key, n)
	}
	return m
}

func flag(e yamlfile.Entry) ljson.Value {
	if e.Value.Kind() != ljson.Bool {
		e.Value.Fail("%q takes true or false", e.Key)
	}
	return e.Value.JSON()
}

// predicate reads a matcher with an operand.
func (l *Loader) predicate(name string, n *yamlfile.Node) *matcher {
	m := &matcher{name: name, line: n.Line}
	if takesText(name) {
		m.operand = l.templateOf(n, asWritten(n))
	} else {
		m.operand = l.Template(n)
	}
	if !m.operand.late {
		return l.constant(name, n, m.want(l.Vars))
	}
	return m
}

// takesText reports whether a matcher looks for its operand in text.
func takesText(name string) bool {
	return strings.Contains(name, "contains") || slices.Contains([]string{"starts-with", "ends-with", "regex"}, name)
}

// constant makes a matcher whose operand is known.
func (l *Loader) constant(name string, n *yamlfile.Node, operand ljson.Value) *matcher {
	test, err := builderOf(name)(operand)
	if err != nil {
		n.Fail("%s: %v", name, err)
	}
	return &matcher{name: name, line: n.Line, operand: Template{JSON: operand}, test: test}
}

// want returns the operand with its variables filled in. In a regular
// expression, a variable's value matches only itself.
func (m *matcher) want(vars Variables) ljson.Value {
	switch {
	case m.test != nil:
		return m.operand.JSON
	case m.name == "regex" && m.operand.JSON.Kind() == ljson.String:
		return ljson.NewString(vars.fillText(m.operand.JSON.Str(), regexp.QuoteMeta))
	}
	return m.operand.Fill(vars)
}
