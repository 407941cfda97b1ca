package guard

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/approval"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/listed"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// refusal is the error that a client gets in the place of an answer. A model may read
// it, so it quotes nothing that the server wants approved.
type refusal struct {
	code   int64
	reason string
	data   ljson.Value
}

func (r *refusal) Error() string { return "mcpreel guard: " + r.reason }

func (r *refusal) to(id ljson.Value) ljson.Value {
	return jsonrpc.Encode(id, jsonrpc.Failure(r.code, r.Error(), r.data))
}

// toAll returns the answer to a frame that was not sent, or nil if it needs none.
func (r *refusal) toAll(f frame) []byte {
	if len(f.messages) == 0 {
		return r.to(ljson.Value("null"))
	}
	var answers []ljson.Value
	for _, m := range f.messages {
		if m.IsRequest() {
			answers = append(answers, r.to(m.ID))
		}
	}
	return f.join(answers)
}

// unapproved has the code that a server gives for an entry that it does not have.
func (g *Guard) unapproved(reason string) *refusal {
	return &refusal{code: jsonrpc.CodeInvalidParams, reason: reason + ". Tell the user: " + g.options.Advice}
}

// use is the entry that a request needs.
type use struct {
	part   listed.Part
	name   string
	params ljson.Value
}

// usesIn returns those of a frame that need approval.
func (g *Guard) usesIn(f frame) (uses []use, err error) {
	for _, m := range f.messages {
		if err := plainEnvelope(m); err != nil {
			return nil, err
		}
		var part listed.Part
		switch m.Method {
		case revision.CallTool:
			part = listed.Tools
		case revision.GetPrompt:
			part = listed.Prompts
		case revision.ReadResource:
			part = listed.Resources
		default:
			continue
		}
		key := revision.Listings[part].Key
		if err := plain(m.Params, key); err != nil {
			return nil, err
		}
		if g.options.Approved.Covers(part) {
			uses = append(uses, use{part, m.Params.Get(key).Str(), m.Params})
		}
	}
	return uses, nil
}

// fromClient reads a frame, and refuses it if it cannot be read with certainty.
func (g *Guard) fromClient(data []byte) (f frame, uses []use, refused *refusal) {
	f, err := read(data)
	if err == nil {
		uses, err = g.usesIn(f)
	}
	if err == nil {
		return f, uses, nil
	}
	if g.unreadable("client", err); g.options.WarnOnly {
		return f, nil, nil
	}
	refused = &refusal{code: jsonrpc.CodeInvalidRequest, reason: fmt.Sprintf("the message was not sent, since %v", err)}
	if len(f.messages) == 0 {
		refused.code = jsonrpc.CodeParseError
	}
	return f, nil, refused
}

// lacks returns the lists that must be seen before a use can be judged.
func (c *channel) lacks(u use) (parts []listed.Part) {
	approved := c.options.Approved.Definition(u.part, u.name).Exists()
	if c.options.WarnOnly || !approved && u.part != listed.Resources {
		return nil
	}
	if !c.knows(u.part, u.name) {
		parts = append(parts, u.part)
	}
	if !approved && c.options.Approved.Covers(listed.Templates) && !c.knows(listed.Templates, u.name) {
		parts = append(parts, listed.Templates)
	}
	return parts
}

// asker gives the server a request of the guard's own. It may return before the answer.
type asker func(ctx context.Context, r *request, data []byte) error

// admit returns nil if a frame with these uses may go to the server. A batch goes
// whole or not at all. It may wait for listings.
func (c *channel) admit(ctx context.Context, uses []use, ask asker) *refusal {
	for _, u := range uses {
		for _, part := range c.lacks(u) {
			if refused := c.learn(ctx, part, u, ask); refused != nil {
				return refused
			}
		}
	}
	return c.objectionTo(uses)
}

// objectionTo is admit by what is known already.
func (c *channel) objectionTo(uses []use) *refusal {
	for _, u := range uses {
		if reason := c.objection(u); reason != "" && !c.options.WarnOnly {
			return c.unapproved(reason)
		}
	}
	return nil
}

