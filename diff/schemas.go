package diff

import (
	"errors"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema"
)

// schemas is the comparison of one schema of a tool.
type schemas struct {
	*comparison
	entry
	direction finding.Direction
	// root is the schema's path in the tool.
	root string
}

func (c *comparison) schemas(e entry, direction finding.Direction) schemas {
	return schemas{c, e, direction, "/" + string(direction) + "Schema"}
}

// checkSchemas reports the schemas of a new tool that cannot be read.
func (c *comparison) checkSchemas(e entry) {
	for _, direction := range []finding.Direction{finding.Input, finding.Output} {
		s := c.schemas(e, direction)
		if text := e.after.Get(s.root[1:]); text.Kind() > ljson.Null {
			s.compile("new", text)
		}
	}
}

func (c *comparison) compareSchemas(e entry, direction finding.Direction) {
	s := c.schemas(e, direction)
	text := func(tool ljson.Value) ljson.Value {
		if v := tool.Get(s.root[1:]); v.Kind() > ljson.Null {
			return v
		}
		return ljson.Value("{}")
	}
	was, is := text(e.before), text(e.after)
	if ljson.Equal(was, is) {
		return
	}
	after := s.compile("new", is)
	if after == nil {
		return
	}
	if before := s.compile("old", was); before != nil {
		s.compare(before, after, declaresNothing(is))
	}
}

// rule returns the id of the rule for this direction.
func (s schemas) rule(name string) string { return string(s.direction) + "-" + name }

func (s schemas) compile(side string, text ljson.Value) *schema.Schema {
	compiled, err := schema.Compile(text, schema.Options{})
	rule, state := "schema-invalid", "is invalid"
	switch {
	case err == nil:
		return compiled
	case errors.Is(err, schema.ErrLimit):
		rule, state = "undecided", "is too large"
	case errors.Is(err, schema.ErrOutside):
		state = "cannot be resolved"
	}
	s.add(s.entry, s.finding(s.rule(rule), s.root, "the %s %s %s, so it cannot be compared: %v", side, s.root[1:], state, err), side)
	return nil
}

func (s schemas) compare(before, after *schema.Schema, empty bool) {
	changes := schema.CompareOutputs
	if s.direction == finding.Input {
		changes = schema.CompareInputs
	}
	list := changes(before, after)
	if len(list) == 0 {
		s.add(s.entry, s.finding(s.rule("schema-changed"), s.root, "%s is spelled differently, and allows the same of what it declared", s.root[1:]))
	}
	if empty && slices.ContainsFunc(list, func(c schema.Change) bool { return c.Topic == schema.Property }) {
		f := s.finding(s.rule("schema-collapsed"), s.root, "%s no longer declares anything, so neither a model nor a validator knows its %ss", s.root[1:], s.noun())
		f.Hint = "this is most often an SDK that does not fit the version of its schema library"
		s.add(s.entry, f)
		list = slices.DeleteFunc(list, func(c schema.Change) bool { return c.Proof < schema.Witnessed })
	}
	var calls brokenCalls
	if s.direction == finding.Input {
		calls = findBrokenCalls(s.traffic[s.target], before, after)
	}
	for _, change := range withoutRedundant(list) {
		s.report(change, &calls)
	}
	if impact := calls.unexplained(); impact != nil {
		f := s.finding("input-recorded-call-broken", s.root, "a recorded call is no longer valid: %v", after.Validate(ljson.Value(impact.Example)))
		f.Impact, f.Witness = impact, impact.Example
		s.add(s.entry, f)
	}
}

// declaresNothing reports whether a schema has no keyword that could describe a property.
func declaresNothing(text ljson.Value) bool {
	return text.Without("$schema", "type", "title", "description").Len() == 0
}

// withoutRedundant drops "added" and "removed" for a property that also has a change
// to whether it is required, which tells the reader both.
func withoutRedundant(changes []schema.Change) []schema.Change {
	type place struct{ subject, variant string }
	required, dropped := map[place]bool{}, map[place]bool{}
	for _, c := range changes {
		if at := (place{c.Subject, c.Case}); c.Topic == schema.Required && c.Proof > schema.Harmless && c.Old != c.New {
			required[at] = true
		} else if c.Topic == schema.Property {
			dropped[at] = true
		}
	}
	return slices.DeleteFunc(changes, func(c schema.Change) bool {
		at := place{c.Subject, c.Case}
		return c.Topic == schema.Property && c.Proof <= schema.Unchecked && required[at] ||
			c.Topic == schema.Required && c.Proof == schema.Harmless && c.Old != c.New && dropped[at]
	})
}

func (s schemas) report(c schema.Change, calls *brokenCalls) {
	path := s.root + c.Pointer
	if c.Topic == schema.Description {
		s.compareText(s.entry, "description-changed", path, "the description of "+s.spellSubject(c), c.Old, c.New)
		return
	}
	f := s.finding(s.ruleOf(c), path, "%s", s.describe(c))
	// Tools share a field under different paths, as in "issue.state" and "issues[].state".
	if short := c; lastName(c.Subject) != c.Subject {
		short.Subject = lastName(c.Subject)
		f.Cause = s.describe(short)
	}
	if parent, ok := strings.CutSuffix(path, "/required"); ok {
		f.Digest = s.digestAt(s.entry, ljson.Below(parent+"/properties", c.Name))
	}
	if c.Topic == schema.Renamed && c.Proof != schema.Witnessed {
		f.Level = finding.Warning
	}
	// Beyond the safe integers, a validator in JavaScript could not confirm a witness.
	if c.Topic != schema.SafeInteger {
		f.Witness = []byte(c.Witness.Compact())
	}
	if f.Impact = calls.explainedBy(c); f.Impact != nil && f.Level != finding.Error {
		f.Level, f.Witness = finding.Error, f.Impact.Example
	}
	s.add(s.entry, f, c.Name, c.New, string(ljson.NewArray(c.Values...).Canonical()), c.Subject)
}

func (s schemas) ruleOf(c schema.Change) string {
	input := s.direction == finding.Input
	either := func(inputRule, outputRule string) string {
		if input {
			return inputRule
		}
		return outputRule
	}
	switch {
	case c.Topic == schema.Default:
		return s.rule("default-changed")
	case c.Topic == schema.Annotation:
		return s.rule("schema-changed")
	case c.Topic == schema.Property && c.Proof == schema.Unchecked:
		return s.rule("property-dropped")
	case c.Topic == schema.Property && c.Proof == schema.Witnessed && c.Narrowed:
		return s.rule("property-removed")
	case c.Topic == schema.Property && c.Proof == schema.Harmless && !c.Narrowed:
		return s.rule("property-added")
	case c.Proof == schema.Harmless:
		return either("input-widened", "output-narrowed")
	case c.Topic == schema.Required && c.Defaulted:
		return "input-required-defaulted"
	}
	id := ruleFor(s.direction, c.Topic)
	switch {
	case c.Proof == schema.Witnessed || c.Topic == schema.Renamed || ruleByID(id).Level != finding.Error:
		return id
	case c.Proof == schema.Undeclared:
		return either("input-undeclared-narrowed", "output-undeclared-widened")
	}
	return s.rule("undecided")
}
