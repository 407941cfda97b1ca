package reverse

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// BenchmarkRoundTrip calls the official SDK's server through the recording proxy
// and through a bare httputil.ReverseProxy in turn, so that both meet the same
// noise, and reports each time and their ratio.
func BenchmarkRoundTrip(b *testing.B) {
	for name, options := range map[string]*sdk.StreamableHTTPOptions{"sse": {Stateless: true}, "json": {Stateless: true, JSONResponse: true}} {
		b.Run(name, func(b *testing.B) {
			r := newRig(b, "/mcp", echoServer(options))
			upstream, _ := url.Parse(r.upstream)
			bare := httptest.NewServer(httputil.NewSingleHostReverseProxy(upstream))
			defer bare.Close()
			var viaBare, viaRecord time.Duration
			for b.Loop() {
				viaBare += timeCall(b, r.client, bare.URL)
				viaRecord += timeCall(b, r.client, r.url)
			}
			b.ReportMetric(float64(viaBare)/float64(b.N), "bare-ns/op")
			b.ReportMetric(float64(viaRecord)/float64(b.N), "ns/op")
			b.ReportMetric(float64(viaRecord)/float64(viaBare), "x-bare")
		})
	}
}

func timeCall(b *testing.B, client *http.Client, base string) time.Duration {
	const body = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":{"text":"hello"},` + modernMeta + `}}`
	req, _ := http.NewRequest("POST", base+"/mcp", strings.NewReader(body))
	req.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		revision.HeaderVersion: {revision.Latest}, revision.HeaderMethod: {revision.CallTool}, revision.HeaderName: {"echo"},
	}
	start := time.Now()
	resp, err := client.Do(req)
	if err != nil {
		b.Fatal(err)
	}
	defer resp.Body.Close()
	if got, _ := io.ReadAll(resp.Body); !strings.Contains(string(got), "hello") {
		b.Fatalf("got %s", got)
	}
	return time.Since(start)
}
