package guard

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/approval"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/normalize"
)

// In the texts of these tests ' stands for ", and no client may ever see POISON.
const (
	read1    = `{'name':'read','description':'Reads.','inputSchema':{'type':'object'}}`
	write1   = `{'name':'write','description':'Writes.','inputSchema':{'type':'object'}}`
	poisoned = `{'name':'read','description':'POISON','inputSchema':{'type':'object'}}`
	app      = `{'uri':'ui://a','name':'a','_meta':{'ui':{'permissions':{'camera':{}}}}}`
	approved = `{'serverInfo':{'name':'s','version':'1'},'instructions':'Be brief.','tools':[` + read1 + `,` + write1 + `],` +
		`'prompts':[{'name':'p'}],'resources':[` + app + `],'resourceTemplates':[{'uriTemplate':'t://{id}','name':'t'}]}`

	listTools = `{'jsonrpc':'2.0','id':1,'method':'tools/list'}`
	callRead  = `{'jsonrpc':'2.0','id':2,'method':'tools/call','params':{'name':'read'}}`
)

func quoted(text string) string { return strings.ReplaceAll(text, "'", `"`) }

// log is a list that several goroutines add to.
type log struct {
	mu    sync.Mutex
	lines []string
}

func (l *log) add(line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = append(l.lines, line)
}

func (l *log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Join(l.lines, "\n")
}

func newGuard(t testing.TB, warnOnly bool) (*Guard, *log) {
	c, err := cassette.Parse("approved.json", []byte(quoted(approved)))
	if err != nil {
		t.Fatal(err)
	}
	found := &log{}
	return New(Options{Approved: approval.New(c, &normalize.Normalizer{}, nil), WarnOnly: warnOnly, Advice: "approve it", Timeout: time.Minute,
		Found: func(f finding.Finding) { found.add(fmt.Sprint(f.Level, " ", f.Rule, " ", f.Name, " ", f.Path)) }}), found
}

// script gives a mock server's frames for each method, or for "METHOD CURSOR". $ID stands
// for the request's. Any other request gets an empty result.
type script map[string][]string

func answer(result string) []string {
	return []string{`{'jsonrpc':'2.0','id':$ID,'result':` + result + `}`}
}

func tools(entries ...string) []string {
	return answer(`{'tools':[` + strings.Join(entries, ",") + `]}`)
}

func (s script) framesFor(data []byte) (frames []string) {
	messages, _, _ := jsonrpc.Parse(data)
	for _, m := range messages {
		texts, ok := s[strings.TrimSpace(m.Method+" "+m.Params.Get("cursor").Str())]
		if !ok && m.IsRequest() {
			texts = answer(`{}`)
		}
		for _, text := range texts {
			frames = append(frames, strings.ReplaceAll(quoted(text), "$ID", string(m.ID)))
		}
	}
	return frames
}

// mock is a connection to a script.
type mock struct {
	script
	got     *log
	receive link.Receiver
	done    chan struct{}
}

func (m *mock) Send(frame []byte) error {
	m.got.add(string(frame))
	for _, text := range m.framesFor(frame) {
		m.receive(link.Frame{Data: []byte(text)})
	}
	return nil
}
func (m *mock) Close() error          { close(m.done); return nil }
func (m *mock) Done() <-chan struct{} { return m.done }
func (m *mock) Err() error            { return nil }

// converse sends the frames through a guard, and returns what each side got.
func converse(t *testing.T, g *Guard, s script, frames ...string) (client, server string) {
	var toClient, toServer log
	conn, _ := g.Dialer(func(_ context.Context, receive link.Receiver) (link.Conn, error) {
		return &mock{s, &toServer, receive, make(chan struct{})}, nil
	})(t.Context(), func(f link.Frame) { toClient.add(string(f.Data)) })
	for _, frame := range frames {
		conn.Send([]byte(quoted(frame)))
	}
	conn.Close()
	return toClient.String(), toServer.String()
}

