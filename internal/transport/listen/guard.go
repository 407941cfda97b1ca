package listen

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// maxWarnings is how many refusals a Guard reports, so that a page that keeps
// trying cannot flood stderr.
const maxWarnings = 3

// Guard refuses requests with a foreign Host or Origin. That keeps a web page
// from reaching a local listener, directly or by DNS rebinding. See
// https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/streamable-http#security-%26-endpoint
//
// Loopback names and addresses are never foreign, on any port; nor, as a Host,
// is the address that the connection came in on. The zero Guard allows no more.
type Guard struct {
	hosts, origins []string
	warn           func(string)
	refusals       atomic.Int64
}

// NewGuard returns a Guard that also allows hosts, each NAME or NAME:PORT, and
// origins, each SCHEME://NAME[:PORT]. In either list "*" allows any.
func NewGuard(hosts, origins []string) (*Guard, error) {
	g := &Guard{}
	for _, host := range hosts {
		if host == "" || strings.ContainsAny(host, "/ ,") || host != "*" && strings.Contains(host, "*") {
			return nil, fmt.Errorf("--allow-host %q is not a host; write one NAME or NAME:PORT per flag, or * for any", host)
		}
		g.hosts = append(g.hosts, strings.ToLower(host))
	}
	for _, origin := range origins {
		origin = strings.ToLower(strings.TrimSuffix(origin, "/"))
		if u, err := url.Parse(origin); origin != "*" && origin != "null" && (err != nil || origin != u.Scheme+"://"+u.Host || strings.ContainsAny(u.Host, "*,")) {
			return nil, fmt.Errorf("--allow-origin %q is not an origin; write SCHEME://NAME[:PORT], such as https://app.example.com, or * for any", origin)
		}
		g.origins = append(g.origins, origin)
	}
	return g, nil
}

// Wrap answers foreign requests with 403, and gives the others to next.
func (g *Guard) Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !g.allowsHost(r) {
			g.refuse(w, "Host", r.Host, "--allow-host")
		} else if !g.RefuseOrigin(w, r) {
			next.ServeHTTP(w, r)
		}
	})
}

// RefuseOrigin answers a request that has a foreign Origin, and reports whether
// it did.
func (g *Guard) RefuseOrigin(w http.ResponseWriter, r *http.Request) bool {
	for _, origin := range r.Header["Origin"] {
		if !g.allowsOrigin(strings.ToLower(origin)) {
			g.refuse(w, "Origin", origin, "--allow-origin")
			return true
		}
	}
	return false
}

func (g *Guard) allowsHost(r *http.Request) bool {
	host := strings.ToLower(r.Host)
	name := (&url.URL{Host: host}).Hostname()
	if IsLoopback(name) || slices.ContainsFunc(g.hosts, func(h string) bool { return h == "*" || h == host || strings.Trim(h, "[]") == name }) {
		return true
	}
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return ok && local.IP.Equal(net.ParseIP(name))
}

func (g *Guard) allowsOrigin(origin string) bool {
	if slices.Contains(g.origins, origin) || slices.Contains(g.origins, "*") {
		return true
	}
	u, err := url.Parse(origin)
	return err == nil && IsLoopback(u.Hostname())
}

func (g *Guard) refuse(w http.ResponseWriter, header, value, flag string) {
	message := fmt.Sprintf("refused the foreign %s %q; if it is yours, name it with %s", header, term.Clip(value, 200), flag)
	if g.warn != nil && g.refusals.Add(1) <= maxWarnings {
		g.warn(message)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusForbidden)
	w.Write(jsonrpc.Encode(nil, jsonrpc.Failure(jsonrpc.CodeInvalidRequest, "mcpreel "+message, nil)))
}

// IsLoopback reports whether a host name or address, with no port, is this
// machine's loopback interface.
func IsLoopback(name string) bool {
	if strings.EqualFold(name, "localhost") {
		return true
	}
	addr, err := netip.ParseAddr(name)
	return err == nil && addr.Unmap().IsLoopback()
}
