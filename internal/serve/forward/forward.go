// Package forward is a forward proxy for hosts whose server URL cannot change.
// It decrypts the hosts that it is told to, records or replays the MCP servers
// on them, and tunnels everything else untouched.
package forward

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/elazarl/goproxy"

	"github.com/mcpreel/mcpreel/internal/serve/reverse"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/transport/httpclient"
	"github.com/mcpreel/mcpreel/internal/transport/listen"
)

// Hosts are the hosts to decrypt: each a name, on any port, or NAME:PORT.
type Hosts []string

// ParseHosts checks the names of hosts.
func ParseHosts(names []string) (Hosts, error) {
	if len(names) == 0 {
		return nil, errors.New("no host is named; add --intercept HOSTNAME for each host whose MCP traffic you want")
	}
	var hosts Hosts
	for _, name := range names {
		if net.ParseIP(name) != nil && strings.Contains(name, ":") {
			name = "[" + name + "]"
		}
		if u, err := url.Parse("//" + name); err != nil || u.Host != name || u.Hostname() == "" || strings.ContainsAny(name, "*,") {
			return nil, errors.New("--intercept takes one host name, with no scheme, path or wildcard; write it as mcp.example.com or mcp.example.com:8443")
		}
		hosts = append(hosts, strings.ToLower(name))
	}
	return hosts, nil
}

func (hosts Hosts) has(u *url.URL) bool {
	name, port := strings.TrimSuffix(strings.ToLower(u.Hostname()), "."), cmp.Or(u.Port(), defaultPorts[u.Scheme])
	return slices.ContainsFunc(hosts, func(host string) bool {
		named := url.URL{Host: host}
		return named.Hostname() == name && cmp.Or(named.Port(), port) == port
	})
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// Options describe a forward proxy.
type Options struct {
	Hosts Hosts
	CA    *CA
	// Servers answers the requests to Hosts. Each has its whole URL.
	Servers http.Handler
	// Transport reaches all other hosts. If it is nil they are refused, and the
	// proxy dials nothing.
	Transport *http.Transport
	// Warn is told of each kind of trouble once.
	Warn func(message string)
}

type forwarder struct {
	Options
	guard     *listen.Guard
	tunnels   *goproxy.ProxyHttpServer
	others    http.Handler
	decrypted *tunnelListener
	configs   sync.Map // host name to *tls.Config
	warnOnce  func(topic, message string)
}

// Serve runs the proxy on a listener until ctx ends, and returns when every
// request to Hosts has.
func Serve(ctx context.Context, listener *listen.Listener, options Options) error {
	f := &forwarder{Options: options, guard: listener.Guard, decrypted: newTunnelListener(), warnOnce: term.WarnOnce(options.Warn)}
	f.tunnels = goproxy.NewProxyHttpServer()
	f.tunnels.Logger = log.New(io.Discard, "", 0) // a tunnel that fails gives its client a 502
	f.tunnels.ConnectDialWithReq = f.dialTunnel
	f.tunnels.OnRequest().HandleConnectFunc(f.connect)
	if f.Transport != nil {
		f.others = reverse.New(reverse.Options{Plain: f.Transport, Warn: f.Warn})
	}

	ctx, stop := context.WithCancel(ctx)
	inner := make(chan error, 1)
	go func() { inner <- listen.ServeOn(ctx, f.decrypted, http.HandlerFunc(f.serveDecrypted)) }()
	err := listener.ServeUnguarded(ctx, f)
	stop()
	return errors.Join(err, <-inner)
}

// ServeHTTP takes what a client sends to the proxy itself.
func (f *forwarder) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.Method != http.MethodConnect && !r.URL.IsAbs():
		f.guard.Wrap(http.HandlerFunc(explain)).ServeHTTP(w, r)
	case !f.Hosts.has(r.URL) && f.Transport == nil:
		message := fmt.Sprintf("refused a request for %s, since --replay dials nothing; name the host with --intercept, or in the client's NO_PROXY", r.URL.Host)
		f.warnOnce("offline", message)
		http.Error(w, "mcpreel "+message, http.StatusBadGateway)
	case r.Method == http.MethodConnect:
		f.tunnels.ServeHTTP(w, r)
	case f.Hosts.has(r.URL):
		f.intercept(w, r)
	default:
		f.others.ServeHTTP(w, r)
	}
}

func explain(w http.ResponseWriter, _ *http.Request) {
	http.Error(w, "mcpreel: this is a forward proxy; put its address in HTTPS_PROXY, and leave the server's URL as it was", http.StatusBadRequest)
}

// intercept serves a request to one of the named hosts. The host's own pages
// are no foreign origin to it.
func (f *forwarder) intercept(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Origin") == httpclient.Origin(r.URL) || !f.guard.RefuseOrigin(w, r) {
		f.Servers.ServeHTTP(w, r)
	}
}
