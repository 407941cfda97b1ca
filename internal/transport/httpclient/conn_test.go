package httpclient

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/transport/sse"
)

func TestLegacyConversation(t *testing.T) {
	for _, transport := range []string{"streams", "json", "sse"} {
		t.Run(transport, func(t *testing.T) {
			server, get := sdkServer()
			var handler http.Handler = sdk.NewStreamableHTTPHandler(get, &sdk.StreamableHTTPOptions{JSONResponse: transport == "json"})
			if transport == "sse" {
				handler = sdk.NewSSEHandler(get, nil)
			}
			h := dial(t, serve(t, handler.ServeHTTP))
			h.send(initialize, initialized, call(1, "echo", `"arguments":{"n":1.0}`)) // with no wait between
			h.expect(`"id":0`, `"protocolVersion":"2025-11-25"`)
			if frame := h.expect(`echo {\"n\":1.0}`); frame.For.String() != "1" {
				t.Errorf("the answer is for %s", frame.For)
			}

			h.send(call(2, "ask", `"arguments":{}`))
			question := jsonrpc.Split(h.expect(`"method":"ping"`).Data)
			h.send(string(jsonrpc.Encode(question.ID, jsonrpc.Success(ljson.Value("{}")))))
			h.expect(`"id":2`, "asked")

			server.RemoveTools("ask")
			h.expect(revision.ToolsChanged)

			sessions := slices.Collect(server.Sessions())
			h.send(call(3, "echo", `"arguments":{}`))
			h.Close()
			h.expect(`"id":3`)
			sessions[0].Wait() // returns once the session has been ended
			if h.Err() != nil || len(h.warnings) > 0 || h.Send([]byte(ping)) == nil {
				t.Errorf("after Close: error %v, %d warnings", h.Err(), len(h.warnings))
			}
		})
	}
}

func TestModernRequestsRepeatTheirBodyInHeaders(t *testing.T) {
	_, get := sdkServer()
	handler := sdk.NewStreamableHTTPHandler(get, &sdk.StreamableHTTPOptions{Stateless: true})
	var region atomic.Value
	h := dial(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		region.Store(r.Header.Get("Mcp-Param-Region"))
		handler.ServeHTTP(w, r)
	}))
	h.send(discover)
	h.expect("supportedVersions")
	h.send(call(1, "echo", `"arguments":{"region":"zürich"},`+modernMeta)) // a tool that was never listed
	h.expect(`"id":1`, `"result"`)
	if got := region.Load(); got != "=?base64?esO8cmljaA==?=" {
		t.Errorf("Mcp-Param-Region: %v", got)
	}
	h.send(call(2, "absent", modernMeta))
	if frame := h.expect(`"id":2`, "-32602"); frame.Refused || frame.Status != 400 {
		t.Errorf("the server's own error has status %d, refused: %v", frame.Status, frame.Refused)
	}
}

func TestDiscoveryOnALegacyServerIsAnErrorToFallBackFrom(t *testing.T) {
	_, get := sdkServer()
	h := dial(t, serve(t, sdk.NewSSEHandler(get, nil).ServeHTTP))
	h.send(discover)
	h.expect(`"id":"d"`, "-32601")
	h.send(initialize)
	h.expect(`"id":0`, "serverInfo")
}

func TestModernCancellationClosesTheStream(t *testing.T) {
	arrived, closed := make(chan string, 2), make(chan bool, 2)
	h := dial(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		arrived <- posted(r).Method
		<-r.Context().Done()
		closed <- true
	}))
	h.send(call(1, "slow", modernMeta))
	<-arrived
	h.send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
	<-closed
	h.Close()
	if len(arrived)+len(h.frames) > 0 {
		t.Errorf("%d more posts, %d frames", len(arrived), len(h.frames))
	}
}

