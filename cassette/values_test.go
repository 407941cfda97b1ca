package cassette_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/diff"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy"
)

// talk spells a session whose lines are "TOOL ARGUMENTS => RESULT". A result that is no
// JSON is a text, in which "|" ends a line.
func talk(lines ...string) string {
	script := hello
	for i, line := range lines {
		request, result, _ := strings.Cut(line, " => ")
		tool, arguments, _ := strings.Cut(request, " ")
		if !strings.HasPrefix(result, `{"`) {
			result = `{"text":` + string(ljson.NewString(strings.ReplaceAll(result, "|", "\n"))) + `}`
		}
		script += ask(i+1, "tools/call", `{"name":"`+tool+`","arguments":`+arguments+`}`) + answer(i+1, result)
	}
	return script
}

// run fills in $1, $2 and so on.
func run(lines []string, values string) string {
	script := talk(lines...)
	for i, value := range strings.Fields(values) {
		script = strings.ReplaceAll(script, fmt.Sprint("$", i+1), value)
	}
	return script
}

var learning = proxy.RecordOptions{Replace: true, Learn: true}

func TestHandlesAndPlacesAreNoChange(t *testing.T) {
	hash := func(c string) string { return strings.Repeat(c+"1", 20) }
	for name, c := range map[string]struct {
		lines         []string
		stored, fresh string
		changes       bool
	}{
		"a ticket":       {[]string{`create {} => Created $1.`, `delete {"id":"$1"} => Deleted $1`}, "ISS-1042", "ISS-1043", false},
		"a counter":      {[]string{`create {} => {"id":"$1"}`, `create {} => {"id":"$2"}`, `link {"from":"$1","to":"$2"} => $1 blocks $2`}, "ISS-1042 ISS-1043", "ISS-1043 ISS-1044", false},
		"a small number": {[]string{`create {} => {"id":$1,"count":1}`, `get {"note_id":$1,"limit":1} => {"id":$1,"count":1}`}, "1", "42", false},
		"in SQL":         {[]string{`query {} => [{'id': $1, 'n': 7}]`, `exec {"sql":"DELETE FROM t WHERE id = $1"} => ok`}, "7", "8", false},
		"in a URI":       {[]string{`create {} => {"number":$1}`, `read {"uri":"t://issues/$1"} => issue $1`}, "17", "18", false},
		"two sorts": {[]string{`create_user {} => {"id":$1}`, `create_note {} => {"id":$2}`, `share {"user_id":$1,"note_id":$2} => ok`},
			"1 1", "5 9", false},
		"a hash":     {[]string{`commit {} => hash $1`, `show {"rev":"$1"} => commit $2`}, hash("a") + " a1a1a1a", hash("b") + " b1b1b1b", false},
		"a page ref": {[]string{`snapshot {} => - button "Go" [ref=$1]|- link "Home" [ref=e1]`, `click {"target":"$1"} => clicked`}, "e3", "e7", false},
		"a folder":   {[]string{`where {} => in $1/src`, `read {"path":"$1/a"} => no $1/a.`}, "/tmp/pytest-of-a/pytest-3/test_x0", "/tmp/pytest-of-b/pytest-41/test_x0", false},
		"below a path": {[]string{`read {"path":"$1/a"} => {"$1/a":{"hash":"$2"}}`, `edit {"path":"$1/a","hash":"$2"} => ok`},
			"/tmp/t-AbC123 " + hash("a"), "/tmp/t-XyZ7890 " + hash("b"), false},
		"a port": {[]string{`open {"url":"http://localhost:$1/"} => at 127.0.0.1:$1`}, "40001", "52002", false},

		"a count":             {[]string{`list {} => {"count":$1}`, `list {"limit":$1} => ok`}, "3", "4", true},
		"never sent back":     {[]string{`create {} => Created $1.`}, "ISS-1042", "ISS-1043", true},
		"the client's choice": {[]string{`get {"id":"$1"} => is $1`}, "ISS-1042", "ISS-1043", true},
		"a plain word":        {[]string{`best {} => $1`, `buy {"fruit":"$1"} => ok`}, "apples", "pears", true},
		"a file in a folder":  {[]string{`read {"path":"$1/$2"} => ok`}, "/tmp/t-AbC123 a.txt", "/tmp/t-XyZ789 b.txt", true},
		"two ports become one": {[]string{`open {"url":"http://localhost:$1/"} => ok`, `get {"url":"http://localhost:$2/"} => ok`},
			"40001 40002", "50001 50001", true},
	} {
		t.Run(name, func(t *testing.T) {
			tape, other := newTape(t), newTape(t)
			before := tape.record(replacing, run(c.lines, c.stored))
			other.record(replacing, run(append(c.lines, `extra {} => x`), c.fresh))
			if findings := diff.Compare(diff.Side{Cassette: tape.open()}, diff.Side{Cassette: other.open()}, diff.Options{}); !c.changes && findings != nil {
				t.Errorf("diff finds %+v", findings)
			}
			if after := tape.record(replacing, run(c.lines, c.fresh)); (after != before) != c.changes {
				t.Errorf("a change should be %v:\n%s", c.changes, after)
			}
		})
	}
}

