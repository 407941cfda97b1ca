// Package agent has a model use tools to answer a prompt, or judge a text.
package agent

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/transport/provider"
)

// Tool is one of a server's.
type Tool struct {
	Server, Name string
	Definition   ljson.Value
}

// Task is what a model is asked to do.
type Task struct {
	Model          provider.Model
	Via            http.RoundTripper
	System, Prompt string
	Tools          []Tool
	// MaxTurns is how often the model may be asked. MaxTokens, if set, is how many it may
	// read and write in all.
	MaxTurns, MaxTokens int64
	// Call returns a tool's result. An error ends the task.
	Call func(ctx context.Context, tool Tool, arguments ljson.Value) (ljson.Value, error)
}

// Outcome is what a model did.
type Outcome struct {
	Conversation  []report.Said
	Answer        string
	Turns, Tokens int64
	// Uncounted is set if the provider did not say how many tokens a turn took.
	Uncounted bool
	// Stopped says why the model came to no answer, if it did not.
	Stopped string

	calls []ljson.Value
}

// JSON returns what a suite's checks see.
func (o *Outcome) JSON() ljson.Value {
	v := ljson.NewObject(ljson.M("calls", ljson.NewArray(o.calls...)), ljson.M("answer", ljson.NewString(o.Answer)), ljson.M("turns", ljson.NewInt(o.Turns)))
	if o.Uncounted {
		return v
	}
	return v.With("tokens", ljson.NewInt(o.Tokens))
}

// Sources returns all that the tools told the model.
func (o *Outcome) Sources() string {
	var texts []string
	for _, call := range o.calls {
		texts = append(texts, textOf(call.Get("result")))
	}
	return strings.Join(texts, "\n\n")
}

func (o *Outcome) note(role, text string) {
	if text != "" || role == report.RoleResult {
		o.Conversation = append(o.Conversation, report.Said{Role: role, Text: text})
	}
}

// Run lets the model call tools until it answers or meets a limit. With an error, the
// outcome has what came before it.
func (t Task) Run(ctx context.Context) (o Outcome, err error) {
	chat := &provider.Chat{Model: t.Model, Via: t.Via, System: t.System, Tools: t.offer()}
	o.note(report.RoleSystem, t.System)
	o.note(report.RoleUser, t.Prompt)
	reply, err := chat.Ask(ctx, t.Prompt)
	for err == nil {
		o.Turns, o.Tokens, o.Uncounted = o.Turns+1, o.Tokens+reply.Tokens, o.Uncounted || reply.Tokens == 0
		o.note(report.RoleAssistant, reply.Text)
		if o.Stopped = t.limit(&o, reply); o.Stopped != "" || reply.Calls == nil {
			for _, call := range reply.Calls {
				o.note(report.RoleCall, call.Name+" "+call.Arguments+" (not made)")
			}
			o.Answer = reply.Text
			break
		}
		results := make([]provider.Result, len(reply.Calls))
		for i, call := range reply.Calls {
			if results[i], err = t.call(ctx, &o, chat.Tools, call); err != nil {
				return o, err
			}
		}
		reply, err = chat.Answer(ctx, results)
	}
	return o, err
}

// limit returns the reason not to go on after a reply, or "".
func (t Task) limit(o *Outcome, reply provider.Reply) string {
	switch {
	case reply.Cut != "":
		return fmt.Sprintf("the provider cut the model off, with the reason %q", reply.Cut)
	case o.Turns == 1 && reply.Calls == nil && strings.TrimSpace(reply.Text) == "": // after a call, that is how some say "done"
		return "the model gave neither an answer nor a call"
	case t.MaxTokens > 0 && o.Uncounted:
		return `the provider does not count tokens, so "max-tokens" cannot be kept`
	case t.MaxTokens > 0 && (o.Tokens > t.MaxTokens || o.Tokens == t.MaxTokens && reply.Calls != nil):
		return fmt.Sprintf(`the model has used %d tokens, and "max-tokens" is %d`, o.Tokens, t.MaxTokens)
	case o.Turns == t.MaxTurns && reply.Calls != nil:
		return fmt.Sprintf(`the model still calls tools in turn %d, which is "max-turns"`, o.Turns)
	}
	return ""
}

// offer returns the tools as the model sees them, in the same order. One whose name
// another server has too starts with its own server's.
func (t Task) offer() (offered []provider.Tool) {
	taken := map[string]bool{}
	for _, tool := range t.Tools {
		name := tool.Name
		if slices.ContainsFunc(t.Tools, func(other Tool) bool { return other.Name == tool.Name && other.Server != tool.Server }) {
			name = tool.Server + "_" + name
		}
		name = t.Model.ToolName(name, func(name string) bool { return taken[name] })
		taken[name] = true
		schema := tool.Definition.Get("inputSchema")
		if !schema.Get("properties").Exists() { // OpenAI refuses that
			schema = schema.With("properties", ljson.NewObject())
		}
		offered = append(offered, provider.Tool{Name: name, Description: tool.Definition.Get("description").Str(), Schema: schema})
	}
	return offered
}

// call makes one call. The model is told of its own mistakes, as a host would tell it.
func (t Task) call(ctx context.Context, o *Outcome, offered []provider.Tool, call provider.Call) (provider.Result, error) {
	o.note(report.RoleCall, call.Name+" "+call.Arguments)
	tool, at := Tool{Name: call.Name}, slices.IndexFunc(offered, func(t provider.Tool) bool { return t.Name == call.Name })
	if at >= 0 {
		tool = t.Tools[at]
	}
	var result ljson.Value
	arguments, err := ljson.Parse([]byte(cmp.Or(strings.TrimSpace(call.Arguments), "{}")))
	if err != nil || arguments.Kind() != ljson.Object {
		arguments, result = ljson.NewString(call.Arguments), Failure("The arguments are not a JSON object.")
	} else if at < 0 {
		result = Failure("There is no tool named " + call.Name + ".")
	} else if result, err = t.Call(ctx, tool, arguments); err != nil {
		return provider.Result{}, err
	}
	o.calls = append(o.calls, ljson.NewObject(ljson.M("server", ljson.NewString(tool.Server)), ljson.M("tool", ljson.NewString(tool.Name)),
		ljson.M("arguments", arguments.Compact()), ljson.M("result", result)))
	text := textOf(result)
	o.note(report.RoleResult, text)
	return provider.Result{Call: call, Text: text, Failed: result.Get("isError").True()}, nil
}

// Failure returns the result of a call that failed.
func Failure(message string) ljson.Value {
	block := ljson.NewObject(ljson.M("type", ljson.NewString("text")), ljson.M("text", ljson.NewString(message)))
	return ljson.NewObject(ljson.M("content", ljson.NewArray(block)), ljson.M("isError", ljson.NewBool(true)))
}

// textOf returns what a model is shown of a result: its text, or else its structured content.
func textOf(result ljson.Value) string {
	var texts []string
	for _, block := range result.Get("content").Elements() {
		switch text, embedded := block.Get("text"), block.Get("resource", "text"); {
		case text.Exists(), embedded.Exists():
			texts = append(texts, text.Str()+embedded.Str())
		default:
			texts = append(texts, "["+block.Get("type").Str()+" "+cmp.Or(block.Get("uri").Str(), block.Get("resource", "uri").Str(), block.Get("mimeType").Str())+"]")
		}
	}
	return cmp.Or(strings.Join(texts, "\n"), result.Get("structuredContent").String())
}
