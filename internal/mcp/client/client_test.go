package client

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// onFakeClock runs a test in which timeouts take no time.
func onFakeClock(t *testing.T, name string, test func(t *testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func TestConnectFallsBackHoweverTheProbeFails(t *testing.T) {
	const once, twice = "server/discover initialize notifications/initialized", "server/discover | initialize notifications/initialized"
	for name, tt := range map[string]struct {
		probe func(*fakeConn, jsonrpc.Message) string
		want  string
	}{
		"refused":      {always(`{"error":{"code":-32601,"message":"no"}}`), once},
		"ignored":      {always(silent), once},
		"HTTP error":   {always(badGateway), once},
		"empty result": {always(`{"result":{}}`), once},
		"fatal":        {always(die), twice},
		"only legacy":  {always(`{"result":{"supportedVersions":["2025-06-18"],"capabilities":{}}}`), twice},
		"error, null id": {func(c *fakeConn, _ jsonrpc.Message) string {
			c.say(`{"id":null,"error":{"code":-32600}}`)
			return silent
		}, once},
	} {
		onFakeClock(t, name, func(t *testing.T) {
			f := newFake(true, false)
			f.methods[revision.Discover] = tt.probe
			c := f.connect(t, Options{})
			c.Close()
			if got := f.methodsSeen(); got != tt.want || c.Protocol() != revision.V20250618 {
				t.Errorf("sent %q and agreed on %s; want %q", got, c.Protocol(), tt.want)
			}
		})
	}
}

func TestSlowModernServerGetsASecondChance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(false, true)
		discover := f.methods[revision.Discover]
		f.methods[revision.Discover] = func(c *fakeConn, m jsonrpc.Message) string {
			if len(f.conns) == 1 {
				return silent
			}
			return discover(c, m)
		}
		if c := f.connect(t, Options{}); !c.Modern() {
			t.Errorf("agreed on %s", c.Protocol())
		}
	})
}

func TestPinnedEraNeverFallsBack(t *testing.T) {
	f := newFake(true, false)
	_, err := Connect(t.Context(), f.dial, Options{Protocol: revision.Latest})
	wantError(t, err, ErrRefused, "error -32601: no such method")
	if got := f.methodsSeen(); got != revision.Discover {
		t.Errorf("sent %s", got)
	}
}

func TestNothingIsRespelled(t *testing.T) {
	const capabilities, result = `{"z":1.0,"future":{}}`, `{"n":9007199254740993,"b":1e2,"a":null}`
	for _, modern := range []bool{false, true} {
		f := newFake(!modern, modern)
		f.methods["x/y"] = always(`{"result":` + result + `}`)
		c := f.connect(t, Options{Capabilities: ljson.Value(capabilities)})
		response, err := c.Send(t.Context(), "x/y", ljson.Value(`{"k":1.0}`))
		c.Close()
		if err != nil || string(response.Result) != result {
			t.Errorf("got %s, %v", response.Result, err)
		}
		got := f.conns[0].got
		declared, last := got[1].Params.Get("capabilities"), got[len(got)-1].Params
		if modern {
			declared = last.Get("_meta", revision.MetaClientCapabilities)
		}
		if string(declared) != capabilities || string(last.Get("k")) != "1.0" || last.Get("_meta").Exists() != modern {
			t.Errorf("declared %s and sent %s", declared, last)
		}
	}
}

func TestFailuresSayWhatHappened(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(true, false)
		f.methods["hang"] = func(c *fakeConn, _ jsonrpc.Message) string { c.say("Listening on port 3000"); return silent }
		f.methods["down"] = always(`{"error":{"code":-31003,"message":"connection refused"}}`)
		f.methods["crash"] = always(die)
		c := f.connect(t, Options{Protocol: revision.LatestLegacy})
		_, err := c.Send(t.Context(), "hang", nil)
		wantError(t, err, ErrTimeout, "hang within 30s, and wrote 1 line of")
		_, err = c.Send(t.Context(), "down", nil)
		wantError(t, err, ErrUnreachable, "connection refused")
		_, err = c.Send(t.Context(), "crash", nil)
		wantError(t, err, ErrEnded, "before it answered crash (exit status 3)")
		if got := f.methodsSeen(); !c.Ended() || !strings.Contains(got, "hang notifications/cancelled down") {
			t.Errorf("sent %s", got)
		}
	})
}

func TestDefaultReplies(t *testing.T) {
	for method, want := range map[string]string{
		revision.Ping: `"result":{}`, revision.ListRoots: `"roots":[]`, revision.Elicit: `"decline"`,
		revision.CreateMessage: `"code":-1`, "new/question": `"code":-32601`,
	} {
		f := newFake(true, false)
		f.methods["ask"] = func(c *fakeConn, _ jsonrpc.Message) string {
			c.say(`{"jsonrpc":"2.0","id":"q","method":"` + method + `"}`)
			return `{"result":{}}`
		}
		c := f.connect(t, Options{})
		c.Send(t.Context(), "ask", nil)
		c.Close()
		got := f.conns[0].got
		if reply := got[len(got)-1]; !reply.ID.Is("q") || !strings.Contains(string(reply.Raw), want) {
			t.Errorf("%s got %s", method, reply.Raw)
		}
	}
}

