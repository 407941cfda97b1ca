package show

import (
	"cmp"
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/recording/excerpt"
	"github.com/mcpreel/mcpreel/internal/recording/turn"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// askedOf is asked for an exchange of either kind of session.
func askedOf(s excerpt.Session, e excerpt.Exchange) (subject, detail string) {
	if s.Model {
		return brief(turn.Model(e.Request)), ""
	}
	return asked(e.Method(), e.Params())
}

// modelAnswered is answered for a model's turn.
func modelAnswered(s excerpt.Session, e excerpt.Exchange) string {
	what, cut := "", ""
	if code := e.Response.Get("error", "code"); code.Exists() {
		what = joinSome(": ", "HTTP "+briefJSON(code), oneLine(turn.Complaint(e.Response), errorWidth))
	} else if calls := turn.Only(turn.Call, turn.Reply(e.Response)); len(calls) > 0 {
		what = term.Count(len(calls), "tool call")
	}
	if by := turn.CutBy(e.Response); by != "" {
		cut = "broken off by the " + brief(by)
	}
	return cmp.Or(joinSome(": ", outcome(s, e), cut, what), "answer")
}

// said returns what a model's turn adds to its conversation: the prompts and tool results
// that the turn before did not have, and the reply.
func said(s *cassette.Session, index int) []turn.Part {
	if !s.Model {
		return nil
	}
	e := s.Exchanges[index]
	prompt, known := turn.Prompt(e.Params()), 0
	if index > 0 {
		before := s.Exchanges[index-1]
		earlier := slices.Concat(turn.Prompt(before.Params()), turn.Reply(before.Response))
		// A framework may write a call's arguments again in its own way.
		same := func(a, b turn.Part) bool { return a.Label() == b.Label() && (a.Kind == turn.Call || a.Text == b.Text) }
		for known < min(len(prompt), len(earlier)) && same(prompt[known], earlier[known]) {
			known++
		}
	}
	return append(prompt[known:], turn.Reply(e.Response)...)
}

func (t *timeline) conversation(parts []turn.Part) {
	for _, part := range parts {
		t.line(eventIndent, words(t.style.Dim(string(part.Kind)), t.style.Bold(term.SafeLine(brief(part.Tool))), term.SafeLine(oneLine(part.Text, errorWidth/2))))
	}
}
