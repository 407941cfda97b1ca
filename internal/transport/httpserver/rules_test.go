package httpserver

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

const version = revision.HeaderVersion

func failing(code int) string { return fmt.Sprintf(`{"error":{"code":%d,"message":"no"}}`, code) }

func TestModernRules(t *testing.T) {
	const schema = `{"properties":{"any":true,"old":{"properties":[]},"to":{"type":"string","x-mcp-header":"To"},"n":{"type":"integer","x-mcp-header":"N"}}}`
	r := newRig(t, Options{
		InputSchema: func(tool string) ljson.Value { return map[string]ljson.Value{"send": ljson.Value(schema)}[tool] },
		Status:      func(request, _ jsonrpc.Message) int { return map[string]int{"recorded": 422}[request.Method] },
	})
	const call, send = revision.CallTool, `{"name":"send","arguments":{"to":"é"}}`
	bare := func(params string) *reply {
		return r.do("POST", Path, request("7", "m", params), version, revision.V20260728, revision.HeaderMethod, "m")
	}
	for name, c := range map[string]struct {
		reply  *reply
		status int
		body   string
	}{
		"good":                 {r.modern(`"a"`, "m", `{"n":1.0}`), 200, `"id":"a","result":{"n":1.0}`},
		"a session is ignored": {r.modern("7", "m", `{}`, revision.HeaderSession, "dead"), 200, "result"},
		"no version":           {r.modern("7", "m", `{}`, version, ""), 400, `"id":7,"error":{"code":-32020`},
		"another version":      {r.modern("7", "m", `{}`, version, revision.V20251125), 400, "-32020"},
		"no method":            {r.modern("7", "m", `{}`, revision.HeaderMethod, ""), 400, "-32020"},
		"another method":       {r.modern("7", "m", `{}`, revision.HeaderMethod, "M"), 400, "-32020"},
		"a repeated header":    {r.modern("7", "m", `{}`, "+"+revision.HeaderMethod, "m"), 400, "-32020"},
		"no name":              {r.modern("7", call, `{"name":"a"}`, revision.HeaderName, ""), 400, "-32020"},
		"a name in base64":     {r.modern("7", call, `{"name":"a"}`, revision.HeaderName, "=?base64?YQ==?="), 200, "result"},
		"a task's name":        {r.modern("7", revision.GetTask, `{"taskId":"a"}`, revision.HeaderName, "a"), 200, "result"},
		"no task's name":       {r.modern("7", revision.GetTask, `{"taskId":"a"}`, revision.HeaderName, ""), 400, "-32020"},
		"another task's name":  {r.modern("7", revision.CancelTask, `{"taskId":"a"}`, revision.HeaderName, "b"), 400, "-32020"},
		"no param":             {r.modern("7", call, send), 400, "-32020"},
		"a raw param":          {r.modern("7", call, send, "Mcp-Param-To", "é"), 400, "-32020"},
		"a param in base64":    {r.modern("7", call, send, "Mcp-Param-To", "=?base64?w6k=?="), 200, "result"},
		"a respelled number":   {r.modern("7", call, `{"name":"send","arguments":{"n":42}}`, "Mcp-Param-N", "42.0"), 200, "result"},
		"no _meta":             {bare(`{}`), 400, "-32602"},
		"no capabilities":      {bare(`{"_meta":{"` + revision.MetaProtocolVersion + `":"2026-07-28"}}`), 400, "-32602"},
		"an unknown method":    {r.modern("7", "m", failing(-32601)), 404, "-32601"},
		"a missing capability": {r.modern("7", "m", failing(-32021)), 400, "-32021"},
		"an unknown revision":  {r.modern("7", "m", failing(-32022)), 400, "-32022"},
		"any other error":      {r.modern("7", "m", failing(-32602)), 200, "-32602"},
		"a recorded status":    {r.modern("7", "recorded", failing(-32602)), 422, "-32602"},
		"a legacy server":      {r.modern("7", revision.Discover, failing(-32601)), 400, "-32601"},
		"a batch":              {r.do("POST", Path, "["+request("7", "m", "{}")+"]", version, revision.V20260728), 400, "-32600"},
		"a response":           {r.do("POST", Path, `{"jsonrpc":"2.0","id":1,"result":{}}`, version, revision.V20260728), 400, "-32600"},
		"a notification":       {r.do("POST", Path, request("", "n", "{}"), version, revision.V20260728), 202, ""},
		"GET":                  {r.do("GET", Path, "", version, revision.V20260728, revision.HeaderSession, "x"), 405, "POST"},
		"DELETE":               {r.do("DELETE", Path, ""), 405, "POST"},
	} {
		t.Run(name, func(t *testing.T) {
			c.reply.t = t
			if c.reply.wantStatus(c.status).want(c.body).head().Header.Get(revision.HeaderSession) != "" {
				t.Error("a modern response names a session")
			}
		})
	}
	if len(r.dialled) != 1 {
		t.Errorf("%d connections, want one for all", len(r.dialled))
	}
}