func TestInputRounds(t *testing.T) {
	f := newFake(false, true)
	f.methods["twice"] = func(_ *fakeConn, m jsonrpc.Message) string {
		switch state := m.Params.Get("requestState").Str(); state {
		case "":
			return `{"result":{"resultType":"input_required","requestState":"1","inputRequests":{"q":{"method":"elicitation/create"}}}}`
		case "1":
			return `{"result":{"resultType":"input_required","requestState":"` + m.Params.Get("inputResponses", "q", "action").Str() + `"}}`
		}
		return string(jsonrpc.Success(m.Params.Without("_meta")))
	}
	f.methods["forever"] = always(`{"result":{"resultType":"input_required","requestState":"x"}}`)
	f.methods["sample"] = always(`{"result":{"resultType":"input_required","inputRequests":{"q":{"method":"sampling/createMessage"}}}}`)
	c := f.connect(t, Options{Answer: func(ask ljson.Value) ljson.Value {
		if ask.Get("method").Is(revision.Elicit) {
			return ljson.Value(`{"result":{"action":"accept"}}`)
		}
		return nil
	}})
	if response, err := c.Call(t.Context(), "twice", ljson.Value(`{"a":1}`)); err != nil || string(response.Result) != `{"a":1,"requestState":"accept"}` {
		t.Errorf("got %s, %v", response.Result, err)
	}
	_, err := c.Call(t.Context(), "forever", nil)
	wantError(t, err, nil, "limit of 32 rounds")
	_, err = c.Call(t.Context(), "sample", nil)
	wantError(t, err, nil, "needs an answer to sampling/createMessage")
}

func TestList(t *testing.T) {
	page := func(name, cursor string) string {
		return `{"result":{"tools":[{"name":"` + name + `"}],"nextCursor":` + cursor + `}}`
	}
	for name, tt := range map[string]struct {
		pages       map[string]string // by cursor; nil goes on for ever
		want, fails string
	}{
		"empty cursor goes on": {pages: map[string]string{``: page("a", `""`), `""`: page("b", `"x"`), `"x"`: page("c", `null`)}, want: "a b c"},
		"empty cursor ends":    {pages: map[string]string{``: page("a", `""`), `""`: page("a", `""`)}, want: "a"},
		"loop":                 {pages: map[string]string{``: page("a", `"x"`), `"x"`: page("b", `"x"`)}, fails: `cursor "x" a second time`},
		"no array":             {pages: map[string]string{``: `{"result":{"tools":{}}}`}, fails: `no "tools" array`},
		"endless":              {fails: "limit of 10000 pages"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFake(true, false)
			f.methods[revision.ListTools] = func(c *fakeConn, m jsonrpc.Message) string {
				if tt.pages == nil {
					return page("a", fmt.Sprintf(`"%d"`, len(c.got)))
				}
				return tt.pages[m.Params.Get("cursor").String()]
			}
			c := f.connect(t, Options{})
			if tt.fails != "" {
				_, err := c.List(t.Context(), revision.Listings[0])
				wantError(t, err, ErrBadListing, tt.fails)
			} else if tools, err := c.Tools(t.Context()); err != nil || strings.Join(tools.Names(), " ") != tt.want {
				t.Errorf("got %v, %v; want %s", tools.Names(), err, tt.want)
			}
		})
	}
}

func TestModernTask(t *testing.T) {
	task := revision.TaskOf(ljson.Value(`{"resultType":"task","taskId":"t","status":"working"}`))
	const asking = `{"result":{"status":"input_required","inputRequests":{"q":{"method":"roots/list"}}}}`
	serve := func(states ...string) *fake {
		f := newFake(false, true)
		f.methods[revision.UpdateTask], f.methods[revision.CancelTask] = always(`{"result":{}}`), always(`{"result":{}}`)
		f.methods[revision.GetTask] = func(*fakeConn, jsonrpc.Message) string {
			state := states[0]
			states = states[min(1, len(states)-1):]
			return state
		}
		return f
	}
	onFakeClock(t, "answers each question once", func(t *testing.T) {
		f := serve(asking, asking, `{"result":{"status":"completed","result":{"content":[]}}}`)
		response, err := f.connect(t, Options{}).Follow(t.Context(), task)
		if got := f.methodsSeen(); err != nil || string(response.Result) != `{"content":[]}` || got != "server/discover tasks/get tasks/update tasks/get tasks/get" {
			t.Errorf("got %s, %v after %s", response.Result, err, got)
		}
	})
	onFakeClock(t, "fails", func(t *testing.T) {
		response, err := serve(`{"result":{"status":"failed","error":{"code":7}}}`).connect(t, Options{}).Follow(t.Context(), task)
		if err != nil || Code(response) != 7 {
			t.Errorf("got %s, %v", response.Raw, err)
		}
	})
	onFakeClock(t, "is cancelled", func(t *testing.T) {
		response, err := serve(asking, `{"result":{"status":"cancelled"}}`).connect(t, Options{}).Cancel(t.Context(), task)
		if err != nil || !response.Result.Get("status").Is("cancelled") {
			t.Errorf("got %s, %v", response.Raw, err)
		}
	})
	onFakeClock(t, "never ends", func(t *testing.T) {
		_, err := serve(`{"result":{"status":"working"}}`).connect(t, Options{}).Follow(t.Context(), task)
		wantError(t, err, ErrTimeout, "end of the task")
	})
}
