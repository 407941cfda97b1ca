package lint

import (
	"slices"
	"strings"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/extension"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// task is what a session has seen of one.
type task struct {
	tool   string // "" if it began before the recording
	status string
	// owed is set while the server cannot yet have dropped it: until the first
	// tasks/get, unless it is cancelled or short-lived.
	owed bool
	// inputs holds each question by its key, or nil once it is closed.
	inputs map[string]ljson.Value
}

func isFinal(status string) bool {
	return status == "completed" || status == "failed" || status == "cancelled"
}

// minTaskID is the length below which an id cannot hold enough chance.
const minTaskID = 16

// takesTasks reports whether a modern request declares the extension.
func takesTasks(e *cassette.Exchange) bool {
	return extension.Declared(e.Params().Get("_meta", revision.MetaClientCapabilities), extension.Tasks)
}

// offersTasks reports whether a server declares the tasks of its revision.
func offersTasks(protocol string, capabilities ljson.Value) bool {
	if revision.IsModern(protocol) {
		return extension.Declared(capabilities, extension.Tasks)
	}
	return protocol == revision.V20251125 && capabilities.Get("tasks", "requests", "tools", "call").Exists()
}

// checkNewTask checks the task that a request has become.
func (s *sessionLinter) checkNewTask(e *cassette.Exchange, at site) {
	switch {
	case e.Method() != revision.CallTool:
		s.add(taskCapability, at, "only tools/call may become a task, and %s did", e.Method())
	case at.modern() && !takesTasks(e):
		s.add(taskCapability, at, "the call became a task, and its request does not declare the extension %s", extension.Tasks)
	case !at.modern() && !e.Params().Get("task").Exists():
		s.add(taskCapability, at, `the call became a task, and its request has no "task"`)
	}
	if !s.checkTaskFields(at) {
		return
	}
	id, status := at.get("taskId"), at.get("status")
	if text := id.value.Str(); text != "" && !standsIn(text) && (len(text) < minTaskID || strings.Trim(text, "0123456789") == "") {
		s.add(taskGuessable, id, "a task's id is short or a number, so another client may guess it")
	}
	if !at.modern() && status.value.Exists() && !status.value.Is("working") {
		s.add(taskStatus, status, "a task must start as working, and starts as %s", describe(status.value))
	}
	const shortLived = 10_000 // ms
	ttl, limited := at.value.Get(taskKeys(at.modern())[0]).Int()
	s.tasks[id.value.Str()] = &task{tool: at.name, status: status.value.Str(), owed: !limited || ttl >= shortLived, inputs: map[string]ljson.Value{}}
}

// taskKeys returns an era's names for the time to live and for the pause between polls.
func taskKeys(modern bool) []string {
	if modern {
		return []string{"ttlMs", "pollIntervalMs"}
	}
	return []string{"ttl", "pollInterval"}
}

// checkTaskFields checks what every state of a task has, and reports whether it is an
// object.
func (s *sessionLinter) checkTaskFields(at site) bool {
	if !s.shape(taskShape, at, "a task", must("taskId", ljson.String), must("status", ljson.String),
		must("createdAt", ljson.String), must("lastUpdatedAt", ljson.String), may("statusMessage", ljson.String)) {
		return false
	}
	s.oneOf(taskShape, at.get("status"), "the status", "working", "input_required", "completed", "failed", "cancelled")
	for _, key := range []string{"createdAt", "lastUpdatedAt"} {
		if when := at.get(key); when.value.Kind() == ljson.String && !isTime(when.value.Str()) {
			s.add(taskShape, when, "%s must be a time in ISO 8601, and is %s", key, describe(when.value))
		}
	}
	keys := taskKeys(at.modern())
	isCount := func(v ljson.Value) bool {
		_, whole := v.Int()
		return whole || !at.modern() && v.Kind() == ljson.Number
	}
	if ttl := at.get(keys[0]); !isCount(ttl.value) && ttl.value.Kind() != ljson.Null {
		s.add(taskShape, ttl, "%s must be an integer or null, and is %s", keys[0], describe(ttl.value))
	}
	if pause := at.get(keys[1]); pause.value.Exists() && !isCount(pause.value) {
		s.add(taskShape, pause, "%s must be an integer, and is %s", keys[1], describe(pause.value))
	}
	for _, key := range append(taskKeys(false), "requestState") {
		if at.modern() && at.value.Get(key).Exists() {
			s.add(taskAdvice, at.get(key), "a task of this revision has no %q", key)
		}
	}
	return true
}

func isTime(text string) bool {
	return standsIn(text) || slices.ContainsFunc([]string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700", "20060102T150405Z0700"}, func(layout string) bool {
		_, err := time.Parse(layout, text)
		return err == nil
	})
}

// taskOf returns the task that a request names.
func (s *sessionLinter) taskOf(e *cassette.Exchange) *task {
	id := e.Params().Get("taskId").Str()
	if s.tasks[id] == nil {
		s.tasks[id] = &task{inputs: map[string]ljson.Value{}}
	}
	return s.tasks[id]
}

// checkTaskState checks an answer that holds the whole state of the task asked for.
func (s *sessionLinter) checkTaskState(e *cassette.Exchange, at site) {
	t, status := s.taskOf(e), at.get("status")
	s.checkTaskFields(at)
	if id := at.get("taskId"); id.value.Kind() == ljson.String && !ljson.Equal(id.value, e.Params().Get("taskId")) {
		s.add(taskShape, id, "the answer is about another task than the request")
	}
	if isFinal(t.status) && !status.value.Is(t.status) {
		s.add(taskStatus, status, "the task had ended as %s, and is now %s", t.status, describe(status.value))
	}
	if t.status, t.owed = status.value.Str(), false; !at.modern() {
		return
	}
	switch t.status {
	case "completed":
		if s.shape(taskShape, at.get("result"), "the result of a completed task") {
			s.checkTaskResult(t, at.get("result"))
		}
	case "failed":
		if at.value.Get("result", "isError").True() {
			s.add(taskShape, status, "a result with isError must leave its task completed, and not failed")
		} else {
			s.shape(taskShape, at.get("error"), "the error of a failed task", must("code", ljson.Number), must("message", ljson.String))
		}
	case "input_required":
		s.shape(taskShape, at, "a task that needs input", must("inputRequests", ljson.Object))
	}
	s.checkTaskInputs(e, t, at.get("inputRequests"))
}

// checkTaskResult holds the result inside a task to the rules of its tool.
func (s *sessionLinter) checkTaskResult(t *task, result site) {
	if t.tool != "" {
		result.kind, result.name, result.path = finding.Tool, t.tool, "/result"
	}
	s.checkToolResult(result.citing("server/tools#tool-result"))
}

func (s *sessionLinter) checkTaskInputs(e *cassette.Exchange, t *task, requests site) {
	for key := range t.inputs {
		if !requests.value.Get(key).Exists() {
			t.inputs[key] = nil
		}
	}
	for key, request := range requests.value.Members() {
		if before, seen := t.inputs[key]; seen && !ljson.Equal(before, request) {
			s.add(taskStatus, requests.member(key, request), "the input key %s is used for a second question", describe(ljson.NewString(key)))
		}
		t.inputs[key] = request
	}
	s.checkInputRequests(taskShape, e, requests)
}
