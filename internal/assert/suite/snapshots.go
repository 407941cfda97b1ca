package suite

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/check/matcher"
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

// SnapshotsOf returns the file that holds the snapshots of the suite at path.
func SnapshotsOf(path string) string {
	return strings.TrimSuffix(path, filepath.Ext(path)) + ".snap.json"
}

func readSnapshots(suitePath string) (*snapshots, error) {
	s := &snapshots{path: SnapshotsOf(suitePath), tests: map[string]ljson.Value{}}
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
func (t *testRun) snapshot(s matcher.Subject) []matcher.Failure {
	scrubbed, _ := t.Normalizer.Scrub(s.Message)
	locate := func(masked ljson.Value) ljson.Value {
		if s.Name == "$" {
			return revision.Payload(s.Locate(masked)) // so that the snapshot holds in either era
		}
		return s.Locate(masked)
	}
	// A snapshot may also hold the very handles and places of this run.
	value, asIs := locate(t.mask(scrubbed)), locate(t.Normalizer.Mask(scrubbed))
	place := s.Name
	if at := t.position(); at != "" {
		place = at + ": " + place
	}
	f := matcher.Failure{Rule: ruleSnapshot, Key: s.Name, Expected: t.suite.snapshots.tests[t.test.name].Get(place)}
	f.Actual = matcher.SubjectOf(s.Name, ljson.NewObject(ljson.M("result", value)), "result")
	switch {
	case !value.Exists():
		f.Message = s.Name + " lies within a secret or a volatile value, so it has no snapshot"
	case t.Update:
		t.taken = t.taken.With(place, value)
		return nil
	case !f.Expected.Exists():
		f.Message = s.Name + " has no snapshot yet; run with --update to store it"
	case !ljson.Equal(f.Expected, value) && !ljson.Equal(f.Expected, asIs):
		f.Message = s.Name + " differs from its snapshot; if that is right, run with --update"
	default:
		return nil
	}
	return []matcher.Failure{f}
}

// noteSaved finds the values that a step is about to save, before its checks run.
func (t *testRun) noteSaved(x *exchange, root matcher.Subject) {
	t.asked = nil
	if x.tool != nil {
		t.asked = jsonrpc.Call(revision.CallTool, x.request)
	}
	if len(x.save) == 0 {
		return
	}
	trial := *t
	trial.Vars = maps.Clone(t.Vars)
	for _, c := range x.save {
		trial.Capture(c, root)
		t.saving = append(t.saving, trial.Vars[c.Name])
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
