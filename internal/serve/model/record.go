package model

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/recording/turn"
	"github.com/mcpreel/mcpreel/internal/transport/httpclient"
	"github.com/mcpreel/mcpreel/internal/transport/sse"
	"github.com/mcpreel/mcpreel/proxy"
)

// keptHeaders are those of a response that an SDK acts on or shows. The others tell of
// the account, such as its organization and its limits, and are not stored.
var keptHeaders = []string{"content-type", "retry-after", "retry-after-ms", "x-should-retry", "request-id", "x-request-id"}

// onlyID is the id of every request, since each has a stream of its own.
var onlyID = ljson.NewInt(1)

// recorder relays requests to the provider, and records them as one session.
type recorder struct {
	*Transport
	store   *proxy.Recorder
	session func() *proxy.Session
	// lost is set while the last request did not reach the provider.
	lost atomic.Pointer[cassette.End]

	keeping sync.Mutex
	// kept holds what records each replayed turn, under Renew, until the provider is asked.
	kept  []func()
	asked bool
}

func newRecorder(t *Transport) (*recorder, error) {
	o := t.options
	store, err := proxy.NewRecorder(o.Path, proxy.RecordOptions{Session: o.Session, Run: o.Run, Timing: o.Timing, Normalizer: o.Normalizer, Warn: o.Warn,
		Replace: o.Mode != proxy.ModeMissing || o.Renew, Learn: o.Mode == proxy.ModeLearn})
	if err != nil {
		return nil, err
	}
	if o.Upstream != nil {
		o.Normalizer.LearnURL(o.Upstream.String())
	}
	return &recorder{Transport: t, store: store, session: sync.OnceValue(store.NewModelSession)}, nil
}

func (rec *recorder) close() error {
	rec.recordKept(false)
	if end := rec.lost.Load(); end != nil {
		rec.session().End(end) // so that half a conversation replaces no whole one
	}
	return rec.store.Close()
}

// relay sends r, whose body was sent, to the provider. request is what is stored of it.
func (rec *recorder) relay(r *http.Request, sent []byte, request ljson.Value) (*http.Response, error) {
	n := rec.options.Normalizer
	n.LearnURL("?" + r.URL.RawQuery) // what looks like a key in its path is the id of a file or the like
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		for _, value := range r.Header[name] {
			n.LearnHeader(name, value)
		}
	}
	out := rec.outgoing(r, sent)
	// A request is recorded once the provider has answered, since one that never got there says nothing.
	arrived := time.Now()
	response, err := rec.options.Transport.RoundTrip(out)
	if err != nil && r.Context().Err() != nil {
		rec.record(request, arrived).Abort()
		return nil, err
	}
	if err != nil {
		message := n.ScrubText(httpclient.Unreachable(out.URL, err).Error())
		rec.lost.Store(&cassette.End{Error: "the provider could not be reached"})
		rec.once("unreachable", message)
		return failure(r, http.StatusBadGateway, message), nil
	}
	rec.lost.Store(nil)
	rec.recordKept(true)
	if response.Header.Get("Location") != "" && response.StatusCode/100 == 3 {
		rec.once("redirect", "the provider redirects a request, and what follows is not recorded; give --url its final address")
	}
	response.Body = &tap{recorder: rec, stream: rec.record(request, arrived), request: r, response: response, body: response.Body}
	return response, nil
}

// keep passes a replayed response on, and holds a copy.
func (rec *recorder) keep(r *http.Request, request ljson.Value, response *http.Response) (*http.Response, error) {
	body, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	rec.keeping.Lock()
	defer rec.keeping.Unlock()
	rec.kept = append(rec.kept, func() {
		(&tap{recorder: rec, stream: rec.record(request, time.Now()), request: r, response: response, copy: body}).finish("")
	})
	return response, nil
}

// recordKept records the replayed turns if the provider has answered, now or before. A
// conversation that needs nothing new so leaves the cassette as it is.
func (rec *recorder) recordKept(asked bool) {
	rec.keeping.Lock()
	defer rec.keeping.Unlock()
	if rec.asked = rec.asked || asked; rec.asked {
		for _, record := range rec.kept {
			record()
		}
		rec.kept = nil
	}
}

