//lint:file-ignore SA1019 Replay must serve sampling, roots and the legacy era for as long as cassettes hold them.

package main

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	mcpgoclient "github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// replayScript starts a server, calls its every tool, answers its questions, and
// returns the content or the error of each call. It prefers the modern era
// unless legacy is set.
type replayScript func(t *testing.T, legacy bool, command ...string) map[string]string

func replayMust[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func replayArguments(t *testing.T, tool string) json.RawMessage {
	all := replayMust(os.ReadFile(filepath.Join("testdata", "replay", "arguments.json")))(t)
	if arguments := ljson.Value(all).Get(tool); arguments.Exists() {
		return json.RawMessage(arguments)
	}
	return json.RawMessage(`{}`)
}

// replayForm fills in the fields that it knows of a requested schema.
func replayForm(schema any) map[string]any {
	text, _ := json.Marshal(schema)
	content := map[string]any{}
	for key, value := range map[string]any{"name": "Ann", "username": "ann", "color": "blue", "ok": true} {
		if ljson.Value(text).Get("properties", key).Exists() {
			content[key] = value
		}
	}
	return content
}

// replayCommand gives a server no secret to print, which a recording would redact.
func replayCommand(command []string) *exec.Cmd {
	cmd := exec.Command(command[0], command[1:]...)
	for _, name := range []string{"PATH", "GORACE", "SYSTEMROOT"} {
		cmd.Env = append(cmd.Env, name+"="+os.Getenv(name))
	}
	return cmd
}

// replayAcknowledgement returns a channel that is closed once a client's
// subscription stands. The SDK subscribes in the background, so without waiting
// for it, the subscription's id and the notices that reach it are chance.
func replayAcknowledgement(client *mcp.Client) <-chan struct{} {
	subscribed := make(chan struct{})
	acknowledge := sync.OnceFunc(func() { close(subscribed) })
	client.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, r mcp.Request) (mcp.Result, error) {
			if method == revision.Acknowledged {
				acknowledge()
			}
			return next(ctx, method, r)
		}
	})
	return subscribed
}

func replayWithGoSDK(t *testing.T, legacy bool, command ...string) map[string]string {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	client := mcp.NewClient(&mcp.Implementation{Name: "everytool", Version: "1"}, &mcp.ClientOptions{
		CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
			return &mcp.CreateMessageResult{Role: "assistant", Model: "m", Content: &mcp.TextContent{Text: "Paris"}}, nil
		},
		ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: replayForm(r.Params.RequestedSchema)}, nil
		},
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) {},
	})
	client.AddRoots(&mcp.Root{URI: "file:///project"})
	subscribed := replayAcknowledgement(client)
	options := &mcp.ClientSessionOptions{}
	if legacy {
		options.ProtocolVersion = revision.LatestLegacy
	}
	session := replayMust(client.Connect(ctx, &mcp.CommandTransport{Command: replayCommand(command)}, options))(t)
	defer session.Close()
	if hello := session.InitializeResult(); revision.IsModern(hello.ProtocolVersion) && hello.Capabilities.Tools.ListChanged {
		select {
		case <-subscribed:
		case <-ctx.Done():
			t.Fatal("the subscription was never acknowledged")
		}
	}
	results := map[string]string{}
	for _, tool := range replayMust(session.ListTools(ctx, nil))(t).Tools {
		params := &mcp.CallToolParams{Name: tool.Name, Arguments: replayArguments(t, tool.Name), Meta: mcp.Meta{"progressToken": tool.Name}}
		if result, err := session.CallTool(ctx, params); err != nil {
			results[tool.Name] = "error: " + err.Error()
		} else {
			results[tool.Name] = string(replayMust(json.Marshal(result.Content))(t))
		}
	}
	return results
}

type replayHandlers struct{}

func (replayHandlers) Elicit(_ context.Context, r mcpgo.ElicitationRequest) (*mcpgo.ElicitationResult, error) {
	return &mcpgo.ElicitationResult{ElicitationResponse: mcpgo.ElicitationResponse{Action: "accept", Content: replayForm(r.Params.RequestedSchema)}}, nil
}

func (replayHandlers) CreateMessage(context.Context, mcpgo.CreateMessageRequest) (*mcpgo.CreateMessageResult, error) {
	return &mcpgo.CreateMessageResult{Model: "m", SamplingMessage: mcpgo.SamplingMessage{Role: "assistant", Content: mcpgo.NewTextContent("Paris")}}, nil
}

func (replayHandlers) ListRoots(context.Context, mcpgo.ListRootsRequest) (*mcpgo.ListRootsResult, error) {
	return &mcpgo.ListRootsResult{Roots: []mcpgo.Root{{URI: "file:///project"}}}, nil
}

func replayWithMCPGo(t *testing.T, legacy bool, command ...string) map[string]string {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	h := replayHandlers{}
	options := []mcpgoclient.ClientOption{mcpgoclient.WithElicitationHandler(h), mcpgoclient.WithSamplingHandler(h), mcpgoclient.WithRootsHandler(h), mcpgoclient.WithDiscoverTimeout(time.Minute)}
	if legacy {
		options = append(options, mcpgoclient.WithLegacyProtocolOnly())
	}
	start := func(context.Context, string, []string, []string) (*exec.Cmd, error) {
		return replayCommand(command), nil
	}
	client := mcpgoclient.NewClient(transport.NewStdioWithOptions(command[0], nil, nil, transport.WithCommandFunc(start)), options...)
	if err := client.Start(ctx); err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	replayMust(client.Initialize(ctx, mcpgo.InitializeRequest{Params: mcpgo.InitializeParams{ClientInfo: mcpgo.Implementation{Name: "everytool", Version: "1"}}}))(t)
	results := map[string]string{}
	for _, tool := range replayMust(client.ListTools(ctx, mcpgo.ListToolsRequest{}))(t).Tools {
		params := mcpgo.CallToolParams{Name: tool.Name, Arguments: replayArguments(t, tool.Name), Meta: &mcpgo.Meta{ProgressToken: tool.Name}}
		if result, err := client.CallTool(ctx, mcpgo.CallToolRequest{Params: params}); err != nil {
			results[tool.Name] = "error: " + err.Error()
		} else {
			results[tool.Name] = string(replayMust(json.Marshal(result.Content))(t))
		}
	}
	return results
}
