// Package model records and replays a model provider's HTTP API. [Open] returns a
// [Transport], which is the http.RoundTripper of a client in this process, and whose
// Handler serves any other. docs/models.md describes it.
package model

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/recording/turn"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/transport/httpclient"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy"
	"github.com/mcpreel/mcpreel/proxy/replay"
)

// Options say which turns are served, and where new ones come from.
type Options struct {
	// Path is the cassette. Session, if set, is the name of the model sessions to use.
	Path, Session string
	Mode          proxy.Mode
	// Renew is for ModeMissing, if the session is all of one conversation. A turn then answers
	// only once. If one is missing, Report is told why, and the turns that this client got replace
	// the stored ones, so that none stays that no request leads to.
	Renew bool
	// Normalizer scrubs and matches; nil means the default rules.
	Normalizer *normalize.Normalizer
	// Upstream is the provider's address. Without it, a request goes to its own URL.
	Upstream *url.URL
	// Transport reaches the provider. ModeReplay needs none.
	Transport http.RoundTripper
	// Run and Timing are as in proxy.RecordOptions.
	Run    string
	Timing bool
	// RecordHint is how a miss tells the user to record the request.
	RecordHint string
	// Report, if set, gets each miss before the client does, and each guess, one at a time.
	Report func(finding.Finding)
	// Warn, if set, gets what the user should know, from any goroutine.
	Warn func(message string)
}

// Transport answers requests from a cassette, or from the provider while it records them.
// It is safe for concurrent use.
type Transport struct {
	options  Options
	player   *player   // nil if nothing is replayed
	recorder *recorder // nil if nothing is recorded
	once     func(topic, message string)

	reporting sync.Mutex
	firstMiss sync.Once
}

// Open applies the mode. In ModeReplay its error wraps fs.ErrNotExist for a missing
// cassette, and replay.ErrNoSession for one that lacks the session.
func Open(o Options) (*Transport, error) {
	o.Normalizer, o.RecordHint = cmp.Or(o.Normalizer, &normalize.Normalizer{}), cmp.Or(o.RecordHint, "record it")
	t := &Transport{options: o, once: term.WarnOnce(func(message string) {
		if o.Warn != nil {
			o.Warn(o.Normalizer.ScrubText(message))
		}
	})}
	var err error
	if o.Mode == proxy.ModeReplay || o.Mode == proxy.ModeMissing {
		err = t.load()
	}
	if o.Mode == proxy.ModeMissing && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, replay.ErrNoSession)) {
		err = nil // everything is missing
	}
	if err == nil && o.Mode != proxy.ModeReplay {
		t.recorder, err = newRecorder(t)
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (t *Transport) load() error {
	o := t.options
	c, err := cassette.OpenNamed(o.Path, o.Session)
	if err != nil {
		return err
	}
	sessions := slices.DeleteFunc(slices.Clone(c.Models), func(s *cassette.Session) bool { return o.Session != "" && s.Name != o.Session })
	if len(sessions) > 0 {
		t.player = newPlayer(t, c, sessions)
		return nil
	}
	if o.Session == "" {
		return fmt.Errorf("%s has %w of a model", o.Path, replay.ErrNoSession)
	}
	var names []string
	for _, s := range c.Models {
		names = append(names, s.Name)
	}
	return fmt.Errorf("%s has %w of a model named %q%s", o.Path, replay.ErrNoSession, o.Session, suggest.Hint(o.Session, names))
}

// RoundTrip answers a request. A miss, and a provider that cannot be reached, are
// answers too: HTTP errors that say what happened.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	var sent, body []byte
	var err error
	if r.Body != nil {
		defer r.Body.Close()
		sent, err = httpclient.ReadAll(r.Body, "")
	}
	if body = sent; err == nil && httpclient.Coding(r.Header) != "" {
		body, err = httpclient.ReadAll(bytes.NewReader(sent), httpclient.Coding(r.Header))
	}
	if err != nil {
		return failure(r, http.StatusBadRequest, "cannot read the request's body: "+err.Error()), nil
	}
	request := turn.Request(r.Method, r.URL, body)
	if t.player != nil {
		switch found, message := t.player.take(request); {
		case found == nil && t.options.Renew:
			t.firstMiss.Do(func() { // the later ones follow from it
				f := t.player.miss(request)
				f.Level, f.Message = finding.Info, "asking the provider, since there is "+f.Message
				t.report(f)
			})
		case found == nil, !found.Answered() && t.recorder != nil:
			t.firstMiss.Do(func() {}) // the recording breaks off here, which explains the rest
		case t.options.Renew:
			return t.recorder.keep(r, request, t.player.answer(r, found, message))
		default:
			return t.player.answer(r, found, message), nil
		}
	}
	if t.recorder != nil {
		return t.recorder.relay(r, sent, request)
	}
	miss := t.player.miss(request)
	t.report(miss)
	return failure(r, http.StatusBadRequest, miss.Message+"; "+miss.Hint), nil
}

// Handler returns the Transport as a server. To record, it needs Options.Upstream.
func (t *Transport) Handler() http.Handler {
	return &httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: t, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0)}
}

// Unused returns a finding for each recorded turn that no client asked for.
func (t *Transport) Unused() []finding.Finding {
	if t.player == nil {
		return nil
	}
	return t.player.unused()
}

// BreakOff says that the client did not get to its end. Close then adds what was recorded, and
// replaces nothing.
func (t *Transport) BreakOff() {
	if t.recorder != nil {
		t.recorder.lost.Store(&cassette.End{Error: "the run was broken off"})
	}
}

// Close stores what was recorded. Close the responses' bodies first. Its error is that
// of proxy.Recorder.Close.
func (t *Transport) Close() error {
	if t.recorder == nil {
		return nil
	}
	return t.recorder.close()
}

func (t *Transport) report(f finding.Finding) {
	if t.options.Report != nil {
		t.reporting.Lock()
		defer t.reporting.Unlock()
		t.options.Report(f)
	}
}

// failure returns an error of our own, in a shape whose message the SDKs of all three
// providers show. They do not retry a 400.
func failure(r *http.Request, status int, message string) *http.Response {
	body := jsonrpc.Failure(int64(status), "mcpreel: "+message, nil).
		WithAt([]string{"error", "type"}, ljson.NewString("mcpreel_error")).
		WithAt([]string{"error", "status"}, ljson.NewString("FAILED_PRECONDITION")).
		With("type", ljson.NewString("error"))
	return respond(r, status, http.Header{"Content-Type": {"application/json"}}, bytes.NewReader(body))
}

func respond(r *http.Request, status int, header http.Header, body io.Reader) *http.Response {
	return &http.Response{Request: r, StatusCode: status, Status: fmt.Sprint(status, " ", http.StatusText(status)),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: header, ContentLength: -1, Body: io.NopCloser(body)}
}
