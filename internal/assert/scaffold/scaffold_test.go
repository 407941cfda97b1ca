package scaffold

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/normalize"
)

// recording returns a cassette with a call to a read-only tool for each result.
func recording(args ljson.Value, results ...ljson.Value) *cassette.Cassette {
	c := &cassette.Cassette{}
	for _, result := range results {
		c.Sessions = append(c.Sessions, &cassette.Session{Protocol: "2025-11-25", Exchanges: []*cassette.Exchange{
			{Request: jsonrpc.Call("tools/list", nil), Response: ljson.Value(`{"result":{"tools":[{"name":"t","annotations":{"readOnlyHint":true}}]}}`)},
			{Request: jsonrpc.Call("tools/call", ljson.Value(`{"name":"t"}`).With("arguments", args)), Response: jsonrpc.Success(result)},
		}})
	}
	return c
}

func defaultOptions() Options {
	n, _ := normalize.New(normalize.Rules{})
	return Options{Normalizer: n}
}

func text(text string) ljson.Value {
	return ljson.Value(`{"content":[{"type":"text","text":` + string(ljson.NewString(text)) + `}]}`)
}

// page returns a result with a list of items, each spelled by a format from its number.
func page(size int, format string) ljson.Value {
	var items []ljson.Value
	for i := range size {
		items = append(items, ljson.Value(fmt.Sprintf(format, i)))
	}
	data := ljson.NewObject(ljson.M("total", ljson.NewInt(int64(size))), ljson.M("items", ljson.NewArray(items...)))
	return text(data.String()).With("structuredContent", data)
}

// blocks is like page, with a text block for each item.
func blocks(size int, format string) ljson.Value {
	var content []ljson.Value
	for i := range size {
		content = append(content, text(fmt.Sprintf(format, i)).Get("content").Index(0))
	}
	return ljson.NewObject(ljson.M("content", ljson.NewArray(content...)))
}

// conversation returns a cassette of calls, each given as its params and its result.
func conversation(turns ...ljson.Value) *cassette.Cassette {
	c := recording(nil, text(""))
	s := c.Sessions[0]
	s.Exchanges = s.Exchanges[:1]
	for turn := range slices.Chunk(turns, 2) {
		s.Exchanges = append(s.Exchanges, &cassette.Exchange{Request: jsonrpc.Call("tools/call", turn[0]), Response: jsonrpc.Success(turn[1])})
	}
	return c
}

func TestHandlesKeepTheTypeThatEachCallSent(t *testing.T) {
	for _, issue := range []string{"Created issue %d.", `{"id":%d}`, `{"id":"%d"}`} {
		run := func(id int) *cassette.Cassette {
			turns := []ljson.Value{ljson.Value(`{"name":"create_issue"}`), text(fmt.Sprintf(issue, id))}
			for _, use := range []string{`{"issue_id":%d}`, `{"id":"%d"}`, `{"query":"issue_id = %d"}`, `{"filter":"{\"id\":\"%d\"}"}`} {
				turns = append(turns, ljson.Value(`{"name":"get_issue"}`).With("arguments", ljson.Value(fmt.Sprintf(use, id))), text("found"))
			}
			return conversation(turns...)
		}
		result, err := Write(t.Context(), run(42), defaultOptions())
		if err != nil || result.Skipped > 0 {
			t.Fatalf("%v\n%s", err, result.Text)
		}
		if got, err := try(t.Context(), result.Text, run(57), defaultOptions()); err != nil || got[1].Status != report.Passed {
			t.Errorf("got %+v, %v\n%s", got, err, result.Text)
		}
	}
}

func TestASumIsNoHandle(t *testing.T) {
	c := conversation(ljson.Value(`{"name":"t","arguments":{"a":1,"b":2}}`), text("The sum of 1 and 2 is 3."),
		ljson.Value(`{"name":"t","arguments":{"resourceId":3}}`), text("found"))
	result, err := Write(t.Context(), c, defaultOptions())
	if err != nil || result.Tests != 3 || result.Skipped > 0 || !strings.Contains(string(result.Text), "equals: The sum of 1 and 2 is 3.") {
		t.Errorf("%v\n%s", err, result.Text)
	}
}

