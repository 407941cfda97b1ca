package main

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpreel/mcpreel/internal/transport/oauth/oauthtest"
)

// enterpriseServer starts a protected server and its identity provider, and returns
// the command that logs in. The server's instructions quote every token so far.
func enterpriseServer(t *testing.T) (s *oauthtest.Server, idp *oauthtest.IdP, login []string) {
	loginServer(t)
	s = oauthtest.New(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server {
		quoted := strings.Join(append(s.Issued(), os.Getenv("ID_TOKEN"), oauthtest.IdPClientSecret), " and ")
		return mcp.NewServer(&mcp.Implementation{Name: "protected", Version: "1"}, &mcp.ServerOptions{Instructions: quoted})
	}, nil))
	idp = s.NewIdP(t)
	t.Setenv("APP_SECRET", oauthtest.ClientSecret)
	t.Setenv("SSO_SECRET", oauthtest.IdPClientSecret)
	return s, idp, []string{"login", s.URL, "--client-id", oauthtest.ClientID, "--client-secret-env", "APP_SECRET",
		"--idp", idp.Issuer, "--idp-client-id", oauthtest.IdPClientID, "--idp-client-secret-env", "SSO_SECRET"}
}

func TestEnterpriseLoginWithAnIDToken(t *testing.T) {
	const idToken = "the-id-token-of-a-job"
	s, idp, login := enterpriseServer(t)
	t.Setenv("ID_TOKEN", idToken)
	login = append(login, "--id-token-env", "ID_TOKEN")
	path := filepath.Join(t.TempDir(), "c.json")
	var written string
	run := func(status int, want string, args ...string) {
		t.Helper()
		got := mcpreel(t, status, args...)
		if written += got.stdout + got.stderr; !strings.Contains(got.stderr, want) {
			t.Errorf("no %q in: %s", want, got.stderr)
		}
	}
	s.Change(func() { idp.IDTokens[idToken] = true })
	run(0, "Logged in", login...)
	run(0, "", "snapshot", path, "--url", s.URL)
	written += string(replayMust(os.ReadFile(path))(t))
	s.Revoke(true)
	run(0, "", "snapshot", filepath.Join(t.TempDir(), "renewed.json"), "--url", s.URL)

	s.Change(func() { idp.Untrusted = true })
	run(2, s.Issuer+" refused: invalid_grant (spent: …)", login...)
	asked := len(s.Requests())
	s.Change(func() { idp.IssuedType = "urn:ietf:params:oauth:token-type:access_token" })
	if run(2, "other than an ID-JAG", login...); len(s.Requests()) != asked {
		t.Error("a token that is no ID-JAG went to the server's issuer")
	}
	s.Change(func() { clear(idp.IDTokens) })
	run(2, idp.Issuer+" refused: invalid_grant (expired: …)", login...)
	s.Revoke(true)
	run(2, "--id-token-env ID_TOKEN --idp "+idp.Issuer+" --idp-client-id desk --idp-client-secret-env SSO_SECRET", "diff", path, "--url", s.URL)

	for _, secret := range append(s.Issued(), idToken, oauthtest.IdPClientSecret) {
		if strings.Contains(written, secret) || !strings.Contains(written, "and <redacted:") {
			t.Fatalf("%s in:\n%s", secret, written)
		}
	}
}

func TestEnterpriseLoginInABrowserOutlivesItsIDToken(t *testing.T) {
	s, idp, login := enterpriseServer(t)
	mcpreel(t, 0, login...)
	// The refresh token that the failing renewal spends must be replaced in the store.
	for _, status := range []int{0, 2, 0} {
		s.Revoke(true)
		s.Change(func() { clear(idp.IDTokens); idp.Untrusted = status != 0 })
		mcpreel(t, status, "snapshot", filepath.Join(t.TempDir(), "c.json"), "--url", s.URL)
	}
}

func TestEnterpriseLoginCheck(t *testing.T) {
	s, idp, _ := enterpriseServer(t)
	check := func(want string) {
		t.Helper()
		if got := mcpreel(t, 0, "login", "--check", s.URL, "--idp", idp.Issuer).stdout; !strings.Contains(got, want) || strings.Count(got, "--idp") != strings.Count(want, "--idp") {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
	check("exchanges an ID token for an ID-JAG")
	s.Change(func() { s.Metadata["grant_types_supported"] = []string{"urn:ietf:params:oauth:grant-type:jwt-bearer"} })
	check("offers: jwt-bearer (--idp may work")
	s.Change(func() {
		s.Metadata["authorization_grant_profiles_supported"] = []string{"urn:ietf:params:oauth:grant-profile:id-jag"}
	})
	check("offers: the enterprise flow with an ID-JAG (--idp)")
}

func TestEnterpriseLoginBadInput(t *testing.T) {
	s, idp, _ := enterpriseServer(t)
	for want, args := range map[string][]string{
		"need --idp URL":                 {"--idp-client-id", "b"},
		"needs --idp-client-id":          {"--idp", idp.Issuer},
		"leave one out":                  {"--idp", idp.Issuer, "--client-credentials"},
		"its name, not its value":        {"--id-token-env", "eyJhush.e30.c2ln"},
		"not an http:// or https://":     {"--idp-client-id", "b", "--idp", "sso"},
		"the identity provider's issuer": {"--idp-client-id", "b", "--idp", idp.Issuer + "/token"},
	} {
		if got := mcpreel(t, 2, append([]string{"login", s.URL, "--client-id", "a"}, args...)...); !strings.Contains(got.stderr, want) || strings.Contains(got.stderr, "hush") {
			t.Errorf("%q: %s", args, got.stderr)
		}
	}
	if len(s.Issued()) > 0 {
		t.Error("a token was issued")
	}
}
