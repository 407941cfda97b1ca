package suite

import (
	"github.com/mcpreel/mcpreel/internal/check/matcher"
	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// replies holds the bodies of the replies to a server's questions, by method.
// They are given in order, and the last one again.
type replies map[string][]matcher.Template

func (l *loader) replies(n *yamlfile.Node) replies {
	if n == nil {
		return nil
	}
	l.Template(n)
	fields, r := n.Fields("elicitation", "sampling", "roots"), replies{}
	for _, item := range fields["elicitation"].OneOrMore() {
		r[revision.Elicit] = append(r[revision.Elicit], matcher.Template{JSON: elicitationReply(item)})
	}
	for _, item := range fields["sampling"].OneOrMore() {
		r[revision.CreateMessage] = append(r[revision.CreateMessage], matcher.Template{JSON: samplingReply(item)})
	}
	if fields["roots"] != nil {
		r[revision.ListRoots] = []matcher.Template{{JSON: rootsReply(fields["roots"])}}
	}
	return r
}

func (r replies) fill(vars matcher.Variables) map[string][]ljson.Value {
	if len(r) == 0 {
		return nil
	}
	filled := map[string][]ljson.Value{}
	for method, bodies := range r {
		for _, body := range bodies {
			filled[method] = append(filled[method], body.Fill(vars))
		}
	}
	return filled
}

func elicitationReply(n *yamlfile.Node) ljson.Value {
	action, result := n, ljson.NewObject()
	if n.Kind() == ljson.Object {
		fields := n.Fields("action", "content", "_meta", "error")
		if fields["error"] != nil {
			return errorReply(fields["error"])
		}
		action, result = fields["action"], n.JSON()
	}
	word := "accept"
	if action != nil {
		word = action.OneOf("action", "accept", "decline", "cancel")
	}
	return jsonrpc.Success(result.With("action", ljson.NewString(word)))
}

func samplingReply(n *yamlfile.Node) ljson.Value {
	result := ljson.Value(`{"role":"assistant","model":"mcpreel"}`)
	if n.Kind() != ljson.Object {
		return jsonrpc.Success(result.With("content", ljson.NewObject(ljson.M("type", ljson.NewString("text")), ljson.M("text", ljson.NewString(n.Text())))))
	}
	switch fields := n.Fields("content", "role", "model", "stopReason", "_meta", "error"); {
	case fields["error"] != nil:
		return errorReply(fields["error"])
	case fields["content"] == nil:
		n.Fail(`a sampling reply is text, or has "content" or "error"`)
	}
	for key, value := range n.JSON().Members() {
		result = result.With(key, value)
	}
	return jsonrpc.Success(result)
}

func rootsReply(n *yamlfile.Node) ljson.Value {
	var roots []ljson.Value
	for _, item := range n.OneOrMore() {
		if item.Kind() != ljson.Object {
			roots = append(roots, ljson.NewObject(ljson.M("uri", ljson.NewString(item.Text()))))
		} else if roots = append(roots, item.JSON()); item.Fields("uri", "name", "_meta")["uri"] == nil {
			item.Fail(`a root needs a "uri"`)
		}
	}
	return jsonrpc.Success(ljson.NewObject(ljson.M("roots", ljson.NewArray(roots...))))
}

func errorReply(n *yamlfile.Node) ljson.Value {
	fields := n.Fields("code", "message", "data")
	if fields["code"] == nil {
		n.Fail(`an error needs a "code"`)
		return nil
	}
	return jsonrpc.Failure(matcher.ErrorCode(fields["code"], `"code" takes`), fields["message"].Text(), fields["data"].JSON())
}
