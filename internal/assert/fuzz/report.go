package fuzz

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/assert/scaffold"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// maxShownCalls is how many earlier calls a message spells.
const maxShownCalls = 5

// Rule describes the findings of one id.
type Rule struct {
	ID       string
	Category finding.Category
	// Summary is one sentence of Markdown, and Hint the next step.
	Summary, Hint string
}

// Rules are all that fuzz has.
var Rules = []Rule{
	{ruleCrash, finding.Protocol, "A call ends the server, or breaks the connection to it.",
		"answer with an error, and keep running"},
	{ruleHang, finding.Protocol, "A call gets no answer within the timeout.",
		"answer every call; if the tool is only slow, raise --timeout"},
	{ruleMalformed, finding.Protocol, "A call gets a malformed answer, or makes the server write something else to stdout.",
		"send only well-formed messages, and write logs to stderr"},
	{ruleOutput, finding.Protocol, "A result breaks the tool's `outputSchema`.",
		"fix the result or the outputSchema, or answer with an error"},
	{ruleLeak, finding.Security, "An error holds a stack trace, a secret or the words of an uncaught exception.",
		"check the argument and say what is wrong with it; keep the details in the server's log"},
	{ruleAccepted, finding.Quality, "A call that breaks the tool's `inputSchema` succeeds.",
		"refuse the call, or loosen the inputSchema"},
}

// report adds the finding of an inquiry and its test, unless an earlier one came to the same.
func (r *run) report(c *inquiry) {
	var calls []scaffold.Call
	for _, st := range c.steps {
		call := scaffold.Call{Params: r.scrubbed(st)}
		if st.answer.Exists() {
			call.Answer, _ = r.Normalizer.Scrub(st.answer)
		}
		calls, r.ScratchFound = append(calls, call), r.ScratchFound || r.namesScratch(st.args)
	}
	last, args := c.steps[len(c.steps)-1], calls[len(calls)-1].Params.Get("arguments")
	f := finding.Finding{Rule: c.found.rule, Level: finding.Error, Kind: finding.Tool, Name: last.tool.Name, Path: c.found.pointer,
		Message: "the call " + c.found.message + earlier(calls[:len(calls)-1]), Witness: json.RawMessage(args)}
	rule := Rules[slices.IndexFunc(Rules, func(rule Rule) bool { return rule.ID == f.Rule })]
	if f.Category, f.Hint = rule.Category, rule.Hint; c.found.mild {
		f.Level = finding.Warning
	}
	if c.caveat != "" {
		f.Hint += "; " + c.caveat
	}
	// A trace's lines move with each edit, so the smallest call names a crash or a hang.
	if f.Identify(strings.TrimRight(c.found.key, "0123456789)")); c.found.cost > 0 {
		f.Identify(strings.ReplaceAll(string(withoutIDs(last).Canonical()), strings.Trim(string(ljson.NewString(r.Scratch)), `"`), ""))
	}
	if !slices.ContainsFunc(r.Findings, func(known finding.Finding) bool { return known.Fingerprint == f.Fingerprint }) {
		r.Findings, r.Failures = append(r.Findings, f), append(r.Failures, r.failure(c.found, last, calls))
	}
}

// scrubbed returns a call's params with no secret. A value that can only be made up is
// none, even under the name password.
func (r *run) scrubbed(st *step) ljson.Value {
	request, _ := r.Normalizer.Scrub(st.request())
	return ljson.Rewrite(request.Get("params"), func(path ljson.Path, v ljson.Value) ljson.Value {
		sent := ljson.At(st.params(), path)
		inSchema := len(sent.Str()) >= shortestEcho && strings.Contains(string(st.tool.Definition), sent.Str())
		if strings.Contains(v.Str(), "<redacted:") && r.From == nil && st.needs == nil && !inSchema {
			return sent
		}
		return nil
	})
}

