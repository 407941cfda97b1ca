package provider

import (
	"cmp"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// gemini is Gemini's generateContent.
type gemini struct{}

func parts(content string) ljson.Member {
	return member("parts", ljson.NewArray(object(text("text", content))))
}

func geminiName(m Model) string { return "models/" + strings.TrimPrefix(m.Name, "models/") }

func (gemini) user(content string) ljson.Value { return object(text("role", "user"), parts(content)) }

func (gemini) results(results []Result) []ljson.Value {
	return []ljson.Value{object(text("role", "user"), member("parts", each(results, func(r Result) ljson.Value {
		key := "output"
		if r.Failed {
			key = "error"
		}
		return object(member("functionResponse", object(optional("id", r.id), text("name", r.Name), member("response", object(text(key, r.Text))))))
	})))}
}

func (gemini) request(c *Chat) (string, ljson.Value) {
	body := object(member("contents", ljson.NewArray(c.messages...)))
	if c.System != "" {
		body = body.With("systemInstruction", object(parts(c.System)))
	}
	if c.Tools != nil {
		body = body.With("tools", ljson.NewArray(object(member("functionDeclarations", each(c.Tools, func(t Tool) ljson.Value {
			return object(text("name", t.Name), optional("description", t.Description), member("parametersJsonSchema", t.Schema))
		})))))
	}
	return "/" + geminiName(c.Model) + ":generateContent", body
}

func (gemini) read(answer ljson.Value) (r Reply, _ []ljson.Value, ok bool) {
	candidate := answer.Get("candidates").Index(0)
	for _, part := range candidate.Get("content", "parts").Elements() {
		if call := part.Get("functionCall"); call.Exists() {
			r.Calls = append(r.Calls, Call{call.Get("name").Str(), call.Get("args").String(), call.Get("id").Str()})
		} else if !part.Get("thought").True() {
			r.Text += part.Get("text").Str()
		}
	}
	r.Tokens = sum(answer.Get("usageMetadata"), "totalTokenCount")
	if why := cmp.Or(candidate.Get("finishReason").Str(), answer.Get("promptFeedback", "blockReason").Str()); why != "STOP" {
		r.Cut = why
	}
	return r, []ljson.Value{candidate.Get("content")}, candidate.Exists() || r.Cut != ""
}
