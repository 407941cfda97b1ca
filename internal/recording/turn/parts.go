package turn

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// Kind says whose a Part is.
type Kind string

// The kinds.
const (
	System    Kind = "system"
	User      Kind = "user"
	Assistant Kind = "assistant"
	Call      Kind = "call"   // the model asks for a tool
	Result    Kind = "result" // the client gives it what the tool said
)

// Part is one thing that is said in a conversation.
type Part struct {
	Kind Kind
	// Text is the words, a call's arguments, or a result.
	Text string
	// Tool and ID are those of a call or a result, where they are known.
	Tool, ID string
	// Value is a result as it is spelled in the request, whose memory it shares.
	Value ljson.Value
}

// Messages returns the list of a request's messages, and the key that holds it.
func Messages(params ljson.Value) (key string, list []ljson.Value) {
	for _, key := range [...]string{"messages", "input", "contents"} {
		if v := params.Get(key); v.Kind() == ljson.Array {
			return key, v.List()
		} else if v.Exists() {
			return key, []ljson.Value{v}
		}
	}
	return "", nil
}

// Prompt returns what a request says, in order.
func Prompt(params ljson.Value) []Part {
	var c conversation
	for _, key := range [...]string{"instructions", "system", "systemInstruction"} {
		c.read(System, params.Get(key))
	}
	_, messages := Messages(params)
	for _, message := range messages {
		c.read(User, message)
	}
	return c.parts
}

// Parts returns what one of a request's Messages says.
func Parts(message ljson.Value) []Part {
	var c conversation
	c.read(User, message)
	return c.parts
}

// Reply returns the text and the tool calls of a stored response.
func Reply(response ljson.Value) []Part {
	var c conversation
	content := response.Get("result")
	c.answer(content.Get("body"))
	for _, event := range content.Get("events").Elements() {
		c.answer(event.Get("body"))
	}
	return c.parts
}

// Model returns the name of the model that a request asks for, or "".
func Model(request ljson.Value) string {
	_, inPath, _ := strings.Cut(request.Get("method").Str(), "/models/")
	inPath, _, _ = strings.Cut(inPath, ":")
	return cmp.Or(request.Get("params", "model").Str(), inPath)
}

// conversation gathers parts. The formats have so few keys in common that one reader
// serves them all.
type conversation struct {
	parts []Part
	// open holds the position of each call whose arguments come later in a stream.
	open map[int]int
}

var roles = map[string]Kind{"system": System, "developer": System, "user": User, "assistant": Assistant, "model": Assistant}

// read takes a message, a list or a block. kind is whose it is, unless it says otherwise.
func (c *conversation) read(kind Kind, v ljson.Value) {
	if kind != System {
		kind = cmp.Or(roles[v.Get("role").Str()], kind)
	}
	switch sort := v.Get("type").Str(); {
	case v.Kind() == ljson.Array:
		for _, element := range v.Elements() {
			c.read(kind, element)
		}
	case v.Kind() == ljson.String && !v.Is(""):
		c.parts = append(c.parts, Part{Kind: kind, Text: v.Str()})
	case v.Kind() != ljson.Object, v.Get("thought").True(), sort == "reasoning":
	case v.Get("role").Is("tool"):
		c.result("", v.Get("tool_call_id"), v.Get("content"))
	case sort == "function_call_output":
		c.result("", v.Get("call_id"), v.Get("output"))
	case sort == "tool_result":
		c.result("", v.Get("tool_use_id"), v.Get("content"))
	case v.Get("functionResponse").Exists():
		v = v.Get("functionResponse")
		c.result(v.Get("name").Str(), v.Get("id"), v.Get("response"))
	case sort == "function_call":
		c.call(v, v.Get("call_id"), v.Get("arguments"))
	case sort == "tool_use":
		c.call(v, v.Get("id"), v.Get("input"))
	case v.Get("functionCall").Exists():
		v = v.Get("functionCall")
		c.call(v, v.Get("id"), v.Get("args"))
	case v.Get("function", "name").Str() != "":
		c.call(v.Get("function"), v.Get("id"), v.Get("function", "arguments"))
		c.opens(indexOf(v))
	case v.Get("function").Exists():
		c.continues(indexOf(v), v.Get("function", "arguments").Str())
	default:
		for _, key := range [...]string{"text", "refusal", "content", "parts", "tool_calls"} {
			c.read(kind, v.Get(key))
		}
	}
}

// answer takes the body of a response, or of one of its events.
func (c *conversation) answer(body ljson.Value) {
	choice, sort := body.Get("choices").Index(0), body.Get("type").Str()
	for _, v := range [...]ljson.Value{choice.Get("message"), choice.Get("delta"), body.Get("output"), body.Get("content"), body.Get("candidates").Index(0).Get("content")} {
		c.read(Assistant, v)
	}
	switch sort {
	case "response.output_item.done":
		c.read(Assistant, body.Get("item"))
	case "content_block_start":
		if c.read(Assistant, body.Get("content_block")); body.Get("content_block", "type").Is("tool_use") {
			c.opens(indexOf(body))
		}
	case "content_block_delta":
		c.read(Assistant, body.Get("delta"))
		c.continues(indexOf(body), body.Get("delta", "partial_json").Str())
	}
}

func (c *conversation) call(named, id, arguments ljson.Value) {
	c.parts = append(c.parts, Part{Kind: Call, Tool: named.Get("name").Str(), ID: id.Str(), Text: plain(arguments)})
}

func (c *conversation) opens(index int) {
	if c.open == nil {
		c.open = map[int]int{}
	}
	c.open[index] = len(c.parts) - 1
}

// continues takes the arguments of a call, which a stored stream has in one piece.
func (c *conversation) continues(index int, arguments string) {
	if at, ok := c.open[index]; ok && arguments != "" {
		c.parts[at].Text = arguments
	}
}

func (c *conversation) result(tool string, id, value ljson.Value) {
	if at := slices.IndexFunc(c.parts, func(p Part) bool { return p.Kind == Call && p.ID == id.Str() }); tool == "" && at >= 0 {
		tool = c.parts[at].Tool
	}
	text := plain(value)
	if value.Kind() == ljson.Array {
		var texts []string
		for _, block := range value.Elements() {
			texts = append(texts, cmp.Or(block.Get("text").Str(), plain(block)))
		}
		text = strings.Join(texts, "\n")
	}
	c.parts = append(c.parts, Part{Kind: Result, Tool: tool, ID: id.Str(), Text: text, Value: value})
}

// plain returns a string's text, and any other value as JSON.
func plain(v ljson.Value) string {
	if v.Kind() == ljson.String {
		return v.Str()
	}
	return v.String()
}

// Label says in a word or two what a part is, such as "user" or "call read_file".
func (p Part) Label() string { return strings.TrimSpace(string(p.Kind) + " " + p.Tool) }
