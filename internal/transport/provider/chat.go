package provider

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// Tool is what a model may call. Its name comes from Model.ToolName.
type Tool struct {
	Name, Description string
	Schema            ljson.Value
}

// Call is a model's request for a tool.
type Call struct {
	Name string
	// Arguments is the text that the model wrote, which need not be JSON.
	Arguments string
	id        string
}

// Result is the answer to a Call.
type Result struct {
	Call
	Text   string
	Failed bool
}

// Reply is one turn of a model.
type Reply struct {
	Text  string
	Calls []Call
	// Tokens counts those read and written, and is 0 if the provider does not say.
	Tokens int64
	// Cut is the provider's word for why the model could not finish, or "".
	Cut string
}

// format is one API's spelling of a conversation.
type format interface {
	user(text string) ljson.Value
	results(results []Result) []ljson.Value
	request(c *Chat) (path string, body ljson.Value)
	// read also returns the messages that repeat the reply in the next request. They keep
	// all that the provider sent, since it may demand its own signatures back. ok is
	// false if the answer is not of this API.
	read(answer ljson.Value) (reply Reply, messages []ljson.Value, ok bool)
}

func (m Model) format() format {
	return map[string]format{OpenAI: completions{}, Mistral: completions{named: true}, Responses: responses{}, Anthropic: anthropic{}, Gemini: gemini{}}[m.Provider.API]
}

// Chat is a conversation with a model.
type Chat struct {
	Model  Model
	Via    http.RoundTripper
	System string
	Tools  []Tool

	messages []ljson.Value
}

// Ask returns the reply to a user's text.
func (c *Chat) Ask(ctx context.Context, text string) (Reply, error) {
	return c.next(ctx, c.Model.format().user(text))
}

// Answer returns the reply to the results of all calls of the last reply.
func (c *Chat) Answer(ctx context.Context, results []Result) (Reply, error) {
	return c.next(ctx, c.Model.format().results(results)...)
}

func (c *Chat) next(ctx context.Context, messages ...ljson.Value) (Reply, error) {
	c.messages = append(c.messages, messages...)
	path, body := c.Model.format().request(c)
	answer, err := c.Model.post(ctx, c.Via, path, body)
	if err != nil {
		return Reply{}, err
	}
	reply, said, ok := c.Model.format().read(answer)
	if !ok {
		return reply, c.Model.unreadable(answer)
	}
	c.messages = append(c.messages, said...)
	return reply, nil
}

func (m Model) unreadable(answer ljson.Value) error {
	return fmt.Errorf("%s: the answer is not one of the api %s: %s; check the provider's url and api", m, m.Provider.API, term.Clip(answer.String(), maxComplaint))
}

// ToolName returns the name nearest to a tool's that the provider takes, and that is not taken.
func (m Model) ToolName(name string, taken func(string) bool) string {
	longest, signs := 64, "_-"
	if m.Provider.API == Gemini {
		longest, signs = 128, "_-.:"
	}
	name = strings.Map(func(r rune) rune {
		if term.Outside(signs)(r) {
			return '_'
		}
		return r
	}, name)
	if name == "" || m.Provider.API == Gemini && strings.ContainsAny(name[:1], "0123456789-.:") {
		name = "_" + name
	}
	free := name[:min(len(name), longest)]
	for i := 2; taken(free); i++ {
		number := "_" + strconv.Itoa(i)
		free = name[:min(len(name), longest-len(number))] + number
	}
	return free
}

// These keep the formats' JSON short. A member whose value is missing is left out.
var (
	object = ljson.NewObject
	member = ljson.M
)

func text(key, value string) ljson.Member { return member(key, ljson.NewString(value)) }

func optional(key, value string) ljson.Member { return member(key, ljson.Optional(value)) }

// each spells the items as an array, which is missing if there are none.
func each[T any](items []T, spell func(T) ljson.Value) ljson.Value {
	var list []ljson.Value
	for _, item := range items {
		list = append(list, spell(item))
	}
	if list == nil {
		return nil
	}
	return ljson.NewArray(list...)
}

// sum adds up those members of usage that are there.
func sum(usage ljson.Value, keys ...string) (total int64) {
	for _, key := range keys {
		n, _ := strconv.ParseInt(string(usage.Get(key)), 10, 64)
		total += n
	}
	return total
}

// asText returns a string's text, and any other value's JSON.
func asText(v ljson.Value) string {
	if v.Kind() == ljson.String {
		return v.Str()
	}
	return v.String()
}
