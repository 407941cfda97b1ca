package replay

import (
	"maps"
	"slices"
	"sync"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/calllog"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy"
	"github.com/mcpreel/mcpreel/proxy/replay/internal/translate"
)

// position is where a client stands in the cassette. Its lock guards its own
// fields and those of its connections and their requests.
type position struct {
	server *Server
	shared bool

	mu    sync.Mutex
	conns map[*conn]bool
	fits  map[*session]*fit
	// cursors hold the next recording of each queue that has several.
	cursors map[*queue]cursor
	// used holds the recordings that were chosen, of those that are in several queues.
	used   map[*recording]bool
	played map[*recording]bool
	made   map[*effect]int
	asked  map[*entry]int
	// alternatives are the recordings that other sessions offered for an open request.
	alternatives map[*entry][]*recording
	// client is the profile of the latest request.
	client profile
	// calls are those that found a recording, if their order or number is judged.
	calls []madeCall
	// probed is set by server/discover, and spoke by any other request.
	probed, spoke bool
	listeners     []*listener
	// diverged holds the tasks whose question got another reply than the recorded one.
	diverged map[string]problem
	// values holds what the client has sent in the holes of recorded requests, and settled
	// the entries about which there is nothing more to note or tell.
	values  *normalize.Connection
	settled map[*entry]bool
	// wentLive is set once a write has gone to the real server.
	wentLive bool
	upstream *upstream
	rounds   calllog.Rounds

	ending sync.Once
}

// fit says how well a session agrees with what a client has done so far.
type fit struct {
	// has counts the client's calls that the session holds, and disagreed those
	// for which it holds another answer than the client got.
	has, disagreed int
	// inTurn counts the requests that came just where the session has them, and
	// turn is the one that it has next.
	inTurn, turn int
	writes       writesMade
}

// cursor is a group of a queue, and how many of its recordings are used.
type cursor struct{ group, used int }

func newPosition(s *Server, shared bool) *position {
	return &position{
		server: s, shared: shared, values: s.matcher.Connect(), conns: map[*conn]bool{}, fits: map[*session]*fit{},
		cursors: map[*queue]cursor{}, played: map[*recording]bool{}, made: map[*effect]int{},
		asked: map[*entry]int{}, alternatives: map[*entry][]*recording{}, diverged: map[string]problem{},
		rounds: calllog.Rounds{Called: s.called},
	}
}

func (p *position) connect(receive proxy.Receiver) *conn {
	c := &conn{position: p, receive: receive, done: make(chan struct{})}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conns[c] = true
	return c
}

// close ends the position and whatever connections it still has.
func (p *position) close() {
	p.ending.Do(func() {
		p.mu.Lock()
		conns, upstream := slices.Collect(maps.Keys(p.conns)), p.upstream
		for _, c := range conns {
			c.end(nil)
			go c.flush() // its receiver may be stuck
		}
		p.rounds.Close()
		p.server.retire(p)
		p.mu.Unlock()
		if upstream != nil {
			upstream.close()
		}
	})
}

func (p *position) fit(s *session) *fit {
	f := p.fits[s]
	if f == nil {
		f = &fit{}
		p.fits[s] = f
	}
	return f
}

// candidate is the recording that one queue offers, and the cursor after it.
type candidate struct {
	*recording
	from  *queue
	after cursor
	// writes counts those that its answer shows.
	writes int
	// ready: its earlier writes are made. fresh: it is not a repeat. asSpelled: it spells
	// out the same defaults as the live request.
	ready, fresh, asSpelled bool
}

// peek finds a queue's next recording: in the latest group whose writes the client
// has made, the first that is unused, or else the last again.
func (p *position) peek(t *queue) candidate {
	s := t.recordings[0].session
	reach := p.fit(s).writes.reach(s.writes, p.made, t.recordings[0].family)
	at := p.cursors[t]
	for at.group+1 < len(t.groups) && t.groups[at.group+1].needs <= reach {
		at = cursor{group: at.group + 1}
	}
	// Time ends a task, whatever else a client does, or it would poll for ever.
	if t.entry.method == revision.GetTask && at.used == len(t.members(at.group)) && at.group+1 < len(t.groups) {
		at = cursor{group: at.group + 1}
	}
	recordings := t.members(at.group)
	for at.used < len(recordings) && p.used[recordings[at.used]] {
		at.used++
	}
	c := candidate{from: t, after: at, writes: t.groups[at.group].foreign, ready: t.groups[at.group].needs <= reach, fresh: at.used < len(recordings)}
	if c.fresh {
		c.recording = recordings[at.used]
		c.after.used++
		return c
	}
	last := len(recordings) - 1
	for i := last; i >= 0 && !p.server.options.AsRecorded; i-- {
		if recordings[i].Answered() && recordings[i].Outcome != cassette.Cancelled {
			last = i
			break
		}
	}
	c.recording = recordings[last]
	return c
}

// offered is peek for a request that spells out some defaults. A recording that spells them
// alike wins, unless another one is nearer to the writes that the client has made.
func (p *position) offered(t *queue, spelling string) candidate {
	c, same := p.peek(t), t.bySpelling[spelling]
	if c.asSpelled = same != nil || t.bySpelling == nil; same == nil || len(t.bySpelling) == 1 {
		return c
	}
	exact := p.peek(same)
	if c.ready && (!exact.ready || c.writes > exact.writes) || !exact.ready && c.writes < exact.writes {
		c.asSpelled = false
		return c
	}
	exact.asSpelled = true
	return exact
}

