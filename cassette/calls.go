package cassette

import (
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/normalize"
)

// Call is one thing that a client asked for, with every exchange that it took.
// Most calls are a single exchange.
type Call struct {
	// Rounds holds the first request, and then each retry with which the client
	// answered an input_required result. It is never empty.
	Rounds []*Exchange
	// Task holds the requests about the task that the last round began, if it
	// began one: polls, updates and a cancellation.
	Task []*Exchange
}

// Calls groups the session's exchanges into calls, in the order that they began.
// Every exchange is in exactly one, whatever its method. A retry or a poll whose
// beginning was not recorded begins a call.
//
// A retry belongs to the call with the same params that was given its
// requestState. Where that leaves several, or none, it belongs to the one that
// has waited longest.
func (s *Session) Calls() []*Call {
	var calls []*Call
	waiting := map[string][]*Call{} // for a retry, by roundKey
	tasks := map[string]*Call{}
	for _, e := range s.Exchanges {
		params := e.Params()
		var call *Call
		if id := params.Get("taskId"); id.Exists() && strings.HasPrefix(e.Method(), "tasks/") {
			if call = tasks[id.Str()]; call == nil {
				tasks[id.Str()] = &Call{Rounds: []*Exchange{e}}
				calls = append(calls, tasks[id.Str()])
			} else {
				call.Task = append(call.Task, e)
			}
			continue
		}
		if ljson.HasAny(params, "inputResponses", "requestState") {
			if key := roundKey(e); len(waiting[key]) > 0 {
				i := max(0, slices.IndexFunc(waiting[key], func(c *Call) bool { return c.gave(params.Get("requestState")) }))
				if call = waiting[key][i]; e.Outcome != Refused { // a refused retry is sent again
					waiting[key] = slices.Delete(waiting[key], i, i+1)
				}
			}
		}
		if call == nil {
			call = &Call{}
			calls = append(calls, call)
		}
		call.Rounds = append(call.Rounds, e)
		if result := e.Result(); revision.NeedsInput(result) {
			key := roundKey(e)
			waiting[key] = append(waiting[key], call)
		} else if task := revision.TaskOf(result); task.Exists() {
			tasks[task.Get("taskId").Str()] = call
		}
	}
	return calls
}

// roundKey is the same for all rounds of a call.
func roundKey(e *Exchange) string {
	params := e.Params().Without("_meta", "task", "inputResponses", "requestState")
	return new(normalize.Normalizer).Key(jsonrpc.Call(e.Method(), params))
}

// gave reports whether state is the requestState of the call's latest answer.
func (c *Call) gave(state JSON) bool {
	for _, e := range slices.Backward(c.Rounds) {
		if e.Answered() {
			return e.Result().Get("requestState").Str() == state.Str()
		}
	}
	return false
}

// Answer returns what the client was waiting for, as an object that has "result"
// or "error": the last round's response, or how the task ended. It is empty if
// the recording stops short of that.
func (c *Call) Answer() JSON {
	last := c.Rounds[len(c.Rounds)-1]
	if result := last.Result(); last.Answered() && !revision.NeedsInput(result) && !revision.TaskOf(result).Exists() {
		return last.Response
	}
	for _, e := range slices.Backward(c.Task) {
		if e.Method() == revision.TaskResult && e.Answered() {
			return e.Response
		} else if state := e.Result(); state.Get("result").Kind() > ljson.Null || state.Get("error").Kind() > ljson.Null {
			return state
		}
	}
	return nil
}

// Questions returns what the server asked in the course of the call and the
// client replied to, as events with Ask and Reply. They have that one form whether
// the server sent a request of its own or listed inputRequests.
func (c *Call) Questions() []Event {
	var questions []Event
	var open JSON // the latest inputRequests
	for _, e := range slices.Concat(c.Rounds, c.Task) {
		if e.Outcome == Refused {
			continue
		}
		for key, ask := range open.Members() {
			if reply := e.Params().Get("inputResponses", key); reply.Exists() {
				questions = append(questions, Event{Ask: ask, Reply: jsonrpc.Success(reply)})
			}
		}
		for _, event := range slices.Concat(e.During, e.After) {
			if event.Reply.Exists() {
				questions = append(questions, event)
			}
		}
		if asked := e.Result().Get("inputRequests"); asked.Exists() {
			open = asked
		}
	}
	return questions
}
