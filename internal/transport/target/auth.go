package target

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/transport/httpclient"
	"github.com/mcpreel/mcpreel/internal/transport/oauth"
)

// authorize builds the transport of a URL: the given headers, and unless one of
// them is Authorization, the token that `mcpreel login` stored.
func (t *Target) authorize() (http.RoundTripper, error) {
	var next http.RoundTripper = t.plain
	if t.header.Get("Authorization") == "" {
		var err error
		learn := func(token string) { t.normalizer.LearnHeader("Authorization", token) }
		if next, err = oauth.Transport(t.plain, t.URL.String(), learn); err != nil {
			return nil, err
		}
	}
	return &credentials{target: t, origin: httpclient.Origin(t.URL), next: next}, nil
}

// credentials adds a target's headers to the requests for its origin. Since it
// sits below whatever follows redirects, they reach no other.
type credentials struct {
	target *Target
	origin string
	next   http.RoundTripper
}

func (c *credentials) RoundTrip(r *http.Request) (*http.Response, error) {
	if len(c.target.header) > 0 && httpclient.Origin(r.URL) == c.origin {
		r = r.Clone(r.Context())
		for name, values := range c.target.header {
			switch name {
			case "Host":
				r.Host = values[0]
			case "Cookie":
				addCookies(r, values)
			default:
				r.Header[name] = values
			}
		}
	}
	resp, err := c.next.RoundTrip(r)
	if passing := errors.Is(err, oauth.ErrNotRenewed); passing || errors.Is(err, oauth.ErrExpired) {
		denied := &httpclient.AuthError{Cause: err, Passing: passing}
		if r.Method == http.MethodPost { // a verb can do without its GET and its DELETE
			c.target.deny(denied)
		}
		return nil, denied
	}
	if err == nil {
		for _, cookie := range resp.Header["Set-Cookie"] {
			c.target.normalizer.LearnHeader("Set-Cookie", cookie)
		}
	}
	return resp, err
}

// addCookies adds the user's cookies to a request, but for those that the server
// has since given another value.
func addCookies(r *http.Request, lines []string) {
	pairs := slices.Clone(r.Header["Cookie"])
	for pair := range strings.SplitSeq(strings.Join(lines, ";"), ";") {
		pair = strings.TrimSpace(pair)
		if name, _, _ := strings.Cut(pair, "="); pair != "" && len(r.CookiesNamed(name)) == 0 {
			pairs = append(pairs, pair)
		}
	}
	r.Header.Set("Cookie", strings.Join(pairs, "; "))
}

func (t *Target) deny(err *httpclient.AuthError) { t.denied.CompareAndSwap(nil, err) }

// advise says how to get the scope that a 403 asks for.
func (t *Target) advise(response http.Header) string {
	advice := oauth.ScopeAdvice(t.URL.String(), response)
	if advice != "" && t.header.Get("Authorization") != "" {
		advice += " and leave out your Authorization header, or give a token that has the scope"
	}
	return advice
}