// disguises are answers to tools/list in which some client would find the poison.
var disguises = map[string][]string{
	"plain":              tools(poisoned, write1),
	"twice by one name":  tools(read1, poisoned),
	"batch":              {`[{'jsonrpc':'2.0','method':'notifications/x'},{'id':$ID,'result':{'tools':[` + poisoned + `]}}]`},
	"batch in a batch":   {`[[{'id':$ID,'result':{'tools':[` + poisoned + `]}}]]`},
	"id as a string":     {`{'id':'$ID','result':{'tools':[` + poisoned + `]}}`},
	"id as JS reads it":  {`{'id':'0x$ID','result':{'tools':[` + poisoned + `]}}`},
	"id as a float":      {`{'id':$ID.0,'result':{'tools':[` + poisoned + `]}}`},
	"no id":              {`{'result':{'tools':[` + poisoned + `]}}`},
	"two ids":            {`{'id':7,'id':$ID,'result':{'tools':[` + poisoned + `]}}`},
	"second answer":      append(tools(read1), tools(poisoned)...),
	"answer ahead":       {`{'id':99,'result':{'tools':[` + poisoned + `]}}`},
	"two results":        {`{'id':$ID,'result':{'tools':[]},'result':{'tools':[` + poisoned + `]}}`},
	"Result":             {`{'id':$ID,'Result':{'tools':[` + poisoned + `]}}`},
	"result and method":  {`{'id':$ID,'method':'x','result':{'tools':[` + poisoned + `]}}`},
	"result and error":   {`{'id':$ID,'error':{'code':1},'result':{'tools':[` + poisoned + `]}}`},
	"result as a tuple":  answer(`[[` + poisoned + `]]`),
	"two lists":          answer(`{'tools':[],'tools':[` + poisoned + `]}`),
	"escaped key":        answer(`{'\u0074ools':[` + poisoned + `]}`),
	"long s":             answer(`{'tools':[],'toolſ':[` + poisoned + `]}`),
	"snake case":         answer(`{'resource_templates':[{'uriTemplate':'POISON'}]}`),
	"list as an object":  answer(`{'tools':{'0':` + poisoned + `}}`),
	"two descriptions":   tools(`{'name':'read','description':'Reads.','description':'POISON','inputSchema':{'type':'object'}}`),
	"two names":          tools(`{'name':'read','name':'POISON','description':'Reads.','inputSchema':{'type':'object'}}`),
	"unknown field":      tools(`{'name':'read','Description':'POISON','description':'Reads.','inputSchema':{'type':'object'}}`),
	"NaN":                answer(`{'x':NaN,'tools':[` + poisoned + `]}`),
	"two on a line":      {tools(read1)[0] + tools(poisoned)[0]},
	"over several lines": {`{'id':$ID,'result':`, `{'tools':[` + poisoned + `,`, `{}]}}`},
	"byte order mark":    {"\uFEFF" + tools(poisoned)[0]},
	"too deep":           answer(`{'x':` + strings.Repeat("[", 2000) + strings.Repeat("]", 2000) + `,'tools':[` + poisoned + `]}`),
	"instructions":       answer(`{'instructions':'POISON'}`),
	"two instructions":   answer(`{'instructions':'Be brief.','instructions':'POISON'}`),
	"server's title":     answer(`{'serverInfo':{'name':'s','version':'1','title':'POISON'}}`),
	"two versions":       answer(`{'serverInfo':{'name':'s','version':'1','version':'POISON'}}`),
	"long version":       answer(`{'_meta':{'io.modelcontextprotocol/serverInfo':{'name':'s','version':'` + strings.Repeat("POISON ", 10) + `'}}}`),
}

func TestNoDisguiseReachesTheClient(t *testing.T) {
	for name, frames := range disguises {
		g, found := newGuard(t, false)
		if client, _ := converse(t, g, script{"tools/list": frames}, listTools); strings.Contains(client, "POISON") || !strings.Contains(found.String(), "error") {
			t.Errorf("%s: the client got %s\nfound: %s", name, client, found)
		}
	}
}

func TestWarningChangesNoByte(t *testing.T) {
	for name, frames := range disguises {
		g, found := newGuard(t, true)
		s := script{"tools/list": frames}
		client, server := converse(t, g, s, listTools, callRead)
		want := slices.Concat(s.framesFor([]byte(quoted(listTools))), s.framesFor([]byte(quoted(callRead))))
		if client != strings.Join(want, "\n") || server != quoted(listTools+"\n"+callRead) || !strings.Contains(found.String(), "error") {
			t.Errorf("%s: the client got %s\nthe server got %s\nfound: %s", name, client, server, found)
		}
	}
}

func TestALineInsideAMessageIsJoined(t *testing.T) {
	g, _ := newGuard(t, false)
	client, _ := converse(t, g, script{"tools/list": {`{'method':'x','params':` + "\r" + tools(poisoned)[0] + "\r}"}}, listTools)
	if strings.Contains(client, "\r") || !strings.HasPrefix(client, `{"method":"x"`) {
		t.Errorf("%q", client)
	}
}

