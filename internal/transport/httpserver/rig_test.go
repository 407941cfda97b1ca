package httpserver

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/transport/sse"
)

// puppet is a connection whose server the test plays. Like a process, it never
// sets Frame.For. It answers a request itself unless the method starts with "held":
// with the error that params name, else with the params.
type puppet struct {
	rig     *rig
	receive link.Receiver
	done    chan struct{}
	once    sync.Once
	err     error
	mu      sync.Mutex
}

// heard is a message that a puppet left to the test.
type heard struct {
	jsonrpc.Message
	*puppet
}

func (p *puppet) Send(frame []byte) error {
	if strings.ContainsAny(string(frame), "\r\n") {
		p.rig.t.Errorf("a frame has a line end: %q", frame)
	}
	messages, _, _ := jsonrpc.Parse([]byte(string(frame)))
	for _, m := range messages {
		switch {
		case !m.IsRequest() || strings.HasPrefix(m.Method, "held") || m.Method == revision.Listen:
			p.rig.heard <- heard{m, p}
		case m.Params.Get("error").Exists():
			p.say(string(jsonrpc.Encode(m.ID, ljson.NewObject(ljson.M("error", m.Params.Get("error"))))))
		default:
			p.say(string(jsonrpc.Encode(m.ID, jsonrpc.Success(m.Params.With("_meta", nil)))))
		}
	}
	return nil
}

func (p *puppet) say(frame string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.receive(link.Frame{Data: []byte(frame)})
}

func (p *puppet) notify(method, params string) {
	p.say(string(jsonrpc.Encode(nil, jsonrpc.Call(method, ljson.Value(params)))))
}

func (h heard) answer(result string) {
	h.say(string(jsonrpc.Encode(h.ID, jsonrpc.Success(ljson.Value(result)))))
}

func (p *puppet) end(err error)         { p.once.Do(func() { p.err = err; close(p.done) }) }
func (p *puppet) Close() error          { p.end(nil); return nil }
func (p *puppet) Done() <-chan struct{} { return p.done }
func (p *puppet) Err() error            { return p.err }

// rig is a handler on a loopback socket, with puppets behind it.
type rig struct {
	t       *testing.T
	url     string
	handler *Handler
	heard   chan heard
	dialled chan *puppet
}

func newRig(t *testing.T, options Options) *rig {
	r := &rig{t: t, heard: make(chan heard, 100), dialled: make(chan *puppet, 100)}
	r.handler = New(func(_ context.Context, receive link.Receiver) (link.Conn, error) {
		p := &puppet{rig: r, receive: receive, done: make(chan struct{})}
		r.dialled <- p
		return p, nil
	}, options)
	r.url = serve(t, r.handler)
	return r
}

func serve(t testing.TB, h *Handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(func() { h.Close(); server.Close() })
	return server.URL
}

// reply is a response that may be still on its way.
type reply struct {
	t      *testing.T
	leave  context.CancelFunc
	ready  chan struct{}
	events chan sse.Event // a JSON or text body is one event
	got    *http.Response
	err    error // read it after events is closed
}

// do starts a request. headers are names and values; an empty value removes one.
func (r *rig) do(method, path, body string, headers ...string) *reply {
	ctx, leave := context.WithCancel(r.t.Context())
	request, _ := http.NewRequestWithContext(ctx, method, r.url+path, strings.NewReader(body))
	headers = append([]string{"Content-Type", mediaJSON, "Accept", mediaJSON + ", " + mediaEvents}, headers...)
	for i := 0; i < len(headers); i += 2 {
		if name, repeat := strings.CutPrefix(headers[i], "+"); repeat {
			request.Header.Add(name, headers[i+1])
		} else if request.Header.Set(name, headers[i+1]); headers[i+1] == "" {
			request.Header.Del(name)
		}
	}
	p := &reply{t: r.t, leave: leave, ready: make(chan struct{}), events: make(chan sse.Event, 1000), got: &http.Response{}}
	go p.read(request)
	return p
}

func (p *reply) read(request *http.Request) {
	defer close(p.events)
	response, err := http.DefaultClient.Do(request)
	if p.err = err; err != nil {
		close(p.ready)
		return
	}
	defer response.Body.Close()
	p.got = response
	close(p.ready)
	if sse.IsStream(response.Header) {
		_, p.err = io.Copy(&sse.Parser{Event: func(e sse.Event) { p.events <- e }}, response.Body)
	} else if body, _ := io.ReadAll(response.Body); len(body) > 0 {
		p.events <- sse.Event{Data: body}
	}
}

func (p *reply) head() *http.Response { <-p.ready; return p.got }

func (p *reply) wantStatus(status int) *reply {
	p.t.Helper()
	if got := p.head().StatusCode; got != status {
		p.t.Fatalf("status %d, want %d", got, status)
	}
	return p
}

// want checks that the next events hold each of parts in turn.
func (p *reply) want(parts ...string) *reply {
	p.t.Helper()
	for _, part := range parts {
		if got := string((<-p.events).Data); !strings.Contains(got, part) {
			p.t.Errorf("got %q, want %q in it", got, part)
		}
	}
	return p
}

// end checks that no event is left, and returns how the body ended.
func (p *reply) end() error {
	p.t.Helper()
	for e := range p.events {
		p.t.Errorf("unexpected %.200s", e.Data)
	}
	return p.err
}

func request(id, method, params string) string {
	return string(jsonrpc.Encode(ljson.Value(id), jsonrpc.Call(method, ljson.Value(params))))
}

// modern posts a well-formed request of the modern era, less what headers undo.
func (r *rig) modern(id, method, params string, headers ...string) *reply {
	p := ljson.Value(params).
		WithAt([]string{"_meta", revision.MetaProtocolVersion}, ljson.NewString(revision.V20260728)).
		WithAt([]string{"_meta", revision.MetaClientCapabilities}, ljson.Value("{}"))
	standard := []string{revision.HeaderVersion, revision.V20260728, revision.HeaderMethod, method, revision.HeaderName, p.Get("name").Str()}
	return r.do("POST", Path, request(id, method, string(p)), append(standard, headers...)...)
}

// client is a legacy session.
type client struct {
	rig    *rig
	id     string
	server *puppet
}

func (r *rig) initialize(version string) *reply {
	return r.do("POST", Path, request("0", revision.Initialize, `{"protocolVersion":"`+version+`"}`))
}

func (r *rig) open(version string) client {
	r.t.Helper()
	p := r.initialize(version).wantStatus(200).want(version)
	p.end()
	return client{r, p.head().Header.Get(revision.HeaderSession), <-r.dialled}
}

func (c client) do(method, body string, headers ...string) *reply {
	return c.rig.do(method, Path, body, append([]string{revision.HeaderSession, c.id}, headers...)...)
}
