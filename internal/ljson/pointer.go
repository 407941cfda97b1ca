package ljson

import (
	"strconv"
	"strings"
)

// AtPointer returns the value that a JSON Pointer (RFC 6901) leads to.
func AtPointer(v Value, pointer string) Value {
	if pointer != "" && pointer[0] != '/' {
		return nil
	}
	for _, step := range strings.Split(pointer, "/")[1:] {
		if i, err := strconv.Atoi(step); err == nil && v.Kind() == Array {
			v = v.Index(i)
		} else {
			v = v.Get(strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
		}
	}
	return v
}
