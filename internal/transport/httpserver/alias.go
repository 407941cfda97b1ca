package httpserver

import (
	"bytes"
	"strconv"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// maxRetired is how many progress tokens of abandoned calls are remembered.
const maxRetired = 4096

// aliases names the calls of many clients apart on one connection. Every id is
// replaced and never used again, so a late answer finds no other call. A progress
// token is replaced only if it is taken, since a server may quote it in a result.
type aliases struct {
	last    int64
	retired map[string]bool // tokens that the server may still be reporting on
}

func (a *aliases) assign(c *call, byToken map[string]*call) {
	a.last++
	c.id = ljson.NewInt(a.last)
	for n := 0; c.token.Exists(); n++ {
		if key := jsonrpc.IDKey(c.token); byToken[key] == nil && !a.retired[key] {
			break
		}
		c.token = ljson.NewString("mcpreel-" + c.id.String() + "-" + strconv.Itoa(n))
	}
}

func (a *aliases) retire(token ljson.Value) {
	if !token.Exists() {
		return
	}
	if a.retired == nil || len(a.retired) >= maxRetired {
		a.retired = map[string]bool{}
	}
	a.retired[jsonrpc.IDKey(token)] = true
}

// aliased returns the POST as the server is to see it. calls are its requests, in
// order.
func aliased(p *post, calls []*call) *post {
	out, parts := &post{batch: p.batch}, []ljson.Value(nil)
	for _, m := range p.messages {
		if m.IsRequest() {
			c := calls[0]
			calls, m.ID, m.Raw = calls[1:], c.id, m.Raw.With("id", c.id)
			if !bytes.Equal(c.token, progressToken(m.Params)) {
				m = jsonrpc.Split(m.Raw.WithAt([]string{"params", "_meta", revision.MetaProgressToken}, c.token))
			}
		}
		out.messages, parts = append(out.messages, m), append(parts, m.Raw)
	}
	if out.frame = oneLine(parts[0]); p.batch {
		out.frame = oneLine(ljson.NewArray(parts...))
	}
	return out
}

// restore puts the client's own id and progress token back into a message.
func restore(c *call, m jsonrpc.Message) ljson.Value {
	out := m.Raw
	swap := func(value ljson.Value, keys ...string) {
		if out.Get(keys...).Exists() {
			out = out.WithAt(keys, value)
		}
	}
	switch {
	case m.IsResponse():
		switch quirk := jsonrpc.IDQuirk(c.id, m.ID); {
		case quirk == jsonrpc.RetypedID && c.request.ID.Kind() == ljson.Number:
			out = out.With("id", jsonrpc.Retyped(c.request.ID))
		case quirk == "", quirk == jsonrpc.RetypedID:
			out = out.With("id", c.request.ID)
		}
		if c.request.Method == revision.Listen {
			swap(c.request.ID, "result", "_meta", revision.MetaSubscriptionID)
		}
	case m.Method == revision.Progress && c.token.Exists():
		swap(progressToken(c.request.Params), "params", revision.MetaProgressToken)
	case m.Method == revision.Cancelled && c.request.Method == revision.Listen:
		swap(c.request.ID, "params", "requestId")
		fallthrough
	default:
		swap(c.request.ID, "params", "_meta", revision.MetaSubscriptionID)
	}
	return out
}
