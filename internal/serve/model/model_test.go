package model

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/dev/standin"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/recording/turn"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy"
)

const key = "made-up-key-Zq81LmXw04Tb"

// rig is a cassette and a provider, and the Transport that was opened on them last.
type rig struct {
	testing.TB
	*Transport
	path     string
	provider *httptest.Server
	rules    normalize.Rules
	findings []finding.Finding
}

func newRig(t testing.TB, provider http.Handler) *rig {
	r := &rig{TB: t, path: filepath.Join(t.TempDir(), "c.json"), provider: httptest.NewServer(provider)}
	t.Cleanup(r.provider.Close)
	return r
}

func scripted(t *testing.T, turns ...standin.Turn) *rig {
	return newRig(t, &standin.Provider{Key: key, Script: []standin.Conversation{{Turns: turns}}})
}

// in runs use with the Transport open in a mode, and returns the cassette after it.
func (r *rig) in(mode proxy.Mode, use func()) string {
	r.Helper()
	n, err := normalize.New(r.rules)
	if err != nil {
		r.Fatal(err)
	}
	r.findings = nil
	upstream, _ := url.Parse(r.provider.URL)
	r.Transport, err = Open(Options{Path: r.path, Mode: mode, Normalizer: n, Upstream: upstream, Transport: &http.Transport{DisableCompression: true, DisableKeepAlives: true},
		Report: func(f finding.Finding) { r.findings = append(r.findings, f) }})
	if err != nil {
		r.Fatal(err)
	}
	use()
	if err := r.Close(); err != nil {
		r.Fatal(err)
	}
	text, _ := os.ReadFile(r.path)
	return string(text)
}

func (r *rig) request(ctx context.Context, path, body string) *http.Request {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, r.provider.URL+path, strings.NewReader(body))
	if !strings.Contains(path, "key=") {
		request.Header.Set("X-Api-Key", key)
	}
	return request
}

// send returns the status, the body, and the error that ended it.
func (r *rig) send(request *http.Request) string {
	response, err := r.RoundTrip(request)
	if err != nil {
		return "no response"
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		body = append(body, "(broken off)"...)
	}
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func (r *rig) post(path, body string) string { return r.send(r.request(r.Context(), path, body)) }

func (r *rig) chat(messages ...string) string {
	return r.post("/v1/chat/completions", `{"model":"m","tools":[{"name":"create"},{"name":"close"}],"messages":[`+strings.Join(messages, ",")+`]}`)
}

func (r *rig) expect(got string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if lacks, ok := strings.CutPrefix(part, "!"); ok == strings.Contains(got, lacks) {
			r.Errorf("want %q of\n%s", part, got)
		}
	}
}

func user(text string) string { return fmt.Sprintf(`{"role":"user","content":%q}`, text) }

// streams has a request in each format, whose prompt is PROMPT.
var streams = map[string]string{
	"/v1/chat/completions": `{"stream":true,"messages":[` + user("PROMPT") + `]}`,
	"/v1/responses":        `{"stream":true,"input":"PROMPT"}`,
	"/v1/messages":         `{"stream":true,"messages":[` + user("PROMPT") + `]}`,
	"/v1beta/models/g:streamGenerateContent?alt=sse": `{"contents":[{"parts":[{"text":"PROMPT"}]}]}`,
	"/v1beta/models/g:streamGenerateContent":         `{"contents":[{"parts":[{"text":"PROMPT"}]}]}`,
}

// textOf returns what an answer that send gave says.
func textOf(got string) (text string) {
	body := strings.TrimPrefix(got, "200 ")
	response, _ := turn.Answer{Status: 200, Body: []byte(body), Stream: body[0] != '[', Array: body[0] == '['}.Message()
	for _, part := range turn.Reply(response) {
		text += part.Text
	}
	return text
}

