package lint

import (
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/extension"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// outcome is the final answer to a request: a result, or an error with a code.
type outcome struct {
	site
	code int64
}

func (o outcome) failed() bool { return o.path == "/error" }

func (o outcome) is(code int64) bool { return o.failed() && o.code == code }

// String completes "… gets".
func (o outcome) String() string {
	if o.failed() {
		return "the error " + o.value.Get("code").String() + ", " + describe(o.value.Get("message"))
	}
	return "a result"
}

// checkExtensions applies the rules of tasks, apps and skills to an answer.
func (s *sessionLinter) checkExtensions(e *cassette.Exchange, at site) {
	code, _ := at.value.Get("code").Int()
	o := outcome{at, code}
	if slices.ContainsFunc([]int64{jsonrpc.CodeMiss, jsonrpc.CodeUnanswered, jsonrpc.CodeUnreachable, jsonrpc.CodeHeaderMismatch, jsonrpc.CodeUnsupportedVersion}, o.is) {
		return // the request did not get as far as the extension
	}
	switch method := e.Method(); {
	case revision.IsHandshake(method):
		s.checkDeclarations(at.get("capabilities"))
	case method == revision.CallTool:
		s.checkTaskSupport(e, o)
		s.checkAppResult(o)
	case method == revision.ReadResource:
		s.checkAppRead(o)
		s.checkSkillRead(o)
		s.checkCacheScope(o)
	case method == revision.ListSkills, method == revision.GetSkill, method == revision.ReadDirectory:
		s.checkSkillMethod(e, o)
	case !strings.HasPrefix(method, "tasks/") || !offersTasks(s.session.Protocol, s.first.Capabilities) && len(s.tasks) == 0:
	case s.modern(e):
		s.checkModernTaskMethod(e, o)
	case !at.modern():
		s.checkLegacyTaskMethod(e, o)
	}
}

func (s *sessionLinter) checkDeclarations(capabilities site) {
	if capabilities.modern() && extension.Declared(capabilities.value, extension.Tasks) && capabilities.value.Get("tasks").Exists() {
		s.add(taskAdvice, capabilities.get("tasks"), "the server declares the tasks of %s beside the extension that replaces them", revision.V20251125)
	}
	if extension.Declared(capabilities.value, extension.Skills) && !capabilities.value.Get("resources").Exists() {
		s.add(skillMethod, capabilities.get("resources"), "a server that declares skills must declare resources too")
	}
}

// checkTaskSupport checks the answer to a call that cannot be, or must be, a task.
func (s *sessionLinter) checkTaskSupport(e *cassette.Exchange, o outcome) {
	if o.modern() {
		if needed := o.get("data", "requiredCapabilities"); o.is(jsonrpc.CodeMissingCapability) && offersTasks(o.revision, s.first.Capabilities) && !takesTasks(e) && needed.value.Len() == 0 {
			s.add(taskCapability, needed, "the error %d must name what the client lacks in data.requiredCapabilities", o.code)
		}
		return
	}
	tool := s.entries[0][o.name]
	support, asked := tool.Get("execution", "taskSupport"), e.Params().Get("task").Exists()
	switch {
	case !offersTasks(o.revision, s.first.Capabilities) || !tool.Exists() || o.is(jsonrpc.CodeMethodNotFound):
	case support.Is("required") && !asked && !o.failed() && !o.value.Get("isError").True():
		s.add(taskCapability, o.site, "the tool runs only as a task, and a plain call succeeds in place of getting -32601")
	case support.Is("required") && !asked:
		s.add(taskAdvice, o.site, "the tool runs only as a task, and a plain call is refused in another way than with -32601")
	case asked && !support.Is("required") && !support.Is("optional"):
		s.add(taskAdvice, o.site, "the tool does not run as a task, and a call that asks for one gets %s in place of -32601", o)
	}
}

// checkTaskLookup checks what both eras say of a request that names a task, and reports
// whether there is a result left to check.
func (s *sessionLinter) checkTaskLookup(e *cassette.Exchange, o outcome) bool {
	get, unknown := e.Method() == revision.GetTask, e.Params().Get("taskId").Is(probeName)
	switch {
	case get && o.is(jsonrpc.CodeMethodNotFound):
		s.add(taskUnreachable, o.site, "the server has tasks, and does not know the method")
	case unknown && !o.is(jsonrpc.CodeInvalidParams) && get:
		s.add(taskUnknownID, o.site, "an unknown id gets %s, in place of -32602", o)
	case unknown && !o.is(jsonrpc.CodeInvalidParams):
		s.add(taskAdvice, o.site, "an unknown id gets %s, in place of -32602", o)
	case get && o.failed() && s.taskOf(e).owed:
		s.add(taskUnreachable, o.site, "the first request for a new task gets %s", o)
	}
	if e.Method() == revision.CancelTask {
		s.taskOf(e).owed = false
	}
	return !unknown && !o.failed()
}

func (s *sessionLinter) checkModernTaskMethod(e *cassette.Exchange, o outcome) {
	switch method := e.Method(); {
	case method == revision.ListTasks || method == revision.TaskResult:
		if !o.is(jsonrpc.CodeMethodNotFound) {
			s.add(taskAdvice, o.site, "this revision has no such method, and it gets %s in place of -32601", o)
		}
	case revision.NameField(method) == "":
	case !takesTasks(e):
		if !o.is(jsonrpc.CodeMissingCapability) && !o.is(jsonrpc.CodeMethodNotFound) {
			s.add(taskCapability, o.site, "a request that does not declare the extension gets %s, in place of -32021", o)
		}
	case !s.checkTaskLookup(e, o):
	case method == revision.GetTask:
		s.checkTaskState(e, o.site)
	case revision.Payload(o.value).Len() > 0:
		s.add(taskShape, o.site, "the answer must be an empty result")
	}
}

func (s *sessionLinter) checkLegacyTaskMethod(e *cassette.Exchange, o outcome) {
	if e.Method() == revision.ListTasks {
		s.checkTaskList(e, o)
		return
	}
	t := s.taskOf(e)
	if e.Method() == revision.CancelTask && isFinal(t.status) && !o.is(jsonrpc.CodeInvalidParams) && !o.is(jsonrpc.CodeMethodNotFound) {
		s.add(taskStatus, o.site, "cancelling a task that has ended gets %s, in place of -32602", o)
		return
	}
	if !s.checkTaskLookup(e, o) {
		return
	}
	switch e.Method() {
	case revision.CancelTask:
		if status := o.get("status"); !status.value.Is("cancelled") {
			s.add(taskStatus, status, "the task must be cancelled before the answer, and is %s", describe(status.value))
		}
		fallthrough
	case revision.GetTask:
		s.checkTaskState(e, o.site)
	case revision.TaskResult:
		if related := o.get("_meta", revision.MetaRelatedTask, "taskId"); !ljson.Equal(related.value, e.Params().Get("taskId")) {
			s.add(taskShape, related, "the result must name its task in _meta, under %s", revision.MetaRelatedTask)
		}
		t.status, t.owed = "", false // it has ended, in one way or another
		s.checkTaskResult(t, o.site)
	}
}

// checkTaskList looks in a list of one page for the task that was found just before.
func (s *sessionLinter) checkTaskList(e *cassette.Exchange, o outcome) {
	if o.failed() || !s.shape(taskShape, o.site, "the result", must("tasks", ljson.Array)) {
		return
	}
	tasks := o.get("tasks")
	for _, at := range tasks.elements() {
		s.checkTaskFields(at)
	}
	if s.previous == nil || s.previous.Method() != revision.GetTask || ljson.HasAny(o.value, "nextCursor") || ljson.HasAny(e.Params(), "cursor") {
		return
	}
	found := s.previous.Result()
	if found.Get("status").Is("working") && !slices.ContainsFunc(tasks.value.List(), func(t ljson.Value) bool { return ljson.Equal(t.Get("taskId"), found.Get("taskId")) }) {
		s.add(taskUnreachable, tasks, "the list leaves out a task that tasks/get has just found")
	}
}