func (rec *recorder) record(request ljson.Value, arrived time.Time) *proxy.Stream {
	stream := rec.session().NewStream(arrived)
	stream.FromClient(jsonrpc.Encode(onlyID, request))
	return stream
}

// outgoing returns r as the provider gets it.
func (rec *recorder) outgoing(r *http.Request, sent []byte) *http.Request {
	out := r.Clone(r.Context())
	out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(sent)), nil }
	out.Body, out.ContentLength, out.TransferEncoding = nil, int64(len(sent)), nil
	if len(sent) > 0 {
		out.Body, _ = out.GetBody()
	}
	if upstream := rec.options.Upstream; upstream != nil {
		out.URL, out.Host = below(upstream, r.URL), ""
	}
	// Only the codings are offered that our copy can be read in.
	if offered := out.Header.Get("Accept-Encoding"); offered != "" {
		codings := slices.DeleteFunc(strings.Split(offered, ","), func(coding string) bool {
			name, _, _ := strings.Cut(coding, ";")
			return !httpclient.CanDecode(strings.ToLower(strings.TrimSpace(name)))
		})
		if len(codings) == 0 {
			codings = []string{"identity"}
		}
		out.Header.Set("Accept-Encoding", strings.TrimSpace(strings.Join(codings, ",")))
	}
	return out
}

// below returns the address of a request at the provider. The provider's own path goes
// before the request's, unless that starts with it.
func below(upstream, asked *url.URL) *url.URL {
	u := *asked
	u.Scheme, u.Host = upstream.Scheme, upstream.Host
	if prefix := strings.TrimRight(upstream.Path, "/"); !strings.HasPrefix(asked.Path+"/", prefix+"/") {
		u.Path, u.RawPath = prefix+asked.Path, strings.TrimRight(upstream.EscapedPath(), "/")+asked.EscapedPath()
	}
	u.RawQuery = strings.Trim(upstream.RawQuery+"&"+asked.RawQuery, "&")
	return &u
}

// tap passes a response's body on as it comes, and records a copy when it ends.
type tap struct {
	*recorder
	stream   *proxy.Stream
	request  *http.Request
	response *http.Response
	body     io.ReadCloser

	mu   sync.Mutex
	copy []byte
	done bool
}

func (t *tap) Read(p []byte) (int, error) {
	n, err := t.body.Read(p)
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.copy) <= jsonrpc.MaxMessage {
		t.copy = append(t.copy, p[:n]...)
	}
	switch {
	case err == io.EOF, int64(len(t.copy)) == t.response.ContentLength:
		t.finish("")
	case err != nil && t.request.Context().Err() == nil:
		t.finish(turn.ByProvider)
	}
	return n, err
}

func (t *tap) Close() error {
	err := t.body.Close()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.finish(turn.ByClient)
	return err
}

// finish records the answer. cut is who broke it off, or "". Only the first call counts.
func (t *tap) finish(cut string) {
	if t.done {
		return
	}
	t.done = true
	header, status := t.response.Header, t.response.StatusCode
	body, err := httpclient.ReadAll(bytes.NewReader(t.copy), httpclient.Coding(header))
	if errors.Is(err, httpclient.ErrTooLarge) || len(t.copy) > jsonrpc.MaxMessage {
		t.stream.Omit()
		return
	}
	if err != nil && cut == "" {
		t.once("unreadable", fmt.Sprintf("an answer of the provider was relayed, but not recorded, since it cannot be read: %v", err))
		return
	}
	answer := turn.Answer{Status: status, Body: body, Cut: cut, Stream: sse.IsStream(header), Array: strings.HasSuffix(t.request.URL.Path, ":streamGenerateContent")}
	if _, err := ljson.Parse(body); err == nil && !answer.Stream {
		answer.Cut = "" // a client that has a whole value may not wait for the end
	}
	response, pieces := answer.Message()
	facts := cassette.HTTP{Status: status, Headers: map[string]string{}, Pieces: pieces}
	for _, name := range keptHeaders {
		if value := header.Get(name); value != "" {
			facts.Headers[name] = value
		}
	}
	t.stream.FromServer(jsonrpc.Encode(onlyID, response))
	t.stream.HTTP(facts, status == http.StatusUnauthorized || status == http.StatusForbidden)
}