func TestASecretInPiecesIsNotStoredAndTheClientGetsItsOwn(t *testing.T) {
	recorded, live := "ghp_"+strings.Repeat("R3c0rd3dT0k", 3)+"abc", "ghp_"+strings.Repeat("L1v3V4lu3Xy", 3)+"xyz"
	for path, body := range streams {
		r := newRig(t, &standin.Provider{Script: []standin.Conversation{{When: "use (.*)", Turns: []standin.Turn{{Text: "I will use $1 now."}}}}})
		stored := r.in(proxy.ModeRecord, func() { r.post(path, strings.Replace(body, "PROMPT", "use "+recorded, 1)) })
		r.expect(stored, "I will use <redacted:", "!R3c", "!0rd3", "!"+key)
		r.in(proxy.ModeReplay, func() {
			r.expect(textOf(r.post(path, strings.Replace(body, "PROMPT", "use "+live, 1))), "I will use "+live+" now.")
		})
	}
}

func TestAKeyInAQueryOrAnErrorIsNotStoredOrNeeded(t *testing.T) {
	const path, body, wrong = "/v1beta/models/g:generateContent", `{"contents":[{"parts":[{"text":"Hi"}]}]}`, "wrong-Xk29vvTq71Ppw"
	r := scripted(t, standin.Turn{Text: "Hello."})
	good := r.in(proxy.ModeRecord, func() { r.expect(r.post(path+"?key="+key, body), "200") })
	r.expect(good, "!"+key, "!key=", "!org-of")
	// A wrong key replaces nothing, and is not what a replay gives.
	stored := r.in(proxy.ModeRecord, func() { r.expect(r.post(path+"?key="+wrong, body), "401", wrong) })
	r.expect(stored, "Hello.", "Incorrect API key", "!"+wrong)
	r.in(proxy.ModeReplay, func() { r.expect(r.post(path+"?key=other", body), "200", "Hello.") })
}

func TestAnIDInAPathIsNoKey(t *testing.T) {
	const store = "vs_7c31d02a43048191bbe7518b93c1e4fa"
	r := newRig(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, `{"id":"`+store+`"}`) }))
	for _, mode := range []proxy.Mode{proxy.ModeRecord, proxy.ModeReplay} {
		r.in(mode, func() { r.expect(r.post("/v1/vector_stores/"+store+"/files", "{}"), "200 ", store) })
	}
}

func TestCompressedBodiesAreRelayedAsTheyAreAndStoredPlain(t *testing.T) {
	for coding, writer := range map[string]func(io.Writer) io.WriteCloser{
		"gzip": func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) },
		"zstd": func(w io.Writer) io.WriteCloser { z, _ := zstd.NewWriter(w); return z },
	} {
		packed := func(text string) string {
			var b bytes.Buffer
			w := writer(&b)
			io.WriteString(w, text)
			w.Close()
			return b.String()
		}
		r := newRig(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if sent, _ := io.ReadAll(request.Body); string(sent) != packed(`{"input":"Hi"}`) || request.Header.Get("Accept-Encoding") != coding {
				t.Errorf("the provider got %q with %v", sent, request.Header)
			}
			w.Header().Set("Content-Encoding", coding)
			io.WriteString(w, packed(`{"output":"Hello."}`))
		}))
		r.in(proxy.ModeRecord, func() {
			request := r.request(t.Context(), "/v1/responses", packed(`{"input":"Hi"}`))
			request.Header.Set("Content-Encoding", coding)
			request.Header.Set("Accept-Encoding", "br, "+coding+", deflate")
			r.expect(r.send(request), packed(`{"output":"Hello."}`))
		})
		r.in(proxy.ModeReplay, func() { r.expect(r.post("/v1/responses", `{"input":"Hi"}`), `200 {"output":"Hello."}`) })
	}
}

func TestRepeatsGetTheirAnswersInOrder(t *testing.T) {
	var count atomic.Int64
	answers := []string{"502 <html>Bad gateway</html>", `429 {"error":{"message":"Slow down."}}`, "200 \xff\x00", `200 {"n":1.0}`}
	r := newRig(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		var status int
		answer := answers[count.Add(1)-1]
		fmt.Sscan(answer, &status)
		w.WriteHeader(status)
		io.WriteString(w, answer[4:])
	}))
	ask := func(answers ...string) func() {
		return func() {
			for _, want := range answers {
				r.expect(r.post("/v1/anything", "no JSON"), want)
			}
		}
	}
	r.in(proxy.ModeRecord, ask(answers...))
	r.in(proxy.ModeReplay, ask(append(answers, answers[3])...))
}

