package sample

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/mcpreel/mcpreel/internal/mcp/extension"
)

// https://modelcontextprotocol.io/extensions/apps
const (
	appURI = "ui://weather/forecast.html"
	// appPage greets its host, and lists the days of the tool's result. It loads
	// nothing, so it declares no domain and no permission.
	appPage = `<!DOCTYPE html>
<html lang="en">
<head><meta charset="utf-8"><meta name="color-scheme" content="light dark"><title>Forecast</title></head>
<body>
<h1 id="city">Forecast</h1>
<ol id="days"></ol>
<script>
const send = (message) => parent.postMessage({jsonrpc: "2.0", ...message}, "*");
addEventListener("message", ({source, data}) => {
  if (source !== parent) return;
  if (data.id === 1 && data.result) {
    send({method: "ui/notifications/initialized", params: {}});
  } else if (data.method === "ui/notifications/tool-result") {
    const {city = "No forecast", days = []} = data.params.structuredContent ?? {};
    document.getElementById("city").textContent = city;
    document.getElementById("days").replaceChildren(...days.map((day) =>
      Object.assign(document.createElement("li"), {textContent: day.sky + ", " + day.high + " °C"})));
  } else if (data.method && "id" in data) {
    send({id: data.id, result: {}}); // a ping, or the notice of a teardown
  }
});
send({id: 1, method: "ui/initialize", params: {
  protocolVersion: "2026-01-26", appInfo: {name: "forecast", version: "1.0.0"}, appCapabilities: {}}});
</script>
</body>
</html>
`
)

func addApp(s *server.MCPServer) {
	show := tool("show_forecast", "Show a forecast", "Shows the user a card with the coming days of weather in one city.", forecastInput1, forecastOutput)
	show.Meta = mcp.NewMetaFromMap(map[string]any{"ui": map[string]string{"resourceUri": appURI}})
	s.AddTool(show, forecast)
	addText(s, mcp.Resource{URI: appURI, Name: "forecast-card", Title: "Forecast card",
		Description: "The page on which a host shows the result of show_forecast.", MIMEType: extension.AppType}, appPage)
}

// addText adds a resource whose text never changes.
func addText(s *server.MCPServer, r mcp.Resource, text string) {
	s.AddResource(r, func(context.Context, mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		return []mcp.ResourceContents{mcp.TextResourceContents{URI: r.URI, MIMEType: r.MIMEType, Text: text}}, nil
	})
}
