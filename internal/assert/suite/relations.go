package suite

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpreel/mcpreel/internal/check/matcher"
	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/schema"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// How a second answer must stand to the first.
const (
	relSame      = "same"
	relSubset    = "subset"
	relNoSmaller = "no-smaller"
)

// The ways to ask the same again.
const (
	varyRepeat   = "repeat"
	varyKeyOrder = "key-order"
	varyCase     = "case"
	varySpacing  = "spacing"
)

var relationKinds = []string{relSame, relSubset, relNoSmaller}

// relation is a second call, and how its answer must stand to that of the step's own.
type relation struct {
	line int
	kind string
	// Either vary is a way to ask the same again, or changes are arguments to set.
	vary    string
	only    []string // the arguments that vary; nil for all
	changes matcher.Template
	place   matcher.Place
	whole   bool // there is no path
}

func (l *loader) relation(n *yamlfile.Node) relation {
	fields := n.Fields(append([]string{"arguments", "path", "json"}, relationKinds...)...)
	r := relation{line: n.Line, place: l.Place(fields), only: fields["arguments"].Texts(), whole: fields["path"] == nil}
	kinds := slices.DeleteFunc(slices.Clone(relationKinds), func(kind string) bool { return fields[kind] == nil })
	if len(kinds) != 1 {
		n.Fail("a relation has exactly one of %s", strings.Join(relationKinds, ", "))
		return r
	}
	r.kind, r.place.Lists = kinds[0], true
	if own := fields[r.kind]; r.kind == relSame && own.Kind() == ljson.String && !isReference(own.JSON()) {
		r.vary = own.OneOf("way to ask again", varyRepeat, varyKeyOrder, varyCase, varySpacing)
	} else if r.changes = l.Mapping(own); !r.changes.JSON.Exists() {
		own.Fail("%q needs the arguments to change, as in {limit: 100}", r.kind)
	}
	switch {
	case r.whole && (r.kind != relSame || fields["json"] != nil):
		n.Fail(`this relation needs a "path" to what it compares`)
	case r.only != nil && r.vary != varyCase && r.vary != varySpacing:
		fields["arguments"].Fail(`"arguments" goes only with "same: case" and "same: spacing"`)
	}
	return r
}

// arguments returns those of the second call.
func (r relation) arguments(first ljson.Value, vars matcher.Variables) ljson.Value {
	if r.vary == varyKeyOrder {
		return reversed(first)
	}
	second := first
	for key, value := range r.changes.Fill(vars).Members() {
		second = second.With(key, value)
	}
	return ljson.Rewrite(second, func(at ljson.Path, v ljson.Value) ljson.Value {
		switch text := v.Str(); {
		case text == "" || len(at) == 0 || r.only != nil && !slices.Contains(r.only, at[0].Key):
		case r.vary == varySpacing:
			return ljson.NewString(" " + strings.ReplaceAll(text, " ", "  ") + " ")
		case r.vary == varyCase && strings.ToUpper(text) != text:
			return ljson.NewString(strings.ToUpper(text))
		case r.vary == varyCase:
			return ljson.NewString(strings.ToLower(text))
		}
		return nil
	})
}

// reversed returns v with the keys of every object in the opposite order.
func reversed(v ljson.Value) ljson.Value {
	switch v.Kind() {
	case ljson.Object:
		var members []ljson.Member
		for key, value := range v.Members() {
			members = append(members, ljson.M(key, reversed(value)))
		}
		slices.Reverse(members)
		return ljson.NewObject(members...)
	case ljson.Array:
		elements := v.List()
		for i := range elements {
			elements[i] = reversed(elements[i])
		}
		return ljson.NewArray(elements...)
	}
	return v
}

// relate makes the second call of a relation, and compares the two answers.
func (t *testRun) relate(ctx context.Context, first *exchange, r relation) ([]matcher.Failure, error) {
	asked := first.request.Get("arguments")
	arguments := r.arguments(asked, t.Vars)
	var names []string
	for name := range asked.Members() {
		names = append(names, name)
	}
	for _, name := range r.only {
		if !slices.Contains(names, name) {
			return inconclusive(r.line, "the call has no argument %q to change%s", name, suggest.Hint(name, names)), nil
		}
	}
	if r.vary != varyRepeat && arguments.String() == asked.String() {
		return inconclusive(r.line, "the relation changes no argument, so it would prove nothing"), nil
	}
	second := *first
	second.request = first.request.With("arguments", arguments)
	t.session.inbox.begin(first.replies.fill(t.Vars))
	var err error
	if second.response, err = second.call(ctx); err != nil {
		return nil, err
	}
	f := t.judgeOutcome(&second)
	if f.Rule == "" {
		f = t.compare(r, first.root(), second.root())
	}
	if f.Rule == "" {
		// Most servers ignore an argument that they don't know, and then every relation holds.
		if key, declared := schema.UnknownKey(first.tool.definition.Get("inputSchema"), r.changes.Fill(t.Vars)); declared != nil {
			return inconclusive(r.line, "the tool has no parameter %q, so the relation proves nothing%s", key, suggest.Hint(key, declared)), nil
		}
		return nil, nil
	}
	scrubbed, _ := t.Normalizer.Scrub(jsonrpc.Call(revision.CallTool, second.request))
	f.Message = fmt.Sprintf("called again with %s: %s", term.Clip(scrubbed.Get("params", "arguments").String(), 200), f.Message)
	f.Line, f.Key = r.line, r.kind+" "+r.vary
	return []matcher.Failure{f}, nil
}

