package diff

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/schema"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

func (s schemas) noun() string {
	if s.direction == finding.Input {
		return "parameter"
	}
	return "field"
}

func (s schemas) spellSubject(c schema.Change) string {
	subject := "the " + string(s.direction)
	if c.Subject != "" {
		subject = fmt.Sprintf("%s %q", s.noun(), c.Subject)
	}
	if c.Case != "" {
		subject += " (where " + c.Case + ")"
	}
	return subject
}

// describe says what changed and, where the rule's level hangs on it, how sure that is.
func (s schemas) describe(c schema.Change) string {
	if c.Topic == schema.Budget {
		return fmt.Sprintf("%s changed, and was not compared in full: it is past the budget of %d steps and %d levels",
			s.root[1:], schema.MaxSteps, schema.MaxDepth)
	}
	message := s.spellSubject(c) + " " + s.predicate(c)
	switch {
	case c.Proof == schema.Undecided:
		return message + "; this was neither proven safe nor shown to break, because " + c.Why
	case c.Proof == schema.Undeclared && c.Topic != schema.Closed && c.Topic != schema.SafeInteger:
		return message + "; this affects only undeclared properties, or values outside their format"
	case c.Topic == schema.Condition && c.Why != "" && c.Narrowed:
		return message + ": " + c.Why
	case c.Topic == schema.Format && c.Proof == schema.Unchecked && len(c.Values) > 0 && c.Narrowed:
		return message + "; a server that checks formats rejects " + c.Values[0].String()
	}
	return message
}

func (s schemas) predicate(c schema.Change) string {
	switch c.Topic {
	case schema.Type:
		return typePredicate(c)
	case schema.Values:
		return s.valuesPredicate(c)
	case schema.Variant:
		return pick(c.Narrowed, "can no longer be an object ", "can now be an object ") + term.Clip(c.Name, maxQuoted)
	case schema.Required:
		return requiredPredicate(c)
	case schema.Property:
		return s.propertyPredicate(c)
	case schema.Renamed:
		return fmt.Sprintf("was renamed to %q", c.Name)
	case schema.Closed:
		return pick(c.Narrowed, "no longer allows undeclared properties", "now allows undeclared properties")
	case schema.Entries:
		return pick(c.Narrowed, "no longer allows the other properties that it declared", "now declares other properties, where it was closed")
	case schema.Dependency:
		return keywordsPredicate(c, "now needs", "no longer needs") + fmt.Sprintf(" when it has %q", c.Name)
	case schema.Condition:
		return pick(c.Narrowed, "allows less", "allows more") + pick(c.Name == "", "", fmt.Sprintf(" under %q", c.Name))
	case schema.Default, schema.Annotation:
		c.Old, c.New = pick(c.Old == "", "", c.Name+" "+c.Old), pick(c.New == "", "", c.Name+" "+c.New)
	}
	return keywordsPredicate(c, "now has", "no longer has")
}

func pick(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func typePredicate(c schema.Change) string {
	switch {
	case c.New == "":
		return "is no longer allowed"
	case c.Old == "":
		return "is now allowed, as " + c.New
	}
	return "changed from " + c.Old + " to " + c.New
}

func keywordsPredicate(c schema.Change, gains, loses string) string {
	before, after := term.Clip(c.Old, maxQuoted), term.Clip(c.New, maxQuoted)
	switch {
	case before == "":
		return gains + " " + after
	case after == "":
		return loses + " " + before
	case before == after:
		return gains + " a different " + after
	}
	return gains + " " + after + " in place of " + before
}

func (s schemas) valuesPredicate(c schema.Change) string {
	const shown = 8
	if c.Old != "" || c.New != "" {
		list := term.Clip(cmp.Or(c.Old, c.New), maxQuoted)
		return pick(c.Narrowed, "is now limited to ", "is no longer limited to ") + list
	}
	var values []string
	for _, v := range c.Values[:min(shown, len(c.Values))] {
		values = append(values, term.Clip(v.String(), maxQuoted))
	}
	list := strings.Join(values, ", ")
	if len(c.Values) > shown {
		list += fmt.Sprintf(" and %d more", len(c.Values)-shown)
	}
	if s.direction == finding.Input {
		return pick(c.Narrowed, "no longer accepts ", "now also accepts ") + list
	}
	return pick(c.Narrowed, "can no longer be ", "can now also be ") + list
}

func requiredPredicate(c schema.Change) string {
	switch {
	case c.Avoidable && !c.Defaulted:
		return "is now required, unless another alternative of the union is met"
	case c.Narrowed && c.Defaulted:
		return pick(c.New != "", "is new and", "is now") + " required; it has a default, which the server may fill in"
	case c.Narrowed:
		return pick(c.New != "", "is new and required", "is now required")
	}
	return pick(c.Old != "", "was required, and has been removed", "is no longer required")
}

func (s schemas) propertyPredicate(c schema.Change) string {
	switch {
	case !c.Narrowed && c.Proof == schema.Harmless:
		return "is new"
	case !c.Narrowed:
		return "is new, and the old schema rejects it"
	case c.Proof == schema.Harmless:
		return "was removed"
	case s.direction == finding.Output:
		return "was removed from an open schema, so it may hold anything"
	case c.Proof == schema.Unchecked:
		return "was removed; it is not rejected, but the server may ignore it"
	}
	return "was removed, and is now rejected"
}
