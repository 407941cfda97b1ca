//go:build linux

package bench

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

func roundTrips(s *stdio) func() time.Duration {
	id := 0
	return func() time.Duration {
		id++
		request := simpleCall(id)
		return timed(func() { s.ask(request) })
	}
}

func BenchmarkStdioRecord(b *testing.B) {
	server := testkit.GoSDKServer(b)
	ours := start(b, program(b, "mcpreel"), "record", filepath.Join(b.TempDir(), "c.json"), "--", server).greet()
	bare := start(b, program(b, "baseline"), "relay", server).greet()
	defer ours.stop()
	defer bare.stop()
	versus(b, 200, roundTrips(ours), roundTrips(bare))
}

func BenchmarkHTTPRecord(b *testing.B) {
	upstream := httpServer(b)
	ours := listening(b, program(b, "mcpreel"), "record", filepath.Join(b.TempDir(), "c.json"), "--listen", "0", "--url", upstream)
	bare := listening(b, program(b, "baseline"), "proxy", upstream)
	versus(b, 200, posts(b, ours), posts(b, bare))
}

func httpServer(b *testing.B) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	address := free.Addr().String()
	free.Close()
	s := start(b, testkit.GoSDKServer(b), "-http", address, "-stateless=false")
	b.Cleanup(func() { s.cmd.Wait() })
	for range 500 {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			return "http://" + address
		}
		time.Sleep(10 * time.Millisecond)
	}
	b.Fatal("the go-sdk server does not listen")
	return ""
}

// posts opens a session, and returns a round trip in it.
func posts(b *testing.B, url string) func() time.Duration {
	client, session, id := &http.Client{Transport: &http.Transport{}}, "", 0
	post := func(body string) []byte {
		request, _ := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
		request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		if session != "" {
			request.Header.Set("Mcp-Session-Id", session)
		}
		response, err := client.Do(request)
		if err != nil {
			b.Fatal(err)
		}
		defer response.Body.Close()
		if session == "" {
			session = response.Header.Get("Mcp-Session-Id")
		}
		answer, _ := io.ReadAll(response.Body)
		return answer
	}
	post(initialize)
	post(initialized)
	return func() time.Duration {
		id++
		request := simpleCall(id)
		return timed(func() {
			if answer := post(request); !bytes.Contains(answer, []byte(`"result"`)) {
				b.Fatalf("%s answered %q", url, answer)
			}
		})
	}
}

// recorded returns a cassette of a handshake, a listing and then some requests.
func recorded(b *testing.B, server string, requests ...string) string {
	path := filepath.Join(b.TempDir(), "c.json")
	s := start(b, program(b, "mcpreel"), "record", path, "--", server).greet()
	defer s.stop()
	for _, request := range append([]string{`{"jsonrpc":"2.0","id":1,"method":"tools/list"}` + "\n"}, requests...) {
		s.ask(request)
	}
	return path
}

func BenchmarkReplayRoundTrip(b *testing.B) {
	path := recorded(b, testkit.GoSDKServer(b), simpleCall(2))
	for cpu, name := range []string{"one-cpu", "two-cpus"} {
		b.Run(name, func(b *testing.B) {
			pin(b, cpu)
			ours, bare := start(b, program(b, "mcpreel"), "replay", path).greet(), start(b, program(b, "baseline"), "echo")
			defer ours.stop()
			defer bare.stop()
			pin(b, 0)
			versus(b, 1000, roundTrips(ours), roundTrips(bare))
		})
	}
}

func firstAnswer(b *testing.B, command ...string) func() time.Duration {
	return func() time.Duration {
		var s *stdio
		defer func() { s.stop() }()
		return timed(func() {
			s = start(b, command...)
			s.ask(initialize)
		})
	}
}

// BenchmarkReplayStart measures against server-everything if the interop tools
// are installed, and always against the go-sdk server.
func BenchmarkReplayStart(b *testing.B) {
	against := func(b *testing.B, server string) {
		versus(b, 3, firstAnswer(b, program(b, "mcpreel"), "replay", recorded(b, server)), firstAnswer(b, server))
	}
	b.Run("go-sdk", func(b *testing.B) { against(b, testkit.GoSDKServer(b)) })
	b.Run("server-everything", func(b *testing.B) { against(b, serverEverything(b)) })
}
