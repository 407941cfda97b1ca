package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/transport/target"
	"github.com/mcpreel/mcpreel/internal/verb"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy/replay"
)

// This file has what the verbs share that talk to a server by themselves.

func addTimeoutFlag(cmd *cobra.Command) *time.Duration {
	timeout := cmd.Flags().Duration("timeout", client.DefaultTimeout, "wait at most `DURATION` for each answer of the server")
	beforeRun(cmd, func() error {
		if *timeout <= 0 {
			return errors.New("--timeout must be above zero, as in --timeout 10s")
		}
		return nil
	})
	return timeout
}

// addAskedProtocolFlag lets the user fix the revision that the client asks for.
func addAskedProtocolFlag(cmd *cobra.Command) *string {
	protocol := cmd.Flags().String("protocol", "", "ask for this `REVISION` (default: the newest that the server speaks)")
	cmd.RegisterFlagCompletionFunc("protocol", cobra.FixedCompletions(revision.All, cobra.ShellCompDirectiveNoFileComp))
	beforeRun(cmd, func() error {
		if *protocol != "" && !slices.Contains(revision.All, *protocol) {
			return fmt.Errorf("--protocol: unknown revision %q; there are %s", *protocol, strings.Join(revision.All, ", "))
		}
		return nil
	})
	return protocol
}

// activeGrace is how long a server gets to end once we are done with it. No host
// is waiting for its last words, but a person is waiting for us.
const activeGrace = time.Second

// dialLive returns the dialer of a server.
func dialLive(t *target.Target) link.Dialer {
	if t.Command != nil {
		t.Command.Grace = activeGrace
	}
	return t.Dial
}

// snapshot asks the verb's SERVER for its catalog, until SIGINT or SIGTERM.
func snapshotOf(cmd *cobra.Command, c *verb.Common, options client.SnapshotOptions) (*cassette.Cassette, error) {
	t, err := c.Resolve(options.Normalizer)
	if err != nil {
		return nil, err
	}
	ctx, stop := interruptible(cmd)
	defer stop()
	return client.Snapshot(ctx, dialLive(t), options)
}

// dialRecording returns a dialer that is answered from a cassette. session may
// be "".
func dialRecording(path, session string, n *normalize.Normalizer) (link.Dialer, error) {
	c, err := cassette.Open(path)
	if err != nil {
		return nil, err
	}
	server, err := replay.New(c, replay.Options{Path: path, Session: session, Normalizer: n})
	if err != nil {
		return nil, err
	}
	return server.Dial, nil
}

var errServerAndCassette = errors.New("--cassette stands in for the server, and a server is named too; keep one")
