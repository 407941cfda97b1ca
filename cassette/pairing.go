package cassette

import (
	"cmp"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/journal"
)

// This file holds what the assembler does where the ids don't tell the whole story.

// bodyOf returns a response as the cassette stores it for c, with any fault in
// its id noted. An HTTP error need not have the id of its request.
func (c *call) bodyOf(response jsonrpc.Message) JSON {
	quirk := jsonrpc.IDQuirk(JSON(c.id), response.ID)
	if quirk == "" || quirk != jsonrpc.RetypedID && c.HTTP != nil {
		return response.Body()
	}
	return jsonrpc.WithQuirk(response.Body(), quirk)
}

// stray takes a response that pairs with no request. If it is an error without
// an id, and one request is waiting, it may be all the answer that one gets.
func (a *assembler) stray(e *journal.Entry, m jsonrpc.Message) {
	h := &happening{Event: Event{Stray: m.Body()}}
	a.happen(e, "stray", h)
	if !m.Error.Exists() || m.ID.Kind() > ljson.Null {
		return
	}
	waiting := slices.DeleteFunc(slices.Clone(a.calls[max(0, len(a.calls)-lookAround):]), func(c *call) bool {
		return c.closed != never || c.complaint != nil || c.method == revision.Listen
	})
	if len(waiting) == 1 {
		waiting[0].complaint = &complaint{h, m, e.Redacted}
	}
}

// complaint is an error without an id, which came while only one request waited.
type complaint struct {
	stray    *happening
	message  jsonrpc.Message
	redacted []string
}

// adoptComplaints makes each complaint the response to its request, if no other
// came. Until the end it could have been about a notification, or a bad line.
func (a *assembler) adoptComplaints() {
	adopted := map[*happening]bool{}
	for _, c := range a.calls {
		if said := c.complaint; said != nil && c.answered == never && (c.Outcome == "" || c.Outcome == Cancelled) {
			c.Response, c.answered, c.closed = c.bodyOf(said.message), said.stray.position, said.stray.position
			c.Redacted, c.Duration = append(c.Redacted, under("/response", said.redacted)...), said.stray.at-c.at
			a.answers, adopted[said.stray] = append(a.answers, c), true
		}
	}
	if len(adopted) > 0 {
		a.happenings = slices.DeleteFunc(a.happenings, func(h *happening) bool { return adopted[h] })
		slices.SortFunc(a.answers, func(x, y *call) int { return cmp.Compare(x.answered, y.answered) })
	}
}

// redirect takes back an HTTP request that its client is told to send elsewhere.
func (a *assembler) redirect(stream int64) {
	a.redirected[stream] = true
	for _, c := range a.streams[stream] {
		c.closed = a.position
		a.stopWaiting(c)
	}
}

func (a *assembler) dropRedirected() {
	a.calls = slices.DeleteFunc(a.calls, func(c *call) bool { return a.redirected[c.stream] })
	a.happenings = slices.DeleteFunc(a.happenings, func(h *happening) bool { return a.redirected[h.stream] })
}

func (a *assembler) stopWaiting(c *call) {
	if a.open[c.id] = slices.DeleteFunc(a.open[c.id], func(o *call) bool { return o == c }); len(a.open[c.id]) == 0 {
		delete(a.open, c.id)
	}
}
