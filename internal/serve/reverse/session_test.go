package reverse

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/transport/sse"
	"github.com/mcpreel/mcpreel/proxy"
)

// sessionServer numbers its sessions, and answers a call with its session's
// number. Its GET stream has one notification, or on resuming an answer.
func sessionServer() http.HandlerFunc {
	var sessions atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m, id := jsonrpc.Split(body), r.Header.Get(revision.HeaderSession)
		switch {
		case id == "dead":
			http.Error(w, "no such session", 404)
		case r.Method == "DELETE":
		case r.Header.Get("Last-Event-ID") == "7":
			send(w, sse.ContentType, "data: "+answer+"\n\n")
		case r.Method == "GET":
			send(w, sse.ContentType, `data: {"jsonrpc":"2.0","method":"changed"}`+"\n\n")
		case m.Method == revision.Initialize:
			w.Header().Set(revision.HeaderSession, fmt.Sprint(sessions.Add(1)))
			send(w, "application/json", `{"jsonrpc":"2.0","id":0,"result":{}}`)
		case m.Params.Get("name").Is("later"):
			send(w, sse.ContentType, "id: 7\ndata:\n\n")
		default:
			send(w, "application/json", `{"jsonrpc":"2.0","id":1,"result":[`+id+`]}`)
		}
	}
}

func (r *rig) stillRecording() (sessions int) {
	c, err := cassette.Open(r.path)
	if err != nil {
		r.t.Fatal(err)
	}
	for _, s := range c.Sessions {
		if s.Recording() {
			sessions++
		}
	}
	return sessions
}

func TestEachHTTPSessionIsASession(t *testing.T) {
	r := newRig(t, "/mcp", sessionServer())
	r.do("POST", "/mcp", initialize)
	r.do("POST", "/mcp", initialize)
	r.do("POST", "/mcp", legacyCall("b"), revision.HeaderSession, "2")
	r.do("POST", "/mcp", modernCall("m"))
	r.do("POST", "/mcp", legacyCall("a"), revision.HeaderSession, "1")
	r.do("GET", "/mcp", "", revision.HeaderSession, "1")
	r.do("POST", "/mcp", legacyCall("later"), revision.HeaderSession, "2")
	r.do("GET", "/mcp", "", revision.HeaderSession, "2", "Last-Event-ID", "7")
	r.do("POST", "/mcp", legacyCall("older"), revision.HeaderSession, "99") // it began before the proxy did
	r.do("POST", "/mcp", legacyCall("x"), revision.HeaderSession, "dead")
	r.do("POST", "/mcp", modernCall("n"), revision.HeaderSession, "1")
	r.do("DELETE", "/mcp", "", revision.HeaderSession, "1")
	if open := r.stillRecording(); open != 3 {
		t.Errorf("%d sessions are open after one of 4 was deleted", open)
	}
	r.stop()
	r.expectRecorded("initialize {}; a +changed [1]", `initialize {}; b [2]; later {"n":1.0}`, "m []; x refused 404; n [1]", "older [99]")
}

func TestPastTheLimitTheIdlestSessionEnds(t *testing.T) {
	r := newRig(t, "/mcp", sessionServer())
	for range MaxSessions {
		r.do("POST", "/mcp", initialize)
	}
	r.do("POST", "/mcp", legacyCall("a"), revision.HeaderSession, "1")
	r.do("POST", "/mcp", initialize)
	r.do("POST", "/mcp", legacyCall("b"), revision.HeaderSession, "2")
	r.do("POST", "/mcp", legacyCall("c"), revision.HeaderSession, "1")
	r.stop()
	if got := strings.Join(r.recorded(), "\n") + "\n"; !strings.Contains(got, "initialize {}; a [1]; c [1]\n") || !strings.Contains(got, "\nb [2]\n") {
		t.Errorf("recorded\n%s", got)
	}
}

func TestWhenTheClientDisconnectsTheUpstreamRequestIsCancelled(t *testing.T) {
	cancelled := make(chan bool)
	r := newRig(t, "/mcp", func(w http.ResponseWriter, r *http.Request) {
		relayed(nil, "Content-Type", sse.ContentType)(w, r)
		close(cancelled)
	})
	r.open("POST", "/mcp", modernCall("a")).Body.Close()
	<-cancelled
	r.stop()
	r.expectRecorded("a cancelled")
}

