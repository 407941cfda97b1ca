package excerpt

import (
	"maps"
	"slices"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/normalize"
)

// Cut returns a cassette that replays the picked exchanges. Besides them it has
// the other steps of their calls, the handshake and the catalog, and it has no
// clock times.
func (r *Reading) Cut() *cassette.Cassette {
	kept := map[int]*cassette.Session{} // by number
	have, eras := map[opening]bool{}, map[bool]bool{}
	newest := map[opening]Session{} // of the sessions that were not picked
	for s, picked := range r.judged {
		if !picked {
			parts, keep := openings(s.Session), make([]bool, len(s.Exchanges))
			for _, positions := range parts {
				keepAll(keep, positions)
			}
			opened := Session{Session: trim(s.Session, keep, false), Number: s.Number}
			for part := range parts {
				newest[part] = opened
			}
			continue
		}
		wanted := map[*cassette.Exchange]bool{}
		for _, step := range slices.Concat(s.Calls()...) {
			wanted[step.Exchange] = true
		}
		keep := make([]bool, len(s.Exchanges))
		for i, e := range s.Exchanges {
			keep[i] = wanted[e]
		}
		for part, positions := range openings(s.Session) {
			have[part] = true
			keepAll(keep, positions)
		}
		eras[revision.IsModern(s.Protocol)] = true
		kept[s.Number] = detached(trim(s.Session, keep, sawEnd(s)))
	}
	// A host may discover or list in one process, and call in another.
	for _, other := range slices.SortedFunc(maps.Values(newest), func(a, b Session) int { return b.Number - a.Number }) {
		i, s := other.Number, other.Session
		if kept[i] != nil || !eras[revision.IsModern(s.Protocol)] {
			continue
		}
		keep, adds := make([]bool, len(s.Exchanges)), false
		for part, positions := range openings(s) {
			adds = adds || !have[part]
			if !have[part] || revision.IsHandshake(part.method) {
				keepAll(keep, positions)
			}
			have[part] = true
		}
		if adds {
			kept[i] = trim(s, keep, false)
		}
	}
	small := &cassette.Cassette{}
	for _, number := range slices.Sorted(maps.Keys(kept)) {
		small.Sessions = append(small.Sessions, kept[number])
	}
	return small
}

// detached gives a trimmed session copies of its messages, so that it does not keep
// all that was read with them in memory.
func detached(s *cassette.Session) *cassette.Session {
	detach := func(messages ...*ljson.Value) {
		for _, m := range messages {
			*m = slices.Clone(*m)
		}
	}
	events := func(list []cassette.Event) {
		for i := range list {
			detach(&list[i].Notify, &list[i].Ask, &list[i].Reply, &list[i].Client, &list[i].Stray)
		}
	}
	events(s.Before)
	for _, e := range s.Exchanges {
		detach(&e.Request, &e.Response)
		events(e.During)
		events(e.After)
	}
	return s
}

func keepAll(keep []bool, positions []int) {
	for _, i := range positions {
		keep[i] = true
	}
}

// opening is a handshake or one list of the catalog, in one era.
type opening struct {
	method string
	modern bool
}

// openings returns the positions of a session's handshake, and of the pages of
// the first whole listing of each kind.
func openings(s *cassette.Session) map[opening][]int {
	whole, pages := map[opening][]int{}, map[opening][]int{}
	var pagers [len(revision.Listings)]revision.Pager
	for i, e := range s.Exchanges {
		part := opening{e.Method(), revision.IsModern(s.Protocol)}
		list := slices.IndexFunc(revision.Listings[:], func(l revision.Listing) bool { return l.Method == part.method })
		if list >= 0 && e.Answered() && pagers[list].Continues(e.Params()) {
			delete(whole, part)
		}
		if !revision.IsHandshake(part.method) && list < 0 || !e.Answered() || whole[part] != nil {
			continue
		}
		if e.Params().Get("cursor").Kind() != ljson.String {
			pages[part] = nil
		}
		pages[part] = append(pages[part], i)
		code, failed := e.Response.Get("error", "code").Int()
		if list < 0 && (!failed || code == jsonrpc.CodeMethodNotFound) || list >= 0 && pagers[list].Add(revision.Listings[list], e.Params(), e.Response) {
			whole[part] = pages[part]
		}
	}
	return whole
}

// sawEnd reports whether the picked exchanges lead up to the session's end.
func sawEnd(s Session) bool {
	return len(s.Picked) == 0 || slices.ContainsFunc(s.Picked, func(e Exchange) bool {
		return e.Index == len(s.Exchanges)-1 || e.Status == Status(cassette.Unanswered)
	})
}

// trim copies the kept part of a session, without its times.
func trim(s *cassette.Session, keep []bool, withEnd bool) *cassette.Session {
	out := &cassette.Session{Name: s.Name, Snapshot: s.Snapshot, Model: s.Model, Protocol: s.Protocol, Before: untimed(s.Before)}
	if withEnd && s.End != nil {
		out.End, out.Stderr = s.End, s.Stderr
	}
	keptBefore := make([]int, len(keep)+1)
	for i, kept := range keep {
		keptBefore[i+1] = keptBefore[i]
		if kept {
			keptBefore[i+1]++
		}
	}
	keptIn := func(from, count int) int { return keptBefore[min(from+count, len(keep))] - keptBefore[from] }
	batch := 0 // the size of a batch whose first kept request is still to come
	for i, original := range s.Exchanges {
		if original.Batch > 0 {
			batch = keptIn(i, original.Batch)
		}
		if !keep[i] {
			continue
		}
		e := *original
		e.At, e.Duration, e.During, e.After = time.Time{}, 0, untimed(e.During), untimed(e.After)
		e.Overlaps, e.Batch, batch = keptIn(i+1, e.Overlaps), batch, 0
		if !e.Response.Exists() && e.Outcome == "" {
			e.Outcome = cassette.Unanswered
		}
		out.Exchanges = append(out.Exchanges, &e)
	}
	out.Facts = normalize.Facts{Places: normalize.PlacesIn(s.Facts.Places, out.Messages()), Checksums: s.Facts.Checksums}
	for _, l := range s.Facts.Learned {
		if slices.ContainsFunc(out.Exchanges, func(e *cassette.Exchange) bool { return l.Covers(e.Request) }) {
			l.Arguments = slices.Clone(l.Arguments) // as in detached
			out.Facts.Learned = append(out.Facts.Learned, l)
		}
	}
	return out
}

func untimed(events []cassette.Event) []cassette.Event {
	events = slices.Clone(events)
	for i := range events {
		events[i].Offset = 0
	}
	return events
}
