package cassette

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/journal"
	"github.com/mcpreel/mcpreel/internal/recording/reel"
	"github.com/mcpreel/mcpreel/normalize"
)

// merger folds recordings into a cassette in memory. Of a folder, that has only
// the sessions which folder.choose picks.
type merger struct {
	c        *Cassette
	n        *normalize.Normalizer
	outlines map[*Session]*outline
	traits   map[*Session]reel.Traits
	// comparisons and comparedBytes count the work that has been done.
	comparisons, comparedBytes int
	changed                    bool
	// ended holds the sessions that the finished recordings turned out to be.
	ended map[*Session]time.Time
	// added holds those that are new to the cassette.
	added []*Session
	// learning is set under --learn, and run if the recorder is one of a test run.
	learning bool
	run      *journal.Run
	// lost holds the stored exchanges that a replacement did not bring again.
	lost  []*Exchange
	notes []string
}

func newMerger(c *Cassette, n *normalize.Normalizer) *merger {
	return &merger{c: c, n: cmp.Or(n, &normalize.Normalizer{}), outlines: map[*Session]*outline{}, traits: map[*Session]reel.Traits{}, ended: map[*Session]time.Time{}}
}

func (m *merger) outline(s *Session) *outline {
	if m.outlines[s] == nil {
		m.outlines[s] = newOutline(s, m.n)
	}
	return m.outlines[s]
}

func (m *merger) compare(stored *Session, r *recording, how depth) *comparison {
	m.comparisons++
	m.comparedBytes += stored.size() + r.size()
	return compare(m.outline(stored), m.outline(r.Session), r, m.n, how)
}

func (m *merger) remove(drop func(*Session) bool) {
	before := len(m.c.Sessions)
	m.c.Sessions = slices.DeleteFunc(m.c.Sessions, drop)
	m.changed = m.changed || len(m.c.Sessions) != before
}

// withdraw removes what an earlier fold stored of a session in progress.
func (m *merger) withdraw(r *recording) {
	m.remove(func(s *Session) bool { return s.journal == r.id })
}

// isEmpty reports whether a run has nothing to show, not even why it failed.
func (r *recording) isEmpty() bool {
	return len(r.Exchanges) == 0 && (r.End == nil || r.Stderr == "" && len(r.Before) == 0)
}

// add stores a recording, unless it repeats a stored session or the start of
// one. One that is not finished is marked, for the next fold to withdraw.
func (m *merger) add(r *recording, finished bool) {
	if m.withdraw(r); r.isEmpty() {
		return
	}
	m.addChecksums(r)
	var contradiction *Exchange
	for _, stored := range m.peers(r) {
		c := m.compare(stored, r, untilDifferent)
		if relation := c.relation(); relation != differs {
			// The start of a session is all that would be left of a probe.
			if finished && (relation == repeats || !r.isProbe()) {
				m.ended[stored] = r.till
			}
			return
		}
		contradiction = cmp.Or(contradiction, c.contradiction)
	}
	r.checksum(m, func(e *Exchange) bool { return e == contradiction }, false)
	if !finished {
		r.journal = r.id
	} else if m.note(r.Session, r); contradiction != nil {
		m.notes = append(m.notes, fmt.Sprintf("the answer to %s differs from the stored one, so the cassette now holds both; record with --replace to keep only the new", contradiction.title()))
	}
	m.c.Sessions, m.changed = append(m.c.Sessions, r.Session), true
}

func (m *merger) note(added *Session, r *recording) {
	m.added, m.ended[added] = append(m.added, added), r.till
}

// title names an exchange in a message.
func (e *Exchange) title() string {
	params := e.Params()
	for _, key := range []string{"name", "uri"} {
		if name := params.Get(key).Str(); name != "" {
			return e.Method() + " " + name
		}
	}
	return e.Method()
}

// isProbe reports whether the session did no more than shake hands.
func (s *Session) isProbe() bool {
	return !slices.ContainsFunc(s.Exchanges, func(e *Exchange) bool {
		return !revision.IsHandshake(e.Method()) && e.Method() != revision.SetLevel && e.Method() != revision.Listen
	})
}

// probesModern reports the era of a probe: that of its last attempt.
func (s *Session) probesModern() bool {
	return !slices.ContainsFunc(s.Exchanges, func(e *Exchange) bool { return e.Method() == revision.Initialize })
}

// isUseful reports whether the server itself answered more than a handshake.
func (s *Session) isUseful() bool {
	return !s.isProbe() && slices.ContainsFunc(s.Exchanges, func(e *Exchange) bool {
		return e.Answered() && !revision.IsHandshake(e.Method())
	})
}

