package normalize

import (
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/normalize/internal/places"
)

// Difference is a place where a live request is not the stored one.
type Difference struct {
	// Path is a JSONPath relative to params, as Rules.Ignore takes it. It is
	// "method" if the methods differ.
	Path string
	// Stored and Live are the values there. One may be missing.
	Stored, Live JSON
}

// Match reports whether a live request is the stored one. Beyond what Key allows,
// a placeholder, or a variable with no value, matches any text in its own span,
// and a volatile place matches any value. The Bindings hold what the live request
// has there, for Expand. It knows nothing of earlier requests, as a Connection does.
//
// It compares a client's replies to a server's request in the same way.
func (n *Normalizer) Match(stored, live JSON) (b Bindings, ok bool) {
	stored, live = n.essence(stored), n.essence(live)
	set := n.varying.For(stored)
	var c comparer
	if !c.same(loosen(stored, set), loosen(live, set)) {
		return b, false
	}
	b.fillAll(c.fillings)
	b.echo(stored, live, set)
	return b, true
}

// Differences returns the places that keep live from matching stored. They hold
// live's values as they are, so scrub a request whose differences will be shown.
func (n *Normalizer) Differences(stored, live JSON) []Difference {
	stored, live = n.essence(stored), n.essence(live)
	set := n.varying.For(stored)
	var c comparer
	c.same(loosen(stored, set), loosen(live, set))
	return c.report(stored, live)
}

// comparer holds the essence of a live request against that of a stored one.
type comparer struct {
	filler
	// places are those of the stored run, or nil if they are no holes.
	places *places.Set
	// differing are the paths where the two differ, from the top of the essence.
	differing []ljson.Path
}

func (c *comparer) same(stored, live JSON) bool {
	if !ljson.Equal(stored.Get("method"), live.Get("method")) {
		c.differing = append(c.differing, nil)
	}
	for _, part := range [...]string{"params", "result", "error"} {
		c.value(append(make(ljson.Path, 0, 8), ljson.Step{Key: part, Index: -1}), stored.Get(part), live.Get(part))
	}
	return len(c.differing) == 0
}

// report returns the differences, with the values that two essences have there.
func (c *comparer) report(stored, live JSON) (all []Difference) {
	at := func(v JSON, path ljson.Path) JSON {
		for _, step := range path {
			if inner := ljson.Embedded(v.Str()); inner.Exists() {
				v = inner
			}
			v = ljson.At(v, ljson.Path{step})
		}
		return v
	}
	for _, path := range c.differing {
		if path == nil {
			all = append(all, Difference{"method", stored.Get("method"), live.Get("method")})
		} else {
			all = append(all, Difference{path[1:].String(), at(stored, path), at(live, path)})
		}
	}
	return all
}

func (c *comparer) value(path ljson.Path, stored, live JSON) {
	// Absent params or arguments are empty ones, which differ member by member.
	absent := len(path) == 1 || len(path) == 2 && path[1].Key == "arguments"
	object := func(v JSON) bool { return v.Kind() == ljson.Object || absent && !v.Exists() }
	switch {
	case object(stored) && object(live):
		c.members(path, stored, live)
	case stored.Kind() == ljson.Array && live.Kind() == ljson.Array:
		a, b := stored.List(), live.List()
		size := max(len(a), len(b))
		a, b = append(a, make([]JSON, size-len(a))...), append(b, make([]JSON, size-len(b))...)
		for i := range size {
			c.value(append(path, ljson.Step{Index: i}), a[i], b[i])
		}
	case !c.fits(stored, live):
		c.differ(path, stored, live)
	}
}

// differ notes a difference. In two texts that hold JSON, it names the values inside.
func (c *comparer) differ(path ljson.Path, stored, live JSON) {
	before := len(c.differing)
	if was, is := ljson.Embedded(stored.Str()), ljson.Embedded(live.Str()); was.Exists() && is.Exists() {
		c.value(path, was, is)
	}
	if len(c.differing) == before {
		c.differing = append(c.differing, slices.Clone(path))
	}
}

func (c *comparer) members(path ljson.Path, stored, live JSON) {
	var keys []string
	unpaired := map[string]JSON{}
	for key, v := range live.Members() {
		keys, unpaired[key] = append(keys, key), v
	}
	var absent []ljson.Member
	for key, v := range stored.Members() {
		if other, ok := unpaired[key]; ok {
			delete(unpaired, key)
			c.value(append(path, ljson.Step{Key: key, Index: -1}), v, other)
		} else {
			absent = append(absent, ljson.M(key, v))
		}
	}
	keys = slices.DeleteFunc(keys, func(key string) bool { return !unpaired[key].Exists() })
	for _, member := range absent {
		var other JSON
		if i := slices.IndexFunc(keys, func(key string) bool { return c.fits(ljson.NewString(member.Key), ljson.NewString(key)) }); i >= 0 {
			other = unpaired[keys[i]]
			keys = slices.Delete(keys, i, i+1)
		}
		c.value(append(path, ljson.Step{Key: member.Key, Index: -1}), member.Value, other)
	}
	for _, key := range keys {
		c.value(append(path, ljson.Step{Key: key, Index: -1}), nil, unpaired[key])
	}
}

// fits reports whether live is stored, or fills its holes. A string that is one
// placeholder may have been a number, and takes a value of any type.
func (c *comparer) fits(stored, live JSON) bool {
	var g *glob
	if stored.Kind() == ljson.String && live.Exists() {
		g = globOf(decodeString(stored), c.places)
	}
	before := len(c.fillings)
	switch {
	case g == nil:
		return ljson.Equal(stored, live)
	case live.Kind() != ljson.String:
		return g.whole() && c.add(g.holes[0], live)
	case g.match(decodeString(live), &c.filler):
		return true
	}
	c.fillings = c.fillings[:before]
	return false
}
