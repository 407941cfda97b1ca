package oauth

import (
	"errors"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpreel/mcpreel/internal/transport/oauth/oauthtest"
)

func clientFor(t *testing.T, serverURL string) *http.Client {
	t.Helper()
	transport, err := Transport(http.DefaultTransport, serverURL, nil)
	if err != nil {
		t.Fatal(err)
	}
	return &http.Client{Transport: transport}
}

// echo posts a body that can be read only once, as a proxy's can.
func echo(client *http.Client, address string) (string, error) {
	response, err := client.Post(address, "text/plain", io.MultiReader(strings.NewReader("hello")))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func wantEcho(t *testing.T, client *http.Client, address string) {
	t.Helper()
	if got, err := echo(client, address); got != "hello" {
		t.Errorf("%s: got %q, %v", address, got, err)
	}
}

func lapse(t *testing.T, path, key string) {
	err := store(path).update(t.Context(), func(all logins) error {
		l := all[key]
		l.Expiry = time.Now().Add(-time.Hour)
		all[key] = l
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestManyClientsRefreshOnce(t *testing.T) {
	s, path := protected(t)
	mustLogIn(t, s, Options{})
	lapse(t, path, s.URL)
	before := len(s.Requests())
	var all sync.WaitGroup
	var clients []*http.Client
	for range 8 {
		clients = append(clients, clientFor(t, s.URL))
	}
	for _, client := range slices.Concat(clients, clients) {
		all.Go(func() { wantEcho(t, client, s.URL) })
	}
	all.Wait()
	if got := s.Requests()[before:]; len(got) != 1 || got[0].Get("grant_type") != "refresh_token" {
		t.Errorf("want one refresh, got %v", got)
	}
}

func TestEveryCredentialIsLearned(t *testing.T) {
	s, _ := protected(t)
	mustLogIn(t, s, confidential)
	var learned []string
	transport, _ := Transport(http.DefaultTransport, s.URL, func(secret string) { learned = append(learned, secret) })
	s.Revoke(false)
	wantEcho(t, &http.Client{Transport: transport}, s.URL)
	for _, secret := range append(s.Issued(), oauthtest.ClientSecret) {
		if !slices.Contains(learned, secret) {
			t.Errorf("%s was not learned", secret)
		}
	}
}

func TestADeadLoginSaysSoAndANewOneIsPickedUp(t *testing.T) {
	for _, noRefresh := range []bool{false, true} {
		s, _ := protected(t)
		s.NoRefresh = noRefresh
		if result, err := logIn(t, s, Options{}); err != nil || result.Lapses != noRefresh {
			t.Fatal(result, err)
		}
		client := clientFor(t, s.URL)
		s.Revoke(true)
		_, err := echo(client, s.URL)
		if !errors.Is(err, ErrExpired) || !strings.Contains(err.Error(), "mcpreel login "+s.URL) {
			t.Fatalf("got %v", err)
		}
		if slices.ContainsFunc(s.Issued(), func(token string) bool { return strings.Contains(err.Error(), token) }) {
			t.Errorf("a token is in %q", err)
		}
		mustLogIn(t, s, Options{})
		wantEcho(t, client, s.URL)
	}
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestATokenGoesOnlyToItsResource(t *testing.T) {
	s, _ := protected(t)
	mustLogIn(t, s, Options{})
	var sent string
	base := transportFunc(func(r *http.Request) (*http.Response, error) {
		sent = r.Header.Get("Authorization")
		return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody, Header: http.Header{"Content-Type": {"text/event-stream"}}}, nil
	})
	check := func(server, method, address, own string, want bool) {
		t.Helper()
		transport, _ := Transport(base, server, nil)
		if method == "SSE" {
			(&http.Client{Transport: transport}).Get(server)
			method = http.MethodPost
		}
		request, _ := http.NewRequest(method, address, nil)
		request.Header.Set("Authorization", own)
		transport.RoundTrip(request)
		if got := sent != own; got != want {
			t.Errorf("server %s, %s %s: sent %q", server, method, address, sent)
		}
	}
	check(s.URL+"/?a=b", "POST", s.URL+"/?a=b", "", true)
	check(s.URL+"/below", "POST", s.URL+"/below", "", true)
	check(s.URL, "SSE", origin(s.URL)+"/messages", "", true)
	check(s.URL, "POST", s.URL, "Bearer own", false)
	check(s.URL+"2", "POST", s.URL+"2", "", false)
	check(s.URL, "POST", s.URL+"/../other", "", false)
	check(s.URL, "SSE", origin(s.Issuer)+"/mcp", "", false)
}

func TestTheStoreIsPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no file modes")
	}
	s, path := protected(t)
	for _, when := range []string{"new", "was readable by all"} {
		mustLogIn(t, s, asClient())
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", when, info.Mode(), err)
		}
		os.Chmod(path, 0o644)
	}
}

var challenges = map[string]map[string]string{
	``:                        nil,
	`Basic realm="Bearer a"`:  nil,
	`bearer`:                  {},
	`Bearer Scope = a , b=""`: {"scope": "a", "b": ""},
	`Negotiate YQ==, Bearer error="a, \"b\"",scope="x y", DPoP scope="z"`: {"error": `a, "b"`, "scope": "x y"},
}

func TestBearerChallenge(t *testing.T) {
	for text, want := range challenges {
		if got := bearerChallenge(http.Header{"Www-Authenticate": {text}}); !maps.Equal(got, want) || (got == nil) != (want == nil) {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}

func FuzzBearerChallenge(f *testing.F) {
	for text := range challenges {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		bearerChallenge(http.Header{"Www-Authenticate": {text}})
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text)
		if got := bearerChallenge(http.Header{"Www-Authenticate": {`Bearer scope="` + quoted + `"`}}); got["scope"] != text {
			t.Errorf("%q came back as %q", text, got)
		}
	})
}

func TestAFileInPlaceOfTheStoresFolderMeansNoLogin(t *testing.T) {
	s, path := protected(t)
	os.WriteFile(filepath.Dir(path), nil, 0o600)
	if transport, err := Transport(http.DefaultTransport, s.URL, nil); transport != http.DefaultTransport {
		t.Errorf("got %v, %v", transport, err)
	}
	if _, err := logIn(t, s, Options{}); err == nil || !strings.Contains(err.Error(), EnvTokenFile) {
		t.Errorf("login: %v", err)
	}
}
