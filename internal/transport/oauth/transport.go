package oauth

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/transport/sse"
)

// ErrExpired is in the error of a request whose stored login no longer works and
// cannot be renewed without the user.
var ErrExpired = errors.New("expired")

// ErrNotRenewed is in the error of a request whose stored login could not be
// renewed this time, as when the authorization server is down.
var ErrNotRenewed = errors.New("cannot renew the login")

// expiryMargin is how long before its expiry a token is renewed.
const expiryMargin = 5 * time.Second

// Transport returns base with the login that is stored for serverURL, or base
// itself if there is none. learn is told each credential before it is sent.
//
// A request gets the token only if it is for that resource and has no
// Authorization of its own. The token is renewed when it expires or is refused.
func Transport(base http.RoundTripper, serverURL string, learn func(secret string)) (http.RoundTripper, error) {
	server, err := parseAddress(serverURL)
	if err != nil {
		return nil, fmt.Errorf("the server's address is %w", err)
	}
	s, err := userStore()
	if err != nil {
		return base, nil // with no config folder, nobody has logged in
	}
	all, err := s.read()
	if err != nil {
		return nil, err
	}
	key, ok := all.find(server)
	if !ok {
		return base, nil
	}
	t := &transport{base: base, store: s, key: key, learn: learn}
	if t.resource, err = parseAddress(all[key].Resource); err != nil || !t.resource.covers(server) {
		return nil, fmt.Errorf("%s: the login to %s is for another resource; run `%s`", s, key, loginCommand(key))
	}
	t.adopt(all[key])
	return t, nil
}

type transport struct {
	base     http.RoundTripper
	store    store
	key      string
	resource address
	learn    func(secret string)
	// legacy is set once the resource has opened an HTTP+SSE stream, whose
	// endpoint may be any path of the same origin.
	legacy atomic.Bool

	mu    sync.Mutex
	login login
}

func (t *transport) adopt(l login) {
	t.login = l
	for _, secret := range l.secrets() {
		if secret != "" && t.learn != nil {
			t.learn(secret)
		}
	}
}

func (t *transport) applies(r *http.Request) bool {
	to := addressOf(r.URL)
	return r.Header.Get("Authorization") == "" &&
		(t.resource.covers(to) || t.legacy.Load() && r.Method == http.MethodPost && to.origin == t.resource.origin)
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if !t.applies(r) {
		return t.base.RoundTrip(r)
	}
	body, err := readBody(r)
	if err != nil {
		return nil, err
	}
	refused := ""
	for range 2 {
		token, err := t.token(r.Context(), refused)
		if err != nil {
			return nil, err
		}
		attempt := r.Clone(r.Context())
		attempt.Header.Set("Authorization", "Bearer "+token)
		if len(body) > 0 {
			attempt.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
			attempt.Body, _ = attempt.GetBody()
		} else {
			attempt.Body = http.NoBody
		}
		response, err := t.base.RoundTrip(attempt)
		if err != nil {
			return nil, err
		}
		if response.StatusCode != http.StatusUnauthorized {
			if r.Method == http.MethodGet && r.Header.Get(revision.HeaderSession) == "" && sse.IsStream(response.Header) {
				t.legacy.Store(true)
			}
			return response, nil
		}
		response.Body.Close()
		refused = token
	}
	return nil, t.expired("the server refuses even a new token")
}

// readBody takes the request's body, so that it can be sent a second time.
func readBody(r *http.Request) ([]byte, error) {
	if r.Body == nil {
		return nil, nil
	}
	defer r.Body.Close()
	return io.ReadAll(http.MaxBytesReader(nil, r.Body, jsonrpc.MaxMessage))
}

func (l *login) usable(refused string) bool {
	return l.AccessToken != refused && (l.Expiry.IsZero() || time.Until(l.Expiry) > expiryMargin)
}

// token returns an access token other than refused. Refresh tokens rotate, so it
// looks in the store under the lock first: another process may have renewed it.
func (t *transport) token(ctx context.Context, refused string) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.login.usable(refused) {
		return t.login.AccessToken, nil
	}
	// Giving up half-way would lose the only refresh token that still works.
	ctx = context.WithoutCancel(ctx)
	var notRenewed error
	err := t.store.update(ctx, func(all logins) error {
		l, ok := all[t.key]
		if !ok {
			return &deniedError{"it is no longer in " + string(t.store)}
		}
		if !l.usable(refused) {
			// l is stored even so: a renewal of several steps may have spent a token.
			notRenewed = l.renew(ctx, newClient(t.base, false))
		}
		all[t.key] = l
		t.adopt(l)
		return nil
	})
	err = cmp.Or(err, notRenewed)
	stillValid := t.login.AccessToken != refused && time.Now().Before(t.login.Expiry)
	if denied, ok := errors.AsType[*deniedError](err); ok && !stillValid {
		return "", t.expired(denied.reason)
	} else if err != nil && !stillValid {
		return "", fmt.Errorf("%w to %s: %w", ErrNotRenewed, t.key, err)
	}
	return t.login.AccessToken, nil
}

func (t *transport) expired(reason string) error {
	_, l, _ := stored(t.key)
	again := l.command(t.key)
	return fmt.Errorf("the login to %s has %w: %s; run `%s`", t.key, ErrExpired, reason, again)
}
