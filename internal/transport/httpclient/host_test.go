package httpclient

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
)

const (
	initialize  = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{"roots":{}},"clientInfo":{"name":"t","version":"1"}}}`
	initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	ping        = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	pong        = `{"jsonrpc":"2.0","id":1,"result":{}}`
	modernMeta  = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	discover    = `{"jsonrpc":"2.0","id":"d","method":"server/discover","params":{` + modernMeta + `}}`
)

func call(id int, tool, rest string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,%s}}`, id, tool, rest)
}

// host is a stdio client of a server on loopback.
type host struct {
	link.Conn
	t        *testing.T
	frames   chan link.Frame
	warnings chan string
	denied   chan *AuthError
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func dial(t *testing.T, address string) *host {
	transport, _ := NewTransport("")
	return dialWith(t, address, transport)
}

func dialWith(t *testing.T, address string, transport http.RoundTripper) *host {
	h := &host{t: t, frames: make(chan link.Frame, 100), warnings: make(chan string, 100), denied: make(chan *AuthError, 100)}
	u, _ := url.Parse(address)
	server := &Server{URL: u, Transport: transport, Warn: func(m string) { h.warnings <- m }, Denied: func(e *AuthError) { h.denied <- e }}
	h.Conn, _ = server.Dial(t.Context(), func(f link.Frame) { h.frames <- f })
	t.Cleanup(func() { h.Close() })
	return h
}

func (h *host) send(frames ...string) {
	h.t.Helper()
	for _, frame := range frames {
		if err := h.Send([]byte(frame)); err != nil {
			h.t.Fatal(err)
		}
	}
}

// expect takes the next frame, which must hold each of the parts.
func (h *host) expect(parts ...string) link.Frame {
	h.t.Helper()
	frame := <-h.frames
	for _, part := range parts {
		if !strings.Contains(string(frame.Data), part) {
			h.t.Fatalf("got %s, want %s in it", frame.Data, part)
		}
	}
	return frame
}

func posted(r *http.Request) jsonrpc.Message {
	body, _ := io.ReadAll(r.Body)
	return jsonrpc.Split(body)
}

func reply(w http.ResponseWriter, contentType, body string) {
	w.Header().Set("Content-Type", contentType)
	io.WriteString(w, body)
	w.(http.Flusher).Flush()
}

// sdkServer is the official SDK's server, with a tool that wants an argument in
// a header, and one that pings the client.
func sdkServer() (*sdk.Server, func(*http.Request) *sdk.Server) {
	server := sdk.NewServer(&sdk.Implementation{Name: "sdk", Version: "1"}, nil)
	text := func(s string) *sdk.CallToolResult {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: s}}}
	}
	schema := map[string]any{"type": "object", "properties": map[string]any{"any": true, "region": map[string]any{"type": "string", "x-mcp-header": "Region"}}}
	server.AddTool(&sdk.Tool{Name: "echo", InputSchema: schema}, func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return text("echo " + string(r.Params.Arguments)), nil
	})
	server.AddTool(&sdk.Tool{Name: "ask", InputSchema: schema}, func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return text("asked"), r.Session.Ping(ctx, nil)
	})
	return server, func(*http.Request) *sdk.Server { return server }
}
