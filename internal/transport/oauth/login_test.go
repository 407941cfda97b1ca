package oauth

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/transport/oauth/oauthtest"
)

// protected starts a server that echoes bodies, and gives the test its own store.
func protected(t *testing.T) (s *oauthtest.Server, storePath string) {
	storePath = filepath.Join(t.TempDir(), "new", "tokens.json")
	t.Setenv(EnvTokenFile, storePath)
	return oauthtest.New(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			w.Header().Set("Content-Type", "text/event-stream")
		}
		io.Copy(w, r.Body)
	})), storePath
}

// visit is the browser.
func visit(address string) int {
	response, err := http.Get(address)
	if err != nil {
		return 0
	}
	response.Body.Close()
	return response.StatusCode
}

func logIn(t *testing.T, s *oauthtest.Server, o Options) (Result, error) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o.Show = func(address string) {
		go func() { visit(address); cancel() }()
	}
	return Login(ctx, http.DefaultTransport, s.URL, o)
}

func mustLogIn(t *testing.T, s *oauthtest.Server, o Options) {
	t.Helper()
	if _, err := logIn(t, s, o); err != nil {
		t.Fatal(err)
	}
}

func origin(address string) string {
	a, _ := parseAddress(address)
	return a.origin
}

var confidential = Options{ClientID: oauthtest.ClientID, ClientSecret: oauthtest.ClientSecret}

func asClient() Options {
	o := confidential
	o.ClientCredentials = true
	return o
}

func TestLoginFlows(t *testing.T) {
	const methods = "token_endpoint_auth_methods_supported"
	for name, c := range map[string]struct {
		options Options
		arrange func(*oauthtest.Server)
	}{
		"dynamic":               {},
		"dynamic with a secret": {arrange: func(s *oauthtest.Server) { s.Metadata[methods] = []string{"client_secret_post"} }},
		"pre-registered":        {confidential, func(s *oauthtest.Server) { delete(s.Metadata, "registration_endpoint") }},
		"metadata document":     {Options{ClientID: oauthtest.DocumentID}, func(s *oauthtest.Server) { delete(s.Metadata, "registration_endpoint") }},
		"client credentials": {asClient(), func(s *oauthtest.Server) {
			delete(s.Metadata, "code_challenge_methods_supported")
			s.Metadata[methods] = []string{"client_secret_post"}
		}},
		"resource metadata at the path": {arrange: func(s *oauthtest.Server) { s.Challenge = "Bearer" }},
		"resource metadata at the root": {arrange: func(s *oauthtest.Server) {
			s.Challenge, s.ResourcePath, s.Resource["resource"] = "Bearer", "/.well-known/oauth-protected-resource", origin(s.URL)+"/"
		}},
		"OpenID, inserted": {arrange: func(s *oauthtest.Server) { s.MetadataPath = "/.well-known/openid-configuration/tenant" }},
		"OpenID, appended": {arrange: func(s *oauthtest.Server) { s.MetadataPath = "/tenant/.well-known/openid-configuration" }},
		"its own issuer, as in 2025-03-26": {arrange: func(s *oauthtest.Server) {
			s.Challenge, s.ResourcePath, s.MetadataPath = "Bearer", "", "/.well-known/oauth-authorization-server"
			s.Issuer = origin(s.URL)
			s.Metadata["issuer"] = s.Issuer
		}},
		"no iss, and none promised": {arrange: func(s *oauthtest.Server) {
			delete(s.Metadata, "authorization_response_iss_parameter_supported")
			s.Redirect = func(q url.Values) { q.Del("iss") }
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := protected(t)
			if c.arrange != nil {
				c.arrange(s)
			}
			mustLogIn(t, s, c.options)
			client := clientFor(t, s.URL)
			wantEcho(t, client, s.URL)
			s.Revoke(false)
			wantEcho(t, client, s.URL)
		})
	}
}

