package replaytest_test

import (
	"context"
	"fmt"
	"log"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpreel/mcpreel/proxy/replaytest"
)

func ExampleServer_URL() {
	ctx, t := context.Background(), &standIn{}
	defer t.end()

	url := replaytest.New(t, "testdata/weather.json", replaytest.Fault("503,nth=1")).URL()

	client := mcp.NewClient(&mcp.Implementation{Name: "agent", Version: "1"}, nil)
	session, err := client.Connect(ctx, &mcp.StreamableClientTransport{Endpoint: url}, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer session.Close()
	call := &mcp.CallToolParams{Name: "forecast", Arguments: map[string]string{"city": "Paris"}}
	_, err = session.CallTool(ctx, call)
	fmt.Println("the first call failed:", err != nil)
	result, err := session.CallTool(ctx, call)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Content[0].(*mcp.TextContent).Text)
	// Output:
	// the first call failed: true
	// Sunny in Paris
}
