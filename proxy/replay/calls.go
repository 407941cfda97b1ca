package replay

import (
	"cmp"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/calllog"
	"github.com/mcpreel/mcpreel/proxy"
)

// stepOf names the step of matching by which m found t.
func stepOf(m match, t *recording) string {
	if m.step == calllog.Exact && t.spelled != t.queue.bySpelling[m.spelling] {
		return calllog.Default
	}
	return m.step
}

// logCall tells Options.Called of a request that has ended, if it is a tool call.
func (r *request) logCall(answer ljson.Value) {
	s := r.conn.server
	if s.options.Called == nil || r.Method != revision.CallTool {
		return
	}
	if _, err := ljson.Parse(answer); err != nil {
		answer = nil // a fault has cut it short
	}
	// What has no other source is of replay's own making.
	r.conn.rounds.Ended(s.scrub(r.sent).Get("params"), answer, cmp.Or(r.source, calllog.Synthetic))
}

func (s *Server) called(c calllog.Call) {
	s.reporting.Lock()
	defer s.reporting.Unlock()
	s.options.Called(proxy.Call(c))
}
