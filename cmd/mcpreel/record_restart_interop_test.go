//go:build interop && unix

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

// The reference server answers a session that it does not know with 400.
func TestTheHostOutlastsARestartOfTheReferenceServer(t *testing.T) {
	for transport, path := range map[string]string{"streamableHttp": "/mcp", "sse": "/sse"} {
		t.Run(transport, func(t *testing.T) {
			var current atomic.Pointer[httptest.Server]
			current.Store(httpEverything(t, transport))
			next := httpEverything(t, transport)
			balancer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { current.Load().Config.Handler.ServeHTTP(w, r) }))
			defer balancer.Close()
			h := startPuppetHost(t, "mcpreel", "record", puppetCassette(t), "--url", balancer.URL+path)
			echo := func(id int) string {
				line := h.ask(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"echo","arguments":{"message":"hi"}}}`+"\n", id))
				for line != "" && !strings.Contains(line, fmt.Sprintf(`"id":%d`, id)) {
					line = h.ask("")
				}
				return line
			}
			h.ask(httpInitialize + "\n")
			io.WriteString(h.stdin, `{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n")
			before := echo(1)
			if current.Store(next); transport == "sse" {
				balancer.CloseClientConnections()
				echo(2) // it fails if it is sent before the end of the stream is seen
			}
			after := echo(3)
			if status := h.leave(); status != 0 || !strings.Contains(before, "Echo: hi") || !strings.Contains(after, "Echo: hi") || !strings.Contains(h.stderr.String(), "opened a new one") {
				t.Errorf("got %s and %s, then status %d and %s", before, after, status, h.stderr.String())
			}
		})
	}
}
