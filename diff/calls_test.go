package diff_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/diff"
	"github.com/mcpreel/mcpreel/diff/finding"
)

func toolCall(tool, arguments, result string) string {
	return exchange("tools/call", `{'name':'`+tool+`','arguments':`+arguments+`}`, result)
}

func withCalls(t *testing.T, before, after string) []finding.Finding {
	return diff.Compare(side(t, "old.json", before), side(t, "new.json", after), diff.Options{Calls: true})
}

func TestCalls(t *testing.T) {
	ok := text("ok")
	a, b, c := toolCall("get_a", `{}`, ok), toolCall("get_b", `{'n':1}`, ok), toolCall("get_c", `{}`, ok)
	atOnce := `{'overlaps':1,` + a[1:]
	issue := func(id string) []string {
		return []string{toolCall("create", `{}`, structured(`{'id':'`+id+`'}`)), toolCall("close", `{'id':'`+id+`'}`, ok)}
	}
	for _, tt := range []struct{ before, after, want []string }{
		{[]string{a, b}, []string{listing(), a, b}, nil},
		{issue("ISS-1042"), issue("ISS-2077"), nil},
		{[]string{atOnce, b, c}, []string{b, a, c}, nil},
		{[]string{a, b, c}, []string{a, c}, []string{`error call-dropped: call 2, with {'n':1}, is no longer made`}},
		{[]string{a}, []string{listing()}, []string{`error call-dropped`}},
		{[]string{a}, []string{a, a, a}, []string{`error call-added: call 2`, `error call-added: call 3`}},
		{[]string{a, b}, []string{a, toolCall("get_b", `{'n':2}`, ok)}, []string{`error call-changed: call 2 differs in $.arguments.n`}},
		{[]string{a, b, c}, []string{b, c, a}, []string{`error call-reordered: call 3, with {}, was call 1, and now comes after get_b`}},
	} {
		findings := withCalls(t, recording(tt.before...), recording(tt.after...))
		expect(t, slices.DeleteFunc(findings, func(f finding.Finding) bool { return f.Category != finding.Client }), tt.want...)
	}
	named := func(name string, exchanges ...string) string {
		return `{'name':'` + name + `',` + session("2025-11-25", exchanges...)[1:]
	}
	expect(t, withCalls(t, sessions(named("one", a), named("two", a, b), named("gone", c)), sessions(named("two", a), named("one", a))),
		`error call-dropped: in the session 'two', call 2`, `warning session-unpaired: only the old side has the session 'gone', with 1 call`)
}

func TestADroppedWriteIsTheClients(t *testing.T) {
	write, found := toolCall("add_city", `{}`, text("ok")), toolCall("get_city", `{}`, text("Oslo"))
	lost := toolCall("get_city", `{}`, failed)
	before := recording(write, found)
	expect(t, withCalls(t, before, recording(lost)), "error call-dropped", "info answer-became-error")
	plain := compare(t, before, recording(lost))
	if expect(t, plain, "error answer-became-error"); !strings.Contains(plain[0].Hint, "--calls") {
		t.Errorf("the hint is %q", plain[0].Hint)
	}
	// Neither another read, nor a write after it, explains the answer.
	expect(t, withCalls(t, before, recording(toolCall("list", `{}`, text("")), write, lost, write)), "error call-added", "error answer-became-error", "error call-added")
}
