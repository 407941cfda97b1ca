package oauth

import (
	"cmp"
	"context"
	"crypto/subtle"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"

	"github.com/mcpreel/mcpreel/internal/transport/listen"
)

// redirect is the loopback address that the browser comes back to (RFC 8252, 7.3).
type redirect struct {
	listener  *listen.Listener
	uri, path string
}

func listenForRedirect(uri string) (*redirect, error) {
	r, addr := &redirect{uri: uri, path: "/callback"}, "127.0.0.1:0"
	if uri != "" {
		u, err := parseURL(uri)
		if err != nil || u.Scheme != "http" || !listen.IsLoopback(u.Hostname()) || u.Port() == "" || u.Port() == "0" {
			return nil, fmt.Errorf("--redirect-uri %s: give a loopback address with a port, as in http://127.0.0.1:8765/callback", uri)
		}
		r.path, addr = u.Path, net.JoinHostPort(u.Hostname(), u.Port())
	}
	var err error
	if r.listener, err = listen.Open(listen.Options{Addr: addr}); err != nil {
		return nil, fmt.Errorf("cannot wait for the browser: %w", err)
	}
	r.uri = cmp.Or(r.uri, r.listener.URL()+r.path)
	return r, nil
}

// await runs complete on the first redirect that carries state, and returns its
// error. Any other request is turned away and does not end the wait.
func (r *redirect) await(ctx context.Context, state string, complete func(query url.Values) error) error {
	serving, stop := context.WithCancel(ctx)
	defer stop()
	var once sync.Once
	var outcome error
	arrived := false
	err := r.listener.Serve(serving, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		query := request.URL.Query()
		if request.URL.Path != r.path || subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(state)) != 1 {
			http.Error(w, "This is not the login that mcpreel is waiting for.", http.StatusBadRequest)
			return
		}
		once.Do(func() { arrived, outcome = true, complete(query) })
		if outcome != nil {
			http.Error(w, "The login failed. mcpreel says why in the terminal.", http.StatusBadRequest)
		} else {
			io.WriteString(w, "mcpreel is logged in. You can close this tab.\n")
		}
		stop()
	}))
	if arrived {
		return outcome
	}
	return cmp.Or(err, context.Cause(ctx))
}
