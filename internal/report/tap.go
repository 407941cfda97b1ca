package report

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/mcpreel/mcpreel/internal/text/term"
)

// writeTAP prints version 13 of the Test Anything Protocol, which readers of
// version 14 accept too.
func writeTAP(w *bufio.Writer, r Report, _ term.Style) error {
	literal := strings.NewReplacer(`\`, `\\`, "#", `\#`) // a bare # starts a directive
	checks := r.checks()
	fmt.Fprintf(w, "TAP version 13\n1..%d\n", len(checks))
	for i, c := range checks {
		if c.status == Failed {
			w.WriteString("not ")
		}
		fmt.Fprintf(w, "ok %d - %s", i+1, literal.Replace(c.name))
		if c.status == Skipped {
			w.WriteString(strings.TrimRight(" # SKIP "+literal.Replace(c.reason), " "))
		}
		w.WriteByte('\n')
		if len(c.findings) > 0 {
			f := c.findings[0]
			fmt.Fprintf(w, "  ---\n  message: %q\n  severity: %q\n  rule: %q\n  details: %q\n  ...\n", c.summary(), f.Level, safeLine(f.Rule), c.text())
		}
	}
	fmt.Fprintf(w, "# %s.\n", r.verdict())
	return nil
}
