package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"sync"
	"testing"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
)

// shapes are the ways in which a cassette can be large. Each gives request i.
var shapes = map[string]func(i int) string{
	"distinct":    func(i int) string { return fmt.Sprintf(`echo {"n":%d}`, i) },
	"one key":     func(int) string { return `poll {}` },
	"state":       func(i int) string { return []string{`read {}`, fmt.Sprintf(`write {"n":%d}`, i)}[i%2] },
	"placeholder": func(i int) string { return fmt.Sprintf(`login {"n":%d,"password":"<redacted:password>"}`, i) },
	"in a URL": func(i int) string {
		return fmt.Sprintf(`get {"url":"https://a.example/items/%d?api_key=<redacted:password>"}`, i)
	},
	"variable": func(i int) string { return fmt.Sprintf(`read {"path":"<var:PROJECT>/f%d.go"}`, i) },
	"folder":   func(i int) string { return fmt.Sprintf(`read {"path":"/tmp/t-AbC123/d%d/f%d.go"}`, i%100, i) },
	"secrets":  func(i int) string { return fmt.Sprintf(`doc {"token":"<redacted:token.%d>"}`, i+2) },
}

// large returns a cassette of n calls whose answers are their numbers, and the
// requests that ask for them.
func large(shape func(int) string, n int) (*cassette.Cassette, [][]byte) {
	s := &cassette.Session{Protocol: "2025-11-25"}
	s.Exchanges = []*cassette.Exchange{{
		Request:  jsonrpc.Call("initialize", ljson.Value(macros.Replace("$HELLO"))),
		Response: jsonrpc.Success(ljson.Value(macros.Replace(macros.Replace("$WELCOME")))),
	}}
	var requests [][]byte
	live := strings.NewReplacer("<redacted:password>", "dummy", "<var:PROJECT>", "/ci", "AbC123", "XyZ789", "<redacted:token", "mine")
	for i := range n {
		request := message("1 call " + shape(i))
		requests = append(requests, []byte(live.Replace(string(request))))
		s.Exchanges = append(s.Exchanges, &cassette.Exchange{
			Request: jsonrpc.Split(request).Body(), Response: jsonrpc.Split(message(fmt.Sprint("1 says ", i))).Body(),
		})
	}
	return &cassette.Cassette{Sessions: []*cassette.Session{s}}, requests
}

func TestManyClientsAtOnce(t *testing.T) {
	for name, shape := range shapes {
		c, requests := large(shape, 500)
		s, err := New(c, Options{})
		must(t, err)
		var clients sync.WaitGroup
		for range 8 {
			clients.Go(func() {
				var got []byte
				conn, _ := s.Dial(t.Context(), func(f link.Frame) { got = f.Data })
				defer conn.Close()
				for i, request := range requests {
					if conn.Send(request); string(got) != string(message(fmt.Sprint("1 says ", i))) {
						t.Errorf("%s: request %d got %s", name, i, got)
						return
					}
				}
			})
		}
		clients.Wait()
		if unused := s.Unused(); len(unused) > 0 || len(s.positions) > 0 {
			t.Errorf("%s: %d calls unused, %d positions left", name, len(unused), len(s.positions))
		}
	}
}

func TestNewRefuses(t *testing.T) {
	c := &cassette.Cassette{Sessions: []*cassette.Session{{Name: "search"}}}
	dial := func(context.Context, link.Receiver) (link.Conn, error) { return nil, io.EOF }
	for want, options := range map[string]Options{
		`has no session named "serch"; did you mean "search"?`: {Session: "serch"},
		"is no MCP revision": {Protocol: "2025"},
		"--pace -1":          {Pace: -1},
		"--pace NaN":         {Pace: math.NaN()},
		"unknown kind":       {Faults: []string{"slow"}},
		"choose one":         {Synthesize: true, Missing: dial},
	} {
		if _, err := New(c, options); err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, ErrNoSession) != (options.Session != "") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWaitingRequestsAreLimited(t *testing.T) {
	s, err := New(&cassette.Cassette{}, Options{Faults: []string{"hang"}})
	must(t, err)
	defer s.Close()
	var got []string
	conn, _ := s.Dial(t.Context(), func(f link.Frame) { got = append(got, string(f.Data)) })
	for range maxOpen + 1 {
		must(t, conn.Send(message("1 call a")))
	}
	if len(got) != 1 || !strings.Contains(got[0], "which is the limit") {
		t.Errorf("got %q", got)
	}
}

// FuzzServe holds that, whatever a cassette and a client say, replay ends and
// writes nothing but messages.
func FuzzServe(f *testing.F) {
	recorded := macros.Replace(`{"request":{"method":"tools/call","params":{"name":"a"}},
		"during":[{"ask":{"method":"elicitation/create","params":$FORM},"reply":{"result":{"action":"accept"}}},{"notify":{"method":"notifications/progress"}}],
		"response":{"result":{"resultType":"input_required","requestState":"s"}},"after":[{"client":{"method":"x"}},{"ask":{"method":"ping"}}]}`)
	for _, input := range []string{"1 call a\n0 = {\"action\":\"accept\"}", `1 tools/call {"name":"a",$META}`, "0 initialize $HELLO\n1 call b", `1 subscriptions/listen {$META}`, "raw [{"} {
		var frames []byte
		for line := range strings.SplitSeq(macros.Replace(input), "\n") {
			frames = append(append(frames, message(line)...), '\n')
		}
		f.Add("2025-11-25", recorded, frames)
		f.Add("2026-07-28", recorded, frames)
	}
	f.Fuzz(func(t *testing.T, protocol, exchanges string, input []byte) {
		c, err := cassette.Parse("c", fmt.Appendf(nil, `{"mcpreel":1,"sessions":[{"protocol":%s,"exchanges":[%s]}]}`, ljson.NewString(protocol), exchanges))
		if err != nil {
			return
		}
		s, err := New(c, Options{Synthesize: len(input)%2 == 0})
		must(t, err)
		var out strings.Builder
		must(t, s.Serve(t.Context(), strings.NewReader(string(input)), &out))
		s.Unused()
		for line := range strings.Lines(out.String()) {
			if _, err := ljson.Parse([]byte(line)); err != nil {
				t.Errorf("%v: %s", err, line)
			}
		}
	})
}

// BenchmarkLookup gives the cost of one request, which must not depend on the
// size of the cassette.
func BenchmarkLookup(b *testing.B) {
	for name, shape := range shapes {
		for _, n := range []int{100, 10_000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				c, requests := large(shape, n)
				s, err := New(c, Options{})
				must(b, err)
				s.index()
				var conn link.Conn
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					if i%n == 0 {
						conn, _ = s.Dial(b.Context(), func(link.Frame) {})
					}
					conn.Send(requests[i%n])
				}
			})
		}
	}
}

// BenchmarkStart gives the cost of the first handshake, and of the first call,
// for which the index is built.
func BenchmarkStart(b *testing.B) {
	for _, n := range []int{100, 10_000, 100_000} {
		c, requests := large(shapes["state"], n)
		for name, first := range map[string][]byte{"handshake": message(macros.Replace("0 initialize $HELLO")), "call": requests[0]} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				for b.Loop() {
					s, _ := New(c, Options{})
					conn, _ := s.Dial(b.Context(), func(link.Frame) {})
					conn.Send(first)
				}
			})
		}
	}
}
