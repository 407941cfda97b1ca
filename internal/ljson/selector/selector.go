// Package selector is the one selector language, JSONPath (RFC 9535), over
// lossless JSON. What it selects are slices of the text, in written order.
package selector

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// Selector is a parsed JSONPath. It is safe for concurrent use.
type Selector struct {
	text     string
	segments []*spec.Segment
	singular bool
}

// Node is a selected value and the way to it.
type Node struct {
	Path  ljson.Path
	Value ljson.Value
}

// Parse reads a JSONPath. An error suggests the nearest valid one.
func Parse(text string) (*Selector, error) {
	path, err := jsonpath.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%q is not a JSONPath: %s; %s", text, strings.TrimPrefix(err.Error(), "jsonpath: "), advice(text))
	}
	return &Selector{text: text, segments: path.Query().Segments(), singular: path.Query().Singular() != nil}, nil
}

// Singular reports whether s has only names and indexes, and so selects at most one value.
func (s *Selector) Singular() bool { return s.singular }

// advice mends the common slips: no "$", a JSON Pointer, a name that needs
// brackets, an index after a dot, and an end that is missing.
func advice(text string) string {
	text = strings.TrimSpace(text)
	separator := '.'
	if strings.HasPrefix(text, "/") {
		separator = '/'
	}
	var path ljson.Path
	for _, key := range strings.FieldsFunc(strings.TrimPrefix(text, "$"), func(r rune) bool { return r == separator }) {
		step := ljson.Step{Key: key, Index: -1}
		if strings.Trim(key, "0123456789") == "" {
			fmt.Sscan(key, &step.Index)
		}
		path = append(path, step)
	}
	mended := []string{"$" + text, "$." + text, text + "]", text + "']", strings.TrimRight(text, ".[")}
	if !strings.ContainsAny(text, "[]*") {
		mended = append(mended, path.String())
	}
	for _, candidate := range mended {
		if _, err := jsonpath.Parse(candidate); err == nil && candidate != "$" {
			return "did you mean " + candidate + " ?"
		}
	}
	return "write one such as $.arguments.pin or $..pin"
}

// String returns the selector as it was written.
func (s *Selector) String() string { return s.text }

// Values returns the values that s selects in v.
func (s *Selector) Values(v ljson.Value) []ljson.Value {
	var values []ljson.Value
	s.visit(v, func(_ ljson.Path, v ljson.Value) { values = append(values, v) })
	return values
}

// Select returns the values that s selects in v, with their paths.
func (s *Selector) Select(v ljson.Value) []Node {
	var nodes []Node
	s.visit(v, func(path ljson.Path, v ljson.Value) { nodes = append(nodes, Node{slices.Clone(path), v}) })
	return nodes
}

func (s *Selector) visit(v ljson.Value, found func(ljson.Path, ljson.Value)) {
	if v.Exists() {
		w := walk{root: v, found: found}
		w.follow(s.segments, make(ljson.Path, 0, 8), v)
	}
}

type walk struct {
	root        ljson.Value
	decodedRoot any // for filters, on first use
	found       func(ljson.Path, ljson.Value)
	enter       func(ljson.Value) // if set, it gets each string that the selector would go into
}

func (w *walk) follow(segments []*spec.Segment, path ljson.Path, v ljson.Value) {
	if len(segments) == 0 {
		w.found(path, v)
		return
	}
	if v.Kind() == ljson.String && w.enter != nil {
		w.enter(v)
	}
	if v.Kind() < ljson.Array {
		return
	}
	for _, s := range segments[0].Selectors() {
		w.choose(s, v, func(step ljson.Step, child ljson.Value) { w.follow(segments[1:], append(path, step), child) })
	}
	if segments[0].IsDescendant() {
		children(v, func(step ljson.Step, child ljson.Value) { w.follow(segments, append(path, step), child) })
	}
}

// choose passes on the children of v that one selector of a segment picks.
func (w *walk) choose(s spec.Selector, v ljson.Value, next func(ljson.Step, ljson.Value)) {
	switch s := s.(type) {
	case spec.Name:
		for key, child := range v.Members() {
			if key == string(s) {
				next(ljson.Step{Key: key, Index: -1}, child)
			}
		}
	case spec.Index:
		i := int(s)
		if i < 0 {
			i += v.Len()
		}
		if child := v.Index(i); child.Exists() {
			next(ljson.Step{Index: i}, child)
		}
	case spec.SliceSelector:
		for _, node := range s.SelectLocated(boxed(v.List()), nil, nil) {
			next(ljson.Step{Index: int(node.Path[0].(spec.Index))}, node.Node.(ljson.Value))
		}
	case *spec.FilterSelector:
		if w.decodedRoot == nil {
			w.decodedRoot = decode(w.root)
		}
		children(v, func(step ljson.Step, child ljson.Value) {
			if s.Eval(decode(child), w.decodedRoot) {
				next(step, child)
			}
		})
	default: // the wildcard
		children(v, next)
	}
}

func children(v ljson.Value, visit func(ljson.Step, ljson.Value)) {
	for key, child := range v.Members() {
		visit(ljson.Step{Key: key, Index: -1}, child)
	}
	for i, child := range v.Elements() {
		visit(ljson.Step{Index: i}, child)
	}
}

func boxed(values []ljson.Value) []any {
	list := make([]any, len(values))
	for i, v := range values {
		list[i] = v
	}
	return list
}

// decode makes the copy of v that the library evaluates a filter on.
func decode(v ljson.Value) any {
	var decoded any
	_ = json.Unmarshal(v, &decoded) // v is valid; a number out of range is left out
	return decoded
}
