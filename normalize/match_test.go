package normalize_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/normalize"
)

func TestKey(t *testing.T) {
	n := mustNew(t, normalize.Rules{Ignore: []string{"$.arguments.trace", "$.params.arguments.rows[*].at"}, Vars: map[string]string{"DIR": "/ci"}})
	// Requests in one group share a key, and no two groups do.
	groups := [][]string{
		{`{"method":"tools/list"}`, `{"id":7,"jsonrpc":"2.0","method":"tools/list","params":{}}`, `{"method":"tools/list","params":null}`,
			`{"method":"tools/list","params":{"cursor":null}}`,
			`{"method":"tools/list","params":{"_meta":{"progressToken":1,"traceparent":"x","io.modelcontextprotocol/protocolVersion":"y"}}}`},
		{`{"method":"tools/list","params":{"cursor":""}}`},
		{`{"method":"tools/list","params":{"_meta":{"tenant":"a"}}}`,
			`{"method":"tools/list","params":{"_meta":{"tenant":"a","claudecode/toolUseId":"toolu_1"}}}`,
			`{"method":"tools/list","params":{"_meta":{"tenant":"a","vscode.conversationId":"c","vscode.requestId":"r"}}}`,
			`{"method":"tools/list","params":{"_meta":{"tenant":"a","callId":"c","threadId":"t","x-codex-turn-metadata":{"turn_id":"u"}}}}`},
		{`{"method":"tools/list","params":{"_meta":{"threadId":"t"}}}`},
		{`{"method":"initialize","params":{"protocolVersion":"a"}}`, `{"method":"initialize","params":{"protocolVersion":"b"}}`},
		{`{"method":"tools/call","params":{"name":"t"}}`, string(toolCall(`{}`)), string(toolCall(`null`)), string(toolCall(`{"trace":1}`))},
		{string(toolCall(`{"a":1,"b":"é"}`)), string(toolCall(`{"b":"\u00e9", "a":1.0}`))},
		{string(toolCall(`{"a":9007199254740993}`))},
		{string(toolCall(`{"a":9007199254740992}`))},
		{string(toolCall(`{"rows":[{"at":1,"v":1}]}`)), string(toolCall(`{"rows":[{"v":1}]}`))},
		{string(toolCall(`{"path":"<var:DIR>/a"}`)), string(toolCall(`{"path":"/ci/a"}`))},
		{`{"result":{"action":"accept"}}`},
		{`{"result":{"action":"decline"}}`},
	}
	seen := map[string]bool{}
	for _, group := range groups {
		key := n.Key(normalize.JSON(group[0]))
		if seen[key] {
			t.Errorf("%s has an earlier group's key", group[0])
		}
		seen[key] = true
		for _, request := range group[1:] {
			if other := n.Key(normalize.JSON(request)); other != key {
				t.Errorf("%s has the key %s, want %s", request, other, key)
			}
		}
	}
}

