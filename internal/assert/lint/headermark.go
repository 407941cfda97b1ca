package lint

import (
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

const headerMark = "x-mcp-header"

// checkHeaderMarks checks the marks that mirror a tool's parameters in HTTP
// headers. They mean nothing in a legacy revision, but a modern client drops a
// tool with a bad one, so there a fault is a warning.
func (l *linter) checkHeaderMarks(input site) {
	if !strings.Contains(string(input.value), headerMark) {
		return
	}
	rule := headerMarkInvalid
	if input.revision != "" && !input.modern() {
		if l.best.Modern() {
			return
		}
		rule = headerMarkAdvice
	}
	input.revision = "" // cite the revision that has the rule
	taken := map[string]bool{}
	eachSubschema(input, true, func(at site, plain bool) {
		mark := at.get(headerMark)
		name := strings.ToLower(mark.value.Str())
		switch {
		case !mark.value.Exists():
			return
		case name == "" || strings.ContainsFunc(name, notInToken):
			l.add(rule, mark, "%s must be the name of an HTTP header, and is %s", headerMark, describe(mark.value))
		case !plain || at.path == input.path:
			l.add(rule, mark, `%s may only mark a property that a chain of "properties" leads to`, headerMark)
		case !primitive(at.value.Get("type")):
			l.add(rule, mark, "%s may only mark a string, an integer or a boolean, and the type is %s", headerMark, describe(at.value.Get("type")))
		case taken[name]:
			l.add(rule, mark, "the header %s is used twice; case does not count", describe(mark.value))
		}
		taken[name] = true
	})
}

// notInToken is the opposite of tchar in RFC 9110 §5.6.2.
var notInToken = term.Outside("!#$%&'*+-.^_`|~")

func primitive(kind ljson.Value) bool {
	list := []ljson.Value{kind}
	if kind.Kind() == ljson.Array {
		list = slices.DeleteFunc(kind.List(), func(v ljson.Value) bool { return v.Is("null") })
	}
	return len(list) > 0 && !slices.ContainsFunc(list, func(v ljson.Value) bool { return !v.Is("string") && !v.Is("integer") && !v.Is("boolean") })
}

// eachSubschema visits a schema and all that are written inside it. plain says
// that only "properties" led there.
func eachSubschema(at site, plain bool, visit func(at site, plain bool)) {
	if at.value.Kind() != ljson.Object {
		return
	}
	visit(at, plain)
	for keyword, value := range at.value.Members() {
		for path, sub := range schema.Subschemas(keyword, value) {
			inner := at.member(keyword, value)
			for _, step := range path {
				inner = inner.step(step, sub)
			}
			eachSubschema(inner, plain && keyword == "properties", visit)
		}
	}
}
