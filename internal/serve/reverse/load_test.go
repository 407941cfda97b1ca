package reverse

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/transport/httpclient"
	"github.com/mcpreel/mcpreel/internal/transport/sse"
)

type echoInput struct {
	Text string `json:"text"`
}

// echoServer is the official SDK's server with one tool.
func echoServer(options *sdk.StreamableHTTPOptions) http.HandlerFunc {
	server := sdk.NewServer(&sdk.Implementation{Name: "echo", Version: "1"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "echo"}, func(_ context.Context, _ *sdk.CallToolRequest, in echoInput) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: in.Text}}}, nil, nil
	})
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, options).ServeHTTP
}

// All the clients use the same request ids, and are connected at one time.
func TestTwoHundredClients(t *testing.T) {
	const clients, calls = 200, 3
	for _, version := range []string{revision.LatestLegacy, revision.Latest} {
		t.Run(version, func(t *testing.T) {
			r := newRig(t, "/mcp", echoServer(&sdk.StreamableHTTPOptions{Stateless: revision.IsModern(version)}))
			before := testkit.InUse()
			own, _ := httpclient.NewTransport("")
			var connected, finished sync.WaitGroup
			connected.Add(clients)
			for i := range clients {
				finished.Go(func() {
					transport := &sdk.StreamableClientTransport{Endpoint: r.url + "/mcp", HTTPClient: &http.Client{Transport: own}}
					session, err := sdk.NewClient(&sdk.Implementation{Name: "c", Version: "1"}, nil).Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
					if connected.Done(); err != nil {
						t.Error(err)
						return
					}
					defer session.Close()
					connected.Wait()
					for j := range calls {
						text := fmt.Sprintf("client %d call %d", i, j)
						result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "echo", Arguments: echoInput{text}})
						if err != nil || result.Content[0].(*sdk.TextContent).Text != text {
							t.Errorf("%s: got %v, %v", text, result, err)
						}
					}
				})
			}
			finished.Wait()
			own.CloseIdleConnections()
			r.transport.CloseIdleConnections()
			if revision.IsModern(version) {
				before.Descriptors++ // the journal of the traffic that has no session
			}
			testkit.ExpectAtMost(t, "with the proxy still running", before)
			r.stop()
			expectEchoes(t, r.path, clients*calls)
		})
	}
}

func expectEchoes(t *testing.T, path string, want int) {
	c, err := cassette.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for _, s := range c.Sessions {
		for _, e := range s.Exchanges {
			if text := e.Params().Get("arguments", "text").Str(); text != "" {
				if seen[text] = true; !e.Result().Get("content").Index(0).Get("text").Is(text) {
					t.Errorf("%s is stored with %s", text, e.Response)
				}
			}
		}
	}
	if len(seen) != want {
		t.Errorf("%d calls are stored, want %d", len(seen), want)
	}
}

func TestAnOpenStreamCostsBoundedMemory(t *testing.T) {
	const megabytes = 8
	pieces := make(chan string)
	r := newRig(t, "/mcp", relayed(pieces, "Content-Type", sse.ContentType))
	stream := r.open("GET", "/mcp", "", revision.HeaderSession, "1")
	defer stream.Body.Close()
	event := `data: {"jsonrpc":"2.0","method":"tick","params":{"text":"` + strings.Repeat("tock ", 1<<20/5) + `"}}` + "\n\n"
	heapAfter := func(events int) int {
		for range events {
			pieces <- event
			io.CopyN(io.Discard, stream.Body, int64(len(event)))
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	before := heapAfter(2)
	if grown := heapAfter(megabytes) - before; grown > megabytes<<20/2 {
		t.Errorf("the heap grew by %d bytes over %d MB of events", grown, megabytes)
	}
}
