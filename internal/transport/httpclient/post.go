package httpclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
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

// MaxRedirects is how many redirects one request follows.
const MaxRedirects = 10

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
	if p.first.Method == revision.Listen {
		c.release(p, c.keepListening(p))
	} else {
		c.release(p, c.persist(p))
	}
}

// exchange posts p, once more if the cause of a refusal can be put right.
func (c *conn) exchange(p *post) error {
	// A new session is opened for a request of the client, but not for the one
	// that opens a session itself.
	mayRenew := p.own == nil && len(p.requests) > 0 && p.first.Method != revision.Initialize
	if mayRenew && !c.holdRequests(p.ctx) {
		return errClosed
	}
	used := c.sessionFor(p)
	if mayRenew {
		c.resumeRequests()
	}
	refusal, err := c.post(p, used)
	switch {
	case mayRenew && c.shookHands() && (errors.Is(err, errSessionOver) || refusal != nil && c.isLost(p, used, refusal)):
		if err := c.renew(used); err != nil {
			return err
		}
		refusal, err = c.post(p, c.current())
	case refusal == nil:
	case used.feed == nil && c.mayBeLegacy(p, refusal):
		f, failure := c.openFeed()
		if _, away := errors.AsType[*outage](failure); away || isAuthError(failure) {
			return failure
		}
		if failure == nil {
			refusal, err = c.post(p, c.begin(session{feed: f}))
		}
	case refusal.code() == jsonrpc.CodeHeaderMismatch && p.first.Method == revision.CallTool && c.relist(p):
		refusal, err = c.post(p, used)
	}
	if refusal == nil {
		return err
	}
	return c.refuse(p, refusal)
}

// post makes one HTTP request, and delivers the answers if it succeeds.
func (c *conn) post(p *post, s session) (*refusal, error) {
	if s.feed != nil {
		return c.postLegacy(p, s)
	}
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
	if c.accepted(); p.first.Method == revision.Initialize {
		s = c.begin(session{id: resp.Header.Get(revision.HeaderSession), origin: Origin(resp.Request.URL)})
	}
	if err := c.readAnswers(p, s, resp); err != nil {
		return nil, err
	}
	if p.first.Method == revision.Initialized {
		c.openStream()
	}
	return nil, nil
}

// readAnswers delivers the body of a successful response, and closes it.
func (c *conn) readAnswers(p *post, s session, resp *http.Response) error {
	if sse.IsStream(resp.Header) && len(p.requests) > 0 {
		return c.followAnswers(p, s, resp)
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
		resp, err := c.transport.RoundTrip(req)
		if _, denied := errors.AsType[*AuthError](err); denied {
			return nil, err
		} else if err != nil {
			return nil, &outage{error: Unreachable(to, err), unsent: neverSent(err)}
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
