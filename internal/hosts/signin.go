package hosts

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/hosts/configfile"
	"github.com/mcpreel/mcpreel/internal/transport/listen"
)

// Client is what an entry says about logging in to its server. Any field may be
// empty.
type Client struct {
	ID, Secret  string
	Scopes      []string
	RedirectURI string
	// Credentials is set if the client logs in as itself, with no user.
	Credentials bool
}

// Client returns the entry's OAuth client, also for an entry that is wrapped.
func (e *Entry) Client() (Client, error) {
	plain, _, err := e.Unwrap()
	if err != nil {
		return Client{}, err
	}
	r := resolver{Entry: plain}
	c := Client{
		ID:          r.first("oauth.clientId", "oauth.client_id", "auth.CLIENT_ID", "oauthClientId"),
		Secret:      r.first("oauth.clientSecret", "oauth.client_secret", "auth.CLIENT_SECRET", "oauthClientSecret"),
		Scopes:      strings.Fields(r.first("oauth.scopes", "oauth.scope", "auth.scopes", "scopes", "oauthScopes")),
		Credentials: r.first("oauthGrantType") == "client_credentials",
	}
	if c.ID != "" { // a client that registers itself may return to any port
		c.RedirectURI = r.redirectURI()
	}
	if r.err != nil {
		return Client{}, e.errorf("%w", r.err)
	}
	return c, nil
}

// first returns the value at the first of the dotted paths that has one. A list
// is joined by spaces.
func (r *resolver) first(paths ...string) string {
	for _, path := range paths {
		n := r.node().Get(strings.Split(path, ".")...)
		if value := strings.TrimSpace(n.Text() + strings.Join(n.Texts(), " ")); value != "" && n.Kind() != configfile.Object {
			return r.fill(value)
		}
	}
	return ""
}

// redirectURI returns the address that the entry's client is registered with,
// as far as the entry tells.
func (r *resolver) redirectURI() string {
	if given := r.first("oauth.redirectUri", "oauth.redirect_uri", "oauth.callback_url"); given != "" {
		return given
	}
	port := r.first("oauth.callbackPort", "oauth.callback_port", "auth.redirectPort")
	switch {
	case r.isOpenCode():
		return "http://127.0.0.1:" + cmp.Or(port, "19876") + "/mcp/oauth/callback"
	case port == "":
		return ""
	case r.isCodex():
		return "http://127.0.0.1:" + port + "/callback"
	case r.host.name == "copilot":
		return "http://127.0.0.1:" + port + "/"
	}
	return "http://localhost:" + port + "/callback"
}

// SignInURL returns the address of a remote server that the host may have
// signed in to: the entry names an OAuth client, or it shows no credential and
// the server is on another machine. For any other entry it returns "".
func (e *Entry) SignInURL() string {
	plain, _, err := e.Unwrap()
	if err != nil || plain.url() == nil {
		return ""
	}
	entry, spelled := plain.node(), plain.url().Text()
	address, err := plain.expand(spelled)
	if err != nil {
		address = spelled
	}
	u, err := url.Parse(address)
	switch {
	case entry.Get("oauth").Text() == "false", entry.Get("oauth", "enabled").Text() == "false", entry.Get(codexBearer) != nil,
		slices.ContainsFunc(slices.Concat(entry.Get(plain.headersKey()).Children(), entry.Get(codexEnvHeaders).Children()),
			func(header *configfile.Node) bool { return namesCredential(header.Key) }):
		return ""
	case len(plain.members(signInKeys...)) > 0:
	case err == nil && (listen.IsLoopback(u.Hostname()) || u.User != nil || namesCredential(u.RawQuery)):
		return ""
	}
	return address
}

func namesCredential(text string) bool {
	return slices.ContainsFunc([]string{"auth", "key", "token", "secret", "cookie"}, func(word string) bool {
		return strings.Contains(strings.ToLower(text), word)
	})
}
