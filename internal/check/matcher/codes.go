package matcher

import (
	"strconv"

	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
)

// ResourceNotFound names the one error whose code depends on the era. ErrorCode gives
// the legacy one.
const ResourceNotFound = "resource-not-found"

var errorCodes = []struct {
	name string
	code int64
}{
	{"parse-error", jsonrpc.CodeParseError},
	{"invalid-request", jsonrpc.CodeInvalidRequest},
	{"method-not-found", jsonrpc.CodeMethodNotFound},
	{"invalid-params", jsonrpc.CodeInvalidParams},
	{"internal-error", jsonrpc.CodeInternalError},
	{ResourceNotFound, jsonrpc.CodeResourceNotFound},
	{"header-mismatch", jsonrpc.CodeHeaderMismatch},
	{"missing-capability", jsonrpc.CodeMissingCapability},
	{"unsupported-version", jsonrpc.CodeUnsupportedVersion},
}

// ErrorCode reads a JSON-RPC error code, as a number or by its name. lead starts the
// message for anything else.
func ErrorCode(n *yamlfile.Node, lead string) int64 {
	if code, ok := n.JSON().Int(); ok {
		return code
	} else if code, err := strconv.ParseInt(n.Text(), 10, 64); err == nil {
		return code
	}
	var names []string
	for _, known := range errorCodes {
		if names = append(names, known.name); known.name == n.Text() {
			return known.code
		}
	}
	n.Fail("%s a JSON-RPC code such as -32602, or its name such as invalid-params%s", lead, suggest.Hint(n.Text(), names))
	return 0
}
