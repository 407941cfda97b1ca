package reverse

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/transport/httpclient"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy"
)

const (
	initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{}}}`
	modernMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	answer     = `{"jsonrpc":"2.0","id":1,"result":{"n":1.0}}`
)

func legacyCall(tool string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + tool + `"}}`
}

func modernCall(tool string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + tool + `",` + modernMeta + `}}`
}

// rig is a recording proxy before a server, both on loopback.
type rig struct {
	t             testing.TB
	url, upstream string
	path          string
	client        *http.Client
	transport     *http.Transport // from the proxy to the server
	stop          func()

	mu       sync.Mutex
	warnings []string
}

func newRig(t testing.TB, endpoint string, handler http.HandlerFunc) *rig {
	upstream := httptest.NewServer(handler)
	t.Cleanup(upstream.Close)
	return newRigTo(t, upstream.URL, endpoint)
}

func newRigTo(t testing.TB, upstream, endpoint string) *rig {
	return newRigWith(t, upstream, endpoint, proxy.RecordOptions{})
}

func newRigWith(t testing.TB, upstream, endpoint string, options proxy.RecordOptions) *rig {
	r := &rig{t: t, upstream: upstream, path: filepath.Join(t.TempDir(), "c.json")}
	n, _ := normalize.New(normalize.Rules{})
	options.Normalizer, options.Warn = n, r.warn
	recorder, err := proxy.NewRecorder(r.path, options)
	if err != nil {
		t.Fatal(err)
	}
	u, _ := url.Parse(upstream + endpoint)
	transport, _ := httpclient.NewTransport("")
	p := New(Options{URL: u, Transport: transport, Plain: transport, Normalizer: n, Warn: r.warn,
		Recorder: func(*url.URL) *proxy.Recorder { return recorder }})
	front := httptest.NewServer(p)
	own, _ := httpclient.NewTransport("")
	r.url, r.client, r.transport = front.URL, &http.Client{Transport: own}, transport
	r.stop = sync.OnceFunc(func() {
		front.CloseClientConnections()
		front.Close()
		own.CloseIdleConnections()
		transport.CloseIdleConnections()
		p.Close()
		if err := recorder.Close(); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(r.stop)
	return r
}

func (r *rig) warn(message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.warnings = append(r.warnings, message)
}

func (r *rig) warned(text string) (times int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, warning := range r.warnings {
		if strings.Contains(warning, text) {
			times++
		}
	}
	return times
}

// open makes a request, with headers as names and values in turn.
func (r *rig) open(method, path, body string, headers ...string) *http.Response {
	r.t.Helper()
	req, _ := http.NewRequest(method, r.url+path, strings.NewReader(body))
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	resp, err := r.client.Do(req)
	if err != nil {
		r.t.Fatal(err)
	}
	return resp
}

// do is open, and reads the whole body.
func (r *rig) do(method, path, body string, headers ...string) (*http.Response, string) {
	r.t.Helper()
	resp := r.open(method, path, body, headers...)
	defer resp.Body.Close()
	got, err := io.ReadAll(resp.Body)
	if err != nil {
		r.t.Fatal(err)
	}
	return resp, string(got)
}

// expectBytes reads exactly the next bytes of a stream, without waiting for more.
func (r *rig) expectBytes(resp *http.Response, want string) {
	r.t.Helper()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(resp.Body, got); err != nil || string(got) != want {
		r.t.Fatalf("read %q, %v; want %q", got, err, want)
	}
}

// recorded spells what a reader finds in the cassette now: a line per session.
func (r *rig) recorded() []string {
	r.t.Helper()
	c, err := cassette.Open(r.path)
	if err != nil {
		return nil
	}
	var sessions []string
	for _, s := range c.Sessions {
		var parts []string
		for _, e := range s.Exchanges {
			part := strings.TrimSpace(strings.TrimPrefix(e.Method()+" "+e.Tool(), "tools/call"))
			for _, event := range slices.Concat(e.During, e.After) {
				part += " +" + event.Notify.Get("method").Str()
			}
			if e.Response.Exists() {
				part += " " + e.Result().String() + e.Response.Get("error", "code").String()
			}
			if e.Outcome != "" && e.Outcome != cassette.Unanswered {
				part += " " + string(e.Outcome)
			}
			if e.HTTP != nil {
				part = strings.TrimSpace(fmt.Sprint(part, " ", e.HTTP.Status, " ", e.HTTP.Headers["Retry-After"]))
			}
			parts = append(parts, part)
		}
		sessions = append(sessions, strings.Join(parts, "; "))
	}
	return sessions
}

func (r *rig) expectRecorded(want ...string) {
	r.t.Helper()
	if got := r.recorded(); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		r.t.Fatalf("recorded %q, want %q", got, want)
	}
}

// send writes to a response, and flushes it.
func send(w http.ResponseWriter, contentType, text string) {
	w.Header().Set("Content-Type", contentType)
	io.WriteString(w, text)
	w.(http.Flusher).Flush()
}

// relayed returns a server that sends each piece that it is given, and never
// ends its response by itself.
func relayed(pieces <-chan string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		io.Copy(io.Discard, r.Body)
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		for {
			w.(http.Flusher).Flush()
			select {
			case piece, more := <-pieces:
				if io.WriteString(w, piece); !more {
					return
				}
			case <-r.Context().Done():
				return
			}
		}
	}
}
