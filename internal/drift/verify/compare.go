package verify

import (
	"bytes"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/schema"
)

// compare adds the findings of one step. If no response came, failure says why.
func (s *session) compare(st *step, params ljson.Value, response jsonrpc.Message, failure error) {
	n := s.Normalizer
	request, _ := n.Scrub(st.first.Request)
	stored := &cassette.Exchange{Request: request, Response: st.answer()}
	fresh := &cassette.Exchange{Request: request}
	switch {
	case failure == nil:
		fresh.Response = s.inStoredTerms(st, response.Body())
	case stored.Failed():
		fresh.Outcome = cassette.Unanswered
	default:
		fresh.Response = jsonrpc.Failure(jsonrpc.CodeUnanswered, n.ScrubText(failure.Error()), nil)
	}
	stored.Response, _ = n.Scrub(stored.Response) // the cassette may be older than today's rules
	for _, f := range append(diff.AnswersUnder(s.recordedTools(), stored, fresh, n, s.aligner), s.unstructured(st, fresh)...) {
		f.File, f.Line = s.placeOf(st, f.Path)
		if skipped := s.gaps.neighbour(st); skipped != "" && f.Level == finding.Error && failure == nil && fresh.Failed() && s.wellFormed(st, params) {
			f.Level, f.Hint = finding.Warning, afterSkipped(skipped)
		}
		if skipped := s.gaps.behind(st); skipped != "" && slices.Contains(stateRules, f.Rule) {
			f.Level, f.Hint = finding.Info, afterSkipped(skipped)
		}
		if gone := s.aligner.Gone(st.first.Request); gone != nil && failure == nil && fresh.Failed() && f.Level == finding.Error {
			f.Level, f.Hint = finding.Warning, placeAdvice(gone[0])
		}
		s.add(f)
	}
}

// stateRules are the warnings that a skipped write is enough to cause.
var stateRules = []string{"answer-became-success", "answer-emptied", "answer-state-changed"}

func afterSkipped(call string) string {
	return "the server may not have changed, since the recording has this after " + call
}

// unstructured reports a result without structuredContent from a tool that has
// gained an outputSchema. The answer may be as recorded, and yet clients now fail.
func (s *session) unstructured(st *step, fresh *cassette.Exchange) []finding.Finding {
	name, result := st.first.Tool(), fresh.Result()
	was, recorded := s.recordedTools().Find(name)
	is, _ := s.tools.Find(name)
	if !recorded || was.Definition.Get("outputSchema").Kind() > ljson.Null || is.Definition.Get("outputSchema").Kind() <= ljson.Null ||
		fresh.Failed() || !result.Get("content").Exists() || result.Get("structuredContent").Exists() {
		return nil
	}
	f := finding.Finding{Rule: "answer-unstructured", Level: finding.Error, Category: finding.Behaviour, Kind: finding.Tool, Name: name,
		Path: "/result/structuredContent", Message: "the tool now has an outputSchema, and its result lacks structuredContent, so SDK clients fail the call"}
	f.Identify()
	return []finding.Finding{f}
}

// inStoredTerms returns a live response as the recording would hold it: scrubbed,
// and with the recorded ids, times and placeholders.
func (s *session) inStoredTerms(st *step, live ljson.Value) ljson.Value {
	n, stored := s.Normalizer, st.answer()
	n.Scrub(live) // its secrets are learned before any is hidden
	if bytes.Contains(stored, []byte("redacted:")) {
		recorded := map[string]ljson.Value{}
		ljson.Walk(stored, func(path ljson.Path, v ljson.Value) bool {
			if strings.Contains(v.Str(), "<redacted:") {
				recorded[path.Pointer()] = v
			}
			return true
		})
		live = ljson.Rewrite(live, func(path ljson.Path, v ljson.Value) ljson.Value {
			if was := recorded[path.Pointer()]; was.Exists() && v.Kind() < ljson.Array {
				return s.bind(was, v)
			}
			return nil
		})
	}
	st.live, _ = n.Scrub(live)
	return s.aligner.Align(stored, st.live)
}

// bind returns the stored text if the live one differs only at its placeholders
// and volatile values, and then remembers what the placeholders stand for.
func (s *session) bind(stored, live ljson.Value) ljson.Value {
	n := s.Normalizer
	was, is := jsonrpc.Success(stored), jsonrpc.Success(live)
	bindings, ok := n.Match(was, is)
	if !ok {
		scrubbed, _ := n.Scrub(is)
		s.aligner.Align(was, scrubbed) // for the ids in it
		if bindings, ok = n.Match(n.MaskTimes(s.aligner.Carry(was)), n.MaskTimes(is)); !ok {
			return nil
		}
	}
	s.issued.Merge(bindings)
	return stored
}

// placeOf returns the file and line of the nearest value to a finding's path.
func (s *session) placeOf(st *step, pointer string) (file string, line int) {
	for ; pointer != ""; pointer = pointer[:max(0, strings.LastIndexByte(pointer, '/'))] {
		if file, line := s.cassette.Locate(s.File, ljson.AtPointer(st.answer(), strings.ReplaceAll(pointer, "/*", "/0"))); line > 0 {
			return file, line
		}
	}
	return s.cassette.Locate(s.File, st.first.Request)
}

// wellFormed reports whether the live server has no reason but its state to refuse
// a request.
func (s *session) wellFormed(st *step, params ljson.Value) bool {
	if st.first.Tool() == "" || !s.tools.Known {
		return true
	}
	tool, listed := s.tools.Find(st.first.Tool())
	input, err := schema.Compile(tool.Definition.Get("inputSchema"), schema.Options{})
	arguments := params.Get("arguments")
	if arguments.Len() == 0 {
		arguments = ljson.NewObject()
	}
	return listed && (err != nil || input.Validate(arguments) == nil)
}
