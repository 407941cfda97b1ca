package httpclient

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/transport/sse"
)

// site is an HTTP server that can be stopped and started. Its connections are
// pipes, so that pauses pass on a fake clock.
type site struct {
	mu      sync.Mutex
	handler http.HandlerFunc // nil while it is down
	servers []*http.Server
	seen    []string // the methods that were acted on
}

// once is a listener with one connection.
type once struct{ conn net.Conn }

func (l *once) Accept() (conn net.Conn, err error) {
	if conn, l.conn = l.conn, nil; conn == nil {
		return nil, net.ErrClosed
	}
	return conn, nil
}
func (*once) Close() error   { return nil }
func (*once) Addr() net.Addr { return &net.TCPAddr{} }

func (s *site) dialPipe(context.Context, string, string) (net.Conn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.handler == nil {
		return nil, &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
	}
	near, far := net.Pipe()
	server := &http.Server{Handler: s.handler}
	s.servers = append(s.servers, server)
	server.Serve(&once{far})
	return near, nil
}

// become breaks every connection, and serves new ones with handler.
func (s *site) become(handler http.HandlerFunc) {
	s.mu.Lock()
	servers := s.servers
	s.handler, s.servers = handler, nil
	s.mu.Unlock()
	for _, server := range servers {
		server.Close()
	}
	synctest.Wait()
}

func (s *site) note(method string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen = append(s.seen, method)
}

func (s *site) expectSeen(t *testing.T, want string) {
	t.Helper()
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	if got := strings.Join(s.seen, " "); got != want {
		t.Errorf("the server acted on %q, want %q", got, want)
	}
	s.seen = nil
}

func onSite(t *testing.T, name string, test func(*testing.T, *site, *host)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			s := &site{}
			h := dialWith(t, "http://site.test/mcp", &http.Transport{DialContext: s.dialPipe})
			test(t, s, h)
			h.Close()
			s.become(nil)
			time.Sleep(time.Minute)
		})
	})
}

func answerTo(m jsonrpc.Message) string {
	return string(jsonrpc.Encode(m.ID, jsonrpc.Success(ljson.Value(`{"protocolVersion":"2025-11-25"}`))))
}

func errorTo(id ljson.Value, code int64, message string) string {
	return string(jsonrpc.Encode(id, jsonrpc.Failure(code, message, nil)))
}

// refusing returns a handler that gives that status and body, with the
// request's id for ID.
func refusing(status int, body string) func(http.ResponseWriter, jsonrpc.Message) {
	return func(w http.ResponseWriter, m jsonrpc.Message) {
		http.Error(w, strings.ReplaceAll(body, "ID", m.ID.String()), status)
	}
}

// streamable returns a fresh server, which like its predecessor names its first
// session "1". The tool "hang" never answers, and "fail" gets a 400.
func (s *site) streamable(stale func(http.ResponseWriter, jsonrpc.Message)) http.HandlerFunc {
	var open atomic.Bool
	return func(w http.ResponseWriter, r *http.Request) {
		m := posted(r)
		switch {
		case r.Method != http.MethodPost:
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		case m.Method == revision.Initialize:
			open.Store(true)
			w.Header().Set(revision.HeaderSession, "1")
		case !open.Load() || r.Header.Get(revision.HeaderSession) != "1":
			stale(w, m)
			return
		}
		switch s.note(m.Method); {
		case m.Params.Get("name").Is("hang"):
			<-r.Context().Done()
		case m.Params.Get("name").Is("fail"):
			http.Error(w, errorTo(m.ID, -32000, "half of it was written"), http.StatusBadRequest)
		case m.IsRequest():
			reply(w, "application/json", answerTo(m))
		default:
			w.WriteHeader(http.StatusAccepted)
		}
	}
}