func TestParamHeadersFollowTheListing(t *testing.T) {
	r := newRig(t, Options{})
	const call = `{"name":"a","arguments":{"to":"x"}}`
	r.modern("1", revision.CallTool, call).wantStatus(200)
	r.modern("1", revision.ListTools, `{"tools":[{"name":"a","inputSchema":{"properties":{"to":{"type":"string","x-mcp-header":"To"}}}}]}`).wantStatus(200)
	r.modern("1", revision.CallTool, call).wantStatus(400)
	r.modern("1", revision.CallTool, call, "Mcp-Param-To", "x").wantStatus(200)
}

func TestLegacyRules(t *testing.T) {
	r := newRig(t, Options{})
	c, old := r.open(revision.V20251125), r.open(revision.V20250326)
	good := func(id string) string { return request(id, "m", "{}") }
	for name, c := range map[string]struct {
		reply  *reply
		status int
		body   string
	}{
		"indented":           {c.do("POST", string(ljson.Value(good("1")).Indent())+"\r\n"), 200, `"id":1,"result"`},
		"an error":           {c.do("POST", request("2", "m", failing(-32601))), 200, "-32601"},
		"a notification":     {c.do("POST", request("", "n", "{}")), 202, ""},
		"no session":         {r.do("POST", Path, good("1")), 400, "initialize"},
		"GET, no session":    {r.do("GET", Path, "", version, revision.V20251125), 400, "initialize"},
		"an unknown session": {r.do("POST", Path, good("1"), revision.HeaderSession, "x"), 404, "session"},
		"a bad version":      {c.do("POST", good("3"), version, "1999-01-01"), 400, "unsupported"},
		"a word as version":  {c.do("POST", good("4"), version, "invalid"), 400, "unsupported"},
		"a batch too late":   {c.do("POST", "["+good("5")+"]"), 400, "-32600"},
		"a batch":            {old.do("POST", "["+good("0")+","+request("", "n", "{}")+","+good(`"0"`)+"]"), 200, `[{"jsonrpc":"2.0","id":0,"result":{}},{"jsonrpc":"2.0","id":"0"`},
		"not JSON":           {c.do("POST", "{"), 400, "-32700"},
		"not a message":      {c.do("POST", "{}"), 400, "-32600"},
		"a null id":          {c.do("POST", good("null")), 400, "-32600"},
		"a form":             {c.do("POST", good("6"), "Content-Type", "text/plain"), 415, mediaJSON},
		"wants HTML":         {c.do("POST", good("7"), "Accept", "text/html, */*;q=0"), 406, mediaEvents},
		"GET wants JSON":     {c.do("GET", "", "Accept", mediaJSON), 406, mediaEvents},
		"PUT":                {c.do("PUT", ""), 405, "DELETE"},
		"another path":       {r.do("POST", "/other", good("1")), 404, Path},
	} {
		t.Run(name, func(t *testing.T) {
			c.reply.t = t
			c.reply.wantStatus(c.status).want(c.body)
		})
	}
}

func TestJSONOrEvents(t *testing.T) {
	r := newRig(t, Options{})
	for accept, want := range map[string]string{mediaJSON: mediaJSON, "*/*": mediaEvents, "": mediaEvents, "text/*": mediaEvents} {
		if got := r.modern("1", "m", "{}", "Accept", accept).want("result").head().Header.Get("Content-Type"); got != want {
			t.Errorf("Accept %q: got %s", accept, got)
		}
	}
}

func TestSessionOptional(t *testing.T) {
	r := newRig(t, Options{SessionOptional: true})
	r.do("POST", Path, request(`"x"`, "m", "{}")).wantStatus(200).want(`"id":"x"`)
	r.do("POST", Path, "["+request("8", "m", "{}")+","+request("9", "m", "{}")+"]").want(`"id":8,"result":{}},{"jsonrpc":"2.0","id":9`)
}

func TestAnOversizedBodyIsRefusedUnread(t *testing.T) {
	request := httptest.NewRequest("POST", Path, nil)
	request.ContentLength = jsonrpc.MaxMessage + 1
	request.Header.Set("Content-Type", mediaJSON)
	response := httptest.NewRecorder()
	New(nil, Options{}).ServeHTTP(response, request)
	if response.Code != http.StatusRequestEntityTooLarge {
		t.Errorf("status %d", response.Code)
	}
}

// FuzzPost checks that what is accepted reaches the server as the same messages on
// one line, whether or not its ids are replaced.
func FuzzPost(f *testing.F) {
	f.Add(request("1", "m", `{"_meta":{"progressToken":1}}`))
	f.Add("\uFEFF[\r\n" + request(`"a"`, "m", "{}") + "," + request("", "n", "{}") + "]\n")
	f.Add(`{"jsonrpc":"2.0","id":1,"id":2,"method":"m"}`)
	f.Fuzz(func(t *testing.T, body string) {
		p, refused := parsePost([]byte(body))
		if refused != nil {
			return
		}
		out, calls := newRouter(true).admit(p, newStream(true))
		var frame []byte
		if out != nil {
			frame = out.frame
		}
		for _, frame := range [][]byte{p.frame, frame} {
			if again, _, err := jsonrpc.Parse(frame); err != nil || len(again) != len(p.messages) || strings.ContainsAny(string(frame), "\r\n") {
				t.Fatalf("%q became %q: %v", body, frame, err)
			}
		}
		if again, _ := parsePost(frame); len(calls) > 0 && !ljson.Equal(again.requests[0].ID, calls[0].id) {
			t.Fatalf("%q kept its own id: %s", body, frame)
		}
	})
}
