package verify

import (
	"slices"
	"sync"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/normalize"
)

// answers replies to the server's questions as the recorded client did. The
// client calls it from a goroutine of its own.
type answers struct {
	n *normalize.Normalizer

	mu sync.Mutex
	// open are the questions of the running step that have not come yet.
	open []cassette.Event
	// others are all of the session's, by key: a recording cannot always tell which
	// of two overlapping calls a question belonged to.
	others map[string]ljson.Value
	roots  ljson.Value
}

// newAnswers also returns the marks that keep the session's roots from being sent.
// carry gives a reply today's folders.
func newAnswers(session *cassette.Session, n *normalize.Normalizer, carry func(ljson.Value) ljson.Value) (a *answers, missing []string) {
	a = &answers{n: n, others: map[string]ljson.Value{}}
	all := slices.Clone(session.Before)
	for _, e := range session.Exchanges {
		all = append(append(all, e.During...), e.After...)
	}
	for _, q := range all {
		if !q.Reply.Exists() {
			continue
		}
		reply, unbound := n.Restore(carry(q.Reply))
		switch {
		case q.Ask.Get("method").Is(revision.ListRoots) && !a.roots.Exists():
			if a.roots = reply; unbound != nil {
				return nil, unbound
			}
		case unbound == nil && !a.others[n.Key(q.Ask)].Exists():
			a.others[n.Key(q.Ask)] = reply
		}
	}
	return a, nil
}

// expect sets the questions of the next step, whose replies are fit to send.
func (a *answers) expect(questions []cassette.Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.open = questions
}

// reply returns nothing for a question that the recording has no reply to, which
// the client then declines.
func (a *answers) reply(ask ljson.Value) ljson.Value {
	a.mu.Lock()
	defer a.mu.Unlock()
	i := slices.IndexFunc(a.open, func(q cassette.Event) bool {
		_, same := a.n.Match(q.Ask, ask)
		return same
	})
	if other := a.others[a.n.Key(ask)]; i < 0 && other.Exists() {
		return other
	}
	if i < 0 { // its wording may hold an id or a time
		i = slices.IndexFunc(a.open, func(q cassette.Event) bool { return ljson.Equal(q.Ask.Get("method"), ask.Get("method")) })
	}
	switch {
	case i >= 0:
		reply := a.open[i].Reply
		a.open = slices.Delete(a.open, i, i+1)
		return reply
	case ask.Get("method").Is(revision.ListRoots):
		return a.roots
	}
	return nil
}
