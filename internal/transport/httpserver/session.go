package httpserver

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/mcpreel/mcpreel/internal/mcp/link"
)

// DefaultMaxSessions is the limit on open sessions unless Options set another.
const DefaultMaxSessions = 10_000

// evictAfter is how long a session must have been idle before a new one may take
// its place at the limit. Many clients leave without a DELETE.
const evictAfter = time.Minute

// session is one connection to the server.
type session struct {
	id     string
	router *router // nil in the HTTP+SSE transport, which has
	feed   *stream // one stream for everything
	conn   link.Conn
	stop   chan struct{} // closed to end the session
	cause  error         // why it ended; read it after a stream says serverGone

	// The lock of sessions guards the rest.
	version   string // the revision agreed on
	users     int    // HTTP requests in progress
	idleSince time.Time
	stopped   bool
}

func (s *session) receive(frame link.Frame) {
	if s.router != nil {
		s.router.receive(frame)
	} else if data, ok := legacyData(frame); ok {
		s.feed.push(data)
	}
}

// sessions is the table of open connections.
type sessions struct {
	dial    link.Dialer
	options Options
	running sync.WaitGroup

	dialing sync.Mutex // held while the shared session is looked for or opened
	shared  *session

	mu     sync.Mutex
	byID   map[string]*session
	opened int // sessions that count toward the limit, those being dialled too
	closed bool
}

func newSessions(dial link.Dialer, options Options) *sessions {
	return &sessions{dial: dial, options: options, byID: map[string]*session{}}
}

// counts reports whether the session counts toward the limit.
func (s *session) counts() bool { return s.router == nil || !s.router.shared }

// open connects a new session, which is in use until release.
func (t *sessions) open(ctx context.Context, dial link.Dialer, s *session) *refusal {
	s.id, s.users, s.stop = rand.Text(), 1, make(chan struct{})
	if refused := t.reserve(s); refused != nil {
		return refused
	}
	conn, err := dial(ctx, s.receive)
	t.mu.Lock()
	defer t.mu.Unlock()
	if err != nil {
		t.drop(s)
		t.running.Done()
		t.options.Warn(err.Error())
		return unreachable(err)
	}
	s.conn, t.byID[s.id] = conn, s
	if t.closed {
		t.drop(s)
	}
	go t.watch(s)
	return nil
}

func (t *sessions) reserve(s *session) *refusal {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return refuse(http.StatusServiceUnavailable, "mcpreel is shutting down")
	}
	if s.counts() {
		if t.opened >= t.options.MaxSessions && !t.evict() {
			return refuse(http.StatusServiceUnavailable, "the limit of %d open sessions is reached; end one with DELETE",
				t.options.MaxSessions).with("Retry-After", fmt.Sprint(evictAfter.Seconds()))
		}
		t.opened++
	}
	t.running.Add(1)
	return nil
}

// evict ends the session that has been idle longest, if that is long enough.
func (t *sessions) evict() bool {
	var oldest *session
	for _, s := range t.byID {
		if s.counts() && s.users == 0 && (oldest == nil || s.idleSince.Before(oldest.idleSince)) {
			oldest = s
		}
	}
	if oldest == nil || time.Since(oldest.idleSince) < evictAfter {
		return false
	}
	t.drop(oldest)
	return true
}

// drop takes a session out of the table and has its watcher end it.
func (t *sessions) drop(s *session) {
	if s.stopped {
		return
	}
	s.stopped = true
	delete(t.byID, s.id)
	if s.counts() {
		t.opened--
	}
	close(s.stop)
}

func (t *sessions) end(s *session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.drop(s)
}

// watch waits for either side to end a session, and then ends the other.
func (t *sessions) watch(s *session) {
	defer t.running.Done()
	s.cause = t.await(s)
	t.end(s)
	s.conn.Close() // Err, in await, has told of an abnormal end
	if s.router != nil {
		s.router.end()
	} else {
		s.feed.end(serverGone)
	}
}

var errSessionEnded = errors.New("the session was ended before the server answered")

func (t *sessions) await(s *session) error {
	var check <-chan time.Time
	if t.options.Idle > 0 && s.counts() {
		ticker := time.NewTicker(t.options.Idle / 4)
		defer ticker.Stop()
		check = ticker.C
	}
	for {
		select {
		case <-check:
			t.mu.Lock()
			if s.users == 0 && time.Since(s.idleSince) >= t.options.Idle {
				t.drop(s)
			}
			t.mu.Unlock()
		case <-s.stop:
			return errSessionEnded
		case <-s.conn.Done():
			if err := s.conn.Err(); err != nil {
				t.options.Warn("a session ended: " + err.Error())
				return fmt.Errorf("the server ended before it answered: %w", err)
			}
			return errors.New("the server ended before it answered")
		}
	}
}

// use returns the open session with the given id, or nil, and the revision that
// it agreed on. The session is in use until release.
func (t *sessions) use(id string, legacyTransport bool) (s *session, version string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s = t.byID[id]; s == nil || !s.counts() || legacyTransport != (s.feed != nil) {
		return nil, ""
	}
	s.users++
	return s, s.version
}

func (t *sessions) release(s *session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s.users--
	s.idleSince = time.Now()
}

func (t *sessions) agree(s *session, version string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s.version = version
}

// sessionless returns the connection that requests without a session share.
func (t *sessions) sessionless(ctx context.Context) (*session, *refusal) {
	t.dialing.Lock()
	defer t.dialing.Unlock()
	if t.shared != nil {
		select {
		case <-t.shared.stop:
		case <-t.shared.conn.Done():
		default:
			return t.shared, nil
		}
	}
	s := &session{router: newRouter(true)}
	if refused := t.open(ctx, t.options.Sessionless, s); refused != nil {
		return nil, refused
	}
	t.shared = s
	return s, nil
}

func (t *sessions) close() {
	t.mu.Lock()
	t.closed = true
	for _, s := range t.byID {
		t.drop(s)
	}
	t.mu.Unlock()
	t.running.Wait()
}
