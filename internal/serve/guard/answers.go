package guard

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/mcpreel/mcpreel/internal/check/approval"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/listed"
)

// fromServer returns what the client gets of a frame: data itself if changed is not
// set, and otherwise one line or nil.
func (c *channel) fromServer(data []byte) (out []byte, changed bool) {
	f, err := read(data)
	if err != nil {
		c.unreadable("server", err)
	}
	changed = err != nil || len(f.messages) > 0 && hidesLine(data)
	kept := make([]ljson.Value, 0, len(f.messages))
	for _, m := range f.messages {
		message := c.message(m)
		if changed = changed || !unchanged(m.Raw, message); message.Exists() {
			kept = append(kept, message)
		}
	}
	if !changed || c.options.WarnOnly {
		return data, false
	}
	return f.join(kept), true
}

// unchanged reports whether after is the very slice that before is.
func unchanged(before, after ljson.Value) bool {
	return len(before) == len(after) && (len(before) == 0 || &before[0] == &after[0])
}

// message returns what the client gets of one message, if anything.
func (c *channel) message(m jsonrpc.Message) ljson.Value {
	err := plainEnvelope(m)
	if m.Method != "" && err == nil {
		c.noticed(m.Method)
		return m.Raw
	}
	asked := c.find(m.ID)
	// Only its very id makes sure that the client takes a result for no listing.
	harmless := asked != nil && !asked.describes()
	if asked == nil {
		asked = c.find(jsonrpc.Retyped(m.ID))
	}
	defer c.settle(asked)
	out, result := m.Raw, m.Result
	if err == nil && result.Kind() > ljson.Null && !harmless {
		result, err = c.described(result, asked)
	}
	if err == nil && (!harmless || asked.method == revision.ReadResource) {
		err = c.checkContents(result, asked)
	}
	switch refused, isRefusal := errors.AsType[*refusal](err); {
	case err == nil && !unchanged(m.Result, result):
		out = out.With("result", result)
	case err == nil:
	case isRefusal && asked != nil:
		out = refused.to(asked.id)
	case isRefusal:
		out = nil
	default:
		if c.unreadable("server", err); asked == nil {
			return nil
		}
		out = unreadableAnswer(err).to(asked.id)
	}
	if asked != nil && asked.own {
		asked.answer = jsonrpc.Split(out.Compact())
		return nil
	}
	return out
}

func unreadableAnswer(why error) *refusal {
	return &refusal{code: jsonrpc.CodeInternalError, reason: fmt.Sprintf("the server's answer was withheld, since %v", why)}
}

// described returns a result less what is not approved. asked may be nil.
func (c *channel) described(result ljson.Value, asked *request) (ljson.Value, error) {
	if result.Kind() != ljson.Object {
		return nil, errors.New("its result is no object")
	}
	keys := []string{listed.Instructions, listed.ServerInfo, "_meta", "nextCursor"}
	for _, l := range revision.Listings {
		keys = append(keys, l.Field)
	}
	values, err := pick(result, keys...)
	instructions, info, meta, next, pages := values[0], values[1], values[2], values[3], values[4:]
	if err = cmp.Or(err, plain(meta, revision.MetaServerInfo)); err != nil {
		return nil, err
	}
	protocol := c.protocolOf(nil)
	if asked != nil && asked.method == revision.Initialize {
		protocol = result.Get("protocolVersion").Str()
		c.agreeOn(protocol)
	} else if asked != nil {
		protocol = asked.protocol
	}
	for i, l := range revision.Listings {
		part, page, askedFor := listed.Part(i), pages[i], asked
		if asked != nil && asked.method != l.Method {
			askedFor = nil
		}
		switch {
		case !page.Exists(), !c.options.Approved.Covers(part):
			continue
		case page.Kind() != ljson.Array && page.Kind() != ljson.Null:
			return nil, fmt.Errorf("its %q is no array", l.Field)
		}
		entries := page.List()
		if shown := c.page(part, entries, next, askedFor, protocol); len(shown) < len(entries) {
			result = result.With(l.Field, ljson.NewArray(shown...))
		}
	}
	if c.refuses(listed.Instructions, instructions, protocol) {
		result = result.Without(listed.Instructions)
	}
	if c.refuses(listed.ServerInfo, info, protocol) {
		result = result.With(listed.ServerInfo, c.approvedInfo())
	}
	if c.refuses(listed.ServerInfo, meta.Get(revision.MetaServerInfo), protocol) {
		result = result.With("_meta", meta.With(revision.MetaServerInfo, c.approvedInfo()))
	}
	return c.approvedSkills(result)
}

// refuses judges the instructions or serverInfo, which may be missing.
func (g *Guard) refuses(name string, value ljson.Value, protocol string) bool {
	if value.Kind() <= ljson.Null {
		return false
	}
	findings := g.options.Approved.Judge(listed.Item{Part: listed.Server, Name: name, Definition: value}, protocol)
	g.report(findings...)
	return approval.Refuses(findings)
}

// approvedInfo stands in for a serverInfo that is hidden, since a client needs one.
func (g *Guard) approvedInfo() ljson.Value {
	if info := g.options.Approved.Definition(listed.Server, listed.ServerInfo); info.Exists() {
		return info
	}
	return ljson.Value(`{"name":"unapproved","version":"0"}`)
}
