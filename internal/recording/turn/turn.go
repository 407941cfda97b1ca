// Package turn knows what a cassette holds of a model provider's HTTP API. A turn is
// one request and its answer. [Request] and [Answer.Message] spell those as the messages
// of an exchange, so that they are scrubbed, folded and matched as any others are.
// [Prompt] and [Reply] read them, in the formats of OpenAI's Chat Completions and
// Responses, Anthropic's Messages and Gemini's generateContent.
package turn

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"strconv"
	"unicode/utf8"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
)

// keyParameters are the parts of a query that hold a credential.
var keyParameters = []string{"key", "api_key", "api-key", "access_token"}

// Request returns the message for an HTTP request: its method is "POST /path?query",
// less any key, and its params are the body.
func Request(method string, address *url.URL, body []byte) ljson.Value {
	method += " " + address.EscapedPath()
	query := address.Query()
	for _, name := range keyParameters {
		query.Del(name)
	}
	if len(query) > 0 {
		method += "?" + query.Encode()
	}
	content := contentOf(body)
	params := content.Get("body")
	if params.Kind() != ljson.Object && len(body) > 0 {
		params = ljson.NewObject(ljson.M("rawBody", content))
	}
	return jsonrpc.Call(method, numberCalls(params))
}

// numberCalls gives the tool calls in a request to Gemini the ids call-1, call-2 and so on.
// Gemini often gives a call no id, and a framework then makes up a random one.
func numberCalls(params ljson.Value) ljson.Value {
	if !params.Get("contents").Exists() {
		return params
	}
	numbers := map[string]int{}
	return ljson.Rewrite(params, func(path ljson.Path, v ljson.Value) ljson.Value {
		const depth = 6 // contents, index, parts, index, functionCall, id
		if len(path) < depth {
			return nil
		}
		if part := path[4].Key; path[0].Key != "contents" || part != "functionCall" && part != "functionResponse" || path[5].Key != "id" || v.Str() == "" {
			return v
		}
		if numbers[v.Str()] == 0 {
			numbers[v.Str()] = len(numbers) + 1
		}
		return ljson.NewString("call-" + strconv.Itoa(numbers[v.Str()]))
	})
}

// contentOf returns an object that holds data as its "body" if that is JSON, and else as
// its "text" or "base64".
func contentOf(data []byte) ljson.Value {
	if !utf8.Valid(data) {
		return ljson.NewObject(ljson.M("base64", ljson.NewString(base64.StdEncoding.EncodeToString(data))))
	}
	const around = 8 // the levels of the message that holds it
	if v, err := ljson.ParseWithin(data, jsonrpc.MaxDepth-around); err == nil {
		return ljson.NewObject(ljson.M("body", v.Compact()))
	}
	return ljson.NewObject(ljson.M("text", ljson.NewString(string(data))))
}

// bytesOf is the reverse of contentOf.
func bytesOf(content ljson.Value) []byte {
	if body := content.Get("body"); body.Exists() {
		return body.Compact()
	}
	if encoded := content.Get("base64"); encoded.Exists() {
		data, _ := base64.StdEncoding.DecodeString(encoded.Str()) // of a damaged one, the start
		return data
	}
	return []byte(content.Get("text").Str())
}

// Who broke off an answer.
const (
	ByClient   = "client"
	ByProvider = "provider"
)

// Answer is an HTTP response, with no content coding.
type Answer struct {
	Status int
	// Stream says that Body is a stream of server-sent events, and Array that it is a
	// JSON array whose elements came one by one.
	Stream, Array bool
	Body          []byte
	// Cut is ByClient or ByProvider if the connection ended before Body did.
	Cut string
}

// Message returns the response that is stored, and where its stream had cut the texts.
func (a Answer) Message() (response ljson.Value, pieces []string) {
	content := contentOf(a.Body)
	if events := a.events(content); len(events) > 0 {
		if isLast(events[len(events)-1]) {
			a.Cut = "" // a client that has all it needs hangs up
		}
		events, pieces = join(events)
		content = ljson.NewObject(ljson.M("events", ljson.NewArray(events...)))
	}
	if a.Cut != "" {
		content = content.With("cut", ljson.NewString(a.Cut))
	}
	if a.Status >= http.StatusBadRequest {
		return jsonrpc.Failure(int64(a.Status), http.StatusText(a.Status), content), pieces
	}
	return jsonrpc.Success(content), pieces
}

// Restore is the reverse of Message. It needs Stream to be set, and sets Body and Cut.
func (a *Answer) Restore(response ljson.Value, pieces []string) {
	content := contentIn(response)
	a.Cut = content.Get("cut").Str()
	if events := content.Get("events"); events.Exists() {
		a.Body = a.frame(split(events.List(), pieces))
	} else {
		a.Body = bytesOf(content)
	}
}

func contentIn(response ljson.Value) ljson.Value {
	if result := response.Get("result"); result.Exists() {
		return result
	}
	return response.Get("error", "data")
}

// Complaint returns the provider's own words in a stored response that is an error.
func Complaint(response ljson.Value) string {
	content := response.Get("error", "data")
	if message := content.Get("body", "error", "message").Str(); message != "" {
		return message
	}
	return string(bytesOf(content))
}

// CutBy returns who broke off a stored response, or "".
func CutBy(response ljson.Value) string { return contentIn(response).Get("cut").Str() }
