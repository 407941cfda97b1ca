// Package listen is what all of mcpreel's HTTP listeners have in common: where
// they bind, whom they refuse, what they time out, and how they stop.
package listen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// HeaderTimeout is how long a client may take to send a request's headers.
	// Bodies and streams have no time limit.
	HeaderTimeout = 10 * time.Second
	// IdleTimeout is how long a connection is kept between requests.
	IdleTimeout = 2 * time.Minute
	// Grace is how long calls in flight get to finish when a listener stops.
	Grace = time.Second
)

// Options say where to listen, and for whom.
type Options struct {
	// Addr is PORT, :PORT or HOST:PORT. With no host it means loopback, and
	// port 0 means any free one.
	Addr string
	// AllowHosts and AllowOrigins are accepted besides loopback; see Guard.
	AllowHosts, AllowOrigins []string
	// Warn, if set, is told of a bind beyond loopback and of the first refusals.
	Warn func(message string)
	// HeaderTimeout, if set, takes the place of the constant.
	HeaderTimeout time.Duration
}

// Listener is a bound address.
type Listener struct {
	// Guard decides which requests Serve refuses.
	Guard *Guard

	socket        net.Listener
	headerTimeout time.Duration
}

// Open binds the address. Connections queue until Serve is called.
func Open(o Options) (*Listener, error) {
	host, port, err := splitAddr(o.Addr)
	if err != nil {
		return nil, err
	}
	guard, err := NewGuard(append([]string{host}, o.AllowHosts...), o.AllowOrigins)
	if err != nil {
		return nil, err
	}
	guard.warn = o.Warn
	socket, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		if op, ok := errors.AsType[*net.OpError](err); ok {
			err = op.Err
		}
		return nil, fmt.Errorf("cannot listen on %s: %w; choose another address, or port 0 for any free port", o.Addr, err)
	}
	if !socket.Addr().(*net.TCPAddr).IP.IsLoopback() && o.Warn != nil {
		o.Warn(fmt.Sprintf("warning: %s is beyond loopback, and mcpreel asks for no credentials: whoever can reach it can use it", o.Addr))
	}
	return &Listener{Guard: guard, socket: socket, headerTimeout: cmp.Or(o.HeaderTimeout, HeaderTimeout)}, nil
}

func splitAddr(addr string) (host, port string, err error) {
	if port = addr; strings.Contains(addr, ":") {
		host, port, err = net.SplitHostPort(addr)
	}
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		return "", "", fmt.Errorf("cannot listen on %q: not an address; write PORT or HOST:PORT, such as 127.0.0.1:8080", addr)
	}
	return cmp.Or(host, "127.0.0.1"), port, nil
}

// URL returns the address at which a client on this machine reaches the
// listener, with no path.
func (l *Listener) URL() string {
	addr := *l.socket.Addr().(*net.TCPAddr)
	if addr.IP.IsUnspecified() {
		addr.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + addr.String()
}

// Close gives up the address of a listener that will not be served.
func (l *Listener) Close() error { return l.socket.Close() }

// Serve answers the requests that the guard lets through until ctx ends. Then
// it cancels GET streams at once and other requests after Grace, and returns
// when every handler has.
func (l *Listener) Serve(ctx context.Context, handler http.Handler) error {
	return l.ServeUnguarded(ctx, l.Guard.Wrap(handler))
}

// ServeUnguarded is Serve for a handler that applies the guard itself.
func (l *Listener) ServeUnguarded(ctx context.Context, handler http.Handler) error {
	return serve(ctx, l.socket, handler, l.headerTimeout)
}

// ServeOn is ServeUnguarded for connections that come from elsewhere.
func ServeOn(ctx context.Context, socket net.Listener, handler http.Handler) error {
	return serve(ctx, socket, handler, HeaderTimeout)
}

func serve(ctx context.Context, socket net.Listener, handler http.Handler, headerTimeout time.Duration) error {
	calls, cancelCalls := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelCalls()
	var conns sync.WaitGroup
	server := &http.Server{
		Handler:           endStreamsWith(ctx, handler),
		ReadHeaderTimeout: headerTimeout,
		IdleTimeout:       IdleTimeout,
		BaseContext:       func(net.Listener) context.Context { return calls },
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				conns.Add(1)
			case http.StateClosed, http.StateHijacked:
				conns.Done()
			}
		},
	}
	served := make(chan error, 1)
	go func() { served <- server.Serve(socket) }()
	var err error
	select {
	case err = <-served:
	case <-ctx.Done():
		grace, cancel := context.WithTimeout(context.Background(), Grace)
		defer cancel()
		server.Shutdown(grace) // what is left after Grace is cut below
		<-served
	}
	cancelCalls()
	server.Close()
	conns.Wait()
	return err
}

// endStreamsWith cancels GET requests when ctx ends. They are streams that
// never finish, so there is no use in waiting for them.
func endStreamsWith(ctx context.Context, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			stream, cancel := context.WithCancel(r.Context())
			defer cancel()
			defer context.AfterFunc(ctx, cancel)()
			r = r.WithContext(stream)
		}
		next.ServeHTTP(w, r)
	})
}
