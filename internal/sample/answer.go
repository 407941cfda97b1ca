package sample

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/extension"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// Account is the server as one user sees it, with that user's saved cities and
// tasks. It takes messages from any transport, and answers each at once.
type Account struct {
	core       *server.MCPServer
	extensions bool
	info       ljson.Value

	mu    sync.Mutex
	tasks map[string]*task
}

// NewAccount returns a version of the server, 1 or 2. With extensions it also has
// a task, an app and a skill.
func NewAccount(version int, extensions bool) *Account {
	a := &Account{core: New(version), extensions: extensions, tasks: map[string]*task{},
		info: encode(mcp.Implementation{Name: serverName, Title: serverTitle, Version: versionName(version)})}
	if extensions {
		addTaskTool(a.core)
		addApp(a.core)
		addSkill(a.core)
	}
	return a
}

// Answer gives send the frames that the server says to one frame.
func (a *Account) Answer(ctx context.Context, frame []byte, send func(frame []byte)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	messages, batch, err := jsonrpc.Parse(frame)
	if err != nil { // the library words the error
		messages, batch = []jsonrpc.Message{{Raw: frame}}, false
	}
	var answers []ljson.Value
	for _, m := range messages {
		if a.extensions && m.Method == revision.Listen && m.IsRequest() && m.Params.Get("notifications", "taskIds").Exists() && !takesTasks(m.Params) {
			answers = append(answers, jsonrpc.Encode(m.ID, needsTasks()))
			continue
		}
		notes := make(outbox, 1)
		response := a.core.HandleMessage(a.core.WithContext(ctx, notes), json.RawMessage(m.Raw))
		if len(notes) > 0 {
			send(encode(<-notes))
		}
		if response == nil {
			continue
		}
		answer := encode(response)
		if a.extensions && m.IsRequest() && revision.IsModern(revision.Of(m.Params)) {
			if body := a.extend(m, jsonrpc.Split(answer)); body.Exists() {
				answer = jsonrpc.Encode(m.ID, body)
			}
		}
		answers = append(answers, answer)
	}
	if len(answers) > 0 && batch {
		send(ljson.NewArray(answers...))
	} else if len(answers) > 0 {
		send(answers[0])
	}
}

// extend adds what the library does not know of the extensions. It returns the
// body that takes the place of the library's answer, if any.
func (a *Account) extend(request, answer jsonrpc.Message) ljson.Value {
	if code, _ := answer.Error.Get("code").Int(); answer.Error.Exists() && code != jsonrpc.CodeMethodNotFound {
		return nil
	}
	switch request.Method {
	case revision.Discover:
		declared := ljson.Value(`{"` + extension.Tasks + `":{},"` + extension.Skills + `":{}}`)
		return jsonrpc.Success(answer.Result.WithAt([]string{"capabilities", "extensions"}, declared))
	case revision.CallTool:
		if request.Params.Get("name").Is(taskTool) && takesTasks(request.Params) && answer.Result.Exists() {
			return a.startTask(answer.Result)
		}
	case revision.GetTask, revision.UpdateTask, revision.CancelTask:
		return a.answerTask(request)
	case revision.ListSkills, revision.GetSkill:
		return a.answerSkill(request)
	}
	return nil
}

// success returns the body of an answer, with the fields that each modern result has.
func (a *Account) success(resultType string, result ljson.Value) ljson.Value {
	meta := ljson.NewObject(ljson.M(revision.MetaServerInfo, a.info))
	return jsonrpc.Success(result.With("resultType", ljson.NewString(resultType)).With("_meta", meta))
}

func encode(v any) ljson.Value {
	data, _ := json.Marshal(v) // only ever the library's messages, and plain structs
	return data
}

// outbox is the session of one request. It holds the server's only notification,
// which acknowledges a subscription.
type outbox chan mcp.JSONRPCNotification

func (outbox) Initialize()                                           {}
func (outbox) Initialized() bool                                     { return true }
func (outbox) SessionID() string                                     { return "" }
func (o outbox) NotificationChannel() chan<- mcp.JSONRPCNotification { return o }