func TestAChangeKeepsTheStoredHandlesAndPlaces(t *testing.T) {
	lines := []string{`create {"dir":"$2"} => {"id":"$1"}`, `list {} => $4 by another|$1 in $2|$3`, `delete {"id":"$1"} => ok`}
	tape := newTape(t)
	tape.record(replacing, run(lines, "ISS-1042 /tmp/t-AbC123 apples ISS-1041"))
	tape.record(replacing, run(lines, "ISS-1043 /tmp/t-XyZ789 pears ISS-1042"))
	// The other's ticket takes the name that came free, so that the two stay apart.
	tape.expect(":ISS-1043 by another\nISS-1042 in /tmp/t-AbC123\npearsok")
}

func TestAFolderWithARoleIsAPlace(t *testing.T) {
	tape := newTape(t)
	record := func(folder string) string {
		n := new(normalize.Normalizer)
		n.LearnPlaces(normalize.Surroundings{Home: "/home/unseen", Args: []string{"-y", "--root=" + folder}})
		return tape.record(proxy.RecordOptions{Replace: true, Normalizer: n}, talk(`roots {} => allowed: `+folder))
	}
	before := record("/srv/data")
	if after := record("/mnt/ci/files"); after != before || !strings.Contains(before, `"argument 1": "/srv/data"`) || strings.Contains(before, "unseen") {
		t.Errorf("first:\n%s\nthen:\n%s", before, after)
	}
}

func TestLearning(t *testing.T) {
	for name, c := range map[string]struct {
		lines []string
		// The runs are the stored one, the lesson, another of the unchanged server, and a changed one.
		runs [4]string
		rule string
	}{
		"a token in a text": {[]string{`run {} => 3 files, took $1ms|size: $2`}, [4]string{"12 5", "340 5", "7 5", "7 6"}, `/\btook (\d+)ms$/`},
		"one of its like":   {[]string{`run {} => read bytes: $1|sent bytes: $2`}, [4]string{"12 5", "340 5", "7 5", "7 6"}, `read bytes: (\d+)`},
		"a field":           {[]string{`run {} => {"load":$1,"cores":$2}`}, [4]string{"0.5 2", "0.7 2", "1 2", "1 4"}, "run: the value at $.result.load"},
		"JSON in a text":    {[]string{`run {} => [{"seq":$1,"n":$2},{"seq":$1,"n":1}]`}, [4]string{"5 2", "6 2", "9 2", "9 4"}, "$.result.text[*].seq"},
		"one call of many":  {[]string{`stat {"of":"hits"} => {"value":$1}`, `stat {"of":"version"} => {"value":$2}`}, [4]string{"5 2", "6 2", "9 2", "9 3"}, `stat {"of":"hits"}: `},
		"an order":          {[]string{`ls {} => {"files":["$1","$2","$3"]}`}, [4]string{"a b c", "c a b", "a c b", "a d b"}, "the order at $.result.files"},
		"an order of words": {[]string{`help {} => allowed: $1, $2, $3`}, [4]string{"ls cat rm", "cat ls rm", "rm cat ls", "rm cat dd"}, "the order at"},
		"a client's own":    {[]string{`put {"nonce":"$1","v":"$2"} => stored $2`}, [4]string{"q1w2e3r4 a", "t5y6u7i8 a", "z9x8c7v6 a", "z9x8c7v6 b"}, "$.params.arguments.nonce"},
		"a phrase":          {[]string{`tip {} => Tip: $1 (from $2)`}, [4]string{"rest book", "walk-a-lot book", "eat,sleep book", "rest web"}, `Tip: (\S*?) \(from`},
		"another type":      {[]string{`run {} => {"load":$1}`}, [4]string{"1", "2", "3", `"3"`}, "$.result.load"},
	} {
		t.Run(name, func(t *testing.T) {
			tape := newTape(t)
			tape.record(replacing, run(c.lines, c.runs[0]))
			stored := encoded(tape.open().Sessions[0].Exchanges[1])
			learned := tape.record(learning, run(c.lines, c.runs[1]))
			if said := strings.Join(tape.warnings, "\n"); !strings.Contains(said, "learned what") || !strings.Contains(said, strings.TrimPrefix(c.rule, "/")) || strings.Contains(said, "not learned") {
				t.Errorf("it said %s", said)
			}
			if now := encoded(tape.open().Sessions[0].Exchanges[1]); now != stored {
				t.Errorf("learning changed %s to %s", stored, now)
			}
			if again := tape.record(replacing, run(c.lines, c.runs[2])); again != learned {
				t.Errorf("a re-record changed\n%s\nto\n%s", learned, again)
			}
			if tape.record(replacing, run(c.lines, c.runs[3])) == learned || tape.open().Sessions[0].Facts.Learned == nil {
				t.Errorf("a real change does not show, or takes the rules with it:\n%s", tape.text())
			}
		})
	}
}

