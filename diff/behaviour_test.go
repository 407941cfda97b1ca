package diff_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/normalize"
)

func sessions(list ...string) string {
	return `{'mcpreel':1,'sessions':[` + strings.Join(list, ",") + `]}`
}

func session(protocol string, exchanges ...string) string {
	return `{'protocol':'` + protocol + `','exchanges':[` + strings.Join(exchanges, ",") + `]}`
}

func recording(exchanges ...string) string { return sessions(session("2025-11-25", exchanges...)) }

func exchange(method, params, result string) string {
	return `{'request':{'method':'` + method + `','params':` + params + `},'response':{'result':` + result + `}}`
}

func listing(tools ...string) string {
	return exchange("tools/list", `{}`, `{'tools':[`+strings.Join(tools, ",")+`]}`)
}

func call(arguments, result string) string {
	return exchange("tools/call", `{'name':'t','arguments':`+arguments+`}`, result)
}

func text(content string) string {
	return `{'content':[{'type':'text','text':` + string(ljson.NewString(quoted(content))) + `}]}`
}

func structured(content string) string { return `{'content':[],'structuredContent':` + content + `}` }

const failed = `{'isError':true,'content':[{'type':'text','text':'no such city'}]}`

func TestAnswers(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{text("ok"), failed, `error answer-became-error: the call with {} now fails: no such city`},
		{failed, text("ok"), `warning answer-became-success: the call with {} failed with 'no such city', and now succeeds`},
		{structured(`{'a':1,'b':2}`), structured(`{'a':1}`), `error answer-field-lost: the call with {} no longer returns 'structuredContent.b'`},
		{structured(`{'a':1}`), structured(`{'a':'1'}`), `error answer-field-retyped: the call with {} now returns 'structuredContent.a' as string, not number`},
		{structured(`{'a':1}`), structured(`{'a':null}`), `error answer-field-retyped`},
		{text(`[{'id':1,'n':1},{'id':2,'n':1}]`), text(`[{'n':1}]`), `error answer-field-lost: the call with {} no longer returns 'content[].text[].id'`},
		{text(`{'a':1}`), text(`a is 1`), `error answer-field-retyped: the call with {} now returns 'content[].text' as plain text, not a JSON object`},
		{`{'content':[{'type':'image','data':'AA=='}]}`, text("ok"), `error answer-field-lost: the call with {} no longer returns content of type 'image'`},
		{text("ok"), `{'resultType':'input_required'}`, `warning answer-asks-input`},
		{text("sunny"), text("cloudy"), `info answer-changed`},
		{text("sunny"), text(`{'sky':'sunny'}`), `info answer-changed`},
		{structured(`{'a':null}`), structured(`{'a':1.5,'b':1}`), `info answer-changed`},
		{structured(`{'a':[{'id':1}]}`), structured(`{'a':[]}`), `warning answer-emptied`},
		{structured(`{'a':[{'id':1},{'id':2,'note':''}]}`), structured(`{'a':[{'id':1}]}`), `info answer-changed`},
		{structured(`{'byId':{'17':{'a':1}}}`), structured(`{'byId':{'18':{'a':1}}}`), `info answer-changed`},
		{text(`{'a':1,'b':2}`), text(`{ 'b':2, 'a':1.0 }`), ``},
		{`{'content':[],'isError':false,'_meta':{'a':1}}`, `{'content':[],'resultType':'complete'}`, ``},
		{text("at 2026-01-15T09:30:00Z: 3f2b8c1e-7a4d-4e9b-8c6f-1d2e3f4a5b6c"), text("at 2026-02-01T11:00:07Z: 9a2b8c1e-7a4d-4e9b-8c6f-1d2e3f4a5b00"), ``},
	} {
		var want []string
		if c.want != "" {
			want = append(want, c.want)
		}
		expect(t, compare(t, recording(call(`{}`, c.before)), recording(call(`{}`, c.after))), want...)
	}
}