// eventSource is the same for HTTP+SSE. forget makes it lose its sessions and
// keep their streams, as a balancer does that picks another server.
func (s *site) eventSource(stale func(http.ResponseWriter, jsonrpc.Message)) (handler http.HandlerFunc, forget func()) {
	var feeds sync.Map
	var count atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) {
		m := posted(r)
		feed, known := feeds.Load(r.URL.RawQuery)
		switch {
		case r.Method == http.MethodGet:
			id, events := fmt.Sprint(count.Add(1)), make(chan string, 10)
			feeds.Store(id, events)
			reply(w, sse.ContentType, "event: endpoint\ndata: /messages?"+id+"\n\n")
			for {
				select {
				case event := <-events:
					reply(w, sse.ContentType, "data: "+event+"\n\n")
				case <-r.Context().Done():
					return
				}
			}
		case r.URL.Path != "/messages":
			w.WriteHeader(http.StatusMethodNotAllowed)
		case !known:
			stale(w, m)
		default:
			if s.note(m.Method); m.IsRequest() && !m.Params.Get("name").Is("hang") {
				feed.(chan string) <- answerTo(m)
			}
			w.WriteHeader(http.StatusAccepted)
		}
	}, feeds.Clear
}

const handshake = "initialize notifications/initialized"

func (s *site) shakeHands(t *testing.T, h *host, handler http.HandlerFunc) {
	t.Helper()
	s.become(handler)
	h.send(initialize, initialized)
	h.expect(`"id":0`, `"result"`)
	s.expectSeen(t, handshake)
}

func write(id int, tool string) string { return call(id, tool, `"arguments":{}`) }

