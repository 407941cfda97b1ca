package replay

import (
	"math"
	"net/http"
	"slices"
	"sync"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/transport/httpserver"
	"github.com/mcpreel/mcpreel/internal/transport/testlogin"
	"github.com/mcpreel/mcpreel/proxy/replay/internal/fault"
)

// Handler returns the server as an HTTP endpoint: Streamable HTTP at /mcp, and the
// HTTP+SSE transport at /sse. Each legacy session has its own position in the
// cassette, and requests with no session share one. It checks neither Host nor
// Origin, so serve it on loopback. Close ends its streams.
func (s *Server) Handler() http.Handler {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.handler == nil {
		s.handler = s.newHandler()
	}
	if slices.ContainsFunc(s.faults, func(f fault.Fault) bool { return f.Kind == fault.Unauthorized || f.Kind == fault.Forbidden }) {
		return testlogin.Issuer{}.Around(s.handler)
	}
	return s.handler
}

func (s *Server) newHandler() *httpserver.Handler {
	var logins testlogin.Server
	statuses := sync.OnceValue(func() map[failure]int { return recordedStatuses(s.cassette) })
	plan := fault.NewPlan(s.faults, s.options.Seed, fault.HTTP)
	return httpserver.New(s.Dial, httpserver.Options{
		Sessionless:     s.DialShared,
		SessionOptional: slices.ContainsFunc(s.cassette.Sessions, skipsHandshake),
		Protocol:        s.options.Protocol,
		AnyPath:         s.options.AnyPath,
		CutOnEnd:        true,
		InputSchema:     func(tool string) ljson.Value { return s.Tool(tool).Get("inputSchema") },
		Status:          func(request, response jsonrpc.Message) int { return statuses()[failureOf(request, response)] },
		Fault: func(r *http.Request, request jsonrpc.Message) httpserver.Fault {
			return firstFault(plan, &logins, r, request)
		},
	})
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

func firstFault(plan *fault.Plan, logins *testlogin.Server, r *http.Request, request jsonrpc.Message) httpserver.Fault {
	if logins.Expired(r) {
		return httpserver.Fault{Status: http.StatusUnauthorized, Challenge: testlogin.Unauthorized(r)}
	}
	for _, f := range plan.Pick(request.Method, request.Params) {
		seconds := int(math.Ceil(f.Wait.Seconds()))
		switch f.Kind {
		case fault.Unauthorized:
			logins.Expire(r)
			return httpserver.Fault{Status: http.StatusUnauthorized, Challenge: testlogin.Unauthorized(r)}
		case fault.Forbidden:
			if challenge := testlogin.Forbidden(r, f.Text); challenge != "" {
				return httpserver.Fault{Status: http.StatusForbidden, Challenge: challenge}
			}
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
