package replay

import (
	"fmt"
	"slices"
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/proxy/replay/internal/fault"
	"github.com/mcpreel/mcpreel/proxy/replay/internal/translate"
)

// request is a live request, from its arrival to its answer.
type request struct {
	jsonrpc.Message
	playback
	batch *batch
	// sent is the request as it came. Message changes with the rounds of a dialogue.
	sent ljson.Value

	// queues are the recordings that the request matches.
	queues []*queue
	// reworded is the request in the words of those, if only that matches them.
	reworded ljson.Value
	// source says where its answer comes from, in the words of the call log.
	source string
	// next is the first event of the recording that is still to play.
	next int
	// said holds the client's replies during this request.
	said []reply
	// round counts the input_required results that were played to a legacy client.
	round int

	// While the request waits, these say for what.
	timer    *time.Timer
	question string
	onCancel func()
	onClose  func()

	// heldEnough is set once the wait for a recorded cancellation is over.
	cancelled, heldEnough, waiting, done bool
}

// reply is a request of the server, as recorded, and the live answer to it.
type reply struct{ ask, body ljson.Value }

// request lets faults strike a request, and has serve answer it if they let it go on.
func (c *conn) request(m jsonrpc.Message, b *batch, faults []fault.Fault, serve func(*request)) {
	meta := m.Params.Get("_meta")
	r := &request{Message: m, sent: m.Raw, batch: b, playback: playback{conn: c, client: declared(meta), token: meta.Get(revision.MetaProgressToken)}}
	if r.client.revision == "" {
		r.client = c.legacy
	}
	r.level = meta.Get(revision.MetaLogLevel).Str()
	if m.Method == revision.Discover {
		c.probed = true
	} else {
		c.spoke, c.position.client = true, r.client
		c.release(revision.Initialized)
	}
	if len(c.open) >= maxOpen {
		r.fail(jsonrpc.CodeInternalError, fmt.Sprintf("mcpreel: %d requests are already waiting on this connection, which is the limit", maxOpen))
		return
	}
	r.strike(faults, serve)
	if c.ended {
		r.finish(nil)
	} else if !r.done {
		r.waiting, c.open = true, append(c.open, r)
	}
}

// serve finds the answer to a request that no fault has taken.
func (r *request) serve() {
	if r.refuseRevision() {
		return
	}
	switch r.Method {
	case revision.Initialize:
		r.initialize()
	case revision.Discover:
		r.discover()
	case revision.Ping, revision.SetLevel:
		r.housekeep()
	case revision.Subscribe, revision.Unsubscribe:
		r.subscribe()
	case revision.Listen:
		r.listen()
	default:
		if !r.stub() && !r.resume() && !r.refuseDiverged() {
			r.lookUp()
		}
	}
}

// lookUp plays the recording of the request, or else misses.
func (r *request) lookUp() {
	if r.conn.wentLive { // the cassette knows nothing of the server's state from here on
		r.forward()
		return
	}
	switch m := r.find(); {
	case m.queues != nil:
		r.start(r.pick(m))
	case r.listedSkill():
	case !r.conn.server.options.Synthesize || !r.synthesize():
		r.miss(r.unrecorded())
	}
}

// native chooses a recording of the request from the client's own era, if there is
// one. It is for methods that only one era has.
func (r *request) native() *recording {
	m := r.conn.find(r.Message)
	sameEra := func(t *recording) bool { return revision.IsModern(t.spoken()) == r.client.modern() }
	if !slices.ContainsFunc(m.queues, func(t *queue) bool { return sameEra(t.recordings[0]) }) {
		return nil
	}
	if t := r.pick(m); sameEra(t) {
		return t
	}
	return nil
}

// housekeep answers ping and logging/setLevel, recorded or not.
func (r *request) housekeep() {
	level := r.Params.Get("level").Str()
	if r.Method == revision.SetLevel && !r.client.modern() && severity(level) >= 0 {
		r.conn.level = level
	}
	switch t := r.native(); {
	case t != nil && t.Answered():
		r.start(t)
	case r.Method == revision.SetLevel && severity(level) < 0:
		r.fail(jsonrpc.CodeInvalidParams, fmt.Sprintf("Invalid log level: %q", level))
	default:
		r.compose(ljson.Value(`{}`))
	}
}

// compose answers with a result of replay's own making.
func (r *request) compose(result ljson.Value) {
	if r.client.modern() {
		result = translate.Modern(r.Method, result, r.conn.server.offer().serverInfo)
	}
	r.respond(jsonrpc.Success(r.fill(result)))
}

func (r *request) fail(code int64, message string) { r.respond(jsonrpc.Failure(code, message, nil)) }

func (r *request) respond(body ljson.Value) {
	r.finish(jsonrpc.Encode(r.ID, r.conn.server.stubbing.amend(r.Method, body)))
}

// finish ends the request with an answer, or with none.
func (r *request) finish(answer ljson.Value) {
	if r.done {
		return
	}
	c := r.conn
	r.leave()
	r.logCall(answer)
	// The TypeScript SDKs drop progress that they read together with its answer.
	if r.progressed && c.catchUp != nil {
		c.send(nil, nil)
	}
	if r.batch != nil {
		r.batch.add(c, answer)
	} else if answer.Exists() {
		c.send(answer, r.ID)
	}
}

// leave takes the request off its connection.
func (r *request) leave() {
	c := r.conn
	r.done = true
	c.stop(r.timer)
	delete(c.awaited, r.question)
	if r.waiting {
		c.open = slices.DeleteFunc(c.open, func(other *request) bool { return other == r })
	}
}

// cancel takes the client's cancellation.
func (r *request) cancel() {
	r.cancelled = true
	if then := r.onCancel; then != nil {
		r.onCancel = nil
		then()
		return
	}
	r.abandon()
}

// abandon ends the request with no answer.
func (r *request) abandon() {
	if r.recording != nil && r.recording.live != nil {
		r.recording.live.cancel()
	}
	r.conn.stopListening(r)
	r.finish(nil)
}

// sleep continues with then after a while.
func (r *request) sleep(wait time.Duration, then func()) {
	r.timer = r.conn.after(wait, func() {
		r.timer = nil
		then()
	})
}

// underWay reports whether the answer will come with no help from the client.
func (r *request) underWay() bool {
	return r.timer != nil || r.recording != nil && r.recording.live != nil && r.question == ""
}
