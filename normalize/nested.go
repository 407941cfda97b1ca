package normalize

import (
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// span is text[start:end] of some text.
type span struct{ start, end int }

// selected applies Rules.Redact and Rules.Keep to a text that is JSON, as the
// text blocks of tools often are. It returns the redactions, and the spans to
// keep, in order.
func (n *Normalizer) selected(text []byte) (edits []edit, kept []span) {
	root := ljson.Embedded(text)
	redact, keep := n.redact.InText(root), n.keep.InText(root)
	if len(redact)+len(keep) == 0 {
		return nil, nil
	}
	redactTo := 0 // the end of the redacted value that the walk is in
	ljson.Walk(root, func(path ljson.Path, v JSON) bool {
		start, _ := ljson.Offset(text, v)
		end := start + len(v)
		if keep.Has(v) {
			kept = append(kept, span{start, end})
			return false
		}
		if redact.Has(v) {
			redactTo = max(redactTo, end)
		}
		if value := leafText(v); start < redactTo && len(value) > 0 && !hasMark(value) {
			e := redaction(start, end, n.vault.learn(path.Key(), string(value), named))
			e.text = `"` + e.text + `"`
			edits = append(edits, e)
		}
		return true
	})
	return edits, kept
}

// leafText returns the text of a string or a number, and else nothing.
func leafText(v JSON) []byte {
	switch v.Kind() {
	case ljson.String:
		return decodeString(v)
	case ljson.Number:
		return v
	}
	return nil
}

// outside drops the redactions that start in one of the spans.
func outside(kept []span, edits []edit) []edit {
	if len(kept) == 0 {
		return edits
	}
	return slices.DeleteFunc(edits, func(e edit) bool {
		i, _ := slices.BinarySearchFunc(kept, e.start+1, func(s span, offset int) int { return s.end - offset })
		return len(e.secrets) > 0 && i < len(kept) && kept[i].start <= e.start
	})
}