func TestLoginRefuses(t *testing.T) {
	for name, c := range map[string]struct {
		options Options
		arrange func(*oauthtest.Server)
		want    string
	}{
		"metadata of another issuer": {arrange: func(s *oauthtest.Server) { s.Metadata["issuer"] = s.Issuer + "2" }, want: "names the issuer"},
		"another resource":           {arrange: func(s *oauthtest.Server) { s.Resource["resource"] = s.URL + "2" }, want: "is about the resource"},
		"no PKCE":                    {arrange: func(s *oauthtest.Server) { s.Metadata["code_challenge_methods_supported"] = []string{"plain"} }, want: "S256"},
		"a script as an endpoint":    {arrange: func(s *oauthtest.Server) { s.Metadata["authorization_endpoint"] = "javascript:go()" }, want: "not an http"},
		"no registration":            {arrange: func(s *oauthtest.Server) { delete(s.Metadata, "registration_endpoint") }, want: "--client-id"},
		"no browser flow":            {arrange: func(s *oauthtest.Server) { s.Metadata["grant_types_supported"] = []string{"client_credentials"} }, want: "only client_credentials"},
		"a redirect with no iss":     {arrange: func(s *oauthtest.Server) { s.Redirect = func(q url.Values) { q.Del("iss") } }, want: "lacks the iss"},
		"a redirect from another issuer": {want: "redirect names the issuer", arrange: func(s *oauthtest.Server) {
			s.Redirect = func(q url.Values) { q.Set("iss", s.Issuer+"/"); q.Set("error", "unseen") }
		}},
		"a user who declines": {arrange: func(s *oauthtest.Server) { s.Redirect = func(q url.Values) { q.Set("error", "access_denied") } }, want: "access_denied"},
		"a wrong secret":      {options: Options{ClientID: oauthtest.ClientID, ClientSecret: "wrong", ClientCredentials: true}, want: "invalid_client"},
		"an unlisted issuer":  {options: Options{Issuer: "https://issuer.invalid"}, want: "does not name"},
		"a foreign redirect":  {options: Options{RedirectURI: "http://app.invalid:80/back"}, want: "loopback"},
		"a huge document":     {arrange: func(s *oauthtest.Server) { s.Resource["pad"] = strings.Repeat("x", MaxDocument) }, want: "over the limit"},
	} {
		t.Run(name, func(t *testing.T) {
			s, path := protected(t)
			if c.arrange != nil {
				c.arrange(s)
			}
			_, err := logIn(t, s, c.options)
			if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "unseen") {
				t.Errorf("got %v, want an error with %q", err, c.want)
			}
			if _, err := os.Stat(path); err == nil || len(s.Issued()) > 0 {
				t.Errorf("the store: %v; %d tokens were issued", err, len(s.Issued()))
			}
		})
	}
}

func TestOnlyALocalServerMayNamePlainHTTP(t *testing.T) {
	for _, c := range []struct {
		address     string
		local, want bool
	}{
		{"https://a.invalid/x", false, true}, {"http://a.invalid/x", true, false},
		{"http://127.0.0.1:1/x", true, true}, {"http://127.0.0.1:1/x", false, false}, {"file:///x", true, false},
	} {
		if err := checkSecure(c.address, c.local); (err == nil) != c.want {
			t.Errorf("%s from a local server %v: %v", c.address, c.local, err)
		}
	}
}

func TestAWrongStateDoesNotEndTheWait(t *testing.T) {
	s, _ := protected(t)
	free := httptest.NewServer(nil)
	free.Close()
	uri, stray := free.URL+"/back", make(chan int, 1)
	_, err := Login(t.Context(), http.DefaultTransport, s.URL, Options{RedirectURI: uri, Show: func(address string) {
		go func() {
			stray <- visit(uri + "?state=other&code=other&iss=" + url.QueryEscape(s.Issuer))
			visit(address)
		}()
	}})
	if err != nil || <-stray != http.StatusBadRequest || s.Requests()[0].Get("redirect_uri") != uri {
		t.Errorf("%v after %v", err, s.Requests())
	}
}

func TestScopes(t *testing.T) {
	for want, arrange := range map[string]func(*oauthtest.Server, *Options){
		"read":                func(*oauthtest.Server, *Options) {},
		"a b":                 func(s *oauthtest.Server, _ *Options) { s.Challenge += `, scope="a b"` },
		"x y z":               func(s *oauthtest.Server, o *Options) { s.Challenge += `, scope="a"`; o.Scopes = []string{"x y", "z"} },
		"read offline_access": func(s *oauthtest.Server, _ *Options) { s.Metadata["scopes_supported"] = []string{"offline_access"} },
		"ci":                  func(_ *oauthtest.Server, o *Options) { *o = asClient(); o.Scopes = []string{"ci"} },
	} {
		s, _ := protected(t)
		var o Options
		arrange(s, &o)
		mustLogIn(t, s, o)
		if got := s.Requests()[0].Get("scope"); got != want {
			t.Errorf("asked for %q, want %q", got, want)
		}
	}
}

