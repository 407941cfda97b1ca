// Package reverse is the recording HTTP proxy. Status, headers and bytes pass
// through as they come, and a copy of each MCP message goes to a recorder.
package reverse

import (
	"cmp"
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/transport/httpclient"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy"
)

// Options describe a Proxy.
type Options struct {
	// URL is the server's MCP endpoint. Its origin is the upstream of every
	// request. If it is nil, the proxy is transparent: each request's own URL is
	// its upstream, and MCP endpoints are known by their traffic.
	URL *url.URL
	// Transport carries MCP requests, and Plain all others.
	Transport, Plain http.RoundTripper
	// Recorder returns the recorder for an MCP endpoint when it is first used, or
	// nil to leave it unrecorded. If it is nil, nothing is recorded.
	Recorder func(endpoint *url.URL) *proxy.Recorder
	// Normalizer is taught the credentials that pass.
	Normalizer *normalize.Normalizer
	// Warn is told of each kind of trouble once.
	Warn func(message string)
}

// Proxy is an http.Handler. It does not check Host or Origin: package listen
// does, before Proxy replaces them.
type Proxy struct {
	options  Options
	relay    httputil.ReverseProxy
	registry *registry
	warnOnce func(topic, message string)
}

// New returns a proxy. Close it when its last request has ended.
func New(options Options) *Proxy {
	p := &Proxy{options: options, registry: newRegistry(), warnOnce: term.WarnOnce(options.Warn)}
	p.relay = httputil.ReverseProxy{
		Rewrite:        p.rewrite,
		Transport:      router{p},
		ModifyResponse: func(resp *http.Response) error { callOf(resp.Request).respond(resp); return nil },
		ErrorHandler:   func(w http.ResponseWriter, r *http.Request, err error) { callOf(r).fail(w, err) },
		BufferPool:     buffers{},
		ErrorLog:       log.New(io.Discard, "", 0), // it logs only streams that broke, which the client sees
	}
	if options.URL != nil {
		p.addServer(options.URL)
	}
	return p
}

// Close ends the sessions that are still open.
func (p *Proxy) Close() { p.registry.close() }

// ServeHTTP relays one request.
func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := &call{proxy: p, in: r, to: p.upstream(r), arrived: time.Now()}
	out := r.WithContext(context.WithValue(r.Context(), callKey{}, c))
	defer c.finish()
	if err := c.begin(out); err != nil {
		http.Error(w, "mcpreel: cannot read the request: "+err.Error(), http.StatusBadRequest)
		return
	}
	if c.body == nil && out.ContentLength != 0 {
		c.upload = streamBody(w, out)
	}
	// Unless told that they are absent, net/http makes these two up.
	w.Header()["Date"], w.Header()["Content-Type"] = nil, nil
	p.relay.ServeHTTP(w, out)
}

func (p *Proxy) transparent() bool { return p.options.URL == nil }

// upstream returns where a request goes.
func (p *Proxy) upstream(r *http.Request) *url.URL {
	to := *r.URL
	if !p.transparent() {
		to.Scheme, to.Host = p.options.URL.Scheme, p.options.URL.Host
	}
	return &to
}

// forwarding are the headers that httputil takes off a request. We add none of
// them, so the client's are put back.
var forwarding = [...]string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"}

func (p *Proxy) rewrite(r *httputil.ProxyRequest) {
	c := callOf(r.In)
	r.Out.URL = c.to
	for _, name := range forwarding {
		if values, ok := r.In.Header[name]; ok {
			r.Out.Header[name] = values
		}
	}
	if !p.transparent() {
		r.Out.Host = ""
		if r.In.Header.Get("Origin") == "http://"+r.In.Host {
			r.Out.Header.Set("Origin", httpclient.Origin(c.to))
		}
	}
	if c.body != nil {
		r.Out.Body, r.Out.GetBody = c.body(), func() (io.ReadCloser, error) { return c.body(), nil }
	}
	if c.mayOpenLegacy() { // its first event may need rewriting
		r.Out.Header.Del("Accept-Encoding")
	} else if c.isMCP() {
		keepReadableCodings(r.Out.Header)
	}
}

// keepReadableCodings keeps the server from answering in a content coding that
// could not be recorded, such as br.
func keepReadableCodings(h http.Header) {
	var kept []string
	dropped := false
	for _, value := range h["Accept-Encoding"] {
		for offer := range strings.SplitSeq(value, ",") {
			name, _, _ := strings.Cut(offer, ";")
			if httpclient.CanDecode(strings.ToLower(strings.TrimSpace(name))) {
				kept = append(kept, strings.TrimSpace(offer))
			} else {
				dropped = true
			}
		}
	}
	if dropped {
		h.Set("Accept-Encoding", cmp.Or(strings.Join(kept, ", "), "identity"))
	}
}

// router keeps the credentials that mcpreel holds to MCP requests.
type router struct{ proxy *Proxy }

func (t router) RoundTrip(r *http.Request) (*http.Response, error) {
	if callOf(r).isMCP() {
		return t.proxy.options.Transport.RoundTrip(r)
	}
	return t.proxy.options.Plain.RoundTrip(r)
}

// WriteError answers with a JSON-RPC error of our own. id may be missing.
func WriteError(w http.ResponseWriter, status int, id ljson.Value, code int64, cause error) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	w.Write(jsonrpc.Encode(id, jsonrpc.Failure(code, "mcpreel: "+cause.Error(), nil)))
}

// bufferSize is the memory that an open stream holds for copying.
const bufferSize = 16 << 10

var bufferPool = sync.Pool{New: func() any { return new([bufferSize]byte) }}

type buffers struct{}

func (buffers) Get() []byte  { return bufferPool.Get().(*[bufferSize]byte)[:] }
func (buffers) Put(b []byte) { bufferPool.Put((*[bufferSize]byte)(b)) }
