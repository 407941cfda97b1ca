package suite

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
	"github.com/mcpreel/mcpreel/internal/file/textfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/normalize"
)

// snapshots is the file beside a suite that holds the values of its snapshot
// matchers: an object of tests, each an object of places.
type snapshots struct {
	path  string
	tests map[string]ljson.Value
	dirty bool
}

func readSnapshots(suitePath string) (*snapshots, error) {
	s := &snapshots{path: strings.TrimSuffix(suitePath, filepath.Ext(suitePath)) + ".snap.json", tests: map[string]ljson.Value{}}
	text, err := textfile.Read(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err != nil {
		return nil, err
	}
	root, err := textfile.ParseJSON(s.path, text)
	if err != nil {
		return nil, err
	}
	if root.Get("snapshots").Kind() != ljson.Object {
		return nil, fmt.Errorf("%s:1: this is not a file of snapshots; move it away, and run with --update", s.path)
	}
	s.tests = maps.Collect(root.Get("snapshots").Members())
	return s, nil
}

// set replaces all the snapshots of a test.
func (s *snapshots) set(test string, places ljson.Value) {
	if ljson.Equal(s.tests[test], places) {
		return
	}
	s.dirty, s.tests[test] = true, places
	if !places.Exists() {
		delete(s.tests, test)
	}
}

// save writes the file if it has changed, less the tests that are gone.
func (s *snapshots) save(names []string) error {
	var members []ljson.Member
	for _, name := range slices.Sorted(slices.Values(names)) {
		if places := s.tests[name]; places.Exists() {
			members = append(members, ljson.M(name, places))
		}
	}
	if !s.dirty && len(members) == len(s.tests) {
		return nil
	}
	text := ljson.NewObject(ljson.M("snapshots", ljson.NewObject(members...))).Indent()
	if err := atomicfile.Write(s.path, append(text, '\n'), 0o666); err != nil {
		return fmt.Errorf("cannot write %s: %w", s.path, err)
	}
	return nil
}

// snapshot compares a value with its stored form, or under --update takes it.
func (t *testRun) snapshot(s subject) []failure {
	scrubbed, _ := t.Normalizer.Scrub(s.message)
	locate := func(masked ljson.Value) ljson.Value {
		if s.name == "$" {
			return revision.Payload(s.locate(masked)) // so that the snapshot holds in either era
		}
		return s.locate(masked)
	}
	// A snapshot may also hold the very handles and places of this run.
	value, asIs := locate(t.mask(scrubbed)), locate(t.Normalizer.Mask(scrubbed))
	place := s.name
	if len(t.test.steps) > 1 {
		place = fmt.Sprintf("step %d: %s", t.stepNumber, place)
	}
	f := failure{rule: ruleSnapshot, key: s.name, expected: t.suite.snapshots.tests[t.test.name].Get(place)}
	f.actual = subjectOf(s.name, ljson.NewObject(ljson.M("result", value)), "result")
	switch {
	case !value.Exists():
		f.message = s.name + " lies within a secret or a volatile value, so it has no snapshot"
	case t.Update:
		t.taken = t.taken.With(place, value)
		return nil
	case !f.expected.Exists():
		f.message = s.name + " has no snapshot yet; run with --update to store it"
	case !ljson.Equal(f.expected, value) && !ljson.Equal(f.expected, asIs):
		f.message = s.name + " differs from its snapshot; if that is right, run with --update"
	default:
		return nil
	}
	return []failure{f}
}

// noteSaved finds the values that a step is about to save, before its checks run.
func (t *testRun) noteSaved(x *exchange, root subject) {
	t.asked = nil
	if x.tool != nil {
		t.asked = jsonrpc.Call(revision.CallTool, x.request)
	}
	if len(x.save) == 0 {
		return
	}
	trial := *t
	trial.vars = maps.Clone(t.vars)
	for _, c := range x.save {
		trial.capture(c, root)
		t.saving = append(t.saving, trial.vars[c.name])
	}
}

// mask puts a mark in the place of each value that differs from run to run. A test saves
// a value to send it back, so that is a handle.
func (t *testRun) mask(message ljson.Value) ljson.Value {
	request := jsonrpc.Call(revision.CallTool, nil)
	sent := jsonrpc.Call(revision.CallTool, ljson.NewObject(ljson.M("id", ljson.NewArray(t.saving...))))
	values := t.Normalizer.NewAligner(normalize.Recordings{Stored: slices.Values([]ljson.Value{request, message, sent}),
		StoredFacts: normalize.Facts{Places: t.Normalizer.Places()}})
	return values.Mask(t.asked, values.ReplaceHandles(request, message, func(string) string { return "<id>" }))
}
