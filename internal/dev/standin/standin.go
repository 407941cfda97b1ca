// Package standin is a scripted model provider, for tests and examples to record against on
// loopback. It speaks OpenAI's Chat Completions and Responses, Anthropic's Messages and
// Gemini's generateContent, streamed and not, under their usual paths. As a real one does, it
// demands a key, gives fresh ids each time, cuts a streamed text into small pieces, and
// compresses for a client that accepts gzip.
//
// In Go, serve a [Provider]. Anywhere else, run
//
//	go run ./internal/dev/standin/serve -key KEY script.json
//
// which prints "listening on URL" on stderr, and ends on a signal or, with -until-stdin-closes,
// when its stdin does. A script is a list of conversations:
//
//	[{"when": "notes in (\\S+)", "turns": [
//	  {"calls": [{"tool": "read_text_file", "arguments": {"path": "$1/notes.txt"}}]},
//	  {"find": "id (\\w+)", "calls": [{"tool": "close_issue", "arguments": {"id": "$2"}}]},
//	  {"text": "Closed $2."}]}]
//
// A request gets the first conversation whose "when", a regular expression, is found in its
// first user message; with no "when", any does. How far the request has come picks the turn:
// a turn with "calls" is over once the request has a result for each, and any other once the
// user has spoken again. A turn's "find" is looked for in the last result before it. $1 to
// $9, in texts and arguments, are the groups of "when" and then of each "find" so far.
//
// A turn may have both "text" and "calls". With "status" it is an HTTP error, whose message is
// "text". A "tool" may leave out a prefix that the client gave the name. A request that the
// script does not cover, or that does not offer a tool that is called, gets a 400 that says so.
package standin

import (
	"cmp"
	"compress/gzip"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/recording/turn"
	"github.com/mcpreel/mcpreel/internal/transport/httpclient"
)

// Conversation is what the model says to one sort of prompt.
type Conversation struct {
	When  string `json:"when"`
	Turns []Turn `json:"turns"`
}

// Turn is one answer of the model.
type Turn struct {
	Find   string `json:"find"`
	Text   string `json:"text"`
	Calls  []Call `json:"calls"`
	Status int    `json:"status"`
}

// Call asks for a tool.
type Call struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
}

// Provider is an http.Handler that answers as its script says.
type Provider struct {
	// Key is the one that a request must have; "" means that any will do, but not none.
	Key    string
	Script []Conversation

	earlier sync.Map // what was said up to each response, for previous_response_id
}

func (p *Provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	out := &writer{w: w, body: w}
	w.Header().Set("X-Request-Id", fresh("req_"))
	w.Header().Set("Openai-Organization", "org-of-the-stand-in")
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		w.Header().Set("Content-Encoding", "gzip")
		out.zip = gzip.NewWriter(w)
		out.body = out.zip
		defer out.zip.Close()
	}
	key := cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.Header.Get("X-Api-Key"), r.Header.Get("X-Goog-Api-Key"), r.URL.Query().Get("key"))
	if key == "" || p.Key != "" && key != p.Key {
		out.fail(http.StatusUnauthorized, "Incorrect API key provided: "+key)
		return
	}
	body, err := httpclient.ReadAll(r.Body, httpclient.Coding(r.Header))
	params, malformed := ljson.Parse(body)
	if err = cmp.Or(err, malformed); err != nil {
		out.fail(http.StatusBadRequest, err.Error())
		return
	}
	prompt := turn.Prompt(params)
	if earlier, ok := p.earlier.Load(params.Get("previous_response_id").Str()); ok {
		prompt = slices.Concat(earlier.([]turn.Part), prompt)
	}
	next, err := p.next(prompt, params.Get("tools"))
	if err != nil {
		next = Turn{Status: http.StatusBadRequest, Text: "stand-in: " + err.Error()}
	}
	a := answer{writer: out, Turn: next, model: turn.Model(turn.Request(r.Method, r.URL, body)), stream: params.Get("stream").True()}
	switch path := r.URL.Path; {
	case next.Status != 0:
		out.fail(next.Status, next.Text)
	case strings.HasSuffix(path, "/chat/completions"):
		a.chat(params.Get("stream_options", "include_usage").True())
	case strings.HasSuffix(path, "/responses"):
		id := fresh("resp_")
		p.earlier.Store(id, prompt)
		a.responses(id)
	case strings.HasSuffix(path, "/messages"):
		a.messages()
	case strings.HasSuffix(path, ":generateContent"), strings.HasSuffix(path, ":streamGenerateContent"):
		a.stream = strings.HasSuffix(path, ":streamGenerateContent")
		a.gemini(r.URL.Query().Get("alt") == "sse")
	default:
		out.fail(http.StatusNotFound, "stand-in: no such path: "+path)
	}
}

