// Package client is the MCP client behind every verb that talks to a server by
// itself. mcp-go negotiates the revision; requests and results stay raw JSON,
// since its typed structs drop what they don't know.
package client

import (
	"context"
	"fmt"
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// DefaultTimeout is how long a server has for each answer.
const DefaultTimeout = 30 * time.Second

// MaxRounds is how often one call may come back as input_required.
const MaxRounds = 32

// Options say how to talk to a server. The zero value is ready to use.
type Options struct {
	// Protocol is the revision to ask for, which also fixes the era. If it is
	// "", the modern era is tried first.
	Protocol string
	// Capabilities are declared as they are. If they are missing, those of
	// AllCapabilities are.
	Capabilities ljson.Value
	// Timeout is the longest wait for one answer; 0 means DefaultTimeout.
	Timeout time.Duration
	// Offline says that the server is a recording, so polling need not pause.
	Offline bool

	// Answer gets the body of each question of the server, in either era, and
	// returns the body of the reply: see jsonrpc.Success and jsonrpc.Failure.
	// If it is nil or returns nothing, an elicitation is declined, sampling is
	// refused, and there are no roots. It never sees a ping.
	Answer func(ask ljson.Value) ljson.Value
	// Notify gets the body of each notification, in order. Like Answer, it is
	// called from another goroutine and must not block.
	Notify func(notification ljson.Value)

	probeWait time.Duration // for server/discover, if not Timeout
}

// Client is one connection to a server, past the handshake. It is safe for
// concurrent use.
type Client struct {
	wire      *wire
	protocol  string
	handshake ljson.Value
	timeout   time.Duration
}

// WithTimeout returns a client on the same connection that waits that long for
// each answer.
func (c *Client) WithTimeout(timeout time.Duration) *Client {
	other := *c
	other.timeout = timeout
	return &other
}

// Protocol returns the revision that was agreed on.
func (c *Client) Protocol() string { return c.protocol }

// Modern reports whether that revision is of the modern era.
func (c *Client) Modern() bool { return revision.IsModern(c.protocol) }

// Handshake returns the result of initialize or server/discover.
func (c *Client) Handshake() ljson.Value { return c.handshake }

// Offers reports whether the server announced a capability, such as "tools".
func (c *Client) Offers(capability string) bool {
	return c.handshake.Get("capabilities", capability).Kind() > ljson.Null
}

// Ended reports whether the server's side of the connection is gone.
func (c *Client) Ended() bool { return c.wire.ended() }

// Close ends the connection, and the server if it is a child process.
func (c *Client) Close() error { return c.wire.close() }

// Notify sends a notification.
func (c *Client) Notify(method string, params ljson.Value) { c.wire.notify(method, params) }

// Send makes one request and returns its response, which may be a JSON-RPC
// error; a Go error means that none came. In the modern era it adds the _meta
// keys that params lack. A request that times out, or whose context ends, is
// cancelled.
func (c *Client) Send(ctx context.Context, method string, params ljson.Value) (jsonrpc.Message, error) {
	if c.Modern() && (params.Kind() == ljson.Object || !params.Exists()) {
		params = describe(params, c.protocol, c.wire.options.capabilities(c.protocol))
	}
	return c.wire.request(ctx, method, params, c.timeout)
}

// Call is Send, but answers input_required results and asks again until the
// result is of another type.
func (c *Client) Call(ctx context.Context, method string, params ljson.Value) (jsonrpc.Message, error) {
	for range MaxRounds {
		response, err := c.Send(ctx, method, params)
		if err != nil || !revision.NeedsInput(response.Result) {
			return response, err
		}
		inputs, err := c.inputResponses(response.Result.Get("inputRequests"))
		if err != nil {
			return response, err
		}
		params = params.With("inputResponses", inputs).With("requestState", response.Result.Get("requestState"))
	}
	return jsonrpc.Message{}, fmt.Errorf("%s still needs input after the limit of %d rounds", method, MaxRounds)
}

// describe adds what a modern request must say about its client.
func describe(params ljson.Value, protocol string, capabilities ljson.Value) ljson.Value {
	meta := params.Get("_meta")
	for _, m := range []ljson.Member{
		ljson.M(revision.MetaProtocolVersion, ljson.NewString(protocol)),
		ljson.M(revision.MetaClientInfo, clientInfo()),
		ljson.M(revision.MetaClientCapabilities, capabilities),
	} {
		if !meta.Get(m.Key).Exists() {
			meta = meta.With(m.Key, m.Value)
		}
	}
	return params.With("_meta", meta)
}

// clientInfo has the major version only, so that an upgrade of mcpreel changes
// no snapshot.
func clientInfo() ljson.Value { return ljson.Value(`{"name":"mcpreel","version":"1"}`) }

// Code returns the code of an error response, and 0 for a result.
func Code(response jsonrpc.Message) int64 {
	code, _ := response.Error.Get("code").Int()
	return code
}

// DescribeError spells the error of a response for a message.
func DescribeError(response jsonrpc.Message) string {
	return fmt.Sprintf("error %d: %s", Code(response), response.Error.Get("message").Str())
}