func TestChecksAllowWhatVariesAndNothingElse(t *testing.T) {
	const id1, id2 = "3f2b8c1e-9d4a-4e6f-8b7c-1a2d3e4f5a6b", "7c9e6679-7425-40de-944b-e07fc1f90ae7"
	long := strings.Repeat("word ", 2000)
	for name, tt := range map[string]struct {
		seen          []ljson.Value
		same, changed ljson.Value
	}{
		"steady":         {[]ljson.Value{text("a.b")}, text("a.b").With("_meta", ljson.Value(`{"x":1}`)), text("a.b ")},
		"time":           {[]ljson.Value{text("(1) at 2026-01-02T03:04:05Z.")}, text("(1) at 2027-05-06T07:08:09Z."), text("(2) at 2026-01-02T03:04:05Z.")},
		"id in JSON":     {[]ljson.Value{text(`{"id":"` + id1 + `","n":1}`)}, text(`{"id":"` + id2 + `","n":1}`), text(`{"id":"` + id1 + `","n":2}`)},
		"random":         {[]ljson.Value{text("you rolled 14"), text("you rolled 17")}, text("you rolled 3"), text("no dice")},
		"number":         {[]ljson.Value{ljson.Value(`{"a":1,"b":[1]}`), ljson.Value(`{"a":2,"b":[1]}`)}, ljson.Value(`{"a":3,"b":[1]}`), ljson.Value(`{"a":1,"b":[]}`)},
		"environment":    {[]ljson.Value{text("HOME=/a\nPATH=/b")}, text("PATH=/c"), ljson.Value(`{"content":[]}`)},
		"secret":         {[]ljson.Value{text("key <redacted:KEY> set")}, text("key 1234 set"), text("key 1234 unset")},
		"page":           {[]ljson.Value{page(20, `{"id":%d,"title":"a","tags":[],"due":null}`)}, page(3, `{"id":9%d,"title":"b","tags":["x"],"due":"May"}`), page(20, `{"id":"%d","title":"a","tags":[],"due":null}`)},
		"emptied page":   {[]ljson.Value{page(20, `{"id":%d,"title":"a"}`)}, page(1, `{"id":%d,"title":"b","new":1}`), page(0, "")},
		"growing list":   {[]ljson.Value{page(1, `{"id":%d}`), page(2, `{"id":%d}`)}, page(5, `{"id":%d}`), page(2, `{"key":%d}`)},
		"small list":     {[]ljson.Value{page(3, `{"id":%d}`)}, page(3, `{"id":%d}`), page(3, `{"id":1%d}`)},
		"page of blocks": {[]ljson.Value{blocks(20, `{"id":%d,"title":"a"}`)}, blocks(2, `{"id":%d,"title":"b"}`), blocks(20, `{"id":%d}`)},
		"long":           {[]ljson.Value{text(long)}, text(long), text(long + "word ")},
	} {
		options := defaultOptions()
		result, err := Write(t.Context(), recording(ljson.NewObject(), tt.seen...), options)
		if err != nil || result.Tests != 2 || result.Skipped != 0 {
			t.Fatalf("%s: %v\n%s", name, err, result.Text)
		}
		for want, answer := range map[report.Status]ljson.Value{report.Passed: tt.same, report.Failed: tt.changed} {
			if got, err := try(t.Context(), result.Text, recording(ljson.NewObject(), answer), options); err != nil || got[1].Status != want {
				t.Errorf("%s: %s: got %+v, %v; want %s\n%s", name, answer, got, err, want, result.Text)
			}
		}
	}
}

func TestVariablesSurvive(t *testing.T) {
	c := recording(ljson.Value(`{"path":"<var:root>/a"}`), text("read <var:root>/a at 2026-01-02T03:04:05Z"))
	result, err := Write(t.Context(), c, defaultOptions())
	if got := string(result.Text); err != nil || result.Skipped != 0 || !strings.Contains(got, `"${root}/a"`) || !strings.Contains(got, "read ${root}/a at .+$") {
		t.Fatalf("%v\n%s", err, got)
	}
	options := Options{Vars: map[string]string{"root": "/else (1)"}}
	options.Normalizer, _ = normalize.New(normalize.Rules{Vars: options.Vars})
	if got, err := try(t.Context(), result.Text, c, options); err != nil || got[1].Status != report.Passed {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestCallsPastTheLimitAreLeftOut(t *testing.T) {
	c := &cassette.Cassette{}
	for i := range MaxCalls + 1 {
		c.Sessions = append(c.Sessions, recording(ljson.Value(fmt.Sprintf(`{"i":%d}`, i)), text("x")).Sessions...)
	}
	result, err := Write(t.Context(), c, defaultOptions())
	if err != nil || result.Tests != MaxCalls+1 || len(result.Notes) != 1 {
		t.Errorf("got %d tests, %q, %v", result.Tests, result.Notes, err)
	}
}

// awkward draws JSON whose text means something in YAML or in a suite.
func awkward(depth int) *rapid.Generator[ljson.Value] {
	pieces := rapid.SampledFrom([]string{"a", "$", "${", "}", "{", "[", "]", "*", ",", " ", ": ", " #", "-", "'", `"`, `\`, "\n", "\t", "\x00", "é", "\u2028", "😀", "null", "1", "e3", ".inf", "<<", "~", "?", "&", "|", "(", "2026-01-02"})
	word := rapid.Map(rapid.SliceOfN(pieces, 0, 4), func(parts []string) string { return strings.Join(parts, "") })
	return rapid.Custom(func(t *rapid.T) ljson.Value {
		switch kind := rapid.IntRange(0, min(depth+1, 3)).Draw(t, "kind"); kind {
		case 0:
			return ljson.Value(rapid.SampledFrom([]string{"null", "true", "-0", "1.0", "1e400", "9007199254740993"}).Draw(t, "literal"))
		case 1:
			return ljson.NewString(word.Draw(t, "text"))
		case 2:
			return ljson.NewArray(rapid.SliceOfN(awkward(depth-1), 0, 5).Draw(t, "items")...)
		}
		object := ljson.NewObject()
		for _, key := range rapid.SliceOfN(word, 0, 5).Draw(t, "keys") {
			object = object.With(key, awkward(depth-1).Draw(t, "value"))
		}
		return object
	})
}

func TestYAMLReadsBackTheSame(t *testing.T) {
	testkit.Property(t, 100, func(t *rapid.T) {
		root := ljson.NewObject(ljson.M("v", awkward(4).Draw(t, "v")))
		read, err := yamlfile.Parse("s.yaml", emit(root))
		if err != nil || read.JSON().String() != root.String() {
			t.Fatalf("%v\n%s", err, emit(root))
		}
	})
}

func TestAnyAnswerMakesATestThatPasses(t *testing.T) {
	testkit.Property(t, 100, func(rt *rapid.T) {
		v := awkward(3).Draw(rt, "v")
		c := recording(ljson.NewObject(ljson.M("v", v)), text(v.String()).With("structuredContent", v))
		if result, err := Write(t.Context(), c, defaultOptions()); err != nil || result.Skipped > 0 {
			rt.Fatalf("%v\n%s", err, result.Text)
		}
	})
}
