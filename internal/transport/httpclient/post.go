package httpclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"

	"github.com/mcpreel/mcpreel/internal/buildinfo"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/transport/sse"
)

const (
	// MaxRedirects is how many redirects one request follows.
	MaxRedirects = 10
	// maxErrorBody is how much of the body of an HTTP error is read.
	maxErrorBody = 1 << 20
)

// carry takes a post to the server, and its response to the client.
func (c *conn) carry(p *post) {
	if p.first.Method == revision.Cancelled {
		if withdrawn, last := c.claim(p.first.Params.Get("requestId"), nil); last {
			defer withdrawn.cancel()
		}
		if revision.IsModern(c.current().version) { // closing the stream is the signal
			c.release(p, nil)
			return
		}
	}
	c.release(p, c.exchange(p))
}

// exchange posts p, once more if the cause of a refusal can be put right.
func (c *conn) exchange(p *post) error {
	if endpoint := c.legacyEndpoint(); endpoint != nil && !p.modern() {
		return c.postLegacy(p, endpoint)
	}
	used := c.sessionFor(p)
	refusal, err := c.post(p, used)
	switch {
	case refusal == nil:
		return err
	case c.mayBeLegacy(p, refusal):
		if endpoint, err := c.openLegacy(); err == nil {
			return c.postLegacy(p, endpoint)
		} else if isAuthError(err) {
			return err
		}
	case refusal.status == http.StatusNotFound && used.id != "" && len(p.requests) > 0 && !refusal.answers(p):
		if err := c.renew(used); err != nil {
			return err
		}
		refusal, err = c.post(p, c.current())
	case refusal.code() == jsonrpc.CodeHeaderMismatch && p.first.Method == revision.CallTool && c.relist(p):
		refusal, err = c.post(p, used)
	}
	if refusal == nil {
		return err
	}
	return c.refuse(p, refusal)
}

// post makes one Streamable HTTP request, and delivers a successful response.
func (c *conn) post(p *post, s session) (*refusal, error) {
	ctx := p.ctx
	if len(p.requests) > 0 && p.first.Method != revision.Initialize {
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { p.pass() }})
	}
	resp, err := c.do(ctx, http.MethodPost, c.server.URL, c.headers(p.first, s), p.data, s)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode >= 300 {
		return readRefusal(resp), nil
	}
	c.accepted(p, resp)
	if err := c.readAnswers(p, resp); err != nil {
		return nil, err
	}
	if p.first.Method == revision.Initialized {
		c.openStream()
	}
	return nil, nil
}

// readAnswers delivers the body of a successful response, and closes it.
func (c *conn) readAnswers(p *post, resp *http.Response) error {
	if sse.IsStream(resp.Header) && len(p.requests) > 0 {
		return c.followAnswers(p, resp)
	}
	defer resp.Body.Close()
	if len(p.requests) == 0 && (resp.StatusCode == http.StatusAccepted || sse.IsStream(resp.Header)) {
		return nil
	}
	data, err := ReadAll(resp.Body, Coding(resp.Header))
	if err != nil {
		return fmt.Errorf("cannot read the answer of %s: %w", Origin(c.server.URL), err)
	}
	if _, _, err := jsonrpc.Parse(data); err == nil {
		c.deliver(p, data, 0)
	}
	if c.answered(p) {
		return nil
	}
	return fmt.Errorf("%s sent HTTP %d (%s) with no answer to %s; check that the URL is an MCP endpoint",
		Origin(c.server.URL), resp.StatusCode, bodyKind(resp.Header, data), p.first.Method)
}

func bodyKind(h http.Header, body []byte) string {
	if len(body) == 0 {
		return "empty"
	}
	mediaType, _, _ := strings.Cut(h.Get("Content-Type"), ";")
	return term.Clip(mediaType, 60)
}

