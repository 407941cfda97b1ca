package normalize

import (
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/normalize/internal/places"
)

// Connection is what one client has sent in the holes of a Matcher's requests. In each
// run, a hole stands for one value, and no two stand for the same. It is not safe for
// concurrent use.
type Connection struct {
	m    *Matcher
	runs map[int]*boundRun
}

// Connect returns a Connection whose client has sent nothing yet.
func (m *Matcher) Connect() *Connection { return &Connection{m, map[int]*boundRun{}} }

// Found is the recordings of a live request.
type Found struct {
	// Step is the strictest that found any: "exact", "bound" or "ignored". It is "" for none.
	Step string
	// Hits has at most one for each run.
	Hits []Hit
}

// Hit is a recorded request that a live one matches.
type Hit struct {
	// Number is the request's, or in the step "ignored" its loose one. It counts only in
	// the run at the position Run, or if that is negative in all.
	Number, Run int
	// Next, unless it is negative, is the number of a later request of the run that
	// would have done as well. Only their order chose between them.
	Next int
}

// Find looks a live request up. It binds nothing; Bind does.
func (c *Connection) Find(live JSON) Found {
	essence := c.m.n.essence(live)
	if number, ok := c.m.strict.numbers[keyOf(essence)]; ok {
		return Found{"exact", []Hit{{number, -1, -1}}}
	}
	if hits := c.fill(&c.m.strict, essence); hits != nil {
		return Found{"bound", hits}
	}
	if c.m.rules.Empty() {
		return Found{}
	}
	loose := loosen(essence, c.m.rules.For(essence))
	if number, ok := c.m.loose.numbers[keyOf(loose)]; ok {
		return Found{"ignored", []Hit{{number, -1, -1}}}
	}
	if hits := c.fill(&c.m.loose, loose); hits != nil {
		return Found{"ignored", hits}
	}
	return Found{}
}

// fill returns, for each run, the request of a level whose holes live can fill.
func (c *Connection) fill(l *level, live JSON) (hits []Hit) {
	best, taken := contradicted, map[int]bool{}
	for _, f := range l.classes.find(live) {
		for _, own := range f.members {
			if taken[own.session] {
				continue
			}
			r := c.run(own.session)
			hit := r.choose(own, f.fillings, live)
			if hit.Number < 0 {
				continue
			}
			taken[own.session] = true
			if proof := r.proof(own, f.fillings); proof > best {
				best, hits = proof, []Hit{hit}
			} else if proof == best {
				hits = append(hits, hit)
			}
		}
	}
	return hits
}

// proof is what checksums say about a hit.
type proof int

const (
	contradicted proof = iota
	unproven
	proven
)

func (r *boundRun) proof(own *variants, fillings []filling) proof {
	result := unproven
	for _, f := range fillings {
		if value := identity(f.value); len(r.byChecksum) > 0 && f.mark != nil && len(value) >= leastChecksummed {
			if r.byChecksum[checksum(value)] != "" {
				return proven
			} else if slices.ContainsFunc(own.all[0].ids, r.hasChecksum) {
				result = contradicted
			}
		}
	}
	return result
}

func (r *boundRun) hasChecksum(id string) bool {
	return r.Checksums[strings.TrimPrefix(id, secretPrefix)] != ""
}

// Bind notes that a live request, or a reply, was taken for a stored one of a run. It
// returns what is to be echoed in that one's own answer, and a guess for each folder that
// nothing but its position tied to a recorded one. If the two do not match, ok is false.
//
// An echo is kept for later answers too if the request wrote, and the run shows that
// the server had the value from nowhere else.
func (c *Connection) Bind(run int, stored, live JSON, wrote bool) (echoes Bindings, guesses []string, ok bool) {
	r := c.run(run)
	stored, live = c.m.n.essence(stored), c.m.n.essence(live)
	set := c.m.rules.For(stored)
	fillings, ok := r.fillings(stored, live)
	if !ok && !set.Empty() {
		if fillings, ok = r.fillings(loosen(stored, set), loosen(live, set)); ok {
			echoes.echo(stored, live, set)
		}
	}
	for _, f := range fillings {
		if guess := r.bind(f); guess != "" {
			guesses = append(guesses, guess)
		}
	}
	for was, is := range echoes.renamed.to {
		if wrote && slices.ContainsFunc(wholeWords(was), func(word string) bool { return r.origins()[word] }) {
			r.kept.rename(was, is)
		}
	}
	return echoes, guesses, ok
}

// Matches reports whether Bind would succeed.
func (c *Connection) Matches(run int, stored, live JSON) bool {
	return len(c.Differences(run, stored, live, live)) == 0
}

// Differences returns the places that keep live from matching a stored request of a
// run, given what the client sent before. They hold the values of shown, which is live
// with its secrets scrubbed.
func (c *Connection) Differences(run int, stored, live, shown JSON) []Difference {
	r := c.run(run)
	stored, live = c.m.n.essence(stored), c.m.n.essence(live)
	if keyOf(stored) == keyOf(live) {
		return nil
	}
	set, compared := c.m.rules.For(stored), r.comparer()
	if compared.same(loosen(stored, set), loosen(live, set)) {
		return nil
	}
	return compared.report(stored, c.m.n.essence(shown))
}

// Fills reports whether live would match a stored request of a run if its holes
// could stand for anything. With Differences, that tells a changed request from a
// value that is one too many.
func (c *Connection) Fills(run int, stored, live JSON) bool {
	stored, live = c.m.n.essence(stored), c.m.n.essence(live)
	set, compared := c.m.rules.For(stored), comparer{places: c.m.runs[run].places}
	compared.allows = func(f filling, _ []filling) bool {
		return f.mark != nil || compared.places.Fits(f.place, f.value.Str()) != places.No
	}
	return compared.same(loosen(stored, set), loosen(live, set))
}

// Expand returns a stored message of a run as the client should get it: with its own
// secrets, personal values, folders and ports, and with echoes, which are those of the
// request that the message belongs to.
func (c *Connection) Expand(run int, message JSON, echoes Bindings) JSON {
	r := c.run(run)
	x := expansion{n: c.m.n, layers: []*Bindings{&echoes, &r.kept}}
	if r.moved {
		x.places, x.pairs = r.places, &r.pairs
	}
	return x.message(c.m.n.swapped(message, reveal))
}
