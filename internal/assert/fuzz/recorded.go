package fuzz

import (
	"context"
	"maps"
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/check/subject"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/normalize"
)

// newAligner returns what carries the handles of earlier requests and answers into a
// repeat of them, as verify does.
func (r *run) newAligner(messages []ljson.Value, facts normalize.Facts) *normalize.Aligner {
	return r.Normalizer.NewAligner(normalize.Recordings{
		Stored: slices.Values(messages), StoredFacts: facts, FreshFacts: normalize.Facts{Places: r.Normalizer.Places()},
		Writes: func(request ljson.Value) bool {
			name := request.Get("params", "name").Str()
			listed, _ := r.server.listed.Find(name)
			return request.Get("method").Is(revision.CallTool) && !subject.SeemsToRead(name, listed.Definition)
		},
	})
}

// inDoubt reports whether a request is a write with a handle that may now be another's.
func inDoubt(a *normalize.Aligner, t *tool, request ljson.Value) bool {
	return !t.ReadOnly() && slices.ContainsFunc(a.Handles(request), func(h normalize.Handle) bool { return !h.Answered || h.Fresh == "" || !h.Sure })
}

// repeatRecorded sends the recorded calls of the chosen tools. The first of a tool that
// succeeds is its base.
func (r *run) repeatRecorded(ctx context.Context) error {
	for _, c := range r.From {
		var calls []*cassette.Call
		var messages []ljson.Value
		facts := normalize.Facts{Places: map[string]string{}}
		for _, session := range c.Sessions {
			maps.Copy(facts.Places, session.Facts.Places)
			for _, call := range session.Calls() {
				if call.Answer().Exists() {
					calls, messages = append(calls, call), append(messages, call.Rounds[0].Request, call.Answer())
				}
			}
		}
		aligner := r.newAligner(messages, facts)
		for _, call := range calls {
			if err := r.repeatOne(ctx, aligner, call); err != nil {
				return err
			}
		}
	}
	if r.From != nil && r.Calls == 0 {
		r.note("--from gave no call that could be sent, so every call is made up")
	}
	return nil
}

func (r *run) repeatOne(ctx context.Context, aligner *normalize.Aligner, call *cassette.Call) error {
	stored, t := call.Rounds[0].Request, r.tool(call.Rounds[0].Tool())
	if t == nil || len(t.recorded) >= r.Cases || r.spent(t) {
		return nil
	}
	request, marks := r.Normalizer.Restore(aligner.Carry(stored))
	switch {
	case len(marks) > 0:
		r.note("skipped a recorded call of %s: it holds %s; give its value with --secret-env or --var", t.Name, marks[0])
		return nil
	case inDoubt(aligner, t, stored):
		r.note("skipped a recorded call of %s: it writes, and holds an id that may now be another's", t.Name)
		return nil
	case !t.ReadOnly() && aligner.Gone(stored) != nil:
		r.note("skipped a recorded call of %s: it writes, and holds a folder or port of the recorded run", t.Name)
		return nil
	}
	args := request.Get("params", "arguments")
	if args.Kind() != ljson.Object {
		args = ljson.NewObject()
	}
	r.fence.trust(t, args)
	st := &step{tool: t, args: args, recipe: recipe{start: args, fed: r.handles.madeIn(t, args)}, needs: r.handles.issuers(t, args)}
	aligner.AlignRequest(stored, stored)
	if _, err := r.send(ctx, st, nil); err != nil || !st.answer.Exists() {
		return err
	}
	scrubbed, _ := r.Normalizer.Scrub(st.answer)
	aligner.Align(call.Answer(), scrubbed)
	if st.succeeded() && t.problems(args) == nil {
		if t.recorded = append(t.recorded, st); !t.works {
			t.base, t.works = st, true
		}
	}
	return nil
}
