package httpclient

import (
	"net/http"
	"net/http/cookiejar"
	"sync"
)

// WithCookies returns a transport that sends each origin the cookies that it has
// set, such as the one by which a load balancer finds a session's server. They
// are kept in memory only.
func WithCookies(next http.RoundTripper) http.RoundTripper { return &cookieJars{next: next} }

// cookieJars has a jar for each origin, since one jar would share its cookies
// among a host's ports and schemes.
type cookieJars struct {
	next     http.RoundTripper
	byOrigin sync.Map // string → *cookiejar.Jar
}

func (j *cookieJars) RoundTrip(r *http.Request) (*http.Response, error) {
	origin := Origin(r.URL)
	if jar, ok := j.byOrigin.Load(origin); ok {
		r = r.Clone(r.Context())
		for _, cookie := range jar.(*cookiejar.Jar).Cookies(r.URL) {
			r.AddCookie(cookie)
		}
	}
	resp, err := j.next.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	if cookies := resp.Cookies(); len(cookies) > 0 {
		for _, cookie := range cookies {
			cookie.Domain = "" // it may be the balancer's public name, and the URL an address
		}
		empty, _ := cookiejar.New(nil) // it never fails
		jar, _ := j.byOrigin.LoadOrStore(origin, empty)
		jar.(*cookiejar.Jar).SetCookies(r.URL, cookies)
	}
	return resp, nil
}
