package show

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/check/tokens"
	"github.com/mcpreel/mcpreel/internal/recording/excerpt"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// Stats is what the tools of a cassette were used for, and what they cost.
type Stats struct {
	// Tools are those that were called, the most called first.
	Tools []*ToolStats `json:"tools"`
	Total ToolStats    `json:"total"`
	// Catalog is nil if no list of tools was recorded.
	Catalog *CatalogCost `json:"catalog"`
	// NeverCalled looks at the whole cassette, whatever was picked from it.
	NeverCalled []string `json:"neverCalled"`
	// Crashes are the sessions whose server ended abnormally.
	Crashes []Crash `json:"crashes,omitempty"`
	// Filter is the flags that picked the exchanges.
	Filter string `json:"filter,omitempty"`
}

// Crash is the abnormal end of a session's server.
type Crash struct {
	Session int           `json:"session"`
	End     *cassette.End `json:"end"`
}

// ToolStats sums up the calls of a tool. Bytes are those of compact JSON.
type ToolStats struct {
	Name   string `json:"name,omitempty"`
	Calls  int    `json:"calls"`
	Errors int    `json:"errors"`
	// Timeouts are among the errors.
	Timeouts      int `json:"timeouts,omitempty"`
	RequestBytes  int `json:"requestBytes"`
	ResponseBytes int `json:"responseBytes"`
	// Tokens covers requests and responses, less their images and other blobs.
	Tokens int `json:"tokens"`
	// Latency is nil if no call was timed.
	Latency *Latency `json:"latencyMs,omitempty"`

	durations []time.Duration
}

// Latency is in milliseconds, by nearest rank.
type Latency struct {
	P50 float64 `json:"p50"`
	P95 float64 `json:"p95"`
	Max float64 `json:"max"`
}

// CatalogCost is what a host puts before its model even if no tool is called:
// the definitions of the tools, and the server's instructions.
type CatalogCost struct {
	Tools             int `json:"tools"`
	Bytes             int `json:"bytes"`
	Tokens            int `json:"tokens"`
	InstructionTokens int `json:"instructionTokens"`
	NeverCalledTokens int `json:"neverCalledTokens"`
}

// NewStats sums up the exchanges that pass the filter.
func NewStats(r *excerpt.Reading) *Stats {
	stats, byName := &Stats{Tools: []*ToolStats{}, NeverCalled: []string{}, Filter: r.Filter.String()}, map[string]*ToolStats{}
	for s := range r.Sessions {
		if s.End != nil {
			stats.Crashes = append(stats.Crashes, Crash{s.Number, s.End})
		}
		for _, steps := range s.Calls() {
			name := steps[0].Tool()
			if name == "" {
				continue
			}
			if byName[name] == nil {
				byName[name] = &ToolStats{Name: name}
				stats.Tools = append(stats.Tools, byName[name])
			}
			call := measure(steps)
			byName[name].add(call)
			stats.Total.add(call)
		}
	}
	slices.SortFunc(stats.Tools, func(a, b *ToolStats) int { return cmp.Or(b.Calls-a.Calls, strings.Compare(a.Name, b.Name)) })
	for _, tool := range stats.Tools {
		tool.rank()
	}
	stats.Total.rank()
	stats.addCatalog(r.Outline)
	return stats
}

// measure sums up one call. It lasts from its first request to its last answer,
// or until the client cancelled it.
func measure(steps []excerpt.Exchange) ToolStats {
	call, blobs := ToolStats{Calls: 1}, 0
	for _, e := range steps {
		call.RequestBytes += len(e.Request.Compact())
		call.ResponseBytes += len(e.Response.Compact())
		for _, block := range blocks(e.Result()) {
			blobs += len(block.Get("data").Compact()) + len(block.Get("resource", "blob").Compact())
		}
		if e.IsError() {
			call.Errors = 1
		}
		if e.TimedOut() {
			call.Timeouts = 1
		}
	}
	call.Tokens = tokens.OfBytes(call.RequestBytes + call.ResponseBytes - blobs)
	if last := steps[len(steps)-1]; last.Waited() > 0 {
		call.durations = []time.Duration{last.At.Sub(steps[0].At) + last.Waited()}
	}
	return call
}

func (t *ToolStats) add(call ToolStats) {
	t.Calls += call.Calls
	t.Errors += call.Errors
	t.Timeouts += call.Timeouts
	t.RequestBytes += call.RequestBytes
	t.ResponseBytes += call.ResponseBytes
	t.Tokens += call.Tokens
	t.durations = append(t.durations, call.durations...)
}

func (t *ToolStats) rank() {
	if slices.Sort(t.durations); len(t.durations) > 0 {
		at := func(percent int) float64 { return milliseconds(t.durations[(len(t.durations)*percent+99)/100-1]) }
		t.Latency = &Latency{at(50), at(95), at(100)}
	}
}

func (s *Stats) addCatalog(c *cassette.Cassette) {
	tools := offers(excerpt.Filter{}.Select(c))[0]
	if !tools.known {
		return
	}
	called := map[string]bool{}
	for _, session := range c.Sessions {
		for _, e := range session.Exchanges {
			called[e.Tool()] = true
		}
	}
	instructions := len(catalog.Of(c).Instructions.Str())
	s.Catalog = &CatalogCost{Tools: len(tools.entries), Bytes: instructions, Tokens: tokens.OfBytes(instructions), InstructionTokens: tokens.OfBytes(instructions)}
	for _, tool := range tools.entries {
		bytes := tokens.ToolBytes(tool.Definition)
		s.Catalog.Bytes += bytes
		s.Catalog.Tokens += tokens.OfBytes(bytes)
		if !called[tool.Name] {
			s.NeverCalled = append(s.NeverCalled, tool.Name)
			s.Catalog.NeverCalledTokens += tokens.OfBytes(bytes)
		}
	}
}