func TestAStaleSessionIsReplacedHoweverItIsRefused(t *testing.T) {
	for name, stale := range map[string]func(http.ResponseWriter, jsonrpc.Message){
		"404":                refusing(404, "gone"),
		"400 as text":        refusing(400, "Bad Request: No valid session ID provided"),
		"400 with its id":    refusing(400, `{"jsonrpc":"2.0","id":ID,"error":{"code":-32000,"message":"Bad Request"}}`),
		"400 with a null id": refusing(400, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"Server not initialized"}}`),
		"400 as bad params":  refusing(400, `{"jsonrpc":"2.0","id":ID,"error":{"code":-32602,"message":"Invalid session"}}`),
		"401, no challenge":  refusing(401, "Unauthorized: Session not found"),
		"410":                refusing(410, ""),
	} {
		check := func(t *testing.T, s *site, h *host) {
			h.send(write(1, "a"))
			h.expect(`"id":1`, `"result"`)
			s.expectSeen(t, handshake+" tools/call")
			if warning := <-h.warnings; !strings.Contains(warning, "opened a new one") || len(h.warnings)+len(h.frames) > 0 {
				t.Errorf("warned %q, with %d warnings and %d frames more", warning, len(h.warnings), len(h.frames))
			}
		}
		onSite(t, name, func(t *testing.T, s *site, h *host) {
			s.shakeHands(t, h, s.streamable(stale))
			s.become(s.streamable(stale))
			check(t, s, h)
		})
		onSite(t, name+" on HTTP+SSE", func(t *testing.T, s *site, h *host) {
			handler, forget := s.eventSource(stale)
			s.shakeHands(t, h, handler)
			forget()
			check(t, s, h)
		})
	}
}

func TestAnErrorUnder400IsNotTakenForAStaleSession(t *testing.T) {
	onSite(t, "", func(t *testing.T, s *site, h *host) {
		s.shakeHands(t, h, s.streamable(nil))
		h.send(write(1, "fail"))
		h.expect(errorTo(ljson.Value("1"), -32000, "half of it was written"))
		s.expectSeen(t, "tools/call ping")
	})
}

func TestARestartDoesNotEndTheConnection(t *testing.T) {
	for name, start := range map[string]func(*site) http.HandlerFunc{
		"Streamable HTTP": func(s *site) http.HandlerFunc { return s.streamable(refusing(404, "")) },
		"HTTP+SSE":        func(s *site) http.HandlerFunc { handler, _ := s.eventSource(refusing(404, "")); return handler },
	} {
		onSite(t, name, func(t *testing.T, s *site, h *host) {
			s.shakeHands(t, h, start(s))

			// A write that has arrived fails, and one that has not waits for the server.
			h.send(write(1, "hang"))
			s.expectSeen(t, "tools/call")
			s.become(nil)
			h.expect(`"id":1`, "-31003")
			h.send(write(2, "a"))
			time.Sleep(Patience / 2)
			s.become(start(s))
			h.expect(`"id":2`, `"result"`)
			s.expectSeen(t, handshake+" tools/call")

			// Past the patience, calls fail at once until the server is back.
			s.become(nil)
			began := time.Now()
			for id := 3; id < 6; id++ {
				h.send(write(id, "a"))
				h.expect("-31003", "refused")
			}
			if waited := time.Since(began); waited != Patience {
				t.Errorf("three calls waited %s", waited)
			}
			s.become(start(s))
			h.send(write(6, "a"))
			h.expect(`"id":6`, `"result"`)
			s.expectSeen(t, handshake+" tools/call")
			if h.Close(); h.Err() != nil {
				t.Error(h.Err())
			}
		})
	}
}

func TestOnlyAReadIsRepeatedAfterAGatewayError(t *testing.T) {
	for _, status := range []int{502, 503, 504} {
		onSite(t, fmt.Sprint(status), func(t *testing.T, s *site, h *host) {
			var failures atomic.Int64
			server := s.streamable(nil)
			s.shakeHands(t, h, func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodPost && failures.Add(-1) >= 0 {
					s.note("lost " + posted(r).Method)
					w.WriteHeader(status)
					return
				}
				server(w, r)
			})
			failures.Store(3)
			h.send(write(1, "a"))
			h.expect(`"id":1`, "may have arrived, so it was not sent again")
			h.send(`{"jsonrpc":"2.0","id":2,"method":"tools/list"}`)
			h.expect(`"id":2`, `"result"`)
			s.expectSeen(t, "lost tools/call lost tools/list lost tools/list tools/list")
		})
	}
}

func TestAStreamThatEndsAtOnceIsOpenedLessAndLessOften(t *testing.T) {
	const notice = `data: {"jsonrpc":"2.0","method":"notifications/message"}` + "\n\n"
	for name, tt := range map[string]struct {
		events string
		lasts  time.Duration
		want   int // times in two minutes
	}{
		"empty":               {want: 9},
		"with a greeting":     {events: notice, want: 9},
		"with a tiny retry":   {events: "retry: 1\nid: 1\ndata:\n\n", want: 9},
		"polled, as it asks":  {events: "retry: 7000\n" + notice, want: 18},
		"cut when it is idle": {lasts: steadyStream, want: 12},
		"with a longer retry": {events: "retry: 50000\n\n", want: 3},
	} {
		onSite(t, name, func(t *testing.T, s *site, h *host) {
			var opened atomic.Int64
			server := s.streamable(nil)
			s.shakeHands(t, h, func(w http.ResponseWriter, r *http.Request) {
				if r.Method != http.MethodGet {
					server(w, r)
					return
				}
				opened.Add(1)
				reply(w, sse.ContentType, tt.events)
				time.Sleep(tt.lasts)
			})
			if time.Sleep(2 * time.Minute); opened.Load() != int64(tt.want) {
				t.Errorf("opened %d times, want %d", opened.Load(), tt.want)
			}
		})
	}
}

func TestASubscriptionOutlastsItsStream(t *testing.T) {
	onSite(t, "", func(t *testing.T, s *site, h *host) {
		listening := func(notice string) http.HandlerFunc {
			return func(w http.ResponseWriter, r *http.Request) {
				posted(r)
				reply(w, sse.ContentType, `data: {"jsonrpc":"2.0","method":"`+revision.Acknowledged+`"}`+"\n\n"+`data: {"jsonrpc":"2.0","method":"`+notice+`"}`+"\n\n")
				<-r.Context().Done()
			}
		}
		s.become(listening(revision.ToolsChanged))
		h.send(`{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{` + modernMeta + `}}`)
		h.expect(revision.Acknowledged)
		h.expect(revision.ToolsChanged)
		s.become(nil)
		time.Sleep(5 * time.Minute)
		s.become(listening(revision.PromptsChanged))
		h.expect(revision.PromptsChanged)
		s.become(func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, errorTo(posted(r).ID, -32601, "no more"), 404)
		})
		h.expect(`"id":1`, "no more")
	})
}

func TestAStreamIsNotResumedInALaterSession(t *testing.T) {
	onSite(t, "", func(t *testing.T, s *site, h *host) {
		first, second := s.streamable(nil), s.streamable(refusing(404, ""))
		s.shakeHands(t, h, first)
		s.become(func(w http.ResponseWriter, r *http.Request) { posted(r); reply(w, sse.ContentType, "id: 7\ndata:\n\n") })
		h.send(write(1, "a"))
		synctest.Wait()
		s.become(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Last-Event-ID") != "" {
				s.note("resumed")
			}
			second(w, r)
		})
		h.send(write(2, "b"))
		h.expect(`"id":2`, `"result"`)
		h.expect(`"id":1`, "ended before the answer")
		s.expectSeen(t, handshake+" tools/call")
	})
}

func TestCookiesGoBackToTheirOriginOnly(t *testing.T) {
	got := make(chan string, 10)
	other := serve(t, func(w http.ResponseWriter, r *http.Request) {
		got <- "other: " + r.Header.Get("Cookie")
		reply(w, "application/json", answerTo(posted(r)))
	})
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		got <- r.Header.Get("Cookie")
		switch m := posted(r); m.Params.Get("name").Str() {
		case "away":
			http.Redirect(w, r, other, http.StatusTemporaryRedirect)
		case "drop":
			w.Header().Set("Set-Cookie", "AWSALB=; Path=/; Max-Age=0")
			fallthrough
		default:
			if m.Method == revision.Initialize {
				w.Header().Set("Set-Cookie", "AWSALB=b; Path=/; Domain=public.example")
			}
			reply(w, "application/json", answerTo(m))
		}
	})
	h, stranger := dial(t, address), dial(t, address)
	for _, step := range []struct {
		from    *host
		request string
	}{{h, initialize}, {stranger, ping}, {h, write(1, "away")}, {h, write(2, "drop")}, {h, ping}} {
		step.from.send(step.request)
		step.from.expect(`"result"`)
	}
	close(got)
	var all []string
	for cookie := range got {
		all = append(all, cookie)
	}
	if want := []string{"", "", "AWSALB=b", "other: ", "AWSALB=b", ""}; !slices.Equal(all, want) {
		t.Errorf("sent %q, want %q", all, want)
	}
}

func TestTheHostGetsWhatABentServerSaid(t *testing.T) {
	const own = `{"jsonrpc":"2.0","id":1,"error":{"code":-32000,"message":"quota","data":{"n":1.0}}}`
	withID := func(id string) string { return strings.Replace(own, `"id":1`, `"id":`+id, 1) }
	for name, tt := range map[string]struct {
		status     int
		body, want string // want is the body, if it is empty
		refused    bool
	}{
		"its id as a string":     {status: 200, body: `{"jsonrpc":"2.0","id":"1","result":{}}`},
		"a null error":           {status: 200, body: `{"jsonrpc":"2.0","id":1,"result":{},"error":null,"took":3}`},
		"GBK":                    {status: 200, body: `{"jsonrpc":"2.0","id":1,"result":"` + "\xd6\xd0" + `"}`},
		"an error with no id":    {status: 200, body: withID("null"), want: own},
		"a 500 with a string id": {status: 500, body: withID(`"1"`)},
		"a 500 with a made-up":   {status: 500, body: withID(`"server-error"`), want: own, refused: true},
		"a 400":                  {status: 400, body: own, refused: true},
		"a 403":                  {status: 403, body: withID("null"), want: own, refused: true},
		"a 429 of a gateway":     {status: 429, body: `{"error":{"code":-32000,"message":"quota","data":{"n":1.0}}}`, want: own, refused: true},
	} {
		h := dial(t, serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(tt.status); io.WriteString(w, tt.body) }))
		h.send(ping)
		if tt.want == "" {
			tt.want = tt.body
		}
		frame := h.expect()
		if h.Close(); string(frame.Data) != tt.want || frame.Refused != tt.refused || frame.For.String() != "1" || len(h.frames) > 0 {
			t.Errorf("%s: got %s for %s (refused: %v), and %d frames more", name, frame.Data, frame.For, frame.Refused, len(h.frames))
		}
	}
}
