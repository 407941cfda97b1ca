package configfile

import (
	"errors"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

func parseTOML(text string) (*Node, *syntaxError) {
	// Only decoding finds a key that is defined twice.
	data := []byte(text)
	if err := toml.Unmarshal(data, &struct{}{}); err != nil {
		fault := &syntaxError{1, strings.TrimPrefix(err.Error(), "toml: ")}
		if placed, ok := errors.AsType[*toml.DecodeError](err); ok {
			fault.line, _ = placed.Position()
		}
		return nil, fault
	}
	root := &Node{kind: Object}
	table := root
	var parser unstable.Parser
	for parser.Reset(data); parser.NextExpression(); {
		switch expression := parser.Expression(); expression.Kind {
		case unstable.Table, unstable.ArrayTable:
			table = descend(root, expression.Key())
		case unstable.KeyValue:
			tomlMember(text, table, expression).ownLine = true
		}
	}
	return root, nil
}

// descend follows a dotted key, and makes the tables on its way. The tables of
// an array of tables, which no host keeps servers in, run together.
func descend(n *Node, keys unstable.Iterator) *Node {
	for keys.Next() {
		key, at := string(keys.Node().Data), spanOf(keys.Node())
		child := n.Get(key)
		if child == nil {
			child = n.add(&Node{Key: key, kind: Object, lead: at.start})
		}
		child.keys = append(child.keys, at)
		n = child
	}
	return n
}

func spanOf(n *unstable.Node) span { return span{int(n.Raw.Offset), int(n.Raw.Offset + n.Raw.Length)} }

func tomlMember(text string, table *Node, pair *unstable.Node) *Node {
	n := descend(table, pair.Key())
	n.lead = spanOf(pair).start
	equals := skipFiller(text, n.keys[len(n.keys)-1].end)
	tomlValue(text, n, pair.Value(), skipFiller(text, equals+1))
	return n
}

// tomlValue fills n from the value that starts at offset start. The parser
// does not say where an array or an inline table ends.
func tomlValue(text string, n *Node, v *unstable.Node, start int) {
	if v.Kind != unstable.Array && v.Kind != unstable.InlineTable {
		n.kind, n.text, n.value = Scalar, string(v.Data), spanOf(v)
		if v.Kind == unstable.String {
			n.kind = String
		}
		return
	}
	if n.kind = Object; v.Kind == unstable.Array {
		n.kind = Array
	}
	next := skipFiller(text, start+1)
	for children := v.Children(); children.Next(); {
		var child *Node
		if n.kind == Array {
			child = n.add(&Node{lead: next})
			tomlValue(text, child, children.Node(), next)
		} else {
			child = tomlMember(text, n, children.Node())
		}
		if next = skipFiller(text, child.value.end); text[next] == ',' {
			next = skipFiller(text, next+1)
		}
	}
	n.value = span{start, next + 1}
}
