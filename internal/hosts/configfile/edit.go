package configfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// Literal is a value as the file's syntax spells it.
type Literal string

// Quote spells a string. JSON's escapes are all valid in TOML.
func Quote(s string) Literal { return Literal(ljson.NewString(s)) }

// QuoteAll spells each string.
func QuoteAll(list ...string) []Literal {
	literals := make([]Literal, len(list))
	for i, s := range list {
		literals[i] = Quote(s)
	}
	return literals
}

// List spells an array on one line.
func List(elements ...Literal) Literal { return Literal("[" + join(elements, ", ") + "]") }

// Object spells an object with one member, whose key is a plain word.
func (f *File) Object(key string, value Literal) Literal {
	if f.toml {
		return "{ " + Literal(key) + " = " + value + " }"
	}
	return "{" + Quote(key) + ": " + value + "}"
}

func join(literals []Literal, separator string) string {
	texts := make([]string, len(literals))
	for i, l := range literals {
		texts[i] = string(l)
	}
	return strings.Join(texts, separator)
}

// Literal returns a value as it is spelled, so that it can be moved unchanged.
func (f *File) Literal(n *Node) Literal { return Literal(f.text[n.value.start:n.value.end]) }

// Edit collects changes to different parts of one file.
type Edit struct {
	file    *File
	text    string
	splices []splice
}

type splice struct {
	span
	text string
}

// Edit starts an edit.
func (f *File) Edit() *Edit { return &Edit{file: f, text: f.text} }

func (e *Edit) splice(start, end int, text string) {
	e.splices = append(e.splices, splice{span{start, end}, text})
}

// Apply returns the edited file, which it has parsed again.
func (e *Edit) Apply() (*File, error) {
	slices.SortStableFunc(e.splices, func(a, b splice) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var b strings.Builder
	done := 0
	for _, s := range e.splices {
		// Two neighbours that are both removed claim the comma between them.
		b.WriteString(e.text[done:max(done, s.start)] + s.text)
		done = max(done, s.end)
	}
	b.WriteString(e.text[done:])
	edited, err := e.file.with(b.String())
	if err != nil {
		return nil, fmt.Errorf("%s is left as it was, since the edit would have broken it (%w)", e.file.Path, err)
	}
	return edited, nil
}

// Set replaces a value.
func (e *Edit) Set(n *Node, value Literal) { e.splice(n.value.start, n.value.end, string(value)) }

// SetWord replaces a string by a word, in the same kind of quotes.
func (e *Edit) SetWord(n *Node, word string) { e.respell(n.value, word) }

// Rename gives a member another key, in the same kind of quotes.
func (e *Edit) Rename(n *Node, key string) {
	for _, at := range n.keys {
		e.respell(at, key)
	}
}

func (e *Edit) respell(at span, word string) {
	quote := ""
	if first := e.text[at.start]; first == '"' || first == '\'' {
		quote = string(first)
	}
	if word == "" || strings.ContainsFunc(word, term.Outside("-_")) && (quote != "'" || strings.Contains(word, "'")) {
		e.splice(at.start, at.end, string(Quote(word)))
		return
	}
	e.splice(at.start, at.end, quote+word+quote)
}

// AddAfter adds a member behind another, laid out like it. The key is a plain
// word, and the other member is no table. Remove is the inverse.
func (e *Edit) AddAfter(other *Node, key string, value Literal) {
	at := other.keys[len(other.keys)-1]
	if !e.file.toml {
		key = string(Quote(key))
	}
	assign := e.text[at.end:other.value.start]
	if strings.Contains(assign, "/") { // a comment
		assign = ": "
	}
	member := e.text[other.lead:at.start] + key + assign + string(value)
	gap := lineBreak(e.text, other.lead)
	if other.ownLine {
		end := lineEnd(e.text, other.value.end)
		e.splice(end, end, cmp.Or(gap, e.newline())+member)
		return
	}
	e.splice(other.value.end, other.value.end, ","+cmp.Or(gap, " ")+member)
}

func (e *Edit) newline() string {
	if strings.Contains(e.text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// Remove removes a member that is no table, with its comma or its line.
func (e *Edit) Remove(n *Node) {
	gap := lineBreak(e.text, n.lead)
	if n.ownLine {
		e.splice(n.lead-len(gap), n.value.end, "")
		return
	}
	before, comma := strings.CutSuffix(strings.TrimRight(e.text[:n.lead], whiteSpace), ",")
	previous := n.previous()
	if comma && previous != nil && previous.value.end == len(before) {
		e.splice(len(before), n.value.end, "")
		return
	}
	if after := skipFiller(e.text, n.value.end); e.text[after] == ',' {
		e.splice(n.lead, skipSpace(e.text, after+1), "")
		return
	}
	e.splice(n.lead, n.value.end, "")
	if previous != nil && previous.value.end > 0 {
		at := skipFiller(e.text, previous.value.end)
		e.splice(at, at+1, "")
	}
}

// RemoveTable removes an object with one member, which is no table. A host that
// rewrites TOML may have given it a header in place of its braces.
func (e *Edit) RemoveTable(n *Node) {
	if n.value != (span{}) {
		e.Remove(n)
		return
	}
	member := n.children[0]
	if e.Remove(member); n.keys[0].start < member.lead {
		start := strings.LastIndexByte(e.text[:n.keys[0].start], '\n') + 1
		e.splice(start, min(lineEnd(e.text, start)+len(e.newline()), member.lead), "")
	}
}

func (n *Node) previous() *Node {
	if i := slices.Index(n.parent.children, n); i > 0 {
		return n.parent.children[i-1]
	}
	return nil
}

// Insert adds elements to an array before element i, or to an empty one. They
// get a line each if that element has one. Drop is the inverse.
func (e *Edit) Insert(array *Node, i int, elements ...Literal) {
	if len(array.children) == 0 {
		e.splice(array.value.start+1, array.value.start+1, join(elements, ", "))
		return
	}
	at, target := array.value.start+1, array.children[i].lead
	if i > 0 {
		at = skipFiller(e.text, array.children[i-1].value.end) + 1
	}
	// Comments on the lines above an element stay with it.
	for at = skipSpace(e.text, at); at < target && lineBreak(e.text, at) == ""; {
		at = skipSpace(e.text, skipComment(e.text, at))
	}
	separator := "," + cmp.Or(lineBreak(e.text, at), " ")
	e.splice(at, at, join(elements, separator)+separator)
}

// Drop removes the elements of an array from position `from` up to, and not
// including, position `to`.
func (e *Edit) Drop(array *Node, from, to int) {
	if from == to {
		return
	}
	start, end := array.children[from].lead, array.children[to-1].value.end
	if after := skipFiller(e.text, end); e.text[after] == ',' {
		end = skipSpace(e.text, after+1)
	}
	// An array that a host has spread over lines would keep a blank one.
	open, shut := array.value.start+1, array.value.end-1
	if start > open && skipSpace(e.text, open) == start && skipSpace(e.text, end) == shut {
		start, end = open, shut
	}
	e.splice(start, end, "")
}
