package scaffold

import (
	"context"
	"errors"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/schema"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy"
)

// CallWait is how long Explore should wait for a tool, unless the user says. A
// slower one makes a poor first test.
const CallWait = 5 * time.Second

// Explore records a server's lists, and a call to each of its read-only tools
// with arguments made up from the tool's schema and from paths. It makes the calls
// that succeed again on a second connection, to show what differs from run to run.
func Explore(ctx context.Context, dial link.Dialer, paths Paths, n *normalize.Normalizer, timeout, callWait time.Duration) (*cassette.Cassette, error) {
	c, err := proxy.Capture(n, func(recorder *proxy.Recorder) error {
		e := &explorer{dial: recorder.Tap(dial), options: client.Options{Timeout: timeout}, callWait: callWait}
		defer e.disconnect()
		tools, err := e.list(ctx)
		if err != nil {
			return err
		}
		var guesses []guess
		for _, tool := range tools {
			guesses = append(guesses, guess{tool, paths.candidates(guessArguments(tool))})
		}
		if guesses, err = e.call(ctx, guesses); err != nil {
			return err
		}
		e.disconnect()
		_, err = e.call(ctx, guesses)
		return err
	})
	return c, client.Scrubbed(n, err)
}

type explorer struct {
	dial     link.Dialer
	options  client.Options
	callWait time.Duration
	client   *client.Client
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

// list asks for every list, and returns the read-only tools.
func (e *explorer) list(ctx context.Context) (readOnly []catalog.Entry, err error) {
	tools, err := e.connect(ctx)
	for _, l := range revision.Listings[1:] {
		if err == nil && e.client.Offers(l.Capability) {
			if _, err = e.client.List(ctx, l); errors.Is(err, client.ErrBadListing) {
				err = nil
			}
		}
	}
	for _, tool := range tools.Entries {
		if tool.ReadOnly() {
			readOnly = append(readOnly, tool)
		}
	}
	return readOnly, err
}

// guess is a tool, and the arguments to try in turn.
type guess struct {
	tool      catalog.Entry
	arguments []ljson.Value
}

// call calls each tool until it succeeds or gives no answer, and returns the calls
// that succeeded.
func (e *explorer) call(ctx context.Context, guesses []guess) (succeeded []guess, err error) {
	for _, g := range guesses {
		if e.client == nil {
			if _, err := e.connect(ctx); err != nil {
				return nil, err
			}
		}
		for _, arguments := range g.arguments {
			params := ljson.NewObject(ljson.M("name", ljson.NewString(g.tool.Name)), ljson.M("arguments", arguments))
			response, err := e.client.WithTimeout(e.callWait).CallTool(ctx, g.tool.Definition, params)
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
			if err != nil {
				e.disconnect()
				break
			}
			if !response.Error.Exists() && !response.Result.Get("isError").True() {
				succeeded = append(succeeded, guess{g.tool, []ljson.Value{arguments}})
				break
			}
		}
	}
	return succeeded, nil
}

func guessArguments(tool catalog.Entry) ljson.Value {
	if input, err := schema.Compile(tool.Definition.Get("inputSchema"), schema.Options{}); err == nil {
		if example, err := input.Example(); err == nil && example.Kind() == ljson.Object {
			return example
		}
	}
	return ljson.NewObject()
}
