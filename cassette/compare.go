package cassette

import (
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/normalize"
)

// relation is what a fresh session is to a stored one.
type relation int

const (
	differs relation = iota
	starts           // it is the start of the stored one
	repeats
)

// pair is a fresh step and the stored step that asked the same.
type pair struct {
	stored, fresh *step // stored is nil for a new request
	same          bool  // the answers agree
}

// comparison holds a fresh session against a stored one. Volatile values, the
// order of overlapping calls, the number of polls and the places of unprompted
// notifications don't count.
type comparison struct {
	n             *normalize.Normalizer
	stored, fresh *outline
	aligner       *normalize.Aligner
	pairs         []pair
	// contradiction is the first fresh exchange to get another answer after the
	// same history.
	contradiction *Exchange
	// partial is set if the fresh session stopped before an answer.
	partial bool
}

// compare pairs the steps of two sessions. Unless whole is set, it stops at the
// first difference.
func compare(stored, fresh *outline, r *recording, n *normalize.Normalizer, whole bool) *comparison {
	c := &comparison{n: n, stored: stored, fresh: fresh,
		aligner: n.NewAligner(normalize.Recordings{From: r.from, Till: r.till, Stored: stored.messages, Fresh: fresh.messages})}
	used := map[string]int{}
	inStep := true
	for i, step := range fresh.steps {
		p, key := pair{fresh: step}, step.key
		if renamed := c.aligner.RenameRequest(step.exchange.Request); string(renamed) != string(step.exchange.Request) {
			key = keyOf(renamed, n)
		}
		if candidates := stored.byKey[key]; used[key] < len(candidates) {
			p.stored = candidates[used[key]]
			used[key]++
			p.same = c.agree(p.stored, step)
		} else {
			c.aligner.Chosen(step.exchange.Request)
		}
		inStep = inStep && i < len(stored.steps) && stored.steps[i] == p.stored
		if c.pairs = append(c.pairs, p); p.same {
			continue
		}
		if inStep && p.stored.exchange.Answered() && step.exchange.Answered() && c.repliesAgree(p.stored.exchange, step.exchange) {
			c.contradiction = step.exchange
		}
		if inStep = false; !whole {
			break
		}
	}
	return c
}

// agree reports whether two steps with one request got the same answer.
func (c *comparison) agree(storedStep, freshStep *step) bool {
	stored, fresh := storedStep.exchange, freshStep.exchange
	c.aligner.AlignRequest(stored.Request, fresh.Request)
	switch {
	case stored.Outcome == Cancelled && fresh.Outcome == Cancelled:
		return true // whether an answer still came is a race
	case fresh.Outcome == Unanswered && stored.Outcome != Unanswered && c.fresh.End == nil && fresh.Method() != revision.Listen:
		c.partial = true
		return true
	}
	// A response usually shows an id under its key, so it goes first.
	same := ljson.Equal(c.aligner.Align(stored.Response, fresh.Response), stored.Response)
	sameEvents := slices.EqualFunc(boundEvents(stored), boundEvents(fresh), func(was, is Event) bool {
		is = c.alignEvent(was, is)
		return ljson.Equal(is.message(), was.message()) && ljson.Equal(is.Reply, was.Reply)
	})
	same = same || ljson.Equal(c.aligner.Align(stored.Response, fresh.Response), stored.Response)
	if fresh.Method() == revision.Listen && !stored.Failed() && !fresh.Failed() {
		return sameEvents // how a subscription ends is a race too
	}
	// Polling ends with another answer. Repeats that don't may be writes, of
	// which one is not the same as several.
	if once := len(freshStep.positions) == 1; fresh.Tool() != "" && freshStep.last && storedStep.last && once != (len(storedStep.positions) == 1) {
		c.partial = c.partial || once
		same = same && once
	}
	return same && sameEvents && sameOutcome(stored, fresh)
}

// repliesAgree reports whether the client answered the server's questions
// alike. If not, another result is no sign of a changed server.
func (c *comparison) repliesAgree(stored, fresh *Exchange) bool {
	replies := func(e *Exchange) []Event {
		return slices.DeleteFunc(slices.Clone(e.During), func(event Event) bool { return !event.Reply.Exists() })
	}
	return !ljson.Equal(c.aligner.Align(stored.Response, fresh.Response), stored.Response) &&
		slices.EqualFunc(replies(stored), replies(fresh), func(was, is Event) bool { return ljson.Equal(was.Reply, is.Reply) })
}

// alignEvent returns a fresh event with the volatile values of a stored one,
// which may be empty.
func (c *comparison) alignEvent(stored, fresh Event) Event {
	a := c.aligner
	fresh.Notify, fresh.Ask, fresh.Stray = a.Align(stored.Notify, fresh.Notify), a.Align(stored.Ask, fresh.Ask), a.Align(stored.Stray, fresh.Stray)
	fresh.Reply, fresh.Client = a.AlignRequest(stored.Reply, fresh.Reply), a.AlignRequest(stored.Client, fresh.Client)
	if fresh.Noise != "" {
		fresh.Noise = a.Align(ljson.NewString(stored.Noise), ljson.NewString(fresh.Noise)).Str()
	}
	return fresh
}

func (c *comparison) relation() relation {
	if len(c.pairs) < len(c.fresh.steps) || slices.ContainsFunc(c.pairs, func(p pair) bool { return !p.same }) ||
		!c.inOrder() || !c.covers(c.stored, c.fresh) {
		return differs
	}
	if len(c.pairs) == len(c.stored.steps) && !c.partial && sameEnd(c.stored.End, c.fresh.End) && c.covers(c.fresh, c.stored) {
		return repeats
	}
	// Whatever the fresh session lacks must come after all that it has.
	reached, paired := -1, map[*step]bool{}
	for _, p := range c.pairs {
		reached, paired[p.stored] = max(reached, p.stored.positions[0]), true
	}
	skips := slices.ContainsFunc(c.stored.steps, func(s *step) bool {
		first := s.positions[0]
		return !paired[s] && first+c.stored.Exchanges[first].Overlaps < reached
	})
	if skips || c.fresh.End != nil {
		return differs
	}
	return starts
}

func sameEnd(a, b *End) bool {
	return a == nil && b == nil || a != nil && b != nil && a.Exit == b.Exit && a.Signal == b.Signal
}

// inOrder reports whether the tool calls that overlapped nothing, in either
// session, come in the same order. The order of other requests changes no state.
func (c *comparison) inOrder() bool {
	previous := -1
	for _, p := range c.pairs {
		if p.stored == nil || p.fresh.exchange.Tool() == "" || c.fresh.concurrent[p.fresh.positions[0]] {
			continue
		}
		if at := p.stored.positions[0]; !c.stored.concurrent[at] {
			if at < previous {
				return false
			}
			previous = at
		}
	}
	return true
}

// covers reports whether whole has, somewhere, each loose event that part is
// sure of.
func (c *comparison) covers(whole, part *outline) bool {
	wanted := map[string]bool{}
	part.looseEvents(func(e Event, sure bool) {
		if sure {
			wanted[c.identify(e)] = true
		}
	})
	if len(wanted) > 0 {
		whole.looseEvents(func(e Event, _ bool) { delete(wanted, c.identify(e)) })
	}
	return len(wanted) == 0
}

// identify returns what a loose event has in common with its like in the other
// session.
func (c *comparison) identify(e Event) string {
	return string(c.n.Mask(c.aligner.Rename(e.message())).Canonical())
}
