package replay

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/subject"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/calllog"
	"github.com/mcpreel/mcpreel/proxy/replay/internal/wording"
)

// This file is the last step of matching, Options.Nearest. It puts a call into the words
// of a recorded one, and leaves all else to the stricter steps: the call must then match
// by those, and state and order choose its answer as ever.

// tieMargin is how much more alike the best recording must be than the second.
const tieMargin = 0.05

// rewording is a live request in the words of a recording.
type rewording struct {
	wording.Rewording
	request   jsonrpc.Message
	recording *recording
}

// find looks the request up by every step that is allowed.
func (r *request) find() match {
	r.reworded = nil
	m := r.conn.find(r.Message)
	if m.queues != nil || !r.mayBeReworded() {
		return m
	}
	if best := r.rewordings(); len(best) == 1 {
		m, r.reworded = r.conn.find(best[0].request), best[0].request.Raw
		m.step = calllog.Nearest
	}
	return m
}

func (r *request) mayBeReworded() bool {
	return r.conn.server.options.Nearest && r.Method == revision.CallTool
}

// asMatched returns the request in the form that found its recordings.
func (r *request) asMatched() ljson.Value {
	if r.reworded.Exists() {
		return r.reworded
	}
	return r.Raw
}

func (r *request) rewordAs(t *recording) rewording {
	o := r.conn.server.offer()
	tool := wording.Tool{Inputs: o.inputs[t.Tool()], Reads: o.readOnly[t.Tool()] || subject.SeemsToRead(t.Tool(), o.tools[t.Tool()])}
	w := tool.Reword(t.Params().Get("arguments"), r.Params.Get("arguments"))
	return rewording{w, withParams(r.Message, r.Params.With("arguments", w.Arguments)), t}
}

// rewordings returns the one that is most like the request, and any that tie with it.
func (r *request) rewordings() (found []rewording) {
	x := r.conn.server.index()
	entries := x.bySubject[subjectOf(r.Method, r.Params)]
	tried := map[string]bool{string(r.Params.Get("arguments").Canonical()): true}
	for _, e := range entries {
		w := r.rewordAs(e.queues[0].recordings[0])
		if key := string(w.Arguments.Canonical()); !tried[key] {
			tried[key] = true
			// A text that rules leave out may be reworded in many ways, to the same end.
			m := r.conn.find(w.request)
			if slices.ContainsFunc(m.queues, func(k *queue) bool { return k.recordings[0].family == w.recording.family }) {
				found = append(found, w)
			} else {
				delete(tried, key)
			}
		}
	}
	if len(found) == 0 {
		return nil
	}
	slices.SortStableFunc(found, func(a, b rewording) int { return cmp.Compare(b.Likeness, a.Likeness) })
	best := found[0]
	return slices.DeleteFunc(found, func(w rewording) bool {
		return w.recording != best.recording && (w.Likeness < best.Likeness-tieMargin || w.recording.family == best.recording.family)
	})
}

// tellOfRewording says that the request gets the answer of t, which has other words.
func (r *request) tellOfRewording(t *recording) {
	s := r.conn.server
	f := s.finding(RuleNearest, r.Raw, t.Request, fmt.Sprintf("took %s for the nearest recording, %s%s", s.spell(r.Raw), s.spell(t.Request), s.where(t.Request)), "")
	f.Level = finding.Info
	s.report(f)
}

// whyNotReworded completes the message of a miss whose nearest recording is t.
func (r *request) whyNotReworded(t *recording) string {
	s := r.conn.server
	if !r.mayBeReworded() || !r.Params.Get("name").Is(t.Tool()) {
		return ""
	}
	if tied := r.rewordings(); len(tied) > 1 {
		return fmt.Sprintf("; --match nearest cannot choose between %s and %s", s.spell(tied[0].recording.Request), s.spell(tied[1].recording.Request))
	}
	if refusal := r.rewordAs(t).Refusal; refusal != nil {
		// Its words may be parts of a secret, which only the whole request shows.
		shown := &request{Message: jsonrpc.Split(s.scrub(r.Raw)), playback: r.playback}
		if refusal = shown.rewordAs(t).Refusal; refusal != nil {
			return "; --match nearest does not take it: " + refusal.Error()
		}
	}
	return "; --match nearest allows only for other words in a text"
}