func TestARedirectKeepsTheClientOnTheProxy(t *testing.T) {
	for _, location := range []string{"/mcp/", "http://HOST/mcp/", "//HOST/v2?x=1", "v2"} {
		r := newRig(t, "/mcp", func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/mcp" {
				w.Header().Set("Location", strings.Replace(location, "HOST", r.Host, 1))
				w.WriteHeader(307)
			} else if body, _ := io.ReadAll(r.Body); string(body) == modernCall("a") {
				send(w, "application/json", answer)
			}
		})
		if resp, body := r.do("POST", "/mcp", modernCall("a")); body != answer || "http://"+resp.Request.URL.Host != r.url {
			t.Errorf("%s: got %q from %s", location, body, resp.Request.URL)
		}
		r.do("POST", "/mcp", `{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}`)
		r.stop()
		r.expectRecorded(`a + {"n":1.0}`) // the call once, and the client's notification once
	}
}

func TestACookieIsGivenInAFormThatComesBackToTheListener(t *testing.T) {
	r := newRig(t, "/mcp", func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Set-Cookie"] = []string{"lb=secure; Domain=example.com; Path=/; Secure; SameSite=None; HttpOnly", "plain=1;path=/"}
		send(w, "application/json", answer)
	})
	resp, _ := r.do("POST", "/mcp", modernCall("a"))
	if got := strings.Join(resp.Header["Set-Cookie"], " | "); got != "lb=secure; Path=/; HttpOnly | plain=1;path=/" {
		t.Errorf("got %q", got)
	}
}

func TestARedirectToAnotherOriginPassesWithAWarning(t *testing.T) {
	other := newRig(t, "/mcp", sessionServer())
	r := newRig(t, "/mcp", http.RedirectHandler(other.upstream+"/mcp", http.StatusTemporaryRedirect).ServeHTTP)
	if resp, _ := r.do("POST", "/mcp", initialize); resp.Request.URL.String() != other.upstream+"/mcp" || r.warned("another origin") != 1 {
		t.Errorf("ended at %s, warnings %q", resp.Request.URL, r.warnings)
	}
}

func TestLegacySSE(t *testing.T) {
	for endpoint, want := range map[string]string{
		"/messages?b=2&a=1":            "/messages?b=2&a=1",
		"?sessionid=1":                 "?sessionid=1",
		"UPSTREAM/messages?a=1":        "PROXY/messages?a=1",
		"http://localhost:PORT/m/?a=1": "PROXY/m/?a=1",
	} {
		pieces := make(chan string)
		r := newRig(t, "/sse", func(w http.ResponseWriter, r *http.Request) {
			if r.Method == "GET" {
				relayed(pieces, "Content-Type", sse.ContentType)(w, r)
				return
			}
			pieces <- "event: message\ndata: " + answer + "\n\n"
			w.WriteHeader(202)
		})
		addresses := strings.NewReplacer("UPSTREAM", r.upstream, "PROXY", r.url, "PORT", r.upstream[strings.LastIndex(r.upstream, ":")+1:])
		endpoint, want = addresses.Replace(endpoint), addresses.Replace(want)
		stream := r.open("GET", "/sse", "")
		pieces <- ": hello\n\n"
		r.expectBytes(stream, ": hello\n\n")
		pieces <- "event: endpoint\r\ndata: " + endpoint[:6]
		pieces <- endpoint[6:] + "\r\n\r\n"
		r.expectBytes(stream, "event: endpoint\r\ndata: "+want+"\r\n\r\n")
		to, _ := stream.Request.URL.Parse(want)
		r.do("POST", to.Path+"?"+to.Query().Encode(), legacyCall("a"))
		r.expectBytes(stream, "event: message\ndata: "+answer+"\n\n")
		r.expectRecorded(`a {"n":1.0}`)
		close(pieces)
		if io.Copy(io.Discard, stream.Body); r.stillRecording() != 0 {
			t.Errorf("%s: the session outlives its stream", endpoint)
		}
	}
}

