package calllog

import (
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// Rounds turns one client's tools/call requests into calls. A server that needs input
// has the client send the request again, and all those rounds are one call. It is not
// safe for concurrent use.
type Rounds struct {
	// Called gets each call.
	Called func(Call)
	// waiting holds the calls whose next round has yet to end.
	waiting []Call
}

// Ended takes a request's scrubbed params, and its response, if it got one.
func (r *Rounds) Ended(params, response ljson.Value, match string) {
	result := response.Get("result")
	c := Call{Tool: params.Get("name").Str(), Arguments: params.Get("arguments"), Match: match, Failed: true}
	if c.Arguments.Kind() <= ljson.Null {
		c.Arguments = ljson.Value(`{}`)
	}
	c.Arguments = slices.Clone(c.Arguments)
	if ljson.HasAny(params, "inputResponses", "requestState") {
		same := func(earlier Call) bool { return earlier.Tool == c.Tool && ljson.Equal(earlier.Arguments, c.Arguments) }
		if i := slices.IndexFunc(r.waiting, same); i >= 0 {
			r.waiting = slices.Delete(r.waiting, i, i+1)
		}
	}
	if revision.NeedsInput(result) {
		r.waiting = append(r.waiting, c)
		return
	}
	c.Failed = !result.Exists() || result.Get("isError").True()
	r.Called(c)
}

// Close gives the calls that the client left between two rounds, as failed.
func (r *Rounds) Close() {
	for _, c := range r.waiting {
		r.Called(c)
	}
	r.waiting = nil
}