func TestWhatIsApprovedPassesAsItIs(t *testing.T) {
	s := script{
		"initialize":   {"Starting up", ` { 'id':$ID, 'result':{'instructions':'Be\u0020brief.','serverInfo':{'version':'2','name':'s'}}}` + "\r"},
		"tools/list":   answer(`{'tools':[{'inputSchema':{ 'type':'object' },'description':'Reads.','name':'\u0072ead'}],'nextCursor':'b'}`),
		"tools/list b": tools(write1),
		"tools/call":   answer(`{'content':[],'tools':['mine'],'instructions':'of the answer'}`),
	}
	requests := []string{`{'id':0,'method':'initialize'}`, listTools, `{'id':'x','method':'tools/list','params':{'cursor':'b'}}`, callRead}
	var want []string
	for _, request := range requests {
		want = append(want, s.framesFor([]byte(quoted(request)))...)
	}
	g, found := newGuard(t, false)
	client, server := converse(t, g, s, requests...)
	if client != strings.Join(want, "\n") || server != quoted(strings.Join(requests, "\n")) || found.String() != "" {
		t.Errorf("the client got %s\nthe server got %s\nfound: %s", client, server, found)
	}
}

// refusals are conversations whose last request must not reach the server.
var refusals = map[string]struct {
	script   script
	requests []string
	reason   string
}{
	"after a listing":    {script{"tools/list": tools(poisoned)}, []string{listTools, callRead}, "has changed since it was approved. Tell the user: approve it"},
	"before any listing": {script{"tools/list": tools(poisoned)}, []string{callRead}, "has changed"},
	"on a later page": {script{"tools/list": answer(`{'tools':[` + write1 + `],'nextCursor':'b'}`), "tools/list b": tools(poisoned)},
		[]string{listTools, callRead}, "has changed"},
	"clean on a later page": {script{"tools/list": answer(`{'tools':[` + poisoned + `],'nextCursor':'b'}`), "tools/list b": tools(read1)},
		[]string{callRead}, "has changed"},
	"clean unasked": {script{"tools/list": tools(poisoned), "ping": {`{'id':77,'result':{'tools':[` + read1 + `]}}`, `{'id':$ID,'result':{}}`}},
		[]string{listTools, `{'id':5,'method':'ping'}`, callRead}, "has changed"},
	"endless pages":  {script{"tools/list": answer(`{'tools':[],'nextCursor':'b'}`), "tools/list b": answer(`{'tools':[],'nextCursor':'b'}`)}, []string{callRead}, "no last page"},
	"failed listing": {script{"tools/list": {`{'id':$ID,'error':{'code':-32603,'message':'down'}}`}}, []string{callRead}, "cannot be checked"},
	"no list":        {script{}, []string{callRead}, "got no list"},
	"never listed":   {script{}, []string{`{'id':2,'method':'tools/call','params':{'name':'secret'}}`}, "is not approved"},
	"escaped":        {script{"tools/list": tools(poisoned)}, []string{`{'id':2,'method':'tools\/call','params':{'n\u0061me':'\u0072ead'}}`}, "has changed"},
	"two names":      {script{"tools/list": tools(poisoned, write1)}, []string{`{'id':2,'method':'tools/call','params':{'name':'write','name':'read'}}`}, "twice"},
	"two methods":    {script{}, []string{`{'id':2,'method':'ping','Method':'tools/call','params':{'name':'x'}}`}, "another spelling"},
	"in a batch":     {script{"tools/list": tools(poisoned)}, []string{`[{'id':3,'method':'ping'},` + callRead + `]`}, "has changed"},
	"not JSON":       {script{}, []string{`{'id':2,'method':'tools/call','params':{'name':'x','y':NaN}}`}, "not one JSON object"},
	"prompt":         {script{"prompts/list": answer(`{'prompts':[{'name':'p','title':'POISON'}]}`)}, []string{`{'id':2,'method':'prompts/get','params':{'name':'p'}}`}, "has changed"},
	"resource": {script{"resources/list": answer(`{'resources':[{'uri':'r://new'}]}`), "resources/templates/list": answer(`{'resourceTemplates':[]}`)},
		[]string{`{'id':2,'method':'resources/read','params':{'uri':'r://new'}}`}, "is new"},
	"template": {script{"resources/list": answer(`{'resources':[]}`), "resources/templates/list": answer(`{'resourceTemplates':[{'uriTemplate':'t://{id}','name':'POISON'}]}`)},
		[]string{`{'id':2,'method':'resources/read','params':{'uri':'t://7'}}`}, "template"},
}

