package lint

import (
	"regexp"
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// The ends of the range of codes that JSON-RPC reserves, and of the part of it
// that it leaves to servers.
const (
	lowestReserved = -32768
	lowestOfServer = -32099
)

// checkErrorCode judges a code by what the request asked for. Where only the
// message tells what went wrong, it knows the common wordings.
func (s *sessionLinter) checkErrorCode(e *cassette.Exchange, failure site) {
	at := failure.get("code")
	code, _ := at.value.Int()
	says := strings.ToLower(failure.value.Get("message").Str())
	expect := func(rule string, want int64, section, what string) {
		if code != want {
			s.add(rule, at.citing(section), "%s gets the code %d in place of %d", what, code, want)
		}
	}
	switch method := e.Method(); {
	case method == revision.Discover && !s.modern(e): // a legacy server may refuse a probe in any way
	case code >= lowestReserved && code < lowestOfServer && code != jsonrpc.CodeParseError && (code < jsonrpc.CodeInternalError || code > jsonrpc.CodeInvalidRequest):
		s.add(errorCode, at, "the code %d is reserved by JSON-RPC, and has no meaning", code)
	case s.modern(e) && (code == jsonrpc.CodeResourceNotFound || code >= lowestOfServer && code < jsonrpc.CodeUnsupportedVersion):
		s.add(errorCode, at, "the code %d is reserved, and a server of this revision must not send it", code)
	case method == revision.ReadResource && code != jsonrpc.CodeMethodNotFound && saysNoResource(says, at.name):
		if s.modern(e) {
			expect(errorCode, jsonrpc.CodeInvalidParams, "server/resources#error-handling", "a resource that does not exist")
		} else if code != jsonrpc.CodeInvalidParams { // which the next revision asks for
			expect(errorCodeAdvice, jsonrpc.CodeResourceNotFound, "server/resources#error-handling", "a resource that does not exist")
		}
	case method == revision.CallTool && s.unlisted(0, at.name):
		expect(errorCodeAdvice, jsonrpc.CodeInvalidParams, "server/tools#error-handling", "an unknown tool")
	case method == revision.GetPrompt && s.unlisted(1, at.name):
		expect(errorCodeAdvice, jsonrpc.CodeInvalidParams, "server/prompts#error-handling", "an unknown prompt")
	case method != revision.CallTool && (strings.Contains(says, "method not found") || strings.Contains(says, "unknown method")):
		expect(errorCode, jsonrpc.CodeMethodNotFound, "", "an unknown method")
	}
}

// noResource matches the usual words for a resource that does not exist, once its
// URI is replaced by "uri".
var noResource = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(resource|uri)\W*( was| is)? (not found|does not exist)|(unknown|no such) (resource|uri)|(^|\d: )not found\W*(uri\W*)?$`)
})

// saysNoResource reports whether an error's message, in lower case, says that
// the resource itself is missing. "Unknown error" and "database not found" don't.
func saysNoResource(says, uri string) bool {
	if strings.HasPrefix(uri, "file:") && (strings.Contains(says, "no such file") || strings.Contains(says, "file not found")) {
		return true
	}
	if uri != "" {
		says = strings.ReplaceAll(says, strings.ToLower(uri), "uri")
	}
	return noResource().MatchString(says)
}

// unlisted reports whether the server has tools (0) or prompts (1), and none of
// that name.
func (s *sessionLinter) unlisted(list int, name string) bool {
	return len(s.entries[list]) > 0 && !s.entries[list][name].Exists()
}
