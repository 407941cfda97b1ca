// Package suite reads test suites and runs them against a server or a
// recording. docs/suites.md describes their format.
package suite

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mcpreel/mcpreel/internal/check/matcher"
	"github.com/mcpreel/mcpreel/internal/config"
	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

var (
	suiteKeys = []string{"tests", "server", "servers", "cassette", "protocol", "capabilities", "timeout", "vars", "replies", "setup", "teardown",
		"providers", "models", "judges", "embedding-model"}
	testKeys = []string{"name", "steps", "skip", "fresh", "cases", "setup", "teardown", "models", "runs", "pass-rate"}
	// sharedKeys are the keys of a step that a test with steps may have too.
	sharedKeys = []string{"server", "when"}
)

func allTestKeys() []string { return slices.Concat(testKeys, stepKeys) }

// File is a suite of which only the head has been read. What it runs against
// decides which settings apply, and those hold variables that its tests use.
type File struct {
	Path string
	// Cassette is the cassette that the suite names, or "".
	Cassette string
	// Models, if set before Load, stand for every "models" in the suite.
	Models []string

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

// Server returns the server under that key of "servers", or for "" the suite's own: as
// the suite describes it, or else the name that it gives. Both are zero if there is none.
func (f *File) Server(key string) (server config.Server, name string, err error) {
	n := f.fields["server"]
	for _, e := range f.fields["servers"].Entries() {
		if e.Key == key {
			n = e.Value
		}
	}
	switch n.Kind() {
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
	hooks
	providers    providers
	firstCommand *yamlfile.Node // the first command matcher, or nil
	doubts       []string
}

type test struct {
	name  string
	line  int
	skip  string // the reason
	fresh bool
	steps []*step
	vars  matcher.Variables
	when  *condition
	hooks
	usage
}

// loader reads the parts of one suite.
type loader struct {
	matcher.Loader
	servers   []string // the keys of "servers"
	providers providers
	models    *yamlfile.Node // the suite's
	given     []string       // those that stand for them
	judges    []string       // the models that the checks of the test at hand ask
}

// Load reads and checks the tests. vars win over the suite's own.
func (f *File) Load(vars map[string]string) (*Suite, error) {
	f.Server("") // for the faults in its keys, even if it is not used
	l := &loader{}
	for _, e := range f.fields["servers"].Entries() {
		if e.Key == "" || strings.ContainsFunc(e.Key, term.Outside("_-")) { // it goes into a file's name
			e.Value.Fail("%q cannot be a server's name; use letters, digits, _ and -", e.Key)
		}
		f.Server(e.Key)
		l.servers = append(l.servers, e.Key)
	}
	l.Define(f.fields["vars"], vars)
	if err := l.readModels(f.fields, f.Models); err != nil {
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	}
	s := &Suite{
		providers:    l.providers,
		path:         f.Path,
		protocol:     f.fields["protocol"].OneOf("revision", revision.All...),
		capabilities: l.Mapping(f.fields["capabilities"]).Fill(l.Vars),
		timeout:      duration(f.fields["timeout"]),
		vars:         l.Vars,
		replies:      l.replies(f.fields["replies"]),
		hooks:        l.hooks(f.fields),
	}
	named := map[string]int{}
	for _, n := range f.fields["tests"].Items() {
		s.tests = append(s.tests, l.tests(n)...)
	}
	s.firstCommand, s.doubts = l.FirstCommand, l.Doubts
	for _, t := range s.tests {
		for named[t.name]++; named[t.name] > 1; named[t.name]++ {
			t.name = fmt.Sprintf("%s #%d", t.name, named[t.name])
		}
	}
	if s.tests = perModel(s.tests); len(s.tests) == 0 {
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

// Selects reports whether a pattern, which may be nil, picks the test at an index of Names:
// by its name, with or without its model.
func (s *Suite) Selects(pattern *regexp.Regexp, i int) bool {
	t := s.tests[i]
	return pattern == nil || pattern.MatchString(t.name) || t.model != "" && pattern.MatchString(strings.TrimSuffix(t.name, report.OnModel("", t.model)))
}

// Skip returns the reason to skip the test at an index of Names, or "".
func (s *Suite) Skip(i int) string { return s.tests[i].skip }

// Servers returns the keys of the servers that the tests use, with "" for the suite's own.
func (s *Suite) Servers() []string { return serversOf(s.tests...) }

// SharedServers returns those of Servers that a test with no agent step uses.
func (s *Suite) SharedServers() []string {
	return serversOf(slices.DeleteFunc(slices.Clone(s.tests), func(t *test) bool { return t.model != "" })...)
}

func serversOf(tests ...*test) (keys []string) {
	for _, t := range tests {
		for _, step := range t.steps {
			keys = append(keys, step.servers...)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (l *loader) test(n *yamlfile.Node, fields map[string]*yamlfile.Node) *test {
	l.ForgetSaved()
	t := &test{name: fields["name"].Text(), line: n.Line, fresh: fields["fresh"].Bool(), vars: l.Vars, hooks: l.hooks(fields), when: l.condition(fields["when"])}
	if skip := fields["skip"]; skip.Kind() != ljson.Bool {
		t.skip = skip.Text()
	} else if skip.Bool() {
		t.skip = "marked with skip"
	}
	if fields["steps"] == nil {
		t.steps = []*step{l.step(n, fields)}
		t.steps[0].when = nil // it is the test's
	} else {
		t.steps = l.steps(fields)
	}
	if t.usage = l.usage(n, fields, t.steps); len(t.steps) > 0 {
		t.name = cmp.Or(t.name, t.steps[0].String())
	}
	return t
}

func (l *loader) steps(test map[string]*yamlfile.Node) (steps []*step) {
	for _, key := range stepKeys {
		if test[key] != nil && !slices.Contains(sharedKeys, key) {
			test[key].Fail(`%q belongs to a step, and this test has "steps"; move it into one of them`, key)
		}
	}
	for _, n := range test["steps"].Items() {
		fields := n.Fields(append([]string{"name"}, stepKeys...)...)
		fields["server"] = cmp.Or(fields["server"], test["server"])
		steps = append(steps, l.step(n, fields))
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
