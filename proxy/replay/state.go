package replay

import (
	"cmp"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/proxy/replay/internal/translate"
)

// This file decides which of a request's answers fits the writes that a client
// has made. A session's writes are kept in the order that they completed, so
// the writes before any request are a prefix of them, and a client's progress
// is the first write that it has yet to make.

// effect identifies a write across sessions: the call, and what the client
// replied in it, since a declined call did not do what an accepted one did.
type effect struct {
	entry   *entry
	replies string
}

// write is a completed call to a tool that is not marked read-only.
type write struct {
	*take
	// nth counts the writes of the same effect, up to and with this one.
	nth int
	// other is the place of the next write of another entry.
	other int
	// end is the place of the last request that did not see it.
	end int
}

// group is a run of takes in a track with no other entry's write between them.
type group struct {
	// start is the place of its first take, and needs the number of writes that
	// had completed before that one.
	start, needs int
	// foreign is needs less the writes of the track's own entry.
	foreign int
}

func (s *script) findWrites(o *offer, effects map[effect]*effect, paced bool) {
	piped := s.piped()
	for _, t := range s.takes {
		if t.track.entry.method != revision.CallTool || !t.Answered() || o.readOnly[t.Tool()] || t.client.modern() && revision.NeedsInput(t.Result()) {
			continue
		}
		key := effect{t.track.entry, t.decisions()}
		if effects[key] == nil {
			effects[key] = &key
		}
		t.write = effects[key]
		w := write{take: t, end: t.at + t.Overlaps}
		// If replay holds a write up, the next piped request will overtake it.
		if t.at < piped && len(t.asks()) == 0 && (!paced || t.Duration == 0) {
			w.end = t.at
		}
		s.writes = append(s.writes, w)
	}
	slices.SortStableFunc(s.writes, func(a, b write) int { return cmp.Compare(a.end, b.end) })
	seen := map[*effect]int{}
	for i := range s.writes {
		seen[s.writes[i].write]++
		s.writes[i].nth = seen[s.writes[i].write]
	}
	for i := len(s.writes) - 1; i >= 0; i-- {
		s.writes[i].other = i + 1
		if i+1 < len(s.writes) && s.writes[i+1].family == s.writes[i].family {
			s.writes[i].other = s.writes[i+1].other
		}
	}
}

// piped counts the requests that came before the server had answered any, as
// when a file is piped in. They all overlap, but were meant one after another.
func (s *script) piped() int {
	n := len(s.Exchanges)
	for i := 0; i < n; i++ {
		if e := s.Exchanges[i]; e.Answered() {
			n = min(n, i+e.Overlaps+1)
		}
	}
	return n
}

// decisions spells the replies that are part of the take's match.
func (t *take) decisions() string {
	var text []byte
	for _, e := range t.asks() {
		if isDecision(e.Ask) {
			text = ljson.AppendCanonical(append(text, ' '), translate.Reply(e.Reply.Get("result")))
		}
	}
	return string(text)
}

func (s *script) groupTakes() {
	completed, own := 0, map[*entry]int{}
	placed := make(map[*track]int)
	for _, t := range s.takes {
		for ; completed < len(s.writes) && s.writes[completed].end < t.at; completed++ {
			own[s.writes[completed].family]++
		}
		for _, track := range [...]*track{t.track, t.loose, t.spelled} {
			if track == nil {
				continue
			}
			next := group{start: placed[track], needs: completed, foreign: completed - own[t.family]}
			if len(track.groups) == 0 || track.groups[len(track.groups)-1].foreign != next.foreign {
				track.groups = append(track.groups, next)
			}
			if len(track.takes) > 1 {
				placed[track]++
			}
		}
		t.group = len(t.track.groups) - 1
	}
}

// members returns the takes of a group.
func (t *track) members(group int) []*take {
	if group+1 < len(t.groups) {
		return t.takes[t.groups[group].start:t.groups[group+1].start]
	}
	return t.takes[t.groups[group].start:]
}

// frontier is how far a client has come through one session's writes. Both of
// its marks only move forward, so a lookup costs the same however many writes
// there are.
type frontier struct {
	// first is the first write that the client has not made, and second the
	// first such write of another entry.
	first, second int
}

// reach returns how many of the writes, from the start, the client has made, if
// those of one entry are taken as made.
func (f *frontier) reach(writes []write, made map[*effect]int, except *entry) int {
	isMade := func(i int) bool { return made[writes[i].write] >= writes[i].nth }
	for f.first < len(writes) && isMade(f.first) {
		f.first++
	}
	if f.first == len(writes) || writes[f.first].family != except {
		return f.first
	}
	for f.second = max(f.second, f.first); f.second < len(writes); {
		switch {
		case writes[f.second].family == except:
			f.second = writes[f.second].other
		case isMade(f.second):
			f.second++
		default:
			return f.second
		}
	}
	return len(writes)
}
