package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// One validation may apply this many subschemas, and stepsPerByte more for each
// byte of the value.
const (
	MaxValidationSteps = 100_000
	stepsPerByte       = 20
)

// Problem is one way in which a value breaks a schema.
type Problem struct {
	// Path is the JSON Pointer of the place in the value.
	Path string
	// Keyword is the keyword that it breaks, such as "required".
	Keyword string
	// Message may quote the value and the schema.
	Message string
}

// String returns the message behind its place.
func (p Problem) String() string {
	if p.Path == "" {
		return p.Message
	}
	return "at " + p.Path + ": " + p.Message
}

// Invalid is the error for a value that a schema rejects. It is never empty, and
// its order is stable.
type Invalid []Problem

func (problems Invalid) Error() string {
	const shown = 3
	var parts []string
	for _, p := range problems[:min(shown, len(problems))] {
		parts = append(parts, p.String())
	}
	if len(problems) > shown {
		parts = append(parts, fmt.Sprintf("and %d more", len(problems)-shown))
	}
	return strings.Join(parts, "; ")
}

// abandon is the panic that leaves the library's validator, which has no other
// way to stop.
type abandon struct{ cause error }

// Validate returns nil for a value that the schema accepts, and an Invalid for
// one that it rejects. Any other error, such as one that wraps ErrLimit, means
// that the question is open.
func (s *Schema) Validate(v ljson.Value) (err error) {
	doc, err := decodeValue(v)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() {
		r := recover()
		if stop, ok := r.(abandon); ok {
			err = fmt.Errorf("%w: %w", ErrLimit, stop.cause)
		} else if r != nil {
			panic(r)
		}
	}()
	s.steps = MaxValidationSteps + stepsPerByte*len(v)
	var failure *jsonschema.ValidationError
	if errors.As(s.root.Validate(doc), &failure) {
		return problemsOf(failure)
	}
	return nil
}

// Rejects reports whether v is certainly invalid.
func (s *Schema) Rejects(v ljson.Value) bool {
	var invalid Invalid
	return errors.As(s.Validate(v), &invalid)
}

// meter counts each use of a subschema. It rides on the format check, the one
// hook that the library calls before it descends.
func (s *Schema) meter(sub *jsonschema.Schema) {
	format := cmp.Or(sub.Format, &jsonschema.Format{Validate: func(any) error { return nil }})
	sub.Format = &jsonschema.Format{Name: format.Name, Validate: func(v any) error {
		if s.steps--; s.steps < 0 {
			panic(abandon{errors.New("validation takes too many steps")})
		}
		return format.Validate(v)
	}}
}

func problemsOf(failure *jsonschema.ValidationError) Invalid {
	var problems Invalid
	for _, leaf := range leaves(failure) {
		problems = append(problems, problemOf(leaf))
	}
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(problems)
}

// leaves returns the errors that name a cause. Of a union it takes the branch
// that the value was meant for, if just one is.
func leaves(e *jsonschema.ValidationError) []*jsonschema.ValidationError {
	var found []*jsonschema.ValidationError
	switch e.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range e.Causes {
			found = append(found, leaves(cause)...)
		}
	case *kind.AnyOf, *kind.OneOf:
		meant := 0
		for _, cause := range e.Causes {
			if branch := leaves(cause); !rulesOut(branch, len(e.InstanceLocation)) {
				found, meant = branch, meant+1
			}
		}
		if meant != 1 {
			found = nil
		}
	}
	if found == nil {
		return []*jsonschema.ValidationError{e}
	}
	return found
}

// rulesOut reports whether a branch failed on the value's type or discriminator.
func rulesOut(branch []*jsonschema.ValidationError, depth int) bool {
	return slices.ContainsFunc(branch, func(e *jsonschema.ValidationError) bool {
		switch e.ErrorKind.(type) {
		case *kind.Type:
			return len(e.InstanceLocation) == depth
		case *kind.Const:
			return len(e.InstanceLocation) <= depth+1
		}
		return false
	})
}

func problemOf(e *jsonschema.ValidationError) Problem {
	p := Problem{Keyword: "not"}
	for _, key := range e.InstanceLocation {
		p.Path = ljson.Below(p.Path, key)
	}
	if path := e.ErrorKind.KeywordPath(); len(path) > 0 {
		p.Keyword = path[0]
	}
	switch k := e.ErrorKind.(type) {
	case *kind.AdditionalProperties:
		slices.Sort(k.Properties)
	case *kind.FalseSchema:
		p.Message = "no value is allowed here"
	case *kind.AnyOf:
		p.Message = "matches none of the alternatives in anyOf"
	}
	if p.Message == "" {
		alone := jsonschema.ValidationError{ErrorKind: e.ErrorKind}
		p.Message = term.Clip(strings.TrimPrefix(alone.Error(), "at '': "), 300)
	}
	return p
}
