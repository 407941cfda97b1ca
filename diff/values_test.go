package diff_test

import (
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/diff/finding"
)

func TestAChangedAnswerIsSaidInItsOwnTerms(t *testing.T) {
	const (
		open1, open2     = `{'id':1,'state':'open','labels':['bug']}`, `{'id':2,'state':'open','labels':[]}`
		closed1, closed3 = `{'id':1,'state':'closed','labels':['bug']}`, `{'id':3,'state':'closed','labels':[]}`
	)
	issues := func(items ...string) string { return text(`{'issues':[` + strings.Join(items, ",") + `]}`) }
	tools := listing(`{'name':'t','inputSchema':` + x(`{'enum':['red','green']}`) + `}`)
	for _, c := range []struct{ arguments, before, after, rule, says string }{
		{`{}`, issues(open1, open2), issues(), "warning answer-emptied", `issues: 2 items → 0`},
		{`{}`, text(`[1]`), text(`[]`), "warning answer-emptied", `the answer: 1 item → 0`},
		{`{}`, structured(`{'n':2,'byId':{'17':1,'18':2}}`), structured(`{'n':0,'byId':{}}`), "warning answer-emptied", `byId: 2 items → 0; n: 2 → 0`},
		{`{}`, text("Found:\n1. a\n2. b"), text("Nothing found."), "warning answer-emptied", `the answer: 2 items → 0`},
		{`{}`, text("done"), text(""), "warning answer-emptied", `the answer: 'done' → nothing`},
		{`{'state':'open'}`, issues(open1, open2), issues(open1, open2, closed3), "warning answer-unfiltered", `issues: 2 items → 3, of which 1 no longer fit state 'open'`},
		{`{'state':'open'}`, issues(open1, open2), issues(open1, closed3), "warning answer-unfiltered", `issues: 2 items → 2, of which 1 no longer fit state 'open'`},
		{`{'label':'BUG'}`, issues(open1), issues(open1, open2), "warning answer-unfiltered", `issues: 1 item → 2, of which 1 no longer fit label 'BUG'`},
		{`{'perPage':1}`, issues(open1), issues(open1, open2), "warning answer-unfiltered", `issues: 1 item → 2, though perPage is 1`},
		{`{'state':'open','limit':9}`, issues(open1), issues(open1, open2), "info answer-changed", `issues: 1 item → 2`},
		{`{}`, issues(closed1, open2), issues(open2, open1), "warning answer-state-changed", `issues[].state: 'closed' → 'open'`},
		{`{}`, structured(`{'a':[{'done':true},{'done':true}]}`), structured(`{'a':[{'done':false},{'done':false}]}`), "warning answer-state-changed", `a[].done: true → false, and 1 more change there`},
		{`{}`, structured(`{'paint':'red'}`), structured(`{'paint':'green'}`), "warning answer-state-changed", `paint: 'red' → 'green'`},
		{`{}`, structured(`{'paint':'teal'}`), structured(`{'paint':'blue'}`), "info answer-changed", `paint: 'teal' → 'blue'`},
		{`{}`, issues(open1, open2), issues(open2, open1), "info answer-changed", `issues: the same 2 items in another order`},
		{`{}`, issues(open1, open2), issues(closed3, open1), "info answer-changed", `issues: 1 of 2 items replaced`},
		{`{}`, structured(`{'a':1}`), structured(`{'a':1,'b':[1]}`), "info answer-changed", `b: absent → 1 item`},
		{`{}`, text(`{'a':1,'b':1,'c':1,'d':1,'e':1,'ok':true}`), text(`{'a':2,'b':2,'c':2,'d':2,'e':2,'ok':false}`), "warning answer-state-changed", `ok: true → false; a: 1 → 2; b: 1 → 2; c: 1 → 2; 2 other places`},
	} {
		got := compare(t, recording(tools, call(c.arguments, c.before)), recording(tools, call(c.arguments, c.after)))
		expect(t, got, c.rule+": the call with "+c.arguments+" gets another answer ("+c.says+")")
		if len(got) == 1 && got[0].Change != nil && strings.ContainsAny(got[0].Change.Old, "{[") {
			t.Errorf("a word diff of JSON: %+v", got[0].Change)
		}
	}
}

func TestAWarningOutranksAnInfoAtItsPlace(t *testing.T) {
	lists := func(a, b string) string {
		return recording(call(`{'n':1}`, structured(`{'a':`+a+`}`)), call(`{'n':2}`, structured(`{'a':`+b+`}`)))
	}
	got := compare(t, lists(`[1]`, `[1]`), lists(`[1,2]`, `[]`))
	expect(t, got, "warning answer-emptied")
	released := finding.Finding{Rule: "answer-changed", Kind: finding.Tool, Name: "t", Path: "/result/structuredContent/a"}
	if released.Identify(); got[0].Fingerprint != released.Fingerprint {
		t.Error("a stored baseline would no longer accept it")
	}
}

func TestWhatIsNewHasADigest(t *testing.T) {
	tool := func(name, description, rest string) string {
		return `{'tools':[{'name':'` + name + `','description':'` + description + `','inputSchema':` + object(rest) + `}]}`
	}
	plain := tool("read_note", "Read a note.", `'properties':{}`)
	for rule, c := range map[string][2]string{
		"tool-added":           {`{'tools':[]}`, tool("read_note", "TEXT", `'properties':{}`)},
		"tool-renamed":         {plain, tool("read_notes", "Read a note. TEXT", `'properties':{}`)},
		"input-property-added": {plain, tool("read_note", "Read a note.", `'properties':{'a':{'description':'TEXT'}}`)},
		"input-required-added": {plain, tool("read_note", "Read a note.", `'properties':{'a':{'description':'TEXT'}},'required':['a']`)},
		"argument-optional": {`{'prompts':[{'name':'p','arguments':[{'name':'z'}]}]}`,
			`{'prompts':[{'name':'p','arguments':[{'name':'a','description':'TEXT'},{'name':'z'}]}]}`},
	} {
		with := func(text string) finding.Finding {
			got := compare(t, c[0], strings.Replace(c[1], "TEXT", text, 1))
			if len(got) != 1 || got[0].Rule != rule {
				t.Fatalf("%s: got %s", rule, spell(got))
			}
			return got[0]
		}
		if a, b := with("Reads."), with("Runs."); a.Fingerprint != b.Fingerprint || a.Digest == b.Digest || a.Digest != with("Reads.").Digest {
			t.Errorf("%s: %+v and %+v", rule, a, b)
		}
	}
}

func TestAListOfOneBlockAnItem(t *testing.T) {
	list := func(items ...string) string {
		for i, item := range items {
			items[i] = `{'type':'text','text':'` + item + `'}`
		}
		return recording(call(`{'query':'log'}`, `{'content':[`+strings.Join(items, ",")+`]}`))
	}
	expect(t, compare(t, list("login", "logout"), list("login", "logout", "export")), "warning answer-unfiltered")
	expect(t, compare(t, list("login"), list("login", "a note")), "info answer-changed")
	expect(t, compare(t, list("login", "logout"), list()), "error answer-field-lost: the call with {'query':'log'} no longer returns content of type 'text' (content: 2 items → 0)")
}
