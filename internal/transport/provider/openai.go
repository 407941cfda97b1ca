package provider

import (
	"cmp"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// completions is OpenAI's Chat Completions. Mistral's results are also named.
type completions struct{ named bool }

func (completions) user(content string) ljson.Value {
	return object(text("role", "user"), text("content", content))
}

func (f completions) results(results []Result) (messages []ljson.Value) {
	for _, r := range results {
		message := object(text("role", "tool"), text("tool_call_id", r.id), text("content", r.Text))
		if f.named {
			message = message.With("name", ljson.NewString(r.Name))
		}
		messages = append(messages, message)
	}
	return messages
}

func (completions) request(c *Chat) (string, ljson.Value) {
	messages := c.messages
	if c.System != "" {
		messages = slices.Concat([]ljson.Value{object(text("role", "system"), text("content", c.System))}, messages)
	}
	return "/chat/completions", object(text("model", c.Model.Name), member("messages", ljson.NewArray(messages...)), member("tools", each(c.Tools, func(t Tool) ljson.Value {
		return object(text("type", "function"), member("function", object(text("name", t.Name), optional("description", t.Description), member("parameters", t.Schema))))
	})))
}

func (completions) read(answer ljson.Value) (r Reply, _ []ljson.Value, ok bool) {
	choice := answer.Get("choices").Index(0)
	message := choice.Get("message")
	r.Text, r.Tokens = cmp.Or(message.Get("content").Str(), message.Get("refusal").Str()), sum(answer.Get("usage"), "prompt_tokens", "completion_tokens")
	for _, chunk := range message.Get("content").Elements() { // of Mistral's models that think
		r.Text += chunk.Get("text").Str()
	}
	for _, call := range message.Get("tool_calls").Elements() {
		r.Calls = append(r.Calls, Call{call.Get("function", "name").Str(), asText(call.Get("function", "arguments")), call.Get("id").Str()})
	}
	if why := choice.Get("finish_reason").Str(); slices.Contains([]string{"length", "model_length", "content_filter", "error"}, why) {
		r.Cut = why
	}
	return r, []ljson.Value{message.Without("annotations")}, message.Kind() == ljson.Object
}

// responses is OpenAI's Responses API.
type responses struct{ completions }

func (responses) results(results []Result) (items []ljson.Value) {
	for _, r := range results {
		items = append(items, object(text("type", "function_call_output"), text("call_id", r.id), text("output", r.Text)))
	}
	return items
}

func (responses) request(c *Chat) (string, ljson.Value) {
	return "/responses", object(text("model", c.Model.Name), optional("instructions", c.System), member("input", ljson.NewArray(c.messages...)),
		member("tools", each(c.Tools, func(t Tool) ljson.Value { // a strict one could have no optional parameter
			return object(text("type", "function"), text("name", t.Name), optional("description", t.Description), member("parameters", t.Schema), member("strict", ljson.NewBool(false)))
		})))
}

func (responses) read(answer ljson.Value) (r Reply, _ []ljson.Value, ok bool) {
	output := answer.Get("output")
	for _, item := range output.Elements() {
		switch item.Get("type").Str() {
		case "function_call":
			r.Calls = append(r.Calls, Call{item.Get("name").Str(), item.Get("arguments").Str(), item.Get("call_id").Str()})
		case "message":
			for _, part := range item.Get("content").Elements() {
				r.Text += part.Get("text").Str() + part.Get("refusal").Str()
			}
		}
	}
	r.Tokens, r.Cut = sum(answer.Get("usage"), "input_tokens", "output_tokens"), answer.Get("incomplete_details", "reason").Str()
	return r, output.List(), output.Kind() == ljson.Array
}
