package normalize

import (
	"iter"
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/normalize/internal/places"
	"github.com/mcpreel/mcpreel/normalize/internal/rules"
)

// Run is one recorded session, as a Matcher needs it.
type Run struct {
	Facts
	// Messages yields all of its messages, in their order.
	Messages iter.Seq[JSON]
}

// Matcher holds the recorded requests of some runs. Each client gets a Connection to
// it, which finds the recordings of a live request. Once it is filled, it is safe for
// concurrent use.
//
// Requests that are the same share a number. Where there are rules, a request has a
// second, loose number, which it shares with all that differ only in what those name.
type Matcher struct {
	n             *Normalizer
	rules         rules.Set
	here          places.Set
	runs          []*matchedRun
	strict, loose level
	numbers       int
}

type matchedRun struct {
	Run
	places *places.Set // nil with Exact
	// holes holds the ids of all that its requests have.
	holes map[string]bool
	// byChecksum holds the ids of the placeholders that have one.
	byChecksum map[string]string
	// origins returns the words that only ever came from a value that rules name.
	origins func() map[string]bool
}

// level is the requests in one form, strict or loose.
type level struct {
	numbers map[string]int
	classes classes
	filed   map[[2]int]bool // by run and number: it has holes
}

// NewMatcher returns a Matcher for runs, with no request yet. The rules that any of
// them has learned hold for all.
func (n *Normalizer) NewMatcher(runs []Run) *Matcher {
	m := &Matcher{n: n, here: places.NewSet(n.Places())}
	var learned []Learned
	for _, run := range runs {
		r := &matchedRun{Run: run}
		if set := places.NewSet(run.Places); !n.exact {
			r.places = &set
		}
		for name, sum := range run.Checksums {
			if sum != "" {
				put(&r.byChecksum, sum, secretPrefix+name)
			}
		}
		r.origins = sync.OnceValue(func() map[string]bool { return m.origins(run) })
		m.runs = append(m.runs, r)
		for _, l := range run.Learned {
			if strings.HasPrefix(l.Path, "$.params") {
				learned = append(learned, l)
			}
		}
	}
	m.rules = n.rulesWith(learned)
	return m
}

// Add adds a request of the run at that position, and returns its numbers, which count
// up from 0. With no rules, both are the same. holes says whether it has any.
func (m *Matcher) Add(run int, stored JSON) (number, loose int, holes bool) {
	m.n.swapped(stored, note)
	essence := m.n.essence(stored)
	number, holes = m.file(&m.strict, run, essence)
	loose = number
	if !m.rules.Empty() {
		loose, _ = m.file(&m.loose, run, loosen(essence, m.rules.For(essence)))
	}
	return number, loose, holes
}

func (m *Matcher) file(l *level, run int, essence JSON) (number int, holes bool) {
	key := keyOf(essence)
	number, known := l.numbers[key]
	if !known {
		number = m.numbers
		m.numbers++
		put(&l.numbers, key, number)
	}
	if l.filed[[2]int{run, number}] {
		return number, true
	}
	s := shapeOf(essence, m.runs[run].places)
	if s.outline != "" {
		l.classes.add(essence, s, m.runs[run].places, run, number)
		for _, id := range s.ids {
			put(&m.runs[run].holes, id, true)
		}
		put(&l.filed, [2]int{run, number}, true)
	}
	return number, s.outline != ""
}

// Merges returns a function that gives two stored requests the same key if adding
// these to Rules.Ignore would make them match each other.
func (m *Matcher) Merges(ignore []string) (func(stored JSON) string, error) {
	more, err := rules.Parse(ignore)
	set := rules.Set{Volatile: m.rules.Volatile, Ignore: append(more, m.rules.Ignore...), Patterns: m.rules.Patterns}
	return func(stored JSON) string {
		essence := m.n.essence(stored)
		return keyOf(loosen(essence, set.For(essence)))
	}, err
}

// origins finds the words that a run's server can only have had from a value that
// rules name: no answer had them before, and no request has them anywhere else.
func (m *Matcher) origins(run Run) map[string]bool {
	loose := map[string]bool{}
	words := func(v JSON, visit func(word string)) {
		ljson.Walk(v, func(_ ljson.Path, v JSON) bool {
			for _, word := range wholeWords(string(leafText(v))) {
				visit(word)
			}
			return true
		})
	}
	first := func(is bool) func(string) {
		return func(word string) {
			if _, seen := loose[word]; !seen {
				loose[word] = is
			}
		}
	}
	listing := false
	for message := range run.Messages {
		if method := message.Get("method").Str(); method != "" && !strings.HasPrefix(method, "notifications/") {
			essence := m.n.essence(message)
			listing = method == revision.ListTools || revision.IsHandshake(method)
			words(essence.Get("params"), first(true))
			words(loosen(essence, m.rules.For(essence)).Get("params").Without("name"), func(word string) { loose[word] = false })
		} else if !listing {
			words(message, first(false))
		}
	}
	return loose
}
