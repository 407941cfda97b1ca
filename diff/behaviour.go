package diff

import (
	"fmt"
	"iter"
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/normalize"
)

// repeats are the exchanges in which one session made the same request.
type repeats struct {
	session   *cassette.Session
	exchanges []*cassette.Exchange
	// earlier is set on the new side, to the same request on the old side.
	earlier *repeats
}

// requestKey names a request, within the sessions of a name or within all.
type requestKey struct{ session, request string }

// addRepeat adds an exchange to the repeats of its key. A newer session takes over.
func addRepeat(groups map[requestKey]*repeats, key requestKey, s *cassette.Session, e *cassette.Exchange) *repeats {
	if groups[key] == nil {
		groups[key] = &repeats{}
	}
	g := groups[key]
	if g.session != s {
		*g = repeats{session: s}
	}
	g.exchanges = append(g.exchanges, e)
	return g
}

// behaviours yields the exchanges whose answers are the server's behaviour, as
// opposed to its catalog and its housekeeping.
func behaviours(c *cassette.Cassette) iter.Seq2[*cassette.Session, *cassette.Exchange] {
	return func(yield func(*cassette.Session, *cassette.Exchange) bool) {
		for _, s := range c.Sessions {
			for _, e := range s.Exchanges {
				if isBehaviour(e) && !yield(s, e) {
					return
				}
			}
		}
	}
}

func isBehaviour(e *cassette.Exchange) bool {
	switch method := e.Method(); method {
	case revision.Ping, revision.SetLevel, revision.Listen, revision.ListTasks:
		return false
	default:
		return !revision.IsHandshake(method) && !revision.IsListing(method) && (e.Outcome == "" || e.Outcome == cassette.Unanswered)
	}
}

func messages(c *cassette.Cassette) iter.Seq[ljson.Value] {
	return func(yield func(ljson.Value) bool) {
		for _, e := range behaviours(c) {
			if !yield(e.Request) || e.Response.Exists() && !yield(e.Response) {
				return
			}
		}
	}
}

// compareBehaviour compares the answers to the requests that both sides made, in
// the newest session of each that made them.
func (c *comparison) compareBehaviour() {
	olds := map[requestKey]*repeats{}
	for s, e := range behaviours(c.before.Cassette) {
		key := c.Normalizer.Key(e.Request)
		if addRepeat(olds, requestKey{"", key}, s, e); s.Name != "" {
			addRepeat(olds, requestKey{s.Name, key}, s, e)
		}
	}
	if len(olds) == 0 {
		return
	}
	first := len(c.findings)
	for _, g := range c.matchRequests(olds) {
		for before, after := range g.pairs() {
			e := entry{subjectOf(after), before.Response, after.Response}
			for _, f := range Answers(before, after, c.Normalizer) {
				c.add(e, f)
			}
		}
	}
	for i := first; i < len(c.findings); i++ {
		if f := &c.findings[i]; c.seen[f.Fingerprint] > 1 {
			f.Message += fmt.Sprintf(" (and %d more like it)", c.seen[f.Fingerprint]-1)
		}
	}
}

// matchRequests groups the new side's exchanges by the old request that they
// repeat. An id that the server issued afresh counts as the one in its place.
func (c *comparison) matchRequests(olds map[requestKey]*repeats) (matched []*repeats) {
	aligner := c.Normalizer.NewAligner(normalize.Recordings{Stored: messages(c.before.Cassette), Fresh: messages(c.after.Cassette)})
	news := map[requestKey]*repeats{}
	for s, e := range behaviours(c.after.Cassette) {
		key := requestKey{s.Name, c.Normalizer.Key(aligner.RenameRequest(e.Request))}
		if olds[key] == nil {
			key.session = ""
		}
		earlier := olds[key]
		if earlier == nil {
			aligner.Chosen(e.Request)
			continue
		}
		known := news[key] != nil
		g := addRepeat(news, key, s, e)
		g.earlier = earlier
		if !known {
			matched = append(matched, g)
		}
		if stored := earlier.exchanges[min(len(g.exchanges), len(earlier.exchanges))-1]; !same(stored.Response, e.Response) && e.Answered() && stored.Answered() {
			aligner.AlignRequest(stored.Request, e.Request)
			aligner.Align(stored.Response, e.Response)
		}
	}
	return matched
}

// pairs yields the old and new exchanges to compare. If a request was made equally
// often, they pair in order. Otherwise the server's state may differ, and only the
// best answer of each side counts.
func (g *repeats) pairs() iter.Seq2[*cassette.Exchange, *cassette.Exchange] {
	return func(yield func(before, after *cassette.Exchange) bool) {
		olds, news := g.earlier.exchanges, g.exchanges
		if len(olds) != len(news) || news[0].Method() == revision.GetTask {
			before, after := best(olds), best(news)
			if !after.Failed() || !slices.ContainsFunc(olds, (*cassette.Exchange).Failed) {
				yield(before, after)
			}
			return
		}
		for i := range olds {
			if !yield(olds[i], news[i]) {
				return
			}
		}
	}
}

// best returns the last exchange that succeeded, or else the last.
func best(exchanges []*cassette.Exchange) *cassette.Exchange {
	for _, e := range slices.Backward(exchanges) {
		if e.Answered() && !e.Failed() {
			return e
		}
	}
	return exchanges[len(exchanges)-1]
}
