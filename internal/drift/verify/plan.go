package verify

import (
	"cmp"
	"strings"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/listed"
)

// step is a recorded call that is to be made again.
type step struct {
	*cassette.Call
	// first and last are rounds. The response of the last may announce a task.
	first, last *cassette.Exchange
	// live is the server's answer, scrubbed, once there is one.
	live ljson.Value
}

// setup reports whether the step only prepares the connection for later ones.
func (s *step) setup() bool {
	return s.first.Method() == revision.SetLevel || s.first.Method() == revision.ListResources
}

// subject names what the step is about.
func (s *step) subject() string {
	if tool := s.first.Tool(); tool != "" {
		return tool
	}
	params := s.first.Params()
	return strings.TrimSpace(s.first.Method() + " " + cmp.Or(params.Get("name").Str(), params.Get("uri").Str()))
}

// answer returns the call's answer, or else the response at which the recorded
// client left it.
func (s *step) answer() ljson.Value {
	if answer := s.Answer(); answer.Exists() {
		return answer
	}
	return s.last.Response
}

// plan returns the calls of a session that are to be made again. The client makes
// its own handshake and follows its own tasks, and catalogs are for diff. A list of
// resources may give out handles, though.
func plan(session *cassette.Session) (steps []*step) {
	for _, call := range session.Calls() {
		if listed.IsSnapshotRead(session, call.Rounds[0]) {
			continue
		}
		method := call.Rounds[0].Method()
		if !revision.IsHandshake(method) && (!revision.IsListing(method) || method == revision.ListResources) && method != revision.Ping && method != revision.Listen && !strings.HasPrefix(method, "tasks/") {
			steps = append(steps, &step{Call: call, first: call.Rounds[0], last: call.Rounds[len(call.Rounds)-1]})
		}
	}
	return steps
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
