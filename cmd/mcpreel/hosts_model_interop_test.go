//go:build interop

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// standInModel speaks just enough of four providers' APIs to call each tool
// whose name has "hello" in it, once. It is the hosts' HTTP proxy too, and as
// that refuses everything, so nothing leaves the machine.
type standInModel struct {
	*httptest.Server
	mu    sync.Mutex
	heard strings.Builder
}

func newStandInModel(t *testing.T) *standInModel {
	m := &standInModel{}
	m.Server = httptest.NewServer(m)
	t.Cleanup(m.Close)
	return m
}

// takeHeard returns the bodies of the requests since the last call.
func (m *standInModel) takeHeard() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	defer m.heard.Reset()
	return m.heard.String()
}

const standInCallID = "call_standin"

func (m *standInModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost || r.URL.IsAbs() {
		http.Error(w, "offline", http.StatusForbidden)
		return
	}
	body, _ := io.ReadAll(r.Body)
	m.mu.Lock()
	m.heard.Write(body)
	m.mu.Unlock()
	var calls []offeredTool
	if text := string(body); !strings.Contains(text, standInCallID) && !strings.Contains(text, `"functionResponse"`) {
		calls = helloTools(ljson.Value(body).Get("tools"), "")
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(format string, args ...any) {
		data := fmt.Sprintf(format, args...)
		if kind := ljson.Value(data).Get("type").Str(); kind != "" {
			fmt.Fprintf(w, "event: %s\n", kind)
		}
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/messages"):
		answerAsAnthropic(send, calls)
	case strings.HasSuffix(path, "/responses"):
		answerAsResponses(send, calls)
	case strings.HasSuffix(path, "/chat/completions"):
		answerAsChat(send, calls)
	case strings.HasSuffix(path, ":streamGenerateContent"):
		answerAsGemini(send, calls)
	default:
		http.NotFound(w, r)
	}
}

type offeredTool struct{ namespace, name string }

func helloTools(tools ljson.Value, namespace string) (found []offeredTool) {
	for _, tool := range tools.Elements() {
		name := tool.Get("name").Str() + tool.Get("function", "name").Str()
		if strings.Contains(name, "hello") {
			found = append(found, offeredTool{namespace, name})
		}
		found = append(found, helloTools(tool.Get("tools"), name)...)
		found = append(found, helloTools(tool.Get("functionDeclarations"), "")...)
	}
	return found
}

type eventSender func(format string, args ...any)

func answerAsAnthropic(send eventSender, calls []offeredTool) {
	send(`{"type":"message_start","message":{"id":"msg_%d","type":"message","role":"assistant","model":"stand-in","content":[],"usage":{"input_tokens":1,"output_tokens":1}}}`, len(calls))
	stop := "tool_use"
	for i, call := range calls {
		send(`{"type":"content_block_start","index":%d,"content_block":{"type":"tool_use","id":"%s%[1]d","name":%[3]q,"input":{}}}`, i, standInCallID, call.name)
		send(`{"type":"content_block_stop","index":%d}`, i)
	}
	if calls == nil {
		stop = "end_turn"
		send(`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`)
		send(`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"done"}}`)
		send(`{"type":"content_block_stop","index":0}`)
	}
	send(`{"type":"message_delta","delta":{"stop_reason":%q},"usage":{"output_tokens":1}}`, stop)
	send(`{"type":"message_stop"}`)
}

func answerAsResponses(send eventSender, calls []offeredTool) {
	send(`{"type":"response.created","response":{"id":"r"}}`)
	for i, call := range calls {
		send(`{"type":"response.output_item.done","item":{"type":"function_call","call_id":"%s%d","namespace":%q,"name":%q,"arguments":"{}"}}`,
			standInCallID, i, call.namespace, call.name)
	}
	if calls == nil {
		send(`{"type":"response.output_item.done","item":{"type":"message","role":"assistant","content":[{"type":"output_text","text":"done"}]}}`)
	}
	send(`{"type":"response.completed","response":{"id":"r"}}`)
}

func answerAsChat(send eventSender, calls []offeredTool) {
	const chunk = `{"id":"c","object":"chat.completion.chunk","created":1,"model":"stand-in","choices":[{"index":0,"delta":%s,"finish_reason":%s}]}`
	stop := `"tool_calls"`
	for i, call := range calls {
		send(chunk, fmt.Sprintf(`{"role":"assistant","tool_calls":[{"index":%d,"id":"%s%[1]d","type":"function","function":{"name":%[3]q,"arguments":"{}"}}]}`,
			i, standInCallID, call.name), "null")
	}
	if calls == nil {
		stop = `"stop"`
		send(chunk, `{"role":"assistant","content":"done"}`, "null")
	}
	send(chunk, "{}", stop)
	send("[DONE]")
}

func answerAsGemini(send eventSender, calls []offeredTool) {
	var parts []string
	for _, call := range calls {
		parts = append(parts, fmt.Sprintf(`{"functionCall":{"name":%q,"args":{}}}`, call.name))
	}
	if calls == nil {
		parts = []string{`{"text":"done"}`}
	}
	send(`{"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}]}`, strings.Join(parts, ","))
}
