// Package call makes the one request of the call command. It builds a tool's
// arguments from KEY=VALUE words, typing each value by the tool's schema.
package call

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/mcpreel/mcpreel/internal/file/textfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
)

// Request is a call to a tool, or any other request.
type Request struct {
	method string // "" for a call to tool
	tool   string
	pairs  []pair
	json   ljson.Value // the tool's arguments, or the method's params
}

// Tool returns a call to a tool. The words win over args, the text of --args.
func Tool(name string, words []string, args string) (*Request, error) {
	if strings.Contains(name, "=") {
		return nil, fmt.Errorf("the tool's name is missing; put it before %s", name[:strings.Index(name, "=")+1]+"…")
	}
	base, err := readJSON("--args", args)
	if err != nil {
		return nil, err
	}
	if !base.Exists() {
		base = ljson.NewObject()
	} else if base.Kind() != ljson.Object {
		return nil, errors.New(`--args must be a JSON object, as in --args '{"message": "hi"}'`)
	}
	pairs, err := parsePairs(words)
	return &Request{tool: name, pairs: pairs, json: base}, err
}

// Method returns any request or notification. params is the text of --params.
func Method(method, params string) (*Request, error) {
	v, err := readJSON("--params", params)
	return &Request{method: method, json: v}, err
}

// readJSON reads the value of a flag: JSON, @FILE, or @- for stdin.
func readJSON(flag, value string) (ljson.Value, error) {
	path, isFile := strings.CutPrefix(value, "@")
	if value == "" {
		return nil, nil
	} else if !isFile {
		v, err := ljson.Parse([]byte(value))
		if err != nil {
			return nil, fmt.Errorf("%s is not valid JSON (%w); put it in single quotes, or give it as @FILE", flag, err)
		}
		return v, nil
	}
	name, text, err := textfile.ReadArgument(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return textfile.ParseJSON(name, text)
}

// Send makes the request, through any rounds of input and any task. The response
// is empty for a notification.
func (r *Request) Send(ctx context.Context, c *client.Client, warn func(string)) (jsonrpc.Message, error) {
	if strings.HasPrefix(r.method, "notifications/") {
		c.Notify(r.method, r.json)
		return jsonrpc.Message{}, nil
	}
	if r.method != "" && r.method != revision.CallTool {
		return c.Call(ctx, r.method, r.json)
	}
	tools, err := c.Tools(ctx) // over HTTP, a call may need the headers that they name
	if err != nil {
		return jsonrpc.Message{}, err
	}
	if r.method != "" {
		return c.Call(ctx, r.method, r.json)
	}
	tool, listed := tools.Find(r.tool)
	if tools.Known && !listed {
		warn(fmt.Sprintf("the server lists no tool %q%s", r.tool, suggest.Hint(r.tool, tools.Names())))
	}
	args, err := setPairs(r.json, tool.Definition.Get("inputSchema"), r.pairs, warn)
	if err != nil {
		return jsonrpc.Message{}, err
	}
	return c.CallTool(ctx, tool.Definition, ljson.NewObject(ljson.M("name", ljson.NewString(r.tool)), ljson.M("arguments", args)))
}

// Declining returns a client.Options.Answer that leaves each question to the
// client's own refusal, and says so.
func Declining(warn func(string)) func(ljson.Value) ljson.Value {
	return func(ask ljson.Value) ljson.Value {
		if method := ask.Get("method").Str(); method == revision.Elicit || method == revision.CreateMessage {
			warn("declined the server's " + method + "; to reply to it, use a suite and `mcpreel test`")
		}
		return nil
	}
}
