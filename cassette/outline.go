package cassette

import (
	"bytes"
	"iter"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/normalize"
)

// outline is a session with what timing decides taken out of it.
type outline struct {
	*Session
	// steps are in the order of their first requests.
	steps []*step
	byKey map[string][]*step
	// concurrent marks the exchanges that overlapped another.
	concurrent []bool
}

// step is a request together with its repeats that got the same answer, as when
// a client polls.
type step struct {
	key       string
	positions []int // of its exchanges
	// exchange speaks for the step: the first, or of a task's polls the last.
	exchange *Exchange
	last     bool // no later step has its key
}

func newOutline(s *Session, n *normalize.Normalizer) *outline {
	o := &outline{Session: s, byKey: map[string][]*step{}, concurrent: make([]bool, len(s.Exchanges))}
	reach := -1
	for i, e := range s.Exchanges {
		o.concurrent[i] = i <= reach || e.Overlaps > 0
		reach = max(reach, i+e.Overlaps)
		key := keyOf(e.Request, n)
		if steps := o.byKey[key]; len(steps) > 0 {
			previous := steps[len(steps)-1]
			isTask := e.Method() == revision.GetTask
			if isTask {
				previous.exchange = e
			}
			if isTask || sameAgain(previous.exchange, e, n) {
				previous.positions = append(previous.positions, i)
				continue
			}
			previous.last = false
		}
		next := &step{key: key, positions: []int{i}, exchange: e, last: true}
		o.steps, o.byKey[key] = append(o.steps, next), append(o.byKey[key], next)
	}
	return o
}

// keyOf returns what makes two recorded requests the same: the match key, and
// what the client said of itself that a server may act on.
func keyOf(request JSON, n *normalize.Normalizer) string {
	return n.Key(n.MaskNamed(request)) + clientKey(request)
}

func clientKey(request JSON) string {
	params := request.Get("params")
	client := clientOf(params)
	if request.Get("method").Is(revision.Initialize) {
		client = ljson.NewArray(params.Get("protocolVersion"), params.Get("capabilities"))
	}
	return string(client.Canonical())
}

// sameAgain reports whether a repeat got the answer of an earlier exchange of
// its own session, in which only the clock has moved.
func sameAgain(earlier, repeat *Exchange, n *normalize.Normalizer) bool {
	same := func(a, b JSON) bool { return bytes.Equal(a, b) || ljson.Equal(n.MaskTimes(a), n.MaskTimes(b)) }
	return sameOutcome(earlier, repeat) && same(earlier.Response, repeat.Response) &&
		slices.EqualFunc(boundEvents(earlier), boundEvents(repeat), func(a, b Event) bool {
			return same(a.message(), b.message()) && same(a.Reply, b.Reply)
		})
}

func sameOutcome(a, b *Exchange) bool {
	return a.Outcome == b.Outcome && (a.HTTP == nil) == (b.HTTP == nil) && (a.HTTP == nil || a.HTTP.Status == b.HTTP.Status)
}

// message returns what an event carried first.
func (e Event) message() JSON {
	for _, m := range []JSON{e.Notify, e.Ask, e.Client, e.Stray} {
		if m.Exists() {
			return m
		}
	}
	return ljson.NewObject(ljson.M("noise", ljson.NewString(e.Noise)))
}

// isBound reports whether an event is a part of its exchange. Any other may have
// been set off by a timer, and could as well have fallen elsewhere.
func (e Event) isBound() bool {
	if e.Ask.Exists() {
		return !e.Ask.Get("method").Is(revision.ListRoots)
	}
	method := e.Notify.Get("method")
	return method.Is(revision.Progress) || method.Is(revision.Acknowledged)
}

func boundEvents(e *Exchange) []Event {
	return slices.DeleteFunc(slices.Concat(e.During, e.After), func(event Event) bool { return !event.isBound() })
}

// looseEvents visits the events that are bound to no exchange. sure is false for
// those that may be missing from another run by timing alone: a connection can
// end before a late or unprompted message.
func (s *Session) looseEvents(visit func(event Event, sure bool)) {
	each := func(events []Event, sure bool) {
		for _, event := range events {
			if !event.isBound() {
				visit(event, sure && !event.Ask.Exists() && !event.Notify.Get("method").Is(revision.TaskStatus))
			}
		}
	}
	each(s.Before, true)
	for i, e := range s.Exchanges {
		if len(e.During)+len(e.After) > 0 {
			prompted := !revision.IsListing(e.Method()) && !revision.IsHandshake(e.Method()) && e.Outcome == ""
			each(e.During, prompted)
			each(e.After, prompted && i < len(s.Exchanges)-1)
		}
	}
}

// Messages yields every message of the session, an exchange at a time. After an event's
// message comes its reply, and after a request its response; either may be empty.
func (s *Session) Messages() iter.Seq[JSON] { return s.messages }

func (s *Session) messages(yield func(JSON) bool) {
	events := func(list []Event) bool {
		return !slices.ContainsFunc(list, func(e Event) bool { return !yield(e.message()) || !yield(e.Reply) })
	}
	if !events(s.Before) {
		return
	}
	for _, e := range s.Exchanges {
		if !yield(e.Request) || !events(e.During) || !yield(e.Response) || !events(e.After) {
			return
		}
	}
}
