package fuzz

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// step is one call.
type step struct {
	tool   *tool
	args   ljson.Value
	recipe recipe
	// needs are the earlier calls that issued its handles.
	needs []*step
	// answer is the body of its response, once there is one.
	answer ljson.Value
	// slowness is what the wait for that cost, where a whole timeout is hangCost.
	slowness int
}

func (s *step) params() ljson.Value {
	return ljson.NewObject(ljson.M("name", ljson.NewString(s.tool.Name)), ljson.M("arguments", s.args))
}

func (s *step) request() ljson.Value { return jsonrpc.Call(revision.CallTool, s.params()) }

func (s *step) succeeded() bool {
	return s.answer.Get("result").Kind() == ljson.Object && !s.answer.Get("result", "isError").True()
}

// maxPrerequisites ends a chain in which each call needs the one before, as pages do.
const maxPrerequisites = 8

// prerequisites returns the calls that s needs, and those that they need, oldest first.
func (s *step) prerequisites() (all []*step) {
	visits := 0
	var visit func(*step)
	visit = func(st *step) {
		for _, need := range st.needs {
			if !slices.Contains(all, need) && visits < maxPrerequisites {
				visits++
				visit(need)
				all = append(all, need)
			}
		}
	}
	visit(s)
	return all
}

var (
	errGone     = errors.New("the server did not come back")
	errUnmarked = errors.New("the tool is no longer marked read-only")
	errGarbled  = errors.New("the answer is no JSON-RPC message")
)

// server is the connection, which is opened again whenever it is lost.
type server struct {
	*run
	dial   link.Dialer
	client *client.Client
	listed catalog.List
	stale  bool // a write may have changed that list
	// history is the calls of the newest connection.
	history []*step

	mu sync.Mutex
	// noise and status are of the open call: its first line that is no message, and the
	// HTTP status of a refusal. abort ends the wait for it.
	noise  []byte
	status int
	abort  context.CancelCauseFunc
}

func (s *server) connect(ctx context.Context) (err error) {
	s.Stderr.take()
	watched := func(ctx context.Context, receive link.Receiver) (link.Conn, error) {
		return s.dial(ctx, func(frame link.Frame) {
			s.watch(frame)
			receive(frame)
		})
	}
	first := s.Result.Protocol == ""
	options := client.Options{Protocol: s.Result.Protocol, Timeout: max(s.Timeout, client.DefaultTimeout)}
	if first {
		options.Protocol = s.Options.Protocol
	}
	if s.client, err = client.Connect(ctx, watched, options); err == nil {
		s.history, s.stale, s.Result.Protocol = nil, false, s.client.Protocol()
		s.listed, err = s.client.Tools(ctx)
	}
	if err == nil {
		return nil
	}
	s.disconnect()
	if said := headline(s.Stderr.take()); said != "" {
		err = fmt.Errorf("%w. Its stderr says: %s", err, term.SafeLine(said))
	}
	if !first {
		err = fmt.Errorf("%w: %w", errGone, err)
	}
	return err
}

func (s *server) disconnect() {
	if s.client != nil {
		s.client.Close()
		s.client = nil
	}
}

// watch notes what the client does not pass on.
func (s *server) watch(frame link.Frame) {
	_, _, err := jsonrpc.Parse(frame.Data)
	s.mu.Lock()
	defer s.mu.Unlock()
	if frame.Refused {
		s.status = frame.Status
	}
	if err == nil || s.abort == nil {
		return
	}
	if bytes.Contains(frame.Data, []byte(`"jsonrpc"`)) && bytes.Contains(frame.Data, []byte(`"id"`)) && bytes.HasPrefix(frame.Data, []byte("{")) {
		s.noise = frame.Data
		s.abort(errGarbled)
	} else if s.noise == nil {
		s.noise = frame.Data
	}
}

// outcome is all that came of a request.
type outcome struct {
	response jsonrpc.Message
	err      error
	noise    []byte
	status   int
}

// call sends a step, sets its answer, and returns what is wrong with that. An error
// means that it could not be put to the server.
func (s *server) call(ctx context.Context, st *step) (_ []fault, err error) {
	if s.client == nil {
		err = s.connect(ctx)
	}
	if err == nil && !s.allowed(st.tool.Name) {
		err = s.checkMark(ctx, st.tool)
	}
	if err != nil {
		return nil, err
	}
	s.remember(st.args)
	s.history, s.stale = append(s.history, st), s.stale || !st.tool.ReadOnly()
	s.Stderr.take()
	began := time.Now()
	o := s.observe(ctx, func(ctx context.Context, c *client.Client) (jsonrpc.Message, error) {
		return c.CallTool(ctx, st.tool.Definition, st.params())
	})
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case o.err == nil:
		st.answer, st.slowness = o.response.Body(), int(hangCost*time.Since(began)/s.Timeout)
	case slices.Contains([]int{http.StatusUnauthorized, http.StatusTooManyRequests, http.StatusServiceUnavailable}, o.status):
		return nil, fmt.Errorf("%w; fuzz a test instance that takes every call", o.err)
	}
	return s.judge(st, o), nil
}

// checkMark goes by the live list, since a write may have turned another tool destructive.
func (s *server) checkMark(ctx context.Context, t *tool) (err error) {
	if s.stale {
		if s.listed, err = s.client.Tools(ctx); err != nil {
			s.disconnect()
			if err = s.connect(ctx); err != nil {
				return err
			}
		}
		s.stale = false
	}
	if live, _ := s.listed.Find(t.Name); !live.ReadOnly() {
		s.note("skipped calls of %s: the server no longer lists it as read-only", t.Name)
		return errUnmarked
	}
	return nil
}

// observe makes a request, and drops the connection if no answer comes.
func (s *server) observe(ctx context.Context, request func(context.Context, *client.Client) (jsonrpc.Message, error)) (o outcome) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	s.mu.Lock()
	s.noise, s.status, s.abort = nil, 0, abort
	s.mu.Unlock()
	o.response, o.err = request(ctx, s.client.WithTimeout(s.Timeout))
	s.mu.Lock()
	o.noise, o.status, s.abort = s.noise, s.status, nil
	s.mu.Unlock()
	if errors.Is(o.err, client.ErrTimeout) || errors.Is(o.err, client.ErrEnded) || errors.Is(o.err, client.ErrUnreachable) || errors.Is(o.err, errGarbled) {
		s.disconnect()
	}
	return o
}

// afterwards returns the crash of a server that has ended since its last answer.
func (s *server) afterwards(ctx context.Context) []fault {
	if s.client == nil {
		return nil
	}
	o := s.observe(ctx, func(ctx context.Context, c *client.Client) (jsonrpc.Message, error) {
		return c.Send(ctx, revision.Ping, nil) // an error is an answer too
	})
	if !errors.Is(o.err, client.ErrEnded) {
		return nil
	}
	f := s.crash(o)
	f.late, f.message = true, "is answered, and then "+f.message
	return []fault{f}
}

// Stderr keeps the end of what a server has written during one call.
type Stderr struct {
	mu   sync.Mutex
	text []byte
}

const maxStderr = 64 << 10

func (e *Stderr) Write(p []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.text = append(e.text, p...)
	e.text = e.text[max(0, len(e.text)-maxStderr):]
	return len(p), nil
}

// take returns the text, and forgets it.
func (e *Stderr) take() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	text := strings.TrimSpace(string(e.text))
	e.text = nil
	return text
}
