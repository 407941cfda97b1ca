package verb

import (
	"context"
	"errors"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/transport/target"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy/replay"
)

// This file has what the verbs share that talk to a server by themselves.

// activeGrace is how long a server gets to end once we are done with it. No host
// is waiting for its last words, but a person is waiting for us.
const activeGrace = time.Second

// Dialer returns the dialer of a server that the verb itself talks to.
func Dialer(t *target.Target) link.Dialer {
	if t.Command != nil {
		t.Command.Grace = activeGrace
	}
	return t.Dial
}

// Catalog asks the server for its catalog, and returns the server too. options
// need their Normalizer.
func (c *Common) Catalog(ctx context.Context, options client.SnapshotOptions) (*cassette.Cassette, *target.Target, error) {
	t, err := c.Resolve(options.Normalizer)
	if err != nil {
		return nil, nil, err
	}
	ctx, stop := c.Interruptible(ctx)
	defer stop()
	options.Timeout = c.Timeout
	snapshot, err := client.Snapshot(ctx, Dialer(t), options)
	return snapshot, t, err
}

// DialRecording returns a dialer that is answered from a cassette. session may
// be "".
func DialRecording(path, session string, n *normalize.Normalizer) (link.Dialer, error) {
	c, err := cassette.OpenNamed(path, session)
	if err != nil {
		return nil, err
	}
	server, err := replay.New(c, replay.Options{Path: path, Session: session, Normalizer: n})
	if err != nil {
		return nil, err
	}
	return server.Dial, nil
}

// ErrServerAndCassette is the error of a verb that takes one or the other.
var ErrServerAndCassette = errors.New("--cassette stands in for the server, and a server is named too; keep one")
