package suite

import (
	"slices"
	"strings"
	"time"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/matcher"
	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// The actions. A step has exactly one of these keys.
const (
	actCall      = "call"
	actRead      = "read"
	actPrompt    = "prompt"
	actComplete  = "complete"
	actList      = "list"
	actSubscribe = "subscribe"
	actMethod    = "method"
	actAgent     = "agent"
)

// What a step may do with a task.
const (
	taskFollow = "follow"
	taskCancel = "cancel"
	taskStart  = "start"
)

var (
	actions  = []string{actCall, actRead, actPrompt, actComplete, actList, actSubscribe, actMethod, actAgent}
	stepKeys = slices.Concat(actions, agentKeys, []string{
		"args", "params", "task", "replies", "timeout", "save",
		"expect", "expect-error", "expect-progress", "expect-notifications", "within",
		"server", "when", "for-each", "as", "retry", "cancel", "relations",
	})
	// lists names the lists, in the order of revision.Listings.
	lists = []string{"tools", "prompts", "resources", "templates"}
)

// step is one request, and what is expected of it.
type step struct {
	line    int
	server  string   // a key of "servers", or ""
	servers []string // that one, or all of an agent's
	flow
	errand
	// needs and listNeeds are the references to saved values, in the step and in its for-each.
	needs, listNeeds []string

	action string
	// target is the action's value: a name, a URI, a list, a method or a prompt.
	target  string
	params  matcher.Template
	task    string
	replies replies
	timeout time.Duration
	cancel  *cancellation

	expect        []*matcher.Check
	failure       expectedError
	progress      []*matcher.Check // of the list of every progress notification's params
	notifications []expectedNotification
	within        time.Duration
	withinLine    int
	relations     []relation
	save          []matcher.Capture
}

// expectedError is a tool error or a JSON-RPC code. Its line is 0 for neither.
type expectedError struct {
	line int
	tool bool
	code int64
	// byEra is set if the code is that of a missing resource, which the modern era changed.
	byEra bool
}

type expectedNotification struct {
	line   int
	method string
	expect []*matcher.Check // of its params
}

// String names the step by what it does.
func (s *step) String() string {
	if s.action == actAgent {
		return s.action + " " + term.Clip(strings.Join(strings.Fields(s.target), " "), maxLabel)
	}
	return s.action + " " + s.target
}

// kind returns the sort of thing that the step asks about.
func (s *step) kind() finding.Kind {
	switch s.action {
	case actCall:
		return finding.Tool
	case actPrompt:
		return finding.Prompt
	case actRead, actSubscribe:
		return finding.Resource
	}
	return finding.Server
}

func (l *loader) step(n *yamlfile.Node, fields map[string]*yamlfile.Node) *step {
	s := &step{line: n.Line}
	for _, action := range actions {
		if fields[action] != nil && s.action != "" {
			fields[action].Fail(`%q and %q are two requests; make them "steps" of one test`, s.action, action)
		} else if fields[action] != nil {
			s.action = action
		}
	}
	if s.action == "" {
		n.Fail("this step makes no request; add one of %s", strings.Join(actions, ", "))
		return s
	}
	if server := fields["server"]; server != nil && l.servers == nil {
		server.Fail(`a step's "server" is a key of the suite's "servers", and the suite has none`)
	}
	s.server, l.Needed = fields["server"].OneOf("server", l.servers...), nil
	s.flow = l.flow(fields)
	s.listNeeds, l.Needed = l.Needed, nil
	saved := l.Saved
	if s.item != "" {
		l.Saved = append(slices.Clip(saved), s.item)
	}
	l.request(s, fields)
	l.errand(s, fields)
	s.cancel = readCancellation(fields)
	for _, item := range fields["relations"].OneOrMore() {
		if s.relations = append(s.relations, l.relation(item)); fields["task"] != nil && fields["task"].Text() != taskFollow {
			item.Fail(`a relation compares results, so it goes only with "task: follow"`)
		}
	}
	s.task = fields["task"].OneOf("thing to do with a task", taskFollow, taskCancel, taskStart)
	s.replies, s.timeout = l.replies(fields["replies"]), duration(fields["timeout"])
	if within := fields["within"]; within != nil {
		s.within, s.withinLine = duration(within), within.Line
	}
	if fields["expect"] != nil {
		s.expect = l.Checks(fields["expect"], "expect")
	}
	s.mentions, l.Mentions = l.Mentions, nil
	s.failure, s.progress = readExpectedError(fields["expect-error"]), l.progress(fields["expect-progress"])
	for _, item := range fields["expect-notifications"].OneOrMore() {
		s.notifications = append(s.notifications, l.notification(item))
	}
	for _, e := range fields["save"].Entries() {
		s.save = append(s.save, l.Capture(e))
	}
	s.needs, l.Saved = l.Needed, saved
	for _, c := range s.save {
		l.Saved = append(l.Saved, c.Name)
	}
	return s
}

// request reads what the step sends.
func (l *loader) request(s *step, fields map[string]*yamlfile.Node) {
	onlyWith := func(key string, takers ...string) {
		if fields[key] != nil && !slices.Contains(takers, s.action) {
			fields[key].Fail("%q does not go with %q, only with %s", key, s.action, strings.Join(takers, " or "))
		}
	}
	onlyWith("args", actCall, actPrompt, actComplete)
	onlyWith("params", actMethod)
	onlyWith("task", actCall)
	onlyWith("cancel", actCall)
	onlyWith("relations", actCall)
	own, args := fields[s.action], l.Mapping(fields["args"]).JSON
	if s.action == actComplete {
		s.params.JSON, s.target = l.completion(own, args)
		return
	}
	if s.target = own.Text(); s.target == "" {
		own.Fail("%q needs a value", s.action)
	}
	l.Template(own)
	target := ljson.NewString(s.target)
	switch s.action {
	case actCall:
		if !args.Exists() {
			args = ljson.NewObject()
		}
		fallthrough
	case actPrompt:
		s.params.JSON = ljson.NewObject(ljson.M("name", target), ljson.M("arguments", args))
	case actRead, actSubscribe:
		s.params.JSON = ljson.NewObject(ljson.M("uri", target))
	case actList:
		own.OneOf("list", lists...)
	case actMethod:
		s.params = l.Template(fields["params"])
	}
}

func (l *loader) completion(n *yamlfile.Node, args ljson.Value) (params ljson.Value, target string) {
	fields := n.Fields("prompt", "template", "argument", "value")
	l.Template(n)
	if (fields["prompt"] == nil) == (fields["template"] == nil) || fields["argument"].Text() == "" {
		n.Fail(`"complete" needs an "argument", and either a "prompt" or a "template"`)
	}
	target = fields["prompt"].Text()
	ref := ljson.NewObject(ljson.M("type", ljson.NewString("ref/prompt")), ljson.M("name", ljson.NewString(target)))
	if fields["template"] != nil {
		target = fields["template"].Text()
		ref = ljson.NewObject(ljson.M("type", ljson.NewString("ref/resource")), ljson.M("uri", ljson.NewString(target)))
	}
	argument := ljson.NewObject(ljson.M("name", ljson.NewString(fields["argument"].Text())), ljson.M("value", ljson.NewString(fields["value"].Text())))
	return ljson.NewObject(ljson.M("ref", ref), ljson.M("argument", argument)).WithAt([]string{"context", "arguments"}, args), target
}

func readExpectedError(n *yamlfile.Node) expectedError {
	if n == nil {
		return expectedError{}
	}
	if n.Text() == "tool" {
		return expectedError{line: n.Line, tool: true}
	}
	return expectedError{line: n.Line, code: matcher.ErrorCode(n, `"expect-error" takes "tool" or`), byEra: n.Text() == matcher.ResourceNotFound}
}

// progress reads expect-progress: true for any, a count, or checks.
func (l *loader) progress(n *yamlfile.Node) []*matcher.Check {
	switch n.Kind() {
	case ljson.Missing:
		return nil
	case ljson.Number:
		return l.Length(n, "equals", n.Int())
	case ljson.Bool:
		if n.Bool() {
			return l.Length(n, "gt", 0)
		}
		return l.Length(n, "equals", 0)
	}
	return l.Checks(n, "expect-progress")
}

func (l *loader) notification(n *yamlfile.Node) expectedNotification {
	e, method := expectedNotification{line: n.Line}, n
	if n.Kind() == ljson.Object {
		fields := n.Fields("method", "expect")
		method = fields["method"]
		if fields["expect"] != nil {
			e.expect = l.Checks(fields["expect"], "expect")
		}
	}
	if e.method = method.Text(); e.method == "" {
		n.Fail(`an expected notification needs a "method", such as %s`, revision.LogMessage)
	}
	return e
}
