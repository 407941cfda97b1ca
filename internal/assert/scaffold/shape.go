package scaffold

import (
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

const (
	// pageValues is how many values a list may hold before it is taken for live data.
	pageValues = 30
	// shapeDepth is how far down a shape is described.
	shapeDepth = 6
)

// isPage reports whether a list, as each run gave it, is data that will have changed tomorrow.
func isPage(runs []ljson.Value) bool {
	if slices.ContainsFunc(runs, func(v ljson.Value) bool { return v.Kind() != ljson.Array }) {
		return false
	}
	count := 0
	ljson.Walk(runs[0], func(_ ljson.Path, v ljson.Value) bool {
		if v.Kind() < ljson.Array {
			count++
		}
		return count <= pageValues
	})
	return count > pageValues || slices.ContainsFunc(runs, func(v ljson.Value) bool { return v.Len() != runs[0].Len() })
}

// holdsPage reports whether a value is a page, or has one under its keys. What stands
// beside a page, such as a total, changes with it.
func holdsPage(runs []ljson.Value) bool {
	for key := range runs[0].Members() {
		if holdsPage(membersOf(runs, key)) {
			return true
		}
	}
	return isPage(runs)
}

// membersOf returns the values under key, of the objects that have it.
func membersOf(objects []ljson.Value, key string) (members []ljson.Value) {
	for _, object := range objects {
		if member := object.Get(key); member.Exists() {
			members = append(members, member)
		}
	}
	return members
}

// shapeOf returns a JSON Schema with what the samples share: their types, and the keys that
// each has. A list that filled the page each time must not be empty.
func shapeOf(samples []ljson.Value, depth int, outer bool) ljson.Value {
	var types []string
	var objects, elements []ljson.Value
	for _, v := range samples {
		if types = append(types, v.Kind().String()); v.Kind() == ljson.Object {
			objects = append(objects, v)
		}
		elements = append(elements, v.List()...)
	}
	slices.Sort(types)
	shape := ljson.NewObject()
	switch types = slices.Compact(types); {
	case len(types) > 1:
		shape = shape.With("type", ljson.NewStrings(types))
	case types[0] != "null": // which says nothing of the value that it stands for
		shape = shape.With("type", ljson.NewString(types[0]))
	}
	if depth == shapeDepth {
		return shape
	}
	if outer && isPage(samples) && !slices.ContainsFunc(samples, func(v ljson.Value) bool { return v.Len() == 0 }) {
		shape = shape.With("minItems", ljson.NewInt(1))
	}
	if elements != nil {
		shape = shape.With("items", shapeOf(elements, depth+1, false))
	}
	var required []string
	var properties []ljson.Member
	for _, key := range fieldsOf(objects) {
		members := membersOf(objects, key)
		if len(members) == len(objects) {
			required = append(required, key)
		}
		if inner := shapeOf(members, depth+1, outer); inner.Len() > 0 {
			properties = append(properties, ljson.M(key, inner))
		}
	}
	if required != nil {
		shape = shape.With("required", ljson.NewStrings(required))
	}
	if properties != nil {
		shape = shape.With("properties", ljson.NewObject(properties...))
	}
	return shape
}

// fieldsOf returns the first keys of the objects, less those that are data, such as a date.
func fieldsOf(objects []ljson.Value) (keys []string) {
	for _, object := range objects {
		for key := range object.Members() {
			digits := len(slices.DeleteFunc([]byte(key), func(c byte) bool { return c < '0' || c > '9' }))
			if isData := digits > 3 || digits == len(key); !isData && len(keys) < maxChecks && !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}
