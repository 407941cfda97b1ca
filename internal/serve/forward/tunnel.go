package forward

import (
	"bufio"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/elazarl/goproxy"

	"github.com/mcpreel/mcpreel/internal/transport/httpclient"
	"github.com/mcpreel/mcpreel/internal/transport/listen"
)

// tlsHandshake is the first byte that a TLS client sends.
const tlsHandshake = 22

// NewTransport returns the transport by which a proxy at proxyURL reaches
// servers. It obeys the proxy variables, unless they may be those that this or
// an earlier run printed, which would lead in a circle or nowhere.
func NewTransport(caFile, proxyURL string) (*http.Transport, error) {
	transport, err := httpclient.NewTransport(caFile)
	if err != nil {
		return nil, err
	}
	transport.Proxy = func(r *http.Request) (*url.URL, error) {
		next, err := http.ProxyFromEnvironment(r)
		if next != nil && (listen.IsLoopback(next.Hostname()) || httpclient.Origin(next) == proxyURL) {
			return nil, nil
		}
		return next, err
	}
	return transport, nil
}

// connect decides what becomes of a CONNECT. goproxy's own decryption is not
// used, since it does not tell the server when a client goes away.
func (f *forwarder) connect(host string, _ *goproxy.ProxyCtx) (*goproxy.ConnectAction, string) {
	if f.Hosts.has(&url.URL{Host: host}) {
		return &goproxy.ConnectAction{Action: goproxy.ConnectHijack, Hijack: f.decrypt}, host
	}
	return &goproxy.ConnectAction{Action: goproxy.ConnectAccept}, host
}

// dialTunnel opens the far side of a tunnel that is left untouched.
func (f *forwarder) dialTunnel(r *http.Request, network, addr string) (net.Conn, error) {
	next, err := f.Transport.Proxy(&http.Request{URL: &url.URL{Scheme: "https", Host: addr}})
	if err != nil {
		return nil, err
	}
	if next == nil {
		return f.Transport.DialContext(r.Context(), network, addr)
	}
	dial := f.tunnels.NewConnectDialToProxyWithHandler(next.String(), func(connect *http.Request) {
		if password, _ := next.User.Password(); next.User != nil {
			connect.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(next.User.Username()+":"+password)))
		}
	})
	if dial == nil {
		return nil, fmt.Errorf("mcpreel cannot tunnel through a %s proxy", next.Scheme)
	}
	return dial(network, addr)
}

// decrypt takes over a tunnel to one of the named hosts. Node sends CONNECT for
// plain HTTP too, so the first byte says whether there is anything to decrypt.
func (f *forwarder) decrypt(r *http.Request, client net.Conn, ctx *goproxy.ProxyCtx) {
	client.SetDeadline(time.Now().Add(listen.HeaderTimeout))
	io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n")
	reader := bufio.NewReaderSize(client, 16)
	first, err := reader.Peek(1)
	t := &tunnel{Conn: peeked{client, reader}, to: tunnelAddr{"http", r.URL.Host}}
	if err == nil && first[0] == tlsHandshake {
		t.to.scheme = "https"
		t.Conn, err = f.handshake(t.Conn, r.URL, ctx)
	}
	client.SetDeadline(time.Time{})
	if err != nil || !f.decrypted.offer(t) {
		client.Close()
	}
}

func (f *forwarder) handshake(client net.Conn, to *url.URL, ctx *goproxy.ProxyCtx) (net.Conn, error) {
	name := strings.ToLower(to.Hostname())
	config, ok := f.configs.Load(name)
	if !ok {
		signed, err := goproxy.TLSConfigFromCA(&f.CA.pair)(net.JoinHostPort(name, "443"), ctx)
		if err != nil {
			f.warnOnce("sign", fmt.Sprintf("cannot make a certificate for %s: %v", name, err))
			return nil, err
		}
		config, _ = f.configs.LoadOrStore(name, signed)
	}
	secure := tls.Server(client, config.(*tls.Config))
	err := secure.Handshake()
	if err != nil {
		f.warnOnce("trust "+name, fmt.Sprintf("a client of %s broke off the TLS handshake (%v); it must trust %s, so start it with the variables above", name, err, f.CA.CertFile))
	}
	return secure, err
}

// serveDecrypted takes a request that came out of a tunnel.
func (f *forwarder) serveDecrypted(w http.ResponseWriter, r *http.Request) {
	to := r.Context().Value(http.LocalAddrContextKey).(tunnelAddr)
	r = r.Clone(r.Context())
	r.URL.Scheme, r.URL.Host = to.scheme, to.host
	f.intercept(w, r)
}

// peeked is a connection whose first bytes have been read into a buffer.
type peeked struct {
	net.Conn
	reader io.Reader
}

func (p peeked) Read(b []byte) (int, error) { return p.reader.Read(b) }

// tunnel is the plain text of a tunnel. Its local address is where the client
// believes it leads, which is how a request's handler finds out.
type tunnel struct {
	net.Conn
	to tunnelAddr
}

func (t *tunnel) LocalAddr() net.Addr { return t.to }

type tunnelAddr struct{ scheme, host string }

func (a tunnelAddr) Network() string { return a.scheme }
func (a tunnelAddr) String() string  { return a.host }

// tunnelListener is a net.Listener of tunnels.
type tunnelListener struct {
	tunnels chan *tunnel
	closed  chan struct{}
	closing sync.Once
}

func newTunnelListener() *tunnelListener {
	return &tunnelListener{tunnels: make(chan *tunnel), closed: make(chan struct{})}
}

// offer reports whether the tunnel was accepted.
func (l *tunnelListener) offer(t *tunnel) bool {
	select {
	case l.tunnels <- t:
		return true
	case <-l.closed:
		return false
	}
}

func (l *tunnelListener) Accept() (net.Conn, error) {
	select {
	case t := <-l.tunnels:
		return t, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *tunnelListener) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

func (l *tunnelListener) Addr() net.Addr { return tunnelAddr{} }
