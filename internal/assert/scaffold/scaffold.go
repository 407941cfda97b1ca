// Package scaffold writes a first test suite from recorded calls, with checks
// proposed from their answers.
package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/assert/suite"
	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/normalize"
)

// MaxCalls is how many recorded calls a suite is made from.
const MaxCalls = 500

// Options say what a suite is for.
type Options struct {
	// Server is the value of the suite's "server", and Cassette that of its
	// "cassette". Either may be missing.
	Server   ljson.Value
	Cassette string
	// Guessed says that the calls came from Explore, so an error is no answer to
	// hold the server to.
	Guessed    bool
	Normalizer *normalize.Normalizer
	// Vars are the variables that the Normalizer has values for.
	Vars map[string]string
}

// Result is a suite that passes against the cassette that it was made from.
type Result struct {
	Text           []byte
	Tests, Skipped int
	// Notes are what the user should know.
	Notes []string
}

// draft is a suite under construction.
type draft struct {
	Options
	catalog *catalog.Catalog
	// values knows what differs from run to run.
	values *normalize.Aligner
	tests  []*test
	vars   ljson.Value // stand-ins for the marks in the cassette
	roots  ljson.Value
	shaped []string // the titles of the calls that are live
	notes  []string
}

type test struct {
	name  string
	skip  string
	fresh bool
	steps []ljson.Value
}

// Write makes a suite from a cassette, and tries it out. A test that does not
// pass against the cassette is kept, and marked as skipped.
func Write(ctx context.Context, c *cassette.Cassette, options Options) (Result, error) {
	d := &draft{Options: options, catalog: catalog.Of(c)}
	d.addLists()
	gather, add := d.collect, d.addCalls
	if d.Guessed {
		gather, add = d.bestGuesses, d.addGuesses
	}
	calls := gather(c)
	d.values = d.newAligner(c, calls)
	d.link(calls)
	add(calls)
	var uncalled []string
	for _, tool := range d.catalog.Tools.Entries {
		if d.Guessed && !tool.ReadOnly() {
			uncalled = append(uncalled, tool.Name)
		}
	}
	if uncalled != nil {
		d.notes = append(d.notes, "these tools are not marked read-only, so they were not called and have no test: "+term.Clip(strings.Join(uncalled, ", "), 300)+
			"; record calls of them, and give init that cassette")
	}
	if d.shaped != nil {
		d.notes = append(d.notes, "these answers look like live data, so only their shape is checked: "+term.Clip(strings.Join(d.shaped, ", "), 300))
	}
	if len(d.tests) == 0 {
		return Result{}, errors.New("there is no call and no listing to make a test from; record some traffic first")
	}
	for {
		text := d.yaml()
		outcomes, err := try(ctx, text, c, options)
		if err != nil {
			return Result{}, err
		}
		result, settled := Result{Text: text, Tests: len(outcomes), Notes: d.notes}, true
		for i, outcome := range outcomes {
			if outcome.Status == report.Failed {
				d.tests[i].skip, settled = outcome.Reason, false
			} else if outcome.Status == report.Skipped {
				result.Skipped++
			}
		}
		if settled {
			return result, nil
		}
	}
}

// try runs a suite against a cassette. A failed test has a Reason.
func try(ctx context.Context, text []byte, c *cassette.Cassette, options Options) ([]report.Test, error) {
	const name = "the new suite"
	root, err := yamlfile.Parse(name, text)
	if err != nil {
		return nil, err
	}
	file, err := suite.FromYAML(name, root)
	if err != nil {
		return nil, err
	}
	rep, err := file.RunOffline(ctx, c, options.Normalizer, options.Vars)
	for _, f := range slices.Backward(rep.Findings) {
		if i := slices.IndexFunc(rep.Tests, func(t report.Test) bool { return slices.Contains(t.Findings, f.Fingerprint) }); i >= 0 {
			rep.Tests[i].Reason = "fails against the recording: " + term.Clip(f.Message, 200)
		}
	}
	return rep.Tests, err
}

