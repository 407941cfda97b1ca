package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
)

// This file finds slips of the pen that validation lets through.

// CheckKeywords returns an error for a key of a schema that is nearly a keyword. JSON
// Schema ignores such a key, so the demand that its author meant is not made.
func CheckKeywords(schema ljson.Value) error {
	for key, value := range schema.Members() {
		meant := suggest.Nearest(key, demands)
		if key != meant && !strings.HasPrefix(key, "x-") && suggest.Distance(strings.ToLower(key), strings.ToLower(meant)) <= min(2, len(key)/3) {
			return fmt.Errorf("%q is no keyword of JSON Schema, so it checks nothing; did you mean %q?", key, meant)
		}
		for _, sub := range Subschemas(key, value) {
			if err := CheckKeywords(sub); err != nil {
				return err
			}
		}
	}
	return nil
}

// UnknownKey returns the first key, in v or in an object within it, that a schema does not
// declare, and the keys that it declares there. A schema that lists no properties, or that
// provides for others, declares every key. With no such key, declared is nil.
func UnknownKey(root, v ljson.Value) (key string, declared []string) {
	return unknownKey(root, []ljson.Value{root}, v)
}

func unknownKey(root ljson.Value, schemas []ljson.Value, v ljson.Value) (string, []string) {
	var names []string
	properties := map[string][]ljson.Value{}
	for _, sub := range schemas {
		for _, part := range Parts(root, sub, nil, "allOf", "anyOf", "oneOf") {
			if !part.Exists() || slices.ContainsFunc(furtherProperties, func(keyword string) bool {
				return part.Get(keyword).Kind() == ljson.Object || part.Get(keyword).True()
			}) {
				return "", nil
			}
			for name, property := range part.Get("properties").Members() {
				names, properties[name] = append(names, name), append(properties[name], property)
			}
		}
	}
	for key, value := range v.Members() {
		if properties[key] == nil {
			return key, names
		}
		if inner, declared := unknownKey(root, properties[key], value); declared != nil {
			return inner, declared
		}
	}
	return "", nil
}

// furtherProperties are the keywords that may declare what "properties" does not.
var furtherProperties = []string{"additionalProperties", "unevaluatedProperties", "patternProperties", "dependentSchemas", "dependencies", "then", "else"}
