package proxy

import (
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/calllog"
	"github.com/mcpreel/mcpreel/internal/recording/journal"
)

// Call is a client's call of a tool, with its secrets removed.
type Call struct {
	Tool string
	// Arguments are {} if the client sent none.
	Arguments cassette.JSON
	// Match says where the answer came from. It is the step of matching that found a
	// recording: "exact", "default", "bound", "ignored" or "nearest". Or else it is
	// "stub", "synthetic" (made up, or a fault), "live" or "miss".
	Match string
	// Failed is set if the answer was an error or had isError, or if none came.
	Failed bool
}

// callWatch finds the tool calls among a session's entries, for RecordOptions.Called.
// The lock of the session's file guards it.
type callWatch struct {
	recorder *Recorder
	rounds   calllog.Rounds
	open     []openCall
}

type openCall struct {
	stream      int64
	id, request ljson.Value
}

func (r *Recorder) watchCalls() *callWatch {
	if r.options.Called == nil {
		return nil
	}
	return &callWatch{recorder: r, rounds: calllog.Rounds{Called: func(c calllog.Call) { r.options.Called(Call(c)) }}}
}

// see takes an entry that has been scrubbed.
func (w *callWatch) see(e *journal.Entry) {
	switch m := jsonrpc.Split(e.Value); {
	case e.Kind == journal.End:
		for len(w.open) > 0 {
			w.end(0, nil)
		}
		w.rounds.Close()
	case turnsAway(e): // the client will send it again, if at all
		w.open = slices.DeleteFunc(w.open, func(c openCall) bool { return c.stream == e.Stream && (e.Stream != 0 || ljson.Equal(c.id, e.For)) })
	case e.Kind == journal.Client && m.Method == revision.CallTool && m.IsRequest():
		w.open = append(w.open, openCall{e.Stream, slices.Clone(m.ID), slices.Clone(e.Value)})
	case e.Kind == journal.Client && m.Method == revision.Cancelled:
		w.end(w.find(e.Stream, m.Params.Get("requestId")), nil)
	case e.Kind == journal.Server && m.IsResponse() && e.For.Exists():
		w.end(w.find(e.Stream, e.For), e.Value)
	case e.Kind == journal.Server && m.IsResponse():
		w.end(w.find(e.Stream, m.ID), e.Value)
	}
}

// turnsAway reports whether an entry says that a request never reached the server's tools.
func turnsAway(e *journal.Entry) bool {
	if e.Kind != journal.Status {
		return e.Kind == journal.Refused
	}
	status, _ := e.Value.Get("status").Int()
	return revision.SendsAgain(int(status))
}

// find returns the place of the open call with an id, or -1. Clients may share ids, so
// one of the same stream comes first.
func (w *callWatch) find(stream int64, id ljson.Value) int {
	hasID := func(c openCall) bool { return ljson.Equal(c.id, id) || ljson.Equal(c.id, jsonrpc.Retyped(id)) }
	if i := slices.IndexFunc(w.open, func(c openCall) bool { return c.stream == stream && hasID(c) }); i >= 0 {
		return i
	}
	return slices.IndexFunc(w.open, hasID)
}

func (w *callWatch) end(i int, response ljson.Value) {
	if i < 0 {
		return
	}
	request, _ := w.recorder.options.Normalizer.Scrub(w.open[i].request) // the answer may have shown a secret in it
	w.open = slices.Delete(w.open, i, i+1)
	w.rounds.Ended(request.Get("params"), response, calllog.Live)
}
