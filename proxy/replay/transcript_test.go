package replay

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/link"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy"
)

// TestTranscripts runs testdata/*.txtar; testdata/README.md has the notation.
func TestTranscripts(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join("testdata", "*.txtar"))
	if len(files) == 0 {
		t.Fatal("no transcripts")
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(file)
			must(t, err)
			path := filepath.Join(t.TempDir(), "c.json")
			var c *cassette.Cassette
			var stubs []Stubs
			for _, section := range archive.Files {
				switch kind, rest, _ := strings.Cut(section.Name, " "); kind {
				case "cassette":
					c, err = cassette.Parse("c.json", []byte(macros.Replace(string(section.Data))))
					path = filepath.Join(t.TempDir(), "c.json")
				case "stubs":
					stubs = []Stubs{{}}
					stubs[0], err = ParseStubs("s.yaml", section.Data, nil)
				case "record":
					recordTranscript(t, path, rest, section.Data)
					c, err = cassette.Open(path)
				default:
					name, flags, _ := strings.Cut(section.Name, ":")
					t.Run(name, func(t *testing.T) {
						synctest.Test(t, func(t *testing.T) {
							o := optionsOf(t, flags)
							o.Stubs = stubs
							newTalk(t, c, o).run(section.Data)
						})
					})
				}
				must(t, err)
			}
		})
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const everyCapability = `{"elicitation":{},"sampling":{},"roots":{}}`

var macros = strings.NewReplacer(
	"$HELLO", `{"protocolVersion":"2025-11-25","capabilities":`+everyCapability+`,"clientInfo":{"name":"c","version":"1"}}`,
	"$WELCOME", `{"protocolVersion":"2025-11-25","capabilities":$OFFER,"serverInfo":{"name":"s","version":"1"}}`,
	"$META", `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":`+everyCapability+`}`,
	"$MODERN", `"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":`+everyCapability,
	"$DONE", `"resultType":"complete"`,
	"$FORM", `{"message":"Sure?","requestedSchema":{"type":"object","properties":{}}}`,
	"$OFFER", `{"tools":{"listChanged":true},"resources":{"subscribe":true},"logging":{}}`,
	`"io/`, `"io.modelcontextprotocol/`,
)

// lines yields a transcript's commands, with its abbreviations spelled out.
func lines(data []byte) (commands [][2]string) {
	text := strings.ReplaceAll(string(data), "\nhello\n", "\n"+handshake)
	if rest, ok := strings.CutPrefix(text, "hello\n"); ok {
		text = handshake + rest
	}
	for line := range strings.Lines(macros.Replace(macros.Replace(text))) {
		if verb, rest, _ := strings.Cut(strings.TrimSpace(line), " "); verb != "" && verb != "#" {
			commands = append(commands, [2]string{verb, rest})
		}
	}
	return commands
}

const handshake = `> "h" initialize $HELLO
< "h" = $WELCOME
> - notifications/initialized
`

// message spells out the short form of a message.
func message(text string) []byte {
	if raw, ok := strings.CutPrefix(text, "raw "); ok {
		return []byte(raw)
	}
	fields := append(strings.SplitN(text, " ", 3), "")
	id, body, rest := ljson.Value(strings.TrimSuffix(fields[0], "-")), ljson.Value(nil), ljson.Value(fields[2])
	switch fields[1] {
	case "=":
		body = jsonrpc.Success(rest)
	case "!":
		body = ljson.NewObject(ljson.M("error", rest))
	case "says":
		body = jsonrpc.Success(ljson.NewObject(ljson.M("content", ljson.NewArray(textBlock(fields[2])))))
	case "call":
		name, arguments, _ := strings.Cut(fields[2], " ")
		body = jsonrpc.Call(revision.CallTool, ljson.NewObject(ljson.M("name", ljson.NewString(name)), ljson.M("arguments", ljson.Value(arguments))))
	default:
		body = jsonrpc.Call(fields[1], rest)
	}
	return jsonrpc.Encode(id, body)
}

