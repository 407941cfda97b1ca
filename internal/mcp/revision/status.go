package revision

import (
	"net/http"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
)

// Status returns the HTTP status that the specification gives to a server's
// response, for a request of the modern era or the legacy one. It is what replay
// can derive, so a cassette need store only another.
func Status(modern bool, response ljson.Value) int {
	switch code, _ := response.Get("error", "code").Int(); {
	case code == jsonrpc.CodeUnsupportedVersion:
		return http.StatusBadRequest
	case modern && (code == jsonrpc.CodeHeaderMismatch || code == jsonrpc.CodeMissingCapability):
		return http.StatusBadRequest
	case modern && code == jsonrpc.CodeMethodNotFound:
		return http.StatusNotFound
	}
	return http.StatusOK
}

// WrongEra reports whether an HTTP status is one that a server gives to a request
// of an era or transport that it lacks.
func WrongEra(status int) bool {
	return status == http.StatusBadRequest || status == http.StatusNotFound || status == http.StatusMethodNotAllowed
}

// ChoosesEra reports whether an HTTP error, with that JSON-RPC code in its body,
// is one by which a client finds the era and revision that the server speaks.
func ChoosesEra(status int, method string, code int64) bool {
	return WrongEra(status) && (code != 0 && IsHandshake(method) ||
		code == jsonrpc.CodeHeaderMismatch || code == jsonrpc.CodeUnsupportedVersion || code == jsonrpc.CodeInvalidParams)
}

// SendsAgain reports whether an HTTP status makes every client send the same
// message to another address. After a 301 or a 302, most send a GET.
func SendsAgain(status int) bool {
	return status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect
}
