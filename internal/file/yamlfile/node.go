package yamlfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
)

// Node is one value of a file, with aliases resolved.
//
// Its methods return no errors. One that meets a value of the wrong type returns
// a zero value, and the file keeps the first such fault: read everything, then
// ask any node for Err. A nil Node is a missing value, which reads as zero, as a
// null does.
type Node struct {
	Line int

	file         *file
	kind         ljson.Kind
	text, number string // a scalar as written, and a number as JSON spells it
	children     []Entry
	size, depth  int // with aliases written out
}

// Entry is one key of a mapping, the key's line, and its value.
type Entry struct {
	Key   string
	Line  int
	Value *Node
}

type file struct {
	name string
	err  error
}

func (f *file) fail(line int, cause string) {
	if f.err == nil {
		f.err = fmt.Errorf("%s:%d: %s", f.name, line, cause)
	}
}

// Err returns the first fault found in n's file, as "file:line: cause".
func (n *Node) Err() error { return n.file.err }

// Fail notes a fault at n's line, unless the file has one already. n must not be
// nil.
func (n *Node) Fail(format string, args ...any) { n.file.fail(n.Line, fmt.Sprintf(format, args...)) }

// Where returns "file:line". n must not be nil.
func (n *Node) Where() string { return fmt.Sprintf("%s:%d", n.file.name, n.Line) }

// Kind returns the node's type.
func (n *Node) Kind() ljson.Kind {
	if n == nil {
		return ljson.Missing
	}
	return n.kind
}

// is reports whether n has one of kinds, and notes a fault if it has a value of
// another.
func (n *Node) is(wanted string, kinds ...ljson.Kind) bool {
	if n.Kind() <= ljson.Null {
		return false
	}
	if slices.Contains(kinds, n.kind) {
		return true
	}
	found := fmt.Sprintf("%q", n.text)
	switch n.kind {
	case ljson.Array:
		found = "a list"
	case ljson.Object:
		found = "a mapping"
	}
	n.Fail("expected %s, but found %s", wanted, found)
	return false
}

// Text returns a scalar as it was written, so 8080 and true are text too.
func (n *Node) Text() string {
	if !n.is("text", ljson.String, ljson.Number, ljson.Bool) {
		return ""
	}
	return n.text
}

// Bool returns true or false.
func (n *Node) Bool() bool {
	return n.is("true or false", ljson.Bool) && strings.EqualFold(n.text, "true")
}

// Float returns a number.
func (n *Node) Float() float64 {
	if !n.is("a number", ljson.Number) {
		return 0
	}
	f, ok := n.JSON().Float()
	if !ok {
		n.Fail("%s is out of range", n.text)
	}
	return f
}

// Int returns a whole number.
func (n *Node) Int() int64 {
	if !n.is("a whole number", ljson.Number) {
		return 0
	}
	i, ok := n.JSON().Int()
	if !ok {
		n.Fail("expected a whole number, but found %s", n.text)
	}
	return i
}

// Items returns the items of a list.
func (n *Node) Items() []*Node {
	if !n.is("a list", ljson.Array) {
		return nil
	}
	items := make([]*Node, len(n.children))
	for i, e := range n.children {
		items[i] = e.Value
	}
	return items
}

// OneOrMore returns the items of a list, or else n alone.
func (n *Node) OneOrMore() []*Node {
	if n.Kind() <= ljson.Null || n.kind == ljson.Array {
		return n.Items()
	}
	return []*Node{n}
}

// Texts returns the Text of each of OneOrMore.
func (n *Node) Texts() []string {
	var texts []string
	for _, item := range n.OneOrMore() {
		texts = append(texts, item.Text())
	}
	return texts
}

// Entries returns the entries of a mapping with any keys, in written order.
func (n *Node) Entries() []Entry {
	if !n.is("a mapping of keys to values", ljson.Object) {
		return nil
	}
	return n.children
}

// Fields returns the values of a mapping whose keys must be among known.
func (n *Node) Fields(known ...string) map[string]*Node {
	fields := map[string]*Node{}
	for _, e := range n.Entries() {
		if !slices.Contains(known, e.Key) {
			n.file.fail(e.Line, fmt.Sprintf("unknown key %q%s", e.Key, suggest.Hint(e.Key, known)))
		}
		fields[e.Key] = e.Value
	}
	return fields
}

// JSON returns the node as JSON, with its keys in written order. For a nil Node
// it is missing.
func (n *Node) JSON() ljson.Value {
	switch n.Kind() {
	case ljson.Missing:
		return nil
	case ljson.Null:
		return ljson.Value("null")
	case ljson.Bool:
		return ljson.NewBool(n.Bool())
	case ljson.Number:
		return ljson.Value(n.number)
	case ljson.String:
		return ljson.NewString(n.text)
	case ljson.Array:
		values := make([]ljson.Value, len(n.children))
		for i, e := range n.children {
			values[i] = e.Value.JSON()
		}
		return ljson.NewArray(values...)
	}
	members := make([]ljson.Member, len(n.children))
	for i, e := range n.children {
		members[i] = ljson.M(e.Key, e.Value.JSON())
	}
	return ljson.NewObject(members...)
}

// OneOf reads a word that must be one of a few, or missing.
func (n *Node) OneOf(what string, words ...string) string {
	word := n.Text()
	if n != nil && !slices.Contains(words, word) {
		n.Fail("unknown %s %q%s", what, word, suggest.Hint(word, words))
	}
	return word
}
