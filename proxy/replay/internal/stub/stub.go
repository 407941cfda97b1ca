// Package stub reads written answers to tool calls. docs/stubs.md describes their file.
package stub

import (
	"cmp"
	"slices"

	"github.com/mcpreel/mcpreel/internal/check/matcher"
	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
)

var (
	fileKeys   = []string{"stubs", "tools", "vars"}
	stubKeys   = []string{"call", "when", "returns"}
	answerKeys = []string{"text", "json", "tool-error", "error", "result"}
)

// File is a file of stubs.
type File struct {
	Stubs []*Stub
	// Tools are definitions, as in an answer to tools/list.
	Tools []ljson.Value
}

// Stub answers the calls of one tool whose arguments pass some checks.
type Stub struct {
	Tool string
	// Where is its file and line.
	Where string
	// Returns has at least one answer.
	Returns []Answer

	when []*matcher.Check
	vars matcher.Variables
}

// Answer is the body of a response, with the file and line that it stands on.
type Answer struct {
	Body  ljson.Value
	Where string
}

// Load reads the root of a file. vars win over the file's own.
func Load(root *yamlfile.Node, vars map[string]string) (File, error) {
	var f File
	var l matcher.Loader
	fields := root.Fields(fileKeys...)
	l.Define(fields["vars"], vars)
	for _, n := range fields["tools"].Items() {
		f.Tools = append(f.Tools, readTool(n))
	}
	if fields["stubs"] == nil {
		root.Fail(`there are no stubs here; list them under "stubs"`)
	}
	for _, n := range fields["stubs"].Items() {
		s := readStub(n, &l)
		if i := slices.IndexFunc(f.Stubs, func(earlier *Stub) bool { return earlier.Tool == s.Tool && earlier.when == nil }); i >= 0 {
			n.Fail(`this stub can never answer, since the one at %s takes every call of %s; move it above that, or list both answers under one "returns"`, f.Stubs[i].Where, s.Tool)
		}
		f.Stubs = append(f.Stubs, s)
	}
	return f, root.Err()
}

func readTool(n *yamlfile.Node) ljson.Value {
	definition := n.JSON()
	if definition.Get("name").Str() == "" {
		n.Fail(`a tool is a mapping with a "name", as in an answer to tools/list`)
	} else if !definition.Get("inputSchema").Exists() {
		definition = definition.With("inputSchema", Definition("").Get("inputSchema"))
	}
	return definition
}

// Definition returns that of a tool of which only the name is known.
func Definition(name string) ljson.Value {
	return ljson.NewObject(ljson.M("name", ljson.NewString(name)), ljson.M("inputSchema", ljson.Value(`{"type":"object","properties":{},"additionalProperties":true}`)))
}

func readStub(n *yamlfile.Node, l *matcher.Loader) *Stub {
	fields := n.Fields(stubKeys...)
	s := &Stub{Tool: fields["call"].Text(), Where: n.Where(), vars: l.Vars}
	if s.Tool == "" {
		n.Fail(`a stub needs "call", with the name of a tool`)
	}
	if when := fields["when"]; when.Kind() > ljson.Null && (when.Kind() != ljson.Array || len(when.Items()) > 0) {
		if s.when = l.Checks(when, "when"); l.UsesSnapshots {
			when.Fail(`"snapshot" is only for suites; use "equals"`)
		} else if l.FirstCommand != nil {
			l.FirstCommand.Fail(`"command" is only for suites, since a replay starts no process; use "expr"`)
		}
	}
	for _, item := range fields["returns"].OneOrMore() {
		s.Returns = append(s.Returns, Answer{readAnswer(item), item.Where()})
	}
	if len(s.Returns) == 0 {
		cmp.Or(fields["returns"], n).Fail(`a stub needs "returns", with an answer such as {text: hello}, or a list of them`)
	}
	return s
}

func readAnswer(n *yamlfile.Node) ljson.Value {
	if n.Kind() != ljson.Object {
		return jsonrpc.Success(saying(n.Text()))
	}
	fields := n.Fields(answerKeys...)
	text, structured := fields["text"], fields["json"]
	matcher.RefuseLeadingZeros(structured)
	matcher.RefuseLeadingZeros(fields["result"])
	switch {
	case len(fields) == 0 || len(fields) > 1 && (len(fields) > 2 || text == nil || structured == nil):
		n.Fail(`an answer has "text", "json" or both, or else one of "tool-error", "error" and "result"`)
	case fields["tool-error"] != nil:
		return jsonrpc.Success(saying(fields["tool-error"].Text()).With("isError", ljson.NewBool(true)))
	case fields["error"] != nil:
		failure := fields["error"].Fields("code", "message", "data")
		if failure["code"] == nil {
			fields["error"].Fail(`an error needs a "code", such as -32603`)
			return nil
		}
		return jsonrpc.Failure(matcher.ErrorCode(failure["code"], `"code" takes`), failure["message"].Text(), failure["data"].JSON())
	case fields["result"] != nil:
		if fields["result"].JSON().Get("content").Kind() != ljson.Array {
			fields["result"].Fail(`a result needs "content", a list of blocks such as {type: text, text: hello}`)
		}
		return jsonrpc.Success(fields["result"].JSON())
	case text == nil: // the specification asks for the same in a text block
		return jsonrpc.Success(saying(structured.JSON().String()).With("structuredContent", structured.JSON()))
	}
	return jsonrpc.Success(saying(text.Text()).With("structuredContent", structured.JSON()))
}

func saying(text string) ljson.Value {
	block := ljson.NewObject(ljson.M("type", ljson.NewString("text")), ljson.M("text", ljson.NewString(text)))
	return ljson.NewObject(ljson.M("content", ljson.NewArray(block)))
}

// Objection says why the arguments of a call do not pass the stub's checks, or is "".
func (s *Stub) Objection(arguments ljson.Value) string {
	if arguments.Kind() <= ljson.Null {
		arguments = ljson.Value(`{}`)
	}
	e := matcher.Evaluator{Vars: s.vars}
	if failures := e.All(s.when, matcher.SubjectOf("$", jsonrpc.Success(arguments), "result")); len(failures) > 0 {
		return failures[0].Message
	}
	return ""
}
