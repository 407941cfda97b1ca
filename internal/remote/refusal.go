package remote

import (
	"net/http"

	"github.com/mcpreel/mcpreel/internal/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/revision"
)

// Refused reports whether a response turns a request down for its headers,
// session or credentials, or because of the state of the transport. Such a
// response says nothing about the request itself, and must not be replayed to a
// client that asks properly. answer is the message in the body, if any.
func Refused(status int, request, answer jsonrpc.Message) bool {
	code, _ := answer.Error.Get("code").Int()
	switch {
	case code == jsonrpc.CodeHeaderMismatch:
		return true
	case status < 300:
		return false
	case !answer.IsResponse() || jsonrpc.IDKey(answer.ID) != jsonrpc.IDKey(request.ID):
		return true
	case status == http.StatusNotFound:
		return code != jsonrpc.CodeMethodNotFound && code != jsonrpc.CodeInvalidParams && code != jsonrpc.CodeResourceNotFound
	case status == http.StatusBadRequest:
		// The modern era gives 400 both to a request that lacks its _meta and to
		// a well-formed one that the server has read and cannot serve.
		described := revision.Of(request.Params) != "" && request.Params.Get("_meta", revision.MetaClientCapabilities).Exists()
		return !described || code == jsonrpc.CodeUnsupportedVersion || code == jsonrpc.CodeInvalidRequest
	}
	return status != http.StatusInternalServerError && status != http.StatusUnprocessableEntity
}
