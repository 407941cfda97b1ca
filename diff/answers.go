package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/normalize"
)

// maxChangeText is how much of a changed answer a finding holds for its word diff.
const maxChangeText = 2000

// Answers compares two answers to one request, and returns its behaviour findings.
// Their paths are JSON Pointers into the response, which go on into JSON that a
// text holds, with * for every item of an array. They have no file or line.
// Volatile values don't count; n may be nil for the default rules.
func Answers(before, after *cassette.Exchange, n *normalize.Normalizer) []finding.Finding {
	if !before.Answered() || same(before.Response, after.Response) {
		return nil
	}
	a := answers{target: subjectOf(before), n: cmp.Or(n, &normalize.Normalizer{}), request: spellRequest(before)}
	switch {
	case !after.Answered():
		if after.Outcome == cassette.Unanswered {
			a.report("answer-missing", "", "got no answer")
		}
	case a.repliesDiffer(before, after):
	case !before.Failed() && after.Failed():
		a.report("answer-became-error", "", "now fails: "+failure(after))
	case before.Failed() && !after.Failed():
		a.report("answer-became-success", "", "failed, and now succeeds")
	case before.Failed():
		a.compareValues("", failure(a.masked(before)), failure(a.masked(after)))
	case !asksInput(before) && asksInput(after) && len(replies(before)) == 0:
		a.report("answer-asks-input", "", "was answered at once, and now asks the client for input")
	case !asksInput(before) && !asksInput(after):
		a.compareResults(payload(a.masked(before)), payload(a.masked(after)))
	}
	return a.findings
}

// answers is the comparison of two answers.
type answers struct {
	target
	n        *normalize.Normalizer
	request  string
	findings []finding.Finding
}

func spellRequest(e *cassette.Exchange) string {
	switch subjectOf(e).kind {
	case finding.Tool:
		return "the call with " + term.Clip(argumentsIn(e).String(), maxQuoted)
	case finding.Prompt:
		return "the request with " + term.Clip(argumentsIn(e).String(), maxQuoted)
	case finding.Resource:
		return "reading it"
	}
	return strings.TrimSpace("the request " + term.Clip(e.Params().Without("_meta").String(), maxQuoted))
}

func (a *answers) report(rule, path, predicate string) *finding.Finding {
	f := a.finding(rule, path, "%s %s", a.request, predicate)
	f.Identify()
	a.findings = append(a.findings, f)
	return &a.findings[len(a.findings)-1]
}

func (a *answers) masked(e *cassette.Exchange) *cassette.Exchange {
	return &cassette.Exchange{Response: a.n.Mask(e.Response)}
}

func replies(e *cassette.Exchange) (list []ljson.Value) {
	for _, event := range e.During {
		if event.Reply.Exists() {
			list = append(list, event.Reply)
		}
	}
	return list
}

// repliesDiffer reports whether the clients answered the server's questions
// differently, which makes the requests different too.
func (a *answers) repliesDiffer(before, after *cassette.Exchange) bool {
	olds, news := replies(before), replies(after)
	n := min(len(olds), len(news))
	return !slices.EqualFunc(olds[:n], news[:n], func(x, y ljson.Value) bool { return a.n.Key(x) == a.n.Key(y) })
}

func asksInput(e *cassette.Exchange) bool { return revision.NeedsInput(e.Result()) }

func failure(e *cassette.Exchange) string {
	const shown = 200
	if err := jsonrpc.Split(e.Response).Error; err.Exists() {
		return term.Clip(err.Get("message").Str(), shown) + " (code " + err.Get("code").String() + ")"
	}
	return term.Clip(cmp.Or(e.Result().Get("content").Index(0).Get("text").Str(), "the result has isError"), shown)
}

// payload returns a result less what the protocol puts around it.
func payload(e *cassette.Exchange) ljson.Value {
	return revision.Payload(e.Result()).Without("isError")
}

func (a *answers) compareResults(before, after ljson.Value) {
	if ljson.Equal(before, after) {
		return
	}
	// Where the text only repeats the structured content, one finding is enough.
	if mirrored(before) && mirrored(after) {
		before, after = before.Without("content"), after.Without("content")
	}
	a.compareShapes("/result", "", a.shapeOf(before), a.shapeOf(after))
	if len(a.findings) == 0 {
		path, was, is := firstDifference("/result", before, after)
		a.compareValues(path, was, is)
	}
}

func mirrored(result ljson.Value) bool {
	content := result.Get("content")
	inner := embedded(content.Index(0).Get("text"))
	return content.Len() == 1 && inner.Exists() && ljson.Equal(inner, result.Get("structuredContent"))
}

func (a *answers) compareValues(path, before, after string) {
	if before != after {
		a.report("answer-changed", path, "gets another answer").Change =
			&finding.Change{Old: term.Clip(before, maxChangeText), New: term.Clip(after, maxChangeText)}
	}
}

// firstDifference narrows two values down to the least part that holds all their
// differences, and spells it.
func firstDifference(path string, before, after ljson.Value) (at, was, is string) {
	for range maxShapeDepth {
		if x, y := embedded(before), embedded(after); x.Exists() && y.Exists() {
			before, after = x, y
		}
		if before.Kind() != after.Kind() || before.Len() != after.Len() && before.Kind() == ljson.Array {
			break
		}
		if keys := changedKeys(before, after); len(keys) == 1 && before.Get(keys[0]).Exists() && after.Get(keys[0]).Exists() {
			path, before, after = ljson.Below(path, keys[0]), before.Get(keys[0]), after.Get(keys[0])
		} else if before.Kind() == ljson.Array && before.Len() == 1 {
			path, before, after = path+"/*", before.Index(0), after.Index(0)
		} else {
			break
		}
	}
	spell := func(v ljson.Value) string {
		return cmp.Or(v.Str(), strings.Join(strings.Fields(string(v.Indent())), " "))
	}
	if ljson.Equal(before, after) {
		return path, "", ""
	}
	was, is = spell(before), spell(after)
	// A long text is shown from near its first change.
	common := 0
	for common < min(len(was), len(is)) && was[common] == is[common] {
		common++
	}
	if common > maxChangeText/2 {
		start := common - maxChangeText/8
		was, is = "…"+strings.ToValidUTF8(was[start:], ""), "…"+strings.ToValidUTF8(is[start:], "")
	}
	return path, was, is
}
