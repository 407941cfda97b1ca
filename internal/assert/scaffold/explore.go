package scaffold

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy"
)

const (
	// CallWait is how long Explore should wait for a tool, unless the user says. A
	// slower one makes a poor first test.
	CallWait = 5 * time.Second
	// maxResources is how many of the listed resources Explore reads.
	maxResources = 3
)

// Explore records a server's lists, and a request for each read-only tool, prompt and
// template, and for its first resources. Arguments come from earlier answers, from paths,
// or are made up. It makes the requests that succeed again on a second connection, to show
// what differs from run to run.
func Explore(ctx context.Context, dial link.Dialer, paths Paths, n *normalize.Normalizer, timeout, callWait time.Duration) (*cassette.Cassette, error) {
	c, err := proxy.Capture(n, func(recorder *proxy.Recorder) error {
		e := &explorer{dial: recorder.Tap(dial), options: client.Options{Timeout: timeout}, callWait: callWait, normalizer: n, seen: sightings{}}
		defer e.disconnect()
		guesses, err := e.list(ctx)
		if err != nil {
			return err
		}
		succeeded, err := e.search(ctx, guesses, paths)
		if err != nil {
			return err
		}
		e.disconnect()
		clear(e.seen)
		for _, a := range succeeded {
			for name, earlier := range a.takes { // the new process may have other ids
				a.takes[name] = e.seen.again(earlier)
			}
			if _, err := e.send(ctx, a); err != nil {
				return err
			}
		}
		return nil
	})
	return c, client.Scrubbed(n, err)
}

type explorer struct {
	dial       link.Dialer
	options    client.Options
	callWait   time.Duration
	normalizer *normalize.Normalizer
	client     *client.Client
	seen       sightings
}

// connect lists the tools too, since a call over HTTP may need their headers.
func (e *explorer) connect(ctx context.Context) (tools catalog.List, err error) {
	if e.client, err = client.Connect(ctx, e.dial, e.options); err != nil {
		return tools, err
	}
	e.options.Protocol = e.client.Protocol()
	return e.client.Tools(ctx)
}

func (e *explorer) disconnect() {
	if e.client != nil {
		e.client.Close()
		e.client = nil
	}
}

// list asks for every list, and returns what may be asked for without changing anything.
func (e *explorer) list(ctx context.Context) (guesses []*guess, err error) {
	tools, err := e.connect(ctx)
	if err != nil {
		return nil, err
	}
	for _, tool := range tools.Entries {
		if tool.ReadOnly() {
			guesses = append(guesses, toolGuess(tool))
		}
	}
	for _, l := range revision.Listings[1:] {
		if !e.client.Offers(l.Capability) {
			continue
		}
		response, err := e.client.List(ctx, l)
		if err != nil && !errors.Is(err, client.ErrBadListing) {
			return nil, err
		}
		for _, prompt := range response.Result.Get("prompts").Elements() {
			guesses = append(guesses, promptGuess(catalog.Entry{Name: prompt.Get("name").Str(), Definition: prompt}))
		}
		for i, resource := range response.Result.Get("resources").Elements() {
			if i < maxResources {
				guesses = append(guesses, &guess{method: revision.ReadResource, entry: catalog.Entry{Name: resource.Get("uri").Str()}, madeUp: ljson.NewObject()})
			}
		}
		for _, template := range response.Result.Get("resourceTemplates").Elements() {
			if g := templateGuess(catalog.Entry{Name: template.Get("uriTemplate").Str()}); g != nil {
				guesses = append(guesses, g)
			}
		}
	}
	for _, g := range guesses {
		e.complete(ctx, g)
	}
	return guesses, nil
}

// complete takes the server's first suggestion for each argument of a prompt or template.
func (e *explorer) complete(ctx context.Context, g *guess) {
	if g.method == revision.CallTool || !e.client.Offers("completions") {
		return
	}
	ref := ljson.NewObject(ljson.M("type", ljson.NewString("ref/prompt")), ljson.M("name", ljson.NewString(g.entry.Name)))
	if g.template != nil {
		ref = ljson.NewObject(ljson.M("type", ljson.NewString("ref/resource")), ljson.M("uri", ljson.NewString(g.entry.Name)))
	}
	var chosen ljson.Value
	for name := range g.madeUp.Members() {
		params := ljson.NewObject(ljson.M("ref", ref), ljson.M("argument", ljson.NewObject(ljson.M("name", ljson.NewString(name)), ljson.M("value", ljson.NewString("")))))
		if chosen.Exists() {
			params = params.WithAt([]string{"context", "arguments"}, chosen)
		}
		response, _ := e.client.WithTimeout(e.callWait).Send(ctx, revision.Complete, params) // with no suggestion, the made-up value stays
		if first := response.Result.Get("completion", "values").Index(0); first.Str() != "" {
			g.madeUp, chosen = g.madeUp.With(name, first), chosen.With(name, first)
		}
	}
}

// search tries each guess until it succeeds or gives no answer, and returns the attempts
// that succeeded. Those that need an id wait for the answers of the others, and it goes
// round again as long as that brings new answers.
func (e *explorer) search(ctx context.Context, guesses []*guess, paths Paths) (succeeded []attempt, err error) {
	for round, before := 0, 0; round < 2 || len(succeeded) > before; round++ {
		before = len(succeeded)
		for _, g := range guesses {
			if g.over || round == 0 && g.needsID() {
				continue
			}
			for _, a := range g.attempts(e.seen, paths) {
				params := a.params()
				if g.over || slices.ContainsFunc(g.tried, func(tried ljson.Value) bool { return ljson.Equal(tried, params) }) {
					continue
				}
				g.tried = append(g.tried, params)
				if ok, err := e.send(ctx, a); err != nil {
					return nil, err
				} else if ok {
					succeeded = append(succeeded, a)
				}
			}
		}
	}
	return succeeded, nil
}

// send makes one request, and reports whether it succeeded. An error ends the exploring.
func (e *explorer) send(ctx context.Context, a attempt) (ok bool, err error) {
	if e.client == nil || e.client.Ended() {
		e.disconnect()
		if _, err := e.connect(ctx); err != nil {
			return false, err
		}
	}
	var response jsonrpc.Message
	if c := e.client.WithTimeout(e.callWait); a.method == revision.CallTool {
		response, err = c.CallTool(ctx, a.entry.Definition, a.params())
	} else {
		response, err = c.Call(ctx, a.method, a.params())
	}
	switch {
	case ctx.Err() != nil:
		return false, context.Cause(ctx)
	case err != nil:
		a.over = true
		e.disconnect()
	case !response.Error.Exists() && !response.Result.Get("isError").True():
		scrubbed, _ := e.normalizer.Scrub(jsonrpc.Success(response.Result))
		e.seen.note(a.entry.Name, scrubbed.Get("result"))
		a.over, ok = true, true
	}
	return ok, nil
}
