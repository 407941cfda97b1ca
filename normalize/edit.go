package normalize

import (
	"cmp"
	"slices"
)

// span is text[start:end] of some text.
type span struct{ start, end int }

// edit replaces text[start:end].
type edit struct {
	start, end int
	text       string
	// secrets are those that it takes out.
	secrets []*secret
}

func redaction(start, end int, s *secret) edit {
	return edit{start, end, placeholder(s.name), []*secret{s}}
}

// settle sorts the edits to text, and drops those that would change a mark. Edits
// that overlap become one, with the text of the longest.
func settle(text []byte, edits []edit) []edit {
	if len(edits) == 0 {
		return nil
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	existing := slices.Collect(marks(text))
	settled, longest := edits[:0], 0
	for _, e := range edits {
		for len(existing) > 0 && existing[0].end <= e.start {
			existing = existing[1:]
		}
		switch last := len(settled) - 1; {
		case len(existing) > 0 && existing[0].start < e.end:
		case last < 0 || settled[last].end <= e.start:
			settled, longest = append(settled, e), e.end-e.start
		default:
			if e.end-e.start > longest {
				settled[last].text, settled[last].secrets, longest = e.text, e.secrets, e.end-e.start
			}
			settled[last].end = max(settled[last].end, e.end)
		}
	}
	return settled
}

// applyEdits returns text with edits, which are in order and do not overlap.
func applyEdits(text []byte, edits []edit) []byte {
	if len(edits) == 0 {
		return text
	}
	out, copied := make([]byte, 0, len(text)+32), 0
	for _, e := range edits {
		out, copied = append(append(out, text[copied:e.start]...), e.text...), e.end
	}
	return append(out, text[copied:]...)
}

func secretsOf(edits []edit) []*secret {
	var secrets []*secret
	for _, e := range edits {
		secrets = append(secrets, e.secrets...)
	}
	return secrets
}
