// Package live reaches a running MCP server, at a URL or as a command. Call
// [Snapshot] for its catalog, or [Dialer] for connections of your own, which a
// proxy.Recorder can record. Package assert verifies, tests and lints a live server.
package live

import (
	"cmp"
	"context"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/verb"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy"
)

// Dialer returns a dialer of the server. It starts no process and makes no request.
//
// n learns the server's credentials, and those that appear later. To record, give
// the recorder the same n, so that they stay out of the cassette even where the
// server repeats them. Otherwise n may be nil.
func Dialer(server proxy.Server, n *normalize.Normalizer) (proxy.Dialer, error) {
	t, err := verb.For(server, verb.Extras{}).Resolve(cmp.Or(n, &normalize.Normalizer{}))
	if err != nil {
		return nil, err
	}
	return t.Dial, nil
}

// Options adjust a function that talks to a live server by itself.
type Options struct {
	// Rules are added to those of the nearest mcpreel.yaml.
	Rules normalize.Rules
	// Timeout is the longest wait for one answer; 0 means the default of --timeout.
	Timeout time.Duration
	// Warn, if set, gets what the command would say on stderr, from any goroutine.
	Warn func(message string)
}

// Snapshot returns the server's whole catalog, in each era that it speaks, as a
// cassette with no secret in it. It calls no tool and writes no file.
func Snapshot(ctx context.Context, server proxy.Server, options Options) (*cassette.Cassette, error) {
	common := verb.For(server, verb.Extras(options))
	settings, err := common.Settings.Load("")
	if err != nil {
		return nil, err
	}
	c, _, err := common.Catalog(ctx, client.SnapshotOptions{Normalizer: settings.Normalizer})
	return c, cmp.Or(err, common.Denied())
}
