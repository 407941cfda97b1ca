package translate

import (
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

var (
	up      = Route{From: revision.V20251125, To: revision.V20260728}
	down    = Route{From: revision.V20260728, To: revision.V20251125}
	toJune  = Route{From: revision.V20251125, To: revision.V20250618}
	toFirst = Route{From: revision.V20251125, To: revision.V20241105}
	onward  = Route{From: revision.V20241105, To: revision.V20251125}
)

// check compares a translation with want, which is JSON or a part of an error.
func check(t *testing.T, got ljson.Value, err error, want string) {
	t.Helper()
	if err != nil && !strings.Contains(err.Error(), want) || err == nil && got.String() != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

func TestResponse(t *testing.T) {
	for _, c := range []struct {
		route              Route
		method, body, want string
	}{
		{onward, "tools/call", `{"result":{"content":[],"structuredContent":1}}`, `{"result":{"content":[],"structuredContent":1}}`},
		{up, "resources/read", `{"result":{"ttlMs":5}}`, `{"result":{"ttlMs":5,"resultType":"complete","cacheScope":"private"}}`},
		{up, "tools/call", `{"error":{"code":-32042}}`, "has no error that asks for a visit"},
		{up, "tools/call", `{"error":{"code":7}}`, `{"error":{"code":7}}`},
		{up, "tools/call", `{"result":{"task":{"taskId":"t"}}}`, "has no tasks"},
		{down, "tasks/get", `{"result":{}}`, "has no tasks"},
		{down, "x", `{"result":{"resultType":"complete","_meta":{"io.modelcontextprotocol/serverInfo":{},"k":1}}}`, `{"result":{"_meta":{"k":1}}}`},
		{down, "tools/list", `{"result":{"tools":[{"inputSchema":{"properties":{"a":false}}}]}}`, `{"result":{"tools":[{"inputSchema":{"properties":{"a":{"not":{}}}}}]}}`},
		{toFirst, "tools/call", `{"result":{"content":[{"type":"audio"}]}}`, "2024-11-05 has no audio content"},
		{toFirst, "prompts/get", `{"result":{"messages":[{"content":{"type":"resource_link"}}]}}`, "has no resource_link content"},
	} {
		got, err := c.route.Response(c.method, ljson.Value(c.body))
		check(t, got, err, c.want)
	}
}

func TestAsk(t *testing.T) {
	const elicit, sample = `{"method":"elicitation/create","params":`, `{"method":"sampling/createMessage","params":`
	for _, c := range []struct {
		route      Route
		body, want string
	}{
		{up, elicit + `{"mode":"url","elicitationId":"e"}}`, elicit + `{"mode":"url"}}`},
		{down, elicit + `{"mode":"url"}}`, elicit + `{"mode":"url","elicitationId":"key"}}`},
		{toJune, elicit + `{"mode":"form"}}`, elicit + `{}}`},
		{toJune, elicit + `{"mode":"url"}}`, "has no elicitation by URL"},
		{toJune, elicit + `{"requestedSchema":{"properties":{"a":{"type":"array"}}}}}`, "has no elicitation of a list"},
		{toJune, sample + `{"tools":[]}}`, "has no sampling with tools"},
		{toJune, sample + `{"messages":[{"content":[]}]}}`, "has no messages of several"},
		{toJune, sample + `{"messages":[{"content":{"type":"tool_use"}}]}}`, "has no tool_use content"},
		{up, sample + `{"task":{}}}`, "has no tasks that run in the client"},
		{up, `{"method":"vendor/ask"}`, "has no vendor/ask request"},
		{toJune, `{"method":"vendor/ask"}`, `{"method":"vendor/ask"}`},
	} {
		got, err := c.route.Ask(ljson.Value(c.body), "key")
		check(t, got, err, c.want)
	}
}

func TestTasksStayInTheirEra(t *testing.T) {
	both := ljson.Value(`{"tasks":{},"extensions":{}}`)
	check(t, up.Capabilities(both), nil, `{"extensions":{}}`)
	check(t, down.Capabilities(both), nil, `{"tasks":{}}`)
	check(t, down.Capabilities(ljson.Value(`{"extensions":{"io.modelcontextprotocol/tasks":{},"io.modelcontextprotocol/ui":{}}}`)), nil, `{"extensions":{"io.modelcontextprotocol/ui":{}}}`)
	check(t, up.Notification(ljson.Value(`{"method":"notifications/tasks/status"}`)), nil, "")
}
