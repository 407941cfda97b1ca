package coverage

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/mcpreel/mcpreel/internal/text/term"
)

// WriteText prints what was missed, and then the counts.
func (c Coverage) WriteText(w io.Writer) error {
	var b strings.Builder
	for _, g := range c.Groups {
		if len(g.Missed) == 0 {
			continue
		}
		fmt.Fprintf(&b, "Missed %s", g.Name)
		for i, item := range g.Missed {
			separator := ", "
			if i == 0 || item.Name != g.Missed[i-1].Name {
				b.WriteString("\n  " + term.SafeLine(item.Name))
				separator = ": "
			}
			if item.Parameter != "" {
				b.WriteString(separator + term.SafeLine(item.Parameter))
			}
			if item.Value.Exists() {
				b.WriteString("=" + term.SafeLine(item.Value.String()))
			}
		}
		b.WriteString("\n\n")
	}
	for _, reason := range c.Uncounted {
		fmt.Fprintf(&b, "Not counted: %s\n\n", term.SafeLine(reason))
	}
	for _, g := range c.Groups {
		if total := len(g.Covered) + len(g.Missed); total > 0 {
			fmt.Fprintf(&b, "%-12s %4d of %d\n", g.Name, len(g.Covered), total)
		}
	}
	_, err := fmt.Fprintf(w, "%sCoverage %g%% (%d of %d).\n", &b, c.Percent, c.Covered, c.Total)
	return err
}

// WriteJSON prints every item.
func (c Coverage) WriteJSON(w io.Writer) error {
	text, err := json.MarshalIndent(c, "", "  ")
	if err == nil {
		_, err = fmt.Fprintln(w, term.SafeJSON(text))
	}
	return err
}