func TestStructureIsNeverLearned(t *testing.T) {
	for fresh, want := range map[string]string{
		`{"b":[{}]}`:                      "$.result.a is lost",
		`{"a":"1","b":[{}]}`:              "was number, and is string",
		`{"a":1,"b":[]}`:                  "had 1 items, and has 0",
		`{"a":1,"b":[{}],"isError":true}`: "an error where the other has a result",
	} {
		tape := newTape(t)
		before := tape.record(replacing, talk(`run {} => {"a":1,"b":[{}]}`))
		if after := tape.record(learning, talk(`run {} => `+fresh)); after == before || strings.Contains(after, "learned") || !strings.Contains(fmt.Sprint(tape.warnings), want) {
			t.Errorf("%s: it said %q, and stored\n%s", fresh, tape.warnings, after)
		}
	}
}

func TestLearningIsSuggestedForValuesAlone(t *testing.T) {
	for fresh, suggested := range map[string]bool{`{"a":2}`: true, `{"b":1}`: false} {
		tape := newTape(t)
		tape.record(replacing, talk(`run {} => {"a":1}`))
		tape.record(replacing, talk(`run {} => `+fresh))
		if strings.Contains(fmt.Sprint(tape.warnings), "--learn") != suggested {
			t.Errorf("%s: it said %q", fresh, tape.warnings)
		}
	}
}

func TestOnlyTellingSecretsGetAChecksum(t *testing.T) {
	const long = "doxcnA7fK2mQ9xT4vB8nL3pZ6wR doxcnH5jD1sY7cE3gU9kM2qV8tN"
	two := []string{`doc {"doc_token":"$1"} => a`, `doc {"doc_token":"$2"} => b`}
	for _, c := range []struct {
		lines  []string
		values string
		want   int
	}{
		{two, long, 2},
		{two[:1], long, 0},
		{[]string{`doc {"doc_token":"$1"} => got $1`, `doc {"doc_token":"$2"} => got $2`}, long, 0},
		{[]string{`login {"password":"$1"} => a`, `login {"password":"$2"} => b`}, "CorrectHorseBattery2024 velvet-maple-orbit-ember", 0},
		{append([]string{`issue {} => {"tokens":[{"doc_token":"$1"},{"doc_token":"$2"}]}`}, two...), long, 0},
	} {
		tape := newTape(t)
		if tape.record(replacing, run(c.lines, c.values)); len(tape.open().Sessions[0].Facts.Checksums) != c.want {
			t.Errorf("want %d checksums in\n%s", c.want, tape.text())
		}
	}
	tape := newTape(t)
	tape.record(replacing, run(two, long))
	learned := tape.record(learning, run(two, strings.ReplaceAll(long, "doxcn", "a1B2c")))
	if again := tape.record(replacing, run(two, strings.ReplaceAll(long, "doxcn", "d3E4f"))); again != learned {
		t.Errorf("secrets that are new in each run changed\n%s\nto\n%s", learned, again)
	}
}

func TestOneRunKeepsEachConnection(t *testing.T) {
	for _, form := range []string{"c.json", "c.reel"} {
		tape := newTape(t)
		tape.path = strings.TrimSuffix(tape.path, "c.json") + form
		test := func(id, uuid string, connections int) string {
			for i, tool := range []string{"first", "second", "third"}[:connections] {
				tape.record(proxy.RecordOptions{Replace: true, Session: "t", Run: id}, talk(tool+` {} => {"text":"`+tool+`","id":"`+uuid+`"}`))
				if i == 0 {
					tape.record(proxy.RecordOptions{Replace: true, Session: "other", Run: id}, talk(`x {} => x`))
				}
			}
			return tape.text()
		}
		before := test("1", "0b8e6f0e-52a1-4a52-9d1c-3f6d0c1e7a11", 3)
		tape.expect("t:first", "other:x", "t:second", "t:third")
		if after := test("2", "7c1d2e3f-4a5b-4c6d-8e7f-9a0b1c2d3e4f", 3); after != before {
			t.Errorf("%s: the next run changed\n%s\nto\n%s", form, before, after)
		}
		test("3", "7c1d2e3f-4a5b-4c6d-8e7f-9a0b1c2d3e4f", 1)
		tape.expect("t:first", "other:x")

		tape.warnings = nil
		test("", "7c1d2e3f-4a5b-4c6d-8e7f-9a0b1c2d3e4f", 2)
		if said := fmt.Sprint(tape.warnings); !strings.Contains(said, "dropped 1 stored call that this session did not make: first") || !strings.Contains(said, "MCPREEL_RUN") {
			t.Errorf("with no run, it said %s", said)
		}
	}
}

func TestASessionWithNoCallReplacesNoneThatHasOne(t *testing.T) {
	tape := newTape(t)
	listing := hello + ask(9, "tools/list", "{}") + answer(9, `{"tools":[]}`)
	before := tape.record(replacing, listing+says(1, "a", "kept"))
	if after := tape.record(replacing, listing); after != before {
		t.Errorf("stored\n%s", after)
	}
}
