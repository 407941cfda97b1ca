package httpclient

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// maxErrorBody is how much of the body of an HTTP error is read.
const maxErrorBody = 1 << 20

// Refused reports whether a response turns a request down for its headers,
// session or credentials, or because of the state of the transport. Such a
// response says nothing about the request itself, and must not be replayed to a
// client that asks properly. version is the request's MCP-Protocol-Version, and
// answer is the message in the body, if any.
func Refused(status int, version string, request, answer jsonrpc.Message) bool {
	code, _ := answer.Error.Get("code").Int()
	switch {
	case code == jsonrpc.CodeHeaderMismatch:
		return true
	case status < 300:
		return false
	case !answer.IsResponse() || !ljson.Equal(answer.ID, request.ID) && jsonrpc.IDQuirk(request.ID, answer.ID) != jsonrpc.RetypedID:
		return true
	case status == http.StatusNotFound:
		return !aboutTheCall(code)
	case status == http.StatusBadRequest && revision.Of(request.Params) == "" && !revision.IsModern(version):
		// A legacy server may give each of its errors this status. Its complaints
		// about a session have other codes.
		return revision.IsHandshake(request.Method) || !aboutTheCall(code) && code != jsonrpc.CodeInternalError
	case status == http.StatusBadRequest:
		// The modern era gives 400 both to a request that lacks its _meta and to
		// a well-formed one that the server has read and cannot serve.
		described := revision.Of(request.Params) != "" && request.Params.Get("_meta", revision.MetaClientCapabilities).Exists()
		return !described || code == jsonrpc.CodeUnsupportedVersion || code == jsonrpc.CodeInvalidRequest
	}
	return status != http.StatusInternalServerError && status != http.StatusUnprocessableEntity
}

// aboutTheCall reports whether an error code finds fault with a method or its params.
func aboutTheCall(code int64) bool {
	return code == jsonrpc.CodeMethodNotFound || code == jsonrpc.CodeInvalidParams || code == jsonrpc.CodeResourceNotFound
}

// AnswerIn returns the JSON-RPC response in the body of an HTTP error, or the
// zero Message. The errors of OAuth, whose "error" is a string, are none.
func AnswerIn(body []byte) jsonrpc.Message {
	messages, batch, err := jsonrpc.Parse(body)
	if err != nil || batch || !messages[0].Error.Get("code").Exists() && !messages[0].Result.Exists() {
		return jsonrpc.Message{}
	}
	return messages[0]
}

// Derivable reports whether replay would give an answer this status by itself.
func Derivable(status int, request, answer jsonrpc.Message) bool {
	return status == revision.Status(revision.IsModern(revision.Of(request.Params)), answer.Raw)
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

func (r *refusal) message() string { return r.answer.Error.Get("message").Str() }

// answers reports whether the server read the request and answered it.
func (r *refusal) answers(p *post) bool { return !Refused(r.status, p.version, p.first, r.answer) }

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
	err := r.err(c.server)
	refused, _ := errors.AsType[*statusError](err)
	_, denied := errors.AsType[*AuthError](err)
	refused.choosesEra = revision.ChoosesEra(r.status, p.first.Method, r.code())
	switch {
	case p.own != nil, denied: // only our words name the cause and the next step
	case refused.choosesEra, r.code() != 0 && r.message() != "":
		refused.body = ljson.NewObject(ljson.M("error", r.answer.Error))
	case p.first.Method == revision.Discover && revision.WrongEra(r.status):
		// A client falls back to initialize on this error, and not on ours.
		refused.body, refused.choosesEra = jsonrpc.Failure(jsonrpc.CodeMethodNotFound, "mcpreel: "+err.Error(), nil), true
	}
	return err
}

// err words a refusal. It is, or wraps, a *statusError.
func (r *refusal) err(s *Server) error {
	e := &statusError{status: r.status, text: fmt.Sprintf("%s answered HTTP %d %s", Origin(r.from), r.status, http.StatusText(r.status))}
	switch {
	case r.status == http.StatusUnauthorized:
		e.text += ": the credentials are missing or have expired; run `mcpreel login URL`, or give them with --bearer-env or --header"
		return &AuthError{Cause: e}
	case r.status == http.StatusForbidden && r.header.Get("Www-Authenticate") != "":
		next := "run `mcpreel login URL` with the scope that it needs"
		if s.Advise != nil {
			next = cmp.Or(s.Advise(r.header), next)
		}
		e.text += ": the credentials do not allow this; " + next
		return &AuthError{Cause: e}
	case r.message() != "":
		e.text += ": " + term.Clip(r.message(), 200)
	case bodyKind(r.header, r.body) == "text/plain", strings.HasSuffix(bodyKind(r.header, r.body), "json"):
		e.text += ": " + term.Clip(strings.Join(strings.Fields(string(r.body)), " "), 200)
	}
	if wait := r.header.Get("Retry-After"); wait != "" {
		e.text += "; Retry-After: " + term.Clip(wait, 40)
	} else if r.status == http.StatusNotFound || r.status == http.StatusMethodNotAllowed {
		e.text += "; check the path of the URL"
	} else if fromGateway(r.status) {
		return &outage{error: e}
	}
	return e
}