func TestMatch(t *testing.T) {
	n := mustNew(t, normalize.Rules{Volatile: []string{"$.arguments.nonce"}, VolatilePatterns: []string{`run-\d+`}})
	for _, c := range []struct{ stored, live, differences, answer, expanded string }{
		{`{"p":"<redacted:p>"}`, `{"p":"du\"mmy"}`, "", `["got <redacted:p>","<redacted:q>","{\"p\":\"<redacted:p>\"}"]`, `["got du\"mmy","<redacted:q>","{\"p\":\"du\\\"mmy\"}"]`},
		{`{"p":"<redacted:p>"}`, `{"p":""}`, "", `"<redacted:p>"`, `""`},
		{`{"p":"\u003credacted:p\u003e"}`, `{"p":1234}`, "", `["<redacted:p>"]`, `[1234]`},
		{`{"p":"<redacted:p>"}`, `{}`, "$.arguments.p", "", ""},
		{`{"u":"db://me:<redacted:p>@a/<var:D>"}`, `{"u":"db://me:x@y@a/z"}`, "", `"<redacted:p> <var:D>"`, `"x@y z"`},
		{`{"u":"db://me:<redacted:p>@a"}`, `{"u":"db://me:x@b"}`, "$.arguments.u", "", ""},
		{`{"u":"ab<redacted:p>ba"}`, `{"u":"aba"}`, "$.arguments.u", "", ""},
		{`{"h":"x ` + b64("me:<redacted:p>") + `"}`, `{"h":"x ` + b64("me:pw") + `"}`, "", `"` + b64("<redacted:p>!") + `"`, `"` + b64("pw!") + `"`},
		{`{"h":"` + b64("me:<redacted:p>") + `"}`, `{"h":"` + b64("you:pw") + `"}`, "$.arguments.h", "", ""},
		{`{"<redacted:k>":1,"b":2}`, `{"b":2,"key":1}`, "", `{"<redacted:k>":0}`, `{"key":0}`},
		{`{"nonce":"n-111"}`, `{"nonce":"n-222"}`, "", `["n-111","for n-111.","n-1112"]`, `["n-222","for n-222.","n-1112"]`},
		{`{"nonce":{"at":17000}}`, `{"nonce":{"at":18000}}`, "", `[17000,"at 17000"]`, `[18000,"at 18000"]`},
		{`{"nonce":1}`, `{"nonce":2}`, "", `[1]`, `[1]`},
		{`{"dir":"/run-1/x"}`, `{"dir":"/run-22/x"}`, "", `"made /run-1/x"`, `"made /run-22/x"`},
		{`{"dir":"/run-1/x"}`, `{"dir":"/other/x"}`, "$.arguments.dir", "", ""},
		{`{"a":[1,2],"b":{"c d":1}}`, `{"a":[1],"b":{"c d":2},"e":0}`, `$.arguments.a[1] $.arguments.b["c d"] $.arguments.e`, "", ""},
	} {
		stored, live := toolCall(c.stored), toolCall(c.live)
		var paths []string
		for _, d := range n.Differences(stored, live) {
			paths = append(paths, d.Path)
		}
		index := n.NewIndex()
		index.Add(stored)
		bindings, ok := n.Match(stored, live)
		if got := strings.Join(paths, " "); got != c.differences || ok != (got == "") || ok != (index.Find(live) != nil) {
			t.Errorf("%s against %s: match %v, found %v, differences %q; want %q", c.live, c.stored, ok, index.Find(live), got, c.differences)
		}
		var kept normalize.Bindings
		kept.Merge(bindings)
		if got := n.Expand(normalize.JSON(c.answer), kept); string(got) != c.expanded {
			t.Errorf("%s against %s: the answer is %s, want %s", c.live, c.stored, got, c.expanded)
		}
	}
}

func TestAGivenVariableMustMatch(t *testing.T) {
	n := mustNew(t, normalize.Rules{Vars: map[string]string{"DIR": "/ci"}})
	if _, ok := n.Match(toolCall(`{"path":"<var:DIR>/a"}`), toolCall(`{"path":"/etc/a"}`)); ok {
		t.Error("another folder matched")
	}
}

func TestIndexPrefersTheMostExact(t *testing.T) {
	index := mustNew(t, normalize.Rules{}).NewIndex()
	for _, arguments := range []string{`{"p":"<redacted:p>"}`, `{"p":"guest"}`, `{"p":"<redacted:p.2>"}`, `{"p":"Bearer <redacted:t>"}`, `{"p":"guest"}`} {
		index.Add(toolCall(arguments))
	}
	for live, want := range map[string][]int{`{"p":"guest"}`: {1, 4}, `{"p":"x"}`: {0, 2}, `{"p":"Bearer x"}`: {3}, `{"q":"x"}`: nil} {
		if got := index.Find(toolCall(live)); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", live, got, want)
		}
	}
}

func TestRestoreFillsOnlyWhatWasNamed(t *testing.T) {
	n := mustNew(t, normalize.Rules{SecretEnv: []string{"MINE_2"}, Vars: map[string]string{"DIR": "/ci"}}, "MINE_2=abc", "API_KEY="+filler)
	got, missing := n.Restore(toolCall(`["<redacted:mine.2>","<var:DIR>","<redacted:API_KEY>","` + b64("me:<redacted:p>") + `","<var:X>"]`))
	if want := toolCall(`["abc","/ci","<redacted:API_KEY>","` + b64("me:<redacted:p>") + `","<var:X>"]`); string(got) != string(want) {
		t.Errorf("got %s", got)
	}
	if want := []string{"<redacted:API_KEY>", "<redacted:p>", "<var:X>"}; !slices.Equal(missing, want) {
		t.Errorf("missing %q, want %q", missing, want)
	}
}

func BenchmarkIndexFind(b *testing.B) {
	for _, size := range []int{10_000, 100_000} {
		index := mustNew(b, normalize.Rules{}).NewIndex()
		for i := range size {
			index.Add(toolCall(fmt.Sprintf(`{"n":%d,"password":"<redacted:password>"}`, i)))
		}
		live := toolCall(`{"n":5000,"password":"dummy"}`)
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				if index.Find(live) == nil {
					b.Fatal("no match")
				}
			}
		})
	}
}
