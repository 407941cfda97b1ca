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
	*recording
	// nth counts the writes of the same effect, up to and with this one.
	nth int
	// other is the place of the next write of another entry.
	other int
	// end is the place of the last request that did not see it.
	end int
}

// group is a run of recordings in a queue with no other entry's write between them.
type group struct {
	// start is the place of its first recording, and needs the number of writes that
	// had completed before that one.
	start, needs int
	// foreign is needs less the writes of the queue's own entry.
	foreign int
}

func (s *session) findWrites(o *offer, effects map[effect]*effect, paced bool) {
	piped := s.piped()
	for _, t := range s.recordings {
		if t.queue.entry.method != revision.CallTool || !t.Answered() || o.readOnly[t.Tool()] || t.client.modern() && revision.NeedsInput(t.Result()) {
			continue
		}
		key := effect{t.queue.entry, t.decisions()}
		if effects[key] == nil {
			effects[key] = &key
		}
		t.write = effects[key]
		w := write{recording: t, end: t.at + t.Overlaps}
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
func (s *session) piped() int {
	n := len(s.Exchanges)
	for i := 0; i < n; i++ {
		if e := s.Exchanges[i]; e.Answered() {
			n = min(n, i+e.Overlaps+1)
		}
	}
	return n
}

// decisions spells the replies that are part of the recording's match.
func (t *recording) decisions() string {
	var text []byte
	for _, e := range t.asks() {
		if isDecision(e.Ask) {
			text = ljson.AppendCanonical(append(text, ' '), translate.Reply(e.Reply.Get("result")))
		}
	}
	return string(text)
}

func (s *session) groupRecordings() {
	completed, own := 0, map[*entry]int{}
	placed := make(map[*queue]int)
	for _, t := range s.recordings {
		for ; completed < len(s.writes) && s.writes[completed].end < t.at; completed++ {
			own[s.writes[completed].family]++
		}
		for _, queue := range [...]*queue{t.queue, t.loose, t.spelled} {
			if queue == nil {
				continue
			}
			next := group{start: placed[queue], needs: completed, foreign: completed - own[t.family]}
			if len(queue.groups) == 0 || queue.groups[len(queue.groups)-1].foreign != next.foreign {
				queue.groups = append(queue.groups, next)
			}
			if len(queue.recordings) > 1 {
				placed[queue]++
			}
		}
		t.group = len(t.queue.groups) - 1
	}
}

// members returns the recordings of a group.
func (t *queue) members(group int) []*recording {
	if group+1 < len(t.groups) {
		return t.recordings[t.groups[group].start:t.groups[group+1].start]
	}
	return t.recordings[t.groups[group].start:]
}

// writesMade is how far a client has come through one session's writes. Both of
// its marks only move forward, so a lookup costs the same however many writes
// there are.
type writesMade struct {
	// first is the first write that the client has not made, and second the
	// first such write of another entry.
	first, second int
}

// reach returns how many of the writes, from the start, the client has made, if
// those of one entry are taken as made.
func (f *writesMade) reach(writes []write, made map[*effect]int, except *entry) int {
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