// rank is a list of scores, the weightiest first. The greater is the better.
type rank [9]int

func (a rank) above(b rank) bool { return slices.Compare(a[:], b[:]) > 0 }

func (p *position) rank(c candidate, client profile) rank {
	f := p.fit(c.session)
	return rank{
		oneIf(p.suits(c.recording, client)), // it can be played to its end
		f.has,                               // its session holds most of the client's calls
		-f.disagreed,                        // and agrees with the answers given
		c.client.closeness(client),          // it was recorded with a client like this one
		oneIf(c.ready),                      // the client has made the writes before it
		oneIf(c.asSpelled),                  // it needs no default to match
		oneIf(c.fresh),                      // it has not been played yet
		f.inTurn + oneIf(c.turn == f.turn),  // the client keeps to the session's order
		c.session.age,                       // it is the newest
	}
}

// suits reports whether a recording can be played to its end for a client.
func (p *position) suits(t *recording, client profile) bool {
	if t.Outcome == cassette.Omitted || t.Outcome == cassette.Unanswered && !p.server.options.AsRecorded {
		return false
	}
	if ljson.Equal(t.client.capabilities, client.capabilities) {
		return true
	}
	lacks := func(ask ljson.Value) bool {
		return isDecision(ask) && !client.has(translate.Capability(ask.Get("method").Str()))
	}
	for _, ask := range t.Result().Get("inputRequests").Members() {
		if lacks(ask) {
			return false
		}
	}
	code, _ := t.Response.Get("error", "code").Int()
	return code != jsonrpc.CodeMissingCapability && !slices.ContainsFunc(t.asks(), func(e *cassette.Event) bool { return lacks(e.Ask) })
}

// choose picks the recording that answers a request, and moves on in every session
// that has the request, so that any of them can be followed later. If there are
// several, it also returns the recording of each.
func (p *position) choose(m match, client profile) (best *recording, alternatives []*recording) {
	if len(m.queues) == 1 {
		best = p.use(p.offered(m.queues[0], m.spelling))
		p.asked[best.queue.entry]++
		delete(p.alternatives, best.queue.entry)
		return best, nil
	}
	var bestRank rank
	for queues := m.queues; len(queues) > 0; {
		var c candidate
		var r rank
		for s := queues[0].recordings[0].session; len(queues) > 0 && queues[0].recordings[0].session == s; queues = queues[1:] {
			next := p.offered(queues[0], m.spelling)
			if nextRank := p.rank(next, client); c.recording == nil || nextRank.above(r) {
				c, r = next, nextRank
			}
		}
		alternatives = append(alternatives, p.use(c))
		if best == nil || r.above(bestRank) {
			best, bestRank = c.recording, r
		}
	}
	for e := range entriesOf(alternatives) {
		p.asked[e]++
		p.alternatives[e] = alternatives
	}
	return best, alternatives
}

// entriesOf returns the entries of some recordings. Sessions that were recorded in other
// folders have one each for the same live request.
func entriesOf(recordings []*recording) map[*entry]bool {
	entries := map[*entry]bool{}
	for i, t := range recordings {
		if i == 0 || t.queue.entry != recordings[i-1].queue.entry {
			entries[t.queue.entry] = true
		}
	}
	return entries
}

// use moves past a candidate. Every client lists, so a listing says nothing
// about which session it follows.
func (p *position) use(c candidate) *recording {
	if len(c.from.recordings) > 1 || len(c.from.entry.queues) > 1 || c.from.entry.holes {
		p.cursors[c.from] = c.after
	}
	if c.loose != nil || len(c.queue.bySpelling) > 1 {
		put(&p.used, c.recording, true)
	}
	if method, f := c.queue.entry.method, p.fit(c.session); !isHousekeeping(method) {
		f.has += oneIf(!revision.IsListing(method))
		f.inTurn += oneIf(c.turn == f.turn)
		f.turn = c.turn + 1
	}
	return c.recording
}

// settle notes that a recording was played to its end.
func (p *position) settle(t *recording) {
	p.played[t] = true
	if t.write != nil {
		p.made[t.write]++
	}
	if t.queue == nil || isHousekeeping(t.queue.entry.method) {
		return
	}
	var made map[*effect]bool
	for _, alternative := range p.alternatives[t.queue.entry] {
		if alternative.session == t.session {
			continue
		}
		if !p.sameAnswer(alternative, t) {
			p.fit(alternative.session).disagreed++
		}
		// The same write has another entry in a session that had other folders.
		if w := alternative.write; w != nil && t.write != nil && w.entry != t.write.entry && w.replies == t.write.replies && !made[w] {
			put(&made, w, true)
			p.made[w]++
		}
	}
}

// sameAnswer reports whether the client would get the same from two recordings.
func (p *position) sameAnswer(a, b *recording) bool {
	filled := func(t *recording) ljson.Value {
		return p.values.Expand(t.session.age, t.Response, normalize.Bindings{})
	}
	return ljson.Equal(a.Response, b.Response) || a.queue.entry != b.queue.entry && ljson.Equal(filled(a), filled(b))
}
