package replay

import (
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// listener is an open subscriptions/listen request.
type listener struct {
	*request
	// filter is what was acknowledged, and uris the resources in it.
	filter ljson.Value
	uris   []string
}

func (l *listener) wants(method string, params ljson.Value) bool {
	if key := revision.FilterOf(method); key != "" {
		return l.filter.Get(key).True()
	}
	if method == revision.ResourceUpdated {
		return covers(l.uris, params.Get("uri").Str())
	}
	// An extension's notices go to the streams that asked for more than the core's.
	return l.filter.Without(revision.Changes[0].Filter, revision.Changes[1].Filter, revision.Changes[2].Filter, "resourceSubscriptions").Len() > 0
}

// subscribe answers resources/subscribe and resources/unsubscribe.
func (r *request) subscribe() {
	c, uri := r.conn, r.Params.Get("uri").Str()
	t := r.native()
	if !r.client.modern() && (t == nil || !t.Failed()) {
		c.subscriptions = slices.DeleteFunc(c.subscriptions, func(s string) bool { return s == uri })
		if r.Method == revision.Subscribe {
			c.subscriptions = append(c.subscriptions, uri)
		}
	}
	switch {
	case t != nil:
		r.start(t)
	case r.client.modern():
		r.methodNotFound()
	case r.Method == revision.Unsubscribe:
		r.compose(ljson.Value(`{}`))
	case c.server.subscribable(uri):
		r.compose(ljson.Value(`{}`))
		r.playRelated([]string{uri})
	default:
		r.miss(r.unrecorded())
	}
}

// subscribable reports whether a subscription that no legacy session made can
// be granted all the same: a modern one made it, or could have.
func (s *Server) subscribable(uri string) bool {
	translated := slices.ContainsFunc(s.sessions, func(s *session) bool { return revision.IsModern(s.Protocol) })
	if (translated || s.options.Synthesize) && s.offer().capabilities.Get("resources", "subscribe").True() {
		return true
	}
	return translated && slices.ContainsFunc(s.sessions, func(s *session) bool { return slices.Contains(s.subscribed(), uri) })
}

// listen opens a stream of notices. SDKs do so unasked, with filters of their
// own, so one that was not recorded is granted what the server offers.
func (r *request) listen() {
	t := r.native()
	switch {
	case t != nil && t.Failed() && t.Outcome != cassette.Cancelled && t.Overlaps == 0:
		r.start(t)
		return
	case !r.client.modern():
		r.methodNotFound()
		return
	}
	ack := r.acknowledgement(t)
	r.conn.send(jsonrpc.Encode(nil, tagged(ack, "params", r.ID)), r.ID)
	l := &listener{r, ack.Get("params", "notifications"), subscribedBy(revision.Listen, ack.Get("params"))}
	r.conn.listeners = append(r.conn.listeners, l)
	if t == nil {
		r.playRelated(l.uris)
		return
	}
	r.playNotices(t)
	if !t.Answered() {
		return
	}
	// The server ended the stream: at once, or when the client left.
	end := func() {
		r.conn.stopListening(r)
		body := r.fillFrom(t, t.Response)
		if t.Result().Exists() {
			body = tagged(body, "result", r.ID)
		}
		r.respond(body)
	}
	switch {
	case t.Outcome == cassette.Cancelled:
		r.onCancel = end
	case l.filter.Len() == 0 || t.Overlaps == 0 && t.at+1 < len(t.session.Exchanges):
		end()
	default:
		r.onClose = end
	}
}

// acknowledgement returns the recorded one, or else the part of the client's
// filter that the server's capabilities cover.
func (r *request) acknowledgement(t *recording) ljson.Value {
	if t != nil {
		for _, e := range t.During {
			if e.Notify.Get("method").Is(revision.Acknowledged) {
				return r.fillFrom(t, e.Notify)
			}
		}
	}
	asked, capabilities := r.Params.Get("notifications"), r.conn.server.offer().capabilities
	granted := ljson.Value(`{}`)
	grant := func(key string, capability ...string) {
		if asked.Get(key).Exists() && (!capabilities.Exists() || capabilities.Get(capability...).True()) {
			granted = granted.With(key, asked.Get(key))
		}
	}
	for _, change := range revision.Changes {
		if asked.Get(change.Filter).True() {
			grant(change.Filter, change.Capability, "listChanged")
		}
	}
	grant("resourceSubscriptions", "resources", "subscribe")
	return jsonrpc.Call(revision.Acknowledged, ljson.NewObject(ljson.M("notifications", granted)))
}

// playRelated plays the notices that followed other subscriptions than the
// client's own, which it would have had too. They come from the best session
// that has any.
func (r *request) playRelated(uris []string) {
	var related []*recording
	var best rank
	for _, t := range r.conn.server.index().subscriptions {
		wanted := slices.ContainsFunc(subscribedBy(t.Method(), r.fillFrom(t, t.Params())), func(uri string) bool { return slices.Contains(uris, uri) })
		if r.conn.played[t] || !wanted && (r.Method != revision.Listen || t.Method() != revision.Listen) {
			continue
		}
		switch fit := r.conn.standing(t.session); {
		case related == nil || fit.above(best):
			related, best = []*recording{t}, fit
		case related[0].session == t.session:
			related = append(related, t)
		}
	}
	for _, t := range related {
		r.playNotices(t)
	}
}

// playNotices plays the notifications of a recorded subscription.
func (r *request) playNotices(t *recording) {
	s := &followUp{playback: r.playback}
	s.recording = t
	for _, e := range slices.Concat(t.During, t.After) {
		if e.Notify.Exists() {
			s.events = append(s.events, e)
		}
	}
	s.repeat = r.conn.played[t]
	r.conn.played[t] = true
	s.play()
}

func (p *position) stopListening(r *request) {
	p.listeners = slices.DeleteFunc(p.listeners, func(l *listener) bool { return l.request == r })
}
