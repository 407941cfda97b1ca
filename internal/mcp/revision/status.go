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
