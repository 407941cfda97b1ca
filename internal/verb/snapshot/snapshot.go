// Package snapshot stores a server's whole catalog in a cassette.
package snapshot

import (
	"context"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/verb"
	"github.com/mcpreel/mcpreel/proxy"
)

// Options say whose catalog goes into which cassette.
type Options struct {
	*verb.Common
	Path string
}

// Run replaces the cassette's snapshot, and returns all that the cassette then
// holds. If it fails, the cassette stays as it was.
func Run(ctx context.Context, o Options) (*cassette.Cassette, error) {
	settings, err := o.Settings.Load(o.Path)
	if err != nil {
		return nil, err
	}
	t, err := o.Resolve(settings.Normalizer)
	if err != nil {
		return nil, err
	}
	recorder, err := proxy.NewRecorder(o.Path, proxy.RecordOptions{Snapshot: true, Normalizer: settings.Normalizer, Warn: o.Notes})
	if err != nil {
		return nil, err
	}
	ctx, stop := o.Interruptible(ctx)
	defer stop()
	if err := client.RecordSnapshot(ctx, verb.Dialer(t), client.SnapshotOptions{Timeout: o.Timeout, Normalizer: settings.Normalizer}, recorder); err != nil {
		recorder.Discard()
		return nil, err
	}
	if err := recorder.Close(); err != nil {
		return nil, err
	}
	return cassette.Open(o.Path)
}
