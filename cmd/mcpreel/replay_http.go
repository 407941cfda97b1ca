package main

import (
	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/replayhttp"
	"github.com/mcpreel/mcpreel/internal/transport/httpserver"
	"github.com/mcpreel/mcpreel/proxy/replay"
)

// replayHTTP answers the clients of a listener until SIGINT or SIGTERM.
func replayHTTP(listening *listenFlags, c *cassette.Cassette, server *replay.Server, options replay.Options) error {
	handler, err := replayhttp.New(c, server, replayhttp.Options{Replay: options})
	if err != nil {
		return err
	}
	defer handler.Close()
	defer server.Close()
	return listening.serve(httpserver.Path, handler)
}
