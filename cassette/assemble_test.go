package cassette_test

import (
	"strings"
	"testing"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/proxy"
)

func TestAssembly(t *testing.T) {
	const a, b = `"request":{"method":"tools/call","params":{"name":"a"}}`, `"request":{"method":"tools/call","params":{"name":"b"}}`
	const empty = `"response":{"result":{}}`
	elicit := `< {"jsonrpc":"2.0","id":1,"method":"elicitation/create"}` + "\n"
	decline := `> {"jsonrpc":"2.0","id":1,"result":{"action":"decline"}}` + "\n"
	const asked = `[{"ask":{"method":"elicitation/create"},"reply":{"result":{"action":"decline"}}}]`
	tagged := func(id string) string { return `{"_meta":{"io.modelcontextprotocol/subscriptionId":` + id + `}}` }
	for name, c := range map[string]struct {
		script string
		want   []string
	}{
		"answers out of order": {call(1, "a") + call(2, "b") + answer(2, `{"n":2}`) + answer(1, `{"n":1}`),
			[]string{`{"overlaps":1,` + a + `,"response":{"result":{"n":1}}}`, `{` + b + `,"response":{"result":{"n":2}}}`}},
		"both sides use id 1, and another call goes on meanwhile": {call(1, "a") + call(2, "b") + elicit + answer(2, `{}`) + decline + answer(1, `{}`),
			[]string{`{"overlaps":1,` + a + `,"during":` + asked + `,` + empty + `}`, `{` + b + `,` + empty + `}`}},
		"a reply that is piped in before its question": {call(1, "a") + decline + elicit + answer(1, `{}`),
			[]string{`{` + a + `,"during":` + asked + `,` + empty + `}`}},
		"a question that holds nothing up": {call(1, "a") + elicit + answer(1, `{}`) + decline,
			[]string{`{` + a + `,` + empty + `,"after":` + asked + `}`}},
		"progress follows its token, even late": {ask(1, "x", `{"_meta":{"progressToken":"t"}}`) + answer(1, `{}`) + call(2, "b") + notify("notifications/progress", `{"progressToken":"t"}`) + answer(2, `{}`),
			[]string{`{"request":{"method":"x","params":{"_meta":{"progressToken":0}}},` + empty + `,"after":[{"notify":{"method":"notifications/progress","params":{"progressToken":0}}}]}`, `{` + b + `,` + empty + `}`}},
		"cancelled and unanswered": {call(7, "a") + `> {"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}` + "\n" + call(8, "b"),
			[]string{`{` + a + `,"during":[{"client":{"method":"notifications/cancelled","params":{"requestId":0}}}],"outcome":"cancelled"}`, `{` + b + `,"outcome":"unanswered"}`}},
		"pings and repeated listings go, their notices stay": {ask(1, "tools/list", `{}`) + answer(1, `{}`) + ask(2, "ping", `{}`) + answer(2, `{}`) + notify("n", `{}`) + ask(3, "tools/list", `{}`) + answer(3, `{}`),
			[]string{`{"request":{"method":"tools/list","params":{}},` + empty + `,"after":[{"notify":{"method":"n","params":{}}}]}`}},
		"a notice follows the subscription that it came after": {call(1, "a") + answer(1, `{}`) + ask(5, "subscriptions/listen", `{}`) + notify("n", tagged("5")),
			[]string{`{` + a + `,` + empty + `}`, `{"request":{"method":"subscriptions/listen","params":{}},"during":[{"notify":{"method":"n","params":` + tagged("0") + `}}],"outcome":"unanswered"}`}},
		"a stray error": {call(1, "a") + answer(1, `{}`) + `< {"jsonrpc":"2.0","id":null,"error":{"code":-32700}}` + "\n",
			[]string{`{` + a + `,` + empty + `,"after":[{"stray":{"error":{"code":-32700}}}]}`}},
		"a notice for two subscriptions is stored once": {ask(5, "subscriptions/listen", `{}`) + notify("notifications/subscriptions/acknowledged", tagged("5")) + call(1, "a") + answer(1, `{}`) + notify("n", tagged("5")) + notify("n", tagged("6")),
			[]string{`{"request":{"method":"subscriptions/listen","params":{}},"during":[{"notify":{"method":"notifications/subscriptions/acknowledged","params":` + tagged("0") + `}}],"outcome":"unanswered"}`,
				`{` + a + `,` + empty + `,"after":[{"notify":{"method":"n","params":` + tagged("0") + `}}]}`}},
	} {
		t.Run(name, func(t *testing.T) {
			tape := newTape(t)
			tape.record(proxy.RecordOptions{}, c.script)
			var got []string
			for _, e := range tape.open().Sessions[0].Exchanges {
				got = append(got, encoded(e))
			}
			if got, want := strings.Join(got, "\n"), strings.Join(c.want, "\n"); got != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
		})
	}
}

