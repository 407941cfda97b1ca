package client

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

const (
	// The pause between two polls of a task is the one that the server asks for,
	// but no less than shortestPoll.
	shortestPoll = 10 * time.Millisecond
	defaultPoll  = 250 * time.Millisecond
	// cancelWait is how long a server has to confirm that a task is given up.
	cancelWait = 2 * time.Second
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
// that its call would have had. The timeout covers the whole wait. A task that is
// given up is cancelled, so that the server does not work on for nobody.
func (c *Client) Follow(ctx context.Context, task ljson.Value) (jsonrpc.Message, error) {
	response, err := c.follow(ctx, task)
	cancellable := c.Modern() || c.handshake.Get("capabilities", "tasks", "cancel").Exists()
	if err != nil && !errors.Is(err, errNoResult) && cancellable && !c.Ended() && !c.wire.options.Offline {
		c.WithTimeout(cancelWait).Send(context.WithoutCancel(ctx), revision.CancelTask, taskParams(task)) // err says more than its answer
	}
	return response, err
}

var errNoResult = errors.New("with no result")

func (c *Client) follow(ctx context.Context, task ljson.Value) (jsonrpc.Message, error) {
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
	case state.Get("error").Kind() > ljson.Null:
		return jsonrpc.Split(jsonrpc.Encode(response.ID, ljson.NewObject(ljson.M("error", state.Get("error"))))), nil
	case state.Get("result").Kind() > ljson.Null:
		return jsonrpc.Split(jsonrpc.Encode(response.ID, jsonrpc.Success(state.Get("result")))), nil
	default:
		return response, fmt.Errorf("the task ended as %s, %w", state.Get("status").Str(), errNoResult)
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
	late := fmt.Errorf("%w with the end of the task within %s", ErrTimeout, c.timeout)
	// The margin is for a poll that is due just as the time is up.
	deadline := time.Now().Add(c.timeout + c.timeout/20)
	ctx, cancel := context.WithDeadlineCause(ctx, deadline, fmt.Errorf("%w; raise --timeout", late))
	defer cancel()
	pause := c.pause(task, defaultPoll)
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
		if pause = c.pause(response.Result, pause); pause > time.Until(deadline) {
			return response, fmt.Errorf("%w, and asks for %s between polls; raise --timeout", late, pause)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return response, context.Cause(ctx)
		}
	}
}

// pause returns the one that a state of a task asks for, or else the former.
func (c *Client) pause(state ljson.Value, former time.Duration) time.Duration {
	if c.wire.options.Offline {
		return time.Millisecond
	}
	if ms, ok := state.Get("pollIntervalMs").Int(); ok {
		return max(shortestPoll, time.Duration(min(ms, math.MaxInt32))*time.Millisecond)
	}
	return former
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
