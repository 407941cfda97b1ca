package replay

import (
	"cmp"
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// severity orders log levels, and is negative for an unknown one.
func severity(level string) int { return slices.Index(revision.LogLevels, level) }

// emit plays an event that needs no reply. owner is the id of the request that
// is still open, if it is.
func (s *playback) emit(e *cassette.Event, owner ljson.Value) {
	if e.Noise != "" && s.conn.server.options.AsRecorded {
		s.conn.send([]byte(e.Noise), nil)
	}
	if !e.Notify.Exists() {
		return
	}
	body := s.route().Notification(s.fill(e.Notify))
	switch method := body.Get("method").Str(); method {
	case "", revision.Acknowledged:
		return
	case revision.Progress:
		body = s.progress(body)
		s.progressed = s.progressed || body.Exists()
	case revision.LogMessage:
		body = s.log(body, owner.Exists())
	case revision.Cancelled:
		body = s.withdrawal(body)
	default:
		// Only a call can be the cause of a change. To repeat a notice that
		// happened to follow a listing would make a client list for ever.
		if s.repeat && s.recording.Tool() == "" {
			return
		}
		if isChange(method) || body.Get("params", "_meta", revision.MetaSubscriptionID).Exists() {
			s.announce(method, body)
			return
		}
	}
	if body.Exists() {
		s.conn.send(jsonrpc.Encode(nil, body), owner)
	}
}

// recordedMeta returns a key of the recorded request's _meta.
func (s *playback) recordedMeta(key string) ljson.Value {
	return s.recording.Params().Get("_meta", key)
}

// progress puts a notification under the client's token. One that the server
// sent unasked stays as it is.
func (s *playback) progress(body ljson.Value) ljson.Value {
	switch {
	case s.token.Exists():
		return body.WithAt([]string{"params", revision.MetaProgressToken}, s.token)
	case s.recordedMeta(revision.MetaProgressToken).Exists(), s.route().Needed():
		return nil
	}
	return body
}

// log drops a message below the client's level. A modern client gets messages
// only during a request that names a level, unless the server broke that rule.
func (s *playback) log(body ljson.Value, during bool) ljson.Value {
	if s.client.modern() {
		translated := s.route().CrossesEras()
		if translated && !during || s.level == "" && (translated || s.recordedMeta(revision.MetaLogLevel).Exists()) {
			return nil
		}
	}
	if level := severity(body.Get("params", "level").Str()); level >= 0 && level < severity(cmp.Or(s.level, s.conn.level)) {
		return nil
	}
	return body
}

// withdrawal points a server's cancellation at its latest request.
func (s *playback) withdrawal(body ljson.Value) ljson.Value {
	if s.client.modern() || s.conn.asks == 0 || s.route().CrossesEras() {
		return nil
	}
	return body.WithAt([]string{"params", "requestId"}, ljson.NewInt(s.conn.asks-1))
}

func isChange(method string) bool {
	return revision.FilterOf(method) != "" || method == revision.ResourceUpdated
}

// announce sends a change notice to whoever subscribed to it.
func (s *playback) announce(method string, body ljson.Value) {
	c := s.conn
	if !s.client.modern() {
		uri := body.Get("params", "uri").Str()
		if method != revision.ResourceUpdated || covers(c.subscriptions, uri) || s.unsolicited(body) {
			c.send(jsonrpc.Encode(nil, body), nil)
		}
		return
	}
	heard := false
	for _, l := range c.listeners {
		if l.wants(method, body.Get("params")) {
			heard = true
			l.conn.send(jsonrpc.Encode(nil, tagged(body, "params", l.ID)), l.ID)
			if l.conn != c {
				go l.conn.flush()
			}
		}
	}
	if !heard && s.unsolicited(body) {
		c.send(jsonrpc.Encode(nil, body), nil)
	}
}

// unsolicited reports whether the server sent a notice that nobody had
// subscribed to, and so would send it to the live client too.
func (s *playback) unsolicited(body ljson.Value) bool {
	params := body.Get("params")
	switch {
	case s.route().CrossesEras():
		return false
	case s.client.modern():
		return !params.Get("_meta", revision.MetaSubscriptionID).Exists()
	}
	return !slices.ContainsFunc(s.recording.session.subscribed(), func(uri string) bool {
		return covers([]string{s.fill(ljson.NewString(uri)).Str()}, params.Get("uri").Str())
	})
}

// tagged puts a subscription's id in the params or the result of a message.
func tagged(body ljson.Value, field string, id ljson.Value) ljson.Value {
	return body.WithAt([]string{field, "_meta", revision.MetaSubscriptionID}, id)
}
