package httpserver

import (
	"net/http"
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// exchange is one POST and its response.
type exchange struct {
	w       http.ResponseWriter
	r       *http.Request
	post    *post
	session *session
	version string // the session's revision
	opening bool   // the POST is the initialize of a new session
	agreed  bool   // and the server answered it with a result
	cut     bool   // a fault breaks the response

	sent    chan struct{} // closed when the server has the last frame
	stream  *stream
	calls   []*call
	out     events
	answers []item
}

// respond writes what the server says about the POST's requests. The status is
// decided as late as it can be, since an error may change it. Answers go last,
// and together, so that a batch gets a batch.
func (h *Handler) respond(x *exchange) *refusal {
	x.out.w = x.w
	// In a session the status is always 200, so the client need not wait for it.
	early := x.stream.events && !x.session.router.shared
	why := x.out.follow(x.r.Context(), x.stream, early, func(it item) {
		if it.answer {
			x.answers = append(x.answers, it)
		} else {
			x.out.message(it.data)
		}
	})
	switch {
	case why == stillOpen: // the client left
		return nil
	case why == overflowed, why == serverGone && h.options.CutOnEnd:
		panic(http.ErrAbortHandler)
	case why == serverGone && !x.out.started && !x.post.batch:
		return unreachable(x.session.cause).to(x.post.id())
	case why == serverGone:
		for _, c := range x.session.router.abandon(x.calls) {
			x.answers = append(x.answers, item{data: unreachable(x.session.cause).to(c.request.ID).response()})
		}
	}
	h.finish(x)
	return nil
}

func (h *Handler) finish(x *exchange) {
	if len(x.answers) == 0 { // the client cancelled
		if x.stream.events {
			x.out.start()
		} else {
			x.w.WriteHeader(http.StatusAccepted)
		}
		return
	}
	body, status := x.answers[0].data, http.StatusOK
	if x.post.batch {
		parts := make([]ljson.Value, len(x.answers))
		for i, it := range x.answers {
			parts[i] = it.data
		}
		body = ljson.NewArray(parts...)
	} else {
		status = h.observe(x, x.post.requests[0], x.answers[0].message)
	}
	switch {
	case x.cut:
		x.out.breakOff(body)
	case x.out.started, status == http.StatusOK && accepts(x.r, mediaEvents):
		last := messageEvent(body)
		last.Retry = x.retry()
		x.out.write(last)
	default:
		writeJSON(x.w, status, body)
	}
}

// observe takes from a response what the transport needs, and returns its status.
func (h *Handler) observe(x *exchange, request, response jsonrpc.Message) int {
	switch {
	case x.opening && response.Result.Exists() && !x.cut:
		x.agreed = true
		h.sessions.agree(x.session, response.Result.Get("protocolVersion").Str())
		x.w.Header().Set(revision.HeaderSession, x.session.id)
	case request.Method == revision.ListTools && x.session.router.shared:
		h.params.learn(response.Result)
	}
	return h.statusOf(request, response)
}

// retry returns the retry field of the last event. Revision 2025-11-25 has a server
// send one when it closes a stream before the answer ("Sending Messages to the
// Server", 6), which is what the recorded server did to an unanswered request.
func (x *exchange) retry() time.Duration {
	if code, _ := x.answers[0].message.Error.Get("code").Int(); code == jsonrpc.CodeUnanswered && x.version == revision.V20251125 {
		return time.Second
	}
	return 0
}
