package call

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// Failed reports whether a response is a JSON-RPC error or a tool's error.
func Failed(response jsonrpc.Message) bool {
	return response.Error.Exists() || response.Result.Get("isError").True()
}

// PrintJSON writes a result as the server spelled it, or else {"error": …}.
func PrintJSON(w io.Writer, response jsonrpc.Message) error {
	v := response.Result
	if response.Error.Exists() {
		v = ljson.NewObject(ljson.M("error", response.Error))
	}
	if !v.Exists() {
		return nil
	}
	text := string(v.Indent())
	if term.IsTerminal(w) {
		text = term.Safe(text)
	}
	_, err := fmt.Fprintln(w, text)
	return err
}

// PrintText writes the text of a tool's result, a resource or a prompt, and a
// line for each block that is not text. Any other result is written as JSON.
func PrintText(w io.Writer, response jsonrpc.Message) error {
	var lines []string
	if response.Error.Exists() {
		lines = append(lines, client.DescribeError(response))
	}
	result := response.Result
	for _, block := range slices.Concat(result.Get("content").List(), result.Get("contents").List(), result.Get("messages").List()) {
		lines = append(lines, blockText(block))
	}
	if lines == nil {
		return PrintJSON(w, response)
	}
	_, err := fmt.Fprintln(w, strings.TrimSuffix(term.Safe(strings.ReplaceAll(strings.Join(lines, "\n"), "\r\n", "\n")), "\n"))
	return err
}

func blockText(block ljson.Value) string {
	switch {
	case block.Get("role").Exists():
		return block.Get("role").Str() + ": " + blockText(block.Get("content"))
	case block.Get("resource").Exists():
		return blockText(block.Get("resource"))
	case block.Get("text").Exists():
		return block.Get("text").Str()
	}
	words := []string{cmp.Or(block.Get("type").Str(), "blob"), block.Get("mimeType").Str(), block.Get("uri").Str()}
	return "[" + strings.Join(strings.Fields(strings.Join(words, " ")), " ") + "]"
}
