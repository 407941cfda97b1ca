package replay

import (
	"fmt"
	"slices"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy/replay/internal/translate"
)

// cancelGrace is how long a call that was cancelled in the recording waits for
// the live client to cancel it too.
const cancelGrace = 5 * time.Second

// playback is all that turns a recording's messages into those of one live request.
type playback struct {
	conn   *conn
	client profile
	// token and level are the request's progress token and modern log level.
	token ljson.Value
	level string

	recording *recording
	// echoes are the values of the request that only loosely matched the recording's.
	echoes normalize.Bindings
	// repeat is set if the client has had this recording before.
	repeat bool
	// progressed is set once the client has been sent progress.
	progressed bool
	// clock is how much of the recording's time has been played.
	clock time.Duration
}

func (s *playback) route() translate.Route {
	route := translate.Route{From: s.recording.spoken(), To: s.client.revision}
	if route.CrossesEras() {
		route.ServerInfo = s.conn.server.offer().serverInfo
	}
	return route
}

// due returns how long to wait for a moment of the recording, and moves the clock there.
func (s *playback) due(offset time.Duration) time.Duration {
	const longest = 24 * time.Hour // keeps a huge factor from overflowing
	wait := min(float64(offset-s.clock)*s.conn.server.options.Pace, float64(longest))
	s.clock = max(s.clock, offset)
	return time.Duration(wait)
}

func (r *request) start(t *recording) {
	r.recording, r.next, r.clock, r.repeat = t, 0, 0, r.conn.played[t]
	r.play()
}

// play sends the recording's events and then its response. Where it has to wait, it
// returns, and whatever ends the wait calls it again.
func (r *request) play() {
	t := r.recording
	for r.next < len(t.During) {
		e := &t.During[r.next]
		if r.pace(e.Offset) || t.Outcome == cassette.Cancelled && e.Client.Get("method").Is(revision.Cancelled) && r.awaitCancel() {
			return
		}
		r.next++
		if !e.Ask.Exists() {
			r.emit(e, r.ID)
		} else if r.ask(e) {
			return
		}
	}
	if t.live != nil && t.live.follow(r) || t.Outcome == cassette.Cancelled && r.awaitCancel() || r.pace(t.Duration) {
		return
	}
	r.conclude()
}

// pace reports whether the request has to wait for a moment of the recording.
func (r *request) pace(offset time.Duration) bool {
	wait := r.due(offset)
	if wait > 0 {
		r.sleep(wait, r.play)
	}
	return wait > 0
}

// awaitCancel holds a call that the recorded client cancelled, so that the live
// one can do the same, and reports whether it has to wait.
func (r *request) awaitCancel() bool {
	if r.cancelled || r.heldEnough || r.conn.closing {
		return false
	}
	goOn := func() {
		r.conn.stop(r.timer)
		r.timer, r.onCancel, r.onClose, r.heldEnough = nil, nil, nil, true
		r.play()
	}
	r.onCancel, r.onClose = goOn, goOn
	if !r.conn.server.options.AsRecorded {
		r.sleep(cancelGrace+r.due(r.recording.Duration), goOn)
	}
	return true
}

// conclude sends the recording's response, and what came after it.
func (r *request) conclude() {
	t := r.recording
	route := r.route()
	switch {
	case !t.Response.Exists() && r.cancelled:
		r.finish(nil)
	case !t.Response.Exists():
		r.unanswered()
		return
	case route.CrossesEras() && !r.client.modern() && revision.NeedsInput(t.Result()):
		r.conn.settle(t)
		r.gather(r.fill(t.Result()))
		return
	default:
		body, err := route.Response(r.Method, r.fill(t.Response))
		if err != nil {
			r.miss(r.untranslatable(err))
			return
		}
		r.respond(r.pinned(body))
	}
	r.conn.settle(t)
	r.playFollowUp()
}

// unanswered ends a request to which the cassette has no response.
func (r *request) unanswered() {
	t := r.recording
	switch {
	case !r.conn.server.options.AsRecorded || t.Outcome == cassette.Omitted:
		r.miss(r.neverAnswered())
	case t.session.End != nil && t.Outcome != cassette.Cancelled:
		r.conn.disconnect(fmt.Sprintf("where the recorded server %s", ending(t.session.End)))
	}
}

// followUp plays the events that followed a response.
type followUp struct {
	playback
	events []cassette.Event
}

func (r *request) playFollowUp() {
	t := r.recording
	var events []cassette.Event
	if !r.repeat && t.session.opensWith(t) {
		events = t.session.Before
	}
	if len(events)+len(t.After) == 0 {
		return
	}
	// A client that did not wait for the response confirmed the handshake early.
	confirms := func(e cassette.Event) bool { return e.Client.Get("method").Is(revision.Initialized) }
	if i := slices.IndexFunc(t.During, confirms); i >= 0 && r.Method == revision.Initialize {
		events = append(slices.Clip(events), t.During[i])
	}
	(&followUp{r.playback, slices.Concat(events, t.After)}).play()
}

// opensWith reports whether t is the session's handshake.
func (s *session) opensWith(t *recording) bool {
	return slices.Contains(s.handshakes, t) && t.Result().Exists()
}

func (s *followUp) play() {
	for len(s.events) > 0 {
		e := &s.events[0]
		if wait := s.due(e.Offset); wait > 0 {
			s.conn.after(wait, s.play)
			return
		}
		s.events = s.events[1:]
		switch {
		case e.Ask.Exists():
			s.askInPassing(e)
		case e.Client.Exists() && s.conn.park(e.Client.Get("method").Str(), s):
			return
		default:
			s.emit(e, nil)
		}
	}
}

// park holds the rest of a follow-up until the client sends the notification that
// the recorded one sent at this point, and reports whether it has to wait.
func (c *conn) park(method string, s *followUp) bool {
	switch {
	case method == revision.Cancelled, method == revision.Progress, method == revision.TaskStatus, s.client.modern():
		return false // these cause nothing
	case c.heard[method]:
		delete(c.heard, method)
		return false
	}
	put(&c.parked, method, s)
	return true
}

// hear takes a notification of the client.
func (c *conn) hear(m jsonrpc.Message) {
	if !c.release(m.Method) && m.Method == revision.RootsChanged {
		put(&c.heard, m.Method, true)
	}
	if c.upstream != nil && m.Method != revision.Initialized {
		c.upstream.notify(m)
	}
}

func (c *conn) release(method string) bool {
	s := c.parked[method]
	if s != nil {
		delete(c.parked, method)
		s.play()
	}
	return s != nil
}