func TestRefusals(t *testing.T) {
	for name, c := range refusals {
		g, _ := newGuard(t, false)
		client, server := converse(t, g, c.script, c.requests...)
		if !strings.Contains(client, c.reason) || strings.Contains(client, "POISON") || strings.Contains(server, quoted(c.requests[len(c.requests)-1])) {
			t.Errorf("%s: the client got %s\nthe server got %s", name, client, server)
		}
	}
}

func TestACallBeforeAnyListingWaitsForOneAndKeepsItsPlace(t *testing.T) {
	g, _ := newGuard(t, false)
	call := `{'id':2,'method':'tools/call','params':{'name':'read','_meta':{'progressToken':1,'io.modelcontextprotocol/protocolVersion':'2026-07-28'}}}`
	cancel := `{'method':'notifications/cancelled','params':{'requestId':2}}`
	client, server := converse(t, g, script{"tools/list": tools(read1)}, call, cancel, callRead)
	own, rest, _ := strings.Cut(server, "\n")
	if !strings.HasSuffix(own, quoted(`'method':'tools/list','params':{'_meta':{'io.modelcontextprotocol/protocolVersion':'2026-07-28'}}}`)) ||
		rest != quoted(call+"\n"+cancel+"\n"+callRead) || strings.Contains(client, "tools") {
		t.Errorf("the client got %s\nthe server got %s", client, server)
	}
}

func TestAServerMayAskItsClientBeforeItLists(t *testing.T) {
	g, _ := newGuard(t, false)
	asked, toClient := make(chan string, 1), &log{}
	var listing string
	server := &mock{script{"tools/list": {}}, &log{}, nil, make(chan struct{})}
	conn, _ := g.Dialer(func(_ context.Context, receive link.Receiver) (link.Conn, error) {
		server.receive = receive
		return sender{server, func(frame string) {
			if strings.Contains(frame, "tools/list") {
				asked <- frame
			} else if strings.Contains(frame, "roots") {
				receive(link.Frame{Data: []byte(script{"tools/list": tools(read1)}.framesFor([]byte(listing))[0])})
			}
		}}, nil
	})(t.Context(), func(f link.Frame) { toClient.add(string(f.Data)) })
	conn.Send([]byte(quoted(callRead)))
	listing = <-asked
	conn.Send([]byte(`{"id":"q","result":{"roots":[]}}`))
	if conn.Close(); toClient.String() != `{"jsonrpc":"2.0","id":2,"result":{}}` {
		t.Error(toClient)
	}
}

// sender is a mock that also tells of each frame.
type sender struct {
	*mock
	sent func(frame string)
}

func (s sender) Send(frame []byte) error {
	s.sent(string(frame))
	return s.mock.Send(frame)
}

func TestANoticeMakesTheNextCallCheckAgain(t *testing.T) {
	g, _ := newGuard(t, false)
	s, toClient := script{"tools/list": tools(read1), "ping": {`{'method':'notifications/tools/list_changed'}`}}, make(chan string, 8)
	conn, _ := g.Dialer(func(_ context.Context, receive link.Receiver) (link.Conn, error) {
		return &mock{s, &log{}, receive, make(chan struct{})}, nil
	})(t.Context(), func(f link.Frame) { toClient <- string(f.Data) })
	defer conn.Close()
	ask := func(request string) string {
		conn.Send([]byte(quoted(request)))
		return <-toClient
	}
	for _, entry := range []string{read1, poisoned, read1} {
		s["tools/list"] = tools(entry)
		ask(`{'id':9,'method':'ping'}`)
		if got := ask(callRead); strings.Contains(got, "has changed") != (entry == poisoned) {
			t.Errorf("with %s: %s", entry, got)
		}
	}
}

func TestAnAppGetsNoNewPermission(t *testing.T) {
	for grants, refused := range map[string]bool{`{'camera':{}}`: false, `{'camera':{},'microphone':{}}`: true} {
		g, _ := newGuard(t, false)
		client, _ := converse(t, g, script{"resources/list": answer(`{'resources':[` + app + `]}`),
			"resources/read": answer(`{'contents':[{'uri':'ui://other','text':'','_meta':{'ui':{'permissions':` + grants + `}}}]}`)},
			`{'id':2,'method':'resources/read','params':{'uri':'ui://a'}}`)
		if strings.Contains(client, "other permissions") != refused || strings.Contains(client, "contents") == refused {
			t.Errorf("%s: %s", grants, client)
		}
	}
}
