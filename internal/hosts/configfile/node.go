package configfile

// Kind is the type of a Node.
type Kind uint8

// The kinds of node.
const (
	Missing Kind = iota // no such member, or null
	Scalar              // a number, boolean or date
	String
	Array
	Object
)

// Node is a value of a file. Every method accepts nil, the missing value.
type Node struct {
	// Key is the name of a member.
	Key string

	kind     Kind
	text     string
	children []*Node
	byKey    map[string]*Node
	parent   *Node

	lead    int    // where the member, with its key, or the element starts
	value   span   // empty for a TOML table that has no braces
	keys    []span // TOML spells a table's key once for each header or dotted key
	ownLine bool   // a TOML member that a line end closes, and no comma
}

type span struct{ start, end int }

// Kind returns the node's type.
func (n *Node) Kind() Kind {
	if n == nil {
		return Missing
	}
	return n.kind
}

// Text returns the value of a string, and the spelling of a scalar.
func (n *Node) Text() string {
	if n == nil {
		return ""
	}
	return n.text
}

// Children returns the members of an object or the elements of an array.
func (n *Node) Children() []*Node {
	if n == nil {
		return nil
	}
	return n.children
}

// Texts returns the Text of each child.
func (n *Node) Texts() []string {
	var texts []string
	for _, child := range n.Children() {
		texts = append(texts, child.text)
	}
	return texts
}

// Get follows keys down from n. Of duplicate keys it takes the last, as the
// hosts' parsers do.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		if n == nil {
			break
		}
		n = n.byKey[key]
	}
	return n
}

func (n *Node) add(child *Node) *Node {
	if n.kind == Object {
		if n.byKey == nil {
			n.byKey = map[string]*Node{}
		}
		n.byKey[child.Key] = child
	}
	child.parent, n.children = n, append(n.children, child)
	return child
}