func TestAMissShowsTheFirstMessageThatDiffers(t *testing.T) {
	r := scripted(t, standin.Turn{Text: "One."}, standin.Turn{Text: "Two."})
	long, one := strings.Repeat("word ", 200), `{"role":"assistant","content":"One."}`
	r.in(proxy.ModeRecord, func() {
		r.chat(user(long + "Oslo"))
		r.chat(user(long+"Oslo"), one, user("And then?"))
	})
	r.in(proxy.ModeReplay, func() {
		secret := "ghp_" + strings.Repeat("L1v3V4lu3Xy", 3) + "xyz"
		for _, c := range [][2]string{
			{r.chat(user(long + "Rome")), `message 1 (user) differs at $.messages[0].content: recorded …word word word word word word word word Oslo`},
			{r.chat(user(long+"Oslo"), one, user("Why?")), `message 3 (user) differs at $.messages[2].content: recorded \"And then?\", sent \"Why?\"`},
			{r.chat(user(long+"Oslo"), one), `message 3 is missing: recorded user \"And then?\"`},
			{r.chat(user(long+"Oslo"), one, user("And then?"), user(secret)), `message 4 is new: sent user \"<redacted:`},
			{r.chat(user(long+"Oslo"), user("Well?")), `message 2 differs: recorded assistant \"One.\", sent user \"Well?\"`},
			{r.post("/v1/chat/completions", `{"model":"m","seed":4,"tools":[{"name":"create"},{"name":"close"}],"messages":[`+user(long+"Oslo")+`]}`),
				`$.seed differs: recorded nothing, sent 4; if that makes no difference, add --ignore '$.seed'`},
			{r.post("/v1/chat/completions", `{"model":"m","tools":[{"name":"create"},{"name":"shut"}],"messages":[`+user(long+"Oslo")+`]}`),
				`(the catalog of tools) differs: recorded \"close\", sent \"shut\"; record it`},
			{r.post("/chat/completions", `{}`), `method differs: recorded \"POST /v1/chat/completions\", sent \"POST /chat/completions\"`},
		} {
			r.expect(c[0], "400 ", c[1], "c.json:", "!"+secret)
		}
		if len(r.findings) != 8 {
			t.Errorf("%d findings", len(r.findings))
		}
	})
}

// issues has a model create an issue and close it. created is what the tool says. It returns
// the model's second answer.
func (r *rig) issues(created string) string {
	reply := ljson.Value(strings.TrimPrefix(r.chat(user("Go")), "200 ")).Get("choices").Index(0).Get("message")
	return r.chat(user("Go"), reply.String(), fmt.Sprintf(`{"role":"tool","tool_call_id":%s,"content":%q}`, reply.Get("tool_calls").Index(0).Get("id"), created))
}

func issuesRig(t *testing.T, arguments string) *rig {
	return scripted(t, standin.Turn{Calls: []standin.Call{{Tool: "create"}}},
		standin.Turn{Find: `"id":"?([\w-]+)`, Calls: []standin.Call{{Tool: "close", Arguments: json.RawMessage(arguments)}}})
}

