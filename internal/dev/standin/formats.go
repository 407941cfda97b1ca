package standin

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// answer writes a turn in one of the formats.
type answer struct {
	*writer
	Turn
	model  string
	stream bool
}

// raw is JSON that jsonf takes as it is.
type raw string

// jsonf is Sprintf that writes each string as a JSON string.
func jsonf(format string, values ...any) string {
	for i, v := range values {
		if text, ok := v.(string); ok {
			values[i] = raw(ljson.NewString(text))
		}
	}
	return fmt.Sprintf(format, values...)
}

func list(elements []string) raw { return raw("[" + strings.Join(elements, ",") + "]") }

// pieces cuts a text as tokens would.
func pieces(text string) (all []string) {
	for piece := range slices.Chunk([]rune(text), 5) {
		all = append(all, string(piece))
	}
	return all
}

// ending returns the reason why the answer stops.
func (a answer) ending(afterText, afterCalls string) string {
	if len(a.Calls) > 0 {
		return afterCalls
	}
	return afterText
}

func (a answer) chat(streamUsage bool) {
	const usage = `"usage":{"prompt_tokens":20,"completion_tokens":10,"total_tokens":30}`
	head := raw(jsonf(`"id":%s,"created":%d,"model":%s`, fresh("chatcmpl-"), time.Now().Unix(), a.model))
	reason := a.ending("stop", "tool_calls")
	if !a.stream {
		content, calls := raw("null"), []string{}
		if a.Text != "" {
			content = raw(ljson.NewString(a.Text))
		}
		for _, call := range a.Calls {
			calls = append(calls, jsonf(`{"id":%s,"type":"function","function":{"name":%s,"arguments":%s}}`, fresh("call_"), call.Tool, string(call.Arguments)))
		}
		a.whole(http.StatusOK, jsonf(`{%s,"object":"chat.completion","choices":[{"index":0,"message":{"role":"assistant","content":%s%s},"finish_reason":%s}],`+usage+`}`,
			head, content, raw(a.ending("", `,"tool_calls":`+string(list(calls)))), reason))
		return
	}
	chunk := func(delta string, reason raw) {
		a.event("", jsonf(`{%s,"object":"chat.completion.chunk","choices":[{"index":0,"delta":%s,"finish_reason":%s}],"obfuscation":%s}`, head, raw(delta), reason, fresh("")[:7]))
	}
	chunk(`{"role":"assistant","content":""}`, "null")
	for _, piece := range pieces(a.Text) {
		chunk(jsonf(`{"content":%s}`, piece), "null")
	}
	for i, call := range a.Calls {
		chunk(jsonf(`{"tool_calls":[{"index":%d,"id":%s,"type":"function","function":{"name":%s,"arguments":""}}]}`, i, fresh("call_"), call.Tool), "null")
		for _, piece := range pieces(string(call.Arguments)) {
			chunk(jsonf(`{"tool_calls":[{"index":%d,"function":{"arguments":%s}}]}`, i, piece), "null")
		}
	}
	chunk(`{}`, raw(ljson.NewString(reason)))
	if streamUsage {
		a.event("", jsonf(`{%s,"object":"chat.completion.chunk","choices":[],`+usage+`}`, head))
	}
	a.event("", "[DONE]")
}

