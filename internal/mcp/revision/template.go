package revision

import "strings"

// ExpandsTo reports whether uri has the literal parts of a URI template, in order.
func ExpandsTo(template, uri string) bool {
	literal, template, open := strings.Cut(template, "{")
	uri, ok := strings.CutPrefix(uri, literal)
	if !open {
		return ok && uri == ""
	}
	for ok {
		_, template, _ = strings.Cut(template, "}")
		if literal, template, open = strings.Cut(template, "{"); !open {
			return strings.HasSuffix(uri, literal)
		}
		_, uri, ok = strings.Cut(uri, literal)
	}
	return false
}
