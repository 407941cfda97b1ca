package fuzz

import (
	"errors"
	"slices"

	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/check/matcher"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema"
)

// tool is one that is fuzzed.
type tool struct {
	catalog.Entry
	input       *schema.Schema
	checkOutput func(result ljson.Value) string
	// least is valid arguments with nothing optional.
	least    ljson.Value
	places   []*place
	cutShort bool

	// base is the call that is varied, and works says that it has succeeded.
	base  *step
	works bool
	// recorded are the calls of Options.From that succeeded.
	recorded []*step
	// tried holds the arguments that were made up, in canonical form.
	tried map[string]bool
	// lost is what its calls have cost; see hangCost.
	lost int
}

// place is a parameter at any depth, or the arguments as a whole.
type place struct {
	schema.Place
	name string
	role role
	// example is whole valid arguments that have the place, if any were found.
	example ljson.Value
	// lost is as in tool, for the calls that varied this place alone.
	lost int
}

func newTool(entry catalog.Entry) (*tool, error) {
	input, err := schema.Compile(entry.Definition.Get("inputSchema"), schema.Options{})
	if err != nil {
		return nil, err
	}
	t := &tool{Entry: entry, input: input, checkOutput: matcher.Output(entry.Definition), tried: map[string]bool{}}
	if t.least, err = input.Example(); err != nil {
		return nil, err
	} else if t.least.Kind() != ljson.Object {
		return nil, errors.New("it accepts no object")
	}
	places, all := input.Places()
	for _, p := range places {
		t.places = append(t.places, &place{Place: p, name: schema.Parameter(p.Path), example: p.Example(), role: t.roleOf(p)})
	}
	t.cutShort = !all
	return t, nil
}

// problems returns the constraints that arguments break.
func (t *tool) problems(args ljson.Value) schema.Invalid {
	problems, _ := errors.AsType[schema.Invalid](t.input.Validate(args))
	return problems
}

// with returns args with a value at a place, or with nothing there if value is missing.
// What leads to the place comes from its example, and so does each object on the way that
// is of another alternative in args.
func (t *tool) with(args ljson.Value, p *place, value ljson.Value) ljson.Value {
	if p.example.Exists() && len(p.Path) > 0 {
		for depth := range p.Path {
			if outer := p.Path[:depth]; t.otherAlternative(args, p, depth) {
				args = graft(args, p.example, outer, ljson.At(p.example, outer))
			}
		}
		if present := graft(args, p.example, p.Path, ljson.At(p.example, p.Path)); len(t.problems(present)) > len(t.problems(args)) {
			args = p.example
		}
	}
	return graft(args, p.example, p.Path, value)
}

// otherAlternative reports whether, at some depth on the way to a place, args lack a key or
// a constant that the place's own alternative has there.
func (t *tool) otherAlternative(args ljson.Value, p *place, depth int) bool {
	outer := p.Path[:depth:depth]
	if len(t.placesAt(outer)) < 2 {
		return false
	}
	for key, want := range ljson.At(p.example, outer).Members() {
		at := append(outer, ljson.Step{Key: key, Index: -1})
		constant := slices.ContainsFunc(t.placesAt(at), func(q *place) bool { return len(q.Listed) == 1 })
		if has := ljson.At(args, at); key != p.Path[depth].Key && (!has.Exists() || constant && !ljson.Equal(has, want)) {
			return true
		}
	}
	return false
}

// graft puts value at a path of v. A list or an object on the way that v lacks is taken
// from spare.
func graft(v, spare ljson.Value, path ljson.Path, value ljson.Value) ljson.Value {
	if len(path) == 0 {
		return value
	}
	step := path[0]
	if step.Index < 0 {
		if v.Kind() != ljson.Object {
			v = spare
		}
		return v.With(step.Key, graft(v.Get(step.Key), spare.Get(step.Key), path[1:], value))
	}
	if v.Kind() != ljson.Array || v.Len() <= step.Index {
		v = spare
	}
	items := v.List()
	if len(items) <= step.Index {
		return v
	}
	items[step.Index] = graft(items[step.Index], spare.Index(step.Index), path[1:], value)
	return ljson.NewArray(items...)
}

// placesAt returns the places of a path, one for each alternative.
func (t *tool) placesAt(path ljson.Path) []*place {
	name := schema.Parameter(path)
	return slices.DeleteFunc(slices.Clone(t.places), func(p *place) bool { return p.name != name })
}

// eachScalar visits the texts and numbers in v.
func eachScalar(v ljson.Value, visit func(path ljson.Path, v ljson.Value)) {
	ljson.Walk(v, func(path ljson.Path, v ljson.Value) bool {
		if v.Kind() == ljson.String || v.Kind() == ljson.Number {
			visit(path, v)
		}
		return true
	})
}

// textOf spells a text or a number with no quotes.
func textOf(v ljson.Value) string {
	if v.Kind() == ljson.Number {
		return string(v)
	}
	return v.Str()
}
