package verify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpreel/mcpreel/internal/check/subject"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/normalize"
)

// A recorded handle, such as ISS-1042, may today be somebody else's. So a request gets
// what the live server issued in its place, and a write is not sent while that is in doubt.

func (r *run) newAligner(steps []*step, places map[string]string) *normalize.Aligner {
	return r.Normalizer.NewAligner(normalize.Recordings{
		From: time.Now(),
		Stored: func(yield func(ljson.Value) bool) {
			for _, st := range steps {
				if !yield(st.first.Request) || !yield(st.answer()) {
					return
				}
			}
		},
		StoredFacts: normalize.Facts{Places: places, Learned: r.learned},
		FreshFacts:  normalize.Facts{Places: r.Normalizer.Places()},
		Places:      r.Places,
		Writes:      r.makes,
	})
}

// makes reports whether the things in a request's answer may be of its own making.
func (r *run) makes(request ljson.Value) bool {
	name := request.Get("params", "name").Str()
	tool, _ := r.recordedTools().Find(name)
	return request.Get("method").Is(revision.CallTool) && !subject.SeemsToRead(name, tool.Definition)
}

// link finds the handles that a session has from an earlier one, and drops the lists of
// resources that issue none.
func (r *run) link(sessions []*session) {
	for _, recorded := range r.cassette.Sessions {
		r.learned = append(r.learned, recorded.Facts.Learned...)
	}
	position := map[*byte]int{}
	for i, st := range r.steps {
		position[&st.first.Request[0]] = i
	}
	all, issuers := r.newAligner(r.steps, nil), map[*step]bool{}
	for _, s := range sessions {
		own, first := r.newAligner(s.steps, s.recorded.Facts.Places), position[&s.steps[0].first.Request[0]]
		for _, st := range s.steps {
			known := own.Handles(st.first.Request)
			for _, h := range known {
				issuers[r.steps[position[&h.Issuer[0]]]] = true
			}
			for _, h := range all.Handles(st.first.Request) {
				at := position[&h.Issuer[0]]
				if at < first && !slices.Contains(s.earlier, r.steps[at]) && !slices.ContainsFunc(known, func(k normalize.Handle) bool { return k.Value == h.Value }) {
					s.earlier, issuers[r.steps[at]] = append(s.earlier, r.steps[at]), true
				}
			}
		}
		slices.SortFunc(s.earlier, func(a, b *step) int { return position[&a.first.Request[0]] - position[&b.first.Request[0]] })
	}
	for _, s := range sessions {
		s.steps = slices.DeleteFunc(s.steps, func(st *step) bool { return st.first.Method() == revision.ListResources && !issuers[st] })
		r.total += len(s.steps)
	}
}

// doubt says why a step's handles or ports keep it from being sent, or is "".
func (s *session) doubt(st *step) string {
	tool, _ := s.tools.Find(st.first.Tool())
	if !s.tools.Known {
		tool, _ = s.recordedTools().Find(st.first.Tool())
	}
	writes := !tool.ReadOnly() && !slices.Contains(readingMethods, st.first.Method())
	for _, h := range s.aligner.Handles(st.first.Request) {
		issuer := term.SafeLine(cmp.Or(h.Issuer.Get("params", "name").Str(), h.Issuer.Get("method").Str()))
		switch {
		case !writes && !s.makes(h.Issuer):
		case !h.Answered:
			return fmt.Sprintf("it needs an id from %s, which was skipped", issuer)
		case h.Fresh == "" || writes && !h.Sure:
			return fmt.Sprintf("it holds %s, and the answer of %s does not show what that is now; it may be another's, so it is not sent", term.SafeLine(h.Value), issuer)
		}
	}
	for _, place := range s.aligner.Gone(st.first.Request) {
		if writes && strings.HasPrefix(place, ":") { // another program may listen there now
			return placeAdvice(place)
		}
	}
	return ""
}

func placeAdvice(place string) string {
	if port, ok := strings.CutPrefix(place, ":"); ok {
		return fmt.Sprintf("port %s was the recorded run's own; name today's with --place %[1]s=PORT", port)
	}
	return fmt.Sprintf("the folder %s was the recorded run's own; name today's with %s", place, term.Command("--place", place+"=FOLDER"))
}
