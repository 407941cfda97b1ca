package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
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
	return AnswersUnder(catalog.List{}, before, after, n, cmp.Or(n, &normalize.Normalizer{}).NewAligner(normalize.Recordings{}))
}

// AnswersUnder is Answers for a server whose tools are known, and for an answer that
// aligner has put in the terms of the one before. The tools' schemas tell which values
// belong to an enum, and the aligner which ids and times have really changed.
func AnswersUnder(tools catalog.List, before, after *cassette.Exchange, n *normalize.Normalizer, aligner *normalize.Aligner) []finding.Finding {
	return compareAnswers(before, after, n, aligner, sync.OnceValue(func() map[string]bool { return enumValues(tools) }))
}

func compareAnswers(before, after *cassette.Exchange, n *normalize.Normalizer, aligner *normalize.Aligner, enums func() map[string]bool) []finding.Finding {
	if !before.Answered() || same(before.Response, after.Response) {
		return nil
	}
	a := answers{target: subjectOf(before), n: cmp.Or(n, &normalize.Normalizer{}), aligner: aligner, request: spellRequest(before), arguments: argumentsIn(before), enumValues: enums}
	switch {
	case !after.Answered():
		if after.Outcome == cassette.Unanswered {
			a.report("answer-missing", "", "got no answer")
		}
	case a.repliesDiffer(before, after):
	case !before.Failed() && after.Failed():
		a.report("answer-became-error", "", "now fails: "+failure(after)).Cause = "a request now fails: " + failure(after)
	case before.Failed() && !after.Failed():
		a.report("answer-became-success", "", fmt.Sprintf("failed with %q, and now succeeds", failure(before)))
	case before.Failed():
		if was, is := failure(a.masked(before)), failure(a.masked(after)); was != is {
			a.report(answerChanged, "", "fails with another error").Change = &finding.Change{Old: was, New: is}
		}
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
	n          *normalize.Normalizer
	aligner    *normalize.Aligner
	request    string
	arguments  ljson.Value
	enumValues func() map[string]bool
	findings   []finding.Finding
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
	return &cassette.Exchange{Response: a.aligner.MaskAligned(e.Response)}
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
		a.compareValues(before, after)
	} else if content := after.Get("content"); content.Exists() && content.Len() == 0 {
		// As the Python SDK answers with an empty list.
		a.findings[len(a.findings)-1].Message += " (" + spellChanges(a.changesBetween(before, after), wholePlace) + ")"
	}
}

func mirrored(result ljson.Value) bool {
	content := result.Get("content")
	inner := embedded(content.Index(0).Get("text"))
	return content.Len() == 1 && inner.Exists() && ljson.Equal(inner, result.Get("structuredContent"))
}

// compareValues makes one finding of all that differs in two results of one shape.
func (a *answers) compareValues(before, after ljson.Value) {
	changes := a.changesBetween(before, after)
	if len(changes) == 0 {
		return
	}
	path, was, is := firstDifference("/result", before, after)
	// Whatever its rule, it has the fingerprint of answer-changed, as stored baselines do.
	f := a.report(answerChanged, path, "gets another answer ("+spellChanges(changes, wholePlace)+")")
	f.Rule, f.Level = changes[0].rule, ruleByID(changes[0].rule).Level
	f.Cause = "answers changed (" + spellChanges(changes, lastName) + ")"
	// A value that may change at each run stays accepted, and a new warning does not.
	var warned []string
	for _, c := range changes {
		if c.rule == answerState {
			warned = append(warned, c.place, c.text)
		} else if c.rule != answerChanged {
			warned = append(warned, c.place, c.rule)
		}
	}
	f.Digest = digest(strings.Join(warned, "\x00"))
	if was.Kind() < ljson.Array && is.Kind() < ljson.Array {
		spell := func(v ljson.Value) string { return pick(v.Kind() == ljson.String, v.Str(), v.String()) }
		old, fresh := fromFirstChange(spell(was), spell(is), maxChangeText/2, maxChangeText/8)
		f.Change = &finding.Change{Old: term.Clip(old, maxChangeText), New: term.Clip(fresh, maxChangeText)}
	}
}

// firstDifference narrows two values down to the least part that holds all their
// differences.
func firstDifference(path string, before, after ljson.Value) (at string, was, is ljson.Value) {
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
	return path, before, after
}

// fromFirstChange cuts two texts that have more than most bytes in common at their
// start, so that they start some bytes before their first difference.
func fromFirstChange(was, is string, most, some int) (string, string) {
	common := 0
	for common < min(len(was), len(is)) && was[common] == is[common] {
		common++
	}
	if common <= most {
		return was, is
	}
	return "…" + strings.ToValidUTF8(was[common-some:], ""), "…" + strings.ToValidUTF8(is[common-some:], "")
}
