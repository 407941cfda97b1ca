package fuzz

import (
	"context"
	"errors"
	"hash/fnv"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// A lost connection costs 1, and so does each quarter of the timeout that a call takes.
// These bound what one parameter and one tool may cost.
const (
	hangCost     = 4
	maxPlaceLoss = 4
	maxToolLoss  = 24
)

// search calls the tools, and gathers the suspects.
func (r *run) search(ctx context.Context) error {
	if err := r.repeatRecorded(ctx); err != nil {
		return err
	}
	// One tool's answer may hold the handle that an earlier tool lacked.
	for progress := true; progress; {
		progress = false
		for i, t := range r.tools {
			if !t.works {
				r.show(i, len(r.tools), t.Name)
				if err := r.findBase(ctx, t); err != nil {
					return err
				}
				progress = progress || t.works
			}
		}
	}
	for i, t := range r.tools {
		if t.base == nil {
			r.note("skipped %s: no valid call can be made up with a harmless address and path; give it one with --from CASSETTE", t.Name)
			r.Result.Tools--
		} else if err := r.vary(ctx, t, i); err != nil {
			return err
		}
	}
	if r.Calls == 0 {
		return errors.New("no call could be made up, so nothing was fuzzed; the lines above say why")
	}
	return nil
}

func (r *run) findBase(ctx context.Context, t *tool) error {
	for _, c := range r.starts(t) {
		st := r.build(t, c)
		if t.works || t.problems(st.args) != nil {
			continue
		}
		if _, err := r.try(ctx, st, nil); err != nil {
			return err
		}
		if t.works = st.succeeded(); t.works || t.base == nil {
			t.base = st
		}
	}
	return nil
}

// vary makes a tool's planned calls, and then random ones.
func (r *run) vary(ctx context.Context, t *tool, position int) error {
	name := fnv.New64a() // so that a tool gets the same calls with and without --tool
	name.Write([]byte(t.Name))
	random := rand.New(rand.NewPCG(r.Seed, name.Sum64()))
	if err := r.reissue(ctx, t.base); err != nil {
		return err
	}
	planned, edits := r.plan(t, random)
	if need := len(t.tried) + len(planned); need > r.Cases {
		r.note("%s: its boundaries take about %d calls, and it got %d; raise --cases", t.Name, need, r.Cases)
	}
	succeeded, own := t.works, len(t.base.recipe.edits)
	for i := 0; i < len(planned)+2*r.Cases && !r.spent(t); i++ {
		var c recipe
		if i < len(planned) {
			c = planned[i]
		} else {
			c = t.mix(edits, random)
		}
		varied := c.edits[min(own, len(c.edits)):]
		st := r.build(t, c)
		if i >= len(planned) && t.problems(st.args) != nil || len(varied) == 1 && varied[0].place.lost >= maxPlaceLoss {
			continue
		}
		r.show(position, len(r.tools), t.Name+", "+term.Count(len(t.tried)+1, "call"))
		cost, err := r.try(ctx, st, varied)
		if err != nil {
			return err
		}
		if cost > 0 && len(varied) == 1 {
			varied[0].place.lost += cost
			edits = slices.DeleteFunc(edits, func(e edit) bool {
				return e.place == varied[0].place && (e.place.lost >= maxPlaceLoss || string(e.value) == string(varied[0].value))
			})
		}
		// A restart may have lost the base's handles, and a write may have used them up.
		if succeeded = succeeded || st.succeeded(); cost > 0 || !t.ReadOnly() && st.succeeded() {
			if err := r.reissue(ctx, t.base); err != nil {
				return err
			}
		}
	}
	if t.lost >= maxToolLoss {
		r.note("%s: stopped after %s, since it so often crashes, hangs or is slow", t.Name, term.Count(len(t.tried), "call"))
	} else if !succeeded {
		r.note("%s: no call succeeded, so little of it was tested; give it a working call with --from CASSETTE, or a folder that it may use with --scratch", t.Name)
	}
	return nil
}

func (r *run) spent(t *tool) bool { return len(t.tried) >= r.Cases || t.lost >= maxToolLoss }

// try sends a made-up call, unless it was sent before or its tool has had enough.
func (r *run) try(ctx context.Context, st *step, varied []edit) (cost int, err error) {
	key := string(st.args.Canonical())
	if st.tool.tried[key] || r.spent(st.tool) {
		return 0, nil
	}
	st.tool.tried[key] = true
	return r.send(ctx, st, varied)
}

// send makes a call of the search, and keeps what is to be learned from it.
func (r *run) send(ctx context.Context, st *step, varied []edit) (cost int, err error) {
	faults, err := r.server.call(ctx, st)
	if errors.Is(err, errUnmarked) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	r.Calls, cost = r.Calls+1, st.slowness
	for _, f := range faults {
		r.suspect(f, varied)
		cost += f.cost
	}
	if st.tool.lost += cost; st.succeeded() {
		r.handles.gather(st)
	}
	return cost, nil
}

// reissue repeats the calls that gave a call its handles.
func (r *run) reissue(ctx context.Context, st *step) error {
	for _, issuer := range st.prerequisites() {
		if issuer.tool.lost < maxToolLoss {
			if _, err := r.send(ctx, r.build(issuer.tool, issuer.recipe), nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// suspect is a fault that has been seen once.
type suspect struct {
	fault
	// history is the calls of its connection, up to the one that showed it.
	history []*step
	// varied are the places at which that call differed from the base.
	varied []*place
}

func (s *suspect) last() *step { return s.history[len(s.history)-1] }

// suspect keeps a fault unless it seems to be a known one. Where nothing else tells two
// crashes or hangs apart, the parameters that set them off do.
func (r *run) suspect(f fault, varied []edit) {
	s := &suspect{fault: f, history: slices.Clip(r.server.history)}
	for _, e := range varied {
		s.varied = append(s.varied, e.place)
	}
	if !slices.ContainsFunc(r.suspects, func(known *suspect) bool {
		return known.last().tool == s.last().tool && known.same(f) && (f.key != "" || known.varied == nil ||
			slices.ContainsFunc(known.varied, func(p *place) bool { return slices.Contains(s.varied, p) }))
	}) {
		r.suspects = append(r.suspects, s)
	}
}

// remember notes the texts of a call.
func (r *run) remember(args ljson.Value) {
	eachScalar(args, func(_ ljson.Path, v ljson.Value) { r.sent[v.Str()] = true })
	r.ScratchCalled = r.ScratchCalled || r.namesScratch(args)
}

func (r *run) namesScratch(args ljson.Value) bool {
	return strings.Contains(string(args), filepath.Base(r.Scratch))
}
