package suite

import (
	"maps"
	"strings"

	"github.com/mcpreel/mcpreel/internal/check/matcher"
	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

const (
	// MaxCases is how many cases one test may have.
	MaxCases = 1000
	// maxLabel is how many characters of a case's values go into its name.
	maxLabel = 60
)

// tests reads one item of "tests": a test, or one for each of its cases.
func (l *loader) tests(n *yamlfile.Node) (tests []*test) {
	fields := n.Fields(allTestKeys()...)
	if fields["cases"] == nil {
		return []*test{l.test(n, fields)}
	}
	shared := l.Vars
	defer func() { l.Vars = shared }()
	for _, c := range casesOf(fields["cases"]) {
		l.ForgetSaved()
		l.Vars = maps.Clone(shared)
		for _, e := range c.Value.Entries() {
			matcher.CheckName(e)
			l.Vars[e.Key] = l.Template(e.Value).Fill(l.Vars)
		}
		t := l.test(n, fields)
		t.name, t.line = t.name+" ["+term.SafeLine(c.Key)+"]", c.Line
		tests = append(tests, t)
	}
	return tests
}

// casesOf returns each case under its label. A case in a list is labelled with its values
// as they are written, so that its name stays when the list is reordered, and holds no
// value from the environment.
func casesOf(n *yamlfile.Node) (cases []yamlfile.Entry) {
	if n.Kind() == ljson.Object {
		cases = n.Entries()
	} else {
		for _, item := range n.Items() {
			var values []string
			for _, e := range item.Entries() {
				values = append(values, e.Key+"="+matcher.TextOf(e.Value.JSON()))
			}
			cases = append(cases, yamlfile.Entry{Key: term.Clip(strings.Join(values, ", "), maxLabel), Line: item.Line, Value: item})
		}
	}
	if len(cases) == 0 || len(cases) > MaxCases {
		n.Fail(`"cases" has %d cases; list from 1 to %d, each as a mapping of variables`, len(cases), MaxCases)
		return nil
	}
	return cases
}
