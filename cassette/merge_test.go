package cassette_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy"
)

var (
	adding    = proxy.RecordOptions{}
	replacing = proxy.RecordOptions{Replace: true}
)

func newUUID() string {
	b := make([]byte, 16)
	rand.Read(b)
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// noisy is one conversation with a server that says word, in which all else that
// can differ between runs differs with run.
func noisy(run int, word string) string {
	id, item, task := 100*run, newUUID(), rand.Text()
	now := time.Now().Add(time.Duration(run) * time.Second).Format(time.RFC3339Nano)
	tick := notify("notifications/message", `{"data":"tick at `+now+`"}`)
	script := hello + ask(id+1, "tools/list", `{}`) + answer(id+1, `{"tools":[]}`) +
		ask(id+2, "tools/call", fmt.Sprintf(`{"name":"create","_meta":{"progressToken":%d}}`, id)) +
		notify("notifications/progress", fmt.Sprintf(`{"progressToken":%d,"message":"making %s"}`, id, item)) +
		answer(id+2, `{"id":"`+item+`","made":"`+now+`"}`)
	if run%2 == 0 {
		script += tick + call(id+3, "x") + call(id+4, "y") + answer(id+4, `{"y":1}`) + answer(id+3, `{"x":1}`)
	} else {
		script += call(id+3, "y") + call(id+4, "x") + answer(id+3, `{"y":1}`) + tick + answer(id+4, `{"x":1}`)
	}
	meta := fmt.Sprintf(`{"traceparent":"00-%d","claudecode/toolUseId":%q,"threadId":%q,"x-codex-turn-metadata":{"turn":%[1]d}}`, run, rand.Text(), newUUID())
	script += ask(id+5, "tools/call", `{"name":"fetch","_meta":`+meta+`,"arguments":{"id":"`+item+`","since":"`+now+`"}}`) +
		answer(id+5, `{"text":"`+word+`","of":"`+item+`","at":"`+now+`"}`) +
		call(id+6, "start") + answer(id+6, `{"task":{"taskId":"`+task+`"}}`)
	for i := range run + 1 {
		script += ask(id+7, "tasks/get", `{"taskId":"`+task+`"}`) + answer(id+7, fmt.Sprintf(`{"status":"working","statusMessage":"step %d"}`, i)) +
			says(id+8, "status", "pending") + ask(id+9, "ping", `{}`) + answer(id+9, `{}`) +
			ask(id+10, "tools/list", `{}`) + answer(id+10, `{"tools":[]}`)
	}
	return script + ask(id+7, "tasks/get", `{"taskId":"`+task+`"}`) + answer(id+7, `{"status":"completed"}`) + says(id+8, "status", "done")
}

func TestReRecordingChangesNoByte(t *testing.T) {
	tape := newTape(t)
	first := tape.record(adding, noisy(1, "same"))
	for run := range 6 {
		if again := tape.record(proxy.RecordOptions{Replace: run >= 3}, noisy(run, "same")); again != first {
			t.Fatalf("run %d changed the cassette:\n%s", run, again)
		}
	}
	if len(tape.warnings) > 0 {
		t.Error(tape.warnings)
	}
	exact, _ := normalize.New(normalize.Rules{Exact: true})
	if tape.record(proxy.RecordOptions{Normalizer: exact}, noisy(1, "same")) == first {
		t.Error("--exact renamed values")
	}
}

// An SDK may subscribe in the background, so the subscription falls anywhere
// among the first requests, and takes any id.
func TestWhereASubscriptionFellChangesNoByte(t *testing.T) {
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}`
	others := slices.Collect(strings.Lines(ask(101, "tools/list", `{`+meta+`}`) + answer(101, `{"tools":[]}`) +
		ask(102, "tools/call", `{"name":"a",`+meta+`}`) + answer(102, `{"text":"A"}`) +
		ask(103, "tools/call", `{"name":"b",`+meta+`}`) + answer(103, `{"text":"B"}`)))
	var scripts []string
	for asked := range len(others) + 1 {
		for acknowledged := asked; acknowledged <= len(others); acknowledged++ {
			id := len(scripts) + 1
			scripts = append(scripts, strings.Join(slices.Concat(
				[]string{ask(0, "server/discover", `{`+meta+`}`), answer(0, `{"supportedVersions":["2026-07-28"]}`)},
				others[:asked],
				[]string{ask(id, "subscriptions/listen", `{"notifications":{"toolsListChanged":true},`+meta+`}`)},
				others[asked:acknowledged],
				[]string{notify("notifications/subscriptions/acknowledged", fmt.Sprintf(`{"_meta":{"io.modelcontextprotocol/subscriptionId":%d}}`, id))},
				others[acknowledged:]), ""))
		}
	}
	for _, stored := range []string{scripts[0], scripts[len(scripts)/2], scripts[len(scripts)-1]} {
		tape := newTape(t)
		first := tape.record(adding, stored)
		for _, script := range scripts {
			for _, options := range []proxy.RecordOptions{adding, replacing} {
				if tape.record(options, script) != first {
					t.Fatalf("after\n%s\nthis changed the cassette, with --replace=%v:\n%s", stored, options.Replace, script)
				}
			}
		}
	}
}

func TestARealChangeShowsAsItsOwnLines(t *testing.T) {
	tape := newTape(t)
	before := tape.record(adding, noisy(1, "old"))
	if after, want := tape.record(replacing, noisy(2, "new")), strings.Replace(before, `"old"`, `"new"`, 1); after != want {
		t.Errorf("got\n%s\nwant\n%s", after, want)
	}
}

func TestRealChangesAreStored(t *testing.T) {
	log := notify("notifications/message", `{"data":"deprecated"}`)
	base := hello + says(1, "a", "A") + says(2, "b", "B")
	for name, script := range map[string]string{
		"a new call":        hello + says(1, "a", "A") + says(3, "c", "C") + says(2, "b", "B"),
		"a dropped call":    hello + says(2, "b", "B"),
		"another order":     hello + says(2, "b", "B") + says(1, "a", "A"),
		"a repeated write":  base + says(3, "b", "B"),
		"a new log message": hello + call(1, "a") + log + answer(1, `{"text":"A"}`) + says(2, "b", "B"),
	} {
		want := newTape(t).record(adding, script)
		tape := newTape(t)
		tape.record(adding, base)
		if tape.record(adding, script); len(tape.open().Sessions) != 2 {
			t.Errorf("%s was taken for a repeat", name)
		}
		if got := tape.record(replacing, script); got != want {
			t.Errorf("%s: --replace left\n%s", name, got)
		}
		tape = newTape(t)
		tape.record(adding, base)
		if got := tape.record(replacing, script); got != want {
			t.Errorf("%s: --replace made\n%s", name, got)
		}
	}
}

func TestValuesThatTheClientMakesUp(t *testing.T) {
	script := func() string {
		key := newUUID()
		return ask(1, "tools/call", `{"name":"pay","arguments":{"key":"`+key+`"}}`) + answer(1, `{"text":"paid `+key+`"}`)
	}
	named, _ := normalize.New(normalize.Rules{Volatile: []string{"$.arguments.key"}})
	tape := newTape(t)
	first := tape.record(adding, script())
	if tape.record(proxy.RecordOptions{Normalizer: named}, script()) != first {
		t.Error("a value named volatile changed the cassette")
	}
	if tape.record(replacing, script()) == first {
		t.Error("the client's own id was renamed")
	}
}

func TestAddingNeverDeletes(t *testing.T) {
	tape := newTape(t)
	tape.record(adding, hello+says(1, "a", "A")+says(2, "b", "B"))
	tape.record(adding, "", hello, hello+says(1, "a", "A"), hello+call(1, "a"))
	tape.expect(":AB")
	tape.record(adding, hello+says(1, "a", "changed"))
	tape.expect(":AB", ":changed")
	if len(tape.warnings) != 1 || !strings.Contains(tape.warnings[0], "tools/call a") || !strings.Contains(tape.warnings[0], "--replace") {
		t.Errorf("warnings: %q", tape.warnings)
	}
}

func TestReplace(t *testing.T) {
	probe := func(text string) string {
		return ask(0, "server/discover", `{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}`) + answer(0, `{"text":"`+text+`"}`)
	}
	t.Run("spares what ended after it began", func(t *testing.T) {
		tape := newTape(t)
		tape.record(adding, says(1, "a", "old"), says(1, "b", "again"))
		slow := tape.recorder(replacing)
		tape.record(adding, says(1, "b", "again"), says(1, "c", "meanwhile"))
		tape.finish(slow, says(1, "a", "new"))
		tape.expect(":new", ":again", ":meanwhile")
	})
	t.Run("a crash drops nothing", func(t *testing.T) {
		tape := newTape(t)
		tape.record(adding, says(1, "a", "old"))
		r := tape.recorder(replacing)
		s := r.NewSession()
		play(&s.Stream, says(1, "a", "new"))
		s.End(&cassette.End{Exit: 3})
		tape.finish(r)
		tape.expect(":old", ":new")
	})
	t.Run("a probe drops nothing, and the newest stays", func(t *testing.T) {
		tape := newTape(t)
		tape.record(adding, probe("p1"), says(1, "a", "old"))
		tape.record(replacing, probe("p2"))
		tape.expect(":p1", ":old", ":p2")
		tape.record(replacing, says(1, "a", "new"))
		tape.expect(":new", ":p2")
	})
	t.Run("a name is replaced in place", func(t *testing.T) {
		tape := newTape(t)
		for _, name := range []string{"x", "", "y"} {
			tape.record(proxy.RecordOptions{Session: name}, says(1, "a", "old"))
		}
		tape.record(proxy.RecordOptions{Session: "x", Replace: true}, says(1, "a", "new"))
		tape.expect("x:new", ":old", "y:old")
	})
	t.Run("one recorder's sessions replace together", func(t *testing.T) {
		tape := newTape(t)
		tape.record(adding, says(1, "a", "A"), says(1, "b", "B"), says(1, "c", "C"), says(1, "d", "D"))
		tape.record(replacing, says(1, "c", "C"), says(1, "b", "b"), says(1, "a", "A"), says(1, "a", "A"))
		tape.expect(":A", ":b", ":C")
	})
	t.Run("a snapshot replaces only snapshots, and becomes the newest", func(t *testing.T) {
		tape := newTape(t)
		snapshot := proxy.RecordOptions{Snapshot: true}
		tape.record(snapshot, says(1, "a", "s1"), probe("s2"))
		tape.record(adding, says(1, "a", "A"))
		tape.record(snapshot, says(1, "a", "s1"), probe("s2"))
		tape.expect(":s1", ":s2", ":A")
		tape.record(snapshot, says(1, "a", "s3"))
		tape.expect(":A", ":s3")
	})
}

func journalsOf(t *tape) []string {
	files, _ := filepath.Glob(filepath.Join(filepath.Dir(t.path), ".mcpreel", "*", "*.journal"))
	return files
}

func TestFoldingTwiceChangesNothing(t *testing.T) {
	tape := newTape(t)
	r := tape.recorder(adding)
	s := r.NewSession()
	play(&s.Stream, noisy(1, "A"))
	journal := journalsOf(tape)[0]
	owner := strings.TrimSuffix(journal[strings.LastIndex(journal, "-")+1:], ".journal")
	for range 2 {
		if _, err := cassette.Fold(tape.path, cassette.FoldOptions{Owner: owner}); err != nil {
			t.Fatal(err)
		}
	}
	if c := tape.open(); len(c.Sessions) != 1 || !c.Sessions[0].Recording() {
		t.Fatalf("an open session is stored as %s", c.Bytes())
	}
	play(&s.Stream, says(1, "last", "Z"))
	data, _ := os.ReadFile(journal)
	tape.finish(r)
	want := tape.text()

	// As after a crash between the rename and the journal's removal.
	os.WriteFile(journal, append(data, `{"server":{"jsonrpc":"2.0","id":`...), 0o600)
	if got := tape.record(adding); got != want || strings.Contains(got, `"recording"`) || len(journalsOf(tape)) > 0 {
		t.Errorf("journals %v, cassette\n%s", journalsOf(tape), got)
	}
}

func TestALateSecretLeavesTheJournalAtOnce(t *testing.T) {
	const secret = "Zq8-late-93kfj2Lx"
	tape := newTape(t)
	r := tape.recorder(adding)
	s := r.NewSession()
	play(&s.Stream, says(1, "echo", "it is "+secret)+ask(2, "tools/call", `{"name":"login","arguments":{"password":"`+secret+`"}}`)+answer(2, `{"text":"in"}`))
	if data, err := os.ReadFile(journalsOf(tape)[0]); err != nil || strings.Contains(string(data), secret) {
		t.Errorf("the journal holds %s (%v)", data, err)
	}
	tape.finish(r)
	tape.expect(":it is <redacted:password>in")
	if got := tape.open().Sessions[0].Exchanges[0].Redacted; !slices.Equal(got, []string{"/response/result/text"}) {
		t.Errorf("redacted places: %q", got)
	}
}
