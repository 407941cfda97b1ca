package excerpt

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// Status says in a word how an exchange went. Besides those below, every
// cassette.Outcome is one.
type Status string

// The statuses that are no outcome.
const (
	OK        Status = "ok"
	Error     Status = "error"      // a JSON-RPC error
	ToolError Status = "tool-error" // a result with isError
	Open      Status = "open"       // no answer yet, or a stream that needs none
)

// patience is the wait after which a cancellation counts as a timeout, whatever
// reason the client gives.
const patience = 5 * time.Second

// judge says how an exchange of s went. It leaves the numbers to its caller.
func judge(s *cassette.Session, e *cassette.Exchange) Exchange {
	out := Exchange{Exchange: e, Status: statusOf(s, e)}
	out.Probe = out.Status != OK && out.Status != Open && e.Method() == revision.Discover && isProbe(s, e)
	return out
}

func statusOf(s *cassette.Session, e *cassette.Exchange) Status {
	switch {
	case e.Outcome != "" && e.Outcome != cassette.Unanswered:
		return Status(e.Outcome)
	case !e.Response.Exists() && (s.Recording() || e.Method() == revision.Listen):
		return Open
	case !e.Response.Exists():
		return Status(cassette.Unanswered)
	case !e.Failed():
		return OK
	case e.Result().Exists():
		return ToolError
	}
	return Error
}

// isProbe reports whether a failed server/discover only told the client to shake
// hands another way. Some clients ask on a connection of its own, so the second
// handshake need not be in the same session.
func isProbe(s *cassette.Session, e *cassette.Exchange) bool {
	for _, later := range s.Exchanges[slices.Index(s.Exchanges, e)+1:] {
		if revision.IsHandshake(later.Method()) && later.Result().Exists() {
			return true
		}
	}
	if h := e.HTTP; h != nil && (h.Status >= http.StatusInternalServerError ||
		slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests}, h.Status)) {
		return false
	}
	return !revision.IsModern(s.Protocol) && (e.Response.Exists() || s.End == nil)
}

// IsError reports whether the client did not get what it asked for.
func (e Exchange) IsError() bool {
	switch e.Status {
	case Error, ToolError, Status(cassette.Unanswered), Status(cassette.Refused):
		return !e.Probe
	}
	return e.TimedOut() && !e.Probe
}

// TimedOut reports whether the client cancelled a request because no answer came.
// The protocol has no mark for that, so it goes by the reason and by the wait.
func (e Exchange) TimedOut() bool {
	if e.Outcome != cassette.Cancelled || e.Method() == revision.Listen {
		return false
	}
	reason := strings.ToLower(e.CancelReason())
	return e.Waited() >= patience || slices.ContainsFunc([]string{"timeout", "timed out", "deadline"}, func(word string) bool { return strings.Contains(reason, word) })
}

// Waited returns how long the client waited for the response or until it
// cancelled, and 0 if that was not recorded.
func (e Exchange) Waited() time.Duration {
	if notice := e.cancellation(); notice.Offset > 0 {
		return notice.Offset
	}
	return e.Duration
}

// CancelReason returns the reason that the client gave for cancelling, if any.
func (e Exchange) CancelReason() string { return e.cancellation().Client.Get("params", "reason").Str() }

func (e Exchange) cancellation() cassette.Event {
	if e.Outcome == cassette.Cancelled {
		for _, event := range e.During {
			if event.Client.Get("method").Is(revision.Cancelled) {
				return event
			}
		}
	}
	return cassette.Event{}
}

// CutOff reports whether the server's abnormal end left e unanswered.
func (s Session) CutOff(e Exchange) bool {
	return s.End != nil && e.Status == Status(cassette.Unanswered) && !e.Probe
}

// Errors counts the picked exchanges that are errors, and an abnormal end of the
// server unless one of them stands for it.
func (s Session) Errors() int {
	n := 0
	for _, e := range s.Picked {
		if e.IsError() {
			n++
		}
	}
	if s.End != nil && !slices.ContainsFunc(s.Picked, s.CutOff) {
		n++
	}
	return n
}
