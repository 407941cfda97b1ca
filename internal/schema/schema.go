// Package schema is JSON Schema as MCP servers use it: it compiles a schema,
// validates a value, makes a small valid one, and finds the values that one
// schema accepts and another rejects.
//
// It reads a schema as ajv, the validator of the TypeScript SDK, does: keywords
// beside a $ref count in every dialect, and "nullable" adds null to a type. A
// schema that names no dialect is 2020-12. No reference is ever fetched.
//
// Start with Compile. CompareInputs and CompareOutputs then go through two schemas
// side by side, and ask package solve at each place for a value that one accepts
// and the other rejects. That value is the witness of a Change. In the code, a node
// is one subschema, a union is all the nodes that apply at one place in a value,
// and a view is one choice among a union's anyOf and oneOf. A clause is one demand
// of a node, such as a minimum, and a gap is the formula for the values that break it.
package schema

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema/internal/ecma"
)

// The limits on one schema. Definitions that nothing refers to don't count.
const (
	MaxDepth      = 64   // levels of subschemas written inside one another
	MaxSubschemas = 5000 // subschemas in all
	maxDigits     = 400  // of a number, and of its exponent's value
)

// ErrLimit is wrapped by the error for a schema or a value past a limit. Such a
// schema may well be valid.
var ErrLimit = errors.New("past a limit")

// ErrOutside is wrapped by the error for a reference to another document. Such a
// schema may be valid too.
var ErrOutside = errors.New("is outside the schema, and is never fetched")

// Options say how a schema is read.
type Options struct {
	// AssertFormats rejects a value that is not in its "format", as the
	// TypeScript SDK does. Otherwise a format is only an annotation.
	AssertFormats bool
}

// Schema is a compiled schema, safe for concurrent use.
type Schema struct {
	root *node

	mu    sync.Mutex
	steps int // what the running validation has left
}

// base is the address that a schema without an $id has.
const base = "mcp://tool/schema"

// BeforeCompile is set, while it starts, by a program that has put off the
// validator's initialization. Compile calls it each time.
var BeforeCompile = func() {}

// Compile checks and compiles a schema. Its error says what is wrong and where.
func Compile(text ljson.Value, options Options) (*Schema, error) {
	BeforeCompile()
	doc, draft, err := decodeSchema(text)
	if err != nil {
		return nil, err
	}
	c := jsonschema.NewCompiler()
	c.DefaultDraft(draft)
	c.UseLoader(jsonschema.SchemeURLLoader{})
	c.UseRegexpEngine(compilePattern)
	if options.AssertFormats {
		assertFormats(c)
	}
	if err := c.AddResource(base, doc); err != nil {
		return nil, compileError(err)
	}
	compiled, err := c.Compile(base)
	if err != nil {
		return nil, compileError(err)
	}
	s := &Schema{}
	if s.root, err = s.buildGraph(text, compiled); err != nil {
		return nil, err
	}
	return s, nil
}

// compileError rewords the library's error as one line without our base address.
func compileError(err error) error {
	var invalid *jsonschema.SchemaValidationError
	var cause *jsonschema.ValidationError
	if errors.As(err, &invalid) && errors.As(invalid.Err, &cause) {
		return errors.New(problemsOf(cause)[0].String())
	}
	var remote *jsonschema.LoadURLError
	if errors.As(err, &remote) {
		return fmt.Errorf("$ref %q %w", strings.TrimPrefix(remote.URL, "mcp://tool/"), ErrOutside)
	}
	var missing *jsonschema.JSONPointerNotFoundError
	if errors.As(err, &missing) {
		return fmt.Errorf("$ref %q leads nowhere", strings.TrimPrefix(missing.URL, base))
	}
	return errors.New(strings.ReplaceAll(err.Error(), base, ""))
}

// pattern is a regular expression as the library wants it.
type pattern struct{ *ecma.Pattern }

func compilePattern(source string) (jsonschema.Regexp, error) {
	p, err := ecma.Compile(source)
	return pattern{p}, err
}

func (p pattern) MatchString(text string) bool {
	ok, err := p.Match(text)
	if err != nil {
		panic(abandon{err})
	}
	return ok
}
