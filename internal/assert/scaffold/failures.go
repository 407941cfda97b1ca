package scaffold

import (
	"fmt"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// Call is the params of a tool call, and the body of its answer if it had one. Both are
// scrubbed.
type Call struct{ Params, Answer ljson.Value }

// Failure is calls whose last one shows a bug.
type Failure struct {
	Name, Skip string
	Calls      []Call
	// Step has the keys, such as expect, that the last call's step gets.
	Step ljson.Value
	// ThenList adds a step that fails if the server has ended.
	ThenList bool
}

// WriteFailures makes a suite with a test for each failure, on a connection of its own.
func WriteFailures(failures []Failure, protocol string, options Options) Result {
	d := &draft{Options: options, catalog: &catalog.Catalog{Protocol: protocol}}
	var result Result
	named := map[string]int{}
	for _, f := range failures {
		t := &test{name: f.Name, skip: f.Skip, fresh: true, steps: d.stepsOf(f)}
		if named[f.Name]++; named[f.Name] > 1 {
			t.name = fmt.Sprintf("%s %d", f.Name, named[f.Name])
		}
		if d.tests = append(d.tests, t); f.Skip != "" {
			result.Skipped++
		}
	}
	result.Text, result.Tests, result.Notes = d.yaml(), len(d.tests), d.notes
	return result
}

func (d *draft) stepsOf(f Failure) (steps []ljson.Value) {
	var calls []*call
	for _, c := range f.Calls {
		calls = append(calls, &call{method: revision.CallTool, params: c.Params})
		if c.Answer.Exists() {
			calls[len(calls)-1].answers = []ljson.Value{c.Answer}
		}
	}
	last := len(calls) - 1
	calls[last].answers = nil
	d.values = d.newAligner(&cassette.Cassette{}, calls)
	d.link(calls)
	for _, c := range calls {
		steps = append(steps, d.step(c).Without("expect"))
	}
	for key, value := range d.literal(f.Step).Members() {
		steps[last] = steps[last].With(key, value)
	}
	if f.ThenList {
		steps = append(steps, ljson.Value(`{"list":"tools"}`))
	}
	return steps
}
