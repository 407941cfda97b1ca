package cassette

import (
	"cmp"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/normalize"
)

// rerecorded returns the fresh session as it takes the stored one's place: with
// the stored volatile values, and the stored layout if that still holds, so that
// only real changes show in a diff. The comparison must be whole.
func (c *comparison) rerecorded() *Session {
	s := *c.fresh.Session
	s.unknown = c.stored.unknown
	loose := map[string][]Event{}
	c.stored.looseEvents(func(e Event, _ bool) {
		key := c.identify(e, c.stored)
		loose[key] = append(loose[key], e)
	})
	s.Before = c.alignEvents(nil, s.Before, loose)
	s.Exchanges = make([]*Exchange, len(c.fresh.Exchanges))
	counterparts := c.counterparts()
	for i, fresh := range c.fresh.Exchanges {
		stored := &Exchange{}
		if at := counterparts[i].position; at >= 0 {
			stored = c.stored.Exchanges[at]
		}
		e, bound := *fresh, boundEvents(stored)
		e.Request, e.Response = c.aligner.AlignRequest(stored.Request, fresh.Request), c.aligner.Align(stored.Response, fresh.Response)
		// Equal messages keep their stored spelling.
		e.Request, e.Response = either(stored.Request, e.Request), either(stored.Response, e.Response)
		e.During, e.After = c.alignEvents(&bound, fresh.During, loose), c.alignEvents(&bound, fresh.After, loose)
		e.unknown, s.Exchanges[i] = stored.unknown, &e
	}
	if c.layoutHolds(s.Exchanges, counterparts) {
		s.Before, s.Exchanges = c.stored.Before, c.inStoredLayout(s.Exchanges, counterparts)
	}
	s.Facts.Learned, s.Facts.Places = c.stored.Facts.Learned, normalize.PlacesIn(c.aligner.Places(), s.messages)
	for name, sum := range c.stored.Facts.Checksums {
		if _, needed := s.Facts.Checksums[name]; needed && sum == "" {
			s.Facts.Checksums[name] = ""
		}
	}
	return &s
}

func either(stored, fresh JSON) JSON {
	if ljson.Equal(stored, fresh) {
		return stored
	}
	return fresh
}

// counterpart is the stored exchange in a fresh one's place.
type counterpart struct {
	pair
	position int // -1 for a new request
	// brings holds, for the first exchange of an unchanged step, the positions
	// of all stored exchanges that stand for the step.
	brings []int
}

// counterparts pairs exchanges within each pair of steps: first with first, and
// last with last.
func (c *comparison) counterparts() []counterpart {
	all := make([]counterpart, len(c.fresh.Exchanges))
	for _, p := range c.pairs {
		for i, at := range p.fresh.positions {
			all[at] = counterpart{pair: p, position: -1}
			if p.stored == nil {
				continue
			}
			if p.same && i == 0 {
				all[at].brings = p.stored.positions
			}
			if last := len(p.stored.positions) - 1; i > last || i > 0 && i == len(p.fresh.positions)-1 {
				i = last
			}
			all[at].position = p.stored.positions[i]
		}
	}
	return all
}

// alignEvents takes each event's volatile values from the next bound event, or
// from a loose one like it.
func (c *comparison) alignEvents(bound *[]Event, fresh []Event, loose map[string][]Event) []Event {
	var aligned []Event
	for _, e := range fresh {
		var stored Event
		if !e.isBound() {
			if key := c.identify(e, c.fresh); len(loose[key]) > 0 {
				stored, loose[key] = loose[key][0], loose[key][1:]
			}
		} else if bound != nil && len(*bound) > 0 {
			stored, *bound = (*bound)[0], (*bound)[1:]
		}
		aligned = append(aligned, c.alignEvent(stored, e))
	}
	return aligned
}

// layoutHolds reports whether the stored order of exchanges, numbers of polls
// and places of events would also do for the fresh session.
func (c *comparison) layoutHolds(aligned []*Exchange, counterparts []counterpart) bool {
	// Stored exchanges would bring the clock times of another day.
	if !c.fresh.Started.IsZero() || !c.stored.Started.IsZero() || c.partial ||
		!c.inOrder() || !c.covers(c.stored, c.fresh) || !c.covers(c.fresh, c.stored) {
		return false
	}
	hasLoose := func(e *Exchange) bool { return len(boundEvents(e)) < len(e.During)+len(e.After) }
	kept := make([]bool, len(c.stored.Exchanges))
	for i, p := range counterparts {
		switch {
		case p.same:
			for _, at := range p.brings {
				kept[at] = true
			}
		case p.position < 0 && hasLoose(aligned[i]):
			return false
		case p.position >= 0:
			if kept[p.position] || !slices.EqualFunc(boundEvents(c.stored.Exchanges[p.position]), boundEvents(aligned[i]), func(a, b Event) bool { return ljson.Equal(a.encode(), b.encode()) }) {
				return false
			}
			kept[p.position] = true
		}
	}
	for at, e := range c.stored.Exchanges {
		if !kept[at] && hasLoose(e) {
			return false
		}
	}
	return true
}

// inStoredLayout keeps the stored exchanges that still hold, puts each changed
// one in its counterpart's place, and each new one after all that preceded it.
func (c *comparison) inStoredLayout(aligned []*Exchange, counterparts []counterpart) []*Exchange {
	type placed struct {
		Exchange
		order int
	}
	var all []placed
	reached := -1
	for i, p := range counterparts {
		e := *aligned[i]
		switch reached = max(reached, p.position); {
		case p.same:
			for _, at := range p.brings {
				all = append(all, placed{*c.stored.Exchanges[at], at})
			}
		case p.position < 0:
			all = append(all, placed{e, reached})
		default:
			stored := c.stored.Exchanges[p.position]
			e.During, e.After, e.Overlaps, e.Batch = stored.During, stored.After, stored.Overlaps, stored.Batch
			all = append(all, placed{e, p.position})
		}
	}
	slices.SortStableFunc(all, func(a, b placed) int { return cmp.Compare(a.order, b.order) })
	exchanges := make([]*Exchange, len(all))
	for i := range all {
		all[i].Overlaps = min(all[i].Overlaps, len(all)-1-i)
		exchanges[i] = &all[i].Exchange
	}
	return exchanges
}
