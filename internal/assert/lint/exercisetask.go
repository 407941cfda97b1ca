package lint

import (
	"slices"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// asPlainClient returns modern params that declare no capability.
func asPlainClient(params ljson.Value) ljson.Value {
	return params.WithAt([]string{"_meta", revision.MetaClientCapabilities}, ljson.NewObject())
}

// can reports whether the server has tasks/list or tasks/cancel, given "list" or "cancel".
func (v *visit) can(what string) bool {
	if v.client.Modern() {
		return what == "cancel"
	}
	return v.client.Handshake().Get("capabilities", "tasks", what).Exists()
}

// probeTasks asks about a task that does not exist.
func (v *visit) probeTasks() {
	unknown := naming("taskId", probeName)
	v.send(revision.GetTask, unknown)
	if v.can("cancel") {
		v.send(revision.CancelTask, unknown)
	}
	if v.client.Modern() {
		v.send(revision.UpdateTask, unknown.With("inputResponses", ljson.NewObject()))
		v.send(revision.GetTask, asPlainClient(unknown))
		v.send(revision.ListTasks, nil)
	}
}

// callTaskTool follows one task to its end, cancels a second, and calls the tool as a
// client without tasks would.
func (v *visit) callTaskTool() {
	var tool ljson.Value
	for _, definition := range v.listed[revision.ListTools] {
		if v.tools = append(v.tools, definition.Get("name").Str()); definition.Get("name").Is(v.TaskTool) {
			tool = definition
		}
	}
	support := tool.Get("execution", "taskSupport")
	if v.TaskTool == "" || !tool.Exists() || !offersTasks(v.client.Protocol(), v.client.Handshake().Get("capabilities")) ||
		!v.client.Modern() && !support.Is("required") && !support.Is("optional") {
		return
	}
	v.called = true
	call := naming("name", v.TaskTool).With("arguments", v.Arguments)
	first := v.startTask(call)
	if !first.Exists() {
		return
	}
	if v.can("list") {
		v.send(revision.ListTasks, nil)
	}
	v.followTask(first)
	if second := v.startTask(call); second.Exists() {
		v.reachAsOther(second)
		v.cancelTask(second)
	}
	if v.client.Modern() {
		if stray := revision.TaskOf(v.send(revision.CallTool, asPlainClient(call)).Result); stray.Exists() {
			v.cancelTask(stray)
		}
	} else if support.Is("required") {
		v.send(revision.CallTool, call)
	}
}

func (v *visit) unfinished(format string, args ...any) {
	v.found.add(probeUnfinished, v.site(finding.Tool, v.TaskTool).apart(v.client.Protocol()), "in revision %s, "+format, append([]any{v.client.Protocol()}, args...)...)
}

func idOf(task ljson.Value) ljson.Value { return naming("taskId", task.Get("taskId").Str()) }

// startTask returns the task that a call becomes, having asked for it once.
func (v *visit) startTask(call ljson.Value) ljson.Value {
	if v.stuck {
		return nil
	}
	response, err := v.client.Call(v.ctx, revision.CallTool, v.client.AsTask(call))
	task := revision.TaskOf(response.Result)
	switch {
	case err != nil:
		v.unfinished("the call failed: %v", err)
	case response.Error.Exists():
		v.unfinished("the call got %s; check --arguments", client.DescribeError(response))
	case response.Result.Get("isError").True() && !task.Exists():
		v.unfinished("the call failed with %s; check --arguments", describe(response.Result.Get("content").Index(0).Get("text")))
	case !task.Exists():
		v.unfinished("the call was answered at once, so no task was checked; give --arguments that take longer")
	default:
		v.send(revision.GetTask, idOf(task))
	}
	return task
}

func (v *visit) followTask(task ljson.Value) {
	if v.stuck {
		return
	}
	if _, err := v.client.Follow(v.ctx, task); err != nil {
		v.unfinished("the task was not followed to its end: %v", err)
	} else if v.send(revision.GetTask, idOf(task)); !v.client.Modern() {
		v.cancelTask(task) // which must be refused by now
	}
}

func (v *visit) cancelTask(task ljson.Value) {
	if v.can("cancel") {
		v.send(revision.CancelTask, idOf(task))
		v.send(revision.GetTask, idOf(task))
	}
}

// reachAsOther tries a task under the second identity. A modern cancel may be
// acknowledged for any id, so there only the owner's next look tells.
func (v *visit) reachAsOther(task ljson.Value) {
	if v.other == nil || v.stuck {
		return
	}
	ask := func(method string, params ljson.Value) ljson.Value {
		response, _ := v.other.Send(v.ctx, method, params) // a refusal may be an HTTP status
		return response.Result
	}
	exposed := func(method, what string) {
		v.found.add(taskExposed, v.site(finding.Server, method), "a second identity can %s a task of the first", what)
	}
	same := func(other ljson.Value) bool { return ljson.Equal(other.Get("taskId"), task.Get("taskId")) }
	if same(ask(revision.GetTask, idOf(task))) {
		exposed(revision.GetTask, "read")
	}
	if v.can("list") && slices.ContainsFunc(ask(revision.ListTasks, nil).Get("tasks").List(), same) {
		exposed(revision.ListTasks, "list")
	}
	if v.can("cancel") && ask(revision.CancelTask, idOf(task)).Exists() && v.send(revision.GetTask, idOf(task)).Result.Get("status").Is("cancelled") {
		exposed(revision.CancelTask, "cancel")
	}
}
