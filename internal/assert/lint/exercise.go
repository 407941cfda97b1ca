package lint

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/mcp/extension"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
)

// probeName names a task, a skill, a file or a prompt that no server has.
const probeName = "mcpreel-lint-probe"

// Exercise asks a live server what a snapshot does not. The answers are recorded with
// the snapshot, and judged as those of any recording are.
type Exercise struct {
	// TaskTool is called with Arguments. If it is "", no tool is.
	TaskTool  string
	Arguments ljson.Value
	// ReadResources has every listed resource read.
	ReadResources bool
	// Other, if set, reaches the server as a second identity.
	Other   link.Dialer
	Timeout time.Duration

	found  *linter // what no recording shows
	tools  []string
	called bool
}

// visit is the exercise of one era.
type visit struct {
	*Exercise
	ctx           context.Context
	client, other *client.Client
	listed        client.Listed
	// stuck is set once a request has had no answer, so that a server that hangs
	// costs one wait.
	stuck bool
}

// Run is a client.SnapshotOptions.Then.
func (x *Exercise) Run(ctx context.Context, c *client.Client, listed client.Listed) (err error) {
	if x.found == nil {
		x.found = newLinter(Subject{Cassette: &cassette.Cassette{}}, Options{})
	}
	v := &visit{Exercise: x, ctx: ctx, client: c, listed: listed}
	if x.Other != nil {
		if v.other, err = x.connectOther(ctx, c.Protocol()); err != nil {
			return fmt.Errorf("--other-bearer-env: the second identity cannot use the server, so it would prove nothing: %w", err)
		}
		defer v.other.Close()
	}
	if offersTasks(c.Protocol(), c.Handshake().Get("capabilities")) {
		v.probeTasks()
	}
	if c.Declares(extension.Skills) {
		v.probeSkills()
	}
	if x.ReadResources {
		v.readResources()
	}
	v.callTaskTool()
	return context.Cause(ctx)
}

// connectOther also lists the tools, since a handshake may be open to anyone.
func (x *Exercise) connectOther(ctx context.Context, protocol string) (*client.Client, error) {
	c, err := client.Connect(ctx, x.Other, client.Options{Protocol: protocol, Timeout: x.Timeout})
	if err != nil {
		return nil, err
	}
	if _, err := c.Send(ctx, revision.ListTools, nil); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Findings returns what only the live server showed, once every era has been run. It is
// an error if no era could call TaskTool.
func (x *Exercise) Findings() ([]finding.Finding, error) {
	switch {
	case x.TaskTool != "" && !slices.Contains(x.tools, x.TaskTool):
		return nil, fmt.Errorf("--task-tool: the server has no tool %q%s", x.TaskTool, suggest.Hint(x.TaskTool, x.tools))
	case x.TaskTool != "" && !x.called:
		return nil, fmt.Errorf("--task-tool: the server does not declare that %q can run as a task, so it was not called; name another tool", x.TaskTool)
	case x.found == nil:
		return nil, nil
	}
	return x.found.findings, nil
}

func (v *visit) site(kind finding.Kind, name string) site {
	return site{kind: kind, name: name, revision: v.client.Protocol()}
}

// send returns an empty message if no answer comes, which is a finding.
func (v *visit) send(method string, params ljson.Value) jsonrpc.Message {
	if v.stuck {
		return jsonrpc.Message{}
	}
	response, err := v.client.Send(v.ctx, method, params)
	if err == nil {
		return response
	}
	v.stuck = errors.Is(err, client.ErrTimeout) || errors.Is(err, client.ErrEnded)
	if at := v.site(finding.Server, method); v.stuck && method == revision.GetTask {
		v.found.add(taskUnreachable, at, "%v", err)
	} else {
		v.found.add(probeUnfinished, at, "%v", err)
	}
	return jsonrpc.Message{}
}

func naming(key, value string) ljson.Value {
	return ljson.NewObject(ljson.M(key, ljson.NewString(value)))
}

// probeSkills asks about the first skill, and about what is not there.
func (v *visit) probeSkills() {
	v.send(revision.GetSkill, naming("uri", "skill://"+probeName+extension.SkillFile))
	all := v.listed[revision.ListSkills]
	if len(all) == 0 {
		return
	}
	main, folder := naming("uri", all[0].Get("uri").Str()), extension.SkillFolder(all[0])
	v.send(revision.GetSkill, main)
	if all[0].Get("resources").Kind() == ljson.Array {
		v.send(revision.ReadResource, naming("uri", folder+"/"+probeName))
	}
	if v.client.Handshake().Get("capabilities", "extensions", extension.Skills, "directoryRead").True() {
		v.send(revision.ReadDirectory, naming("uri", folder))
		v.send(revision.ReadDirectory, main)
	}
}