// do makes a request, and follows redirects with the same method and body. The
// session's id goes only to the origin that issued it.
func (c *conn) do(ctx context.Context, method string, to *url.URL, header http.Header, body []byte, s session) (*http.Response, error) {
	header.Set("User-Agent", "mcpreel/"+buildinfo.Version())
	for range MaxRedirects + 1 {
		req, err := http.NewRequestWithContext(ctx, method, to.String(), bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		req.Header = header.Clone()
		if s.id != "" && s.origin == Origin(to) {
			req.Header.Set(revision.HeaderSession, s.id)
		}
		resp, err := c.server.Transport.RoundTrip(req)
		if err != nil {
			return nil, Unreachable(to, err)
		}
		resp.Request = req
		next, err := resp.Location()
		if err != nil || !IsRedirect(resp.StatusCode) {
			return resp, nil
		}
		resp.Body.Close()
		if to.Scheme == "https" && next.Scheme != "https" {
			return nil, fmt.Errorf("%s redirects to %s, which is not encrypted; if the redirect only adds a slash, add it to the URL", Origin(to), Origin(next))
		}
		to = next
	}
	return nil, fmt.Errorf("%s redirects more than %d times; check the URL", Origin(to), MaxRedirects)
}

// IsRedirect reports whether a status asks for the request to be made again
// elsewhere.
func IsRedirect(status int) bool {
	switch status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return true
	}
	return false
}

// refusal is a response whose status is no success.
type refusal struct {
	status int
	from   *url.URL
	header http.Header
	body   []byte
	answer jsonrpc.Message // the body, if it is a JSON-RPC response
}

func readRefusal(resp *http.Response) *refusal {
	defer resp.Body.Close()
	r := &refusal{status: resp.StatusCode, from: resp.Request.URL, header: resp.Header}
	r.body, _ = ReadAll(io.LimitReader(resp.Body, maxErrorBody), Coding(resp.Header)) // the status says enough
	r.answer = AnswerIn(r.body)
	return r
}

func (r *refusal) code() int64 {
	code, _ := r.answer.Error.Get("code").Int()
	return code
}

// answers reports whether the server read the request and answered it.
func (r *refusal) answers(p *post) bool { return !Refused(r.status, p.version, p.first, r.answer) }

// wrongEra reports whether the status is one that a server gives to a request
// of an era or transport that it lacks.
func (r *refusal) wrongEra() bool {
	return r.status == http.StatusBadRequest || r.status == http.StatusNotFound || r.status == http.StatusMethodNotAllowed
}

// refuse delivers the answer in a refusal, or returns the error to answer with.
func (c *conn) refuse(p *post, r *refusal) error {
	if r.answers(p) {
		if Derivable(r.status, p.first, r.answer) {
			r.status = 0
		}
		c.deliver(p, r.body, r.status)
		return nil
	}
	if !p.first.Raw.Exists() && r.answer.IsResponse() { // its complaint about a line that is no message
		c.deliver(p, r.body, 0)
		return nil
	}
	err := r.err()
	refused, _ := errors.AsType[*statusError](err)
	// Clients choose their era by these errors, so they must not look like ours.
	switch code := r.code(); {
	case !r.wrongEra():
	case code == jsonrpc.CodeHeaderMismatch, code == jsonrpc.CodeUnsupportedVersion, code == jsonrpc.CodeInvalidParams,
		code != 0 && revision.IsHandshake(p.first.Method):
		refused.body = r.answer.Body()
	case p.first.Method == revision.Discover:
		refused.body = jsonrpc.Failure(jsonrpc.CodeMethodNotFound, "mcpreel: "+err.Error(), nil)
	}
	return err
}

// err words a refusal. It is, or wraps, a *statusError.
func (r *refusal) err() error {
	e := &statusError{status: r.status, text: fmt.Sprintf("%s answered HTTP %d %s", Origin(r.from), r.status, http.StatusText(r.status))}
	switch {
	case r.status == http.StatusUnauthorized:
		e.text += ": the credentials are missing or have expired; run `mcpreel login URL`, or give them with --bearer-env or --header"
		return &AuthError{Cause: e}
	case r.status == http.StatusForbidden && r.header.Get("Www-Authenticate") != "":
		e.text += ": the credentials do not allow this; run `mcpreel login URL` with the scope that it needs"
		return &AuthError{Cause: e}
	case r.answer.Error.Exists():
		e.text += ": " + term.Clip(r.answer.Error.Get("message").Str(), 200)
	case bodyKind(r.header, r.body) == "text/plain":
		e.text += ": " + term.Clip(strings.Join(strings.Fields(string(r.body)), " "), 200)
	}
	if wait := r.header.Get("Retry-After"); wait != "" {
		e.text += "; Retry-After: " + term.Clip(wait, 40)
	} else if r.status == http.StatusNotFound || r.status == http.StatusMethodNotAllowed {
		e.text += "; check the path of the URL"
	}
	return e
}
