package replay

import (
	"cmp"
	"fmt"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/subject"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/calllog"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// The rules of replay's findings.
const (
	ruleMiss           = "replay-miss"
	ruleUnanswered     = "replay-unanswered"
	ruleUntranslatable = "replay-untranslatable"
	ruleUnused         = "replay-unused"
	ruleOutOfOrder     = "replay-out-of-order"
	ruleTooOften       = "replay-too-often"
	ruleForwarded      = "replay-forwarded"
	ruleGuess          = "replay-guess"
)

// RuleNearest is the rule of the note that a call was matched by Options.Nearest.
const RuleNearest = "replay-nearest"

// maxSpelled is how many characters of a value a message shows.
const maxSpelled = 300

// problem is a request that replay cannot answer: a finding for the user, and an
// error for the client.
type problem struct {
	finding.Finding
	code int64
	// message, if set, is a server's own wording of the error.
	message string
	data    ljson.Value
}

func (p problem) body() ljson.Value {
	return jsonrpc.Failure(cmp.Or(p.code, jsonrpc.CodeMiss), cmp.Or(p.message, "mcpreel: "+p.Message+"; "+p.Hint), p.data)
}

// miss hands the request to the real server, if there is one to hand it to.
func (r *request) miss(p problem) {
	if r.conn.server.options.Missing != nil && (r.recording == nil || r.recording.live == nil) {
		r.forward()
		return
	}
	r.giveUp(p)
}

func (r *request) giveUp(p problem) {
	if r.recording != nil && r.recording.live != nil {
		r.recording.live.cancel()
	}
	r.source = calllog.Miss
	r.conn.server.report(p.Finding)
	r.respond(p.body())
}

func (s *Server) report(f finding.Finding) {
	if s.options.Report != nil {
		s.reporting.Lock()
		defer s.reporting.Unlock()
		s.options.Report(f)
	}
}

// finding describes a request, and points at a place in the cassette, if any.
func (s *Server) finding(rule string, request, place ljson.Value, message, hint string) finding.Finding {
	request = s.scrub(request)
	m := jsonrpc.Split(request)
	kind, name := subject.Request(m.Method, m.Params)
	if m.Method == revision.Subscribe {
		kind, name = finding.Resource, m.Params.Get("uri").Str()
	}
	f := finding.Finding{
		Rule: rule, Level: finding.Error, Category: finding.Replay, Kind: kind, Name: name,
		Message: message, Hint: hint,
	}
	f.File, f.Line = s.cassette.Locate(s.options.Path, place)
	f.Identify(s.options.Normalizer.Key(request))
	return f
}

// scrub takes the secrets out of what a client sent, before it is shown.
func (s *Server) scrub(message ljson.Value) ljson.Value {
	scrubbed, _ := s.options.Normalizer.Scrub(message)
	return scrubbed
}

// spell writes a request on one line, with no secret and no protocol _meta.
func (s *Server) spell(request ljson.Value) string {
	m := jsonrpc.Split(s.scrub(request))
	params := m.Params.Without("_meta")
	if params.Len() == 0 {
		return m.Method
	}
	return m.Method + " " + clip(params)
}

func clip(v ljson.Value) string {
	if !v.Exists() {
		return "nothing"
	}
	return term.Clip(v.String(), maxSpelled)
}

// where names the place of a recorded value, for the middle of a message.
func (s *Server) where(v ljson.Value) string {
	if file, line := s.cassette.Locate(s.name(), v); line > 0 {
		return fmt.Sprintf(" (%s:%d)", file, line)
	}
	return ""
}

func (s *Server) name() string { return cmp.Or(s.options.Path, "the cassette") }

func (s *Server) recordHint() string {
	return cmp.Or(s.options.RecordHint, "record it, or add it with --record-missing")
}

func (r *request) untranslatable(cause error) problem {
	s, t := r.conn.server, r.recording
	message := fmt.Sprintf("%s was recorded in %s%s and cannot be translated: %v",
		s.spell(r.Raw), cmp.Or(t.spoken(), "a legacy revision"), s.where(t.Request), cause)
	return problem{Finding: s.finding(ruleUntranslatable, r.Raw, t.Request, message, "record it with this client")}
}

func (r *request) neverAnswered() problem {
	s, t := r.conn.server, r.recording
	why, hint := "the session ended first", "record it again, or replay with --as-recorded to hang as the server did"
	switch {
	case t.Outcome == cassette.Omitted:
		why, hint = "the answer was too large to record", "make the call return less, and record it again"
	case t.Outcome == cassette.Cancelled:
		why = "the client cancelled it, and this client did not"
	case t.session.End != nil:
		why, hint = "the server "+ending(t.session.End), "record it again, or replay with --as-recorded to disconnect as the server did"
	}
	message := fmt.Sprintf("%s was recorded as unanswered%s: %s", s.spell(r.Raw), s.where(t.Request), why)
	return problem{Finding: s.finding(ruleUnanswered, r.Raw, t.Request, message, hint), code: jsonrpc.CodeUnanswered}
}

func ending(end *cassette.End) string {
	switch {
	case end.Signal != "":
		return "was ended by signal " + end.Signal
	case end.Error != "":
		return "was lost: " + end.Error
	}
	return fmt.Sprintf("exited with status %d", end.Exit)
}
