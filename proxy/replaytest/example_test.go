package replaytest_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	mcpgoclient "github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpreel/mcpreel/proxy/replaytest"
)

// standIn takes the place of a test's *testing.T, which an example does not have.
type standIn struct {
	cleanups []func()
	errors   []string
}

func (*standIn) Helper()                           {}
func (t *standIn) Cleanup(f func())                { t.cleanups = append(t.cleanups, f) }
func (*standIn) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
func (t *standIn) Errorf(format string, args ...any) {
	t.errors = append(t.errors, fmt.Sprintf(format, args...))
}

func (t *standIn) end() {
	for _, f := range slices.Backward(t.cleanups) {
		f()
	}
}

func Example_goSDK() {
	ctx, t := context.Background(), &standIn{}
	defer t.end()

	r, w := replaytest.New(t, "testdata/weather.json").Pipes()

	client := mcp.NewClient(&mcp.Implementation{Name: "agent", Version: "1"}, nil)
	session, err := client.Connect(ctx, &mcp.IOTransport{Reader: r, Writer: w}, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer session.Close()
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "forecast", Arguments: map[string]string{"city": "Paris"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Content[0].(*mcp.TextContent).Text)
	// Output: Sunny in Paris
}

func Example_mcpGo() {
	ctx, t := context.Background(), &standIn{}
	defer t.end()

	r, w := replaytest.New(t, "testdata/weather.json", replaytest.Session("paris")).Pipes()

	client := mcpgoclient.NewClient(transport.NewIO(r, w, nil))
	if err := client.Start(ctx); err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	if _, err := client.Initialize(ctx, mcpgo.InitializeRequest{}); err != nil {
		log.Fatal(err)
	}
	result, err := client.CallTool(ctx, mcpgo.CallToolRequest{Params: mcpgo.CallToolParams{Name: "forecast", Arguments: map[string]string{"city": "Paris"}}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Content[0].(mcpgo.TextContent).Text)
	// Output: Sunny in Paris
}
