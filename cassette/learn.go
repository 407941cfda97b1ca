package cassette

import (
	"fmt"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/normalize"
)

// lessons returns the rules that would make r repeat stored, and what no rule may cover.
func (m *merger) lessons(stored *Session, r *recording) (learned []normalize.Learned, refusals []string) {
	c := m.compare(stored, r, byCall)
	var pairs []normalize.Pair
	for _, p := range c.pairs {
		if p.stored == nil {
			refusals = append(refusals, p.fresh.exchange.title()+" is a new request")
			continue
		}
		was, is := p.stored.exchange, p.fresh.exchange
		add := func(stored, fresh JSON) {
			if stored.Exists() && fresh.Exists() {
				pairs = append(pairs, normalize.Pair{Request: was.Request, Stored: stored, Fresh: fresh})
			}
		}
		add(was.Request, c.aligner.AlignRequest(was.Request, is.Request))
		add(was.Response, c.aligner.Align(was.Response, is.Response))
		olds, news := boundEvents(was), boundEvents(is)
		for i := range min(len(olds), len(news)) {
			if aligned := c.alignEvent(olds[i], news[i]); olds[i].Ask.Exists() {
				pairs = append(pairs, normalize.Pair{Request: olds[i].Ask, Stored: olds[i].Ask, Fresh: aligned.Ask})
			} else {
				add(olds[i].Notify, aligned.Notify)
			}
		}
	}
	olds, news := c.uncovered(c.fresh, c.stored), c.uncovered(c.stored, c.fresh)
	for i := range min(len(olds), len(news)) {
		if was, is := olds[i].message(), news[i].message(); ljson.Equal(was.Get("method"), is.Get("method")) {
			pairs = append(pairs, normalize.Pair{Request: was, Stored: was, Fresh: c.aligner.Align(was, is)})
		}
	}
	if len(c.pairs) < len(c.stored.steps) {
		refusals = append(refusals, "the stored session has more requests")
	}
	learned, refused := c.aligner.Learn(pairs)
	return learned, append(refusals, refused...)
}

// learn stores the rules that cover what differs between r and stored, and reports
// whether r now repeats it.
func (m *merger) learn(stored *Session, r *recording) bool {
	// What one rule covers can bring the next to light, as with the items of a list
	// that comes in any order.
	const rounds = 3
	var refusals []string
	for range rounds {
		var learned []normalize.Learned
		learned, refusals = m.lessons(stored, r)
		before := len(stored.Facts.Learned)
		for _, l := range learned {
			if !slices.ContainsFunc(stored.Facts.Learned, func(known normalize.Learned) bool { return known.String() == l.String() }) {
				stored.Facts.Learned, m.changed = append(stored.Facts.Learned, l), true
				m.notes = append(m.notes, "learned what differs between runs: "+term.SafeLine(l.String()))
			}
		}
		if m.compare(stored, r, untilDifferent).relation() == repeats {
			return true
		} else if len(stored.Facts.Learned) == before {
			break
		}
	}
	if refusals == nil {
		refusals = []string{"the session went another way"}
	}
	for _, refusal := range refusals[:min(len(refusals), fewValues)] {
		m.notes = append(m.notes, "not learned, and stored as a change: "+term.SafeLine(refusal))
	}
	return false
}

// fewValues is how many rules a re-record may need for --learn to be worth a mention.
const fewValues = 12

// suggestLearning notes that a few values changed, if no more than that did.
func (m *merger) suggestLearning(stored *Session, r *recording) {
	const largest = 8 << 20 // the comparison is made once more
	if r.Snapshot || stored.size() > largest {
		return
	}
	if learned, refusals := m.lessons(stored, r); refusals == nil && len(learned) > 0 && len(learned) <= fewValues {
		m.notes = append(m.notes, fmt.Sprintf("only values changed, such as %s; if the server has not changed, record once more with --learn, or MCPREEL_MODE=learn", term.SafeLine(learned[0].String())))
	}
}