// Write prints the statistics.
func (s *Stats) Write(w io.Writer, view View) error {
	switch view.Format {
	case JSON:
		return writeJSON(w, marshal(s).Indent())
	case NDJSON:
		return s.writeNDJSON(w)
	}
	return s.writeText(w)
}

func (s *Stats) writeNDJSON(w io.Writer) error {
	for _, tool := range s.Tools {
		if err := writeJSON(w, marshal(tool)); err != nil {
			return err
		}
	}
	return nil
}

// cell is a figure as it is printed, and as it is sorted.
type cell struct {
	Text  string  `json:"text"`
	Value float64 `json:"value"`
}

// table has a heading, a row for each tool, and the total.
func (s *Stats) table() [][]cell {
	tools := append(slices.Clip(s.Tools), &s.Total)
	rows := [][]cell{{{Text: "tool"}}}
	for _, t := range tools {
		rows = append(rows, []cell{{Text: term.SafeLine(brief(cmp.Or(t.Name, "total")))}})
	}
	column := func(heading string, of func(*ToolStats) cell) {
		rows[0] = append(rows[0], cell{Text: heading})
		for i, t := range tools {
			rows[i+1] = append(rows[i+1], of(t))
		}
	}
	figure := func(heading string, spell func(int) string, of func(*ToolStats) int) {
		column(heading, func(t *ToolStats) cell { return cell{spell(of(t)), float64(of(t))} })
	}
	latency := func(heading string, of func(*Latency) float64) {
		column(heading, func(t *ToolStats) cell {
			if t.Latency == nil {
				return cell{}
			}
			return cell{elapsed(time.Duration(of(t.Latency) * float64(time.Millisecond))), of(t.Latency)}
		})
	}
	figure("calls", strconv.Itoa, func(t *ToolStats) int { return t.Calls })
	figure("errors", strconv.Itoa, func(t *ToolStats) int { return t.Errors })
	if s.Total.Timeouts > 0 {
		figure("timeouts", strconv.Itoa, func(t *ToolStats) int { return t.Timeouts })
	}
	figure("sent", term.Size, func(t *ToolStats) int { return t.RequestBytes })
	figure("received", term.Size, func(t *ToolStats) int { return t.ResponseBytes })
	figure("~tokens", strconv.Itoa, func(t *ToolStats) int { return t.Tokens })
	if s.Total.Latency != nil {
		latency("p50", func(l *Latency) float64 { return l.P50 })
		latency("p95", func(l *Latency) float64 { return l.P95 })
		latency("max", func(l *Latency) float64 { return l.Max })
	}
	return rows
}

// remarks are the sentences below the table.
func (s *Stats) remarks() []string {
	var remarks []string
	if s.Filter != "" {
		remarks = append(remarks, "Only what passes "+term.SafeLine(s.Filter)+" is counted.")
	}
	for _, crash := range s.Crashes {
		remarks = append(remarks, fmt.Sprintf("Error in session %d: %s.", crash.Session, term.SafeLine(ending(crash.End))))
	}
	if s.Total.Calls == 0 {
		remarks = append(remarks, "No tool was called.")
	} else if s.Total.Latency == nil {
		remarks = append(remarks, "No latency was recorded; record with --timing.")
	}
	if s.Catalog == nil {
		return append(remarks, "No list of tools was recorded; `mcpreel snapshot` adds one.")
	}
	cost := fmt.Sprintf("The catalog of %s costs about %d tokens", term.Count(s.Catalog.Tools, "tool"), s.Catalog.Tokens)
	if s.Catalog.InstructionTokens > 0 {
		cost += fmt.Sprintf(", %d of them for the instructions", s.Catalog.InstructionTokens)
	}
	if remarks = append(remarks, cost+"."); len(s.NeverCalled) == 0 {
		return append(remarks, "Every tool was called.")
	}
	return append(remarks, fmt.Sprintf("Never called (%s, about %d tokens): %s",
		term.Count(len(s.NeverCalled), "tool"), s.Catalog.NeverCalledTokens, term.SafeLine(strings.Join(s.NeverCalled, ", "))))
}

func (s *Stats) writeText(w io.Writer) error {
	t := newTimeline(w, false)
	if s.Total.Calls > 0 {
		t.table(s.table())
		t.line()
	}
	for _, remark := range s.remarks() {
		t.line(remark)
	}
	return t.out.Flush()
}

// table aligns the first column to the left and the others to the right, which
// text/tabwriter cannot mix.
func (t *timeline) table(rows [][]cell) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell.Text))
		}
	}
	for i, row := range rows {
		line := fmt.Sprintf("%-*s", widths[0], row[0].Text)
		for j, cell := range row[1:] {
			line += fmt.Sprintf("  %*s", widths[j+1], cell.Text)
		}
		if i == 0 {
			line = t.style.Bold(line)
		}
		t.line(strings.TrimRight(line, " "))
	}
}
