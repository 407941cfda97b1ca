// Package replayhttp puts a replay behind the HTTP front, and gives the front what
// only the cassette knows.
package replayhttp

import (
	"math"
	"net/http"
	"slices"
	"sync"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/fault"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/transport/httpserver"
	"github.com/mcpreel/mcpreel/proxy/replay"
)

// Options adjust the handler.
type Options struct {
	// Replay is what the server was made with. Its HTTP faults take effect here.
	Replay replay.Options
	// AnyPath serves both transports at whatever path is asked for.
	AnyPath bool
}

// New returns a handler for server, which replays c. Close the server first: the
// handler's Close waits for answers that are being delayed.
func New(c *cassette.Cassette, server *replay.Server, options Options) (*httpserver.Handler, error) {
	plan, err := fault.NewPlan(options.Replay.Faults, options.Replay.Seed, fault.HTTP)
	if err != nil {
		return nil, err
	}
	statuses := sync.OnceValue(func() map[failure]int { return recordedStatuses(c) })
	return httpserver.New(server.Dial, httpserver.Options{
		Sessionless:     server.DialShared,
		SessionOptional: slices.ContainsFunc(c.Sessions, skipsHandshake),
		Protocol:        options.Replay.Protocol,
		AnyPath:         options.AnyPath,
		CutOnEnd:        true,
		InputSchema:     func(tool string) ljson.Value { return server.Tool(tool).Get("inputSchema") },
		Status:          func(request, response jsonrpc.Message) int { return statuses()[failureOf(request, response)] },
		Fault:           func(request jsonrpc.Message) httpserver.Fault { return firstFault(plan, request) },
	}), nil
}

// skipsHandshake reports whether the server answered a legacy client that had not
// sent initialize, as a stateless one does.
func skipsHandshake(s *cassette.Session) bool {
	for _, e := range s.Exchanges {
		if e.Answered() && e.Result().Exists() && revision.Of(e.Params()) == "" {
			return e.Method() != revision.Initialize
		}
	}
	return false
}

// failure is a kind of error, to which a server gives one status.
type failure struct {
	modern bool
	method string
	code   int64
}

func failureOf(request, response jsonrpc.Message) failure {
	code, _ := response.Error.Get("code").Int()
	return failure{revision.Of(request.Params) != "", request.Method, code}
}

// recordedStatuses returns the statuses that the server gave its errors where the
// specification has another. The newest recording wins.
func recordedStatuses(c *cassette.Cassette) map[failure]int {
	statuses := map[failure]int{}
	for _, s := range c.Sessions {
		for _, e := range s.Exchanges {
			if e.HTTP != nil && e.Answered() && carriesError(e.HTTP.Status) {
				statuses[failureOf(jsonrpc.Split(e.Request), jsonrpc.Split(e.Response))] = e.HTTP.Status
			}
		}
	}
	return statuses
}

func carriesError(status int) bool {
	return status == http.StatusOK || status >= http.StatusBadRequest && status < 600
}

func firstFault(plan *fault.Plan, request jsonrpc.Message) httpserver.Fault {
	for _, f := range plan.Pick(request.Method, request.Params) {
		seconds := int(math.Ceil(f.Wait.Seconds()))
		switch f.Kind {
		case fault.TooManyRequests:
			return httpserver.Fault{Status: http.StatusTooManyRequests, RetryAfter: seconds}
		case fault.Unavailable:
			return httpserver.Fault{Status: http.StatusServiceUnavailable, RetryAfter: seconds}
		case fault.CutStream:
			return httpserver.Fault{Cut: true}
		case fault.ExpireSession:
			return httpserver.Fault{Expire: true}
		}
	}
	return httpserver.Fault{}
}
