package verify

import (
	"cmp"
	"strings"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/normalize"
)

// step is one thing that the recorded client asked for, with all the exchanges
// that it took: input_required rounds, and the polls of a task.
type step struct {
	first *cassette.Exchange
	// last is the last round, whose response may announce a task.
	last *cassette.Exchange
	// outcome is the response that the task ended with, if it was recorded.
	outcome   ljson.Value
	questions []question
}

// question is a request of the server's, and the client's reply.
type question struct{ ask, reply ljson.Value }

// setup reports whether the step only prepares the connection for later ones.
func (s *step) setup() bool { return s.first.Method() == revision.SetLevel }

// subject names what the step is about.
func (s *step) subject() string {
	if tool := s.first.Tool(); tool != "" {
		return tool
	}
	params := s.first.Params()
	return strings.TrimSpace(s.first.Method() + " " + cmp.Or(params.Get("name").Str(), params.Get("uri").Str()))
}

// answer returns the recorded response that the client was waiting for.
func (s *step) answer() ljson.Value {
	if s.outcome.Exists() {
		return s.outcome
	}
	return s.last.Response
}

// planner folds a session's exchanges into steps.
type planner struct {
	n       *normalize.Normalizer
	steps   []*step
	waiting map[string][]*step // for a further round, by the key of their first
	tasks   map[string]*step
	asked   map[*step]ljson.Value // the inputRequests that are open
}

func plan(session *cassette.Session, n *normalize.Normalizer) []*step {
	p := planner{n: n, waiting: map[string][]*step{}, tasks: map[string]*step{}, asked: map[*step]ljson.Value{}}
	for _, e := range session.Exchanges {
		switch method := e.Method(); {
		case revision.IsHandshake(method), revision.IsListing(method), method == revision.Ping, method == revision.Listen:
			// The client makes its own handshake, and catalogs are for diff.
		case strings.HasPrefix(method, "tasks/"):
			p.poll(e)
		default:
			p.round(e)
		}
	}
	return p.steps
}

func (p *planner) round(e *cassette.Exchange) {
	key := p.n.Key(e.Request.With("params", firstRound(e.Params())))
	s := &step{first: e}
	if waiting := p.waiting[key]; len(waiting) > 0 && ljson.HasAny(e.Params(), "inputResponses", "requestState") {
		s, p.waiting[key] = waiting[0], waiting[1:]
		p.replies(s, e)
	} else {
		p.steps = append(p.steps, s)
	}
	s.last, s.questions = e, append(s.questions, questionsIn(e.During, e.After)...)
	if revision.NeedsInput(e.Result()) {
		p.waiting[key], p.asked[s] = append(p.waiting[key], s), e.Result().Get("inputRequests")
	} else if task := client.TaskOf(e.Result()); task.Exists() {
		p.tasks[task.Get("taskId").Str()] = s
	}
}

func firstRound(params ljson.Value) ljson.Value {
	return params.Without("inputResponses", "requestState")
}

func (p *planner) poll(e *cassette.Exchange) {
	s := p.tasks[e.Params().Get("taskId").Str()]
	if s == nil || !e.Answered() {
		return
	}
	s.questions = append(s.questions, questionsIn(e.During, e.After)...)
	switch state := e.Result(); {
	case e.Method() == revision.TaskResult:
		s.outcome = e.Response
	case e.Method() == revision.UpdateTask:
		p.replies(s, e)
	case state.Get("inputRequests").Exists():
		p.asked[s] = state.Get("inputRequests")
	case ljson.HasAny(state, "result", "error"):
		s.outcome = state // which reads as a response
	}
}

// replies pairs the inputResponses of e with the questions that s has open.
func (p *planner) replies(s *step, e *cassette.Exchange) {
	for key, ask := range p.asked[s].Members() {
		if reply := e.Params().Get("inputResponses", key); reply.Exists() {
			s.questions = append(s.questions, question{ask, jsonrpc.Success(reply)})
		}
	}
}

func questionsIn(lists ...[]cassette.Event) (questions []question) {
	for _, events := range lists {
		for _, event := range events {
			if event.Reply.Exists() {
				questions = append(questions, question{event.Ask, event.Reply})
			}
		}
	}
	return questions
}

// capabilities returns those that the recorded client declared.
func capabilities(session *cassette.Session) ljson.Value {
	declared := ljson.Value(nil)
	for _, e := range session.Exchanges {
		if e.Method() == revision.Initialize {
			return e.Params().Get("capabilities")
		}
		if !declared.Exists() {
			declared = e.Params().Get("_meta", revision.MetaClientCapabilities)
		}
	}
	return declared
}
