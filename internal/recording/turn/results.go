package turn

import (
	"iter"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/normalize"
)

// A request to a model holds what tools answered. The ids and times in that came from a
// server, although it is the client that sends them. So an Aligner gets each call and
// its result as the MCP messages that they were.

// AsMessage returns a call or a result as an MCP message.
func (p Part) AsMessage() ljson.Value {
	if p.Kind == Result {
		text := ljson.NewObject(ljson.M("type", ljson.NewString("text")), ljson.M("text", ljson.NewString(p.Text)))
		return jsonrpc.Success(ljson.NewObject(ljson.M("content", ljson.NewArray(text))))
	}
	return jsonrpc.Call(revision.CallTool, ljson.NewObject(ljson.M("name", ljson.NewString(p.Tool)), ljson.M("arguments", ljson.Embedded(p.Text))))
}

// Only returns the parts of one kind.
func Only(kind Kind, parts []Part) []Part {
	return slices.DeleteFunc(slices.Clone(parts), func(p Part) bool { return p.Kind != kind })
}

// callOf returns the call that the nth result of a prompt answers.
func callOf(result Part, n int, calls []Part) Part {
	if at := slices.IndexFunc(calls, func(p Part) bool { return p.ID == result.ID }); result.ID != "" && at >= 0 {
		return calls[at]
	} else if result.ID == "" && n < len(calls) {
		return calls[n]
	}
	return Part{Kind: Call, Tool: result.Tool}
}

// ToolMessages returns the tool calls in some requests and responses: each one that has a
// result once, followed by that, and then those of the responses.
func ToolMessages(messages iter.Seq[ljson.Value]) []ljson.Value {
	var answered, asked []ljson.Value
	seen := map[string]bool{}
	for message := range messages {
		prompt := Prompt(message.Get("params"))
		calls := Only(Call, prompt)
		for n, result := range Only(Result, prompt) {
			if key := result.ID + " " + result.Text; !seen[key] {
				seen[key], answered = true, append(answered, callOf(result, n, calls).AsMessage(), result.AsMessage())
			}
		}
		for _, call := range Only(Call, Reply(message)) {
			asked = append(asked, call.AsMessage())
		}
	}
	return append(answered, asked...)
}

// alignResults shows a the tool results of two prompts, pair by pair from the first'th. It
// reports which differ in no more than their ids, times and folders.
func alignResults(a *normalize.Aligner, stored, fresh []Part, first int) (alike []bool) {
	calls, olds, news := Only(Call, stored), Only(Result, stored), Only(Result, fresh)
	alike = make([]bool, min(len(olds), len(news)))
	for n := first; n < len(alike); n++ {
		call, was := callOf(olds[n], n, calls).AsMessage(), olds[n].AsMessage()
		a.AlignRequest(call, call)
		alike[n] = ljson.Equal(a.Align(was, news[n].AsMessage()), was) && olds[n].Value.Exists() && news[n].Value.Exists()
	}
	return alike
}

// AlignLastResults shows a the tool results that two requests have after their last calls.
// The turns before have had the others.
func AlignLastResults(a *normalize.Aligner, stored, fresh ljson.Value) {
	prompt := Prompt(stored.Get("params"))
	end := len(prompt)
	for end > 0 && prompt[end-1].Kind != Call {
		end--
	}
	alignResults(a, prompt, Prompt(fresh.Get("params")), len(Only(Result, prompt[:end])))
}

// AlignResults shows a all tool results of two requests. It returns the fresh request in the
// stored one's terms, with each result as stored that differs only in ids, times and folders.
func AlignResults(a *normalize.Aligner, stored, fresh ljson.Value) ljson.Value {
	prompt := Prompt(stored.Get("params"))
	olds, alike := Only(Result, prompt), alignResults(a, prompt, Prompt(fresh.Get("params")), 0)
	renamed := a.RenameRequest(fresh)
	var out ljson.Value
	end := 0
	for n, result := range Only(Result, Prompt(renamed.Get("params"))) {
		if n < len(alike) && alike[n] {
			start := offset(renamed, result.Value)
			out, end = append(append(out, renamed[end:start]...), olds[n].Value...), start+len(result.Value)
		}
	}
	return append(out, renamed[end:]...)
}
