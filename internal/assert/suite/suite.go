// Package suite reads test suites and runs them against a server or a
// recording. docs/suites.md describes their format.
package suite

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/mcpreel/mcpreel/internal/check/matcher"
	"github.com/mcpreel/mcpreel/internal/config"
	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

var (
	suiteKeys = []string{"tests", "server", "cassette", "protocol", "capabilities", "timeout", "vars", "replies"}
	testKeys  = []string{"name", "steps", "skip", "fresh"}
)

// File is a suite of which only the head has been read. What it runs against
// decides which settings apply, and those hold variables that its tests use.
type File struct {
	Path string
	// Cassette is the cassette that the suite names, or "".
	Cassette string

	root   *yamlfile.Node
	fields map[string]*yamlfile.Node
}

// Open reads the head of the suite at path.
func Open(path string) (*File, error) {
	root, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	return FromYAML(path, root)
}

// FromYAML is Open for a suite that has been parsed.
func FromYAML(path string, root *yamlfile.Node) (*File, error) {
	for _, e := range root.Entries() {
		if e.Key == "mcpreel" {
			return nil, fmt.Errorf("%s is a cassette, not a suite; give it as --cassette, or write a suite from it with `mcpreel init`", path)
		}
	}
	f := &File{Path: path, root: root, fields: root.Fields(suiteKeys...)}
	if f.Cassette = f.fields["cassette"].Text(); f.Cassette != "" && !filepath.IsAbs(f.Cassette) {
		f.Cassette = filepath.Join(filepath.Dir(path), f.Cassette)
	}
	return f, root.Err()
}

// Server returns the server that the suite describes, or else the name that it
// gives for one. Both are zero if it has no server.
func (f *File) Server() (server config.Server, name string, err error) {
	switch n := f.fields["server"]; n.Kind() {
	case ljson.Missing, ljson.Null:
	case ljson.String:
		name = n.Text()
	default:
		server, err = config.InlineServer(f.Path, n)
	}
	return server, name, cmp.Or(f.root.Err(), err)
}

// Suite is a suite that has been read and checked whole.
type Suite struct {
	path         string
	protocol     string
	capabilities ljson.Value
	timeout      time.Duration
	vars         matcher.Variables
	replies      replies
	tests        []*test
	snapshots    *snapshots // nil if no test has one
}

type test struct {
	name  string
	line  int
	skip  string // the reason
	fresh bool
	steps []*step
}

// loader reads the parts of one suite.
type loader struct{ matcher.Loader }

// Load reads and checks the tests. vars win over the suite's own.
func (f *File) Load(vars map[string]string) (*Suite, error) {
	f.Server() // for the faults in its keys, even if it is not used
	l := &loader{}
	l.Define(f.fields["vars"], vars)
	s := &Suite{
		path:         f.Path,
		protocol:     f.fields["protocol"].OneOf("revision", revision.All...),
		capabilities: l.Mapping(f.fields["capabilities"]).Fill(l.Vars),
		timeout:      duration(f.fields["timeout"]),
		vars:         l.Vars,
		replies:      l.replies(f.fields["replies"]),
	}
	named := map[string]int{}
	for _, n := range f.fields["tests"].Items() {
		t := l.test(n)
		for named[t.name]++; named[t.name] > 1; named[t.name]++ {
			t.name = fmt.Sprintf("%s #%d", t.name, named[t.name])
		}
		s.tests = append(s.tests, t)
	}
	if len(s.tests) == 0 {
		cmp.Or(f.fields["tests"], f.root).Fail(`the suite has no tests; list them under "tests", or write a first suite with ` + "`mcpreel init`")
	}
	err := f.root.Err()
	if err == nil && l.UsesSnapshots {
		s.snapshots, err = readSnapshots(f.Path)
	}
	return s, err
}

// Names returns the names of the tests.
func (s *Suite) Names() []string {
	names := make([]string, len(s.tests))
	for i, t := range s.tests {
		names[i] = t.name
	}
	return names
}

// Skip returns the reason to skip the test at an index of Names, or "".
func (s *Suite) Skip(i int) string { return s.tests[i].skip }

func (l *loader) test(n *yamlfile.Node) *test {
	l.ForgetSaved()
	fields := n.Fields(slices.Concat(testKeys, stepKeys)...)
	t := &test{name: fields["name"].Text(), line: n.Line, fresh: fields["fresh"].Bool()}
	if skip := fields["skip"]; skip.Kind() != ljson.Bool {
		t.skip = skip.Text()
	} else if skip.Bool() {
		t.skip = "marked with skip"
	}
	if fields["steps"] == nil {
		t.steps = []*step{l.step(n, fields)}
	} else {
		t.steps = l.steps(fields)
	}
	if t.name == "" && len(t.steps) > 0 {
		t.name = t.steps[0].String()
	}
	return t
}

func (l *loader) steps(test map[string]*yamlfile.Node) (steps []*step) {
	for _, key := range stepKeys {
		if test[key] != nil {
			test[key].Fail(`%q belongs to a step, and this test has "steps"; move it into one of them`, key)
		}
	}
	for _, n := range test["steps"].Items() {
		steps = append(steps, l.step(n, n.Fields(append([]string{"name"}, stepKeys...)...)))
	}
	if len(steps) == 0 {
		test["steps"].Fail(`"steps" is empty; list at least one`)
	}
	return steps
}

func duration(n *yamlfile.Node) time.Duration {
	if n == nil {
		return 0
	}
	d, err := time.ParseDuration(n.Text())
	if err != nil || d <= 0 {
		n.Fail("%q is not a duration above zero; write it with a unit, as in 500ms or 2s", n.Text())
	}
	return d
}
