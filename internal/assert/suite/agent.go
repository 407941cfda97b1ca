package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/assert/agent"
	"github.com/mcpreel/mcpreel/internal/check/matcher"
	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

const defaultTurns = 10

// agentKeys go only with an agent step, and requestKeys only with the others.
var (
	agentKeys   = []string{"system", "servers", "max-turns", "max-tokens"}
	requestKeys = []string{"expect-error", "expect-progress", "expect-notifications", "within"}
)

// errand is what an agent step has besides its prompt.
type errand struct {
	system              string
	maxTurns, maxTokens int64
	// mentions are the tools that its checks name.
	mentions []matcher.Mention
}

// errand reads those keys. It also finds the servers of any step.
func (l *loader) errand(s *step, fields map[string]*yamlfile.Node) {
	others := agentKeys
	if s.servers, l.Judges.OfAgent = []string{s.server}, s.action == actAgent; s.action == actAgent {
		others = requestKeys
	}
	for _, key := range others {
		if fields[key] != nil {
			fields[key].Fail("%q does not go with %q", key, s.action)
		}
	}
	if list := fields["servers"].OneOrMore(); len(list) > 0 {
		s.servers = nil
		for _, n := range list {
			if l.servers == nil {
				n.Fail(`a step's "servers" are keys of the suite's "servers", and the suite has none`)
			} else if key := n.OneOf("server", l.servers...); !slices.Contains(s.servers, key) {
				s.servers = append(s.servers, key)
			}
		}
	}
	limit := func(key string) int64 {
		if fields[key] != nil && fields[key].Int() < 1 {
			fields[key].Fail("%q takes a number above 0", key)
		}
		return fields[key].Int()
	}
	l.Template(fields["system"])
	s.errand = errand{system: fields["system"].Text(), maxTurns: cmp.Or(limit("max-turns"), defaultTurns), maxTokens: limit("max-tokens")}
}

// stop is the error of a call that ends an agent step with a failure of its own.
type stop matcher.Failure

func (s stop) Error() string { return s.Message }

// agentStep has the test's model answer a prompt, and judges what it did.
func (t *testRun) agentStep(ctx context.Context, s *step) ([]matcher.Failure, error) {
	model, _ := t.suite.providers.find(t.test.model) // Load has checked it
	task := agent.Task{Model: model, Via: t.via, System: t.Vars.Text(s.system), Prompt: t.Vars.Text(s.target), MaxTurns: s.maxTurns, MaxTokens: s.maxTokens}
	if err := t.gatherTools(ctx, s, &task); err != nil {
		return nil, err
	}
	if failures := lackingTools(s, task.Tools, t.Vars); failures != nil {
		return failures, nil
	}
	var ofServer error
	task.Call = func(ctx context.Context, tool agent.Tool, arguments ljson.Value) (result ljson.Value, err error) {
		result, ofServer = t.callForAgent(ctx, s, tool, arguments)
		return result, ofServer
	}
	outcome, err := task.Run(ctx)
	root := matcher.SubjectOf("$", jsonrpc.Success(outcome.JSON()), "result")
	t.Normalizer.Scrub(root.Message) // for the secrets that only their place gives away
	t.prompt, t.outcome = task.Prompt, outcome
	t.conversation, t.tokens = append(t.conversation, outcome.Conversation...), t.tokens+outcome.Tokens
	if stopped, ok := errors.AsType[stop](ofServer); ok {
		return []matcher.Failure{matcher.Failure(stopped)}, nil
	} else if ofServer != nil {
		return nil, ofServer
	} else if t.modelErr = err; err != nil {
		return nil, nil
	} else if outcome.Stopped != "" {
		return []matcher.Failure{{Rule: ruleAgentLimit, Line: s.line, Message: outcome.Stopped}}, nil
	}
	t.noteSaved(&exchange{step: s}, root)
	failures := t.All(s.expect, root)
	for _, c := range s.save {
		failures = append(failures, t.Capture(c, root)...)
	}
	return failures, nil
}

// gatherTools gives a task the tools of the step's servers and, as hosts do, their instructions.
func (t *testRun) gatherTools(ctx context.Context, s *step, task *agent.Task) error {
	for _, server := range s.servers {
		if err := t.connect(ctx, server); err != nil {
			return err
		}
		t.session.inbox.begin(s.replies.fill(t.Vars))
		list, err := t.session.client.Tools(ctx)
		if err != nil {
			return err
		}
		for _, entry := range list.Entries {
			task.Tools = append(task.Tools, agent.Tool{Server: server, Name: entry.Name, Definition: entry.Definition})
		}
		task.System = strings.TrimSpace(task.System + "\n\n" + t.session.client.Handshake().Get("instructions").Str())
	}
	return nil
}

