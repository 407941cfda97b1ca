package reverse

import (
	"fmt"
	"net/url"
	"sync"

	"github.com/mcpreel/mcpreel/proxy"
)

const (
	// MaxSessions is how many sessions are kept open. Many clients never end
	// theirs, so past the limit the one that has been idle longest is ended in the
	// cassette. Its traffic still passes, and is recorded as a new session.
	MaxSessions = 1000
	// MaxPaths is how many MCP endpoints, and redirects of them, are recorded.
	MaxPaths = 256
)

// server is one MCP endpoint.
type server struct {
	url      *url.URL
	recorder func() *proxy.Recorder
}

// sessionKey identifies a session. The zero id is a server's traffic without a
// session. An HTTP+SSE session has no server, and its postKey for an id.
type sessionKey struct {
	server *server
	id     string
}

// session is a session of the cassette that HTTP requests may still join.
type session struct {
	key       sessionKey
	server    *server
	recording *proxy.Session
	recent    recent

	// Guarded by registry.mu:
	users   int
	lastUse uint64
	over    bool // it ends when its last user leaves
}

// registry knows the MCP endpoints and their open sessions.
type registry struct {
	mu       sync.Mutex
	servers  map[string]*server // by pathKey
	sessions map[sessionKey]*session
	clock    uint64
}

func newRegistry() *registry {
	return &registry{servers: map[string]*server{}, sessions: map[sessionKey]*session{}}
}

// addServer returns the server at u, which it adds if it is new. It returns nil
// past the limit.
func (p *Proxy) addServer(u *url.URL) *server {
	s := p.registry.addPath(u, &server{url: u, recorder: sync.OnceValue(func() *proxy.Recorder { return p.options.Recorder(u) })})
	if s == nil {
		p.warnOnce("paths", fmt.Sprintf("more than %d MCP endpoints are in use; the others pass unrecorded", MaxPaths))
	}
	return s
}

// addPath makes u a path of s, unless it has a server, and returns its server.
func (g *registry) addPath(u *url.URL, s *server) *server {
	key := pathKey(u)
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.servers[key] == nil && len(g.servers) < MaxPaths {
		g.servers[key] = s
	}
	return g.servers[key]
}

func (g *registry) server(u *url.URL) *server {
	key := pathKey(u)
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.servers[key]
}

// join returns an open session, or nil. leave must follow.
func (g *registry) join(key sessionKey) *session {
	g.mu.Lock()
	defer g.mu.Unlock()
	s := g.sessions[key]
	if s != nil {
		s.users++
	}
	return s
}

// open is join that opens the session if need be. It returns nil if the server
// is not being recorded.
func (g *registry) open(key sessionKey, of *server) *session {
	recorder := of.recorder()
	if recorder == nil {
		return nil
	}
	var idlest *session
	g.mu.Lock()
	s := g.sessions[key]
	if s == nil {
		idlest = g.evict()
		s = &session{key: key, server: of, recording: recorder.NewSession()}
		g.sessions[key] = s
	}
	s.users++
	g.mu.Unlock()
	if idlest != nil {
		idlest.recording.End(nil)
	}
	return s
}

// evict takes the idlest session out of a registry that is full.
func (g *registry) evict() (idlest *session) {
	if len(g.sessions) < MaxSessions {
		return nil
	}
	for _, s := range g.sessions {
		if s.users == 0 && s.key.id != "" && (idlest == nil || s.lastUse < idlest.lastUse) {
			idlest = s
		}
	}
	if idlest != nil {
		delete(g.sessions, idlest.key)
	}
	return idlest
}

// retire says that no more requests join a session that the caller has joined.
func (g *registry) retire(s *session) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !s.over {
		s.over = true
		delete(g.sessions, s.key)
	}
}

func (g *registry) leave(s *session) {
	g.mu.Lock()
	g.clock++
	s.users, s.lastUse = s.users-1, g.clock
	last := s.over && s.users == 0
	g.mu.Unlock()
	if last {
		s.recording.End(nil)
	}
}

func (g *registry) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, s := range g.sessions {
		s.recording.End(nil)
	}
	clear(g.sessions)
}
