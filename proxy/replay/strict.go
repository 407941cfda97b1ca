package replay

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// This file holds a client to the order and the number of the calls in the session that
// it followed. Which session that is, only its last call can tell, so it is judged when
// it has left.

// madeCall is a request that found recordings: the recording that answered it, and those that
// other sessions had for it.
type madeCall struct {
	answer *recording
	others []*recording
}

// familyIn returns the entry by which a session knows the call.
func (c madeCall) familyIn(s *session) *entry {
	if i := slices.IndexFunc(c.others, func(t *recording) bool { return t.session == s }); i >= 0 {
		return c.others[i].family
	}
	return c.answer.family
}

// isChosen reports whether a method is called on purpose, and not as an SDK sees fit.
func isChosen(method string) bool {
	return revision.TakesInput(method) || method == revision.Complete
}

func (p *position) noteCall(answer *recording, others []*recording) {
	if o := p.server.options; (o.StrictOrder || o.StrictCount) && isChosen(answer.family.method) {
		p.calls = append(p.calls, madeCall{answer, others})
	}
}

// judgeCalls reports how the client's calls stray from a session.
func (p *position) judgeCalls(followed *session) {
	places := map[*entry][]int{} // where each request stands among the calls
	for i, c := range p.calls {
		places[c.familyIn(followed)] = append(places[c.familyIn(followed)], i)
	}
	if p.server.options.StrictCount {
		p.judgeCount(followed, places)
	}
	if p.server.options.StrictOrder {
		p.judgeOrder(followed, places)
	}
}

func (p *position) judgeCount(followed *session, places map[*entry][]int) {
	s, recorded := p.server, map[*entry]int{}
	for _, t := range followed.recordings {
		recorded[t.family]++
	}
	for i, c := range p.calls {
		e, request := c.familyIn(followed), c.answer.Request
		if made := places[e]; len(made) > recorded[e] && made[0] == i {
			message := fmt.Sprintf("the call was made %s, and the session has it %s: %s", term.Count(len(made), "time"), term.Count(recorded[e], "time"), s.spell(request))
			s.report(s.finding(ruleTooOften, request, request, message, "make it less often, or "+s.rerecordHint()))
		}
	}
}

// judgeOrder gives each recorded call the first place that comes after all the calls that
// had ended before it began. So calls that overlapped may come in any order, and repeats
// anywhere. It uses places up.
func (p *position) judgeOrder(followed *session, places map[*entry][]int) {
	type placed struct {
		*recording
		place, end int
	}
	s, piped := p.server, followed.piped()
	var open []placed
	latest := placed{place: -1} // of the calls that have ended
	for _, t := range followed.recordings {
		left := places[t.family]
		if len(left) == 0 {
			continue // that is for Unused to say
		}
		open = slices.DeleteFunc(open, func(earlier placed) bool {
			if earlier.end < t.at && earlier.place > latest.place {
				latest = earlier
			}
			return earlier.end < t.at
		})
		i, _ := slices.BinarySearch(left, latest.place)
		if i == len(left) {
			message := fmt.Sprintf("%s came before %s, and was recorded after it", s.spell(t.Request), s.spell(latest.Request))
			s.report(s.finding(ruleOutOfOrder, t.Request, t.Request, message, "keep to the recorded order, or "+s.rerecordHint()))
			places[t.family] = left[1:]
			continue
		}
		open = append(open, placed{t, left[i], t.at + t.Overlaps*oneIf(t.at >= piped)})
		places[t.family] = slices.Delete(left, i, i+1)
	}
}

func (s *Server) rerecordHint() string {
	return cmp.Or(s.options.RecordHint, "record again with --replace")
}