// withoutIDs returns a call's arguments less the handles, which differ from run to run.
func withoutIDs(st *step) ljson.Value {
	return ljson.Rewrite(st.args, func(path ljson.Path, _ ljson.Value) ljson.Value {
		if st.needs != nil && slices.ContainsFunc(st.tool.placesAt(path), func(p *place) bool { return p.role == idRole }) {
			return ljson.NewString("")
		}
		return nil
	})
}

func earlier(calls []scaffold.Call) string {
	var spelled []string
	for _, call := range calls[:min(len(calls), maxShownCalls)] {
		spelled = append(spelled, call.Params.Get("name").Str()+" "+term.Clip(call.Params.Get("arguments").String(), maxQuote))
	}
	if len(calls) > maxShownCalls {
		spelled = append(spelled, fmt.Sprintf("%d more", len(calls)-maxShownCalls))
	}
	if spelled == nil {
		return ""
	}
	return "; it comes after " + strings.Join(spelled, ", then ")
}

// failure returns a test that fails as long as the fault is there. A fix may turn the
// call into a result or into a tool error, so the test takes either.
func (r *run) failure(f fault, last *step, calls []scaffold.Call) scaffold.Failure {
	test := scaffold.Failure{Name: f.rule + " in " + last.tool.Name, Calls: calls, ThenList: f.late}
	checks := []ljson.Value{ljson.Value(`{"path":"$.isError","any-of":[{"exists":false},{"type":"boolean"}]}`)}
	not := func(check ljson.Value) ljson.Value { return ljson.NewObject(ljson.M("not", check)) }
	answer := calls[len(calls)-1].Answer
	switch inResult, found := strings.CutPrefix(f.pointer, "/result/"); {
	case f.rule == ruleAccepted:
		test.Step, checks = test.Step.With("expect-error", ljson.NewString("tool")), nil
	case f.rule == ruleHang, f.key == "answer":
		test.Step = test.Step.With("timeout", ljson.NewString(r.Timeout.String()))
	case f.rule == ruleLeak && answer.Get("error").Exists(): // which fails the test, until it is a tool error
	case f.rule == ruleLeak && f.pattern != "":
		lacks := not(ljson.NewObject(ljson.M("regex", ljson.NewString(f.pattern))))
		checks = append(checks, ljson.Value(`{"path":"$..text"}`).With("any-of", ljson.NewArray(ljson.Value(`{"exists":false}`), lacks)))
	case f.rule == ruleLeak:
		test.Skip = "a suite must not hold the secret; add a check that the error lacks it"
	case f.rule == ruleMalformed && found:
		checks = append(checks, not(ljson.NewObject(ljson.M("schema", faultAt(answer.Get("result"), strings.Split(inResult, "/"))))))
	case f.rule == ruleMalformed:
		test.Skip = "a suite sees only the result, and this fault lies outside it; run `mcpreel fuzz` again"
	}
	if checks != nil {
		test.Step = test.Step.With("expect", ljson.NewArray(checks...))
	}
	return test
}

// faultAt returns a JSON Schema for the values that have at a path what v has there, be
// that nothing.
func faultAt(v ljson.Value, path []string) ljson.Value {
	if len(path) == 0 {
		return ljson.NewObject(ljson.M("const", v))
	}
	key, inner := path[0], ljson.AtPointer(v, "/"+path[0])
	required := ljson.M("required", ljson.NewStrings([]string{key}))
	switch {
	case v.Kind() == ljson.Array:
		return ljson.NewObject(ljson.M("contains", faultAt(inner, path[1:])))
	case inner.Exists():
		schema := ljson.NewObject(required).WithAt([]string{"properties", key}, faultAt(inner, path[1:]))
		if kind := v.Get("type"); kind.Exists() && key != "type" {
			schema = schema.WithAt([]string{"properties", "type", "const"}, kind)
		}
		return schema
	}
	return ljson.NewObject(ljson.M("not", ljson.NewObject(required))).WithAt([]string{"properties", "type", "const"}, v.Get("type"))
}
