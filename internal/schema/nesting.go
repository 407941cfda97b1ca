package schema

// Nesting is how a keyword holds subschemas.
type Nesting int

// The kinds of nesting.
const (
	NoSubschema Nesting = iota
	// Single is one subschema.
	Single
	// Listed is a list of subschemas, or one, as "items" may be.
	Listed
	// Named is an object whose members are subschemas.
	Named
)

// NestingOf returns how a keyword of any dialect holds subschemas.
func NestingOf(keyword string) Nesting {
	switch keyword {
	case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions":
		return Named
	case "items", "prefixItems", "allOf", "anyOf", "oneOf":
		return Listed
	case "additionalProperties", "additionalItems", "unevaluatedProperties", "unevaluatedItems",
		"propertyNames", "contains", "not", "if", "then", "else":
		return Single
	}
	return NoSubschema
}
