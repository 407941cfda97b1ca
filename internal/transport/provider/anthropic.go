package provider

import (
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// anthropicTokens is the longest reply that is asked for. The API demands a number.
const anthropicTokens = 8192

// anthropic is Anthropic's Messages API.
type anthropic struct{}

func (anthropic) user(content string) ljson.Value { return completions{}.user(content) }

func (anthropic) results(results []Result) []ljson.Value {
	return []ljson.Value{object(text("role", "user"), member("content", each(results, func(r Result) ljson.Value {
		return object(text("type", "tool_result"), text("tool_use_id", r.id), optional("content", r.Text), member("is_error", ljson.NewBool(r.Failed)))
	})))}
}

func (anthropic) request(c *Chat) (string, ljson.Value) {
	return "/messages", object(text("model", c.Model.Name), member("max_tokens", ljson.NewInt(anthropicTokens)), optional("system", c.System),
		member("messages", ljson.NewArray(c.messages...)), member("tools", each(c.Tools, func(t Tool) ljson.Value {
			return object(text("name", t.Name), optional("description", t.Description), member("input_schema", t.Schema))
		})))
}

func (anthropic) read(answer ljson.Value) (r Reply, _ []ljson.Value, ok bool) {
	content := answer.Get("content")
	for _, block := range content.Elements() {
		if r.Text += block.Get("text").Str(); block.Get("type").Is("tool_use") {
			r.Calls = append(r.Calls, Call{block.Get("name").Str(), block.Get("input").String(), block.Get("id").Str()})
		}
	}
	r.Tokens = sum(answer.Get("usage"), "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
	if why := answer.Get("stop_reason").Str(); !slices.Contains([]string{"end_turn", "tool_use", "stop_sequence"}, why) {
		r.Cut = why
	}
	return r, []ljson.Value{object(text("role", "assistant"), member("content", content))}, content.Kind() == ljson.Array
}
