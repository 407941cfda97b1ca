package replay

import (
	"slices"
	"strconv"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// isDecision reports whether the reply to a request of the server is part of the
// match. Roots differ between machines, and a server asks for them at any time,
// so they choose among recordings but never cause a miss.
func isDecision(ask ljson.Value) bool {
	method := ask.Get("method")
	return method.Is(revision.Elicit) || method.Is(revision.CreateMessage)
}

// skips reports whether a recorded request of the server is one that it would
// not send to the live client, and that the call can do without.
func (s *playback) skips(ask ljson.Value) bool {
	method := ask.Get("method").Str()
	if s.client.modern() && method != revision.ListRoots {
		return method == revision.Ping
	}
	return method == revision.ListRoots && !s.client.has("roots") && (s.client.modern() || s.recording.client.has("roots"))
}

// ask puts a recorded request of the server to the client, and reports whether
// the recording has to stop there.
func (r *request) ask(e *cassette.Event) bool {
	live := r.recording.live
	if r.skips(e.Ask) || r.client.modern() && !revision.TakesInput(r.Method) && !isDecision(e.Ask) {
		if live != nil {
			live.decline(r.next - 1)
		}
		return false
	}
	if i := slices.IndexFunc(r.said, func(said reply) bool { return ljson.Equal(said.ask, e.Ask) }); live != nil && i >= 0 {
		live.reply(r.next-1, r.said[i].body)
		r.said = slices.Delete(r.said, i, i+1)
		return false
	}
	body, err := r.route().Ask(r.fill(e.Ask), "mcpreel-"+strconv.Itoa(r.next))
	switch {
	case err != nil:
		r.miss(r.untranslatable(err))
	case r.client.modern():
		r.suspend(body)
	case live == nil && !e.Reply.Exists() && r.recording.Outcome == "":
		r.conn.ask(body, r.ID, nil) // the server gave up waiting for it
		return false
	default:
		r.await(body, r.replied)
	}
	return true
}

// await asks a legacy client, and continues with its reply.
func (r *request) await(ask ljson.Value, then func(reply ljson.Value)) {
	r.question = r.conn.ask(ask, r.ID, func(reply ljson.Value) {
		r.question = ""
		then(reply)
	})
}

// replied takes the reply to the event before r.next, and plays on in the recording
// that had the same reply.
func (r *request) replied(body ljson.Value) {
	if live := r.recording.live; live != nil {
		live.reply(r.next-1, body)
		r.play()
		return
	}
	e := &r.recording.During[r.next-1]
	r.said = append(r.said, reply{e.Ask, body})
	if !r.branch(body) && isDecision(e.Ask) && e.Reply.Exists() {
		r.miss(r.conn.otherReply(r.recording, e, body))
		return
	}
	r.play()
}

// branch moves to the best recording whose dialogue so far is the live one, and
// reports whether there is one.
func (r *request) branch(body ljson.Value) bool {
	p, current := r.conn.position, r.recording
	asks := current.asks()
	asks = asks[:slices.Index(asks, &current.During[r.next-1])+1]
	if last := asks[len(asks)-1]; p.sameReply(current, last, body) && (!r.repeat || current.queue == nil) {
		r.bindReply(current, last, body)
		return true
	}
	if current.queue == nil {
		return false
	}
	var best rank
	matched := false
	for _, queue := range r.queues {
		for _, t := range queue.recordings {
			next := r.branchRank(t, current)
			if matched && !next.above(best) {
				continue
			}
			if at, ok := t.followed(asks); ok && p.sameReply(t, &t.During[at], body) {
				best, matched = next, true
				r.recording, r.next, r.clock, r.repeat = t, at+1, t.During[at].Offset, r.conn.played[t]
			}
		}
	}
	if matched {
		r.bindTo(r.recording)
		r.bindReply(r.recording, &r.recording.During[r.next-1], body)
	}
	return matched
}

// branchRank prefers the state and the session that the call began in, and
// there the first recording that is unplayed, or else the last.
func (r *request) branchRank(t, from *recording) rank {
	played, order := r.conn.played[t], -t.at
	if played {
		order = t.at
	}
	f := r.conn.fit(t.session)
	return rank{oneIf(t.queue == from.queue && t.group == from.group), oneIf(t.queue == from.queue), f.has, -f.disagreed, t.session.age, oneIf(!played), order}
}

// followed reports whether the recording asked the same questions and, up to the
// last one, got the same replies. It returns the place of that last one.
func (t *recording) followed(asks []*cassette.Event) (at int, ok bool) {
	// On the way to a decision, other requests may fall anywhere or nowhere.
	passes := func(ask ljson.Value) bool { return !isDecision(ask) && isDecision(asks[len(asks)-1].Ask) }
	for i, e := range t.During {
		if !e.Ask.Exists() || passes(e.Ask) {
			continue
		}
		for passes(asks[0].Ask) {
			asks = asks[1:]
		}
		if !ljson.Equal(e.Ask.Get("method"), asks[0].Ask.Get("method")) {
			return 0, false
		}
		if len(asks) == 1 {
			return i, true
		}
		if !ljson.Equal(matchableReply(e.Reply), matchableReply(asks[0].Reply)) {
			return 0, false
		}
		asks = asks[1:]
	}
	return 0, false
}

// askInPassing sends a request that held up no call. If it belongs to a task,
// the task's recorded result is good only after the recorded reply.
func (s *playback) askInPassing(e *cassette.Event) {
	if s.client.modern() || s.skips(e.Ask) || s.repeat && s.recording.Tool() == "" {
		return
	}
	body, err := s.route().Ask(s.fill(e.Ask), "mcpreel")
	if err != nil {
		return
	}
	if !e.Reply.Exists() {
		s.conn.ask(body, nil, nil)
		return
	}
	c, t := s.conn, s.recording
	c.ask(body, nil, func(reply ljson.Value) {
		if c.sameReply(t, e, reply) {
			s.bindReply(t, e, reply) // a client's roots name its folders
			return
		} else if !isDecision(e.Ask) {
			return
		}
		p := c.otherReply(t, e, reply)
		c.server.report(p.Finding)
		if task := body.Get("params", "_meta", revision.MetaRelatedTask, "taskId"); task.Exists() {
			c.diverged[task.Str()] = p
		}
	})
}

// refuseDiverged fails a request for the result of a task that has left its
// recording, and reports whether it did. The miss is already reported.
func (r *request) refuseDiverged() bool {
	if r.Method != revision.TaskResult {
		return false
	}
	p, ok := r.conn.diverged[r.Params.Get("taskId").Str()]
	if ok {
		r.respond(p.body())
	}
	return ok
}
