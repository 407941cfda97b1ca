// Package oauth logs in to an MCP server, stores the tokens, and adds them to
// later requests. It follows
// https://modelcontextprotocol.io/specification/2026-07-28/basic/authorization.
package oauth

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/mcpreel/mcpreel/internal/transport/httpclient"
	"github.com/mcpreel/mcpreel/internal/transport/listen"
)

// address is a URL in the canonical form that names a resource: lower-case
// scheme and host, and no default port, final slash, user, query or fragment.
type address struct{ origin, path string }

func addressOf(u *url.URL) address {
	return address{httpclient.Origin(u), strings.TrimRight(u.JoinPath().EscapedPath(), "/")}
}

func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("not an http:// or https:// URL")
	}
	if u.Path == "" {
		u.Path = "/"
	}
	return u, nil
}

func parseAddress(text string) (address, error) {
	u, err := parseURL(text)
	if err != nil {
		return address{}, err
	}
	return addressOf(u), nil
}

func (a address) String() string { return a.origin + a.path }

// covers reports whether other is a, or lies below it.
func (a address) covers(other address) bool {
	return a.origin == other.origin && strings.HasPrefix(other.path+"/", a.path+"/")
}

// wellKnown returns the address of a metadata document about a (RFC 8615).
func (a address) wellKnown(name string) string { return a.origin + "/.well-known/" + name + a.path }

// checkSecure refuses an address that would carry credentials in the clear. Plain
// HTTP is for loopback, and only if the MCP server is local too, so that a remote
// server's metadata cannot aim us at the services of this machine.
func checkSecure(text string, localServer bool) error {
	u, err := parseURL(text)
	switch {
	case err != nil:
		return fmt.Errorf("%q is %w", text, err)
	case u.Scheme != "https" && !(localServer && listen.IsLoopback(u.Hostname())):
		return fmt.Errorf("%s does not use HTTPS", addressOf(u))
	}
	return nil
}
