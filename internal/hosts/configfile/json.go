package configfile

import (
	"fmt"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

func parseJSON(text string) (*Node, *syntaxError) {
	if skipFiller(text, 0) == len(text) {
		return nil, nil
	}
	if offset, deep := tooDeep(text); deep {
		return nil, &syntaxError{lineAt(text, offset), fmt.Sprintf("nested more than %d levels deep", ljson.MaxDepth)}
	}
	// hujson wants a line end after the last comment.
	value, err := hujson.Parse([]byte(text + "\n"))
	if err != nil {
		return nil, jsonFault(text, err)
	}
	root := jsonNode(value)
	if root.kind != Object {
		return nil, &syntaxError{lineAt(text, root.lead), "the top value must be an object"}
	}
	return root, nil
}

// jsonFault takes the line from hujson's message, and drops the text that it
// quotes, which may be a secret.
func jsonFault(text string, err error) *syntaxError {
	line, cause := 1, err.Error()
	fmt.Sscanf(cause, "hujson: line %d", &line)
	if parts := strings.SplitN(cause, ": ", 3); len(parts) == 3 {
		cause = parts[2]
	}
	if strings.HasPrefix(cause, "invalid literal") {
		cause = "a value lacks its quotes, or has a line end or a single backslash in it"
	}
	return &syntaxError{min(line, lineAt(text, len(text))), cause}
}

func jsonNode(v hujson.Value) *Node {
	n := &Node{lead: v.StartOffset, value: span{v.StartOffset, v.EndOffset}}
	switch value := v.Value.(type) {
	case *hujson.Object:
		n.kind = Object
		for _, m := range value.Members {
			child, name := jsonNode(m.Value), jsonNode(m.Name)
			child.Key, child.lead, child.keys = name.text, name.lead, []span{name.value}
			n.add(child)
		}
	case *hujson.Array:
		n.kind = Array
		for _, element := range value.Elements {
			n.add(jsonNode(element))
		}
	case hujson.Literal:
		if value.Kind() == '"' {
			n.kind, n.text = String, ljson.Value(value).Str()
		} else if value.Kind() != 'n' {
			n.kind, n.text = Scalar, string(value)
		}
	}
	return n
}

// tooDeep finds nesting that would exhaust the stack of hujson's parser.
func tooDeep(text string) (offset int, deep bool) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '/':
			i = max(i, skipFiller(text, i)-1)
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '[', '{':
			if depth++; depth > ljson.MaxDepth {
				return i, true
			}
		case ']', '}':
			depth--
		}
	}
	return 0, false
}
