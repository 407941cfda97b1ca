package report

import (
	"bufio"
	_ "embed"
	"fmt"
	"html"
	"strconv"
	"strings"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

//go:embed report.css
var pageStyle string

// markup is HTML of our own. A string that is no constant does not pass for it.
type markup string

// page writes HTML without html/template, whose reflection makes the linker keep
// every method of every library: 3 MB, much of it resident in each recorder.
type page struct{ w *bufio.Writer }

// put writes m, with each %s filled by an escaped text. A %s may stand between
// tags, or within the double quotes of a class, an id or a link to an id.
func (p page) put(m markup, texts ...string) {
	escaped := make([]any, len(texts))
	for i, text := range texts {
		escaped[i] = html.EscapeString(safe(text))
	}
	fmt.Fprintf(p.w, string(m), escaped...)
}

// putIf is put for a text that may be empty, and is then left out with its markup.
func (p page) putIf(m markup, text string) {
	if text != "" {
		p.put(m, text)
	}
}

const pageHead = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>mcpreel: %s</title>
<style>
`

// writeHTML prints one page that has no script and loads nothing.
func writeHTML(w *bufio.Writer, r Report, _ term.Style) error {
	var worst finding.Level
	for _, level := range []finding.Level{finding.Warning, finding.Error} {
		if r.Fails(level) {
			worst = level
		}
	}
	p, verdict := page{w}, r.verdict()
	p.put(pageHead, verdict)
	w.WriteString(pageStyle)
	p.put("</style>\n</head>\n<body>\n<main>\n")
	p.put(`<h1 class="%s"><small>mcpreel</small> %s</h1>`+"\n", string(worst), verdict)
	p.sides(r.Sides)
	p.servers(r)
	for _, remark := range r.remarks() {
		p.put("<p>%s</p>\n", remark)
	}
	p.grid(r)
	items := r.items(r.Findings)
	p.overview(items)
	folded := 0
	for i, it := range items {
		p.putIf("<h2>%s</h2>\n", r.startsGroup(items, i))
		if it.Level == finding.Info && !r.ByOWASP {
			folded += it.size()
		} else {
			p.item(i, it, it.details())
		}
	}
	if folded > 0 {
		p.put(`<details class="info"><summary>%s</summary>`+"\n", term.Count(folded, "info finding"))
		for i, it := range items {
			if it.Level == finding.Info {
				p.item(i, it, it.details())
			}
		}
		p.put("</details>\n")
	}
	if len(r.Excused) > 0 {
		p.put(`<details class="info"><summary>%s</summary>`+"\n", term.Count(len(r.Excused), "accepted finding"))
		for i, it := range r.acceptedItems() {
			p.item(len(items)+i, it, it.reasonDetails())
		}
		p.put("</details>\n")
	}
	if len(r.Tests) > 0 {
		p.tests(r.Tests)
	}
	if r.Score != nil && len(r.Score.Deductions) > 0 {
		p.deductions(r.Score.Deductions)
	}
	p.put("</main>\n</body>\n</html>\n")
	return nil
}

func (p page) sides(sides []Side) {
	if len(sides) == 0 {
		return
	}
	p.put(`<dl class="sides">` + "\n")
	for _, s := range sides {
		p.put("<dt>%s</dt><dd><code>%s</code>", s.Role, s.Source)
		p.putIf(" · %s", term.Clip(s.Server, maxNameLength))
		p.put("</dd>\n")
	}
	p.put("</dl>\n")
}

// anchor is the id of the card of the item at that position.
func anchor(position int) string { return "finding-" + strconv.Itoa(position+1) }

func (p page) item(position int, it item, details []detail) {
	heading := it.heading()
	p.put(`<article class="%s" id="%s">`+"\n", string(it.Level), anchor(position))
	p.put(`<h3><span class="level">%s</span> %s <strong>%s</strong> <code class="dim">%s · %s</code></h3>`+"\n",
		label(it.Finding), heading[0], phrase(heading[1:]...), it.Rule, string(it.Category))
	p.put("<p>%s</p>\n<dl>\n", message(it.Finding))
	for _, d := range details {
		p.detail(d)
	}
	p.putIf("<dt>at</dt><dd><code>%s</code></dd>\n", place(it.Finding))
	p.put("</dl>\n</article>\n")
}

func (p page) detail(d detail) {
	p.put("<dt>%s</dt><dd>", d.Label)
	p.putIf("%s ", d.Text)
	p.putIf("<code>%s</code>", d.Code+strings.Join(d.Names, ", "))
	for _, s := range d.Diff {
		switch {
		case s.Removed:
			p.put("<del>%s</del>", s.Text)
		case s.Added:
			p.put("<ins>%s</ins>", s.Text)
		default:
			p.put("<span>%s</span>", s.Text)
		}
	}
	p.put("</dd>\n")
}

func (p page) tests(tests []Test) {
	p.put("<h2>Tests</h2>\n<table>\n<tr><th>Status</th><th>Test</th><th>Defined at</th></tr>\n")
	for _, t := range tests {
		p.put(`<tr class="%s"><td class="level">%[1]s</td><td>%s`, string(t.Status), t.Name)
		p.putIf(` <span class="dim">(%s)</span>`, t.note())
		p.putIf(` <span class="dim">%s</span>`, t.took())
		p.put("</td><td><code>%s</code></td></tr>\n", location(t.File, t.Line))
	}
	p.put("</table>\n")
}

func (p page) deductions(deductions []finding.Deduction) {
	p.put("<h2>Deductions</h2>\n<table>\n<tr><th>Points</th><th>Rule</th><th>Category</th><th>Findings</th></tr>\n")
	for _, d := range deductions {
		points := strconv.Itoa(d.Points)
		if d.Points != 0 {
			points = "−" + points
		}
		p.put("<tr><td>%s</td><td><code>%s</code></td><td>%s</td><td>%s</td></tr>\n", points, d.Rule, string(d.Category), strconv.Itoa(d.Count))
	}
	p.put("</table>\n")
}
