package fuzz

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// longText is the length of the text that stands for "too long".
const longText = 10_000

// awkwardTexts break splitting, encodings, patterns, quoting and lookups. None is a
// command, and none names a file or a host.
func awkwardTexts() []string {
	return []string{"", " ", "\n", "a b\tc\r\n", "a\x00b", "é", "日本語", "😀", "İß\u202e",
		"(", "[", "*", "a\\", "%", "%s", "'", `"`, "<", "{", "-", ",",
		"0", "-1", "null", "__proto__", "constructor", strings.Repeat("a", longText)}
}

// The numbers at which code changes its ways, and those at which types overflow.
const (
	smallNumbers = "0 1 -1 2 0.5"
	largeNumbers = "1000 2147483648 -2147483649 9007199254740993 18446744073709551616 1e308"
)

// edit gives a place a value, or takes it away if value is missing.
type edit struct {
	place *place
	value ljson.Value
}

// recipe says how to make arguments. They are made as they are sent, to get the handles
// of that moment.
type recipe struct {
	start ljson.Value
	// fed are the places that get the newest handle that fits.
	fed   []*place
	edits []edit
}

func (c recipe) plus(edits ...edit) recipe {
	c.edits = slices.Concat(c.edits, edits)
	return c
}

// build returns the call that a recipe makes now.
func (r *run) build(t *tool, c recipe) *step {
	args := c.start
	for _, p := range c.fed {
		if fits := r.handles.fitting(t, p); fits != nil {
			args = graft(args, p.example, p.Path, fits[0].as(p))
		}
	}
	for _, e := range c.edits {
		args = t.with(args, e.place, e.value)
	}
	args = r.confine(t, args)
	return &step{tool: t, args: args, recipe: c, needs: r.handles.issuers(t, args)}
}

// starts returns the calls to try as a tool's base, the likeliest to succeed first.
func (r *run) starts(t *tool) (all []recipe) {
	least := recipe{start: t.least}
	for _, p := range t.places {
		if p.role == waitRole && p.Default.Kind() == ljson.Number {
			if brief := t.with(least.start, p, ljson.NewInt(0)); t.problems(brief) == nil {
				least.start = brief
			}
		}
	}
	described := least
	for _, p := range t.places {
		if values := p.quoted(); values != nil && ljson.At(least.start, p.Path).Exists() {
			described.start = graft(described.start, p.example, p.Path, values[0])
		}
	}
	for _, start := range []recipe{least, described, r.fullest(t, described)} {
		fed := start
		args := r.build(t, start).args
		fed.fed = slices.DeleteFunc(slices.Clone(t.places), func(p *place) bool {
			return !ljson.At(args, p.Path).Exists() || r.handles.fitting(t, p) == nil
		})
		for _, path := range r.fence.realPaths() {
			with := fed
			for _, p := range t.places {
				if p.role == pathRole && ljson.At(args, p.Path).Kind() == ljson.String {
					with = with.plus(edit{p, ljson.NewString(path)})
				}
			}
			all = append(all, with)
		}
		all = append(all, start)
	}
	return all
}

var inQuotes = compile(`(?:^|[\s(\[])(?:'([^'\n]{1,60})'|"([^"\n]{1,60})"|` + "`([^`\n]{1,60})`)")

// quoted returns the first few texts that a place's description has in quotes, which are
// often all that says what it takes.
func (p *place) quoted() (values []ljson.Value) {
	for _, m := range inQuotes()[0].FindAllStringSubmatch(p.Description, 5) {
		if p.Takes(ljson.String) && p.Listed == nil {
			values = append(values, ljson.NewString(m[1]+m[2]+m[3]))
		}
	}
	return values
}

// fullest adds each optional parameter that keeps the call valid.
func (r *run) fullest(t *tool, c recipe) recipe {
	for _, p := range t.places {
		if value := ljson.At(p.example, p.Path); value.Exists() && !ljson.At(c.start, p.Path).Exists() {
			if more := graft(c.start, p.example, p.Path, value); t.problems(more) == nil {
				c.start = more
			}
		}
	}
	return c
}

