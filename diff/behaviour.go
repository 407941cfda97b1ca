package diff

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/listed"
	"github.com/mcpreel/mcpreel/normalize"
)

// repeats are the exchanges in which one session made the same request.
type repeats struct {
	session   *cassette.Session
	exchanges []*cassette.Exchange
	// earlier is set on the new side, to the same request on the old side.
	earlier *repeats
	aligner *normalize.Aligner // likewise, to the one that has seen its answers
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
				if isBehaviour(e) && !listed.IsSnapshotRead(s, e) && !yield(s, e) {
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

// run is the sessions of one name, or all of a cassette's, as an aligner takes them.
type run []*cassette.Session

func (r run) messages(yield func(ljson.Value) bool) {
	for _, e := range behaviours(&cassette.Cassette{Sessions: r}) {
		if !yield(e.Request) || e.Response.Exists() && !yield(e.Response) {
			return
		}
	}
}

// facts returns the newest place of each role, and all that was learned.
func (r run) facts() normalize.Facts {
	facts := normalize.Facts{Places: map[string]string{}}
	for _, s := range r {
		maps.Copy(facts.Places, s.Facts.Places)
		facts.Learned = append(facts.Learned, s.Facts.Learned...)
	}
	return facts
}

func runsByName(c *cassette.Cassette) map[string]run {
	runs := map[string]run{}
	for _, s := range c.Sessions {
		runs[s.Name] = append(runs[s.Name], s)
	}
	return runs
}

func (c *comparison) newAligner(before, after run) *normalize.Aligner {
	return c.Normalizer.NewAligner(normalize.Recordings{Stored: before.messages, Fresh: after.messages, StoredFacts: before.facts(), FreshFacts: after.facts()})
}

// compareBehaviour compares the answers to the requests that both sides made, in
// the newest session of each that made them.
func (c *comparison) compareBehaviour() {
	olds := map[requestKey]*repeats{}
	for s, e := range behaviours(c.before.Cassette) {
		key := c.aligner.Key(e.Request)
		if addRepeat(olds, requestKey{"", key}, s, e); s.Name != "" {
			addRepeat(olds, requestKey{s.Name, key}, s, e)
		}
	}
	if len(olds) == 0 {
		return
	}
	index := map[string]int{} // into findings, by fingerprint
	enums := sync.OnceValue(func() map[string]bool { return enumValues(catalog.Of(c.before.Cassette).Tools) })
	matched, aligned := c.matchRequests(olds)
	for _, g := range matched {
		for before, after := range g.pairs() {
			e := entry{subjectOf(after), before.Response, after.Response}
			inOldTerms := *after
			inOldTerms.Response = aligned[after]
			for _, f := range compareAnswers(before, &inOldTerms, c.Normalizer, g.aligner, enums) {
				f = c.blameClient(f, before, after)
				c.seen[f.Fingerprint]++
				if i, ok := index[f.Fingerprint]; !ok {
					index[f.Fingerprint], c.findings = len(c.findings), append(c.findings, c.located(e, f))
				} else if !c.findings[i].Level.AtLeast(f.Level) {
					c.findings[i] = c.located(e, f)
				}
			}
		}
	}
	for _, i := range index {
		if f := &c.findings[i]; c.seen[f.Fingerprint] > 1 {
			f.Message += fmt.Sprintf(" (and %d more like it)", c.seen[f.Fingerprint]-1)
		}
	}
}

// matchRequests groups the new side's exchanges by the old request that they
// repeat, and returns their answers with the old side's handles, folders and ports.
func (c *comparison) matchRequests(olds map[requestKey]*repeats) (matched []*repeats, aligned map[*cassette.Exchange]ljson.Value) {
	oldRuns, newRuns := runsByName(c.before.Cassette), runsByName(c.after.Cassette)
	aligners, aligned := map[string]*normalize.Aligner{}, map[*cassette.Exchange]ljson.Value{}
	news := map[requestKey]*repeats{}
	for s, e := range behaviours(c.after.Cassette) {
		aligner := c.aligner
		if oldRuns[s.Name] != nil {
			if aligners[s.Name] == nil {
				aligners[s.Name] = c.newAligner(oldRuns[s.Name], newRuns[s.Name])
			}
			aligner = aligners[s.Name]
		}
		key := requestKey{s.Name, c.aligner.Key(aligner.RenameRequest(e.Request))}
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
		g.earlier, g.aligner = earlier, aligner
		if !known {
			matched = append(matched, g)
		}
		stored := earlier.exchanges[min(len(g.exchanges), len(earlier.exchanges))-1]
		aligner.AlignRequest(stored.Request, e.Request)
		aligned[e] = aligner.Align(stored.Response, e.Response)
	}
	return matched, aligned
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
