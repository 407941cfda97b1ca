package show

import (
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema"
)

const (
	// parameterDepth is how many levels of an object's fields are listed.
	parameterDepth = 2
	// mostSubschemas bounds the work on a schema whose references fan out.
	mostSubschemas = 2000
)

// parameters lists those of a tool or a prompt, with ? behind an optional one and
// the fields of an object in braces.
func parameters(definition ljson.Value) string {
	input := definition.Get("inputSchema")
	lister := fieldLister{root: input}
	names := lister.fields(input, parameterDepth)
	for _, argument := range definition.Get("arguments").Elements() {
		names = append(names, parameter(argument.Get("name").Str(), argument.Get("required").True()))
	}
	if len(names) == 0 && !input.Exists() {
		return ""
	}
	if lister.steps > mostSubschemas {
		names = append(names, "…")
	}
	return "(" + strings.Join(names, ", ") + ")"
}

func parameter(name string, required bool) string {
	if required {
		return name
	}
	return name + "?"
}

type fieldLister struct {
	root  ljson.Value
	steps int
}

func (l *fieldLister) fields(object ljson.Value, depth int) []string {
	required, listed := map[string]bool{}, map[string]bool{}
	for _, part := range schema.Parts(l.root, object, nil, "allOf") {
		for _, name := range part.Get("required").Elements() {
			required[name.Str()] = true
		}
	}
	var fields []string
	for _, part := range schema.Parts(l.root, object, nil, "allOf", "anyOf", "oneOf") {
		if l.steps++; l.steps > mostSubschemas {
			break
		}
		for name, property := range part.Get("properties").Members() {
			if listed[name] {
				continue
			}
			listed[name] = true
			field := parameter(name, required[name])
			if depth > 1 && l.steps <= mostSubschemas {
				if inner := l.fields(property, depth-1); inner != nil {
					field += " {" + strings.Join(inner, ", ") + "}"
				}
			}
			fields = append(fields, field)
		}
	}
	return fields
}