// values returns those to try at a place: what its schema and the server's answers
// suggest, and then what troubles any code.
func (r *run) values(t *tool, p *place) (own, general []ljson.Value) {
	if own = p.Edges(); len(p.Path) > 0 {
		own = append(own, nil, ljson.At(p.example, p.Path))
	}
	if p.Listed != nil {
		return own, nil
	}
	own = append(own, p.quoted()...)
	fits := r.handles.fitting(t, p)
	for _, h := range fits[:min(len(fits), 3)] {
		own = append(own, h.as(p))
	}
	if p.Takes(ljson.String) {
		texts := awkwardTexts()
		if p.role == pathRole {
			texts = append(texts, r.fence.realPaths()...)
		}
		general = ljson.NewStrings(texts).List()
	}
	if p.Takes(ljson.Number) {
		numbers := smallNumbers
		if p.role != waitRole { // a tool that is asked to wait for years does not hang
			numbers += " " + largeNumbers
		}
		for number := range strings.FieldsSeq(numbers) {
			general = append(general, ljson.Value(number))
		}
	}
	if p.Takes(ljson.Bool) {
		own = append(own, ljson.NewBool(true), ljson.NewBool(false))
	}
	if p.Takes(ljson.Array) {
		item := ljson.At(p.example, p.Path).Index(0)
		own = append(own, ljson.NewArray(), ljson.NewArray(item, item))
	}
	if p.Takes(ljson.Object) {
		present := ljson.At(p.example, p.Path)
		if has := ljson.At(t.base.args, p.Path); has.Kind() == ljson.Object {
			present = has
		}
		own = append(own, ljson.NewObject(), present.With("extra", ljson.NewString("example")))
	}
	return own, general
}

// maxAlike is how many calls may break one constraint. Each wrong type gets its call.
const maxAlike = 5

// plan returns the calls that differ from the base at one place, and are valid or break
// one constraint. It also returns the edits that made the valid ones.
func (r *run) plan(t *tool, random *rand.Rand) (cases []recipe, valid []edit) {
	var own, general []edit
	for _, p := range t.places {
		first, second := r.values(t, p)
		for _, v := range first {
			own = append(own, edit{p, v})
		}
		for _, v := range second {
			general = append(general, edit{p, v})
		}
	}
	if len(own)+len(general) > r.Cases { // so that the last parameters get their share
		for _, edits := range [][]edit{own, general} {
			random.Shuffle(len(edits), func(i, j int) { edits[i], edits[j] = edits[j], edits[i] })
		}
	}
	seen, broken := map[string]bool{}, map[string]int{}
	for _, e := range append(own, general...) {
		c := t.base.recipe.plus(e)
		args := r.build(t, c).args
		key, problems := string(args.Canonical()), t.problems(args)
		if seen[key] || args.Kind() != ljson.Object || len(problems) > 1 {
			continue
		}
		if seen[key] = true; problems != nil {
			constraint := e.place.name + "\x00" + problems[0].Keyword
			if broken[constraint]++; broken[constraint] > maxAlike {
				continue
			}
		} else if len(e.place.Path) > 0 {
			valid = append(valid, e)
		}
		cases = append(cases, c)
	}
	return append(cases, r.fullest(t, t.base.recipe)), valid
}

// mix returns a call that differs from the base, or from a recorded call, in several
// places. Each place is as likely as another, however many values it has.
func (t *tool) mix(edits []edit, random *rand.Rand) recipe {
	c := t.base.recipe
	if i := random.IntN(len(t.recorded) + 1); i < len(t.recorded) {
		c = t.recorded[i].recipe
	}
	byPlace := map[*place][]edit{}
	for _, e := range edits {
		byPlace[e.place] = append(byPlace[e.place], e)
	}
	places := slices.DeleteFunc(slices.Clone(t.places), func(p *place) bool { return byPlace[p] == nil })
	for _, i := range random.Perm(len(places))[:min(len(places), 2+random.IntN(3))] {
		choices := byPlace[places[i]]
		c = c.plus(choices[random.IntN(len(choices))])
	}
	return c
}