// objection says what speaks against a use, or returns "". A resource need not be
// listed, since an answer may link to it.
func (c *channel) objection(u use) string {
	kind, approved := u.part.Kind(), c.options.Approved.Definition(u.part, u.name).Exists()
	subject := func() string { return fmt.Sprintf("the %s %q", kind, term.Clip(u.name, 200)) }
	switch hidden := c.hides(u.part, u.name); {
	case hidden && approved:
		return subject() + " has changed since it was approved"
	case hidden:
		return subject() + " is new, and is not approved"
	case approved:
		return ""
	case u.part != listed.Resources:
		f := finding.Finding{Rule: approval.Added, Level: finding.Error, Category: finding.Security, Kind: kind,
			Name: c.options.Approved.Scrub(u.name), Message: "the client asked for it, and it is not approved"}
		f.Identify()
		c.report(f)
		return subject() + " is not approved"
	case c.onlyHiddenTemplateFits(u.name):
		return subject() + " comes of a template that is not approved"
	}
	return ""
}

// learn waits for a listing that the client has asked for, and if that does not settle
// a use, asks for all pages itself.
func (c *channel) learn(ctx context.Context, part listed.Part, u use, ask asker) *refusal {
	l := revision.Listings[part]
	waiting, stop := context.WithTimeout(ctx, c.options.Timeout)
	defer stop()
	for _, r := range c.unanswered(l.Method) {
		select {
		case <-r.done:
		case <-waiting.Done():
		}
	}
	if c.knows(part, u.name) {
		return nil
	}
	failed := func(code int64, data ljson.Value, why string) *refusal {
		return &refusal{code, fmt.Sprintf("the request was not sent, since it cannot be checked: %s %s", l.Method, why), data}
	}
	var pages revision.Pager
	params := likeClient(u.params)
	for range client.MaxPages {
		answer, err := c.askPage(ctx, l.Method, params, ask)
		code := client.Code(answer)
		switch {
		case err != nil:
			return failed(jsonrpc.CodeUnreachable, nil, "got no answer ("+err.Error()+")")
		case code == jsonrpc.CodeMethodNotFound && part >= listed.Resources:
			c.take(part, nil, nil, &request{notices: c.notices[part].Load()})
			return nil
		case answer.Error.Exists(): // its code may tell the client to sign in, or to speak another revision
			return failed(code, answer.Error.Get("data"), "got "+client.DescribeError(answer))
		case !answer.Result.Get(l.Field).Exists():
			return failed(jsonrpc.CodeInternalError, nil, "got no list")
		case pages.Add(l, params, answer.Raw):
			return nil
		}
		next := answer.Result.Get("nextCursor")
		if ljson.Equal(next, params.Get("cursor")) {
			break
		}
		params = params.With("cursor", next)
	}
	return failed(jsonrpc.CodeInternalError, nil, "has no last page")
}

// likeClient returns the params of a listing by the client that sent params.
func likeClient(params ljson.Value) ljson.Value {
	var members []ljson.Member
	for _, key := range []string{revision.MetaProtocolVersion, revision.MetaClientInfo, revision.MetaClientCapabilities} {
		members = append(members, ljson.M(key, params.Get("_meta", key)))
	}
	if meta := ljson.NewObject(members...); meta.Len() > 0 {
		return ljson.NewObject(ljson.M("_meta", meta))
	}
	return ljson.NewObject()
}

func (c *channel) askPage(ctx context.Context, method string, params ljson.Value, ask asker) (jsonrpc.Message, error) {
	ctx, stop := context.WithTimeoutCause(ctx, c.options.Timeout, errors.New("not in "+c.options.Timeout.String()))
	defer stop()
	// No client counts this far, and every server can hold it.
	data := jsonrpc.Encode(ljson.NewInt(1<<30+rand.Int64N(1<<30)), jsonrpc.Call(method, params))
	r := c.expect(jsonrpc.Split(data), true)
	if err := ask(ctx, r, data); err != nil {
		return jsonrpc.Message{}, err
	}
	select {
	case <-r.done:
		return r.answer, nil
	case <-ctx.Done():
		return jsonrpc.Message{}, context.Cause(ctx)
	}
}
