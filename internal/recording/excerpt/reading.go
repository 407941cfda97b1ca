package excerpt

import (
	"bytes"
	"fmt"
	"iter"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/reel"
)

// Reading applies a filter to a stored cassette. Of a folder it holds one session
// at a time, and reads them again for each pass.
type Reading struct {
	Filter Filter
	// Outline has every session and exchange in its place. Handshakes and listings
	// keep their messages; any other exchange has only its method and tool.
	Outline *cassette.Cassette
	// Picked counts the sessions that the filter leaves something of.
	Picked int
	// Err is set if a later pass could not read what the first one could.
	Err error

	sessions iter.Seq2[*cassette.Session, error]
}

// Read goes through the cassette at path, and checks that the filter applies to it.
func (f Filter) Read(path string) (*Reading, error) {
	sessions := cassette.Scan(path)
	if !reel.Is(path) {
		c, err := cassette.Open(path) // once, since it may be a pipe
		if err != nil {
			return nil, err
		}
		sessions = sessionsOf(c)
	}
	r := f.read(sessions)
	if r.Err != nil {
		return nil, r.Err
	}
	if err := f.Check(r.Outline); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

// Over applies the filter to a cassette in memory.
func (f Filter) Over(c *cassette.Cassette) *Reading { return f.read(sessionsOf(c)) }

func sessionsOf(c *cassette.Cassette) iter.Seq2[*cassette.Session, error] {
	return func(yield func(*cassette.Session, error) bool) {
		for _, s := range c.All() {
			if !yield(s, nil) {
				return
			}
		}
	}
}

func (f Filter) read(sessions iter.Seq2[*cassette.Session, error]) *Reading {
	r := &Reading{Filter: f, Outline: &cassette.Cassette{}, sessions: sessions}
	o := outliner{messages: map[string]ljson.Value{}, calls: map[bareCall]*cassette.Exchange{}}
	for s, picked := range r.judged {
		if r.Outline.Sessions = append(r.Outline.Sessions, o.session(s.Session)); picked {
			r.Picked++
		}
	}
	return r
}

// judged yields every session, and whether the filter leaves something of it.
func (r *Reading) judged(yield func(Session, bool) bool) {
	number, before := 0, 0
	for s, err := range r.sessions {
		if err != nil {
			r.Err = err
			return
		}
		if number++; !yield(r.Filter.Pick(s, number, before)) {
			return
		}
		before += len(s.Exchanges)
	}
}

// All yields every session, whatever the filter.
func (r *Reading) All(yield func(*cassette.Session) bool) {
	for s := range r.judged {
		if !yield(s.Session) {
			return
		}
	}
}

// Sessions yields those that the filter leaves something of.
func (r *Reading) Sessions(yield func(Session) bool) {
	for s, picked := range r.judged {
		if picked && !yield(s) {
			return
		}
	}
}

// outliner keeps one copy of what many sessions have.
type outliner struct {
	messages map[string]ljson.Value
	calls    map[bareCall]*cassette.Exchange
}

type bareCall struct {
	method, tool string
	timed        bool
}

func (o outliner) session(s *cassette.Session) *cassette.Session {
	out := &cassette.Session{Name: s.Name, Snapshot: s.Snapshot, Model: s.Model, Protocol: s.Protocol, Exchanges: make([]*cassette.Exchange, len(s.Exchanges))}
	for i, e := range s.Exchanges {
		call := bareCall{e.Method(), e.Tool(), !e.At.IsZero()}
		if revision.IsHandshake(call.method) || revision.IsListing(call.method) {
			out.Exchanges[i] = &cassette.Exchange{Request: o.message(e.Request), Response: o.message(e.Response), Outcome: e.Outcome, At: e.At}
			continue
		}
		if o.calls[call] == nil {
			o.calls[call] = &cassette.Exchange{Request: jsonrpc.Call(call.method, ljson.NewObject(ljson.M("name", ljson.Optional(call.tool)))), At: e.At}
		}
		out.Exchanges[i] = o.calls[call]
	}
	return out
}

func (o outliner) message(v ljson.Value) ljson.Value {
	kept, known := o.messages[string(v)]
	if !known {
		kept = bytes.Clone(v)
		o.messages[string(v)] = kept
	}
	return kept
}
