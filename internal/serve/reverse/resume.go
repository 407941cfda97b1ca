package reverse

import (
	"hash/maphash"
	"net/http"
	"sync"

	"github.com/mcpreel/mcpreel/internal/transport/sse"
)

// maxRecent is how many events of a session are remembered, at the least.
const maxRecent = 1024

// recent remembers the newest events of a session. A client that lost its stream
// asks for what came after the last event that it saw, and the proxy may have
// seen more. See
// https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#resumability-and-redelivery
type recent struct {
	mu           sync.Mutex
	seed         maphash.Seed
	newer, older map[eventKey]bool
}

type eventKey struct{ id, data uint64 }

// add remembers an event, and reports whether it is new.
func (r *recent) add(e sse.Event) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.newer == nil {
		r.seed = maphash.MakeSeed()
	}
	if r.newer == nil || len(r.newer) == maxRecent {
		r.newer, r.older = map[eventKey]bool{}, r.newer
	}
	key := eventKey{maphash.String(r.seed, e.ID), maphash.Bytes(r.seed, e.Data)}
	known := r.newer[key] || r.older[key]
	r.newer[key] = true
	return !known
}

// redelivered reports whether an event of a resumed stream is recorded already.
func (c *call) redelivered(e sse.Event) bool {
	return e.ID != "" && !c.session.recent.add(e) && c.in.Method == http.MethodGet && c.in.Header.Get("Last-Event-ID") != ""
}
