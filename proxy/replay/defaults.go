package replay

import (
	"bytes"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema"
)

// addDefaults keeps a tool's input schema, if it or an earlier one of the tool has a default.
func (o *offer) addDefaults(definition ljson.Value) {
	name, input := definition.Get("name").Str(), definition.Get("inputSchema")
	if !slices.ContainsFunc(o.inputs[name], func(known ljson.Value) bool { return bytes.Equal(known, input) }) {
		put(&o.inputs, name, append(o.inputs[name], input))
	}
	if bytes.Contains(input, []byte(`"default"`)) {
		put(&o.hasDefaults, name, true)
	}
}

// lessDefaults returns a tool's arguments less those that equal their defaults in every
// schema that the tool was listed with, and a text that says which those are.
func (o *offer) lessDefaults(tool string, arguments ljson.Value) (ljson.Value, string) {
	if !o.hasDefaults[tool] {
		return arguments, ""
	}
	var removed []string
	var less func(v ljson.Value, path ljson.Path) ljson.Value
	less = func(v ljson.Value, path ljson.Path) ljson.Value {
		changed := len(removed)
		var members []ljson.Member
		for key, member := range v.Members() {
			below := append(path, ljson.Step{Key: key, Index: -1})
			if slices.ContainsFunc(o.inputs[tool], func(input ljson.Value) bool { return !ljson.Equal(defaultAt(input, input, below), member) }) {
				members = append(members, ljson.M(key, less(member, below)))
			} else {
				removed = append(removed, below.Pointer())
			}
		}
		elements := v.List()
		for i, element := range elements {
			elements[i] = less(element, append(path, ljson.Step{Index: i}))
		}
		switch {
		case len(removed) == changed:
			return v
		case v.Kind() == ljson.Array:
			return ljson.NewArray(elements...)
		}
		return ljson.NewObject(members...)
	}
	arguments = less(arguments, nil)
	slices.Sort(removed)
	return arguments, strings.Join(removed, "\x00")
}

// defaultAt returns the default of the value at a path below sub, which is a part of root.
func defaultAt(root, sub ljson.Value, path ljson.Path) ljson.Value {
	for _, part := range schema.Parts(root, sub, nil, "allOf") {
		var found ljson.Value
		switch {
		case len(path) == 0:
			found = part.Get("default")
		case path[0].Index >= 0 && part.Get("items").Exists():
			found = defaultAt(root, part.Get("items"), path[1:])
		case path[0].Index < 0 && part.Get("properties", path[0].Key).Exists():
			found = defaultAt(root, part.Get("properties", path[0].Key), path[1:])
		}
		if found.Exists() {
			return found
		}
	}
	return nil
}
