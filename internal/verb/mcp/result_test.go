package mcp

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestAResultIsBoundedAndSaysSo(t *testing.T) {
	for _, line := range []string{"a finding\n", "€"} {
		whole := strings.Repeat(line, maxText)
		c := &call{notes: make([]string, maxItems+2)}
		r := c.bounded(result{Text: &whole, Reproduce: make([]string, maxItems+1), forMore: "ask again"})
		if len(*r.Text) > maxText || !strings.HasSuffix(*r.Text, line) || !utf8.ValidString(*r.Text) || len(r.Reproduce) != maxItems {
			t.Errorf("%q: kept %d bytes and %d commands", line, len(*r.Text), len(r.Reproduce))
		}
		if cuts := strings.Join(r.Notes[maxItems:], "\n"); !strings.HasPrefix(cuts, "left out: 2 notes\nleft out: 1 command\nthe text is cut") || !strings.HasSuffix(cuts, "ask again") {
			t.Errorf("%q: the notes end in %s", line, cuts)
		}
	}
}
