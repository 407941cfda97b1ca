// Package yamlfile reads the YAML files that people write (settings, suites and
// baselines) strictly: every fault names its file and line, and an unknown key
// also the nearest valid one.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/mcpreel/mcpreel/internal/file/textfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
)

// Limits on one file.
const (
	// MaxSize is the largest text, in bytes.
	MaxSize = 4 << 20
	// MaxExpanded is the most that the text may hold, in bytes, with every alias
	// written out.
	MaxExpanded = 16 << 20
	// MaxDepth is the deepest nesting.
	MaxDepth = 100
)

// Read parses the file at path. For a missing file the error wraps
// fs.ErrNotExist.
func Read(path string) (*Node, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse returns the root of the one document in UTF-8 text; of an empty text, a
// null. name is for errors.
func Parse(name string, text []byte) (*Node, error) {
	if len(text) > MaxSize {
		return nil, fmt.Errorf("%s holds more than the limit of %d MiB; split it into smaller files", name, MaxSize>>20)
	}
	if err := textfile.Conflict(name, text); err != nil {
		return nil, err
	}
	b := builder{file: &file{name: name}, anchors: map[string]*Node{}}
	root := &Node{Line: 1, kind: ljson.Null, file: b.file}
	for _, document := range b.documents(string(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))) {
		if _, directive := document.Body.(*ast.DirectiveNode); directive || document.Body == nil {
			continue
		}
		next := b.node(document.Body)
		if root.kind == ljson.Null {
			root = next
		} else if next.kind != ljson.Null {
			next.Fail("a second YAML document; remove the --- above it, or give it a file of its own")
		}
	}
	if b.file.err != nil {
		return nil, b.file.err
	}
	return root, nil
}

type builder struct {
	file    *file
	anchors map[string]*Node
}

func (b *builder) documents(text string) []*ast.DocumentNode {
	tokens := lexer.Tokenize(text)
	if deep := tooDeep(tokens); deep != nil {
		b.file.fail(deep.Position.Line, fmt.Sprintf("nested more than %d levels deep", MaxDepth))
		return nil
	}
	parsed, err := parser.Parse(tokens, 0)
	if err == nil {
		return parsed.Docs
	}
	line, cause := 1, err.Error()
	if located := yaml.Error(nil); errors.As(err, &located) && located.GetToken() != nil {
		line, cause = located.GetToken().Position.Line, located.GetMessage()
	}
	if at := strings.Index(text, ":\u00a0"); at >= 0 { // as in text copied from a web page
		b.file.fail(strings.Count(text[:at], "\n")+1, "not valid YAML: a no-break space follows the colon; type an ordinary space there")
		return nil
	}
	if lines := strings.Split(text, "\n"); line >= 1 && line <= len(lines) && strings.HasPrefix(strings.TrimLeft(lines[line-1], " "), "\t") {
		b.file.fail(line, "not valid YAML: the line is indented with a tab; indent it with spaces")
		return nil
	}
	b.file.fail(line, "not valid YAML: "+cause+"; check that line's indentation, and quote text that holds : # [ { or *")
	return nil
}

// tooDeep finds nesting that takes little text, before the parser recurses.
func tooDeep(tokens token.Tokens) *token.Token {
	brackets, dashes := 0, 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		case token.SequenceEntryType, token.MappingKeyType:
			if t.Prev == nil || t.Prev.Position.Line != t.Position.Line {
				dashes = 0
			}
			dashes++
		}
		if brackets+dashes > MaxDepth {
			return t
		}
	}
	return nil
}

func (b *builder) node(from ast.Node) *Node {
	n := &Node{Line: 1, kind: ljson.Null, file: b.file}
	if from == nil {
		return n
	}
	n.Line = from.GetToken().Position.Line
	switch from := from.(type) {
	case *ast.AnchorNode:
		n = b.node(from.Value)
		b.anchors[from.Name.GetToken().Value] = n
	case *ast.AliasNode:
		name := from.Value.GetToken().Value
		if anchored := b.anchors[name]; anchored != nil {
			return anchored
		}
		n.Fail("the alias *%s has no anchor &%s above it; quote it if it is text", name, name)
	case *ast.TagNode:
		if n = b.node(from.Value); from.Start.Value == "!!str" && n.kind < ljson.Array {
			n.kind = ljson.String
		} else if !strings.HasPrefix(from.Start.Value, "!!") {
			n.Fail("unknown tag %s; quote text that starts with !", from.Start.Value)
		}
	case *ast.MappingKeyNode:
		return b.node(from.Value)
	case *ast.MappingNode:
		b.mapping(n, from.Values)
	case *ast.MappingValueNode:
		b.mapping(n, []*ast.MappingValueNode{from})
	case *ast.SequenceNode:
		n.kind = ljson.Array
		for _, item := range from.Values {
			n.adopt(Entry{Value: b.node(item)})
		}
	default:
		n.scalar(from)
	}
	return n
}

func (n *Node) scalar(from ast.Node) {
	n.kind, n.text = ljson.String, from.GetToken().Value
	switch from := from.(type) {
	case *ast.NullNode:
		n.kind, n.text = ljson.Null, ""
	case *ast.BoolNode:
		n.kind = ljson.Bool
	case *ast.LiteralNode:
		n.text = from.Value.Value
	case *ast.IntegerNode:
		n.kind, n.number = ljson.Number, fmt.Sprint(from.Value)
	case *ast.FloatNode:
		n.kind, n.number = ljson.Number, strconv.FormatFloat(from.Value, 'g', -1, 64)
	}
	// A number that JSON can spell keeps its spelling, however large it is.
	plain := from.GetToken().Type == token.StringType || n.kind == ljson.Number
	if v := ljson.Value(n.text); plain && v.Kind() == ljson.Number && (v[0] == '-' || v[0] >= '0' && v[0] <= '9') {
		if _, err := ljson.Parse(v); err == nil {
			n.kind, n.number = ljson.Number, n.text
		}
	}
	n.size = len(n.text)
}

// mapping fills n. A key that is written out wins over one that << merges in.
func (b *builder) mapping(n *Node, pairs []*ast.MappingValueNode) {
	n.kind = ljson.Object
	var merged []*Node
	seen := map[string]bool{}
	for i, pair := range pairs {
		key, value := b.node(pair.Key), b.node(pair.Value)
		if i == 0 {
			n.Line = key.Line
		}
		switch {
		case pair.Key.IsMergeKey() && value.kind == ljson.Array:
			merged = append(merged, value.Items()...)
		case pair.Key.IsMergeKey():
			merged = append(merged, value)
		case seen[key.Text()]:
			key.Fail("the key %q appears twice; remove one", key.text)
		default:
			seen[key.text] = true
			n.adopt(Entry{Key: key.text, Line: key.Line, Value: value})
		}
	}
	for _, source := range merged {
		for _, e := range source.Entries() {
			if !seen[e.Key] && b.file.err == nil {
				seen[e.Key] = true
				n.adopt(e)
			}
		}
	}
}

// adopt adds a child, and keeps the limits.
func (n *Node) adopt(e Entry) {
	const overhead = 4 // quotes and separators
	n.children = append(n.children, e)
	n.size = min(n.size+len(e.Key)+e.Value.size+overhead, MaxExpanded+1)
	n.depth = max(n.depth, e.Value.depth+1)
	switch {
	case n.size > MaxExpanded:
		n.Fail("its aliases expand to more than the limit of %d MiB; use fewer aliases within aliases", MaxExpanded>>20)
	case n.depth > MaxDepth:
		n.Fail("nested more than %d levels deep", MaxDepth)
	}
}
