package lint

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/transport/httpclient"
	"github.com/mcpreel/mcpreel/internal/transport/sse"
)

// MaxProbeAnswer is how many bytes of an answer a probe reads.
const MaxProbeAnswer = 16 << 20

// foreignOrigin is only ever the value of a header. RFC 2606 keeps its name from
// being anyone's.
const foreignOrigin = "https://mcpreel-lint.invalid"

// Endpoint is a server at a URL.
type Endpoint struct {
	URL *url.URL
	// Transport adds the credentials.
	Transport http.RoundTripper
	// Timeout is the longest wait for one answer.
	Timeout time.Duration
	// OneEra says that the snapshot did not ask whether the server speaks the other.
	OneEra bool
	// ParamTool, if set, is called with Arguments and with faulty Mcp-Param headers.
	ParamTool string
	Arguments ljson.Value
}

// Probe checks the rules of the HTTP transport in each era that a snapshot of
// the server has. It sends some twenty small requests, to the endpoint's origin only,
// and ends the one session that it opens.
func Probe(ctx context.Context, endpoint Endpoint, snapshot *cassette.Cassette) ([]finding.Finding, error) {
	endpoint.Transport = httpclient.WithCookies(endpoint.Transport)
	l := newLinter(Subject{Cassette: snapshot}, Options{})
	call, header, err := paramCall(endpoint, l.catalogs)
	if err != nil {
		return nil, err
	}
	for _, c := range l.catalogs {
		p := &prober{linter: l, ctx: ctx, endpoint: endpoint, catalog: c}
		if c.Modern() {
			p.probeModern(len(l.catalogs) == 1 && !endpoint.OneEra)
			p.probeParams(call, header)
		} else {
			p.probeLegacy()
		}
	}
	return l.findings, ctx.Err()
}

// prober probes one era.
type prober struct {
	*linter
	ctx      context.Context
	endpoint Endpoint
	catalog  *catalog.Catalog
	// silent is set once a request has timed out, so that a server that hangs
	// costs one wait.
	silent bool
}

// probe is one HTTP request.
type probe struct {
	what   string // completes "… gets 200"
	verb   string
	header http.Header
	body   ljson.Value
}

// with returns the probe with a header set, or removed if value is "".
func (p probe) with(what, header, value string) probe {
	p.what, p.header = what, p.header.Clone()
	p.header.Del(header)
	if value != "" {
		p.header.Set(header, value)
	}
	return p
}

// as returns a probe with the same headers, another verb and no body.
func (p probe) as(what, verb string) probe {
	p = p.with(what, "Content-Type", "")
	p.verb, p.body = verb, nil
	return p
}

func post(what string, id ljson.Value, method string, params ljson.Value) probe {
	return probe{what, http.MethodPost,
		http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, " + sse.ContentType}},
		jsonrpc.Encode(id, jsonrpc.Call(method, params))}
}

// reply is what a probe got.
type reply struct {
	what    string
	status  int
	header  http.Header
	empty   bool
	message jsonrpc.Message
}

func (r reply) ok() bool { return r.status/100 == 2 }

// inconclusive reports whether something that stands before the server answered.
func (r reply) inconclusive() bool {
	busy := []int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}
	return slices.Contains(busy, r.status) || httpclient.IsRedirect(r.status)
}

func (r reply) code() int64 {
	code, _ := r.message.Error.Get("code").Int()
	return code
}

func (r reply) String() string {
	if r.code() != 0 {
		return fmt.Sprintf("%s gets %d with the code %d", r.what, r.status, r.code())
	}
	return fmt.Sprintf("%s gets %d", r.what, r.status)
}

func (p *prober) site(what string) site {
	return site{kind: finding.Server, name: p.catalog.Protocol, revision: p.catalog.Protocol, distinct: what}
}

// send makes a request, and reports whether its answer says anything of the
// server's own rules. If not, that is a finding.
func (p *prober) send(request probe) (reply, bool) {
	if p.silent {
		return reply{}, false
	}
	r, err := p.roundTrip(request, p.endpoint.Timeout)
	switch p.silent = errors.Is(err, context.DeadlineExceeded); {
	case p.silent:
		p.add(httpUnchecked, p.site(request.what), "%s gets no answer within %s; the remaining probes were left out", request.what, p.endpoint.Timeout)
	case err != nil:
		p.add(httpUnchecked, p.site(request.what), "%s gets no answer: %v", request.what, err)
	case r.inconclusive():
		p.add(httpUnchecked, p.site(request.what), "%s, which says nothing of the server's rules", r)
	default:
		return r, true
	}
	return r, false
}

