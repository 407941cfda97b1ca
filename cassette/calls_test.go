package cassette

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestCalls(t *testing.T) {
	exchange := func(method, params, result string) *Exchange {
		return &Exchange{Request: JSON(`{"method":"` + method + `","params":{` + params + `}}`), Response: JSON(`{"result":{` + result + `}}`)}
	}
	call := func(params, result string) *Exchange { return exchange("tools/call", `"name":"t"`+params, result) }
	refused := func(e *Exchange) *Exchange { e.Outcome, e.Response = Refused, JSON(`{"error":{"code":1}}`); return e }
	const (
		asks    = `"resultType":"input_required","inputRequests":{"q":{"method":"elicitation/create"}}`
		yes, no = `,"inputResponses":{"q":{"action":"accept"}}`, `,"inputResponses":{"q":{"action":"decline"}}`
		a, b    = `,"requestState":"a"`, `,"requestState":"b"`
		task    = `"resultType":"task","taskId":"1"`
	)
	for name, tt := range map[string]struct {
		exchanges []*Exchange
		want      string // each call as ROUNDS TASK REPLIES ANSWER
	}{
		"twins are retried in order": {[]*Exchange{call("", asks), call("", asks), call(yes, `"n":1`), call(no, `"n":2`)},
			`[0 2] [] [accept] {"n":1}; [1 3] [] [decline] {"n":2}`},
		"twins are told apart by their state": {[]*Exchange{call("", asks+a), call("", asks+b), call(no+b, `"n":2`), call(yes+a, `"n":1`)},
			`[0 3] [] [accept] {"n":1}; [1 2] [] [decline] {"n":2}`},
		"an abandoned call takes no retry": {[]*Exchange{call("", asks+a), call("", asks+b), call(yes+b, `"n":1`)},
			`[0] [] [] ; [1 2] [] [accept] {"n":1}`},
		"other arguments are another call": {[]*Exchange{call(`,"arguments":{"x":1}`, asks), call(`,"arguments":{}`, asks), call(`,"_meta":{"trace":1}`+yes, `"n":1`)},
			`[0] [] [] ; [1 2] [] [accept] {"n":1}`},
		"a refused retry is sent again": {[]*Exchange{call("", asks+a), refused(call(yes+a, "")), call(yes+a, `"n":1`)},
			`[0 1 2] [] [accept] {"n":1}`},
		"a modern task": {[]*Exchange{call("", task), exchange("tasks/get", `"taskId":"1"`, `"inputRequests":{"q":{}}`),
			exchange("tasks/update", `"taskId":"1"`+no, ""), exchange("tasks/get", `"taskId":"1"`, `"result":{"n":1}`)},
			`[0] [1 2 3] [decline] {"n":1}`},
		"a legacy task, and one that was left": {[]*Exchange{call("", `"task":{"taskId":"1"}`), call("", `"task":{"taskId":"2"}`),
			exchange("tasks/cancel", `"taskId":"2"`, ""), exchange("tasks/result", `"taskId":"1"`, `"n":1`)},
			`[0] [3] [] {"n":1}; [1] [2] [] `},
		"no beginning": {[]*Exchange{call(yes, `"n":1`), exchange("tasks/get", `"taskId":"9"`, ""), exchange("tasks/get", `"taskId":"9"`, "")},
			`[0] [] [] {"n":1}; [1] [2] [] {}`},
	} {
		positions := func(list []*Exchange) (at []int) {
			for _, e := range list {
				at = append(at, slices.Index(tt.exchanges, e))
			}
			return at
		}
		var got []string
		for _, c := range (&Session{Exchanges: tt.exchanges}).Calls() {
			var replies []string
			for _, q := range c.Questions() {
				replies = append(replies, q.Reply.Get("result", "action").Str())
			}
			got = append(got, fmt.Sprintf("%v %v %v %s", positions(c.Rounds), positions(c.Task), replies, string(c.Answer().Get("result"))))
		}
		if got := strings.Join(got, "; "); got != tt.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, tt.want)
		}
	}
}
