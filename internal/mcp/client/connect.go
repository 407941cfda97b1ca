package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	mcpclient "github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// ProbeWait is how long a server may stay silent on server/discover before it
// is taken for a legacy one that ignores what it does not know.
const ProbeWait = 5 * time.Second

// ErrRefused is wrapped by the error of a handshake that the server answered
// with an error, or with no revision that was asked for.
var ErrRefused = errors.New("the server refused the handshake")

// Connect dials a server and shakes hands. With no Options.Protocol it may dial
// twice, since the probe for the modern era can kill a server or lock it in.
func Connect(ctx context.Context, dial link.Dialer, options Options) (*Client, error) {
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	if options.Protocol == "" {
		options.probeWait = min(ProbeWait, options.Timeout/2)
	}
	h := handshake{options: options}
	c, err := h.run(ctx, dial)
	if options.Protocol != "" && errors.Is(err, ErrRefused) && h.response.Error.Exists() {
		return nil, fmt.Errorf("%w; it was asked for revision %s, which it may not speak", err, options.Protocol)
	}
	if options.Protocol != "" || !errors.Is(err, ErrRefused) && !errors.Is(err, ErrEnded) {
		return c, err
	}
	options.Protocol, options.probeWait = revision.LatestLegacy, 0
	if h.probeIgnored && errors.Is(err, ErrRefused) {
		options.Protocol = revision.Latest // it was only slow to start
	}
	return (&handshake{options: options}).run(ctx, dial)
}

// handshake is the transport on which mcp-go's client negotiates. It sends our
// capabilities as they are spelled, and shows mcp-go only the revisions of each
// result, so that a fault elsewhere in it is left for lint to find.
type handshake struct {
	options Options
	wire    *wire

	response     jsonrpc.Message // to the last request
	err          error           // of the last request
	probeIgnored bool
}

func (h *handshake) run(ctx context.Context, dial link.Dialer) (*Client, error) {
	var err error
	if h.wire, err = openWire(ctx, dial, h.options); err != nil {
		return nil, err
	}
	negotiator := mcpclient.NewClient(h, mcpclient.WithProtocolVersion(h.options.Protocol), mcpclient.WithDiscoverTimeout(-1))
	if _, err = negotiator.Initialize(ctx, mcp.InitializeRequest{}); err == nil {
		return &Client{wire: h.wire, protocol: negotiator.ProtocolVersion(), handshake: h.response.Result, timeout: h.options.Timeout}, nil
	}
	h.wire.close()
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case h.err != nil:
		return nil, h.err
	case h.response.Error.Exists():
		return nil, fmt.Errorf("%w with %s", ErrRefused, DescribeError(h.response))
	}
	offered := h.response.Result.Get("supportedVersions")
	if !offered.Exists() {
		offered = h.response.Result.Get("protocolVersion")
	}
	return nil, fmt.Errorf("%w: it offers %s, and was asked for %s", ErrRefused,
		cmp.Or(offered.String(), "no revision"), cmp.Or(h.options.Protocol, revision.Latest))
}

// SendRequest implements transport.Interface.
func (h *handshake) SendRequest(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	encoded, err := json.Marshal(request.Params)
	if err != nil {
		return nil, err
	}
	if request.Method == revision.Discover {
		h.discover(ctx, revision.Of(encoded))
	} else if err := h.initialize(ctx, ljson.Value(encoded).Get("protocolVersion")); err != nil {
		return nil, err
	}
	if h.err != nil {
		return nil, h.err
	}
	if h.response.Error.Exists() {
		details := &mcp.JSONRPCErrorDetails{}
		return &transport.JSONRPCResponse{Error: details}, json.Unmarshal(h.response.Error, details)
	}
	return &transport.JSONRPCResponse{Result: json.RawMessage(ljson.NewObject(
		ljson.M("protocolVersion", h.response.Result.Get("protocolVersion")),
		ljson.M("supportedVersions", h.response.Result.Get("supportedVersions")),
		ljson.M("capabilities", ljson.NewObject())))}, nil
}

func (h *handshake) discover(ctx context.Context, protocol string) {
	params := describe(nil, protocol, h.options.capabilities(protocol))
	h.response, h.err = h.wire.request(ctx, revision.Discover, params, cmp.Or(h.options.probeWait, h.options.Timeout))
	h.probeIgnored = errors.Is(h.err, ErrTimeout)
}

// initialize returns an error where mcp-go's fallback is not wanted.
func (h *handshake) initialize(ctx context.Context, protocol ljson.Value) error {
	if revision.IsModern(h.options.Protocol) || errors.Is(h.err, ErrEnded) {
		return errors.ErrUnsupported
	}
	params := ljson.NewObject(
		ljson.M("protocolVersion", protocol),
		ljson.M("capabilities", h.options.capabilities(protocol.Str())),
		ljson.M("clientInfo", clientInfo()))
	h.response, h.err = h.wire.request(ctx, revision.Initialize, params, h.options.Timeout)
	return nil
}

// SendNotification implements transport.Interface.
func (h *handshake) SendNotification(_ context.Context, notification mcp.JSONRPCNotification) error {
	h.wire.notify(notification.Method, nil)
	return nil
}

// The rest of transport.Interface has no part in a handshake.

func (*handshake) Start(context.Context) error                          { return nil }
func (*handshake) SetNotificationHandler(func(mcp.JSONRPCNotification)) {}
func (*handshake) Close() error                                         { return nil }
func (*handshake) GetSessionId() string                                 { return "" }