func (p *prober) roundTrip(request probe, wait time.Duration) (reply, error) {
	ctx, cancel := context.WithTimeout(p.ctx, wait)
	defer cancel()
	for to, hops := p.endpoint.URL, 0; ; hops++ {
		req, err := http.NewRequestWithContext(ctx, request.verb, to.String(), bytes.NewReader(request.body))
		if err != nil {
			return reply{}, err
		}
		req.Header = request.header.Clone()
		resp, err := p.endpoint.Transport.RoundTrip(req)
		if err != nil {
			return reply{}, errors.Join(ctx.Err(), err)
		}
		if to, err = resp.Location(); err == nil && httpclient.IsRedirect(resp.StatusCode) &&
			hops < httpclient.MaxRedirects && httpclient.Origin(to) == httpclient.Origin(p.endpoint.URL) {
			resp.Body.Close()
			continue
		}
		defer resp.Body.Close()
		return readReply(request, resp), ctx.Err()
	}
}

// readReply reads a body up to its first response. A stream that answers no
// request would never end, so it is left unread.
func readReply(request probe, resp *http.Response) reply {
	r := reply{what: request.what, status: resp.StatusCode, header: resp.Header}
	take := func(data []byte) {
		if messages, _, err := jsonrpc.Parse(data); err == nil && messages[0].IsResponse() {
			r.message = messages[0]
		}
	}
	decoded, err := httpclient.Decode(resp.Body, httpclient.Coding(resp.Header))
	if err != nil {
		return r
	}
	defer decoded.Close()
	body := io.LimitReader(decoded, MaxProbeAnswer)
	if !sse.IsStream(resp.Header) {
		data, _ := io.ReadAll(body)
		r.empty = len(data) == 0
		take(data)
		return r
	}
	r.empty = resp.ContentLength == 0
	parser := sse.Parser{Event: func(e sse.Event) { take(e.Data) }}
	for buffer := make([]byte, 4096); err == nil && request.body.Get("id").Exists() && !r.message.Raw.Exists(); {
		var n int
		n, err = body.Read(buffer)
		parser.Write(buffer[:n])
	}
	return r
}

// expect reports an answer that lacks the status, or all of the codes.
func (p *prober) expect(rule string, r reply, status int, codes ...int64) bool {
	switch {
	case r.status == status && (len(codes) == 0 || slices.Contains(codes, r.code())):
		return true
	case len(codes) == 0:
		p.add(rule, p.site(r.what), "%s, in place of %d", r, status)
	default:
		p.add(rule, p.site(r.what), "%s, in place of %d with the code %d", r, status, codes[0])
	}
	return false
}

// try sends a request, and expects a status and one of the codes.
func (p *prober) try(rule string, request probe, status int, codes ...int64) {
	if r, ok := p.send(request); ok {
		p.expect(rule, r, status, codes...)
	}
}

// accepted checks the answer to a valid request, and reports whether the other
// probes can build on it.
func (p *prober) accepted(r reply) bool {
	kind, _, _ := mime.ParseMediaType(r.header.Get("Content-Type"))
	if r.ok() && kind != "application/json" && kind != sse.ContentType {
		p.add(httpContentType, p.site(r.what), "%s gets the content type %q, in place of application/json or %s", r.what, kind, sse.ContentType)
	}
	if !r.ok() || !r.message.Result.Exists() {
		p.add(httpUnchecked, p.site(r.what), "%s and no result; the remaining probes were left out", r)
		return false
	}
	return true
}

// probeOrigin repeats a valid request as a page of another site would send it.
func (p *prober) probeOrigin(valid probe) {
	r, ok := p.send(valid.with("a request with a foreign Origin", "Origin", foreignOrigin))
	switch {
	case !ok:
	case p.catalog.Protocol >= revision.V20251125:
		p.expect(httpOrigin, r, http.StatusForbidden)
	case r.ok():
		p.add(httpOrigin, p.site(r.what), "%s, and must be refused", r)
	}
}
