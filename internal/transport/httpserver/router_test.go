package httpserver

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

func TestAnAnswerUnderARetypedIDFindsItsRequest(t *testing.T) {
	for _, shared := range []bool{false, true} {
		r, s := newRouter(shared), newStream(true)
		p, _ := parsePost([]byte(request("5", "m", "{}")))
		_, calls := r.admit(p, s)
		r.receive(link.Frame{Data: []byte(`{"jsonrpc":"2.0","id":"` + calls[0].id.String() + `","result":{}}`)})
		if items, why := s.take(); why != settled || string(items[0].data) != `{"jsonrpc":"2.0","id":"5","result":{}}` {
			t.Errorf("shared %v: got %+v", shared, items)
		}
	}
}

func TestClientsWithTheSameIDsAreKeptApart(t *testing.T) {
	r := newRig(t, Options{})
	const params = `{"_meta":{"progressToken":"p"}}`
	first := r.modern("1", "held", params)
	a := <-r.heard
	second := r.modern("1", "held", params)
	b := <-r.heard
	if !progressToken(a.Params).Is("p") {
		t.Errorf("a free token was replaced: %s", a.Params)
	}
	b.notify(revision.Progress, `{"progressToken":`+progressToken(b.Params).String()+`,"progress":2}`)
	a.notify(revision.Progress, `{"progressToken":"p","progress":1}`)
	b.say("a log line on stdout")
	b.answer(`"second"`)
	a.answer(`"first"`)
	first.want(`{"progressToken":"p","progress":1}`, `"id":1,"result":"first"`).end()
	second.want(`{"progressToken":"p","progress":2}`, `"id":1,"result":"second"`).end()
}

func TestALogLineReachesOnlyItsOneCandidate(t *testing.T) {
	r := newRig(t, Options{})
	const logs = `{"_meta":{"` + revision.MetaLogLevel + `":"info"}}`
	quiet := r.modern("1", "held", `{}`)
	q := <-r.heard
	first := r.modern("1", "held", logs)
	a := <-r.heard
	a.notify(revision.LogMessage, `{"data":"clear"}`)
	second := r.modern("1", "held", logs)
	b := <-r.heard
	a.notify(revision.LogMessage, `{"data":"ambiguous"}`)
	for _, h := range []heard{q, a, b} {
		h.answer("{}")
	}
	quiet.want("result").end()
	first.want("clear", "result").end()
	second.want("result").end()
}

func TestClosingAStreamCancelsAndNothingLateCrosses(t *testing.T) {
	r := newRig(t, Options{})
	const params = `{"_meta":{"progressToken":1}}`
	left := r.modern("1", "held", params)
	a := <-r.heard
	left.leave()
	if cancel := <-r.heard; cancel.Method != revision.Cancelled || cancel.Params.Get("requestId").String() != a.ID.String() {
		t.Fatalf("got %s", cancel.Raw)
	}
	next := r.modern("1", "held", params)
	b := <-r.heard
	r.do("POST", Path, request("", revision.Cancelled, `{"requestId":`+b.ID.String()+`}`), version, revision.V20260728).wantStatus(202)
	a.notify(revision.Progress, `{"progressToken":1}`)
	a.answer(`"late"`)
	b.answer(`"own"`)
	if next.want("own").end(); len(r.heard) > 0 {
		t.Error("one client's cancellation reached another's call")
	}
}

func TestSubscriptionsKeepTheirOwnID(t *testing.T) {
	r := newRig(t, Options{})
	listen := r.modern(`"mine"`, revision.Listen, `{}`)
	h := <-r.heard
	tag := func(id string) string { return `{"_meta":{"` + revision.MetaSubscriptionID + `":` + id + `}}` }
	h.notify(revision.Acknowledged, tag(h.ID.String()))
	listen.want(tag(`"mine"`))
	h.notify(revision.ToolsChanged, tag("999"))
	h.answer(tag(h.ID.String()))
	listen.want(`"id":"mine","result":` + tag(`"mine"`)).end()
}

func TestStreamsOfASession(t *testing.T) {
	r := newRig(t, Options{})
	c := r.open(revision.V20251125)
	c.server.notify(revision.ToolsChanged, `{"early":1}`)
	get := c.do("GET", "").want("early")

	call := c.do("POST", request("1", "held", "{}")).wantStatus(200)
	h := <-r.heard
	c.do("POST", request("1", "held", "{}")).wantStatus(400).want("same id")
	h.notify(revision.ResourceUpdated, "{}")
	h.say(request("1", revision.Elicit, "{}") + "\r")
	call.want(revision.Elicit)
	c.do("POST", `{"jsonrpc":"2.0","id":1,"result":{"action":"decline"}}`).wantStatus(202)
	h.answer((<-r.heard).Result.String())
	call.want("decline").end()

	cancelled := c.do("POST", request("2", "held", "{}"))
	<-r.heard
	c.do("POST", request("", revision.Cancelled, `{"requestId":2}`)).wantStatus(202)
	cancelled.wantStatus(200).end()

	c.do("DELETE", "").wantStatus(204)
	get.want(revision.ResourceUpdated).end()
	<-c.server.done
	c.do("POST", request("3", "m", "{}")).wantStatus(404)
}

func TestARefusedHandshakeLeavesNoSession(t *testing.T) {
	r := newRig(t, Options{})
	p := r.do("POST", Path, request("0", revision.Initialize, failing(-32022))).wantStatus(400)
	if <-(<-r.dialled).done; p.head().Header.Get(revision.HeaderSession) != "" {
		t.Error("it has a session id")
	}
}

