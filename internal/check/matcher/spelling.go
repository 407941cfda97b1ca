package matcher

import (
	"strings"

	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
)

// asWritten is n.JSON, except that a scalar which JSON would spell otherwise, such
// as 007, +44 or True, stays the text that was written, alone or in a list.
func asWritten(n *yamlfile.Node) ljson.Value {
	switch n.Kind() {
	case ljson.Number, ljson.Bool:
		if string(n.JSON()) != n.Text() {
			return ljson.NewString(n.Text())
		}
	case ljson.Array:
		var items []ljson.Value
		for _, item := range n.Items() {
			items = append(items, asWritten(item))
		}
		return ljson.NewArray(items...)
	}
	return n.JSON()
}

// RefuseLeadingZeros fails on a number such as 01234, which may be meant as text,
// as decimal or as octal.
func RefuseLeadingZeros(n *yamlfile.Node) {
	switch n.Kind() {
	case ljson.Number:
		if digits := strings.TrimLeft(n.Text(), "+-"); len(digits) > 1 && digits[0] == '0' && digits[1] >= '0' && digits[1] <= '9' {
			n.Fail("%s would be read as the number %s; put quotes around it if it is text, or write it with no leading zero", n.Text(), n.JSON())
		}
	case ljson.Array:
		for _, item := range n.Items() {
			RefuseLeadingZeros(item)
		}
	case ljson.Object:
		for _, e := range n.Entries() {
			RefuseLeadingZeros(e.Value)
		}
	}
}
