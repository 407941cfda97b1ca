package normalize

import (
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/normalize/internal/handles"
	"github.com/mcpreel/mcpreel/normalize/internal/places"
	"github.com/mcpreel/mcpreel/normalize/internal/rules"
)

// handlePair is the handles of the two runs that an Aligner compares.
type handlePair struct{ stored, fresh *handles.Run }

func (a *Aligner) readHandles() *handlePair {
	if a.handles == nil {
		p := a.readPlaces()
		a.handles = &handlePair{handles.Read(a.recordings.Stored, blanker(p.stored)), handles.Read(a.recordings.Fresh, blanker(p.fresh))}
		a.handles.stored.Writes = a.recordings.Writes
	}
	return a.handles
}

// blanker returns a function that puts spaces over the places and marks in a text.
func blanker(known places.Set) func(string) string {
	return func(text string) string {
		var edits []edit
		if strings.ContainsAny(text, "/:") {
			if g := globOf([]byte(text), &known); g != nil {
				for _, h := range g.holes {
					edits = append(edits, edit{start: h.start, end: h.end, text: strings.Repeat(" ", h.end-h.start)})
				}
				return string(applyEdits(g.text, edits))
			}
		}
		return text
	}
}

// follow finds out what the handles that a stored answer issued are in the fresh one.
// Between two recordings, both clients must have sent theirs back.
func (a *Aligner) follow(stored, fresh JSON, same bool) {
	live := a.recordings.Fresh == nil
	if a.recordings.Stored == nil || same && !live && a.handles == nil {
		return // nothing has differed so far, and reading both runs is work
	}
	pair := a.readHandles()
	pair.stored.Follow(a.request, stored, fresh, blanker(a.places.fresh), func(h *handles.Handle) bool {
		if !live && !pair.fresh.Has(h.Other) {
			return false
		}
		if h.OtherIfShort() != "" {
			pair.fresh.Tie(h)
			return true
		}
		to, renamed := a.ids.to[h.Other]
		from, taken := a.freshIDs.to[h.Value]
		if renamed && a.displaced[to] != h.Other || taken {
			return from == h.Other
		}
		a.tie(h.Value, h.Other)
		// A commit is also known by the start of its hash.
		for size := shortestHash; size <= longestShortHash && isHash(h.Value) && isHash(h.Other); size++ {
			a.ids.add(h.Other[:size], h.Value[:size])
			a.freshIDs.add(h.Value[:size], h.Other[:size])
		}
		return true
	})
}

// The lengths to which tools shorten a hash.
const shortestHash, longestShortHash = 7, 12

func isHash(text string) bool { return len(text) >= 40 && strings.Trim(text, "0123456789abcdef") == "" }

// tie renames a fresh value to a stored one. The fresh run may also hold that stored
// value, for another thing, as when a counter has moved on by one. That then takes the
// value which has come free, so that no two things end up with one name.
func (a *Aligner) tie(stored, fresh string) {
	freed, holder := fresh, stored
	if to, moved := a.ids.to[fresh]; moved {
		delete(a.displaced, to)
		freed = to
	}
	if other, moved := a.displaced[stored]; moved {
		delete(a.displaced, stored)
		holder = other
	} else if _, renamed := a.ids.to[stored]; renamed {
		holder = fresh
	}
	if holder != fresh && a.recordings.Fresh != nil {
		a.ids.add(holder, freed)
		put(&a.displaced, freed, holder)
	}
	a.ids.add(fresh, stored)
	a.freshIDs.add(stored, fresh)
	a.bound++
}

// Handle is a value that a server issued in the stored run, and that its client sent back.
type Handle struct {
	Value string
	// Issuer is the request whose answer gave it out.
	Issuer JSON
	// Answered is set once the fresh run's answer to that has been aligned.
	Answered bool
	// Fresh is what it has become there, or "" if that is unknown. Sure is set if it can
	// mean no other thing, so that a write may go by it.
	Fresh string
	Sure  bool
}

// Handles returns those that a stored request holds.
func (a *Aligner) Handles(stored JSON) (all []Handle) {
	for _, h := range a.readHandles().stored.Uses(stored) {
		if a.n.exact && h.Followed { // nothing is carried, so another value is as good as none
			h.Sure = h.Sure && h.Other == h.Value
		}
		if !slices.ContainsFunc(all, func(known Handle) bool {
			return known.Value == h.Value && known.Fresh == h.Other && known.Sure == h.Sure
		}) {
			all = append(all, Handle{h.Value, h.Request, h.Followed, h.Other, h.Sure})
		}
	}
	return all
}

// ReplaceHandles returns a stored request, or an answer to it, with what to gives for
// the value of each handle.
func (a *Aligner) ReplaceHandles(request, message JSON, to func(value string) string) JSON {
	if a.n.exact {
		return message
	}
	return a.readHandles().stored.Rewrite(message, rules.CallOf(request), func(h *handles.Handle) string { return to(h.Value) })
}
