package link

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// Unserved returns why a request of that method was not served, if the response
// in frame says only that: the server was out of reach, overloaded or closed to
// this client. It returns "" for a response that is about the request.
func Unserved(method string, frame Frame, response jsonrpc.Message) string {
	code, _ := response.Error.Get("code").Int()
	switch message := response.Error.Get("message").Str(); {
	case code == jsonrpc.CodeUnreachable:
		return strings.TrimPrefix(message, "mcpreel: ")
	case frame.Refused && frame.Status != 0 && !revision.ChoosesEra(frame.Status, method, code):
		return fmt.Sprintf("the server answered HTTP %d %s: %.200s", frame.Status, http.StatusText(frame.Status), message)
	}
	return ""
}