func (a answer) responses(id string) {
	const usage = `{"input_tokens":20,"input_tokens_details":{"cached_tokens":0},"output_tokens":10,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":30}`
	created, sequence := time.Now().Unix(), 0
	var items []string
	response := func(status string, usage raw) raw {
		return raw(jsonf(`{"id":%s,"object":"response","created_at":%d,"status":%s,"error":null,"incomplete_details":null,"model":%s,"output":%s,"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":%s}`,
			id, created, status, a.model, list(items), usage))
	}
	event := func(kind, format string, values ...any) {
		if a.stream {
			a.event("response."+kind, jsonf(`{"type":%s,"sequence_number":%d,%s}`, "response."+kind, sequence, raw(jsonf(format, values...))))
			sequence++
		}
	}
	done := func(item string) {
		event("output_item.done", `"output_index":%d,"item":%s`, len(items), raw(item))
		items = append(items, item)
	}
	event("created", `"response":%s`, response("in_progress", "null"))
	if a.Text != "" {
		const message, part = `{"id":%s,"type":"message","status":%s,"role":"assistant","content":[%s]}`, `{"type":"output_text","annotations":[],"logprobs":[],"text":%s}`
		item := fresh("msg_")
		at := raw(jsonf(`"item_id":%s,"output_index":0,"content_index":0`, item))
		event("output_item.added", `"output_index":0,"item":`+message, item, "in_progress", raw(""))
		event("content_part.added", `%s,"part":`+part, at, "")
		for _, piece := range pieces(a.Text) {
			event("output_text.delta", `%s,"delta":%s,"logprobs":[],"obfuscation":%s`, at, piece, fresh("")[:7])
		}
		event("output_text.done", `%s,"text":%s,"logprobs":[]`, at, a.Text)
		event("content_part.done", `%s,"part":`+part, at, a.Text)
		done(jsonf(message, item, "completed", raw(jsonf(part, a.Text))))
	}
	for _, call := range a.Calls {
		const format = `{"id":%s,"type":"function_call","status":%s,"call_id":%s,"name":%s,"arguments":%s}`
		item, callID := fresh("fc_"), fresh("call_")
		at := raw(jsonf(`"item_id":%s,"output_index":%d`, item, len(items)))
		event("output_item.added", `"output_index":%d,"item":`+format, len(items), item, "in_progress", callID, call.Tool, "")
		for _, piece := range pieces(string(call.Arguments)) {
			event("function_call_arguments.delta", `%s,"delta":%s`, at, piece)
		}
		event("function_call_arguments.done", `%s,"name":%s,"arguments":%s`, at, call.Tool, string(call.Arguments))
		done(jsonf(format, item, "completed", callID, call.Tool, string(call.Arguments)))
	}
	if event("completed", `"response":%s`, response("completed", usage)); !a.stream {
		a.whole(http.StatusOK, string(response("completed", usage)))
	}
}

func (a answer) messages() {
	const message = `{"id":%s,"type":"message","role":"assistant","model":%s,"content":%s,"stop_reason":%s,"stop_sequence":null,"usage":{"input_tokens":20,"output_tokens":10}}`
	id, reason := fresh("msg_"), a.ending("end_turn", "tool_use")
	var blocks []string
	event := func(kind, format string, values ...any) {
		if a.stream {
			a.event(kind, jsonf(`{"type":%s%s}`, kind, raw(jsonf(format, values...))))
		}
	}
	block := func(opening, whole, delta, text string) {
		event("content_block_start", `,"index":%d,"content_block":%s`, len(blocks), raw(opening))
		event("ping", "")
		for _, piece := range pieces(text) {
			event("content_block_delta", `,"index":%d,"delta":`+delta, len(blocks), piece)
		}
		event("content_block_stop", `,"index":%d`, len(blocks))
		blocks = append(blocks, whole)
	}
	event("message_start", `,"message":`+message, id, a.model, list(nil), raw("null"))
	if a.Text != "" {
		block(`{"type":"text","text":""}`, jsonf(`{"type":"text","text":%s}`, a.Text), `{"type":"text_delta","text":%s}`, a.Text)
	}
	for _, call := range a.Calls {
		const format = `{"type":"tool_use","id":%s,"name":%s,"input":%s}`
		callID := fresh("toolu_")
		block(jsonf(format, callID, call.Tool, raw("{}")), jsonf(format, callID, call.Tool, raw(call.Arguments)), `{"type":"input_json_delta","partial_json":%s}`, string(call.Arguments))
	}
	event("message_delta", `,"delta":{"stop_reason":%s,"stop_sequence":null},"usage":{"output_tokens":10}`, reason)
	if event("message_stop", ""); !a.stream {
		a.whole(http.StatusOK, jsonf(message, id, a.model, list(blocks), reason))
	}
}

func (a answer) gemini(asEvents bool) {
	id := fresh("")
	chunk := func(parts []string, end raw) string {
		return jsonf(`{"candidates":[{"content":{"parts":%s,"role":"model"},%s"index":0}],"usageMetadata":{"promptTokenCount":20,"candidatesTokenCount":10,"totalTokenCount":30},"modelVersion":%s,"responseId":%s}`,
			list(parts), end, a.model, id)
	}
	var parts, chunks []string
	texts := pieces(a.Text)
	if !a.stream && a.Text != "" {
		texts = []string{a.Text}
	}
	for _, text := range texts {
		parts = append(parts, jsonf(`{"text":%s}`, text))
	}
	for _, call := range a.Calls {
		parts = append(parts, jsonf(`{"functionCall":{"name":%s,"args":%s}}`, call.Tool, raw(call.Arguments)))
	}
	for ; a.stream && len(parts) > 1; parts = parts[1:] {
		chunks = append(chunks, chunk(parts[:1], ""))
	}
	switch chunks = append(chunks, chunk(parts, `"finishReason":"STOP",`)); {
	case !a.stream:
		a.whole(http.StatusOK, chunks[0])
	case !asEvents:
		a.whole(http.StatusOK, string(list(chunks)))
	default:
		for _, data := range chunks {
			a.event("", data)
		}
	}
}
