package lint

import (
	"errors"
	"net/url"
	"strings"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/hostlimit"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/schema"
)

// checkEntry applies the rules that hold for every listing of a tool, prompt,
// resource or template, not only for the cassette's catalog.
func (l *linter) checkEntry(at site) {
	key := at.revision + string(at.kind) + string(at.value)
	if l.judged[key] {
		return
	}
	l.judged[key] = true
	what := "a " + string(at.kind)
	if !l.shape(catalogShape, at, what, must("name", ljson.String), may("title", ljson.String), may("description", ljson.String),
		may("annotations", ljson.Object), may("icons", ljson.Array), may("_meta", ljson.Object)) {
		return
	}
	switch at.kind {
	case finding.Tool:
		l.checkTool(at)
		l.checkListable(at, hostlimit.Unlistable, at.modern())
	case finding.Prompt:
		l.shape(catalogShape, at, what, may("arguments", ljson.Array))
		for _, argument := range at.get("arguments").elements() {
			l.shape(catalogShape, argument, "an argument", must("name", ljson.String), may("description", ljson.String), may("required", ljson.Bool))
		}
	case finding.Resource:
		l.shape(catalogShape, at, what, must("uri", ljson.String), may("mimeType", ljson.String), may("size", ljson.Number))
		if uri := at.get("uri"); uri.value.Kind() == ljson.String && !hasScheme(at.name) && !standsIn(at.name) {
			l.add(catalogShape, uri, "a resource's uri must start with a scheme, such as file:")
		}
	case finding.Template:
		l.shape(catalogShape, at, what, must("uriTemplate", ljson.String), may("mimeType", ljson.String))
	}
	l.checkIcons(at)
	l.checkAppEntry(at)
	l.scan(at)
}

func hasScheme(uri string) bool {
	scheme, _, found := strings.Cut(uri, ":")
	u, err := url.Parse(scheme + ":")
	return found && err == nil && u.Scheme != ""
}

func (l *linter) checkTool(at site) {
	if annotations := at.get("annotations"); annotations.value.Kind() == ljson.Object {
		l.shape(catalogShape, annotations, "the annotations", may("title", ljson.String), may("readOnlyHint", ljson.Bool),
			may("destructiveHint", ljson.Bool), may("idempotentHint", ljson.Bool), may("openWorldHint", ljson.Bool))
	}
	input := at.get("inputSchema")
	l.checkSchema(inputSchemaType, input, true)
	l.checkHeaderMarks(input.citing(""))
	// Revisions before 2025-06-18 have no outputSchema, and so no rule for it.
	if output := at.get("outputSchema"); output.value.Exists() && (at.revision == "" || at.revision >= revision.V20250618) {
		l.checkSchema(outputSchemaType, output, at.revision != "" && !at.modern())
	}
}

func (l *linter) checkSchema(rule string, at site, objectsOnly bool) {
	what := at.path[1:]
	if !l.shape(rule, at, what) {
		return
	}
	if kind := at.get("type"); objectsOnly && !kind.value.Is("object") {
		l.add(rule, kind, `%s must have "type": "object", and its type is %s`, what, describe(kind.value))
	}
	if at.revision >= revision.V20251125 {
		at.section = ""
	}
	switch err := l.compile(at.value, at.revision).err; {
	case err == nil:
	case errors.Is(err, schema.ErrLimit), errors.Is(err, schema.ErrOutside):
		l.add(schemaUnchecked, at, "%s was not checked: %v", what, err)
	default:
		l.add(schemaInvalid, at, "%s is no valid JSON Schema: %v", what, err)
	}
}

type compiled struct {
	schema *schema.Schema
	err    error
}

// compile reads a schema as its revision says. Before 2025-11-25 there was no
// default dialect, so one that names none is taken for whichever it fits.
func (l *linter) compile(text ljson.Value, protocol string) compiled {
	key := protocol + string(text)
	c, ok := l.schemas[key]
	if ok {
		return c
	}
	if protocol >= revision.V20251125 && !text.Get("$schema").Exists() {
		text = text.With("$schema", ljson.NewString("https://json-schema.org/draft/2020-12/schema"))
	}
	c.schema, c.err = schema.Compile(text, schema.Options{})
	l.schemas[key] = c
	return c
}
