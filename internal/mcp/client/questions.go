package client

import (
	"fmt"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// AllCapabilities returns every capability that a client can declare in the era
// of a revision. Servers show some tools only to clients that declare them.
func AllCapabilities(protocol string) ljson.Value {
	const (
		questions = `"sampling":{"context":{},"tools":{}},"elicitation":{"form":{},"url":{}}`
		apps      = `"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]}`
	)
	if revision.IsModern(protocol) {
		return ljson.Value(`{"roots":{},` + questions + `,"extensions":{"io.modelcontextprotocol/tasks":{},` + apps + `}}`)
	}
	return ljson.Value(`{"roots":{"listChanged":true},` + questions +
		`,"tasks":{"list":{},"cancel":{},"requests":{"sampling":{"createMessage":{}},"elicitation":{"create":{}}}}` +
		`,"extensions":{` + apps + `}}`)
}

func (o Options) capabilities(protocol string) ljson.Value {
	if o.Capabilities.Exists() {
		return o.Capabilities
	}
	return AllCapabilities(protocol)
}

// codeRejected is the error of a sampling request that the user turned down.
const codeRejected = -1

// reply returns the body of the reply to a question of the server.
func (o Options) reply(ask ljson.Value) ljson.Value {
	method := ask.Get("method").Str()
	if o.Answer != nil && method != revision.Ping {
		if body := o.Answer(ask); body.Exists() {
			return body
		}
	}
	switch method {
	case revision.Ping:
		return jsonrpc.Success(ljson.NewObject())
	case revision.ListRoots:
		return jsonrpc.Success(ljson.Value(`{"roots":[]}`))
	case revision.Elicit:
		return jsonrpc.Success(ljson.Value(`{"action":"decline"}`))
	case revision.CreateMessage:
		return jsonrpc.Failure(codeRejected, "this client has no model to sample", nil)
	}
	return jsonrpc.Failure(jsonrpc.CodeMethodNotFound, "Method not found", nil)
}

// inputResponses answers the questions of a modern result. That era has no way
// to reply with an error, so one ends the call.
func (c *Client) inputResponses(requests ljson.Value) (ljson.Value, error) {
	var responses []ljson.Member
	for key, ask := range requests.Members() {
		reply := c.wire.options.reply(ask)
		if !reply.Get("result").Exists() {
			return nil, fmt.Errorf("the server needs an answer to %s: %s", ask.Get("method").Str(), reply.Get("error", "message").Str())
		}
		responses = append(responses, ljson.M(key, reply.Get("result")))
	}
	if responses == nil {
		return nil, nil
	}
	return ljson.NewObject(responses...), nil
}
