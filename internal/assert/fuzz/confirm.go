package fuzz

import (
	"context"
	"errors"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/normalize"
)

// investigate turns each suspect into a finding, or into a note if it does not repeat.
func (r *run) investigate(ctx context.Context) error {
	for i, s := range r.suspects {
		r.show(i, len(r.suspects), "shrinking "+s.rule+" in "+s.last().tool.Name)
		c := &inquiry{run: r, ctx: ctx, suspect: s}
		switch confirmed := c.confirm(); {
		case errors.Is(c.err, errGone) && ctx.Err() == nil:
			return r.reportUnconfirmed(r.suspects[i:], c)
		case c.err != nil:
			r.noteUnconfirmed(r.suspects...)
			return c.err
		case confirmed:
			r.report(c)
		default:
			r.note("not reported, since it did not repeat: %s", r.spell(s))
		}
	}
	return nil
}

func (r *run) spell(s *suspect) string {
	return "the call of " + s.last().tool.Name + " with " + r.quote(r.scrubbed(s.last()).Get("arguments").String()) + " " + s.message
}

// noteUnconfirmed tells what a run that ends early has seen.
func (r *run) noteUnconfirmed(suspects ...*suspect) {
	for _, s := range suspects {
		r.note("seen before the run ended: %s", r.spell(s))
	}
}

// reportUnconfirmed is for a server that has gone for good, as one at a URL does with its
// first crash. That crash is a finding as it stands.
func (r *run) reportUnconfirmed(left []*suspect, c *inquiry) error {
	last := left[len(left)-1]
	if c.steps != nil && c.found.cost > 0 { // it died of this one's repeat
		last = left[0]
	} else if last.cost == 0 {
		r.noteUnconfirmed(r.suspects...)
		return c.err
	}
	r.noteUnconfirmed(slices.DeleteFunc(slices.Clone(left), func(s *suspect) bool { return s == last })...)
	r.note("the run ended early: %v", c.err)
	r.report(&inquiry{run: r, suspect: last, steps: append(last.last().prerequisites(), last.last()), found: last.fault,
		caveat: "the server did not come back, so the call is neither shrunk nor confirmed"})
	return nil
}

// inquiry is the work on one suspect.
type inquiry struct {
	*run
	ctx     context.Context
	suspect *suspect
	// steps are the smallest calls so far that show the fault, and found is how they did.
	steps []*step
	found fault
	// fresh says that each trial gets a connection of its own, and confirmed that steps had one.
	fresh, confirmed bool
	// trials and cost count against the limits of shrinking.
	trials, cost int
	caveat       string
	err          error
}

// confirm looks for calls that show the fault on a fresh connection, and shrinks them. It
// first takes the fault to need no earlier call, so that trials can share a connection.
func (c *inquiry) confirm() bool {
	history := c.suspect.history
	last := history[len(history)-1]
	alone := func(st *step) []*step { return append(st.prerequisites(), st) }
	if c.shows(alone(last)) {
		c.shrink()
		if c.fresh = true; c.confirmed || c.shows(c.steps) {
			return true
		}
	}
	ofTool := slices.DeleteFunc(slices.Clone(history), func(st *step) bool { return st.tool != last.tool && !slices.Contains(last.needs, st) })
	candidates := [][]*step{alone(last), ofTool, history}
	if c.suspect.rule == ruleCrash && len(history) > 1 { // the call before may have been the cause
		candidates = slices.Insert(candidates, 1, alone(history[len(history)-2]))
	}
	c.fresh, c.steps = true, nil
	if !slices.ContainsFunc(slices.CompactFunc(candidates, slices.Equal), c.shows) {
		return false
	}
	c.shrink()
	return true
}

// shows makes the calls, and keeps them if the last one has the fault.
func (c *inquiry) shows(steps []*step) bool {
	if c.err != nil {
		return false
	}
	if c.fresh {
		c.server.disconnect()
	}
	fresh := c.server.client == nil
	if fresh {
		c.cost++
	}
	c.trials++
	repeated, faults, err := c.repeat(steps)
	if c.err = err; err == nil && repeated != nil && c.suspect.rule == ruleCrash && !slices.ContainsFunc(faults, func(f fault) bool { return f.cost > 0 }) {
		faults = c.server.afterwards(c.ctx)
	}
	for _, f := range faults {
		c.cost += max(0, 2*(f.cost-1)) // a hang twice over, or shrinking one would take minutes
		if c.isSought(f) {
			c.steps, c.found, c.confirmed = repeated, f, fresh
			return true
		}
	}
	return false
}

// isSought takes any crash for the first repeat of one, since in the search its stderr
// may have held an earlier call's trace.
func (c *inquiry) isSought(f fault) bool {
	if c.steps != nil {
		return f.same(c.found)
	}
	return f.same(c.suspect.fault) || f.rule == ruleCrash && c.suspect.rule == ruleCrash
}

// repeat makes calls again, with the handles that the server gives now. It returns them
// with their answers, and the faults of the last; or nothing, if it could not get that far.
func (c *inquiry) repeat(steps []*step) (repeated []*step, faults []fault, err error) {
	var messages []ljson.Value
	for _, st := range steps {
		messages = append(messages, st.request(), answerOrEmpty(st))
	}
	aligner, copies := c.newAligner(messages, normalize.Facts{Places: c.Normalizer.Places()}), map[*step]*step{}
	for i, st := range steps {
		if inDoubt(aligner, st.tool, st.request()) {
			return nil, nil, nil
		}
		again := &step{tool: st.tool, args: aligner.Carry(st.request()).Get("params", "arguments")}
		for _, need := range st.needs {
			if copies[need] != nil {
				again.needs = append(again.needs, copies[need])
			}
		}
		aligner.AlignRequest(st.request(), st.request())
		faults, err = c.server.call(c.ctx, again)
		if c.cost += again.slowness; errors.Is(err, errUnmarked) {
			return nil, nil, nil
		} else if err != nil || c.server.client == nil && i < len(steps)-1 {
			return nil, nil, err
		}
		if repeated, copies[st] = append(repeated, again), again; i < len(steps)-1 {
			aligner.Align(answerOrEmpty(st), answerOrEmpty(again))
		}
	}
	return repeated, faults, nil
}

func answerOrEmpty(st *step) ljson.Value {
	if st.answer.Exists() {
		return st.answer
	}
	return jsonrpc.Success(ljson.NewObject())
}