// addLists adds a test for each list, which fails if an entry goes away.
func (d *draft) addLists() {
	for _, l := range []struct {
		name, path string
		list       catalog.List
	}{
		{"tools", "$.tools[*].name", d.catalog.Tools},
		{"prompts", "$.prompts[*].name", d.catalog.Prompts},
		{"templates", "$.resourceTemplates[*].uriTemplate", d.catalog.Templates},
	} {
		if len(l.list.Entries) > 0 {
			names := d.literal(ljson.NewStrings(l.list.Names()))
			check := checkOf(l.path, ljson.M("select", ljson.NewString("list")), ljson.M("contains-all", names))
			step := ljson.NewObject(ljson.M("list", ljson.NewString(l.name)), ljson.M("expect", ljson.NewArray(check)))
			d.tests = append(d.tests, &test{name: "lists its " + l.name, steps: []ljson.Value{step}})
		}
	}
	if len(d.catalog.Resources.Entries) > 0 { // resources come and go, so none is named
		check := checkOf("$.resources[*].uri", ljson.M("type", ljson.NewString("string")))
		step := ljson.NewObject(ljson.M("list", ljson.NewString("resources")), ljson.M("expect", ljson.NewArray(check)))
		d.tests = append(d.tests, &test{name: "lists its resources", steps: []ljson.Value{step}})
	}
}

// addCalls adds a test for each call. Calls from one that issues an id to one
// that uses it become the steps of one test.
func (d *draft) addCalls(calls []*call) {
	named := map[string]int{}
	for len(calls) > 0 {
		first, count := calls[0], 1
		for i := 0; i < count; i++ {
			count = max(count, i+1+calls[i].neededFor)
		}
		t := &test{name: first.title(), fresh: first.fresh}
		if count > 1 {
			t.name += ", then " + calls[count-1].title()
		}
		if named[t.name]++; named[t.name] > 1 {
			t.name = fmt.Sprintf("%s %d", t.name, named[t.name])
		}
		for _, c := range calls[:count] {
			t.skip, t.steps = cmp.Or(t.skip, c.skip), append(t.steps, d.step(c))
		}
		d.tests, calls = append(d.tests, t), calls[count:]
	}
}

// addGuesses adds a test for each call. None writes, so each test stands alone: it starts
// with the calls that issue its ids.
func (d *draft) addGuesses(calls []*call) {
	for i, c := range calls {
		needed := map[int]bool{i: true}
		t := &test{name: c.title(), skip: c.skip, steps: []ljson.Value{d.step(c).Without("save")}}
		if c.varied && c.uses == nil {
			t.skip = "needs a value that differs from run to run; save it from an earlier step"
		}
		for j, other := range slices.Backward(calls[:i+1]) {
			if !needed[j] {
				continue
			}
			for _, id := range other.uses {
				needed[id.by] = true
			}
			if j < i {
				t.steps = slices.Insert(t.steps, 0, d.step(other).Without("expect"))
			}
		}
		d.tests = append(d.tests, t)
	}
}

func (d *draft) yaml() []byte {
	var tests []ljson.Value
	for _, t := range d.tests {
		head := ljson.NewObject(ljson.M("name", ljson.NewString(t.name)), ljson.M("skip", ljson.Optional(t.skip)))
		if t.fresh {
			head = head.With("fresh", ljson.NewBool(true))
		}
		if len(t.steps) > 1 {
			head = head.With("steps", ljson.NewArray(t.steps...))
		} else {
			for key, value := range t.steps[0].Members() {
				head = head.With(key, value)
			}
		}
		tests = append(tests, head)
	}
	root := ljson.NewObject(ljson.M("server", d.Server), ljson.M("cassette", ljson.Optional(d.Cassette)))
	if !d.Guessed { // a live server is asked as the recorded client asked
		root = root.With("protocol", ljson.Optional(knownRevision(d.catalog.Protocol))).With("capabilities", d.literal(d.catalog.ClientCapabilities))
	}
	root = root.With("vars", d.vars).WithAt([]string{"replies", "roots"}, d.roots).With("tests", ljson.NewArray(tests...))
	return emit(root)
}
