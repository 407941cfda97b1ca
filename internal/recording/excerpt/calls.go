package excerpt

import (
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// Calls returns every step of each call that has a picked one. A call takes
// several if it has input_required rounds, or requests about its task. The steps
// have no Number.
func (s Session) Calls() [][]Exchange {
	first := firstSteps(s.Session)
	wanted, calls := make([]bool, len(first)), make([][]Exchange, len(first))
	for _, e := range s.Picked {
		wanted[first[e.Index]] = true
	}
	for i, e := range s.Exchanges {
		if wanted[first[i]] {
			calls[first[i]] = append(calls[first[i]], Exchange{Exchange: e, Index: i, Status: statusOf(s.Session, e)})
		}
	}
	return slices.DeleteFunc(calls, func(steps []Exchange) bool { return steps == nil })
}

// firstSteps returns, for each exchange, the position where its call began.
func firstSteps(s *cassette.Session) []int {
	first := make([]int, len(s.Exchanges))
	awaited := map[string]int{}
	for i, e := range s.Exchanges {
		params, result := e.Params(), e.Result()
		first[i] = i
		if began, ok := awaited[continues(e.Method(), params)]; ok {
			first[i] = began
		}
		if revision.NeedsInput(result) {
			awaited[round(e.Method(), params)] = first[i]
		}
		for _, id := range []ljson.Value{result.Get("task", "taskId"), result.Get("taskId")} {
			if id.Exists() {
				awaited[id.String()] = first[i]
			}
		}
	}
	return first
}

// continues names the call that a request goes on with, or returns "".
func continues(method string, params ljson.Value) string {
	if ljson.HasAny(params, "inputResponses", "requestState") && !params.Get("taskId").Exists() {
		return round(method, params)
	}
	return params.Get("taskId").String()
}

func round(method string, params ljson.Value) string {
	return method + string(params.Without("_meta", "inputResponses", "requestState").Canonical())
}
