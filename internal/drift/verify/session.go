package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/normalize"
)

// session verifies one recorded session.
type session struct {
	*run
	recorded *cassette.Session
	steps    []*step
	// earlier are the steps of other sessions that issued a handle which this one uses.
	earlier []*step

	client  *client.Client
	tools   catalog.List // as the live server lists them
	stale   bool         // a call may have changed that list
	answers *answers
	aligner *normalize.Aligner
	// issued holds the secrets that the live server gave out where the recorded
	// one gave a placeholder, such as the token of a login.
	issued normalize.Bindings
	gaps   *gaps
}

func (s *session) verify(ctx context.Context) error {
	var missing []string
	s.aligner, s.gaps = s.newAligner(slices.Concat(s.earlier, s.steps), s.recorded.Facts.Places), newGaps()
	for _, st := range s.earlier {
		if st.live.Exists() {
			s.aligner.AlignRequest(st.first.Request, st.first.Request)
			s.aligner.Align(st.answer(), st.live)
		}
	}
	s.answers, missing = newAnswers(s.recorded, s.Normalizer, s.aligner.Carry)
	defer s.disconnect()
	for _, st := range s.steps {
		if s.Progress != nil {
			s.Progress(s.done, s.total, st.subject())
		}
		if s.done++; missing != nil {
			s.skip(st, marksReason(missing))
		} else if err := s.step(ctx, st); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) step(ctx context.Context, st *step) error {
	if s.client == nil {
		if err := s.connect(ctx); err != nil {
			return err
		}
	}
	reason, err := s.refusal(ctx, st)
	if err != nil {
		return err
	}
	var params ljson.Value
	if reason == "" {
		params, reason = s.prepare(st)
	}
	if reason != "" {
		if !st.setup() {
			s.skip(st, reason)
			s.gaps.add(st, reason)
		}
		return nil
	}
	s.aligner.AlignRequest(st.first.Request, st.first.Request)
	response, err := s.send(ctx, st, params)
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted")
	case client.Code(response) == jsonrpc.CodeUnreachable:
		return errors.New(response.Error.Get("message").Str())
	case errors.Is(err, client.ErrTimeout) || errors.Is(err, client.ErrEnded):
		s.disconnect() // the next step starts afresh
	}
	if !st.setup() {
		s.Compared++
		s.compare(st, params, response, err)
	} else if err == nil {
		s.inStoredTerms(st, response.Body())
	}
	return nil
}

// connect speaks as the recorded client did or, if the server has dropped that
// revision, in whichever it offers.
func (s *session) connect(ctx context.Context) (err error) {
	options := client.Options{Protocol: s.recorded.Protocol, Capabilities: capabilities(s.recorded), Timeout: s.Timeout, Answer: s.answers.reply}
	if s.client, err = client.Connect(ctx, s.dial, options); errors.Is(err, client.ErrRefused) && options.Protocol != "" {
		options.Protocol = ""
		s.client, err = client.Connect(ctx, s.dial, options)
	}
	s.stale = true
	return err
}

func (s *session) disconnect() {
	if s.client != nil {
		s.client.Close()
		s.client = nil
	}
}

// readingMethods change nothing on a server that outlasts the connection.
var readingMethods = []string{revision.ListResources, revision.ReadResource, revision.GetPrompt, revision.Complete, revision.Subscribe, revision.Unsubscribe, revision.SetLevel}

// refusal says why a step must not be sent, or is "". The live server's own marks
// decide, since a tool may have turned destructive since it was recorded.
func (s *session) refusal(ctx context.Context, st *step) (reason string, err error) {
	name := st.first.Tool()
	switch {
	case !st.last.Answered() || st.last.Outcome != "":
		return "the recording has no answer to compare with", nil
	case name == "" && !s.AllowWrites && !slices.Contains(readingMethods, st.first.Method()):
		return "an unknown method may write; allow it with " + s.allowance(""), nil
	case name == "":
		return "", nil
	}
	allowed := s.AllowWrites || slices.Contains(s.AllowTools, name)
	// An allowed call needs no mark, only a list that has its schemas.
	if s.stale && (!allowed || !s.tools.Known && s.recordedTools().Known) {
		if s.tools, err = s.client.Tools(ctx); err != nil {
			return "", err
		}
		s.stale = false
	}
	tool, listed := s.tools.Find(name)
	if !listed && s.tools.Known { // it is gone, which the call will show
		tool, _ = s.recordedTools().Find(name)
	}
	if s.stale = s.stale || allowed && !tool.ReadOnly(); allowed || tool.ReadOnly() {
		return "", nil
	}
	return "the server does not mark it read-only; allow it with " + s.allowance(name), nil
}

// allowance spells what lets a call of a tool through, or with "" any other request.
func (s *session) allowance(tool string) string {
	one, all := term.Command("--allow-tool", tool), "--allow-writes"
	if s.InProfile {
		one, all = fmt.Sprintf("`allow-tool: [%q]`", tool), "`allow-writes: true` in the server's profile"
	}
	if tool == "" {
		return all
	}
	return one + " or " + all
}

func (r *run) recordedTools() catalog.List {
	if r.offered == nil {
		r.offered = catalog.Of(r.cassette)
	}
	return r.offered.Tools
}

// prepare returns the params to send, and readies the replies to the server's
// questions. Or else it returns why the step cannot be sent.
func (s *session) prepare(st *step) (params ljson.Value, reason string) {
	if reason := s.doubt(st); reason != "" {
		return nil, reason
	}
	request, missing := s.live(st.first.Request)
	questions := st.Questions()
	for i, q := range questions {
		reply, unbound := s.live(q.Reply)
		questions[i].Reply, missing = reply, append(missing, unbound...)
	}
	if len(missing) > 0 {
		return nil, marksReason(missing)
	}
	s.answers.expect(questions)
	params = request.Get("params").Without("inputResponses", "requestState")
	if meta := params.Get("_meta"); meta.Exists() { // the client describes itself
		params = params.With("_meta", meta.Without(revision.MetaProtocolVersion, revision.MetaClientInfo, revision.MetaClientCapabilities))
	}
	return params, ""
}

// live returns a stored message of the client's as it is to be sent now.
func (s *session) live(stored ljson.Value) (ljson.Value, []string) {
	return s.Normalizer.Restore(s.Normalizer.Expand(s.aligner.Carry(stored), s.issued))
}

// send goes as far as the recorded client did: through the rounds of a call, and
// to the end of its task.
func (s *session) send(ctx context.Context, st *step, params ljson.Value) (jsonrpc.Message, error) {
	ask := s.client.Call
	if revision.NeedsInput(st.last.Result()) || len(st.Questions()) == 0 && st.first == st.last {
		ask = s.client.Send
	}
	response, err := ask(ctx, st.first.Method(), params)
	task := revision.TaskOf(response.Result)
	switch recordedTask := revision.TaskOf(st.last.Result()).Exists(); {
	case err != nil || !task.Exists():
		return response, err
	case recordedTask && !st.Answer().Exists(): // the recorded client cancelled it, or left
		s.client.Send(ctx, revision.CancelTask, ljson.NewObject(ljson.M("taskId", task.Get("taskId"))))
		return response, nil
	case recordedTask:
		s.aligner.Align(st.last.Response, response.Body())
	}
	return s.client.Follow(ctx, task)
}