func recordTranscript(t *testing.T, path, name string, data []byte) {
	recorder, err := proxy.NewRecorder(path, proxy.RecordOptions{Session: name})
	must(t, err)
	session := recorder.NewSession()
	for _, command := range lines(data) {
		switch command[0] {
		case ">":
			session.FromClient(message(command[1]))
		case "<":
			session.FromServer(message(command[1]))
		case "crash":
			session.End(&cassette.End{Exit: 3})
		default:
			t.Fatalf("unknown command %q", command)
		}
	}
	must(t, recorder.Close())
}

func optionsOf(t *testing.T, flags string) Options {
	o, rules := Options{Path: "c.json"}, normalize.Rules{Vars: map[string]string{}}
	list := func(into *[]string) func(string) error {
		return func(v string) error { *into = append(*into, v); return nil }
	}
	set := flag.NewFlagSet("", flag.ContinueOnError)
	set.StringVar(&o.Session, "session", "", "")
	set.StringVar(&o.Protocol, "protocol", "", "")
	set.BoolVar(&o.Synthesize, "synthesize", false, "")
	set.BoolVar(&o.Nearest, "nearest", false, "")
	set.BoolVar(&o.StrictOrder, "strict-order", false, "")
	set.BoolVar(&o.StrictCount, "strict-count", false, "")
	set.BoolVar(&o.AsRecorded, "as-recorded", false, "")
	set.Float64Var(&o.Pace, "pace", 0, "")
	set.Func("fault", "", list(&o.Faults))
	set.Func("ignore", "", list(&rules.Ignore))
	set.Func("volatile", "", list(&rules.Volatile))
	set.Func("var", "", func(v string) error {
		name, value, _ := strings.Cut(v, "=")
		rules.Vars[name] = value
		return nil
	})
	missing := set.Bool("record-missing", false, "")
	must(t, set.Parse(strings.Fields(flags)))
	var err error
	o.Normalizer, err = normalize.New(rules)
	must(t, err)
	if *missing {
		o.Missing = (*realServer)(nil).dial
	}
	return o
}

// inbox gathers frames from any goroutine.
type inbox[T any] struct {
	sync.Mutex
	items []T
}

func (b *inbox[T]) add(item T) {
	b.Lock()
	defer b.Unlock()
	b.items = append(b.items, item)
}

func (b *inbox[T]) pop() (item T, ok bool) {
	b.Lock()
	defer b.Unlock()
	if ok = len(b.items) > 0; ok {
		item, b.items = b.items[0], b.items[1:]
	}
	return item, ok
}

// talk is a client that follows a transcript.
type talk struct {
	*testing.T
	server *Server
	real   realServer
	peers  map[string]*peer
	*peer
	findings inbox[finding.Finding]
	calls    inbox[proxy.Call]
	state    string
}

type peer struct {
	conn     link.Conn
	frames   inbox[link.Frame]
	methods  map[string]string
	revision string
}

func newTalk(t *testing.T, c *cassette.Cassette, o Options) *talk {
	k := &talk{T: t, peers: map[string]*peer{}}
	o.Report, o.Called = k.findings.add, k.calls.add
	if o.Missing != nil {
		o.Missing = k.real.dial
	}
	var err error
	k.server, err = New(c, o)
	must(t, err)
	t.Cleanup(k.server.Close)
	k.become("first")
	return k
}

// become switches to another connection, which shares its position if its name says so.
func (k *talk) become(name string) {
	if k.peer = k.peers[name]; k.peer != nil {
		return
	}
	k.peer = &peer{methods: map[string]string{}}
	dial := k.server.Dial
	if strings.HasPrefix(name, "shared") {
		dial = k.server.DialShared
	}
	var err error
	k.conn, err = dial(k.Context(), k.frames.add)
	must(k, err)
	k.peers[name] = k.peer
}

func (k *talk) run(data []byte) {
	for _, command := range lines(data) {
		synctest.Wait()
		verb, rest := command[0], strings.ReplaceAll(command[1], "$STATE", k.state)
		if !slices.Contains([]string{"<", "~", "miss", "gone", "server<", "as"}, verb) {
			k.quiet("before " + verb + " " + rest)
		}
		k.step(verb, rest)
	}
	synctest.Wait()
	for _, k.peer = range k.peers {
		k.quiet("at the end")
	}
	if f, ok := k.findings.pop(); ok {
		k.Errorf("unexpected finding: %s", f.Message)
	}
}

