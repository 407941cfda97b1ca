package report

import (
	"slices"
	"strconv"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// mostInfoRows is how many entries that have only info get a row in the overview.
const mostInfoRows = 8

// levels are the columns of the overview.
var levels = [...]finding.Level{finding.Error, finding.Warning, finding.Info}

// entryTally counts the findings about one tool or other entry, for each of levels.
type entryTally struct {
	kind   finding.Kind
	name   string
	counts [len(levels)]int
	first  [len(levels)]int // the position of the first item
}

// tallyByEntry puts the entry with the gravest findings first.
func tallyByEntry(items []item) []*entryTally {
	var rows []*entryTally
	byEntry := map[[2]string]*entryTally{}
	for position, it := range items {
		names, level := it.names, max(slices.Index(levels[:], it.Level), 0)
		if names == nil {
			names = []string{term.Clip(it.Name, maxNameLength)}
		}
		for _, name := range names {
			name = phrase(name, ofServer(it.Finding))
			key := [2]string{string(it.Kind), name}
			row := byEntry[key]
			if row == nil {
				row = &entryTally{kind: it.Kind, name: name}
				byEntry[key], rows = row, append(rows, row)
			}
			if row.counts[level]++; row.counts[level] == 1 {
				row.first[level] = position
			}
		}
	}
	slices.SortStableFunc(rows, func(a, b *entryTally) int { return slices.Compare(b.counts[:], a.counts[:]) })
	return rows
}

// overview sums the findings up by entry. Each count leads to its first card.
func (p page) overview(items []item) {
	rows := tallyByEntry(items)
	if len(rows) == 0 {
		return
	}
	shown := len(rows)
	if mild := slices.IndexFunc(rows, func(r *entryTally) bool { return r.counts[0]+r.counts[1] == 0 }); mild >= 0 && len(rows)-mild > mostInfoRows {
		shown = mild
	}
	if shown > 0 {
		p.tallies(rows[:shown])
	}
	if shown < len(rows) {
		p.put(`<details class="info"><summary>%s with info only</summary>`+"\n", strconv.Itoa(len(rows)-shown))
		p.tallies(rows[shown:])
		p.put("</details>\n")
	}
}

func (p page) tallies(rows []*entryTally) {
	p.put(`<table class="overview">` + "\n<tr><th>About</th><th>Errors</th><th>Warnings</th><th>Info</th></tr>\n")
	for _, row := range rows {
		p.put(`<tr><td><span class="dim">%s</span> %s</td>`, string(row.kind), row.name)
		for i, n := range row.counts {
			if n == 0 {
				p.put("<td></td>")
			} else {
				p.put(`<td class="%s"><a class="level" href="#%s">%s</a></td>`, string(levels[i]), anchor(row.first[i]), strconv.Itoa(n))
			}
		}
		p.put("</tr>\n")
	}
	p.put("</table>\n")
}