func TestTimesAndIDsThatReallyChanged(t *testing.T) {
	for _, c := range []struct{ arguments, before, after string }{
		{`{'due':'2026-03-01'}`, `{'due':'2026-03-01'}`, `{'due':'2026-02-28'}`},
		{`{}`, `{'born':'2019-03-01T10:00:00Z'}`, `{'born':'2041-03-01T10:00:00Z'}`},
		{`{}`, `{'at':1768469400}`, `{'at':0}`},
		{`{}`, `{'at':1768469400123}`, `{'at':1768469407}`},
		{`{}`, `{'at':'2026-01-15T09:30:00Z'}`, `{'at':'Thu, 15 Jan 2026 09:30:07 GMT'}`},
	} {
		expect(t, compare(t, recording(call(c.arguments, structured(c.before))), recording(call(c.arguments, structured(c.after)))), "info answer-changed")
	}

	// Two things are made, and the newest is asked for.
	newest := func(prefix string, which int) string {
		id := func(i int) string {
			return structured(fmt.Sprintf(`{'id':'%s2b8c1e-7a4d-4e9b-8c6f-1d2e3f4a5b6%d'}`, prefix, i))
		}
		return recording(call(`{'make':1}`, id(1)), call(`{'make':2}`, id(2)), call(`{'newest':true}`, id(which)))
	}
	expect(t, compare(t, newest("3f", 2), newest("9a", 2)))
	expect(t, compare(t, newest("3f", 2), newest("9a", 1)), "info answer-changed")
}

func TestAChangedValueShowsItsText(t *testing.T) {
	got := compare(t, recording(call(`{}`, text(`{'a':1,'sky':'sunny'}`))), recording(call(`{}`, text(`{'a':1,'sky':'cloudy'}`))))
	if len(got) != 1 || got[0].Path != "/result/content/*/text/sky" || got[0].Change.Old != "sunny" || got[0].Change.New != "cloudy" {
		t.Errorf("%+v", got)
	}
}

func TestNamedVolatileValues(t *testing.T) {
	n, err := normalize.New(normalize.Rules{Volatile: []string{"$.structuredContent.load"}, VolatilePatterns: []string{`run-\d+`}})
	if err != nil {
		t.Fatal(err)
	}
	before, after := recording(call(`{}`, structured(`{'load':1}`))), recording(call(`{}`, structured(`{'load':2}`)))
	expect(t, compare(t, before, after), "info answer-changed")
	expect(t, diff.Compare(side(t, "a", before), side(t, "b", after), diff.Options{Normalizer: n}))
	before, after = `{'resources':[{'uri':'log:run-1'}]}`, `{'resources':[{'uri':'log:run-2'}]}`
	expect(t, compare(t, before, after), "error resource-removed", "info resource-added")
	expect(t, diff.Compare(side(t, "a", before), side(t, "b", after), diff.Options{Normalizer: n}))
}

func TestWhichAnswersPair(t *testing.T) {
	ok, bad := call(`{}`, text("ok")), call(`{}`, failed)
	expect(t, compare(t, recording(ok), recording(call(`{'other':1}`, failed))))
	expect(t, compare(t, recording(bad, ok), recording(bad, ok, ok)))
	expect(t, compare(t, recording(bad, ok), recording(bad)))
	expect(t, compare(t, recording(ok, ok), recording(bad, bad)), "error answer-became-error: the call with {} now fails: no such city (and 1 more like it)")
	expect(t, compare(t, recording(ok), sessions(session("2025-11-25", ok), session("2025-11-25", bad))), "error answer-became-error")
	expect(t, compare(t, recording(ok), recording(`{'request':{'method':'tools/call','params':{'name':'t','arguments':{}}},'outcome':'unanswered'}`)), "warning answer-missing")

	replied := func(action, result string) string {
		return strings.Replace(call(`{}`, result), `'response'`, `'during':[{'ask':{'method':'elicitation/create'},'reply':{'result':{'action':'`+action+`'}}}],'response'`, 1)
	}
	expect(t, compare(t, recording(replied("accept", text("ok"))), recording(replied("decline", failed))))

	// The second request holds an id that each server made up.
	fetched := func(id, result string) string {
		return recording(call(`{}`, structured(`{'id':'`+id+`'}`)), call(`{'id':'`+id+`'}`, result))
	}
	expect(t, compare(t, fetched("3f2b8c1e-7a4d-4e9b-8c6f-1d2e3f4a5b6c", text("ok")), fetched("9a2b8c1e-7a4d-4e9b-8c6f-1d2e3f4a5b00", failed)), "error answer-became-error")
}

