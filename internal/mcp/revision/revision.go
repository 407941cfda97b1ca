// Package revision holds the facts about MCP that differ between its
// revisions, and the names that the protocol defines.
package revision

import "github.com/mcpreel/mcpreel/internal/ljson"

// The revisions. Their names sort by age.
const (
	V20241105 = "2024-11-05"
	V20250326 = "2025-03-26"
	V20250618 = "2025-06-18"
	V20251125 = "2025-11-25"
	V20260728 = "2026-07-28"

	LatestLegacy = V20251125
	Latest       = V20260728
)

// All lists the known revisions, oldest first.
var All = []string{V20241105, V20250326, V20250618, V20251125, V20260728}

// IsModern reports whether a revision has no handshake and describes the
// client on every request.
func IsModern(revision string) bool { return revision >= V20260728 }

// Keys of _meta that the protocol defines.
const (
	MetaPrefix             = "io.modelcontextprotocol/"
	MetaProtocolVersion    = MetaPrefix + "protocolVersion"
	MetaClientCapabilities = MetaPrefix + "clientCapabilities"
	MetaClientInfo         = MetaPrefix + "clientInfo"
	MetaServerInfo         = MetaPrefix + "serverInfo"
	MetaLogLevel           = MetaPrefix + "logLevel"
	MetaSubscriptionID     = MetaPrefix + "subscriptionId"
	MetaRelatedTask        = MetaPrefix + "related-task"
	MetaProgressToken      = "progressToken"
)

// Of returns the revision that a request's params name in _meta, or "" for a
// legacy request.
func Of(params ljson.Value) string { return params.Get("_meta", MetaProtocolVersion).Str() }

// Methods.
const (
	Initialize    = "initialize"
	Discover      = "server/discover"
	Ping          = "ping"
	SetLevel      = "logging/setLevel"
	ListTools     = "tools/list"
	CallTool      = "tools/call"
	ListPrompts   = "prompts/list"
	GetPrompt     = "prompts/get"
	ListResources = "resources/list"
	ListTemplates = "resources/templates/list"
	ReadResource  = "resources/read"
	Subscribe     = "resources/subscribe"
	Unsubscribe   = "resources/unsubscribe"
	Listen        = "subscriptions/listen"
	Complete      = "completion/complete"
	GetTask       = "tasks/get"
	TaskResult    = "tasks/result"
	ListTasks     = "tasks/list"
	CancelTask    = "tasks/cancel"
	UpdateTask    = "tasks/update"
	ListSkills    = "skills/list"
	GetSkill      = "skills/get"
	ReadDirectory = "resources/directory/read"

	CreateMessage = "sampling/createMessage"
	Elicit        = "elicitation/create"
	ListRoots     = "roots/list"

	Initialized      = "notifications/initialized"
	Cancelled        = "notifications/cancelled"
	Progress         = "notifications/progress"
	LogMessage       = "notifications/message"
	ToolsChanged     = "notifications/tools/list_changed"
	PromptsChanged   = "notifications/prompts/list_changed"
	ResourcesChanged = "notifications/resources/list_changed"
	ResourceUpdated  = "notifications/resources/updated"
	RootsChanged     = "notifications/roots/list_changed"
	TaskStatus       = "notifications/tasks/status"
	TaskState        = "notifications/tasks"
	Acknowledged     = "notifications/subscriptions/acknowledged"
)

// IsHandshake reports whether method opens a connection in either era.
func IsHandshake(method string) bool { return method == Initialize || method == Discover }

// TakesInput reports whether method may be answered with input_required.
func TakesInput(method string) bool {
	return method == CallTool || method == GetPrompt || method == ReadResource
}

// IsCacheable reports whether a modern result of method has ttlMs and cacheScope.
func IsCacheable(method string) bool {
	return method == Discover || method == ReadResource || method == GetSkill || IsListing(method)
}

// NeedsInput reports whether a result only asks the client to try again with input.
func NeedsInput(result ljson.Value) bool { return result.Get("resultType").Is("input_required") }

// TaskOf returns the task that a result announces, in either era, if any.
func TaskOf(result ljson.Value) ljson.Value {
	if result.Get("resultType").Is("task") {
		return result
	}
	if task := result.Get("task"); task.Get("taskId").Exists() && !result.Get("content").Exists() {
		return task
	}
	return nil
}

// Payload returns a result less the fields that follow from the revision and not
// from the request, so that it is the same in either era.
func Payload(result ljson.Value) ljson.Value {
	return result.Without("_meta", "resultType", "ttlMs", "cacheScope")
}

// LogLevels are the levels of a log message, the mildest first.
var LogLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

// Changes are the list notifications, with the filter key that subscribes to each
// and the capability that announces it.
var Changes = [...]struct{ Method, Filter, Capability string }{
	{ToolsChanged, "toolsListChanged", "tools"},
	{PromptsChanged, "promptsListChanged", "prompts"},
	{ResourcesChanged, "resourcesListChanged", "resources"},
}

// FilterOf returns the Filter of one of Changes, and "" for any other method.
func FilterOf(method string) string {
	for _, change := range Changes {
		if change.Method == method {
			return change.Filter
		}
	}
	return ""
}

// HTTP headers that the protocol defines, in Go's canonical spelling.
const (
	HeaderSession     = "Mcp-Session-Id"
	HeaderVersion     = "Mcp-Protocol-Version"
	HeaderMethod      = "Mcp-Method"
	HeaderName        = "Mcp-Name"
	HeaderParamPrefix = "Mcp-Param-"
)
