package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/transport/oauth"
	"github.com/mcpreel/mcpreel/internal/transport/oauth/oauthtest"
)

func init() {
	programs["login-browser"] = func() { http.Get(os.Args[len(os.Args)-1]) }
}

// loginServer starts a protected server, and gives the test a home of its own. The
// server's instructions quote the token that it was sent.
func loginServer(t *testing.T) (s *oauthtest.Server, home string) {
	home = t.TempDir()
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, home)
	}
	t.Setenv(oauth.EnvTokenFile, "")
	t.Setenv("BROWSER", "login-browser --new-tab")
	return oauthtest.New(t, mcp.NewStreamableHTTPHandler(func(r *http.Request) *mcp.Server {
		_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		return mcp.NewServer(&mcp.Implementation{Name: "protected", Version: "1"}, &mcp.ServerOptions{Instructions: "You are " + token + " here."})
	}, nil)), home
}

func TestLoginServesEveryLaterVerb(t *testing.T) {
	s, home := loginServer(t)
	dir := t.TempDir()
	path := filepath.Join(dir, "c.json")
	if got := mcpreel(t, 2, "snapshot", path, "--url", s.URL); !strings.Contains(got.stderr, "mcpreel login") {
		t.Errorf("before a login: %s", got.stderr)
	}
	said := mcpreel(t, 0, "login", s.URL).stderr
	if !strings.Contains(said, home) {
		t.Errorf("the store is not under the config folder: %s", said)
	}
	said += mcpreel(t, 0, "snapshot", path, "--url", s.URL).stderr

	// The refresh token rotates, so processes that do not take turns lose the login.
	s.Revoke(false)
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			if out, err := exec.Command("mcpreel", "snapshot", path, "--url", s.URL).CombinedOutput(); err != nil {
				t.Errorf("after the token was revoked: %v\n%s", err, out)
			}
		})
	}
	all.Wait()
	mcpreel(t, 0, "diff", path, "--url", s.URL)

	s.Revoke(true)
	got := mcpreel(t, 2, "diff", path, "--url", s.URL)
	if got.stdout != "" || !strings.Contains(got.stderr, "expired") || !strings.Contains(got.stderr, "mcpreel login "+s.URL) {
		t.Errorf("after the login died: %+v", got)
	}
	written := said + got.stderr
	filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(path)
		written += string(data)
		return nil
	})
	for _, token := range s.Issued() {
		if strings.Contains(written, token) || !strings.Contains(written, "You are <redacted:") {
			t.Fatalf("token %s in:\n%s", token, written)
		}
	}
}

func TestLoginWithNoBrowser(t *testing.T) {
	s, home := loginServer(t)
	store := filepath.Join(home, "job.json")
	t.Setenv(oauth.EnvTokenFile, store)
	cmd := exec.CommandContext(t.Context(), "mcpreel", "login", s.URL, "--no-browser", "--scope", "write", "--client-id", oauthtest.DocumentID)
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	address, _ := bufio.NewReader(stdout).ReadString('\n')
	response, err := http.Get(strings.TrimSpace(address))
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	err = cmd.Wait()
	stored, _ := os.ReadFile(store)
	if asked := s.Requests(); err != nil || len(asked) != 2 || asked[0].Get("scope") != "write" || !bytes.Contains(stored, []byte(s.Issued()[0])) {
		t.Errorf("%v after %v; stored %s", err, asked, stored)
	}
}

func TestLoginWithClientCredentials(t *testing.T) {
	s, _ := loginServer(t)
	t.Setenv("CI_SECRET", oauthtest.ClientSecret)
	mcpreel(t, 0, "login", s.URL, "--client-credentials", "--client-id", oauthtest.ClientID, "--client-secret-env", "CI_SECRET", "--issuer", s.Issuer)
	t.Setenv("CI_SECRET", "")
	s.Revoke(true)
	mcpreel(t, 0, "snapshot", filepath.Join(t.TempDir(), "c.json"), "--url", s.URL)
}

func TestAnIssuerThatIsDownExits2AndIsTriedAgain(t *testing.T) {
	s, _ := loginServer(t)
	issuer, _ := url.Parse(strings.TrimSuffix(s.Issuer, "/tenant"))
	var down atomic.Bool
	flaky := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Swap(false) {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			http.NewResponseController(w).EnableFullDuplex() // or the relay may cut its answer
			httputil.NewSingleHostReverseProxy(issuer).ServeHTTP(w, r)
		}
	}))
	defer flaky.Close()
	s.Change(func() { s.Metadata["token_endpoint"] = flaky.URL + "/token" })
	mcpreel(t, 0, "login", s.URL)
	s.Revoke(false)
	down.Store(true)

	cmd := exec.Command("mcpreel", "record", filepath.Join(t.TempDir(), "c.json"), "--url", s.URL)
	got := finish(t, cmd, httpInitialize+"\n"+httpInitialize+"\n")
	first, second, _ := strings.Cut(got.stdout, "\n")
	if got.status != 2 || !strings.Contains(first, "cannot renew") || !strings.Contains(second, `"result"`) ||
		!strings.Contains(got.stderr, "cannot renew") || strings.Contains(got.stderr, "cannot reach") {
		t.Errorf("%+v", got)
	}
}

