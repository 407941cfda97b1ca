package client

import (
	"context"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// Listen opens a subscription of the modern era, whose notifications go to
// Options.Notify until stop is called. The response is the server's refusal, or
// has the params of its acknowledgement as its result.
func (c *Client) Listen(ctx context.Context, filter ljson.Value) (response jsonrpc.Message, stop func(), err error) {
	params := describe(ljson.NewObject(ljson.M("notifications", filter)), c.protocol, c.wire.options.capabilities(c.protocol))
	id, answer := c.wire.start(revision.Listen, params)
	stop = func() { c.wire.notify(revision.Cancelled, ljson.NewObject(ljson.M("requestId", id))) }
	response, err = c.wire.await(ctx, answer, revision.Listen, c.timeout)
	return response, stop, err
}

// acknowledgement returns the stand-in for a response that ends Listen's wait.
func acknowledgement(m jsonrpc.Message) jsonrpc.Message {
	return jsonrpc.Split(jsonrpc.Success(m.Params.Without("_meta")).With("id", m.Params.Get("_meta", revision.MetaSubscriptionID)))
}
