package replay

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/calllog"
	"github.com/mcpreel/mcpreel/proxy/replay/internal/translate"
)

// This file plays the rounds of input_required: as recorded, to a legacy client
// as requests, and from a legacy recording's requests to a modern client.

const (
	// maxRounds is how many rounds one request of a legacy client may take.
	maxRounds = 100
	// statePrefix begins each requestState of our own.
	statePrefix = "mcpreel."
)

// aliases holds, for each recorded requestState, the first one that was issued
// at the same point of the same dialogue. A server may issue a new state on every
// call, and a client can only echo the one that it was played, whichever recorded
// reply it then gives. So retries are matched under that first state.
type aliases struct {
	ofState map[string]ljson.Value
	// ofPoint is keyed by a request and the questions that it was answered with.
	ofPoint map[string]ljson.Value
}

// learn notes the states in an exchange, whose request has the given key.
func (a *aliases) learn(t *recording, key string) {
	if sent := t.Params().Get("requestState"); sent.Exists() && a.ofState[sent.Str()] == nil {
		put(&a.ofState, sent.Str(), sent) // never issued, so it stands for itself
	}
	result := t.Result()
	state := result.Get("requestState")
	if !revision.NeedsInput(result) || !state.Exists() || a.ofState[state.Str()] != nil {
		return
	}
	point := key + string(result.Get("inputRequests").Canonical())
	if a.ofPoint[point] == nil {
		put(&a.ofPoint, point, state)
	}
	put(&a.ofState, state.Str(), a.ofPoint[point])
}

func withParams(m jsonrpc.Message, params ljson.Value) jsonrpc.Message {
	m.Params, m.Raw = params, jsonrpc.Call(m.Method, params)
	return m
}

// gather puts the inputRequests of a result to a legacy client, one at a time,
// and then retries the request for it.
func (r *request) gather(result ljson.Value) {
	if r.round++; r.round > maxRounds {
		r.miss(r.untranslatable(fmt.Errorf("the server still required input after %d rounds", maxRounds)))
		return
	}
	var asks []ljson.Member
	for key, ask := range result.Get("inputRequests").Members() {
		body, err := r.route().Ask(ask, key)
		if needs := translate.Capability(ask.Get("method").Str()); err == nil && needs != "" && !r.client.has(needs) {
			err = fmt.Errorf("it asks for %s, a capability that this client did not declare", needs)
		}
		if err != nil {
			r.miss(r.untranslatable(err))
			return
		}
		asks = append(asks, ljson.M(key, body))
	}
	r.gatherNext(asks, nil, result.Get("requestState"))
}

func (r *request) gatherNext(asks []ljson.Member, responses, state ljson.Value) {
	if len(asks) == 0 {
		r.playFollowUp()
		r.Message, r.recording = withParams(r.Message, r.Params.With("inputResponses", responses).With("requestState", state)), nil
		r.lookUp()
		return
	}
	r.await(asks[0].Value, func(reply ljson.Value) {
		if !reply.Get("result").Exists() {
			r.miss(r.untranslatable(fmt.Errorf("the client answered %s with an error, which inputResponses cannot carry", asks[0].Value.Get("method").Str())))
			return
		}
		r.gatherNext(asks[1:], responses.With(asks[0].Key, reply.Get("result")), state)
	})
}

// suspension is a recording that has stopped before the event next, for a modern
// client to answer the one before.
type suspension struct {
	recording *recording
	next      int
}

// states holds the requestStates of our own. A suspension has one state however
// often it is played, so their number is bounded by the cassette.
type states struct {
	names       map[suspension]string
	suspensions map[string]suspension
}

// suspend answers a modern request with the question that a legacy server asked
// in the middle of it.
func (r *request) suspend(ask ljson.Value) {
	method := ask.Get("method").Str()
	if !revision.TakesInput(r.Method) {
		r.miss(r.untranslatable(fmt.Errorf("revision %s allows no %s during %s", r.client.revision, method, r.Method)))
		return
	}
	if needs := translate.Capability(method); !r.client.has(needs) {
		p := r.untranslatable(fmt.Errorf("it asks for %s, a capability that this client did not declare", needs))
		p.code = jsonrpc.CodeMissingCapability
		p.data = ljson.Value(nil).WithAt([]string{"requiredCapabilities", needs}, ljson.Value(`{}`))
		r.miss(p)
		return
	}
	s, at := r.conn.server, suspension{r.recording, r.next}
	s.mu.Lock()
	state := s.states.names[at]
	if state == "" {
		state = statePrefix + rand.Text()
		put(&s.states.names, at, state)
		put(&s.states.suspensions, state, at)
	}
	s.mu.Unlock()
	if r.recording.live != nil {
		r.recording.live.follower = nil
	}
	r.compose(ljson.NewObject(
		ljson.M("resultType", ljson.Value(`"input_required"`)),
		ljson.M("inputRequests", ljson.NewObject(ljson.M(at.key(), ask))),
		ljson.M("requestState", ljson.NewString(state))))
}

// key names the suspension's question in inputRequests.
func (s suspension) key() string { return "input-" + strconv.Itoa(s.next) }

// resume continues a suspended recording, and reports whether the request has a
// requestState of our own.
func (r *request) resume() bool {
	state := r.Params.Get("requestState").Str()
	if !strings.HasPrefix(state, statePrefix) {
		return false
	}
	s := r.conn.server
	if s.index().aliases.ofState[state] != nil {
		return false // the cassette was recorded from a replay
	}
	s.mu.Lock()
	at, valid := s.states.suspensions[state]
	s.mu.Unlock()
	responses := r.Params.Get("inputResponses")
	r.Message = withParams(r.Message, r.Params.Without("inputResponses", "requestState"))
	if valid && at.recording.live != nil {
		valid, r.source = at.recording.live.upstream.position == r.conn.position, calllog.Live
	} else if valid {
		m := r.find()
		r.queues = m.queues
		valid = slices.ContainsFunc(r.queues, func(t *queue) bool { return t == at.recording.queue || t == at.recording.loose })
		if valid {
			r.source = stepOf(m, at.recording)
			r.bindTo(at.recording)
		}
	}
	if !valid {
		r.fail(jsonrpc.CodeInvalidParams, "mcpreel: invalid requestState: it was not issued for this request, or not by this process")
		return true
	}
	r.recording, r.next, r.clock, r.repeat = at.recording, at.next, at.recording.During[at.next-1].Offset, r.conn.played[at.recording]
	if response := responses.Get(at.key()); response.Exists() {
		r.replied(jsonrpc.Success(response))
	} else {
		r.next-- // ask again
		r.play()
	}
	return true
}
