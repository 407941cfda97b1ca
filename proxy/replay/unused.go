package replay

import (
	"fmt"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/listed"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// coverage is what the clients that have left did.
type coverage struct {
	// asked counts their requests.
	asked map[*entry]int
	// followed holds the sessions that fitted one of them best.
	followed map[*session]bool
	// clients counts them, less the probes that only asked for server/discover.
	clients, probes int
	// modern counts the clients of that era.
	modern int
}

// standing ranks a session by how well it fits all that a client has done.
func (p *position) standing(s *session) rank {
	var f fit
	if known := p.fits[s]; known != nil {
		f = *known
	}
	closeness := 0
	if len(s.recordings) > 0 {
		closeness = s.recordings[0].client.closeness(p.client)
	}
	return rank{f.has, -f.disagreed, oneIf(!s.Snapshot), oneIf(f.has > 0 && f.turn > s.recordings[len(s.recordings)-1].turn), closeness, f.inTurn, s.age}
}

// retire keeps what Unused needs to know of a position that has ended.
func (s *Server) retire(p *position) {
	var followed *session
	if len(p.asked) > 0 {
		followed = p.follows()
		p.judgeCalls(followed)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.positions, p)
	c := &s.coverage
	if c.asked == nil {
		c.asked, c.followed = map[*entry]int{}, map[*session]bool{}
	}
	for e, n := range p.asked {
		c.asked[e] += n
	}
	if followed != nil {
		c.followed[followed] = true
	}
	c.probes += oneIf(p.probed && !p.spoke)
	c.clients += oneIf(p.spoke)
	c.modern += oneIf(p.spoke && p.client.modern())
}

// excuses reports whether a client need not make the recorded requests of a method.
func (c *coverage) excuses(method string) bool {
	if method == revision.Subscribe || method == revision.Unsubscribe {
		return c.modern > 0 && c.modern == c.clients // they listen instead
	}
	return isHousekeeping(method) || revision.IsListing(method)
}

// follows returns the session that fits best. The index must have been built.
func (p *position) follows() (best *session) {
	var bestRank rank
	for _, s := range p.server.sessions {
		if next := p.standing(s); best == nil || next.above(bestRank) {
			best, bestRank = s, next
		}
	}
	return best
}

// Unused returns a finding for each call that a followed session has more often
// than clients made it. It counts the connections that are closed, so call it
// after Close. Listings, pings, subscriptions/listen and repeated polls of a
// task are up to an SDK, and are left out.
func (s *Server) Unused() (findings []finding.Finding) {
	s.index()
	s.mu.Lock()
	defer s.mu.Unlock()
	followed := s.coverage.followed
	if len(followed) == 0 && (s.coverage.clients > 0 || s.coverage.probes == 0) {
		followed = map[*session]bool{newPosition(s, false).follows(): true}
	}
	reported := map[*entry]bool{}
	for _, session := range s.sessions {
		if !followed[session] && !s.options.AllSessions {
			continue
		}
		seen := map[*entry]int{}
		for _, t := range session.recordings {
			e, made := t.queue.entry, s.coverage.asked[t.queue.entry]
			seen[e]++
			if s.coverage.excuses(e.method) || listed.IsSnapshotRead(session.Session, t.Exchange) || reported[e] || seen[e] <= made || made > 0 && e.method == revision.GetTask {
				continue
			}
			if s.stubbing.fitting(e.method, t.Params()) != nil {
				continue // it cannot be reached
			}
			reported[e] = true
			findings = append(findings, s.unused(t, made))
		}
	}
	return findings
}

func (s *Server) unused(t *recording, made int) finding.Finding {
	message := "the recorded call was never made: " + s.spell(t.Request)
	if made > 0 {
		message = fmt.Sprintf("the call was made %s, and recorded more often: %s", term.Count(made, "time"), s.spell(t.Request))
	}
	return s.finding(ruleUnused, t.Request, t.Request, message, "make the call, or "+s.rerecordHint())
}
