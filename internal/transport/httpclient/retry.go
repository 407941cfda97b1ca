package httpclient

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

const (
	// Patience is how long messages are tried again, once a server that had
	// answered goes away. After that they fail at once, until it is back.
	Patience = 10 * time.Second
	// The pause before another try doubles from firstPause up to longestPause.
	firstPause   = 500 * time.Millisecond
	longestPause = 30 * time.Second
	// steadyStream is how long a stream must last for its end to be no failure.
	steadyStream = 10 * time.Second
)

// outage is an error which says that the server is away, and may come back.
type outage struct {
	error
	// unsent is set if the server cannot have acted on the message.
	unsent bool
}

func (o *outage) Unwrap() error { return o.error }

// neverSent reports whether a round trip failed before it had a connection.
func neverSent(err error) bool {
	failed, ok := errors.AsType[*net.OpError](err)
	return ok && (failed.Op == "dial" || failed.Op == "proxyconnect")
}

// fromGateway reports whether a status is a balancer's word for a server that is
// away. The request may have reached that server all the same.
func fromGateway(status int) bool {
	return status == http.StatusBadGateway || status == http.StatusServiceUnavailable || status == http.StatusGatewayTimeout
}

// harmless reports whether the server may get a post twice. No tools/call is,
// whatever its tool says of itself.
func (p *post) harmless() bool {
	switch p.first.Method {
	case revision.Ping, revision.SetLevel, revision.GetPrompt, revision.ReadResource, revision.Complete,
		revision.Subscribe, revision.Unsubscribe, revision.Listen, revision.GetTask, revision.ListTasks, revision.TaskResult:
		return !p.batch
	}
	return !p.batch && (revision.IsListing(p.first.Method) || revision.IsHandshake(p.first.Method))
}

// persist is exchange, tried again while the server is away.
func (c *conn) persist(p *post) error {
	var pause backoff
	var deadline time.Time
	for {
		err := c.exchange(p)
		away, ok := errors.AsType[*outage](err)
		switch {
		case !ok, p.ctx.Err() != nil, len(p.requests) > 0 && c.answered(p):
			return err
		case !away.unsent && !p.harmless():
			return fmt.Errorf("%w; %s may have arrived, so it was not sent again", err, describe(p.first))
		case deadline.IsZero():
			deadline = c.awayUntil(err)
		}
		if left := time.Until(deadline); left <= 0 || c.isClosing() || !sleep(p.ctx, min(left, pause.next())) {
			return err
		}
	}
}

// awayUntil notes an outage, and returns when patience with it ends. There is
// none with a server that never answered, whose URL may be wrong.
func (c *conn) awayUntil(cause error) time.Time {
	c.mu.Lock()
	begins := c.reached && c.patienceEnds.IsZero()
	if begins {
		c.patienceEnds = time.Now().Add(Patience)
	}
	ends := c.patienceEnds
	c.mu.Unlock()
	if begins {
		c.warn(fmt.Sprintf("trying again for up to %s: %v", Patience, cause))
	}
	return ends
}

// keepListening is persist for subscriptions/listen. A stdio client expects its
// subscription to last, so once it is acknowledged, it is made again whenever
// its stream breaks.
func (c *conn) keepListening(p *post) error {
	var pause backoff
	for {
		opened := time.Now()
		err := c.persist(p)
		_, away := errors.AsType[*outage](err)
		if !p.acknowledged.Load() || c.answered(p) || !away && !errors.Is(err, errBrokeOff) {
			return err
		}
		if !away && time.Since(opened) >= steadyStream {
			pause = backoff{}
		}
		if !sleep(p.ctx, pause.next()) {
			return err
		}
	}
}

// backoff gives the pauses between tries. The zero value starts with firstPause.
type backoff struct{ last time.Duration }

func (b *backoff) next() time.Duration {
	b.last = min(max(2*b.last, firstPause), longestPause)
	return b.last
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return ctx.Err() == nil
	}
}