func TestAServerThatDies(t *testing.T) {
	r := newRig(t, Options{})
	crash := errors.New("exit status 3")
	c := r.open(revision.V20251125)
	call := c.do("POST", request("5", "held", "{}")).wantStatus(200)
	(<-r.heard).end(crash)
	call.want(`"id":5,"error":{"code":-31003,"message":"mcpreel: the server ended before it answered: exit status 3"`).end()
	c.do("POST", request("6", "m", "{}")).wantStatus(404)

	call = r.modern("5", "held", "{}")
	(<-r.heard).end(crash)
	call.wantStatus(502).want("exit status 3")
	r.modern("6", "m", "{}").wantStatus(200)

	r = newRig(t, Options{CutOnEnd: true})
	call = r.modern("5", "held", "{}")
	if (<-r.heard).end(crash); call.end() == nil {
		t.Error("the connection was not broken")
	}
}

func TestAnUnansweredRequestEndsItsStreamWithRetry(t *testing.T) {
	r := newRig(t, Options{})
	for version, want := range map[string]time.Duration{revision.V20251125: time.Second, revision.V20250618: 0} {
		if got := (<-r.open(version).do("POST", request("1", "m", failing(jsonrpc.CodeUnanswered))).events).Retry; got != want {
			t.Errorf("%s: retry %v", version, got)
		}
	}
}

func TestTheBacklogIsBounded(t *testing.T) {
	s, chunk := newStream(true), make([]byte, MaxBacklog/2)
	for range 4 {
		s.push(item{data: chunk})
	}
	if items, why := s.take(); items != nil || why != overflowed {
		t.Errorf("%d items, ending %d", len(items), why)
	}
	r := newRig(t, Options{})
	c := r.open(revision.V20251125)
	c.server.notify("oldest", "{}")
	for range maxHeld {
		c.server.notify("newer", "{}")
	}
	c.do("GET", "").want("newer")
}

func TestTheLimitOnSessions(t *testing.T) {
	r := newRig(t, Options{MaxSessions: 2})
	a, b := r.open(revision.V20251125), r.open(revision.V20251125)
	if r.initialize(revision.V20251125).wantStatus(503).want("limit of 2").head().Header.Get("Retry-After") != "60" {
		t.Error("no Retry-After")
	}
	r.do("GET", LegacyPath, "").wantStatus(503)
	a.do("DELETE", "").wantStatus(204)
	busy := r.open(revision.V20251125)
	busy.do("GET", "").wantStatus(200)

	r.handler.sessions.mu.Lock()
	r.handler.sessions.byID[b.id].idleSince = time.Now().Add(-evictAfter)
	r.handler.sessions.byID[busy.id].idleSince = time.Now().Add(-2 * evictAfter)
	r.handler.sessions.mu.Unlock()
	r.open(revision.V20251125)
	<-b.server.done
	busy.do("POST", request("1", "m", "{}")).wantStatus(200)
	r.modern("1", "m", "{}").wantStatus(200)
}

func TestAnIdleSessionEnds(t *testing.T) {
	c := newRig(t, Options{Idle: 4 * time.Millisecond}).open(revision.V20251125)
	<-c.server.done
	c.do("GET", "").wantStatus(404)
}

func TestHTTPWithSSE(t *testing.T) {
	for path, options := range map[string]Options{LegacyPath: {}, "/v1/events": {AnyPath: true}} {
		r := newRig(t, options)
		get := r.do("GET", path, "")
		first, server := <-get.events, <-r.dialled
		endpoint := string(first.Data)
		if first.Name != "endpoint" || !strings.HasPrefix(endpoint, path+"?") {
			t.Fatalf("first event: %s %s", first.Name, endpoint)
		}
		server.say("noise")
		r.do("POST", endpoint, request("1", "m", `{"a":1}`)).wantStatus(202)
		get.want(`"id":1,"result":{"a":1}`)
		_, id, _ := strings.Cut(endpoint, "=")
		r.do("POST", Path, request("1", "m", "{}"), revision.HeaderSession, id).wantStatus(404)
		get.leave()
		<-server.done
		r.do("POST", endpoint, request("2", "m", "{}")).wantStatus(404)
	}
	newRig(t, Options{}).do("POST", LegacyPath, request("0", revision.Initialize, "{}")).wantStatus(405)
}

func TestFaults(t *testing.T) {
	faults := map[string]Fault{"busy": {Status: 429, RetryAfter: 7}, "cut": {Cut: true}, "expire": {Expire: true}}
	r := newRig(t, Options{Fault: func(_ *http.Request, m jsonrpc.Message) Fault { return faults[m.Method] }})
	c := r.open(revision.V20251125)
	if c.do("POST", request("1", "busy", "{}")).wantStatus(429).head().Header.Get("Retry-After") != "7" {
		t.Error("no Retry-After")
	}
	if c.do("POST", request("1", "cut", "{}")).wantStatus(200).end() == nil {
		t.Error("the stream was not cut")
	}
	c.do("POST", request("1", "m", "{}")).want("result")
	c.do("POST", request("2", "expire", "{}")).wantStatus(404)
	c.do("POST", request("3", "m", "{}")).wantStatus(404)
	r.modern("1", "expire", "{}").wantStatus(200)

	get := r.do("GET", LegacyPath, "")
	if r.do("POST", string((<-get.events).Data), request("1", "cut", "{}")).wantStatus(202); get.end() == nil {
		t.Error("the HTTP+SSE stream was not cut")
	}
}