func TestAnswersArriveOnOneLine(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"indented JSON": func(w http.ResponseWriter, _ *http.Request) {
			reply(w, "application/json", "\uFEFF"+string(ljson.Value(pong).Indent())+"\n")
		},
		"SSE with comments, empty and multi-line data, CR": func(w http.ResponseWriter, r *http.Request) {
			posted(r)
			reply(w, sse.ContentType, ": hi\r\rid: 1\rdata:\r\revent: other\rdata: 1\r\rdata: {\"jsonrpc\":\"2.0\",\rdata: \"id\":1,\"result\":{}}\r\r")
			<-r.Context().Done()
		},
		"gzip": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			z := gzip.NewWriter(w)
			io.WriteString(z, pong)
			z.Close()
		},
	} {
		h := dial(t, serve(t, handler))
		if h.send(ping); string(jsonrpc.Trim(h.expect().Data)) != pong {
			t.Errorf("%s: not the answer", name)
		}
	}
}

func TestAStreamIsResumedFromItsLastEvent(t *testing.T) {
	h := dial(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.Header.Get("Last-Event-ID") {
		case "":
			reply(w, sse.ContentType, "id: a\nretry: 1\ndata:\n\nid: lost\ndata: {")
		case "a":
			reply(w, sse.ContentType, "id: b\ndata:\n\n")
		case "b":
			reply(w, sse.ContentType, "data: "+pong+"\n\n")
		}
	}))
	h.send(ping)
	h.expect(pong)
}

func TestAnExpiredSessionIsReplaced(t *testing.T) {
	server, get := sdkServer()
	h := dial(t, serve(t, sdk.NewStreamableHTTPHandler(get, nil).ServeHTTP))
	h.send(initialize, initialized, ping)
	h.expect(`"id":0`)
	h.expect(pong)
	for session := range server.Sessions() {
		session.Close()
	}
	h.send(call(2, "echo", `"arguments":{}`), call(3, "echo", `"arguments":{}`))
	h.expect("echo {}")
	h.expect("echo {}")
	if warning := <-h.warnings; !strings.Contains(warning, "opened a new one") || len(slices.Collect(server.Sessions())) != 1 {
		t.Errorf("warning %q, %d sessions", warning, len(slices.Collect(server.Sessions())))
	}
}

func TestFailuresAreAnsweredWithTheirCause(t *testing.T) {
	status := func(code int, contentType, body string) string {
		return serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", contentType)
			w.Header().Set("Location", r.URL.Path)
			w.WriteHeader(code)
			io.WriteString(w, body)
		})
	}
	private := httptest.NewTLSServer(http.NotFoundHandler())
	defer private.Close()
	addresses := map[string]string{
		"--ca-file":                      private.URL,
		"try http://":                    strings.Replace(status(200, "", ""), "http:", "https:", 1),
		"HTTP 502 Bad Gateway":           status(502, "text/html", "<h1>down</h1>"),
		"HTTP 404 Not Found: nope; che":  status(404, "text/plain", "nope\n"),
		"HTTP 200 (text/html) with no":   status(200, "text/html", "<h1>hello</h1>"),
		"HTTP 202 (empty) with no answe": status(202, "", ""),
		"ended before the answer":        status(200, sse.ContentType, ": bye\n\n"),
		"redirects more than 10 times":   status(307, "", ""),
		`Bad Request: {\"detail\":`:      status(400, "application/json", `{"detail":"no"}`),
	}
	down := httptest.NewServer(nil)
	down.Close()
	addresses["refused"] = down.URL
	for cause, address := range addresses {
		h := dial(t, address+"/mcp?key=hush")
		for range 2 { // the connection outlasts the failure
			h.send(ping)
			frame := h.expect(`"id":1`, fmt.Sprint(jsonrpc.CodeUnreachable), cause)
			if strings.Contains(string(frame.Data), "hush") || !frame.Refused {
				t.Errorf("refused: %v; %s", frame.Refused, frame.Data)
			}
		}
		if h.Close(); cause == "refused" && h.Err() == nil {
			t.Error("no error from a server that was never reached")
		}
	}
}

func TestABatchThatFailsGetsABatch(t *testing.T) {
	h := dial(t, serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(503) }))
	h.send("[" + ping + "," + initialized + "," + call(2, "x", `"arguments":{}`) + "]")
	if answers, batch, _ := jsonrpc.Parse(h.expect("503").Data); !batch || len(answers) != 2 {
		t.Errorf("got %d answers, batch %v", len(answers), batch)
	}
}