// lackingTools finds a check that no model could turn, before one is paid for.
func lackingTools(s *step, tools []agent.Tool, vars matcher.Variables) []matcher.Failure {
	if tools == nil {
		return inconclusive(s.line, "the server lists no tool to give to the model")
	}
	for _, m := range s.mentions {
		if lack := lacking(vars.Text(m.Tool), m.Arguments, tools); lack != "" {
			return inconclusive(s.line, "%q says nothing about the model, since %s", m.Matcher, lack)
		}
	}
	return nil
}

// lacking says why none of the tools has this name and takes these arguments, or returns "".
func lacking(name string, arguments []string, tools []agent.Tool) (lack string) {
	var names []string
	for _, tool := range tools {
		if names = append(names, tool.Name); !matcher.Names(name, tool.Server, tool.Name) {
			continue
		}
		known := parameters(tool.Definition.Get("inputSchema"))
		at := slices.IndexFunc(arguments, func(argument string) bool { return known != nil && !slices.Contains(known, argument) })
		if at < 0 {
			return ""
		}
		lack = fmt.Sprintf("%s has no argument %q, only %s", name, arguments[at], strings.Join(known, ", "))
	}
	return cmp.Or(lack, fmt.Sprintf("there is no tool %q%s", name, suggest.Hint(name, names)))
}

// parameters returns the names of a tool's, or nil if its schema may offer a model others.
func parameters(schema ljson.Value) (names []string) {
	others := schema.Get("additionalProperties")
	if others.True() || others.Kind() == ljson.Object || slices.ContainsFunc([]string{"$ref", "allOf", "anyOf", "oneOf", "if", "patternProperties", "dependentSchemas"},
		func(key string) bool { return schema.Get(key).Exists() }) {
		return nil
	}
	for name := range schema.Get("properties").Members() {
		names = append(names, name)
	}
	return names
}

func (t *testRun) callForAgent(ctx context.Context, s *step, tool agent.Tool, arguments ljson.Value) (ljson.Value, error) {
	if !t.Offline && !tool.Definition.Get("annotations", "readOnlyHint").True() && !t.AllowWrites && !slices.Contains(t.AllowTools, tool.Name) {
		return nil, stop(inconclusive(s.line, "the model called %s, which is not marked read-only, so the call was not made; to allow it, give %s or --allow-writes",
			tool.Name, term.Command("--allow-tool", tool.Name))[0])
	}
	if err := t.connect(ctx, tool.Server); err != nil {
		return nil, err
	}
	c := t.session.client.WithTimeout(t.patience(s))
	response, err := c.CallTool(ctx, tool.Definition, ljson.NewObject(ljson.M("name", ljson.NewString(tool.Name)), ljson.M("arguments", arguments.Compact())))
	switch {
	case err != nil:
		return nil, fmt.Errorf("the model's call of %s: %w", tool.Name, err)
	case t.isMiss(response):
		return nil, stop{Rule: ruleMiss, Line: s.line, Message: response.Error.Get("message").Str()}
	case response.Error.Exists():
		return agent.Failure(client.DescribeError(response)), nil
	}
	return response.Result, nil
}

// jury asks the models of a test's checks.
type jury struct {
	*testRun
	ctx context.Context
}

func (j jury) Judge(name, kind, criterion, text string) (o matcher.Opinion, err error) {
	if criterion == "" && kind == matcher.Relevance {
		criterion = j.prompt
	} else if criterion == "" && kind == matcher.Faithfulness {
		criterion = j.outcome.Sources()
	}
	if model, _ := j.suite.providers.find(name); j.modelErr == nil {
		o, j.modelErr = agent.Judge(j.ctx, model, j.via, kind, criterion, text)
		j.judgedBy = append(j.judgedBy, name)
	}
	return o, j.modelErr
}

func (j jury) Similarity(name, a, b string) (cosine float64, err error) {
	if model, _ := j.suite.providers.find(name); j.modelErr == nil {
		cosine, j.modelErr = model.Similarity(j.ctx, j.via, a, b)
		j.judgedBy = append(j.judgedBy, name)
	}
	return cosine, j.modelErr
}
