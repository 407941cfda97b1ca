package suite

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mcpreel/mcpreel/internal/check/matcher"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/normalize"
)

// How long an expected notification is waited for after the answer, unless the
// step has a timeout of its own.
const (
	NotificationWait = 5 * time.Second
	offlineWait      = time.Second
)

// judge holds a step's response against all that the step expects.
func (t *testRun) judge(ctx context.Context, x *exchange) []matcher.Failure {
	root := x.root()
	if f := t.judgeOutcome(x); f.Rule != "" {
		f.Actual = root
		if f.Wanted == "" {
			f.Actual.Value = nil // the message says it all
		}
		return []matcher.Failure{f}
	}
	if hint := t.unlisted(x); hint != "" && x.action == actCall && t.Warn != nil && (x.response.Error.Exists() || root.Value.Get("isError").True()) {
		t.Warn(t.scrub(fmt.Sprintf(`%s:%d: the server lists no tool %q, which may be the only cause of the expected error%s To test an unknown tool, use "method: tools/call"`,
			t.suite.path, x.line, x.request.Get("name").Str(), hint)))
	}
	var failures []matcher.Failure
	if x.tool != nil && !x.interim && !x.response.Error.Exists() {
		if problem := x.tool.checkOutput(root.Value); problem != "" {
			failures = append(failures, matcher.Failure{Rule: ruleOutputSchema, Line: x.line, Message: problem,
				Wanted: "outputSchema: ", Expected: x.tool.definition.Get("outputSchema"), Actual: root})
		}
	}
	t.noteSaved(x, root)
	failures = append(failures, t.All(x.expect, root)...)
	failures = append(failures, t.judgeEvents(ctx, x)...)
	if x.within > 0 && !t.Offline && x.took > x.within {
		message := fmt.Sprintf("the answer took %s, and must come within %s", x.took.Round(10*time.Microsecond), x.within)
		failures = append(failures, matcher.Failure{Rule: ruleLatency, Line: x.withinLine, Message: message})
	}
	for _, c := range x.save {
		failures = append(failures, t.Capture(c, root)...)
	}
	return failures
}

// judgeEvents holds the step's notifications against those that it expects.
func (t *testRun) judgeEvents(ctx context.Context, x *exchange) (failures []matcher.Failure) {
	if x.progress != nil {
		failures = t.All(x.progress, t.progress(x))
	}
	return append(failures, t.judgeNotifications(ctx, x)...)
}

// judgeOutcome asks whether the response is an error exactly if one is expected.
// The failure has no rule if so.
func (t *testRun) judgeOutcome(x *exchange) matcher.Failure {
	got, code := "a result", client.Code(x.response)
	isRPCError, isToolError := x.response.Error.Exists(), x.response.Result.Get("isError").True()
	if isRPCError {
		got = "JSON-RPC " + client.DescribeError(x.response)
	} else if isToolError {
		got = "a tool error: " + errorText(t.Normalizer, x.response)
	}
	want := x.failure
	if want.byEra && x.client.Modern() {
		want.code = jsonrpc.CodeInvalidParams
	}
	switch {
	case t.isMiss(x.response):
		return matcher.Failure{Rule: ruleMiss, Line: x.line, Message: x.response.Error.Get("message").Str()}
	case want.tool && !isToolError:
		return matcher.Failure{Rule: ruleExpectation, Line: want.line, Message: "expected a tool error, and got " + got, Wanted: "isError: true"}
	case want.line > 0 && !want.tool && (!isRPCError || code != want.code):
		return matcher.Failure{Rule: ruleExpectation, Line: want.line, Message: fmt.Sprintf("expected JSON-RPC error %d, and got %s", want.code, got), Wanted: fmt.Sprint("code: ", want.code)}
	case want.line > 0:
	case isRPCError, isToolError && !slices.ContainsFunc(x.expect, func(c *matcher.Check) bool { return c.Path() == "$.isError" }):
		return matcher.Failure{Rule: ruleError, Line: x.line, Message: "got " + got + t.unlisted(x)}
	case x.noTask:
		return matcher.Failure{Rule: ruleExpectation, Line: x.line, Message: "expected a task, and got " + got}
	}
	return matcher.Failure{}
}

// isMiss reports whether a response says that the recording has none.
func (t *testRun) isMiss(response jsonrpc.Message) bool {
	return t.Offline && (client.Code(response) == jsonrpc.CodeMiss || client.Code(response) == jsonrpc.CodeUnanswered)
}

// errorText returns what a tool said of its error.
func errorText(n *normalize.Normalizer, response jsonrpc.Message) string {
	scrubbed, _ := n.Scrub(response.Raw)
	result := scrubbed.Get("result")
	return cmp.Or(result.Get("content").Index(0).Get("text").Str(), revision.Payload(result).String())
}

// unlisted explains the error of a call to a tool that the server does not list.
func (t *testRun) unlisted(x *exchange) string {
	if x.tool == nil || x.tool.definition.Exists() {
		return ""
	}
	var names []string
	for name, tool := range t.session.tools {
		if tool.definition.Exists() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return suggest.Hint(x.request.Get("name").Str(), names)
}

// progress returns the list of the params of the step's progress notifications.
func (t *testRun) progress(x *exchange) matcher.Subject {
	var list []ljson.Value
	for _, n := range t.session.inbox.received() {
		if x.isProgress(n) {
			list = append(list, n.Get("params").Without(revision.MetaProgressToken))
		}
	}
	return matcher.SubjectOf("progress", jsonrpc.Success(ljson.NewArray(list...)), "result")
}

func (t *testRun) judgeNotifications(ctx context.Context, x *exchange) (failures []matcher.Failure) {
	if x.notifications == nil {
		return nil
	}
	wait := min(NotificationWait, x.patience)
	if t.Offline {
		wait = min(offlineWait, x.patience)
	} else if x.timeout > 0 {
		wait = x.timeout
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for _, expected := range x.notifications {
		var last []matcher.Failure
		seen := 0
		came := t.session.inbox.await(ctx, func(n ljson.Value) bool {
			if !n.Get("method").Is(expected.method) {
				return false
			}
			seen++
			last = t.All(expected.expect, matcher.SubjectOf(expected.method+" $", n, "params"))
			return len(last) == 0
		})
		switch {
		case came:
		case seen == 0:
			message := fmt.Sprintf("no %s came within %s", expected.method, wait)
			failures = append(failures, matcher.Failure{Rule: ruleExpectation, Line: expected.line, Message: message, Key: expected.method})
		default:
			last[0].Message += fmt.Sprintf(" (the last of %s, none of which passes)", term.Count(seen, "notification"))
			failures = append(failures, last[0])
		}
	}
	return failures
}