func TestResultsAgainstTheirSchema(t *testing.T) {
	tool := listing(`{'name':'t','inputSchema':{'type':'object'},'outputSchema':` + object(`'properties':{'a':{}},'additionalProperties':false`) + `}`)
	plain := recording(tool, call(`{}`, text("ok")))
	expect(t, compare(t, recording(tool), plain), "error answer-unstructured")
	expect(t, compare(t, plain, plain))
	expect(t, compare(t, recording(tool), recording(tool, call(`{}`, failed))))
	expect(t, compare(t, recording(tool), recording(tool, call(`{}`, structured(`{'b':1}`)))), "warning host-result-off-schema")
}

func TestImpact(t *testing.T) {
	tool := func(inputSchema string) string { return listing(`{'name':'t','inputSchema':` + inputSchema + `}`) }
	old := tool(x(`{'type':['integer','string']}`))
	calls := []string{old}
	for _, arguments := range []string{`{'x':1}`, `{'x':70}`, `{'x':70}`, `{'x':true}`, `{'debug':1}`, `{'x':'<redacted:x>'}`} {
		calls = append(calls, call(arguments, text("ok")))
	}
	for after, want := range map[string]string{
		x(`{'type':['integer','string'],'maximum':50}`):                                         `error input-range-narrowed: parameter 'x' now has maximum 50 {'x':51} [2 of 6]`,
		x(`{'type':['integer','string'],'maxLength':3}`):                                        `error input-length-narrowed: parameter 'x' now has maxLength 3 {'x':'exampl`,
		object(`'properties':{'x':{'type':['integer','string']}},'additionalProperties':false`): `error input-closed: the input no longer allows undeclared properties {'debug':1} [1 of 6]`,
		object(`'properties':{'x':{'type':['integer','string']},'debug':{'type':'boolean'}}`):   `error input-recorded-call-broken: a recorded call is no longer valid: at /debug: got number, want boolean {'debug':1} [1 of 6]`,
	} {
		got := grave(compare(t, recording(calls...), recording(tool(after))))
		if expect(t, got, want); strings.Contains(after, "maxLength") && got[0].Impact != nil {
			t.Errorf("a placeholder's spelling counted: %s", spell(got))
		}
		options := diff.Options{Traffic: []*cassette.Cassette{side(t, "traffic", recording(calls[1:]...)).Cassette}}
		expect(t, grave(diff.Compare(side(t, "a", recording(old)), side(t, "b", recording(tool(after))), options)), want)
	}
	expect(t, compare(t, recording(calls...), recording(listing())), "error tool-removed: the tool was removed [6 of 6]")
}

func TestNamedVolatileTextInInstructions(t *testing.T) {
	n, err := normalize.New(normalize.Rules{VolatilePatterns: []string{`build \d+`}})
	if err != nil {
		t.Fatal(err)
	}
	side := func(instructions string) diff.Side {
		c, err := cassette.Parse("", []byte(quoted(server(`'capabilities':{},'instructions':'`+instructions+`'`))))
		if err != nil {
			t.Fatal(err)
		}
		return diff.Side{Cassette: c}
	}
	expect(t, diff.Compare(side("This is build 1."), side("This is build 2."), diff.Options{Normalizer: n}))
	expect(t, diff.Compare(side("This is build 1."), side("That is build 2."), diff.Options{Normalizer: n}), "info instructions-changed")
}
