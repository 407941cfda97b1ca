package sample

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/extension"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// https://modelcontextprotocol.io/extensions/tasks
const (
	taskTool = "rank_cities"
	taskLife = 10 * time.Minute
)

func addTaskTool(s *server.MCPServer) {
	s.AddTool(tool(taskTool, "Rank the cities", "Orders all cities by their highest temperature, the warmest first. It may run as a task.", noArguments, cityList), rankCities)
}

func rankCities(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	high := func(city string) int { return highs[slices.Index(cities[:], city)] }
	return citiesResult(slices.SortedFunc(slices.Values(cities[:]), func(a, b string) int { return high(b) - high(a) })), nil
}

// task goes by polls and not by the clock, so that each run is the same: the
// first finds it working, and the second completed.
type task struct {
	ID       string      `json:"taskId"`
	Status   string      `json:"status"`
	Created  time.Time   `json:"createdAt"`
	Updated  time.Time   `json:"lastUpdatedAt"`
	TTL      int64       `json:"ttlMs"`
	Interval int         `json:"pollIntervalMs"`
	Result   ljson.Value `json:"result,omitempty"`

	polled  bool
	outcome ljson.Value
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

func (t *task) expired() bool { return time.Since(t.Created) > taskLife }

// end gives a working task its final status.
func (t *task) end(status string, result ljson.Value) {
	if t.Status == "working" {
		t.Status, t.Result, t.Updated = status, result, now()
	}
}

func takesTasks(params ljson.Value) bool {
	return params.Get("_meta", revision.MetaClientCapabilities, "extensions", extension.Tasks).Exists()
}

func needsTasks() ljson.Value {
	return jsonrpc.Failure(jsonrpc.CodeMissingCapability, "The client must declare the tasks extension.",
		ljson.Value(`{"requiredCapabilities":{"extensions":{"`+extension.Tasks+`":{}}}}`))
}

func (a *Account) startTask(outcome ljson.Value) ljson.Value {
	maps.DeleteFunc(a.tasks, func(_ string, t *task) bool { return t.expired() })
	start := now()
	t := &task{ID: rand.Text(), Status: "working", Created: start, Updated: start, TTL: taskLife.Milliseconds(), Interval: 50, outcome: outcome}
	a.tasks[t.ID] = t
	return a.success("task", encode(t))
}

func (a *Account) answerTask(request jsonrpc.Message) ljson.Value {
	t := a.tasks[request.Params.Get("taskId").Str()]
	switch {
	case !takesTasks(request.Params):
		return needsTasks()
	case t == nil || t.expired():
		return jsonrpc.Failure(jsonrpc.CodeInvalidParams, "There is no such task.", nil)
	case request.Method == revision.GetTask:
		if t.polled {
			t.end("completed", t.outcome)
		}
		t.polled = true
		return a.success("complete", encode(t))
	case request.Method == revision.CancelTask:
		t.end("cancelled", nil)
	}
	return a.success("complete", ljson.NewObject())
}
