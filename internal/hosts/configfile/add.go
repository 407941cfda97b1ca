package configfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Member is a key, which is a plain word, and its value.
type Member struct {
	Key   string
	Value Literal
}

// AddObject adds an object at keys, and the objects on the way to it that are missing.
// In TOML it is a table at the end of the file.
func (e *Edit) AddObject(keys []string, members ...Member) error {
	parent, rest := e.file.Root, keys
	for parent.Get(rest[0]) != nil {
		if parent = parent.Get(rest[0]); parent.Kind() != Object || len(rest) == 1 {
			return fmt.Errorf("%s:%d: %q is in the way of a new entry; make it an object, or remove it", e.file.Path, e.file.Line(parent), rest[0])
		}
		rest = rest[1:]
	}
	if e.file.toml {
		lines := []string{"[" + strings.Join(keys, ".") + "]"}
		for _, m := range members {
			lines = append(lines, m.Key+" = "+string(m.Value))
		}
		e.appendLines(lines...)
		return nil
	}
	var spelled []Literal
	for _, m := range members {
		spelled = append(spelled, Quote(m.Key)+": "+m.Value)
	}
	value := Literal("{" + join(spelled, ", ") + "}")
	for _, key := range slices.Backward(rest[1:]) {
		value = e.file.Object(key, value)
	}
	switch children := parent.Children(); {
	case parent == nil:
		e.appendLines("{", "  "+string(Quote(rest[0])+": "+value), "}")
	case len(children) == 0:
		e.splice(parent.value.start+1, parent.value.start+1, string(Quote(rest[0])+": "+value))
	default:
		e.AddAfter(children[len(children)-1], rest[0], value)
	}
	return nil
}

// appendLines adds lines at the end, apart from any text before them.
func (e *Edit) appendLines(lines ...string) {
	if e.text != "" {
		lines = append([]string{""}, lines...)
	}
	if !strings.HasSuffix(cmp.Or(e.text, "\n"), "\n") {
		lines = append([]string{""}, lines...)
	}
	e.splice(len(e.text), len(e.text), strings.Join(lines, e.newline())+e.newline())
}