// next returns the turn that a conversation has come to, with its groups filled in.
func (p *Provider) next(prompt []turn.Part, tools ljson.Value) (Turn, error) {
	said, results := turn.Only(turn.User, prompt), turn.Only(turn.Result, prompt)
	if len(said) == 0 {
		return Turn{}, errors.New("the request has no user message")
	}
	for _, c := range p.Script {
		groups, err := groupsIn(c.When, said[0].Text)
		if err != nil {
			continue
		}
		spoken, done := 1, 0
		for _, t := range c.Turns {
			if t.Find != "" && done > 0 {
				found, err := groupsIn(t.Find, results[done-1].Text)
				if err != nil {
					return Turn{}, err
				}
				groups = append(groups, found...)
			}
			if done += len(t.Calls); len(t.Calls) == 0 {
				spoken++
			}
			if done > len(results) || spoken > len(said) {
				return t.filled(groups, tools)
			}
		}
		return Turn{}, errors.New("the conversation has gone past its last turn")
	}
	return Turn{}, fmt.Errorf("no conversation's \"when\" is found in %q", said[0].Text)
}

func groupsIn(pattern, text string) ([]string, error) {
	expression, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	if match := expression.FindStringSubmatch(text); match != nil {
		return match[1:], nil
	}
	return nil, fmt.Errorf("%q is not found in %q", pattern, text)
}

// filled returns the turn with the groups in its texts, and the full names of its tools.
func (t Turn) filled(groups []string, tools ljson.Value) (Turn, error) {
	var plain, quoted []string
	for i, group := range groups {
		name, inJSON := fmt.Sprint("$", i+1), string(ljson.NewString(group))
		plain, quoted = append(plain, name, group), append(quoted, name, inJSON[1:len(inJSON)-1])
	}
	var offered []string
	ljson.Walk(tools, func(path ljson.Path, v ljson.Value) bool {
		if path.Key() == "name" && v.Kind() == ljson.String {
			offered = append(offered, v.Str())
		}
		return true
	})
	t.Text, t.Calls = strings.NewReplacer(plain...).Replace(t.Text), slices.Clone(t.Calls)
	for i, call := range t.Calls {
		at := slices.Index(offered, call.Tool)
		if at < 0 {
			at = slices.IndexFunc(offered, func(name string) bool { return strings.HasSuffix(name, call.Tool) })
		}
		if at < 0 {
			return Turn{}, fmt.Errorf("the script calls %s, and the request offers %q", call.Tool, offered)
		}
		arguments := strings.NewReplacer(quoted...).Replace(cmp.Or(ljson.Value(call.Arguments).String(), "{}"))
		t.Calls[i] = Call{offered[at], json.RawMessage(arguments)}
	}
	return t, nil
}

func fresh(prefix string) string { return prefix + rand.Text() }

// writer writes one response.
type writer struct {
	w    http.ResponseWriter
	body io.Writer
	zip  *gzip.Writer // nil unless body is it
}

func (w *writer) whole(status int, body string) {
	w.w.Header().Set("Content-Type", "application/json")
	w.w.WriteHeader(status)
	io.WriteString(w.body, body)
}

func (w *writer) fail(status int, message string) {
	w.w.Header().Set("Retry-After-Ms", "1")
	w.whole(status, jsonf(`{"type":"error","error":{"type":"invalid_request_error","code":%d,"status":"INVALID_ARGUMENT","message":%s}}`, status, message))
}

func (w *writer) event(name, data string) {
	w.w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	if name != "" {
		fmt.Fprintf(w.body, "event: %s\n", name)
	}
	fmt.Fprintf(w.body, "data: %s\n\n", data)
	if w.zip != nil {
		w.zip.Flush()
	}
	http.NewResponseController(w.w).Flush()
}