// digest names a session in the ledger.
func (s *Session) digest() string {
	hash := sha256.New()
	hash.Write(ljson.NewString(s.Name))
	var buffer []byte
	for message := range s.messages {
		buffer = ljson.AppendCompact(buffer[:0], message)
		hash.Write(buffer)
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// replaceable returns the sessions that a recorder's own may replace: those in
// its scope that had ended when it began, less those of its own test run, and the
// newest probe of each era in which it has made none itself. With no call of its
// own, it replaces no session that has one, unless it records a named test of a run:
// that test may have stopped calling, and a later connection can still put them back.
func (m *merger) replaceable(own []*recording, began time.Time, ledger journal.Ledger) map[*Session]bool {
	scope := own[0].Session
	probed := map[bool]bool{}
	for _, r := range own {
		if r.isProbe() {
			probed[r.probesModern()] = true
		}
	}
	dropsCalls := m.run != nil && scope.Name != "" || slices.ContainsFunc(own, func(r *recording) bool { return r.hasCall() })
	old := map[*Session]bool{}
	for _, s := range slices.Backward(m.c.Sessions) {
		switch {
		case s.journal != "", s.Model != scope.Model, scope.Snapshot && !s.Snapshot, (scope.Name != "" || scope.Snapshot) && s.Name != scope.Name:
		case scope.Snapshot:
			old[s] = true
		case m.ended[s].After(began), len(ledger) > 0 && ledger[s.digest()].After(began):
		case !dropsCalls && s.hasCall(), m.run != nil && slices.Contains(m.run.Kept, s.digest()):
		case s.isProbe() && len(s.Exchanges) > 0 && !s.Snapshot && !probed[s.probesModern()]:
			probed[s.probesModern()] = true
		default:
			old[s] = true
		}
	}
	return old
}

// replace stores a recorder's own finished sessions in the place of older ones.
// If one of them crashed, or none got past a handshake, it only adds them.
func (m *merger) replace(own []*recording, began time.Time, ledger journal.Ledger) {
	for _, r := range own {
		m.withdraw(r)
	}
	crashed := slices.ContainsFunc(own, func(r *recording) bool { return r.End != nil || !r.ended })
	own = slices.DeleteFunc(slices.Clone(own), (*recording).isEmpty)
	if len(own) == 0 || !own[0].Snapshot && (crashed || !slices.ContainsFunc(own, func(r *recording) bool { return r.isUseful() })) {
		if crashed && len(m.c.Sessions) > 0 {
			m.notes = append(m.notes, "the session did not end cleanly, so --replace dropped nothing")
		}
		for _, r := range own {
			m.add(r, true)
		}
		return
	}
	m.putBack()
	for _, r := range own {
		m.addChecksums(r)
	}
	old := m.replaceable(own, began, ledger)
	changed := slices.DeleteFunc(slices.Clone(own), func(r *recording) bool { return m.confirms(r, old) })
	for _, r := range changed {
		m.substitute(r, old)
	}
	m.drop(old)
	m.noteLost()
	if own[0].Snapshot && len(m.added) > 0 {
		// A catalog comes from the newest session, which a changed snapshot is.
		slices.SortStableFunc(m.c.Sessions, func(a, b *Session) int { return m.renewed(a) - m.renewed(b) })
	}
}

func (m *merger) renewed(s *Session) int {
	if _, ok := m.ended[s]; ok && s.Snapshot {
		return 1
	}
	return 0
}

// confirms looks for an old session that r repeats, and spares it.
func (m *merger) confirms(r *recording, old map[*Session]bool) bool {
	for _, stored := range m.peers(r) {
		// A session does not stand for one with other extras.
		if old[stored] && stored.Started.IsZero() == r.Started.IsZero() && (stored.Stderr == "") == (r.Stderr == "") &&
			m.compare(stored, r, untilDifferent).relation() == repeats {
			m.spare(stored, r, old)
			return true
		}
	}
	return false
}

// spare keeps an old session that r repeats.
func (m *merger) spare(stored *Session, r *recording, old map[*Session]bool) {
	delete(old, stored)
	m.ended[stored] = r.till
	m.renewChecksums(stored, r)
}

// substitute stores r in the place of the old session most like it, unless a
// session that stays already holds all of it.
func (m *merger) substitute(r *recording, old map[*Session]bool) {
	for _, stored := range m.peers(r) {
		if !old[stored] && m.compare(stored, r, untilDifferent).relation() != differs {
			return
		}
	}
	at := m.mostLike(r, old)
	if at < 0 {
		if m.learning {
			m.notes = append(m.notes, "there was no stored session to learn from, so this one is stored; record with --learn once more")
		}
		m.c.Sessions, m.changed = append(m.c.Sessions, r.Session), true
		m.note(r.Session, r)
		return
	}
	stored := m.c.Sessions[at]
	if !m.learning {
		m.suggestLearning(stored, r)
	} else if m.learn(stored, r) {
		m.spare(stored, r, old)
		return
	}
	c := m.compare(stored, r, whole)
	for _, step := range c.stored.steps {
		if !c.taken[step] && !stored.Snapshot {
			m.lost = append(m.lost, step.exchange)
		}
	}
	s := c.rerecorded()
	s.file, m.c.Sessions[at], m.changed = stored.file, s, true
	m.note(s, r)
}

// mostLike returns the position of the old session that shares most requests with r, or
// -1. A request that only calls the same tool counts half.
func (m *merger) mostLike(r *recording, old map[*Session]bool) int {
	titles := func(s *Session) map[string]int {
		counts := map[string]int{}
		for _, e := range s.Exchanges {
			counts[e.title()]++
		}
		return counts
	}
	at, most, own := -1, -1, titles(r.Session)
	for i, stored := range m.c.Sessions {
		if !old[stored] {
			continue
		}
		shared := 0
		for key, steps := range m.outline(r.Session).byKey {
			shared += min(len(steps), len(m.outline(stored).byKey[key]))
		}
		for title, count := range titles(stored) {
			shared += min(count, own[title])
		}
		if shared > most {
			at, most = i, shared
		}
	}
	return at
}
