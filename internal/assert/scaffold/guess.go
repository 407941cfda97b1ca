package scaffold

import (
	"slices"

	"github.com/yosida95/uritemplate/v3"

	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/schema"
)

// maxSeenTries is how many sets of values from earlier answers a request is tried with.
const maxSeenTries = 3

// guess is a tool, prompt, resource or template, whose arguments are yet to be found.
type guess struct {
	method string
	entry  catalog.Entry
	// madeUp has each required argument. In a template, "" stands for no value.
	madeUp   ljson.Value
	input    *schema.Schema        // of a tool, if it compiles
	template *uritemplate.Template // if it is one

	tried []ljson.Value
	over  bool // it has succeeded, or got no answer
}

// attempt is a set of arguments, and the values from earlier answers to put in it.
type attempt struct {
	*guess
	base  ljson.Value
	takes map[string]seen
}

func toolGuess(tool catalog.Entry) *guess {
	g := &guess{method: revision.CallTool, entry: tool, madeUp: ljson.NewObject()}
	if input, err := schema.Compile(tool.Definition.Get("inputSchema"), schema.Options{}); err == nil {
		if example, err := input.Example(); err == nil && example.Kind() == ljson.Object {
			g.madeUp, g.input = example, input
		}
	}
	return g
}

// madeUpText is "1" for an id, and else other.
func madeUpText(name, other string) ljson.Value {
	if _, ending := splitID(name); ending == "id" || ending == "number" {
		other = "1"
	}
	return ljson.NewString(other)
}

func promptGuess(prompt catalog.Entry) *guess {
	g := &guess{method: revision.GetPrompt, entry: prompt, madeUp: ljson.NewObject()}
	for _, argument := range prompt.Definition.Get("arguments").Elements() {
		if name := argument.Get("name").Str(); argument.Get("required").True() {
			g.madeUp = g.madeUp.With(name, madeUpText(name, "example"))
		}
	}
	return g
}

// templateGuess makes up only ids, since another variable may be a host or a path. It
// returns nil for a template that does not parse.
func templateGuess(entry catalog.Entry) *guess {
	template, err := uritemplate.New(entry.Name)
	if err != nil {
		return nil
	}
	g := &guess{method: revision.ReadResource, entry: entry, madeUp: ljson.NewObject(), template: template}
	for _, name := range template.Varnames() {
		g.madeUp = g.madeUp.With(name, madeUpText(name, ""))
	}
	return g
}

// needsID reports whether a required argument names something on the server.
func (g *guess) needsID() bool {
	for name := range g.madeUp.Members() {
		if _, ending := splitID(name); ending != "" {
			return true
		}
	}
	return false
}

// attempts returns what to try in turn: ids from earlier answers, then paths and made-up
// values, then any value that an answer had under an argument's name.
func (g *guess) attempts(s sightings, paths Paths) (all []attempt) {
	bases := paths.candidates(g.madeUp)
	fromAnswers := func(onlyIDs bool) {
		for rank := range maxSeenTries {
			a := attempt{g, bases[0], map[string]seen{}}
			for name := range g.madeUp.Members() {
				_, ending := splitID(name)
				if values := s.suiting(name, g.entry.Name); len(values) > 0 && (ending != "" || !onlyIDs) {
					a.takes[name] = values[min(rank, len(values)-1)]
				}
			}
			if len(a.takes) > 0 && (g.input == nil || g.input.Validate(a.arguments()) == nil) {
				all = append(all, a)
			}
		}
	}
	fromAnswers(true)
	for _, base := range bases {
		all = append(all, attempt{guess: g, base: base})
	}
	fromAnswers(false)
	return slices.DeleteFunc(all, func(a attempt) bool { return !a.params().Exists() })
}

func (a attempt) arguments() ljson.Value {
	arguments := a.base
	for name, v := range a.takes {
		arguments = arguments.With(name, v.as(a.base.Get(name)))
	}
	return arguments
}

// params returns those of the request, or nothing if a template's variable has no value.
func (a attempt) params() ljson.Value {
	uri := a.entry.Name
	switch {
	case a.method != revision.ReadResource:
		return ljson.NewObject(ljson.M("name", ljson.NewString(a.entry.Name)), ljson.M("arguments", a.arguments()))
	case a.template != nil:
		values := uritemplate.Values{}
		for name, value := range a.arguments().Members() {
			if value.Str() == "" {
				return nil
			}
			values.Set(name, uritemplate.String(value.Str()))
		}
		var err error
		if uri, err = a.template.Expand(values); err != nil {
			return nil
		}
	}
	return ljson.NewObject(ljson.M("uri", ljson.NewString(uri)))
}
