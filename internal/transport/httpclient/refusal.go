package httpclient

import (
	"net/http"

	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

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
	case !answer.IsResponse() || jsonrpc.IDKey(answer.ID) != jsonrpc.IDKey(request.ID):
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
