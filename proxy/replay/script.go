package replay

import (
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// script is a recorded session, prepared for replay.
type script struct {
	*cassette.Session
	// age orders the scripts; the newest has the highest.
	age        int
	handshakes []*take
	// takes and writes are filled with the index.
	takes  []*take
	writes []write
	// subscribed returns the resources that the recorded client subscribed to.
	subscribed func() []string
}

// take is one recorded exchange, as a possible answer to a request.
type take struct {
	*cassette.Exchange
	script *script
	// at is its place among the session's exchanges, and turn among those that
	// say something about which session a client follows.
	at, turn int
	client   profile
	// track is the take's own. loose is that of its loose entry, and spelled the part of
	// track with its spelling of defaults; either may be nil.
	track, loose, spelled *track
	// family is its loose entry or, with none, its own.
	family *entry
	// group counts the groups before its own in its track.
	group int
	// write is what a client has changed once it has played the take, if anything.
	write *effect
	// live is set while a real server is still producing the take.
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
	score := 16*count(p.modern() == other.modern()) +
		2*count(ljson.Equal(p.capabilities, other.capabilities)) + count(p.revision == other.revision)
	for _, capability := range [...]string{"sampling", "elicitation", "roots"} {
		score += 4 * count(p.has(capability) == other.has(capability))
	}
	return score
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

func newScript(session *cassette.Session, age int) *script {
	s := &script{Session: session, age: age}
	s.subscribed = sync.OnceValue(s.findSubscribed)
	for i, e := range session.Exchanges {
		method := e.Request.Get("method")
		if !method.Is(revision.Initialize) && !method.Is(revision.Discover) || !e.Answered() {
			continue
		}
		t := &take{Exchange: e, script: s, at: i, client: declared(e.Params().Get("_meta"))}
		if t.client.revision == "" && method.Is(revision.Initialize) {
			t.client = profile{e.Result().Get("protocolVersion").Str(), e.Params().Get("capabilities")}
		}
		s.handshakes = append(s.handshakes, t)
	}
	return s
}

func (s *script) findSubscribed() (uris []string) {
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

// spoken returns the revision that the take's messages are in.
func (t *take) spoken() string {
	if t.client.revision != "" {
		return t.client.revision
	}
	return t.script.Protocol
}

// asks returns the requests of the server that held up the take's response.
func (t *take) asks() (asks []*cassette.Event) {
	for i := range t.During {
		if t.During[i].Ask.Exists() {
			asks = append(asks, &t.During[i])
		}
	}
	return asks
}
