package suite

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpreel/mcpreel/internal/check/matcher"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// exchange is one step under way.
type exchange struct {
	*step
	client   *client.Client
	patience time.Duration // the timeout in force
	tool     *tool         // for a call
	request  ljson.Value   // its params, filled in
	response jsonrpc.Message
	// interim is set if the response is a task or a question, and not the call's
	// outcome.
	interim bool
	// noTask is set if the step needs a task, and the server started none.
	noTask bool
	took   time.Duration
}

// step makes a step's request, and judges what comes of it.
func (t *testRun) step(ctx context.Context, s *step) (failures []matcher.Failure, err error) {
	if s.action == actAgent {
		failures, err = t.agentStep(ctx, s)
	} else {
		failures, err = t.request(ctx, s)
	}
	if missed := notRecorded(s.line, t.modelErr); missed != nil {
		return missed, nil
	}
	return failures, cmp.Or(t.modelErr, err)
}

func (t *testRun) patience(s *step) time.Duration {
	return cmp.Or(s.timeout, t.Timeout, t.suite.timeout, client.DefaultTimeout)
}

func (t *testRun) request(ctx context.Context, s *step) ([]matcher.Failure, error) {
	if err := t.connect(ctx, s.server); err != nil {
		return nil, err
	}
	x := &exchange{step: s, request: s.params.Fill(t.Vars), patience: t.patience(s)}
	x.client = t.session.client.WithTimeout(x.patience)
	if err := t.prepare(ctx, x); err != nil {
		return nil, err
	}
	t.session.inbox.begin(s.replies.fill(t.Vars))
	if s.cancel != nil {
		return t.cancelCall(ctx, x)
	}
	began := time.Now()
	var err error
	if x.response, err = t.send(ctx, x); err != nil {
		return nil, err
	}
	x.took = time.Since(began)
	failures := t.judge(ctx, x)
	if len(failures) > 0 {
		return failures, nil
	}
	for _, r := range s.relations {
		broken, err := t.relate(ctx, x, r)
		if err != nil {
			return nil, err
		}
		failures = append(failures, broken...)
	}
	return failures, nil
}

// root is the result of the response, or its error.
func (x *exchange) root() matcher.Subject {
	if x.response.Error.Exists() {
		return matcher.SubjectOf("$", x.response.Raw, "error")
	}
	return matcher.SubjectOf("$", x.response.Raw, "result")
}

// prepare does what must come before the request: it learns the tool, and asks
// for the notifications that the step expects.
func (t *testRun) prepare(ctx context.Context, x *exchange) (err error) {
	if x.action == actCall || x.action == actMethod && t.Vars.Text(x.target) == revision.CallTool {
		if x.tool, err = t.session.tool(ctx, x.client, x.request.Get("name").Str()); err != nil {
			return err
		}
		t.session.wrote = t.session.wrote || string(x.tool.definition.Get("annotations", "readOnlyHint")) == "false"
	}
	if (x.progress != nil || x.cancel != nil && x.cancel.onProgress) && !x.request.Get("_meta", revision.MetaProgressToken).Exists() {
		x.request = x.request.WithAt([]string{"_meta", revision.MetaProgressToken}, ljson.NewString(fmt.Sprintf("line-%d", x.line)))
	}
	var filter ljson.Value
	for _, expected := range x.notifications {
		if flag := revision.FilterOf(expected.method); flag != "" && x.client.Modern() {
			filter = filter.With(flag, ljson.NewBool(true))
		} else if expected.method == revision.LogMessage {
			if err := t.askForLog(ctx, x); err != nil {
				return err
			}
		}
	}
	if filter.Exists() {
		_, err = t.listen(ctx, x, filter) // a refusal shows as a notification that never came
	}
	return err
}

func (t *testRun) askForLog(ctx context.Context, x *exchange) (err error) {
	level := ljson.NewString("debug")
	switch {
	case x.client.Modern() && !x.request.Get("_meta", revision.MetaLogLevel).Exists():
		x.request = x.request.WithAt([]string{"_meta", revision.MetaLogLevel}, level)
	case !x.client.Modern() && !t.session.logging && x.client.Offers("logging"):
		t.session.logging = true
		_, err = x.client.Send(ctx, revision.SetLevel, ljson.NewObject(ljson.M("level", level)))
	}
	return err
}

// listen opens a modern subscription that lasts as long as the test.
func (t *testRun) listen(ctx context.Context, x *exchange, filter ljson.Value) (jsonrpc.Message, error) {
	response, stop, err := x.client.Listen(ctx, filter)
	t.session.undo = append(t.session.undo, stop)
	return response, err
}

func (t *testRun) send(ctx context.Context, x *exchange) (jsonrpc.Message, error) {
	switch x.action {
	case actCall:
		return x.call(ctx)
	case actRead:
		return x.client.Call(ctx, revision.ReadResource, x.request)
	case actPrompt:
		return x.client.Call(ctx, revision.GetPrompt, x.request.With("arguments", asTexts(x.request.Get("arguments"))))
	case actComplete:
		return x.client.Send(ctx, revision.Complete, x.request)
	case actList:
		return x.client.List(ctx, revision.Listings[slices.Index(lists, x.target)])
	case actSubscribe:
		return t.subscribe(ctx, x)
	}
	method := t.Vars.Text(x.target)
	if strings.HasPrefix(method, "notifications/") {
		x.client.Notify(method, x.request)
		return jsonrpc.Split(jsonrpc.Success(ljson.NewObject())), nil
	}
	t.session.logging = t.session.logging || method == revision.SetLevel
	response, err := x.client.Send(ctx, method, x.request)
	x.interim = revision.TaskOf(response.Result).Exists() || revision.NeedsInput(response.Result)
	return response, err
}

// asTexts spells numbers and booleans as strings, which is all that a prompt's
// arguments can be.
func asTexts(arguments ljson.Value) ljson.Value {
	for key, value := range arguments.Members() {
		if value.Kind() == ljson.Number || value.Kind() == ljson.Bool {
			arguments = arguments.With(key, ljson.NewString(matcher.TextOf(value)))
		}
	}
	return arguments
}

func (x *exchange) call(ctx context.Context) (jsonrpc.Message, error) {
	if x.task == "" {
		return x.client.CallTool(ctx, x.tool.definition, x.request)
	}
	response, err := x.client.Call(ctx, revision.CallTool, x.client.AsTask(x.request))
	task := revision.TaskOf(response.Result)
	switch {
	case err != nil:
		return response, err
	case !task.Exists():
		x.noTask = x.task != taskFollow || !x.client.Modern() // a modern server may always answer at once
		return response, nil
	case x.task == taskFollow:
		return x.client.Follow(ctx, task)
	}
	x.interim = true
	if x.task == taskCancel {
		return x.client.Cancel(ctx, task)
	}
	return jsonrpc.Split(jsonrpc.Success(task)), nil
}

func (t *testRun) subscribe(ctx context.Context, x *exchange) (jsonrpc.Message, error) {
	if x.client.Modern() {
		return t.listen(ctx, x, ljson.NewObject(ljson.M("resourceSubscriptions", ljson.NewArray(x.request.Get("uri")))))
	}
	t.session.undo = append(t.session.undo, func() { x.client.Send(ctx, revision.Unsubscribe, x.request) })
	return x.client.Send(ctx, revision.Subscribe, x.request)
}
