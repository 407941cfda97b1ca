package normalize

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/normalize/internal/places"
)

// boundRun is what the holes of one run stand for on one connection.
type boundRun struct {
	*matchedRun
	// kept holds the marks' values, and the echoes that last. byValue is its reverse.
	kept    Bindings
	byValue map[string]string
	pairs   places.Pairs
	// assumed holds the places that only where we run has tied, until the client uses them.
	assumed map[string]bool
	moved   bool // some place is another than was recorded
	// skipped counts the variants at the start of a list that can fit no more.
	skipped map[skipKey]int
}

type skipKey struct {
	variants *variants
	ids      string
}

func (c *Connection) run(position int) *boundRun {
	r := c.runs[position]
	if r != nil {
		return r
	}
	r = &boundRun{matchedRun: c.m.runs[position]}
	c.runs[position] = r
	if r.places == nil {
		return r
	}
	r.pairs.TieRoles(*r.places, c.m.here)
	for role, place := range r.places.Roles {
		other, tied := r.pairs.Other(place)
		r.moved = r.moved || tied && other != place
		if tied && places.IsAmbient(role) && r.places.IsTemporary(place) {
			put(&r.assumed, place, true)
			outer, _ := r.places.Around(place, *r.places, place)
			put(&r.assumed, outer, true)
		}
	}
	return r
}

func (r *boundRun) comparer() comparer {
	return comparer{filler: filler{allows: r.allows}, places: r.places}
}

// fillings compares two essences. One that is the very same fits whatever is bound.
func (r *boundRun) fillings(stored, live JSON) ([]filling, bool) {
	c := r.comparer()
	if keyOf(stored) == keyOf(live) {
		c.allows = func(f filling, _ []filling) bool { return f.mark != nil || f.value.Str() == f.place }
	}
	if !c.same(stored, live) {
		return nil, keyOf(stored) == keyOf(live)
	}
	return c.fillings, true
}

// sharedStandIn may stand for several placeholders, since init writes it into a suite for
// every secret.
const sharedStandIn = "change-me"

// identity is the same for all spellings of a value that a client may send.
func identity(value JSON) string {
	if text := leafText(value); text != nil {
		return string(percents.decode(backslashes.decode(text)))
	}
	return keyOf(value)
}

// idOf returns the hole that a live value is known to belong in, or "".
func (r *boundRun) idOf(f filling) string {
	if f.mark == nil {
		live := f.value.Str()
		id, tied := r.pairs.Stored(live)
		if !tied && r.holes[live] && !r.isBound(live) { // the client has the very place that was recorded
			return live
		}
		return id
	}
	value := identity(f.value)
	if m, ok := soleMark([]byte(value)); ok && r.holes[m.id] && !r.isBound(m.id) { // it sends back what a replay issued
		return m.id
	}
	if len(r.byChecksum) == 0 {
		return r.byValue[value]
	}
	return cmp.Or(r.byValue[value], r.byChecksum[checksum(value)])
}

// isBound reports whether a hole stands for a value for good.
func (r *boundRun) isBound(id string) bool {
	_, tied := r.pairs.Other(id)
	return tied && !r.assumed[id] || r.kept.marks[id].Exists()
}

func (r *boundRun) allows(f filling, sofar []filling) bool {
	value := identity(f.value)
	if holdsAnything(value) {
		return f.mark != nil
	}
	if value == sharedStandIn && f.mark != nil {
		bound := r.kept.marks[f.id()]
		return !bound.Exists() || identity(bound) == value
	}
	for _, other := range sofar {
		if (other.mark == nil) == (f.mark == nil) && (other.id() == f.id()) != (identity(other.value) == value) && !holdsAnything(identity(other.value)) {
			return false
		}
	}
	switch id := r.idOf(f); {
	case id != "" || r.isBound(f.id()):
		return id == f.id()
	case f.mark == nil:
		return r.places.Fits(f.place, f.value.Str()) != places.No
	}
	// Where checksums tell a run's secrets apart, another long value is none of them. A short
	// one may be a test's stand-in.
	return len(r.byChecksum) < 2 || !r.hasChecksum(f.id()) || len(value) < leastChecksummed
}

// bind makes a filling last. It returns a sentence if that is a guess.
func (r *boundRun) bind(f filling) (guess string) {
	value := identity(f.value)
	if f.mark != nil {
		if !r.isBound(f.id()) && !holdsAnything(value) {
			r.kept.fill(f.id(), f.value)
			if value != sharedStandIn {
				put(&r.byValue, value, f.id())
			}
		}
		return ""
	}
	live := f.value.Str()
	delete(r.assumed, f.place)
	if was, tied := r.pairs.Other(f.place); tied && was == live {
		return ""
	}
	// Only an exact recording, or a place that was assumed, gets here with a tie to undo.
	r.pairs.Untie(f.place)
	if holder, taken := r.pairs.Stored(live); taken {
		r.pairs.Untie(holder)
	}
	r.pairs.Tie(f.place, live)
	if outer, other := r.places.Around(f.place, *r.places, live); outer != "" && outer != f.place {
		if r.assumed[outer] {
			delete(r.assumed, outer)
			r.pairs.Untie(outer)
		}
		r.pairs.Tie(outer, other)
	}
	r.moved = r.moved || live != f.place
	if r.places.Fits(f.place, live) == places.Possible {
		return "took " + live + " for the recorded " + f.place
	}
	return ""
}

// choose returns the first of a run's variants that live fits. Its Number is negative
// if none does. fillings are what live has in the holes of their class.
func (r *boundRun) choose(own *variants, fillings []filling, live JSON) (hit Hit) {
	var known []string
	var shortlist []int
	open := false
	for _, f := range fillings {
		id := r.idOf(f)
		open = open || id == ""
		if list := own.with[id]; id != "" {
			known = append(known, id)
			if len(known) == 1 || len(list) < len(shortlist) {
				shortlist = list
			}
		}
	}
	size, at := len(own.all), func(i int) variant { return own.all[i] }
	if known != nil {
		size, at = len(shortlist), func(i int) variant { return own.all[shortlist[i]] }
	}
	// A variant with a hole that stands for another value never fits again.
	spent := func(v variant) bool {
		return slices.ContainsFunc(v.ids, func(id string) bool { return r.isBound(id) && !slices.Contains(known, id) })
	}
	slices.Sort(known)
	key := skipKey{own, strings.Join(known, "\x00")}
	start := r.skipped[key]
	for start < size && spent(at(start)) {
		start++
	}
	if start > 0 {
		put(&r.skipped, key, start)
	}
	hit = Hit{-1, own.session, -1}
	const lookAhead = 8
	for i := start; i < size && hit.Next < 0; i++ {
		c := r.comparer()
		switch v := at(i); {
		case spent(v) || !c.same(v.essence, live):
		case hit.Number >= 0:
			hit.Next = v.number
		case !open:
			return Hit{v.number, own.session, -1}
		default:
			hit.Number, size = v.number, min(size, i+lookAhead)
		}
	}
	if hit.Number < 0 && slices.ContainsFunc(fillings, func(f filling) bool { return f.value.Is(sharedStandIn) }) {
		for i := size - 1; i >= 0; i-- {
			if c := r.comparer(); c.same(at(i).essence, live) {
				return Hit{at(i).number, own.session, -1}
			}
		}
	}
	return hit
}
