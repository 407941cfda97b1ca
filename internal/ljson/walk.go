package ljson

import (
	"strconv"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson/scan"
)

// Step is one move into a value: by Key into an object when Index is negative,
// else by Index into an array.
type Step struct {
	Key   string
	Index int
}

// Path leads from a value to one inside it.
type Path []Step

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// Pointer spells p as a JSON Pointer (RFC 6901).
func (p Path) Pointer() string {
	var b strings.Builder
	for _, step := range p {
		b.WriteByte('/')
		if step.Index < 0 {
			b.WriteString(pointerEscapes.Replace(step.Key))
		} else {
			b.WriteString(strconv.Itoa(step.Index))
		}
	}
	return b.String()
}

// String spells p as the JSONPath (RFC 9535) that selects it.
func (p Path) String() string {
	var b strings.Builder
	b.WriteByte('$')
	for _, step := range p {
		switch {
		case step.Index >= 0:
			b.WriteString("[" + strconv.Itoa(step.Index) + "]")
		case isName(step.Key):
			b.WriteString("." + step.Key)
		default:
			b.WriteString("[" + string(NewString(step.Key)) + "]")
		}
	}
	return b.String()
}

func isName(key string) bool {
	for i, c := range key {
		if c != '_' && (c|0x20 < 'a' || c|0x20 > 'z') && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return key != ""
}

// Key returns the nearest object key above the value at p, so that the elements
// of an array count as being under the array's key.
func (p Path) Key() string {
	for i := len(p) - 1; i >= 0; i-- {
		if p[i].Index < 0 {
			return p[i].Key
		}
	}
	return ""
}

// At returns the value that path leads to.
func At(v Value, path Path) Value {
	for _, step := range path {
		if step.Index < 0 {
			v = v.Get(step.Key)
		} else {
			v = v.Index(step.Index)
		}
	}
	return v
}

// Walk visits v and, wherever visit returns true, the values inside, in written
// order. The path is reused: clone it to keep it.
func Walk(v Value, visit func(path Path, v Value) bool) {
	Rewrite(v, func(path Path, v Value) Value {
		if visit(path, v) {
			return nil
		}
		return v
	})
}

// Rewrite walks v in written order. Where edit returns a value, that takes the
// visited one's place and is not entered; returning the visited value itself
// skips it. Where edit returns nil, the walk goes inside. All other bytes stay
// as they are, and an unchanged v is returned without a copy. The path is
// reused: clone it to keep it.
func Rewrite(v Value, edit func(path Path, v Value) Value) Value {
	r := rewriter{text: v, edit: edit, path: make(Path, 0, 8)}
	r.visit(v, len(v))
	if r.out == nil {
		return v
	}
	return append(r.out, v[r.copied:]...)
}

// RewriteText builds v anew, with each key and each string replaced.
func RewriteText(v Value, key func(string) string, text func(string) Value) Value {
	switch v.Kind() {
	case String:
		return text(v.Str())
	case Array:
		elements := v.List()
		for i, element := range elements {
			elements[i] = RewriteText(element, key, text)
		}
		return NewArray(elements...)
	case Object:
		var members []Member
		for name, value := range v.Members() {
			members = append(members, M(key(name), RewriteText(value, key, text)))
		}
		return NewObject(members...)
	}
	return v
}

type rewriter struct {
	text, out Value
	copied    int // how much of text is in out
	path      Path
	edit      func(Path, Value) Value
}

// visit handles v, which ends at offset end of the whole text.
func (r *rewriter) visit(v Value, end int) {
	start := end - len(v)
	if changed := r.edit(r.path, v); changed != nil {
		if string(changed) != string(v) {
			if r.out == nil {
				r.out = make(Value, 0, len(r.text)+len(changed))
			}
			r.out = append(append(r.out, r.text[r.copied:start]...), changed...)
			r.copied = end
		}
		return
	}
	if v.Kind() < Array {
		return
	}
	depth := len(r.path)
	for i, c := 0, scan.Over(v); c.Next(); i++ {
		step := Step{Index: i}
		if c.Key != nil {
			step = Step{Key: Value(c.Key).Str(), Index: -1}
		}
		r.path = append(r.path[:depth], step)
		r.visit(c.Value, start+c.Pos)
	}
	r.path = r.path[:depth]
}
