package show

import (
	"regexp"
	"sync"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/excerpt"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// longestArgument is below the 128 KiB that Linux allows one argument of a program.
const longestArgument = 100_000

// plainName matches a name that cannot be taken for a flag or for KEY=VALUE.
var plainName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w[\w./-]*$`) })

// callLine returns a command for a POSIX shell that sends e's request to the
// cassette again, or "" for a request that the call command makes by itself.
func callLine(e excerpt.Exchange, cassettePath string) string {
	method, params := e.Method(), e.Params().Without("_meta")
	if revision.IsHandshake(method) || !plainName().MatchString(method) {
		return ""
	}
	args, flag, value := []string{"mcpreel", "call", "--method", method}, "--params", params
	name, arguments := e.Tool(), params.Get("arguments")
	if plainName().MatchString(name) && params.Len() == 2 && arguments.Kind() == ljson.Object {
		args, flag, value = []string{"mcpreel", "call", name}, "--args", arguments
	}
	pipe := ""
	if text := term.SafeJSON(value.Compact()); len(text) > longestArgument {
		pipe, args = term.Command("printf", "%s", text)+" | ", append(args, flag, "@-")
	} else if text != "" && text != "{}" {
		args = append(args, flag, text)
	}
	return pipe + term.Command(append(args, "--cassette", term.SafeLine(cassettePath))...)
}
