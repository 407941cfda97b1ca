package replay

import (
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// How a request finds its answer:
//
//  1. At the first call, every exchange of every session becomes a recording. Those of
//     one request form an entry, and within it a queue for each session (index.go).
//  2. A live request is looked up from strict to loose, which gives some queues (match.go).
//  3. Each queue offers one recording, by the writes that the client has made (state.go).
//     The one whose session fits the client best is chosen, and the others are its
//     alternatives. A position holds all this for one client (position.go).
//  4. A playback sends that recording's events and its response, with the client's own
//     ids and values, and then what followed it (play.go).
//  5. With no queue, the request goes to the real server (upstream.go), gets a made-up
//     answer (synthesize.go), or is a miss (miss.go).

// session is a recorded session, prepared for replay.
type session struct {
	*cassette.Session
	// age orders the sessions; the newest has the highest.
	age        int
	handshakes []*recording
	// recordings and writes are filled with the index.
	recordings []*recording
	writes     []write
	// subscribed returns the resources that the recorded client subscribed to.
	subscribed func() []string
}

// recording is one recorded exchange, as a possible answer to a request.
type recording struct {
	*cassette.Exchange
	session *session
	// at is its position among the session's exchanges. turn is the same, but does not
	// count the handshake, pings and what else an SDK sends on its own account.
	at, turn int
	client   profile
	// queue is the recording's own. loose is that of its loose entry, and spelled the part of
	// queue with its spelling of defaults; either may be nil.
	queue, loose, spelled *queue
	// family is its loose entry or, with none, its own.
	family *entry
	// group counts the groups before its own in its queue.
	group int
	// write is what a client has changed once it has played the recording, if anything.
	write *effect
	// live is set while a real server is still producing the recording.
	live *liveCall
}

// profile is what a client says about itself. Before a handshake it is empty.
type profile struct {
	revision     string
	capabilities ljson.Value
}

// declared returns the profile in a modern request's _meta.
func declared(meta ljson.Value) profile {
	return profile{meta.Get(revision.MetaProtocolVersion).Str(), meta.Get(revision.MetaClientCapabilities)}
}

func (p profile) modern() bool { return revision.IsModern(p.revision) }

func (p profile) has(capability string) bool { return p.capabilities.Get(capability).Exists() }

func (p profile) equal(other profile) bool {
	return p.revision == other.revision && ljson.Equal(p.capabilities, other.capabilities)
}

// closeness ranks a recorded client against a live one: by era, then by the
// capabilities that change what a server does, then by the rest.
func (p profile) closeness(other profile) int {
	score := 16*oneIf(p.modern() == other.modern()) +
		2*oneIf(ljson.Equal(p.capabilities, other.capabilities)) + oneIf(p.revision == other.revision)
	for _, capability := range [...]string{"sampling", "elicitation", "roots"} {
		score += 4 * oneIf(p.has(capability) == other.has(capability))
	}
	return score
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

func newSession(stored *cassette.Session, age int) *session {
	s := &session{Session: stored, age: age}
	s.subscribed = sync.OnceValue(s.findSubscribed)
	for i, e := range stored.Exchanges {
		method := e.Request.Get("method")
		if !method.Is(revision.Initialize) && !method.Is(revision.Discover) || !e.Answered() {
			continue
		}
		t := &recording{Exchange: e, session: s, at: i, client: declared(e.Params().Get("_meta"))}
		if t.client.revision == "" && method.Is(revision.Initialize) {
			t.client = profile{e.Result().Get("protocolVersion").Str(), e.Params().Get("capabilities")}
		}
		s.handshakes = append(s.handshakes, t)
	}
	return s
}

func (s *session) findSubscribed() (uris []string) {
	for _, e := range s.Exchanges {
		uris = append(uris, subscribedBy(e.Method(), e.Params())...)
	}
	return uris
}

// subscribedBy returns the resources that a request subscribes to.
func subscribedBy(method string, params ljson.Value) (uris []string) {
	switch method {
	case revision.Subscribe:
		return []string{params.Get("uri").Str()}
	case revision.Listen:
		for _, uri := range params.Get("notifications", "resourceSubscriptions").Elements() {
			uris = append(uris, uri.Str())
		}
	}
	return uris
}

// covers reports whether one of the subscriptions is to uri or to a resource
// that holds it, for which a server may send updates too.
func covers(subscriptions []string, uri string) bool {
	for _, s := range subscriptions {
		if rest, ok := strings.CutPrefix(uri, s); ok && (rest == "" || strings.HasSuffix(s, "/") || strings.ContainsAny(rest[:1], "/#?")) {
			return true
		}
	}
	return false
}

// spoken returns the revision that the recording's messages are in.
func (t *recording) spoken() string {
	if t.client.revision != "" {
		return t.client.revision
	}
	return t.session.Protocol
}

// asks returns the requests of the server that held up the recording's response.
func (t *recording) asks() (asks []*cassette.Event) {
	for i := range t.During {
		if t.During[i].Ask.Exists() {
			asks = append(asks, &t.During[i])
		}
	}
	return asks
}