func TestARecordedModelUsesALiveServersIDs(t *testing.T) {
	created := func(id string, at time.Time) string {
		return fmt.Sprintf(`{"id":%q,"at":%q,"state":"open"}`, id, at.UTC().Format(time.RFC3339))
	}
	for _, ids := range [][2]string{{"3f2b8c1e-5d4a-4e6f-9a7b-1c2d3e4f5a6b", "9d8c7b6a-1f2e-4d3c-8b4a-5e6f7a8b9c0d"}, {"ISS-1042", "ISS-1043"}} {
		r, live := issuesRig(t, `{"id":"$1"}`), created(ids[1], time.Now())
		stored := r.in(proxy.ModeRecord, func() { r.expect(r.issues(created(ids[0], time.Now().Add(-time.Hour))), ids[0]) })
		r.in(proxy.ModeReplay, func() {
			if r.expect(r.issues(live), "200 ", ids[1], "!"+ids[0]); len(r.findings) != 1 || r.findings[0].Rule != ruleGuess || r.Unused() != nil {
				t.Errorf("findings: %v, unused: %v", r.findings, r.Unused())
			}
			r.expect(r.issues(strings.Replace(live, "open", "refused", 1)), "400 ", "message 3 (result", `.state: recorded \"open\", sent \"refused\"`, "!.id:")
		})
		if again := r.in(proxy.ModeRecord, func() { r.issues(live) }); again != stored {
			t.Errorf("a re-record with %s gave\n%s\nwant\n%s", ids[1], again, stored)
		}
		r.rules.Exact = true
		r.in(proxy.ModeReplay, func() { r.expect(r.issues(live), "400 ") })
	}
}

func TestARecordedModelNeverNamesTheOldThingToALiveServer(t *testing.T) {
	r := issuesRig(t, `{"id":$1}`)
	r.in(proxy.ModeRecord, func() { r.expect(r.issues(`{"id":42}`), `{\"id\":42}`) })
	r.in(proxy.ModeReplay, func() { r.expect(r.issues(`{"id":43}`), "200 ", `{\"id\":43}`) })
	// Of two things that look alike, either may be the one that the model meant.
	r.in(proxy.ModeRecord, func() { r.issues(`[{"id":42},{"id":44}]`) })
	r.in(proxy.ModeReplay, func() { r.expect(r.issues(`[{"id":51},{"id":53}]`), "400 ") })
}

func TestMissingRecordsOnlyWhatTheCassetteLacks(t *testing.T) {
	r := scripted(t, standin.Turn{Text: "Hello."})
	var first, second string
	r.in(proxy.ModeMissing, func() { first = r.chat(user("a")) })
	r.in(proxy.ModeMissing, func() {
		r.expect(r.chat(user("a")), first) // the provider would give another id
		second = r.chat(user("b"))
	})
	r.provider.Close()
	r.in(proxy.ModeReplay, func() { r.expect(r.chat(user("b"))+r.chat(user("a")), "200 ", second+first) })
}

func TestLearningCoversWhatAnAgentMakesUp(t *testing.T) {
	r := scripted(t, standin.Turn{Text: "Hello."})
	ask := func(cache string) string {
		return r.post("/v1/responses", `{"input":"Hi","prompt_cache_key":"`+cache+`"}`)
	}
	r.in(proxy.ModeRecord, func() { ask("run-one") })
	r.in(proxy.ModeLearn, func() { ask("run-two") })
	r.in(proxy.ModeReplay, func() {
		r.expect(ask("run-three"), "200 ", "Hello.")
		r.expect(r.post("/v1/responses", `{"input":"Bye","prompt_cache_key":"run-one"}`), "400 ")
	})
}

func TestATimeoutGivesWayToItsRetry(t *testing.T) {
	ctx, giveUp := context.WithCancel(t.Context())
	r := newRig(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		io.Copy(io.Discard, request.Body)
		if ctx.Err() == nil {
			giveUp()
			<-request.Context().Done()
		}
		io.WriteString(w, `"late"`)
	}))
	r.in(proxy.ModeRecord, func() { r.expect(r.send(r.request(ctx, "/v1/x", "{}"))+r.post("/v1/x", "{}"), `no response200 "late"`) })
	r.in(proxy.ModeReplay, func() { r.expect(r.post("/v1/x", "{}"), `200 "late"`) })
}

