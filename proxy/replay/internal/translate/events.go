package translate

import (
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// Ask translates a request of the server, or an entry of inputRequests. key is
// unique within the call, and names a URL elicitation that has no id.
func (r Route) Ask(body ljson.Value, key string) (ljson.Value, error) {
	if !r.Needed() {
		return body, nil
	}
	params := body.Get("params")
	if params.Get("task").Exists() {
		return nil, r.lacks("tasks that run in the client")
	}
	switch method := body.Get("method").Str(); method {
	case revision.ListRoots:
		return body, nil
	case revision.CreateMessage:
		if r.To < revision.V20251125 && params.Get("tools").Exists() {
			return nil, r.lacks("sampling with tools")
		}
		return body, r.messages(params.Get("messages"))
	case revision.Elicit:
		params, err := r.elicitation(params, key)
		return body.With("params", params), err
	default:
		if revision.IsModern(r.To) {
			return nil, r.lacks(method + " request from a server")
		}
		return body, nil
	}
}

func (r Route) elicitation(params ljson.Value, key string) (ljson.Value, error) {
	byURL := params.Get("mode").Is("url")
	switch {
	case revision.IsModern(r.To):
		return params.Without("elicitationId"), nil
	case r.To < revision.V20250618:
		return nil, r.lacks("elicitation")
	case r.To >= revision.V20251125 && byURL:
		return fill(params, ljson.NewString(key), "elicitationId"), nil
	case r.To >= revision.V20251125:
		return params, nil
	case byURL:
		return nil, r.lacks("elicitation by URL")
	}
	for _, field := range params.Get("requestedSchema", "properties").Members() {
		if field.Get("type").Is("array") {
			return nil, r.lacks("elicitation of a list")
		}
	}
	return params.Without("mode"), nil
}

// Notification translates a notification of the server, less any subscription
// id. It returns nothing for one that the client's revision does not have.
func (r Route) Notification(body ljson.Value) ljson.Value {
	if !r.Needed() {
		return body
	}
	switch body.Get("method").Str() {
	case revision.TaskStatus, "notifications/tasks", "notifications/elicitation/complete", revision.Acknowledged:
		return nil
	}
	if params := body.Get("params"); params.Exists() {
		return body.With("params", withoutMeta(params, revision.MetaSubscriptionID))
	}
	return body
}

// Capability returns the client capability that a request of the server needs,
// or "".
func Capability(method string) string {
	switch method {
	case revision.CreateMessage:
		return "sampling"
	case revision.Elicit:
		return "elicitation"
	case revision.ListRoots:
		return "roots"
	}
	return ""
}

// Reply returns the result of a client's reply in the spelling that all
// revisions and SDKs share, for comparison.
func Reply(result ljson.Value) ljson.Value {
	result = result.Without("_meta", "resultType")
	switch content := result.Get("content"); {
	case content.Kind() == ljson.Array && content.Len() == 1:
		return result.With("content", content.Index(0))
	case content.Kind() == ljson.Null, content.Kind() == ljson.Object && content.Len() == 0:
		return result.Without("content")
	}
	return result
}
