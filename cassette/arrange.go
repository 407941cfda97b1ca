package cassette

import (
	"cmp"
	"slices"
	"sort"
	"strconv"
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// lookAround bounds the search for the request that an event belongs to.
const lookAround = 256

// finish gives every event its place, leaves out what only says that a host was
// idle, and fills in the session.
func (a *assembler) finish() {
	var before []*happening
	for _, h := range a.happenings {
		if h.Ask.Exists() && h.method == revision.Ping {
			continue
		}
		switch c, during := a.place(h); {
		case c == nil:
			before = append(before, h)
		case during:
			c.during = append(c.during, h)
		default:
			c.after = append(c.after, h)
		}
	}
	var kept []*call
	listed := map[string]*call{}
	for _, c := range a.calls {
		switch {
		case c.batched || !isKeepAlive(c) && !isRelisting(c, listed):
			kept = append(kept, c)
		case len(kept) == 0:
			before = append(before, c.after...)
		default:
			kept[len(kept)-1].after = append(kept[len(kept)-1].after, c.after...)
		}
	}
	s := a.session
	s.Before, _ = a.events(before, 0, "")
	for i, c := range kept {
		if c.Response.Exists() {
			c.Overlaps = sort.Search(len(kept)-i-1, func(n int) bool { return kept[i+1+n].asked > c.answered })
		}
		s.Exchanges = append(s.Exchanges, a.exchange(c))
	}
	s.Protocol = protocolOf(s.Exchanges)
}

func (a *assembler) exchange(c *call) *Exchange {
	if !c.Response.Exists() && c.Outcome == "" {
		c.Outcome = Unanswered
		if i := slices.IndexFunc(a.omissions, func(position int) bool { return position > c.asked }); i >= 0 && c.method != revision.Listen {
			c.Outcome, a.omissions = Omitted, slices.Delete(a.omissions, i, i+1)
		}
	}
	var during, after []string
	c.During, during = a.events(c.during, c.at, "/during/")
	c.After, after = a.events(c.after, c.at, "/after/")
	c.Redacted = slices.Concat(c.Redacted, during, after)
	if a.session.Started.IsZero() {
		c.Duration = 0
	} else {
		c.At = a.session.Started.Add(c.at)
	}
	return c.Exchange
}

// events returns the events of one list, and the redacted places in them.
func (a *assembler) events(list []*happening, since time.Duration, pointer string) (events []Event, redacted []string) {
	slices.SortStableFunc(list, func(x, y *happening) int { return cmp.Compare(x.position, y.position) })
	for i, h := range list {
		if !a.session.Started.IsZero() {
			h.Offset = h.at - since
		}
		events, redacted = append(events, h.Event), append(redacted, under(pointer+strconv.Itoa(i), h.redacted)...)
	}
	return events, redacted
}

// place returns the exchange that an event belongs to, and whether it was over
// before the response. Over stdio most messages don't say, so an event goes to
// the request that was open at the time and was answered next: a server reports
// on the work that it is about to finish, and finishes when it has its reply.
func (a *assembler) place(h *happening) (c *call, during bool) {
	if h.owner != nil {
		return h.owner, h.done < h.owner.answered
	}
	earlier := a.calls[:sort.Search(len(a.calls), func(i int) bool { return a.calls[i].asked > h.position })]
	if len(earlier) == 0 {
		return nil, false
	}
	newest := earlier[len(earlier)-1]
	if h.Client.Exists() {
		return newest, false
	}
	if c := a.nextAnswered(h); c != nil {
		return c, true
	}
	for _, c := range slices.Backward(earlier[max(0, len(earlier)-lookAround):]) {
		if c.answered == never && c.closed > h.position && canOwn(c, h) {
			return c, true
		}
	}
	// Otherwise it follows what came last: an answer, or a request such as a
	// subscription that is not answered at all.
	past := a.answeredBefore(h.position)
	if past > 0 && (a.answers[past-1].answered > newest.asked || newest.method != revision.Listen && newest.answered != never) {
		return a.answers[past-1], false
	}
	return newest, newest.method != revision.Ping && h.done < newest.closed && (newest.method != revision.Listen || h.Notify.Exists())
}

func (a *assembler) answeredBefore(position int) int {
	return sort.Search(len(a.answers), func(i int) bool { return a.answers[i].answered > position })
}

// nextAnswered finds the first request, open during all of h, to be answered.
// One that was already waiting for another reply is the last choice.
func (a *assembler) nextAnswered(h *happening) *call {
	var busy *call
	later := a.answers[a.answeredBefore(h.done):]
	for _, c := range later[:min(len(later), lookAround)] {
		if c.asked > h.position || !canOwn(c, h) {
			continue
		}
		if !h.Ask.Exists() || len(c.during) == 0 || c.during[len(c.during)-1].done < h.position {
			return c
		}
		busy = cmp.Or(busy, c)
	}
	return busy
}

// canOwn reports whether h can be part of c's work. A notice of change comes
// from a tool, never from a request that only reads.
func canOwn(c *call, h *happening) bool {
	switch h.method {
	case revision.ToolsChanged, revision.PromptsChanged, revision.ResourcesChanged, revision.ResourceUpdated:
		return c.method == revision.CallTool
	}
	return c.method != revision.Ping && c.method != revision.Listen
}

// isKeepAlive reports whether c is a ping that went as pings go.
func isKeepAlive(c *call) bool {
	return c.method == revision.Ping && len(c.during) == 0 && c.Params().Without("_meta").Len() == 0 && c.HTTP == nil &&
		!c.Failed() && c.Result().Without("_meta", "resultType").Len() == 0
}

// isRelisting reports whether c asks for a list again and gets what it got the
// last time. listed holds those last times.
func isRelisting(c *call, listed map[string]*call) bool {
	if !revision.IsListing(c.method) || c.Outcome != "" || !c.Response.Exists() {
		return false
	}
	params := c.Params()
	key := c.method + string(ljson.NewArray(params.Without("_meta"), clientOf(params)).Canonical())
	last := listed[key]
	listed[key] = c
	return last != nil && ljson.Equal(last.Response, c.Response) &&
		slices.EqualFunc(last.during, c.during, func(x, y *happening) bool { return ljson.Equal(x.encode(), y.encode()) })
}

// clientOf returns what a modern request says of its client that can change
// the answer.
func clientOf(params JSON) JSON {
	meta := params.Get("_meta")
	return ljson.NewArray(meta.Get(revision.MetaProtocolVersion), meta.Get(revision.MetaClientCapabilities),
		meta.Get(revision.MetaLogLevel), meta.Get(revision.MetaProgressToken))
}

// protocolOf returns the revision that a client and server settled on. A client
// may try discovery and fall back, so a handshake has the last word.
func protocolOf(exchanges []*Exchange) string {
	modern := ""
	for _, e := range exchanges {
		switch method := e.Method(); {
		case method == revision.Initialize && e.Answered() && e.Result().Exists():
			return e.Result().Get("protocolVersion").Str()
		case method == revision.Discover && offersOnlyLegacy(e.Result()):
		case modern == "" && e.Answered() && e.Result().Exists():
			modern = revision.Of(e.Params())
		}
	}
	return modern
}

// offersOnlyLegacy is true of a discovery that sends the client to initialize.
func offersOnlyLegacy(result JSON) bool {
	offered := result.Get("supportedVersions").List()
	return len(offered) > 0 && !slices.ContainsFunc(offered, func(v JSON) bool { return revision.IsModern(v.Str()) })
}