func TestASecretStaysWithItsIssuer(t *testing.T) {
	s, _ := protected(t)
	mustLogIn(t, s, asClient())
	other := oauthtest.New(t, nil)
	other.Resource["resource"], s.Resource["authorization_servers"] = s.URL, []string{other.Issuer}
	if _, err := logIn(t, s, asClient()); err == nil || len(other.Requests()) > 0 {
		t.Fatalf("got %v, and the new issuer got %v", err, other.Requests())
	}
	o := asClient()
	o.Issuer = other.Issuer
	mustLogIn(t, s, o)
}

func TestADamagedStoreIsLeftAlone(t *testing.T) {
	for content, want := range map[string]string{
		"{\n\"logins\": hunter2":            "tokens.json:2: ",
		`{"mcpreelTokens":2,"logins":[]}`:   "upgrade",
		`{"name":"hunter2"}`:                "not a token store",
		`{"mcpreelTokens":1,"logins":null}`: "not a token store",
	} {
		s, path := protected(t)
		os.MkdirAll(filepath.Dir(path), 0o700)
		os.WriteFile(path, []byte(content), 0o600)
		_, loginErr := logIn(t, s, asClient())
		_, useErr := Transport(http.DefaultTransport, s.URL, nil)
		text := errors.Join(loginErr, useErr, errors.New("")).Error()
		if after, _ := os.ReadFile(path); strings.Count(text, want) != 2 || strings.Contains(text, "hunter2") || string(after) != content {
			t.Errorf("%q: got %q, and the file is now %q", content, text, after)
		}
	}
}

func TestCheck(t *testing.T) {
	for want, arrange := range map[string]func(*oauthtest.Server){
		"":                                  func(*oauthtest.Server) {},
		"auth-insecure-url":                 func(s *oauthtest.Server) { s.Metadata["token_endpoint"] = "http://issuer.invalid/token" },
		"auth-resource-metadata-unreadable": func(s *oauthtest.Server) { s.Resource["authorization_servers"] = s.Issuer },
		"auth-resource-mismatch":            func(s *oauthtest.Server) { delete(s.Resource, "resource") },
		"auth-no-authorization-server":      func(s *oauthtest.Server) { delete(s.Resource, "authorization_servers") },
		"auth-server-metadata-missing":      func(s *oauthtest.Server) { s.MetadataPath = "" },
		"auth-issuer-mismatch":              func(s *oauthtest.Server) { s.Metadata["issuer"] = s.Issuer + "/" },
		"auth-endpoint-missing":             func(s *oauthtest.Server) { delete(s.Metadata, "token_endpoint") },
		"auth-pkce-missing":                 func(s *oauthtest.Server) { delete(s.Metadata, "code_challenge_methods_supported") },
		"auth-challenge-missing":            func(s *oauthtest.Server) { s.Challenge = `Basic realm="Bearer"` },
		"auth-response-type-missing":        func(s *oauthtest.Server) { delete(s.Metadata, "response_types_supported") },
		"auth-iss-unsupported":              func(s *oauthtest.Server) { delete(s.Metadata, "authorization_response_iss_parameter_supported") },
		"auth-resource-metadata-missing auth-issuer-slash": func(s *oauthtest.Server) {
			s.Challenge, s.ResourcePath, s.MetadataPath = "Bearer", "", "/.well-known/oauth-authorization-server"
			s.Metadata["issuer"] = origin(s.URL) + "/"
		},
	} {
		s, _ := protected(t)
		arrange(s)
		findings, err := Check(t.Context(), http.DefaultTransport, s.URL, "")
		var got []string
		for _, f := range findings {
			if f.Level != "info" {
				got = append(got, f.Rule)
			}
		}
		if err != nil || !slices.Equal(got, strings.Fields(want)) || len(s.Requests()) > 0 {
			t.Errorf("got %v, %v; want %s", got, err, want)
		}
	}
}

func TestAServerThatNeedsNoLogin(t *testing.T) {
	s, _ := protected(t)
	open := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer open.Close()
	s.URL = open.URL
	if _, err := logIn(t, s, Options{}); err == nil || !strings.Contains(err.Error(), "asks for no login") {
		t.Errorf("login: %v", err)
	}
	if findings, err := Check(t.Context(), http.DefaultTransport, s.URL, ""); err != nil || len(findings) != 1 || findings[0].Rule != "auth-not-required" {
		t.Errorf("check: %v, %v", findings, err)
	}
}
