package replay

import (
	"bytes"
	"os"
	"slices"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/recording/calllog"
)

// Some clients start a server for each call. Their test's read, write and read are then
// three sessions of one name, and a new process cannot tell by its own call which of the
// reads is due. The test's call log can.

// resume reorders the sessions of c by how far the calls in the test's log have come.
// Among sessions that fit alike, a replay takes the last. That becomes the one after the
// session reached; before it come the reached one and those behind it, the nearest last.
func (o Options) resume(c *cassette.Cassette) error {
	log, err := os.ReadFile(o.Calls.Path)
	if err != nil {
		return err
	}
	var others []*cassette.Session
	p := progress{reached: -1, made: map[*cassette.Exchange]bool{}}
	for _, s := range c.Sessions {
		if s.Name == o.Replay.Session && slices.ContainsFunc(s.Exchanges, func(e *cassette.Exchange) bool { return e.Tool() != "" }) {
			p.sessions = append(p.sessions, s)
		} else {
			others = append(others, s)
		}
	}
	for line := range bytes.Lines(log) {
		call, _ := ljson.Parse(line) // another process may be in the middle of a line
		if call.Get("server").Str() == o.Calls.Server && call.Get("tool").Exists() {
			p.advance(call)
		}
	}
	c.Sessions = others
	for _, i := range slices.Backward(p.likeliest()) {
		c.Sessions = append(c.Sessions, p.sessions[i])
	}
	return nil
}

// progress is how far a test has come in the sessions that it recorded.
type progress struct {
	sessions []*cassette.Session
	// reached is the latest session that has answered, or -1.
	reached int
	made    map[*cassette.Exchange]bool
}

// likeliest returns the sessions' indexes, from the likeliest for a new connection.
func (p *progress) likeliest() (order []int) {
	next := min(p.reached+1, len(p.sessions)-1)
	for i := next; i >= 0; i-- {
		order = append(order, i)
	}
	for i := next + 1; i < len(p.sessions); i++ {
		order = append(order, i)
	}
	return order
}

// advance takes a line of the call log.
func (p *progress) advance(call ljson.Value) {
	match := call.Get("match").Str()
	if match == calllog.Miss || match == calllog.Stub || match == calllog.Synthetic {
		return
	}
	// In a call that matched loosely, only the tool is sure to be as recorded.
	fits := func(e *cassette.Exchange) bool {
		arguments := e.Params().Get("arguments")
		if arguments.Kind() <= ljson.Null {
			arguments = ljson.Value(`{}`)
		}
		return e.Tool() == call.Get("tool").Str() && (match != calllog.Exact || ljson.Equal(arguments, call.Get("arguments")))
	}
	if p.reached >= 0 && p.take(p.reached, func(e *cassette.Exchange) bool { return !p.made[e] && fits(e) }) {
		return // the same connection went on
	}
	for _, i := range p.likeliest() {
		if p.take(i, fits) {
			return
		}
	}
}

// take marks the first exchange of a session that fits, and reports whether there is one.
func (p *progress) take(session int, fits func(*cassette.Exchange) bool) bool {
	exchanges := p.sessions[session].Exchanges
	at := slices.IndexFunc(exchanges, fits)
	if at >= 0 {
		p.made[exchanges[at]], p.reached = true, max(p.reached, session)
	}
	return at >= 0
}
