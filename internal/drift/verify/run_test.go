package verify_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/drift/verify"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy/replay"
)

// modern spells an exchange of the modern era. params ends with a comma, if it has members.
func modern(method, params, result string) *cassette.Exchange {
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}`
	return &cassette.Exchange{Request: cassette.JSON(`{"method":"` + method + `","params":{` + params + meta + `}}`), Response: cassette.JSON(`{"result":{` + result + `}}`)}
}

func toolCall(name, params, result string) *cassette.Exchange {
	return modern("tools/call", `"name":"`+name+`",`+params, result)
}

func saying(text string) string { return `"content":[{"type":"text","text":"` + text + `"}]` }

// sessionWith lists the tools get and put, of which readOnly is marked so.
func sessionWith(readOnly string, calls ...*cassette.Exchange) *cassette.Cassette {
	const tool = `{"name":%q,"inputSchema":{"type":"object"},"annotations":{"readOnlyHint":%t}}`
	list := modern("tools/list", "", fmt.Sprintf(`"tools":[`+tool+`,`+tool+`]`, "get", readOnly == "get", "put", readOnly == "put"))
	return &cassette.Cassette{Sessions: []*cassette.Session{{Protocol: "2026-07-28", Exchanges: append([]*cassette.Exchange{list}, calls...)}}}
}

// spy notes the tools that are called on a connection.
type spy struct {
	link.Conn
	mu    sync.Mutex
	calls []string
}

func (s *spy) Send(frame []byte) error {
	if m := jsonrpc.Split(frame); m.Method == "tools/call" {
		s.mu.Lock()
		s.calls = append(s.calls, m.Params.Get("name").Str())
		s.mu.Unlock()
	}
	return s.Conn.Send(frame)
}

// runAgainst verifies recorded against a replay of live.
func runAgainst(t *testing.T, recorded, live *cassette.Cassette, options verify.Options) (result verify.Result, called []string, err error) {
	t.Helper()
	server, err := replay.New(live, replay.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	conn := &spy{}
	options.File, options.Timeout, options.Normalizer = "c.json", time.Minute, &normalize.Normalizer{}
	result, err = verify.Run(t.Context(), recorded, func(ctx context.Context, receive link.Receiver) (_ link.Conn, err error) {
		conn.Conn, err = server.Dial(ctx, receive)
		return conn, err
	}, options)
	return result, conn.calls, err
}

func TestRunReportsHowAnAnswerChanged(t *testing.T) {
	const asks = `"resultType":"input_required","inputRequests":{"q":{"method":"elicitation/create","params":{"message":"Sure?","requestedSchema":{"type":"object","properties":{}}}}}`
	recorded := sessionWith("get", toolCall("get", "", saying("ok at 2026-01-02T03:04:05Z")))
	now := time.Now().UTC()
	for live, want := range map[string]string{
		saying("ok at " + now.Format(time.RFC3339)):  "",
		saying("ok at " + now.Format(time.DateOnly)): "answer-changed",
		saying("ok at 2025-06-07T08:09:10Z"):         "answer-changed",
		saying("late at 2026-01-02T03:04:05Z"):       "answer-changed",
		saying("no") + `,"isError":true`:             "answer-became-error",
		asks:                                         "answer-asks-input",
	} {
		result, _, err := runAgainst(t, recorded, sessionWith("get", toolCall("get", "", live)), verify.Options{})
		var rules []string
		for _, f := range result.Findings {
			rules = append(rules, f.Rule)
		}
		if got := strings.Join(rules, " "); err != nil || result.Compared != 1 || got != want {
			t.Errorf("%s: got %q of %d answers, %v; want %q", live, got, result.Compared, err, want)
		}
	}
}

func TestRunSendsAWriteOnlyWhenAllowed(t *testing.T) {
	calls := []*cassette.Exchange{toolCall("get", "", saying("a")), toolCall("put", "", saying("b"))}
	for name, tt := range map[string]struct {
		readOnlyNow string
		options     verify.Options
		want        []string
	}{
		"by default":               {"get", verify.Options{}, []string{"get"}},
		"the live marks decide":    {"put", verify.Options{}, []string{"put"}},
		"one tool is allowed":      {"", verify.Options{AllowTools: []string{"put"}}, []string{"put"}},
		"all writes are allowed":   {"", verify.Options{AllowWrites: true}, []string{"get", "put"}},
		"nothing sent is an error": {"", verify.Options{}, nil},
	} {
		result, called, err := runAgainst(t, sessionWith("get", calls...), sessionWith(tt.readOnlyNow, calls...), tt.options)
		if !slices.Equal(called, tt.want) || len(result.Skipped) != 2-len(tt.want) || (err != nil) != (tt.want == nil) {
			t.Errorf("%s: called %v, skipped %v, %v", name, called, result.Skipped, err)
		}
	}
}

func TestRunComparesACallByItsLastAnswer(t *testing.T) {
	for name, steps := range map[string]func(text string) []*cassette.Exchange{
		"rounds": func(text string) []*cassette.Exchange {
			return []*cassette.Exchange{
				toolCall("get", "", `"resultType":"input_required","inputRequests":{"q":{"method":"elicitation/create","params":{"message":"Sure?","requestedSchema":{"type":"object","properties":{}}}}}`),
				toolCall("get", `"inputResponses":{"q":{"action":"accept","content":{}}},`, saying(text)),
			}
		},
		"task": func(text string) []*cassette.Exchange {
			return []*cassette.Exchange{
				toolCall("get", "", `"resultType":"task","taskId":"t","status":"working","pollIntervalMs":1`),
				modern("tasks/get", `"taskId":"t",`, `"taskId":"t","status":"completed","result":{`+saying(text)+`}`),
			}
		},
	} {
		result, _, err := runAgainst(t, sessionWith("get", steps("old")...), sessionWith("get", steps("new")...), verify.Options{})
		if err != nil || result.Compared != 1 || len(result.Findings) != 1 || result.Findings[0].Change == nil || result.Findings[0].Change.New != "new" {
			t.Errorf("%s: got %+v, %v", name, result, err)
		}
	}
}

func TestRunChecksItsOptionsBeforeItSends(t *testing.T) {
	c := sessionWith("get", toolCall("get", "", saying("a")))
	for want, options := range map[string]verify.Options{
		`c.json has no session named "x"`:       {Session: "x"},
		`no call of "gte"; did you mean "get"?`: {AllowTools: []string{"gte"}},
	} {
		if _, called, err := runAgainst(t, c, c, options); err == nil || !strings.Contains(err.Error(), want) || called != nil {
			t.Errorf("got %v after %v, want %s", err, called, want)
		}
	}
}

func TestRunSaysWhyTheWriteBehindAChangeWasSkipped(t *testing.T) {
	const book = `"arguments":{"title":"Dune"},`
	session := func(lent string) *cassette.Cassette {
		return sessionWith("get", toolCall("put", book, saying("ok")), toolCall("get", book, `"content":[],"structuredContent":{"lent":`+lent+`}`))
	}
	for inProfile, want := range map[bool]string{false: "--allow-tool put or --allow-writes", true: "`allow-tool: [\"put\"]` or `allow-writes: true`"} {
		result, _, err := runAgainst(t, session("true"), session("false"), verify.Options{InProfile: inProfile})
		if err != nil || len(result.Findings) != 1 ||
			!strings.Contains(result.Findings[0].Hint, "after put, which was skipped: the server does not mark it read-only; allow it with "+want) {
			t.Errorf("got %+v, %v", result, err)
		}
	}
}
