package normalize

import (
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/ljson/selector"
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
// has there, for Expand.
//
// It compares a client's replies to a server's request in the same way.
func (n *Normalizer) Match(stored, live JSON) (Bindings, bool) {
	m := n.compare(n.essence(stored), n.essence(live))
	if len(m.differences) > 0 {
		return Bindings{}, false
	}
	return m.bindings, true
}

// Differences returns the places that keep live from matching stored. They hold
// live's values as they are, so scrub a request whose differences will be shown.
func (n *Normalizer) Differences(stored, live JSON) []Difference {
	return n.compare(n.essence(stored), n.essence(live)).differences
}

type matcher struct {
	n           *Normalizer
	volatile    selector.Places // of the stored request
	bindings    Bindings
	differences []Difference
}

func (n *Normalizer) compare(stored, live JSON) *matcher {
	m := &matcher{n: n, volatile: n.volatile.InMessage(stored)}
	if a, b := stored.Get("method"), live.Get("method"); !ljson.Equal(a, b) {
		m.differences = append(m.differences, Difference{"method", a, b})
	}
	for _, part := range [...]string{"params", "result", "error"} {
		m.value(make(ljson.Path, 0, 8), stored.Get(part), live.Get(part))
	}
	return m
}

func (m *matcher) value(path ljson.Path, stored, live JSON) {
	// Absent params or arguments are empty ones, which differ member by member.
	absent := len(path) == 0 || len(path) == 1 && path[0].Key == "arguments"
	object := func(v JSON) bool { return v.Kind() == ljson.Object || absent && !v.Exists() }
	switch {
	case string(stored) == string(live):
	case m.volatile.Has(stored) && live.Exists():
		m.bindings.renameAll(stored, live)
	case object(stored) && object(live):
		m.members(path, stored, live)
	case stored.Kind() == ljson.Array && live.Kind() == ljson.Array:
		a, b := stored.List(), live.List()
		size := max(len(a), len(b))
		a, b = append(a, make([]JSON, size-len(a))...), append(b, make([]JSON, size-len(b))...)
		for i := range size {
			m.value(append(path, ljson.Step{Index: i}), a[i], b[i])
		}
	case !ljson.Equal(stored, live) && !m.fits(stored, live):
		m.differences = append(m.differences, Difference{path.String(), stored, live})
	}
}

func (m *matcher) members(path ljson.Path, stored, live JSON) {
	var keys []string
	unpaired := map[string]JSON{}
	for key, v := range live.Members() {
		keys, unpaired[key] = append(keys, key), v
	}
	var absent []ljson.Member
	for key, v := range stored.Members() {
		if other, ok := unpaired[key]; ok {
			delete(unpaired, key)
			m.value(append(path, ljson.Step{Key: key, Index: -1}), v, other)
		} else {
			absent = append(absent, ljson.M(key, v))
		}
	}
	keys = slices.DeleteFunc(keys, func(key string) bool { return !unpaired[key].Exists() })
	for _, member := range absent {
		var other JSON
		if i := m.filledKey(member.Key, keys); i >= 0 {
			other = unpaired[keys[i]]
			keys = slices.Delete(keys, i, i+1)
		}
		m.value(append(path, ljson.Step{Key: member.Key, Index: -1}), member.Value, other)
	}
	for _, key := range keys {
		m.value(append(path, ljson.Step{Key: key, Index: -1}), nil, unpaired[key])
	}
}

// filledKey returns the first of keys that fills the holes of a stored key, or -1.
func (m *matcher) filledKey(stored string, keys []string) int {
	g := m.n.globOf([]byte(stored))
	for i := 0; g != nil && i < len(keys); i++ {
		if bindings := (Bindings{}); g.match([]byte(keys[i]), &bindings) {
			m.bindings.Merge(bindings)
			return i
		}
	}
	return -1
}

// fits reports whether live fills the holes of a stored string. A string that is
// one placeholder may have been a number, and takes a value of any type.
func (m *matcher) fits(stored, live JSON) bool {
	if stored.Kind() != ljson.String || !live.Exists() {
		return false
	}
	g := m.n.globOf(decodeString(stored))
	switch {
	case g == nil:
		return false
	case live.Kind() == ljson.String:
		return g.match(decodeString(live), &m.bindings)
	case g.whole():
		m.bindings.fillValue(g.holes[0].mark.id, live)
	}
	return g.whole()
}
