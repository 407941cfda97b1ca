package ljson

import (
	"net/url"
	"strconv"
	"strings"
)

// AtPointer returns the value that a JSON Pointer (RFC 6901) leads to.
func AtPointer(v Value, pointer string) Value {
	if reached, whole := follow(v, pointer); whole {
		return reached
	}
	return nil
}

// NearPointer follows a JSON Pointer as far as v has it.
func NearPointer(v Value, pointer string) Value {
	reached, _ := follow(v, pointer)
	return reached
}

// AtReference returns the value that a $ref leads to, if that is a JSON Pointer
// into root itself.
func AtReference(root Value, ref string) Value {
	fragment, local := strings.CutPrefix(ref, "#")
	pointer, err := url.PathUnescape(fragment)
	if !local || err != nil {
		return nil
	}
	return AtPointer(root, pointer)
}

func follow(v Value, pointer string) (reached Value, whole bool) {
	if pointer != "" && pointer[0] != '/' {
		return v, false
	}
	for _, step := range strings.Split(pointer, "/")[1:] {
		next := v.Get(strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && v.Kind() == Array {
			next = v.Index(i)
		}
		if !next.Exists() {
			return v, false
		}
		v = next
	}
	return v, true
}

// Below returns the JSON Pointer to a member of the object at pointer.
func Below(pointer, key string) string {
	if strings.ContainsAny(key, "~/") {
		key = pointerEscapes.Replace(key)
	}
	return pointer + "/" + key
}