// compare returns a failure with no rule if the relation holds.
func (t *testRun) compare(r relation, first, second matcher.Subject) matcher.Failure {
	a, err := t.Find(r.place, first)
	if err != nil {
		return inconclusive(r.line, "there is nothing to compare, since in the first answer %v", err)[0]
	}
	b, err := t.Find(r.place, second)
	if err != nil {
		b.Value, b.Locate = ljson.NewArray(), func(ljson.Value) ljson.Value { return ljson.NewArray() }
	}
	// seen is a value as it may be shown, or with marks for its ids and times too.
	seen := func(s matcher.Subject, masked bool) ljson.Value {
		message, _ := t.Normalizer.Scrub(s.Message)
		if masked {
			message = t.mask(message)
		}
		return r.part(s.Locate(message))
	}
	broken := matcher.Failure{Rule: ruleRelation, Wanted: r.kind + ": ", Expected: seen(a, false), Actual: b}
	switch {
	case r.kind != relSame:
		var open bool
		if broken.Message, open = r.compareItems(a, b); open {
			return inconclusive(r.line, "%s", broken.Message)[0]
		} else if broken.Message == "" {
			return matcher.Failure{}
		}
	case ljson.Equal(r.part(a.Value), r.part(b.Value)):
		return matcher.Failure{}
	case seen(a, true).Exists() && ljson.Equal(seen(a, true), seen(b, true)):
		return inconclusive(r.line, `%s differs only in ids, times or secrets; give a "path" that leaves them out`, a.Name)[0]
	default:
		broken.Message = a.Name + " is not the same"
	}
	return broken
}

// compareItems says what is wrong under subset or no-smaller, or "". It is open if the
// answers are such that the relation could not have failed.
func (r relation) compareItems(a, b matcher.Subject) (problem string, open bool) {
	if r.kind == relNoSmaller && a.Value.Kind() == ljson.Number {
		x, _ := strconv.ParseFloat(string(a.Value), 64)
		if y, err := strconv.ParseFloat(string(b.Value), 64); err != nil || y < x {
			return a.Name + " is no longer as large a number", false
		}
		return "", false
	}
	before, after := itemsOf(a.Value), itemsOf(b.Value)
	switch kind := a.Value.Kind(); {
	case kind != ljson.Array && kind != ljson.String:
		return fmt.Sprintf(`%s is of type %s, which has no items; give the "path" of a list`, a.Name, kind), true
	case ljson.Embedded(a.Value.Str()).Exists():
		return a.Name + ` is JSON in text; add "json", with the path of the list in it`, true
	case r.kind == relNoSmaller && len(after) < len(before):
		return fmt.Sprintf("%s had %s, and now has %d", a.Name, term.Count(len(before), "item"), len(after)), false
	case r.kind == relNoSmaller && len(before) == 0, r.kind == relSubset && len(after) == 0:
		return a.Name + " has no item, so the relation proves nothing; choose arguments that find some", true
	case r.kind == relSubset:
		left := map[string]int{}
		for _, item := range before {
			left[string(ljson.AppendCanonical(nil, item))]++
		}
		for i, item := range after {
			key := string(ljson.AppendCanonical(nil, item))
			if left[key]--; left[key] < 0 {
				return fmt.Sprintf("item %d of %s is not in the first answer, or not as often", i+1, b.Name), false
			}
		}
	}
	return "", false
}

// part leaves out of a whole result what belongs to the protocol.
func (r relation) part(v ljson.Value) ljson.Value {
	if r.whole {
		return revision.Payload(v)
	}
	return v
}

// itemsOf returns the lines of a text, or the elements of an array.
func itemsOf(v ljson.Value) []ljson.Value {
	if v.Kind() == ljson.String {
		return ljson.NewStrings(strings.FieldsFunc(v.Str(), func(r rune) bool { return r == '\n' || r == '\r' })).List()
	}
	return v.List()
}