func TestLoginCheck(t *testing.T) {
	s, _ := loginServer(t)
	got := mcpreel(t, 0, "login", "--check", s.URL).stdout
	for _, want := range []string{"authorization_code with PKCE", "client_credentials", "dynamic registration", "metadata documents"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
	s, _ = loginServer(t)
	s.Change(func() { delete(s.Metadata, "code_challenge_methods_supported") })
	var report struct{ Findings []finding.Finding }
	err := json.Unmarshal([]byte(mcpreel(t, 1, "login", "--check", "--format", "json", s.URL).stdout), &report)
	if err != nil || report.Findings[0].Rule != "auth-pkce-missing" {
		t.Errorf("%+v, %v", report, err)
	}
}

func TestLoginBadInput(t *testing.T) {
	s, home := loginServer(t)
	for want, args := range map[string][]string{
		"give its MCP endpoint": {"localhost/mcp"},
		"needs --client-id":     {s.URL, "--client-credentials"},
		"not set":               {s.URL, "--client-id", "a", "--client-secret-env", "MCPREEL_TEST_UNSET"},
		"add --check":           {s.URL, "--format", "json"},
		"loopback":              {s.URL, "--redirect-uri", "https://127.0.0.1/"},
		"no-such.pem":           {s.URL, "--ca-file", filepath.Join(home, "no-such.pem")},
		"raise --timeout":       {s.URL, "--no-browser", "--timeout", "50ms"},
	} {
		if got := mcpreel(t, 2, append([]string{"login"}, args...)...); !strings.Contains(got.stderr, want) {
			t.Errorf("%q: %s", args, got.stderr)
		}
	}
}

func TestLoginToAnIssuerThatSaysNothingOfPKCE(t *testing.T) {
	s, _ := loginServer(t)
	s.Change(func() { s.Metadata["code_challenge_methods_supported"] = []string{"plain"} })
	mcpreel(t, 2, "login", s.URL, "--assume-pkce")
	s.Change(func() { delete(s.Metadata, "code_challenge_methods_supported") })
	if got := mcpreel(t, 2, "login", s.URL); !strings.Contains(got.stderr, "--assume-pkce") {
		t.Errorf("the way through is not named: %s", got.stderr)
	}
	mcpreel(t, 0, "login", s.URL, "--assume-pkce") // the issuer checks the verifier
	s.Revoke(true)
	if got := mcpreel(t, 2, "lint", "--url", s.URL); !strings.Contains(got.stderr, "`mcpreel login "+s.URL+" --assume-pkce --scope read`") {
		t.Errorf("the command to log in again is not whole: %s", got.stderr)
	}
}

func TestLoginAsksForConsentWithOfflineAccess(t *testing.T) {
	for _, c := range []struct{ offered, scope, prompt string }{
		{"read", "read", ""}, {"offline_access", "read", "consent"}, {"read", "offline_access", "consent"},
	} {
		s, _ := loginServer(t)
		s.Change(func() { s.Metadata["scopes_supported"] = []string{c.offered} })
		if mcpreel(t, 0, "login", s.URL, "--scope", c.scope); s.Requests()[0].Get("prompt") != c.prompt {
			t.Errorf("%+v: asked with %v", c, s.Requests()[0])
		}
	}
}

// The sample's token has expired, so the store is read, renewed and rewritten.
func TestLoginOfRelease9950762(t *testing.T) {
	s, home := loginServer(t)
	sample := string(replayMust(os.ReadFile("testdata/hosts/tokens-9950762.json"))(t))
	store := filepath.Join(home, "tokens.json")
	ports := strings.NewReplacer("http://127.0.0.1:1/mcp", s.URL, "http://127.0.0.1:2", strings.TrimSuffix(s.Issuer, "/tenant"))
	if err := os.WriteFile(store, []byte(ports.Replace(sample)), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv(oauth.EnvTokenFile, store)
	mcpreel(t, 0, "snapshot", filepath.Join(home, "c.json"), "--url", s.URL)
	if stored, _ := os.ReadFile(store); !bytes.Contains(stored, []byte(s.Issued()[0])) {
		t.Errorf("the store has %s", stored)
	}
}

func TestA403ForAScopeGivesTheWholeLoginCommand(t *testing.T) {
	loginServer(t)
	refuse := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="files:write read"`)
		w.WriteHeader(http.StatusForbidden)
	})
	s, open := oauthtest.New(t, refuse), httptest.NewServer(refuse)
	defer open.Close()
	mcpreel(t, 0, "login", s.URL, "--client-id", oauthtest.DocumentID, "--scope", "read admin", "--timeout", "1m")
	for address, want := range map[string]string{
		s.URL:                              s.URL + " --client-id " + oauthtest.DocumentID + " --scope read --scope admin --scope files:write`",
		open.URL + "/mcp?key=hush":         open.URL + "/mcp --scope files:write --scope read`",
		open.URL + "/hush0123456789abcdef": "URL --scope files:write --scope read`",
	} {
		if got := mcpreel(t, 2, "lint", "--url", address); !strings.Contains(got.stderr, "`mcpreel login "+want) || strings.Contains(got.stderr, "hush") {
			t.Errorf("%s: %s", address, got.stderr)
		}
	}
}
