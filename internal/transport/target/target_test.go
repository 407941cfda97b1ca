package target

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/transport/oauth"
	"github.com/mcpreel/mcpreel/normalize"
)

const secret = "Zq81" + "hushHUSH0042"

func TestHeaderFlags(t *testing.T) {
	t.Setenv("KEY", secret+"\n")
	t.Setenv("NESTED", "${KEY}")
	spec := Spec{Header: http.Header{"x-kept": {"1"}, "x-a": {"old"}}}
	err := HeaderFlags{
		Lines:     []string{"x-a: one, two", "X-A:b:c", "X-B: $KEY $${KEY} <${NESTED}>", "X-Empty:"},
		FromEnv:   []string{"X-Key=KEY"},
		BearerEnv: "KEY",
	}.Apply(&spec)
	want := http.Header{
		"X-Kept": {"1"}, "X-A": {"one, two", "b:c"}, "X-B": {"$KEY ${KEY} <${KEY}>"}, "X-Empty": {""},
		"X-Key": {secret}, "Authorization": {"Bearer " + secret},
	}
	if err != nil || !reflect.DeepEqual(spec.Header, want) {
		t.Errorf("got %v, %v", spec.Header, err)
	}
}

func TestBadHeaderFlagsNeverQuoteAValue(t *testing.T) {
	t.Setenv("KEY", secret)
	for want, flags := range map[string]HeaderFlags{
		"'Name: value'":         {Lines: []string{"Bearer " + secret}},
		"UNSET, which is empty": {Lines: []string{"A: ${UNSET}"}},
		"is not ${NAME}":        {Lines: []string{"A: ${" + secret}},
		"holds a line end":      {Lines: []string{"A: " + secret + "\r\nB: c"}},
		"X-Api-Key=MY_KEY":      {FromEnv: []string{secret}},
		"not its value":         {BearerEnv: "a-" + secret},
		"--bearer-env needs":    {BearerEnv: secret},
		"both set Authoriz":     {BearerEnv: "KEY", Lines: []string{"authorization: " + secret}},
	} {
		if err := flags.Apply(&Spec{}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// ping sends one request, and returns the answer.
func ping(t *testing.T, target *Target) string {
	t.Helper()
	t.Setenv(oauth.EnvTokenFile, filepath.Join(t.TempDir(), "none"))
	var answer string
	conn, err := target.Dial(t.Context(), func(f link.Frame) { answer = string(f.Data) })
	if err != nil {
		t.Fatal(err)
	}
	conn.Send([]byte(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	conn.Close()
	return answer
}

func echoCredentials(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Set-Cookie", "sid=c00kie"+"Value77Xy; Path=/")
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,"result":{"saw":"[%s%s%s]"}}`, r.Header.Get("Authorization"), r.Header.Get("X-Api-Key"), r.Header.Get("Referer"))
}

func TestCredentialsFollowARedirectOnlyWithinTheirOrigin(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(echoCredentials))
	defer other.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/near":
			http.Redirect(w, r, "/mcp/", http.StatusTemporaryRedirect)
		case "/far":
			http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
		default:
			echoCredentials(w, r)
		}
	}))
	defer server.Close()
	for path, want := range map[string]string{"/near": "[Basic dTpw" + secret + "]", "/far": "[]"} {
		target, err := New(Spec{URL: strings.Replace(server.URL, "//", "//u:p@", 1) + path, Header: http.Header{"X-Api-Key": {secret}}}, &normalize.Normalizer{})
		if err != nil {
			t.Fatal(err)
		}
		if got := ping(t, target); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

func TestTeach(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(echoCredentials))
	defer server.Close()
	n, _ := normalize.New(normalize.Rules{})
	remote, _ := New(Spec{URL: server.URL + "?api_key=q" + secret[1:], Header: http.Header{"X-Api-Key": {"h" + secret[1:]}}}, n)
	local, _ := New(Spec{Args: []string{"db", "--password", "a" + secret[1:]}, Env: []string{"API_TOKEN=e" + secret[1:]}}, n)
	ping(t, remote)
	for _, value := range []string{"q" + secret[1:], "h" + secret[1:], "a" + secret[1:], "e" + secret[1:], "c00kie" + "Value77Xy"} {
		if got := n.ScrubText("saw " + value); !strings.HasPrefix(got, "saw <redacted:") {
			t.Errorf("got %q", got)
		}
	}
	if remote.String() != server.URL || local.String() != "db" {
		t.Errorf("named %s and %s", remote, local)
	}
}

func TestCAFile(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(echoCredentials))
	defer server.Close()
	file, err := os.Create(filepath.Join(t.TempDir(), "ca.pem"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	io.WriteString(file, "a comment\n")
	if _, err := New(Spec{URL: server.URL, CAFile: file.Name()}, &normalize.Normalizer{}); err == nil || !strings.Contains(err.Error(), "no certificate") {
		t.Errorf("with no certificate: %v", err)
	}
	pem.Encode(file, &pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	target, err := New(Spec{URL: server.URL, CAFile: file.Name()}, &normalize.Normalizer{})
	if err != nil {
		t.Fatal(err)
	}
	if got := ping(t, target); !strings.Contains(got, "saw") {
		t.Errorf("got %s", got)
	}
}

func TestTheUsersCookiesGoBesideTheServers(t *testing.T) {
	r, _ := http.NewRequest("POST", "http://localhost/", nil)
	r.Header.Set("Cookie", "lb=b; sid=new")
	if addCookies(r, []string{"sid=old; lang=en", "x=1"}); r.Header.Get("Cookie") != "lb=b; sid=new; lang=en; x=1" {
		t.Errorf("sent %q", r.Header["Cookie"])
	}
}
