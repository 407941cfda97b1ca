package replay

import (
	"bytes"
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy/replay/internal/translate"
)

// requests finds the entry of a request. Recorded requests that differ only in
// their placeholders and volatile values share a loose entry, so that they are
// repeats of one another.
type requests struct {
	normalizer *normalize.Normalizer
	byKey      map[string]*entry
	byOutline  map[string]*entry
	// verbatim holds entries by their method and params as recorded. A client
	// mostly spells a request as it did then, which saves working out its key.
	verbatim map[string]*entry
	// loose holds the loose entries, by their numbers in patterns.
	loose    []*entry
	patterns *normalize.Index
	// spelled holds the takes of loose entries by their own keys.
	spelled map[string][]*take
	aliases aliases
}

func newRequests(n *normalize.Normalizer) *requests {
	return &requests{normalizer: n, byKey: map[string]*entry{}, patterns: n.NewIndex()}
}

// add returns the entry for a take, which has no track yet if it is new.
func (x *requests) add(t *take, m jsonrpc.Message) *entry {
	request := x.matchable(m)
	key := x.normalizer.Key(request)
	if bytes.Contains(m.Params, requestStateKey) || bytes.Contains(t.Response, requestStateKey) {
		x.aliases.learn(t, key)
	}
	e := x.byKey[key]
	if e == nil {
		outline := x.normalizer.Outline(request)
		if e = x.byOutline[outline]; e == nil {
			e = &entry{request: t.Request, loose: outline != ""}
			if e.loose {
				x.patterns.Add(request)
				x.loose = append(x.loose, e)
				put(&x.byOutline, outline, e)
			}
		}
		x.byKey[key] = e
	}
	if e.loose {
		put(&x.spelled, key, append(x.spelled[key], t))
	} else if !isRound(m) {
		put(&x.verbatim, string(ljson.AppendCompact(append([]byte(m.Method), ' '), m.Params)), e)
	}
	return e
}

// find returns the entry that answers a live request, or nil. If the entry is
// loose, exact are those of its takes that have the very same key.
func (x *requests) find(m jsonrpc.Message) (e *entry, exact []*take) {
	var buffer [256]byte
	if e = x.verbatim[string(append(append(append(buffer[:0], m.Method...), ' '), m.Params...))]; e != nil {
		return e, nil
	}
	request := x.matchable(m)
	key := x.normalizer.Key(request)
	if e = x.byKey[key]; e != nil || len(x.loose) == 0 {
		return e, x.spelled[key]
	}
	if numbers := x.patterns.Find(request); len(numbers) > 0 {
		return x.loose[numbers[0]], nil
	}
	return nil, nil
}

var requestStateKey, inputResponsesKey = []byte(`"requestState"`), []byte(`"inputResponses"`)

// isRound reports whether a request may continue an input_required result.
func isRound(m jsonrpc.Message) bool {
	return bytes.Contains(m.Params, inputResponsesKey) || bytes.Contains(m.Params, requestStateKey)
}

// matchable returns a request as it is matched: with the alias of its
// requestState, and its inputResponses in the one spelling that all SDKs share.
func (x *requests) matchable(m jsonrpc.Message) ljson.Value {
	if !isRound(m) {
		return m.Raw
	}
	params := m.Params
	if alias := x.aliases.ofState[params.Get("requestState").Str()]; alias.Exists() && params.Get("requestState").Exists() {
		params = params.With("requestState", alias)
	}
	if given := params.Get("inputResponses"); given.Kind() == ljson.Object || given.Kind() == ljson.Null {
		var responses []ljson.Member
		for key, response := range given.Members() {
			responses = append(responses, ljson.M(key, translate.Reply(response)))
		}
		if params = params.Without("inputResponses"); len(responses) > 0 {
			params = params.With("inputResponses", ljson.NewObject(responses...))
		}
	}
	return jsonrpc.Call(m.Method, params)
}

// matchableReply is matchable for a legacy client's reply. Of an error, only the
// fact counts, since SDKs word them differently.
func matchableReply(body ljson.Value) ljson.Value {
	if result := body.Get("result"); result.Exists() {
		return jsonrpc.Success(translate.Reply(result))
	}
	return jsonrpc.Success(ljson.Value(`{"error":true}`))
}

// sameReply reports whether a live reply is the one recorded with e.
func (s *Server) sameReply(e *cassette.Event, live ljson.Value) (normalize.Bindings, bool) {
	if !e.Reply.Exists() {
		return normalize.Bindings{}, false
	}
	return s.options.Normalizer.Match(matchableReply(e.Reply), matchableReply(live))
}

// pick chooses the take of an entry that answers r, and binds its loose places.
// A take that r matches exactly wins over one that needs them.
func (r *request) pick(e *entry, exact []*take) *take {
	t := r.conn.choose(e, r.client)
	if len(exact) > 0 {
		if _, found := slices.BinarySearchFunc(exact, t, compareTakes); !found {
			t = exact[max(slices.IndexFunc(exact, func(t *take) bool { return !r.conn.played[t] }), 0)]
		}
	}
	r.bindTo(t)
	return t
}

func compareTakes(a, b *take) int {
	return slices.Compare([]int{a.script.age, a.at}, []int{b.script.age, b.at})
}

// bindTo notes what r has in the loose places of a take's request.
func (r *request) bindTo(t *take) {
	if t.track.entry.loose {
		x := r.conn.server.index().requests
		b, _ := x.normalizer.Match(x.matchable(jsonrpc.Split(t.Request)), x.matchable(r.Message))
		r.bind(b)
	}
}

// keptBindings is how many requests, at least, have their values put into later
// answers. Each one kept makes every answer a little slower.
const keptBindings = 64

// memory holds the values that a client sent in the place of recorded ones.
type memory struct {
	all    normalize.Bindings
	recent []normalize.Bindings
}

func (m *memory) add(b normalize.Bindings) {
	if len(m.recent) == 2*keptBindings {
		m.all, m.recent = normalize.Bindings{}, slices.Delete(m.recent, 0, keptBindings)
		for _, kept := range m.recent {
			m.all.Merge(kept)
		}
	}
	m.recent = append(m.recent, b)
	m.all.Merge(b)
}

func (s *stage) bind(b normalize.Bindings) {
	s.bindings.Merge(b)
	s.conn.memory.add(b)
}

// fill puts the live client's values into a recorded message: those of this
// request, and else those of earlier ones.
func (s *stage) fill(body ljson.Value) ljson.Value {
	if s.take != nil && s.take.live != nil {
		return body
	}
	all := &s.conn.memory.all
	all.Merge(s.bindings)
	return s.conn.server.options.Normalizer.Expand(body, *all)
}