func TestSameServer(t *testing.T) {
	for pair, want := range map[string]bool{
		"https://A.example:443/x https://a.example":     true,
		"http://a.example/mcp/ https://a.example":       true,
		"http://0.0.0.0:81 http://localhost:81":         true,
		"https://a.example http://a.example":            false,
		"https://a.example:8443 https://a.example":      false,
		"https://b.a.example https://a.example":         false,
		"http://localhost:82 http://127.0.0.1:81":       false,
		"http://localhost:81 http://a.example:81":       false,
		"https://a.example@b.example https://a.example": false,
	} {
		given, upstream, _ := strings.Cut(pair, " ")
		a, _ := url.Parse(given)
		b, _ := url.Parse(upstream)
		if SameServer(a, b) != want {
			t.Errorf("%s: want %v", pair, want)
		}
	}
}

func TestAnErrorUnder400IsARefusalOnlyIfItIsAboutTheTransport(t *testing.T) {
	r := newRig(t, "/mcp", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		io.WriteString(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32602,"message":"no"}}`)
	})
	r.do("POST", "/mcp", legacyCall("bad-argument"), revision.HeaderVersion, revision.LatestLegacy)
	r.do("POST", "/mcp", legacyCall("no-meta"), revision.HeaderVersion, revision.Latest)
	r.expectRecorded("bad-argument -32602 400; no-meta -32602 refused 400")
}

// Only the order of events is checked, to the millisecond that a cassette keeps.
func TestATimedInitializeSpansTheServersWork(t *testing.T) {
	for _, session := range []string{"1", ""} {
		work := make(chan time.Time, 2)
		upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			work <- time.Now()
			sha256.Sum256(make([]byte, 16<<20))
			work <- time.Now()
			w.Header().Set(revision.HeaderSession, session)
			send(w, "application/json", `{"jsonrpc":"2.0","id":0,"result":{}}`)
		}))
		t.Cleanup(upstream.Close)
		r := newRigWith(t, upstream.URL, "/mcp", proxy.RecordOptions{Timing: true})
		r.do("POST", "/mcp", initialize)
		r.stop()
		c, err := cassette.Open(r.path)
		if err != nil {
			t.Fatal(err)
		}
		s, e := c.Sessions[0], c.Sessions[0].Exchanges[0]
		const rounding = 2 * time.Millisecond
		events := []time.Time{s.Started, e.At, <-work, <-work, e.At.Add(e.Duration + rounding)}
		if !slices.IsSortedFunc(events, time.Time.Compare) {
			t.Errorf("session %q: its start, the request, the server's work and the answer are out of order: %v", session, events)
		}
	}
}

func TestARedeliveredEventIsRecordedOnce(t *testing.T) {
	event := func(id int, method string) string {
		return fmt.Sprintf("id: %d\ndata: {\"jsonrpc\":\"2.0\",\"method\":%q}\n\n", id, method)
	}
	resumed := event(2, "b") + event(3, "b") + "id: 4\ndata: " + answer + "\n\n"
	r := newRig(t, "/mcp", func(w http.ResponseWriter, r *http.Request) {
		if r.Method == "POST" {
			send(w, sse.ContentType, event(1, "a")+event(2, "b"))
		} else {
			send(w, sse.ContentType, resumed)
		}
	})
	r.do("POST", "/mcp", legacyCall("slow"), revision.HeaderSession, "1")
	if _, got := r.do("GET", "/mcp", "", revision.HeaderSession, "1", "Last-Event-ID", "1"); got != resumed {
		t.Errorf("the client got %q", got)
	}
	r.expectRecorded(`slow +a +b +b {"n":1.0}`)
}

func TestMCPRequestsToAnotherPathAreReported(t *testing.T) {
	r := newRig(t, "", sessionServer())
	r.do("POST", "/register", "{}", "Accept", "application/json")
	before := r.warned("another path")
	r.do("POST", "/mcp", initialize)
	r.do("POST", "/mcp", initialize)
	if r.expectRecorded(); before != 0 || r.warned("another path") != 1 {
		t.Errorf("warned %q", r.warnings)
	}
}