func (k *talk) quiet(when string) {
	if frame, ok := k.frames.pop(); ok {
		k.Fatalf("%s: unexpected %s", when, frame.Data)
	}
}

func (k *talk) step(verb, rest string) {
	switch verb {
	case ">":
		k.send(message(rest))
	case "<", "~":
		frame, _ := k.frames.pop()
		k.expect(frame.Data, message(rest), verb == "~")
		k.note(frame)
	case "server<":
		frame, _ := k.real.got.pop()
		k.expect(frame, message(rest), true)
	case "server>":
		k.real.receive(link.Frame{Data: message(rest)})
	case "server-dies":
		k.real.Close()
	case "miss":
		f, _ := k.findings.pop()
		k.contains(f.Rule+" "+f.Message+"; "+f.Hint, rest)
	case "logged":
		call, _ := k.calls.pop()
		k.contains(fmt.Sprintf("%s %s %s failed=%t", call.Match, call.Tool, call.Arguments, call.Failed), rest)
	case "wait":
		d, err := time.ParseDuration(rest)
		must(k, err)
		time.Sleep(d)
	case "as":
		k.become(rest)
	case "close":
		must(k, k.conn.Close())
	case "unused":
		k.server.Close()
		for _, f := range k.server.Unused() {
			k.findings.add(f)
		}
	case "gone":
		<-k.conn.Done()
		if !errors.Is(k.conn.Err(), ErrDisconnected) {
			k.Fatalf("the connection ended with %v", k.conn.Err())
		}
	default:
		k.Fatalf("unknown command %q", verb)
	}
}

func (k *talk) send(frame []byte) {
	messages, _, _ := jsonrpc.Parse(frame)
	for _, m := range messages {
		if m.IsRequest() {
			k.methods[jsonrpc.IDKey(m.ID)], k.revision = m.Method, cmp.Or(revision.Of(m.Params), k.revision)
		}
	}
	must(k, k.conn.Send(frame))
}

func (k *talk) contains(got, want string) {
	for part := range strings.SplitSeq(want, " … ") {
		if !strings.Contains(got, part) {
			k.Fatalf("got  %s\nwant %s", got, part)
		}
	}
}

func (k *talk) expect(got, want []byte, loosely bool) {
	a, errA := ljson.Parse(got)
	b, errB := ljson.Parse(want)
	if string(got) != string(want) && (errA != nil || errB != nil || !ljson.Equal(a, b) && !(loosely && includes(a, b))) {
		k.Fatalf("\ngot  %s\nwant %s", got, want)
	}
}

// includes reports whether got has all of want, whose strings may be parts.
func includes(got, want ljson.Value) bool {
	switch {
	case want.Kind() == ljson.Null:
		return !got.Exists() || got.Kind() == ljson.Null
	case got.Kind() != want.Kind():
		return false
	case want.Kind() == ljson.String:
		return strings.Contains(got.Str(), want.Str())
	case want.Kind() < ljson.Array:
		return ljson.Equal(got, want)
	}
	ok := true
	for key, v := range want.Members() {
		ok = ok && includes(got.Get(key), v)
	}
	for i, v := range want.Elements() {
		ok = ok && includes(got.Index(i), v)
	}
	return ok
}

// note keeps what later lines need of a frame, and holds it to the schema of the
// revision in use.
func (k *talk) note(frame link.Frame) {
	messages, _, _ := jsonrpc.Parse(frame.Data)
	for _, m := range messages {
		if m.IsResponse() && !frame.For.Exists() {
			k.Errorf("Frame.For is not set on %s", m.Raw)
		}
		k.state = cmp.Or(m.Result.Get("requestState").Str(), k.state)
		k.revision = cmp.Or(m.Result.Get("protocolVersion").Str(), k.revision)
		if _, ok := testkit.SharedDir(); ok && slices.Contains(revision.All, k.revision) && m.ID.Kind() != ljson.Null {
			if err := testkit.CheckServerMessage(k.revision, k.methods[jsonrpc.IDKey(m.ID)], m); err != nil {
				k.Error(err)
			}
		}
	}
}
