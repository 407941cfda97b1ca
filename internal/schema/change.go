package schema

import (
	"github.com/mcpreel/mcpreel/internal/ljson"
)

// Topic is the aspect of a schema that a Change is about.
type Topic uint8

// The topics. In those from Type to Condition, one side accepts a value that the
// other rejects.
const (
	Type     Topic = iota // Old and New name the types
	Values                // enum and const; Values are those in question, if they can be listed
	Variant               // an alternative of a union has no counterpart; Name describes it
	Required              // one side requires the property
	Property              // one side declares the property
	Renamed               // Name is the property's new name
	Closed                // one side rejects undeclared properties
	Entries               // one side declares properties by a pattern or as a map
	Minimum               // from here on, Old and New spell the keywords
	Maximum
	SafeInteger // a bound that excludes only what a double cannot hold
	MultipleOf
	MinLength
	MaxLength
	Pattern
	Format
	MinItems
	MaxItems
	Unique
	Contains
	MinProperties
	MaxProperties
	Names       // propertyNames
	Dependency  // Name is the property that others depend on
	Condition   // Name is the keyword: not, if, a union or an unevaluated one
	Budget      // the comparison ran out of steps
	Description // Old and New are the texts
	Default     // Old and New are JSON
	Annotation  // Name is the keyword; Old and New are JSON
)

// Proof says how sure it is that a change harms.
type Proof uint8

// The proofs, weakest first.
const (
	// Harmless: an input widened, an output narrowed, or neither changed.
	Harmless Proof = iota
	// Unchecked: no validator rejects anything by default, yet someone may
	// depend on it, as with a format or a property dropped from an open object.
	Unchecked
	// Undecided: neither proven safe nor witnessed; Why says why.
	Undecided
	// Undeclared: the witness has a property, or a value outside a format, that
	// its own schema does not declare.
	Undeclared
	// Witnessed: the witness uses only what its own schema declares.
	Witnessed
)

// Change is one difference between two schemas.
type Change struct {
	Topic Topic
	Proof Proof
	// Narrowed says that the old schema is the one that accepts more.
	Narrowed bool
	// Subject is the place in a value, such as "edits[].oldText"; "" is the root.
	Subject string
	// Case says which alternative of a union it is in, such as `kind is "file"`.
	Case string
	// Pointer is the place in the new schema.
	Pointer string

	Name     string
	Old, New string
	Values   []ljson.Value
	// Defaulted says that a Required property has a default in the new schema.
	Defaulted bool
	// Avoidable says that a new union has an alternative that does without it.
	Avoidable bool

	// Witness is a whole value that the validator accepts under one schema and
	// rejects under the other.
	Witness ljson.Value
	// Why is the reason for an Undecided proof, and else what the validator says
	// against the witness.
	Why string

	placed bool // Pointer has been set, if only to the root
	shows  formula
	logic  *logic
}

// Explains reports whether v is one of the values that the change makes invalid.
func (c Change) Explains(v ljson.Value) bool {
	if c.logic == nil {
		return false
	}
	c.logic.Allow(MaxSteps)
	return c.logic.Holds(c.shows, v) && !c.logic.Spent()
}
