package report

import (
	"bufio"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/mcpreel/mcpreel/internal/text/term"
)

// Said is one part of a conversation with a model.
type Said struct {
	Role string `json:"role"`
	Text string `json:"text"`
}

// The roles.
const (
	RoleSystem    = "system"
	RoleUser      = "user"
	RoleAssistant = "assistant"
	RoleCall      = "call"
	RoleResult    = "result"
)

// OnModel returns the name that a test has for one of its models.
func OnModel(test, model string) string { return test + " @ " + model }

// grid returns a heading, a row for each test that has models, and the totals. It is nil
// if there is no such test.
func (r Report) grid() (rows [][]string) {
	type test struct{ server, file, name string }
	var tests []test
	var models []string
	cells, passed, ran := map[test]map[string]string{}, map[string]int{}, map[string]int{}
	for _, t := range r.Tests {
		if t.Model == "" {
			continue
		}
		id := test{t.Server, t.File, strings.TrimSuffix(t.Name, OnModel("", t.Model))}
		if cells[id] == nil {
			tests, cells[id] = append(tests, id), map[string]string{}
		}
		if !slices.Contains(models, t.Model) {
			models = append(models, t.Model)
		}
		if cells[id][t.Model] = t.cell(); t.Status != Skipped {
			ran[t.Model]++
		}
		if t.Status == Passed {
			passed[t.Model]++
		}
	}
	add := func(first string, cell func(model string) string) {
		row := []string{first}
		for _, model := range models {
			row = append(row, cell(model))
		}
		rows = append(rows, row)
	}
	if tests == nil {
		return nil
	}
	add("Test", func(model string) string { return model })
	for _, id := range tests {
		name := id.name
		if slices.ContainsFunc(tests, func(other test) bool { return other != id && other.name == name }) {
			name += " (" + phrase(id.server, id.file) + ")"
		}
		add(name, func(model string) string { return cells[id][model] })
	}
	add("Passed", func(model string) string { return fmt.Sprintf("%d of %d", passed[model], ran[model]) })
	return rows
}

func (t Test) cell() string {
	text := map[Status]string{Passed: "ok", Failed: "FAIL", Skipped: "skip"}[t.Status]
	if t.Inconclusive {
		text = "inconclusive"
	}
	if t.Runs > 1 {
		text += fmt.Sprintf(" %d/%d", t.Passes, t.Runs)
	}
	if t.JudgedBy != nil {
		text += " (judged)"
	}
	return text
}

// judged names the models on whose word some results rest, or is "".
func (r Report) judged() string {
	var models []string
	n := 0
	for _, t := range r.Tests {
		if models = append(models, t.JudgedBy...); t.JudgedBy != nil {
			n++
		}
	}
	if slices.Sort(models); n == 0 {
		return ""
	}
	return fmt.Sprintf("A model judged %s: %s.", term.Count(n, "test"), strings.Join(slices.Compact(models), ", "))
}

// writeMatrix prints the grid, the other tests that failed, and the verdict.
func writeMatrix(w *bufio.Writer, r Report, style term.Style) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range r.grid() {
		for i := range row {
			row[i] = strings.ReplaceAll(safeLine(row[i]), "\t", " ")
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	table.Flush()
	for _, t := range r.Tests {
		if t.Model == "" && t.Status == Failed {
			fmt.Fprintln(w, testLine(t, style))
		}
	}
	fmt.Fprintf(w, "\n%s\n", phrase(style.Bold(r.verdict()+"."), safeLine(r.judged())))
	return nil
}

// markdownGrid returns as much of the grid as fits in a quarter of a comment.
func markdownGrid(r Report) string {
	var b strings.Builder
	for i, row := range r.grid() {
		if b.Len() > MaxMarkdownSize/4 {
			return b.String() + "\nMore rows did not fit.\n"
		}
		if i == 0 {
			b.WriteByte('\n')
		}
		for _, cell := range row {
			b.WriteString("| " + strings.ReplaceAll(prose(term.Clip(cell, maxNameLength)), "|", `\|`) + " ")
		}
		if b.WriteString("|\n"); i == 0 {
			b.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return b.String()
}

// markdownConversations folds in those of the failed tests, as far as there is room.
func markdownConversations(b *strings.Builder, r Report, room int) {
	const maxSaid = 400
	for _, t := range r.Tests {
		if t.Conversation == nil {
			continue
		}
		text := "\n<details><summary>Conversation of " + entities(safeLine(term.Clip(t.Name, maxNameLength))) + "</summary>\n\n"
		for _, s := range t.Conversation {
			text += "1. **" + prose(s.Role) + "** " + code(term.Clip(s.Text, maxSaid)) + "\n"
		}
		if b.Len()+len(text) > room {
			b.WriteString("\nMore conversations did not fit. `--format html` holds them all.\n")
			return
		}
		b.WriteString(text + "\n</details>\n")
	}
}

func (p page) grid(r Report) {
	rows := r.grid()
	if rows == nil {
		return
	}
	p.put("<h2>Models</h2>\n<table>\n")
	for i, row := range rows {
		p.put("<tr>")
		for _, cell := range row {
			if i == 0 {
				p.put("<th>%s</th>", cell)
			} else {
				p.put("<td>%s</td>", cell)
			}
		}
		p.put("</tr>\n")
	}
	p.put("</table>\n")
	for _, t := range r.Tests {
		if t.Conversation != nil {
			p.put("<details><summary>Conversation of %s</summary>\n<dl>\n", t.Name)
			for _, s := range t.Conversation {
				p.put("<dt>%s</dt><dd><code>%s</code></dd>\n", s.Role, s.Text)
			}
			p.put("</dl>\n</details>\n")
		}
	}
}
