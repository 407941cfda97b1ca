package suite

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/ljson/selector"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
)

// How a check treats the values that its path selects.
const (
	selectEach = "each"
	selectAny  = "any"
	selectList = "list"
)

// check is one entry of expect: a path, and matchers that must all pass.
type check struct {
	line     int
	path     path
	mode     string
	matchers []*matcher
}

// path is a JSONPath. The zero path selects the value at hand.
type path struct {
	text     string
	selector *selector.Selector // nil if it uses a saved value
}

// matcher is one key of a check. It has either an operand or inner checks.
type matcher struct {
	name    string
	line    int
	operand template
	test    predicate // nil if the operand uses a saved value
	checks  []*check
}

// structural are the matchers that evaluation itself knows; the rest are in
// predicates.
var structural = []string{"exists", "length", "is-json", "snapshot", "not", "all-of", "any-of", "one-of"}

func checkKeys() []string {
	keys := append([]string{"path", "select"}, structural...)
	for _, p := range predicates {
		keys = append(keys, p.name)
	}
	return keys
}

// checks reads one check or a list of them, which stand under key.
func (l *loader) checks(n *yamlfile.Node, key string) (checks []*check) {
	for _, item := range n.OneOrMore() {
		checks = append(checks, l.check(item))
	}
	if len(checks) == 0 {
		n.Fail("%q is empty; add a check, or remove it", key)
	}
	return checks
}

// choices reads the checks of not, any-of or one-of, where a plain value stands
// for equals.
func (l *loader) choices(n *yamlfile.Node, key string) (checks []*check) {
	defer func(was bool) { l.undecided = was }(l.undecided)
	l.undecided = true
	for _, item := range n.OneOrMore() {
		if item.Kind() == ljson.Object {
			checks = append(checks, l.check(item))
		} else {
			checks = append(checks, &check{line: item.Line, matchers: []*matcher{l.predicate("equals", item)}})
		}
	}
	if len(checks) == 0 {
		n.Fail("%q is empty; add a check, or remove it", key)
	}
	return checks
}

func (l *loader) check(n *yamlfile.Node) *check {
	c := &check{line: n.Line}
	for _, e := range n.Entries() {
		switch e.Key {
		case "path":
			c.path = l.path(e.Value)
		case "select":
			c.mode = oneOf(e.Value, "way to select", selectEach, selectAny, selectList)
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

func (l *loader) path(n *yamlfile.Node) path {
	if n == nil {
		return path{}
	}
	p := path{text: n.Text()}
	if !l.template(n).late {
		var err error
		if p.selector, err = selector.Parse(l.vars.fillText(p.text, plain)); err != nil {
			n.Fail("%v", err)
		}
	}
	return p
}

func (l *loader) matcher(e yamlfile.Entry) *matcher {
	m, n := &matcher{name: e.Key}, e.Value
	switch e.Key {
	case "not", "any-of", "one-of":
		m.checks = l.choices(n, e.Key)
	case "all-of":
		m.checks = l.checks(n, e.Key)
	case "length":
		if n.Kind() == ljson.Number || n.Kind() == ljson.String {
			m.checks = []*check{{line: n.Line, matchers: []*matcher{l.predicate("equals", n)}}}
		} else {
			m.checks = l.checks(n, e.Key)
		}
	case "is-json":
		m.operand.json = ljson.NewBool(true)
		if n.Kind() >= ljson.Array {
			m.checks = l.checks(n, e.Key)
		} else {
			m.operand.json = flag(e)
		}
	case "exists":
		m.operand.json = flag(e)
	case "snapshot":
		l.usesSnapshots = true
		if !flag(e).True() || l.undecided {
			n.Fail(`write "snapshot: true", and not within not, any-of or one-of`)
		}
	default:
		if builderOf(e.Key) == nil {
			at := *n
			at.Line = e.Line
			at.Fail("unknown matcher %q%s", e.Key, suggest.Hint(e.Key, checkKeys()))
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
func (l *loader) predicate(name string, n *yamlfile.Node) *matcher {
	m := &matcher{name: name, line: n.Line}
	if takesText(name) {
		m.operand = l.templateOf(n, asWritten(n))
	} else {
		m.operand = l.template(n)
	}
	if !m.operand.late {
		return l.constant(name, n, m.want(l.vars))
	}
	return m
}

// takesText reports whether a matcher looks for its operand in text.
func takesText(name string) bool {
	return strings.Contains(name, "contains") || slices.Contains([]string{"starts-with", "ends-with", "regex"}, name)
}

// constant makes a matcher whose operand is known.
func (l *loader) constant(name string, n *yamlfile.Node, operand ljson.Value) *matcher {
	test, err := builderOf(name)(operand)
	if err != nil {
		n.Fail("%s: %v", name, err)
	}
	return &matcher{name: name, line: n.Line, operand: template{json: operand}, test: test}
}

// want returns the operand with its variables filled in. In a regular
// expression, a variable's value matches only itself.
func (m *matcher) want(vars variables) ljson.Value {
	switch {
	case m.test != nil:
		return m.operand.json
	case m.name == "regex" && m.operand.json.Kind() == ljson.String:
		return ljson.NewString(vars.fillText(m.operand.json.Str(), regexp.QuoteMeta))
	}
	return m.operand.fill(vars)
}
