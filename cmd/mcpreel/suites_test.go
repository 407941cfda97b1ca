package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

func init() { programs["moody-server"] = moodyServer }

// moodyServer is a legacy server with a tool for each way to behave badly, and
// with notes that have random ids. Its arguments are faults: "METHOD=hang",
// "METHOD=die" or "METHOD=error". It appends each method that it gets to
// $MOODY_LOG, and its greeting is $MOODY_GREETING.
func moodyServer() {
	m := moody{notes: map[string]string{}}
	lines := jsonrpc.Lines{Line: func(line []byte) {
		if request := jsonrpc.Split(line); request.IsRequest() {
			if body := m.answer(request); body != "" {
				fmt.Println(jsonrpc.Encode(request.ID, ljson.Value(body)))
			}
		} else if slices.Contains(os.Args, request.Method+"=die") {
			os.Exit(3)
		}
	}}
	lines.Drain(os.Stdin)
}

type moody struct{ notes map[string]string }

const moodyTools = `[{"name":"greet","annotations":{"readOnlyHint":true}},
	{"name":"pid","annotations":{"readOnlyHint":true}},
	{"name":"login","annotations":{"readOnlyHint":true}},
	{"name":"get_note","annotations":{"readOnlyHint":true},"inputSchema":{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}},
	{"name":"add_note","annotations":{"readOnlyHint":false}},
	{"name":"job","execution":{"taskSupport":"required"}},
	{"name":"parrot","outputSchema":{"type":"object","properties":{"at":{"type":"string","format":"date"}},"required":["at"]}}]`

func (m moody) answer(request jsonrpc.Message) string {
	if log, err := os.OpenFile(os.Getenv("MOODY_LOG"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666); err == nil {
		fmt.Fprintln(log, request.Method, request.Params.Get("name").Str())
		log.Close()
	}
	has := func(fault string) bool {
		return slices.Contains(os.Args, request.Method+"="+fault) || request.Params.Get("name").Is(fault)
	}
	switch {
	case has("hang"):
		return ""
	case has("die"):
		os.Exit(3)
	case has("error"):
		return fmt.Sprintf(`{"error":{"code":-32603,"message":"cannot log in with %s"}}`, os.Getenv("MOODY_PASSWORD"))
	}
	switch request.Method {
	case revision.Initialize:
		return `{"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"moody","version":"1"}}}`
	case revision.ListTools:
		if !request.Params.Get("cursor").Exists() {
			return `{"result":{"tools":[{"name":"hang"},{"name":"die"}],"nextCursor":""}}`
		}
		return `{"result":{"tools":` + moodyTools + `}}`
	case revision.CallTool:
		return `{"result":` + m.call(request.Params) + `}`
	case revision.TaskResult:
		return `{"result":{"content":[{"type":"text","text":"job done"}]}}`
	case revision.CancelTask:
		return `{"result":{"taskId":"t","status":"cancelled"}}`
	}
	return `{"error":{"code":-32601,"message":"Method not found"}}`
}

func (m moody) call(params ljson.Value) string {
	text := func(text string) string {
		return `{"content":[{"type":"text","text":` + string(ljson.NewString(text)) + `}]}`
	}
	switch args := params.Get("arguments"); params.Get("name").Str() {
	case "greet":
		return text(os.Getenv("MOODY_GREETING"))
	case "pid":
		return text(fmt.Sprint("running as ", os.Getpid()))
	case "login":
		return text("logged in with " + os.Getenv("MOODY_PASSWORD"))
	case "parrot":
		return string(args.With("content", ljson.NewArray()))
	case "job":
		if params.Get("task").Exists() {
			return `{"task":{"taskId":"t","status":"working"}}`
		}
	case "add_note":
		var b [16]byte
		rand.Read(b[:])
		id := fmt.Sprintf("%x-%x-4%03x-8%03x-%x", b[:4], b[4:6], b[6], b[7], b[10:])
		m.notes[id] = args.Get("text").Str()
		return text("Added the note " + id + ".")
	case "get_note":
		if note, ok := m.notes[args.Get("id").Str()]; ok {
			return text(string(ljson.NewObject(ljson.M("id", args.Get("id")), ljson.M("text", ljson.NewString(note)))))
		}
	}
	return string(ljson.Value(text("no such thing")).With("isError", ljson.NewBool(true)))
}

func TestSuiteOfFormatOnePasses(t *testing.T) {
	suite := testkit.Root("testdata", "format1", "suite.test.yaml")
	for _, protocol := range []string{revision.LatestLegacy, revision.Latest} {
		if got := mcpreel(t, 0, "test", suite, "--protocol", protocol); !strings.Contains(got.stdout, "8 tests: 7 passed, 0 failed, 1 skipped") {
			t.Errorf("%s:\n%s", protocol, got.stdout)
		}
	}
}

func init() { programs["folder-server"] = folderServer }

// folderServer has read-only tools that work only in the folder of its argument.
func folderServer() {
	folder, _ := filepath.Abs(os.Args[1])
	inside := func(request mcp.CallToolRequest, read func(path string) (string, error)) *mcp.CallToolResult {
		path := request.GetString("path", "")
		if text, err := read(path); err == nil && strings.HasPrefix(path, folder) {
			return mcp.NewToolResultText(text)
		}
		return mcp.NewToolResultError("denied")
	}
	s := server.NewMCPServer("folder", "1")
	for name, read := range map[string]func(string) (string, error){
		"read": func(path string) (string, error) { text, err := os.ReadFile(path); return string(text), err },
		"list": func(path string) (string, error) { entries, err := os.ReadDir(path); return fmt.Sprint(entries), err },
		"none": func(string) (string, error) { return "", os.ErrPermission },
	} {
		s.AddTool(mcp.NewTool(name, mcp.WithReadOnlyHintAnnotation(true), mcp.WithString("path", mcp.Required())),
			func(_ context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return inside(request, read), nil
			})
	}
	server.ServeStdio(s)
}