func TestDiscoverySettlesOnlyOnAModernRevisionThatItOffers(t *testing.T) {
	discover := ask(1, "server/discover", `{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}`)
	for offered, want := range map[string]string{`["2025-11-25","2026-07-28"]`: "2026-07-28", `["2025-11-25"]`: ""} {
		tape := newTape(t)
		tape.record(adding, discover+answer(1, `{"supportedVersions":`+offered+`}`))
		if got := tape.open().Sessions[0].Protocol; got != want {
			t.Errorf("after an offer of %s, the session's revision is %q, want %q", offered, got, want)
		}
	}
}

func TestStreamsKeepTheirOwnIDs(t *testing.T) {
	tape := newTape(t)
	r := tape.recorder(proxy.RecordOptions{})
	s := r.NewSession()
	first, second, third := s.NewStream(time.Now()), s.NewStream(time.Now()), s.NewStream(time.Now())
	play(first, call(1, "a"))
	play(second, call(1, "b")+answer(1, `{"text":"B"}`))
	play(first, answer(1, `{"text":"A"}`))
	play(third, call(1, "c"))
	third.Status(400, nil, true)
	play(third, `< {"jsonrpc":"2.0","id":null,"error":{"code":-32020}}`)
	tape.finish(r)
	tape.expect(":AB")
	if e := tape.open().Sessions[0].Exchanges[2]; e.Outcome != cassette.Refused || e.HTTP.Status != 400 || e.Answered() || !e.Response.Exists() {
		t.Errorf("the refusal is stored as %s", encoded(e))
	}
}

func TestAClosedStreamKeepsHowLongTheClientWaited(t *testing.T) {
	tape := newTape(t)
	r := tape.recorder(proxy.RecordOptions{Timing: true})
	stream := r.NewSession().NewStream(time.Now())
	play(stream, ask(1, "tools/call", `{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}`))
	// A coarse clock has to tick.
	for asked := time.Now(); time.Since(asked) < 10*time.Microsecond; {
	}
	stream.Abort()
	tape.finish(r)
	if e := tape.open().Sessions[0].Exchanges[0]; e.Outcome != cassette.Cancelled || e.Duration == 0 {
		t.Errorf("the call is stored as %s", encoded(e))
	}
}

func TestTimingAndStderrOnlyOnRequest(t *testing.T) {
	for _, wanted := range []bool{false, true} {
		tape := newTape(t)
		r := tape.recorder(proxy.RecordOptions{Timing: wanted, Stderr: wanted})
		s := r.NewSession()
		if w := s.Stderr(nil); w != nil {
			w.Write([]byte(strings.Repeat("an early line\n", 20_000) + "db is postgres://app:hunter2hunter2@db/x\n"))
		}
		play(&s.Stream, says(1, "a", "A"))
		tape.finish(r)
		got := tape.open().Sessions[0]
		if got.Started.IsZero() == wanted || got.Exchanges[0].At.IsZero() == wanted || strings.HasSuffix(got.Stderr, "@db/x\n") != wanted {
			t.Errorf("wanted %v: started %v, stderr of %d bytes", wanted, got.Started, len(got.Stderr))
		}
		if strings.Contains(got.Stderr, "hunter2") || len(got.Stderr) > 8<<10 || wanted && !strings.HasPrefix(got.Stderr, "an early") {
			t.Errorf("stderr is not a scrubbed tail of whole lines: %.40q", got.Stderr)
		}
	}
}
