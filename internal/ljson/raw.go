package ljson

import "iter"

// RawMembers yields the keys and values of an object in their written order.
// Unlike Members, it gives each key as a slice of v, with its quotes and escapes.
func RawMembers(v Value) iter.Seq2[Value, Value] {
	return func(yield func(key, value Value) bool) {
		if v.Kind() != Object {
			return
		}
		for c := v.cursor(); c.next() && yield(c.key, c.value); {
		}
	}
}
