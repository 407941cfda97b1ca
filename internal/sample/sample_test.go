package sample

import (
	"io"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func connect(t *testing.T, version int) *mcp.ClientSession {
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	go func() {
		Serve(t.Context(), version, serverIn, serverOut)
		serverOut.Close()
	}()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return session
}

func TestAnswersToAnIndependentClient(t *testing.T) {
	sessions := map[int]*mcp.ClientSession{1: connect(t, 1), 2: connect(t, 2)}
	for _, tt := range []struct {
		version int
		tool    string
		args    map[string]any
		want    string // "" for an error
	}{
		{1, "echo", map[string]any{"message": "hi"}, "hi"},
		{1, "list_cities", nil, "Lisbon, Oslo, Tokyo"},
		{1, "get_forecast", map[string]any{"city": "Lisbon", "days": 2}, "Lisbon: sunny, 22 °C; then cloudy, 20 °C"},
		{1, "get_forecast", map[string]any{"city": "Atlantis"}, ""},
		{1, "save_city", map[string]any{"city": "Tokyo"}, "Tokyo"},
		{1, "save_city", map[string]any{"city": "Oslo"}, "Tokyo, Oslo"},
		{1, "save_city", map[string]any{"city": "Oslo"}, "Tokyo, Oslo"},
		{2, "list_cities", nil, ""},
		{2, "get_cities", nil, "Lisbon, Oslo, Tokyo"},
		{2, "get_forecast", map[string]any{"city": "Lisbon"}, ""},
		{2, "get_forecast", map[string]any{"city": "Lisbon", "units": "celsius", "days": 1}, ""},
		{2, "get_forecast", map[string]any{"city": "Lisbon", "units": "fahrenheit", "days": "1"}, "Lisbon: sunny, 71 °F"},
	} {
		got := ""
		if result, err := sessions[tt.version].CallTool(t.Context(), &mcp.CallToolParams{Name: tt.tool, Arguments: tt.args}); err == nil && !result.IsError {
			got = result.Content[0].(*mcp.TextContent).Text
		}
		if got != tt.want {
			t.Errorf("version %d, %s %v: got %q, want %q", tt.version, tt.tool, tt.args, got, tt.want)
		}
	}
}
