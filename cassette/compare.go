package cassette

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/turn"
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
	// taken holds the stored steps that are paired, and waiting the rest, by each of their keys.
	taken   map[*step]bool
	waiting [3]map[string][]*step
	// contradiction is the first fresh exchange to get another answer after the
	// same history.
	contradiction *Exchange
	// partial is set if the fresh session stopped before an answer.
	partial bool
}

// depth says how far a comparison goes.
type depth int

const (
	untilDifferent depth = iota
	whole
	// byCall is whole, and also pairs requests that only call the same tool.
	byCall
)

// compare pairs the steps of two sessions.
func compare(stored, fresh *outline, r *recording, n *normalize.Normalizer, how depth) *comparison {
	c := &comparison{n: n, stored: stored, fresh: fresh, taken: map[*step]bool{},
		aligner: n.NewAligner(normalize.Recordings{From: r.from, Till: r.till, Stored: stored.evidence, Fresh: fresh.evidence, StoredFacts: stored.Facts, FreshFacts: fresh.Facts})}
	inStep := true
	for i, step := range fresh.steps {
		if fresh.Model && i < len(stored.steps) {
			turn.AlignLastResults(c.aligner, stored.steps[i].exchange.Request, step.exchange.Request)
		}
		p := pair{fresh: step, stored: c.counterpart(step, how)}
		if p.stored != nil {
			c.taken[p.stored] = true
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
		inStep = false
		if how == untilDifferent {
			break
		}
	}
	return c
}

// counterpart returns the first stored step that asked the same as a fresh one, and is
// not taken. It goes from strict to loose.
func (c *comparison) counterpart(fresh *step, how depth) *step {
	request := c.aligner.RenameRequest(fresh.exchange.Request)
	keys := []func(*step, JSON) string{func(s *step, request JSON) string {
		if bytes.Equal(request, s.exchange.Request) {
			return s.key
		}
		return keyOf(request, c.n)
	}}
	if len(c.stored.Facts.Learned) > 0 || how == byCall {
		keys = append(keys, func(_ *step, request JSON) string { return c.aligner.Key(request) + clientKey(request) })
	}
	if how == byCall {
		keys = append(keys, func(s *step, request JSON) string {
			return cmp.Or(s.exchange.Tool(), s.exchange.Method()) + clientKey(request)
		})
	}
	for i, keyOf := range keys {
		if c.waiting[i] == nil {
			c.waiting[i] = map[string][]*step{}
			for _, s := range c.stored.steps {
				key := keyOf(s, s.exchange.Request)
				c.waiting[i][key] = append(c.waiting[i][key], s)
			}
		}
		key := keyOf(fresh, request)
		for list := c.waiting[i][key]; len(list) > 0; list = list[1:] {
			if !c.taken[list[0]] {
				c.waiting[i][key] = list[1:]
				return list[0]
			}
		}
	}
	return nil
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
func (c *comparison) covers(whole, part *outline) bool { return len(c.uncovered(whole, part)) == 0 }

// uncovered returns the loose events that part is sure of, and whole lacks.
func (c *comparison) uncovered(whole, part *outline) (events []Event) {
	part.looseEvents(func(e Event, sure bool) {
		if sure {
			events = append(events, e)
		}
	})
	if len(events) == 0 {
		return nil
	}
	has := map[string]bool{}
	whole.looseEvents(func(e Event, _ bool) { has[c.identify(e, whole)] = true })
	return slices.DeleteFunc(events, func(e Event) bool { return has[c.identify(e, part)] })
}

// identify returns what a loose event of one session has in common with its like in
// the other.
func (c *comparison) identify(e Event, in *outline) string {
	message := e.message()
	if in == c.fresh {
		message = c.aligner.Rename(message)
	}
	return string(c.aligner.Mask(message, message).Canonical())
}
