package suite

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// MaxNotifications is how many notifications of one step are kept.
const MaxNotifications = 100_000

// inbox takes what a server sends of its own accord: it keeps the notifications
// of the step at hand, and answers questions from the step's replies.
type inbox struct {
	standing     map[string][]ljson.Value // the suite's replies
	toolsChanged atomic.Bool              // the server has said so since they were listed

	mu            sync.Mutex
	script        map[string][]ljson.Value // the step's
	asked         map[string]int
	notifications []ljson.Value
	arrived       chan struct{}
}

func newInbox(standing map[string][]ljson.Value) *inbox {
	return &inbox{standing: standing, asked: map[string]int{}, arrived: make(chan struct{}, 1)}
}

// begin forgets the last step.
func (in *inbox) begin(script map[string][]ljson.Value) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.script, in.notifications = script, nil
	clear(in.asked)
}

func (in *inbox) answer(ask ljson.Value) ljson.Value {
	in.mu.Lock()
	defer in.mu.Unlock()
	method := ask.Get("method").Str()
	bodies := in.script[method]
	if bodies == nil {
		bodies = in.standing[method]
	}
	if bodies == nil {
		return nil
	}
	in.asked[method]++
	return bodies[min(in.asked[method], len(bodies))-1]
}

func (in *inbox) notify(notification ljson.Value) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if notification.Get("method").Is(revision.ToolsChanged) {
		in.toolsChanged.Store(true)
	}
	if len(in.notifications) < MaxNotifications {
		in.notifications = append(in.notifications, notification)
	}
	select {
	case in.arrived <- struct{}{}:
	default:
	}
}

// received returns the step's notifications so far.
func (in *inbox) received() []ljson.Value {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.notifications
}

// await reports whether a notification of the step, past or to come, is the
// wanted one before ctx ends.
func (in *inbox) await(ctx context.Context, wanted func(notification ljson.Value) bool) bool {
	for seen := 0; ; {
		over := ctx.Err() != nil
		for received := in.received(); seen < len(received); seen++ {
			if wanted(received[seen]) {
				return true
			}
		}
		if over {
			return false
		}
		select {
		case <-in.arrived:
		case <-ctx.Done():
		}
	}
}
