package replay

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/proxy"
)

// move is one call to a small stateful server. "add" and an accepted "confirm"
// raise a counter; "get" and "ask" only read it.
type move struct {
	tool    string
	counter int
	// action is the reply to the question of "confirm" and "ask".
	action   string
	progress int
	// answer is what the server said.
	answer string
}

func (m move) params(modern bool, token ljson.Value) ljson.Value {
	text := fmt.Sprintf(`{"name":%q,"arguments":{"counter":%d}}`, m.tool, m.counter)
	if modern {
		text = macros.Replace(text[:len(text)-1] + ",$META}")
	}
	return ljson.Value(text).WithAt([]string{"_meta", "progressToken"}, token)
}

func (m move) reply() ljson.Value {
	return ljson.NewObject(ljson.M("action", ljson.NewString(m.action)))
}

// drawPhases draws a conversation. The moves of one phase are independent: it
// holds a single write, or any reads.
func drawPhases(t *rapid.T) (phases [][]move) {
	var counters [3]int
	for range rapid.IntRange(1, 12).Draw(t, "phases") {
		tools, size := []string{"add", "confirm"}, 1
		if rapid.Bool().Draw(t, "reads") {
			tools, size = []string{"get", "ask"}, rapid.IntRange(1, 6).Draw(t, "size")
		}
		var phase []move
		for range size {
			m := move{tool: rapid.SampledFrom(tools).Draw(t, "tool"), counter: rapid.IntRange(0, 2).Draw(t, "counter")}
			if m.progress = m.counter; m.tool == "confirm" || m.tool == "ask" {
				m.action = rapid.SampledFrom([]string{"accept", "decline"}).Draw(t, "action")
			}
			if m.tool == "add" || m.tool == "confirm" && m.action == "accept" {
				counters[m.counter]++
			}
			m.answer = fmt.Sprint(m.tool, " ", m.action, " ", counters[m.counter])
			phase = append(phase, m)
		}
		phases = append(phases, phase)
	}
	return phases
}

// recordPhases gives a recorder the traffic of a conversation. Calls that ask
// nothing overlap, and are answered in any order.
func recordPhases(t *rapid.T, s *proxy.Session, phases [][]move, modern bool) {
	client := func(format string, args ...any) { s.FromClient(message(macros.Replace(fmt.Sprintf(format, args...)))) }
	server := func(format string, args ...any) {
		s.FromServer(message(macros.Replace(macros.Replace(fmt.Sprintf(format, args...)))))
	}
	list := "{$META}"
	if !modern {
		client(`"h" initialize $HELLO`)
		server(`"h" = $WELCOME`)
		list = "{}"
	}
	client(`"l" tools/list %s`, list)
	server(`"l" = {"tools":[{"name":"get","annotations":{"readOnlyHint":true}},{"name":"ask","annotations":{"readOnlyHint":true}}]}`)
	id := 0
	for _, phase := range phases {
		var pending []string
		for _, m := range phase {
			id++
			params := m.params(modern, ljson.NewInt(int64(id)))
			client("%d tools/call %s", id, params)
			for step := range m.progress {
				server(`- notifications/progress {"progressToken":%d,"progress":%d}`, id, step)
			}
			switch {
			case m.action == "":
				pending = append(pending, fmt.Sprintf("%d says %s", id, m.answer))
				continue
			case modern:
				server(`%d = {"resultType":"input_required","inputRequests":{"q":{"method":"elicitation/create","params":$FORM}},"requestState":"s%[1]d"}`, id)
				retry := params.With("requestState", ljson.NewString(fmt.Sprint("s", id))).WithAt([]string{"inputResponses", "q"}, m.reply())
				client("%d tools/call %s", id, retry)
			default:
				server("%d elicitation/create $FORM", id)
				client("%d = %s", id, m.reply())
			}
			server("%d says %s", id, m.answer)
		}
		for _, answer := range rapid.Permutation(pending).Draw(t, "answers") {
			server("%s", answer)
		}
	}
}

// replayPhase sends all of a phase's calls, and then deals with what comes, in
// any order.
func replayPhase(t *rapid.T, conn link.Conn, frames *[]link.Frame, phase []move, modern bool) {
	open, progress := map[string]move{}, map[string]int{}
	send := func(id, body ljson.Value) {
		if err := conn.Send(jsonrpc.Encode(id, body)); err != nil {
			t.Fatal(err)
		}
	}
	for i, m := range rapid.Permutation(phase).Draw(t, "order") {
		id := ljson.NewString(fmt.Sprint("live-", i))
		open[string(id)] = m
		send(id, jsonrpc.Call("tools/call", m.params(modern, id)))
	}
	for len(*frames) > 0 {
		// The frames of one call keep their order.
		owner := rapid.SampledFrom(*frames).Draw(t, "next").For
		i := slices.IndexFunc(*frames, func(f link.Frame) bool { return string(f.For) == string(owner) })
		got, m := jsonrpc.Split((*frames)[i].Data), open[string(owner)]
		*frames = slices.Delete(*frames, i, i+1)
		switch {
		case got.IsNotification():
			progress[string(got.Params.Get("progressToken"))]++
		case got.IsRequest():
			send(got.ID, jsonrpc.Success(m.reply()))
		case revision.NeedsInput(got.Result):
			retry := m.params(true, owner).With("requestState", got.Result.Get("requestState"))
			for key := range got.Result.Get("inputRequests").Members() {
				retry = retry.WithAt([]string{"inputResponses", key}, m.reply())
			}
			send(owner, jsonrpc.Call("tools/call", retry))
		case !got.Result.Get("content").Index(0).Get("text").Is(m.answer) || progress[string(owner)] != m.progress:
			t.Fatalf("%+v got %s after %d progress notifications", m, got.Raw, progress[string(owner)])
		default:
			delete(open, string(got.ID))
		}
	}
	if len(open) > 0 {
		t.Fatalf("no answer to %v", open)
	}
}

func TestAnyConversationReplays(t *testing.T) {
	testkit.Property(t, 100, func(t *rapid.T) {
		phases := drawPhases(t)
		recordedModern, modern := rapid.Bool().Draw(t, "recorded modern"), rapid.Bool().Draw(t, "modern")
		c, err := proxy.Capture(nil, func(r *proxy.Recorder) error {
			recordPhases(t, r.NewSession(), phases, recordedModern)
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		s, err := New(c, Options{Report: func(f finding.Finding) { t.Errorf("%s", f.Message) }})
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		var frames []link.Frame
		conn, _ := s.Dial(t.Context(), func(f link.Frame) { frames = append(frames, f) })
		if !modern {
			conn.Send(message(macros.Replace(`0 initialize $HELLO`)))
			frames = nil
		}
		for _, phase := range phases {
			replayPhase(t, conn, &frames, phase, modern)
		}
	})
}
