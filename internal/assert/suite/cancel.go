package suite

import (
	"context"
	"errors"
	"time"

	"github.com/mcpreel/mcpreel/internal/check/matcher"
	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// cancellation says when a call is given up: after a time, or at its first progress.
type cancellation struct {
	after      time.Duration
	onProgress bool
}

var errCancelled = errors.New("the step cancelled its call")

func readCancellation(fields map[string]*yamlfile.Node) *cancellation {
	n := fields["cancel"]
	if n == nil {
		return nil
	}
	for _, key := range []string{"expect", "expect-error", "save", "relations", "task", "within"} {
		if fields[key] != nil {
			fields[key].Fail(`%q does not go with "cancel", since the call gets no answer; check its effect in a later step`, key)
		}
	}
	if n.Text() == "progress" {
		return &cancellation{onProgress: true}
	}
	return &cancellation{after: duration(n)}
}

// cancelCall makes a call and cancels it. The server must then answer another request.
func (t *testRun) cancelCall(ctx context.Context, x *exchange) ([]matcher.Failure, error) {
	calling, stop := context.WithCancelCause(ctx)
	watched, in := make(chan struct{}), t.session.inbox
	go func() {
		defer close(watched)
		if x.cancel.onProgress {
			in.await(calling, x.isProgress)
		} else {
			select {
			case <-time.After(x.cancel.after):
			case <-calling.Done():
			}
		}
		stop(errCancelled)
	}()
	var err error
	x.response, err = x.client.WithTimeout(x.patience+x.cancel.after).CallTool(calling, x.tool.definition, x.request)
	stop(nil)
	<-watched
	switch {
	case errors.Is(err, errCancelled):
	case err != nil:
		return nil, err
	case t.Offline && client.Code(x.response) != jsonrpc.CodeMiss: // a recording may hold a late answer, and gives it at once
	default:
		if f := t.judgeOutcome(x); f.Rule != "" {
			return []matcher.Failure{f}, nil
		}
		return inconclusive(x.line, "the answer came before the call could be cancelled; cancel it sooner, or give it more work"), nil
	}
	if _, err := x.client.Send(ctx, revision.ListTools, nil); err != nil {
		return nil, err
	}
	return t.judgeEvents(ctx, x), nil
}

// isProgress reports whether a notification tells of the progress of the request.
func (x *exchange) isProgress(n ljson.Value) bool {
	return n.Get("method").Is(revision.Progress) && ljson.Equal(n.Get("params", revision.MetaProgressToken), x.request.Get("_meta", revision.MetaProgressToken))
}
