package reverse

import (
	"net/url"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/transport/httpclient"
	"github.com/mcpreel/mcpreel/internal/transport/listen"
)

// pathKey identifies an MCP endpoint, with or without a final slash.
func pathKey(u *url.URL) string { return httpclient.Origin(u) + strings.TrimSuffix(u.Path, "/") }

// postKey identifies the address that an HTTP+SSE session posts to, however the
// client spells its query.
func postKey(u *url.URL) string { return pathKey(u) + "?" + u.Query().Encode() }

// WithQuery returns a client's query with those parameters of the server's URL
// that it lacks, so that a key in the URL need not be given to clients.
func WithQuery(query, servers string) string {
	if query == "" || servers == "" {
		return query + servers
	}
	given, _ := url.ParseQuery(query) // what does parse is enough
	for pair := range strings.SplitSeq(servers, "&") {
		name, _, _ := strings.Cut(pair, "=")
		if name, _ = url.QueryUnescape(name); !given.Has(name) {
			query += "&" + pair
		}
	}
	return query
}

// SameServer reports whether u, which the server at upstream gave out, leads
// back to it. A server behind a TLS terminator says http for itself, and a
// local one may use another name for loopback.
func SameServer(u, upstream *url.URL) bool {
	switch {
	case httpclient.Origin(u) == httpclient.Origin(upstream):
		return true
	case u.Scheme == "http" && upstream.Scheme == "https":
		return strings.EqualFold(u.Host, upstream.Host)
	}
	local := listen.IsLoopback(u.Hostname()) || u.Hostname() == "0.0.0.0"
	return local && listen.IsLoopback(upstream.Hostname()) && u.Scheme == upstream.Scheme && u.Port() == upstream.Port()
}

// forListener returns a Set-Cookie value less the attributes for which a client
// would not send the cookie to the listener, which has another name than the
// server, and no TLS.
func forListener(cookie string) string {
	parts := strings.Split(cookie, ";")
	attributes := slices.DeleteFunc(parts[1:], func(attribute string) bool {
		attribute = strings.ToLower(strings.TrimSpace(attribute))
		// The last two are valid only beside Secure.
		return strings.HasPrefix(attribute, "domain=") || attribute == "secure" || attribute == "samesite=none" || attribute == "partitioned"
	})
	return strings.Join(parts[:1+len(attributes)], ";")
}

// follow takes an address that the server gave in a redirect or an endpoint
// event. It returns where a request for it will go upstream, or nil if that is
// not through the proxy, and what to tell the client so that it stays.
func (c *call) follow(given string) (to *url.URL, forClient string) {
	reference, err := url.Parse(given)
	if err != nil {
		return nil, given
	}
	to = c.to.ResolveReference(reference)
	switch {
	case c.proxy.transparent(), reference.Host == "":
		return to, given
	case !SameServer(to, c.to):
		return nil, given
	}
	to.Scheme, to.Host = c.to.Scheme, c.to.Host
	return to, "http://" + c.in.Host + to.RequestURI()
}