func TestA401EndsTheConnection(t *testing.T) {
	h := dial(t, serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "bad token hush", http.StatusUnauthorized) }))
	h.send(discover)
	frame := h.expect("401", "mcpreel login")
	<-h.Done()
	if !isAuthError(h.Err()) || len(h.denied) == 0 || strings.Contains(string(frame.Data), "hush") {
		t.Errorf("error %v, %d denials, answer %s", h.Err(), len(h.denied), frame.Data)
	}
}

func TestRedirectsKeepMethodAndBody(t *testing.T) {
	for _, status := range []int{301, 302, 307, 308} {
		h := dial(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/mcp" {
				http.Redirect(w, r, "/mcp/", status)
			} else if r.Method == "POST" && posted(r).Method == "ping" {
				reply(w, "application/json", pong)
			}
		})+"/mcp")
		h.send(ping)
		h.expect(pong)
	}
}

func TestRefused(t *testing.T) {
	modern, legacy := jsonrpc.Split([]byte(call(1, "x", modernMeta))), jsonrpc.Split([]byte(ping))
	for _, c := range []struct {
		status  int
		request jsonrpc.Message
		id      string
		code    int64
		want    bool
	}{
		{200, legacy, "1", -32602, false},
		{400, modern, "1", -32602, false},
		{400, modern, "1", -32021, false},
		{404, modern, "1", -32601, false},
		{500, legacy, "1", -32603, false},
		{400, modern, "1", -32020, true},
		{400, modern, "1", -32022, true},
		{400, legacy, "1", -32602, false},
		{400, legacy, "1", -32601, false},
		{400, legacy, "1", -32603, false},
		{400, legacy, "1", -32000, true},
		{400, legacy, "1", -32600, true},
		{400, jsonrpc.Split([]byte(initialize)), "0", -32602, true},
		{404, legacy, "1", -32001, true},
		{500, legacy, "null", -32603, true},
		{401, modern, "1", -32001, true},
		{403, modern, "1", -32600, true},
		{429, modern, "1", -32000, true},
	} {
		answer := jsonrpc.Split(jsonrpc.Encode(ljson.Value(c.id), jsonrpc.Failure(c.code, "", nil)))
		if Refused(c.status, "", c.request, answer) != c.want {
			t.Errorf("HTTP %d with id %s and code %d to %s: want %v", c.status, c.id, c.code, c.request.Method, c.want)
		}
	}
}

func TestALegacyErrorUnder400ReachesTheHost(t *testing.T) {
	const unknown = `{"jsonrpc":"2.0","id":1,"error":{"code":-32601,"message":"no"}}`
	h := dial(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		reply(w, "application/json", unknown)
	}))
	h.send(ping)
	if frame := h.expect(unknown); frame.Refused || frame.Status != http.StatusBadRequest {
		t.Errorf("%+v", frame)
	}
}

func TestARepeatedIDGetsEachOfItsAnswers(t *testing.T) {
	second := make(chan struct{})
	h := dial(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		name := posted(r).Params.Get("name")
		if name.Is("first") {
			<-second
		}
		reply(w, "application/json", `{"jsonrpc":"2.0","id":1,"result":`+name.String()+`}`)
	}))
	h.send(call(1, "first", modernMeta), call(1, "second", modernMeta))
	h.expect("second")
	close(second)
	h.expect("first")
}

func TestALineThatIsNoMessageGetsTheServersComplaint(t *testing.T) {
	const complaint = `{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"Parse error"}}`
	h := dial(t, serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, complaint, 400) }))
	h.send("{oops")
	h.expect(complaint)
}

func TestCloseDoesNotWaitForASubscription(t *testing.T) {
	h := dial(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		posted(r)
		reply(w, sse.ContentType, `data: {"jsonrpc":"2.0","method":"`+revision.Acknowledged+`"}`+"\n\n")
		<-r.Context().Done()
	}))
	h.send(`{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{` + modernMeta + `}}`)
	if frame := h.expect(revision.Acknowledged); frame.For.String() != "1" {
		t.Errorf("the acknowledgement is for %s", frame.For)
	}
	<-h.Conn.(*conn).idle
	if h.Close(); len(h.frames) > 0 || h.Err() != nil {
		t.Errorf("%d more frames, error %v", len(h.frames), h.Err())
	}
}