func TestAProviderThatGoesAwayReplacesNothing(t *testing.T) {
	r := scripted(t, standin.Turn{Text: "Hello."})
	r.in(proxy.ModeRecord, func() { r.chat(user("first")); r.chat(user("second")) })
	stored := r.in(proxy.ModeRecord, func() {
		r.chat(user("first"))
		r.provider.Close()
		r.expect(r.chat(user("second")), "502 ", "cannot reach")
	})
	r.expect(stored, "second")
	r.in(proxy.ModeReplay, func() { r.expect(r.chat(user("first"))+r.chat(user("second")), "!400") })
}

const firstEvent = "data: {\"choices\":[{\"delta\":{\"content\":\"Hel\"}}]}\n\n"

// stalling sends some events, and ends as then does.
func stalling(t *testing.T, events string, then func(*http.Request)) *rig {
	return newRig(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		io.WriteString(w, events)
		http.NewResponseController(w).Flush()
		then(request)
	}))
}

func TestAStreamThatTheProviderBrokeOffBreaksOffAgain(t *testing.T) {
	r := stalling(t, firstEvent, func(*http.Request) { panic(http.ErrAbortHandler) })
	for _, mode := range []proxy.Mode{proxy.ModeRecord, proxy.ModeReplay} {
		r.in(mode, func() { r.expect(r.chat(), "200 "+firstEvent+"(broken off)") })
	}
}

func TestAClientMayHangUp(t *testing.T) {
	for events, want := range map[string]string{firstEvent: "(broken off)", firstEvent + "data: [DONE]\n\n": "!(broken off)"} {
		r := stalling(t, events, func(request *http.Request) { io.Copy(io.Discard, request.Body); <-request.Context().Done() })
		for _, mode := range []proxy.Mode{proxy.ModeRecord, proxy.ModeReplay} {
			r.in(mode, func() {
				// Over a socket, so that the events must come before the stream ends.
				front := httptest.NewServer(r.Handler())
				defer front.Close()
				response, err := http.Post(front.URL+"/v1/x", "application/json", nil)
				if err != nil {
					t.Fatal(err)
				}
				defer response.Body.Close()
				got := make([]byte, len(events))
				io.ReadFull(response.Body, got)
				r.expect(string(got), events)
			})
		}
		r.in(proxy.ModeReplay, func() {
			synctest.Test(t, func(t *testing.T) { r.expect(r.send(r.request(t.Context(), "/v1/x", "")), events, want) })
			if stayed := want[0] != '!'; stayed != (len(r.findings) == 1 && r.findings[0].Rule == ruleUnanswered) {
				t.Errorf("findings: %v", r.findings)
			}
		})
	}
}

func TestOverlappingConversationsKeepTheirOwnAnswers(t *testing.T) {
	r := newRig(t, &standin.Provider{Script: []standin.Conversation{{When: "(.*)", Turns: []standin.Turn{{Text: "You said $1."}}}}})
	all := func() {
		var clients sync.WaitGroup
		for i := range 20 {
			clients.Go(func() { r.expect(r.chat(user(fmt.Sprint(i))), fmt.Sprintf("You said %d.", i)) })
		}
		clients.Wait()
	}
	if stored, again := r.in(proxy.ModeRecord, all), r.in(proxy.ModeRecord, all); again != stored {
		t.Errorf("a re-record gave\n%s\nwant\n%s", again, stored)
	}
	r.in(proxy.ModeReplay, all)
}

func TestARequestGoesBelowTheProvidersPath(t *testing.T) {
	for _, c := range [][3]string{
		{"https://p.example", "/v1/a%2Fb?x=1", "https://p.example/v1/a%2Fb?x=1"},
		{"https://p.example/api/v1/", "/chat", "https://p.example/api/v1/chat"},
		{"https://p.example/v1?version=2", "/v1/chat?x=1", "https://p.example/v1/chat?version=2&x=1"},
		{"https://p.example/v1", "/v1beta/m", "https://p.example/v1/v1beta/m"},
	} {
		upstream, _ := url.Parse(c[0])
		asked, _ := url.Parse(c[1])
		if got := below(upstream, asked).String(); got != c[2] {
			t.Errorf("%s at %s is %s, want %s", c[1], c[0], got, c[2])
		}
	}
}
