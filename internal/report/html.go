package report

import (
	"bufio"
	_ "embed"
	"html/template"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/term"
)

//go:embed report.html
var pageTemplate string

type page struct {
	Report
	Items   []item
	Verdict string
	Worst   finding.Level // "" if nothing is graver than info
}

// writeHTML prints one page that has no script and loads nothing.
func writeHTML(w *bufio.Writer, r Report, _ term.Style) error {
	t, err := template.New("report").Funcs(template.FuncMap{
		"safe": safe, "label": label, "message": message, "place": place, "location": location,
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	p := page{Report: r, Items: condense(r.Findings), Verdict: r.verdict()}
	for _, level := range []finding.Level{finding.Warning, finding.Error} {
		if r.Fails(level) {
			p.Worst = level
		}
	}
	return t.Execute(w, p)
}
