package call

import (
	"context"
	"errors"

	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/verb"
	"github.com/mcpreel/mcpreel/normalize"
)

// Options say what is sent, and to whom.
type Options struct {
	*verb.Common
	Request *Request
	// Cassette, if set, answers in the server's place, from the sessions called
	// Session if that is set too.
	Cassette, Session string
	// Protocol, if set, is the revision to ask for.
	Protocol string
}

// Run sends the request on a connection of its own, and returns the response.
func Run(ctx context.Context, o Options) (response jsonrpc.Message, err error) {
	settings, err := o.Settings.Load(o.Cassette)
	if err != nil {
		return response, err
	}
	dial, err := o.dialer(settings.Normalizer)
	if err != nil {
		return response, err
	}
	ctx, stop := o.Interruptible(ctx)
	defer stop()
	c, err := client.Connect(ctx, dial, client.Options{Protocol: o.Protocol, Timeout: o.Timeout, Offline: o.Cassette != "", Answer: Declining(o.Warn)})
	if err == nil {
		defer c.Close()
		response, err = o.Request.Send(ctx, c, o.Warn)
	}
	return response, client.Scrubbed(settings.Normalizer, err)
}

func (o Options) dialer(n *normalize.Normalizer) (link.Dialer, error) {
	switch {
	case o.Cassette != "" && o.Server.Given():
		return nil, verb.ErrServerAndCassette
	case o.Cassette != "":
		return verb.DialRecording(o.Cassette, o.Session, n)
	case o.Session != "":
		return nil, errors.New("--session chooses among the sessions of a recording; add --cassette FILE, or leave it out")
	}
	t, err := o.Resolve(n)
	if err != nil {
		return nil, err
	}
	return verb.Dialer(t), nil
}
