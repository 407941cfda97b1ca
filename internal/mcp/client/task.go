package client

import (
	"context"
	"fmt"
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// Bounds on the pause between two polls of a task.
const (
	shortestPoll = 10 * time.Millisecond
	longestPoll  = 5 * time.Second
	defaultPoll  = 250 * time.Millisecond
)

// AsTask returns the params of a call that asks to run as a task. In the modern
// era the server alone decides that, so they are unchanged.
func (c *Client) AsTask(params ljson.Value) ljson.Value {
	if c.Modern() || params.Get("task").Exists() {
		return params
	}
	return params.With("task", ljson.NewObject())
}

func taskParams(task ljson.Value) ljson.Value {
	return ljson.NewObject(ljson.M("taskId", task.Get("taskId")))
}

// CallTool calls a tool, and follows the task that the call may become.
// definition is the tool's, or missing.
func (c *Client) CallTool(ctx context.Context, definition, params ljson.Value) (jsonrpc.Message, error) {
	if definition.Get("execution", "taskSupport").Is("required") {
		params = c.AsTask(params)
	}
	response, err := c.Call(ctx, revision.CallTool, params)
	if task := revision.TaskOf(response.Result); err == nil && task.Exists() {
		return c.Follow(ctx, task)
	}
	return response, err
}

// Follow waits for a task, answering its questions, and returns the response
// that its call would have had. The timeout covers the whole wait.
func (c *Client) Follow(ctx context.Context, task ljson.Value) (jsonrpc.Message, error) {
	if !c.Modern() {
		return c.Send(ctx, revision.TaskResult, taskParams(task))
	}
	answered := map[string]bool{}
	response, err := c.poll(ctx, task, func(ctx context.Context, state ljson.Value) error {
		return c.updateTask(ctx, state, answered)
	})
	switch state := response.Result; {
	case err != nil || response.Error.Exists():
		return response, err
	case state.Get("error").Exists():
		return jsonrpc.Split(ljson.NewObject(ljson.M("error", state.Get("error")))), nil
	case state.Get("result").Exists():
		return jsonrpc.Split(jsonrpc.Success(state.Get("result"))), nil
	default:
		return response, fmt.Errorf("the task ended as %s, with no result", state.Get("status").Str())
	}
}

// Cancel cancels a task, and returns a response that holds its last state.
func (c *Client) Cancel(ctx context.Context, task ljson.Value) (jsonrpc.Message, error) {
	response, err := c.Send(ctx, revision.CancelTask, taskParams(task))
	if err != nil || response.Error.Exists() || !c.Modern() {
		return response, err
	}
	return c.poll(ctx, task, func(context.Context, ljson.Value) error { return nil })
}

// poll asks for a task's state until it has ended, and shows each state before
// that to running.
func (c *Client) poll(ctx context.Context, task ljson.Value, running func(context.Context, ljson.Value) error) (jsonrpc.Message, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, fmt.Errorf("%w with the end of the task within %s; raise --timeout", ErrTimeout, c.timeout))
	defer cancel()
	for {
		response, err := c.Send(ctx, revision.GetTask, taskParams(task))
		if err != nil || response.Error.Exists() {
			return response, err
		}
		switch response.Result.Get("status").Str() {
		case "completed", "failed", "cancelled":
			return response, nil
		}
		if err := running(ctx, response.Result.With("taskId", task.Get("taskId"))); err != nil {
			return response, err
		}
		select {
		case <-time.After(c.pause(response.Result)):
		case <-ctx.Done():
			return response, context.Cause(ctx)
		}
	}
}

func (c *Client) pause(state ljson.Value) time.Duration {
	if c.wire.options.Offline {
		return time.Millisecond
	}
	if ms, ok := state.Get("pollIntervalMs").Int(); ok {
		return max(shortestPoll, time.Duration(min(ms, longestPoll.Milliseconds()))*time.Millisecond)
	}
	return defaultPoll
}

// updateTask answers the questions of a task that are new. A poll may still
// show a question whose answer is on its way.
func (c *Client) updateTask(ctx context.Context, state ljson.Value, answered map[string]bool) error {
	var open []ljson.Member
	for key, ask := range state.Get("inputRequests").Members() {
		if !answered[key] {
			answered[key], open = true, append(open, ljson.M(key, ask))
		}
	}
	inputs, err := c.inputResponses(ljson.NewObject(open...))
	if err != nil || !inputs.Exists() {
		return err
	}
	response, err := c.Send(ctx, revision.UpdateTask, taskParams(state).With("inputResponses", inputs))
	if err == nil && response.Error.Exists() {
		return fmt.Errorf("%s got %s", revision.UpdateTask, DescribeError(response))
	}
	return err
}
