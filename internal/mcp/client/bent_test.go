package client

import (
	"strings"
	"testing"
	"time"

	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

func TestNullMembersAndRetypedIDsAreUnderstood(t *testing.T) {
	onFakeClock(t, "", func(t *testing.T) {
		f := newFake(true, false)
		f.methods[revision.Discover] = always(`{"result":null,"error":{"code":-32601,"message":"no"}}`)
		f.methods[revision.Initialize] = func(c *fakeConn, m jsonrpc.Message) string {
			c.say(`{"jsonrpc":"2.0","id":null,"method":"notifications/message"}`)
			c.say(`{"jsonrpc":"2.0","id":"` + m.ID.String() + `","result":{"protocolVersion":"2025-06-18"},"error":null}`)
			return silent
		}
		f.connect(t, Options{}).Close()
		if got := f.methodsSeen(); got != "server/discover initialize notifications/initialized" {
			t.Errorf("sent %q", got)
		}
	})
}

func TestARefusalInTheServersWordsIsNoAnswer(t *testing.T) {
	f := newFake(true, false)
	f.methods["busy"] = func(c *fakeConn, m jsonrpc.Message) string {
		c.receive(link.Frame{Data: jsonrpc.Encode(m.ID, jsonrpc.Failure(-32000, "slow down", nil)), Refused: true, Status: 429})
		return silent
	}
	_, err := f.connect(t, Options{}).Send(t.Context(), "busy", nil)
	wantError(t, err, ErrUnreachable, "HTTP 429 Too Many Requests: slow down")
}

func TestARefusedEmptyCursorEndsOnlyALegacyListing(t *testing.T) {
	for _, modern := range []bool{false, true} {
		f := newFake(!modern, modern)
		f.methods[revision.ListTools] = func(_ *fakeConn, m jsonrpc.Message) string {
			if m.Params.Get("cursor").Exists() {
				return `{"error":{"code":-32602,"message":"Invalid cursor"}}`
			}
			return `{"result":{"tools":[{"name":"a"}],"nextCursor":""}}`
		}
		snapshot, err := Snapshot(t.Context(), f.dial, SnapshotOptions{})
		if modern {
			wantError(t, err, ErrBadListing, "Invalid cursor")
		} else if err != nil || strings.Join(catalog.Of(snapshot).Tools.Names(), " ") != "a" {
			t.Errorf("got %v", err)
		}
	}
}

func TestATaskIsPolledAsItAsksAndCancelledInTheEnd(t *testing.T) {
	const working, done = `{"result":{"status":"working"}}`, `{"result":{"status":"completed","result":{},"error":null}}`
	for name, tt := range map[string]struct {
		timeout     time.Duration
		last, want  string
		took        time.Duration
		failureSays string
	}{
		"in time":          {timeout: 30 * time.Second, last: done, want: "tasks/get tasks/get", took: 30 * time.Second},
		"never done":       {timeout: 70 * time.Second, last: working, want: "tasks/get tasks/get tasks/get tasks/cancel", took: time.Minute, failureSays: "30s between polls"},
		"no time for more": {timeout: 8 * time.Second, last: done, want: "tasks/get tasks/cancel", failureSays: "raise --timeout"},
	} {
		onFakeClock(t, name, func(t *testing.T) {
			f, state := newFake(false, true), working
			f.methods[revision.GetTask] = func(*fakeConn, jsonrpc.Message) string { defer func() { state = tt.last }(); return state }
			c, began := f.connect(t, Options{Timeout: tt.timeout}), time.Now()
			response, err := c.Follow(t.Context(), ljson.Value(`{"taskId":"t","pollIntervalMs":30000}`))
			if tt.failureSays != "" {
				wantError(t, err, ErrTimeout, tt.failureSays)
			} else if err != nil || string(response.Result) != "{}" {
				t.Errorf("got %s, %v", response.Raw, err)
			}
			if got := f.methodsSeen(); got != "server/discover "+tt.want || time.Since(began) != tt.took {
				t.Errorf("sent %q in %s", got, time.Since(began))
			}
		})
	}
	onFakeClock(t, "legacy", func(t *testing.T) {
		f := newFake(true, false)
		f.methods[revision.Initialize] = always(`{"result":{"protocolVersion":"2025-11-25","capabilities":{"tasks":{"cancel":{}}}}}`)
		f.methods[revision.TaskResult] = always(silent)
		_, err := f.connect(t, Options{}).Follow(t.Context(), ljson.Value(`{"taskId":"t"}`))
		if wantError(t, err, ErrTimeout, "tasks/result"); !strings.HasSuffix(f.methodsSeen(), "tasks/cancel") {
			t.Errorf("sent %q", f.methodsSeen())
		}
	})
}
