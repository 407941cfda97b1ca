// Package sample is the small weather server that the demo records and that
// init writes a first suite for. Its forecasts are made up and never change.
//
// Version 1 has the tools echo, list_cities, get_forecast and save_city.
// Version 2 is a careless release of it: list_cities is renamed, get_forecast
// requires a new parameter and takes days as a string, and the description of
// save_city says something else. An Account may also have a task, an app and a skill.
package sample

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// Verb is the hidden verb of mcpreel that serves the sample on stdio. The
// argument "2" after it selects version 2.
const Verb = "sample-server"

const serverName, serverTitle = "sample-weather", "Sample weather"

func versionName(version int) string { return fmt.Sprintf("%d.0.0", version) }

// Serve runs a version of the server, 1 or 2, until in ends.
func Serve(ctx context.Context, version int, in io.Reader, out io.Writer) error {
	return server.NewStdioServer(New(version)).Listen(ctx, in, out)
}

// New returns a version of the server, 1 or 2.
func New(version int) *server.MCPServer {
	s := server.NewMCPServer(serverName, versionName(version),
		server.WithTitle(serverTitle),
		server.WithInstructions("Made-up forecasts for three cities, for trying out mcpreel."),
		server.WithToolCapabilities(false),
		server.WithPromptCapabilities(false),
		server.WithResourceCapabilities(false, false),
		server.WithInputSchemaValidation())
	s.AddTools(tools(version)...)
	s.AddPrompt(mcp.NewPrompt("plan_day",
		mcp.WithPromptTitle("Plan a day out"),
		mcp.WithPromptDescription("Asks for a day out that suits the weather in a city."),
		mcp.WithArgument("city", mcp.ArgumentDescription("The city to spend the day in."), mcp.RequiredArgument()),
	), planDay)
	s.AddResource(mcp.NewResource("weather://skies", "skies",
		mcp.WithResourceTitle("Kinds of sky"),
		mcp.WithResourceDescription("The words that a forecast uses for the sky, one on each line."),
		mcp.WithMIMEType("text/plain"),
	), readSkies)
	return s
}

func planDay(_ context.Context, request mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	text := fmt.Sprintf("Get the forecast for %s, and plan a day out that suits it.", request.Params.Arguments["city"])
	return mcp.NewGetPromptResult("A day out", []mcp.PromptMessage{mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(text))}), nil
}

func readSkies(_ context.Context, request mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
	return []mcp.ResourceContents{mcp.TextResourceContents{URI: request.Params.URI, MIMEType: "text/plain", Text: strings.Join(skies[:], "\n")}}, nil
}
